package scan

import (
	"fmt"
	"strings"

	"splitql-proxy/catalog"
	"splitql-proxy/internal/vector"
)

var pointerEscapes = strings.NewReplacer("~", "~0", "/", "~1")

// textField returns a column of CSV, by its place, or of JSON Lines, by its key.
func textField(format *catalog.TextFormat, field *catalog.Field) string {
	pointer := vector.Quote("/" + pointerEscapes.Replace(field.Source))
	switch {
	case format.JSON && field.Type == "JSON":
		return "nullif(json_extract(files.json, " + pointer + "), 'null')"
	case format.JSON:
		return fmt.Sprintf("CAST(json_extract_string(files.json, %s) AS %s)", pointer, field.Type)
	case field.ID < 0:
		return "NULL::" + field.Type
	}
	return fmt.Sprintf("CAST(files.c%d AS %s)", field.ID, field.Type)
}

func readText(pieces []*catalog.Piece, format *catalog.TextFormat) string {
	var files strings.Builder
	writeFiles(&files, pieces)
	return format.Call(files.String())
}
