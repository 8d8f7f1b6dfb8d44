package scan

import (
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"splitql-proxy/catalog"
	"splitql-proxy/internal/vector"
)

// A pieceFilter says whether a piece's minimum is the value of its rows that read as NULL, or are not read.
type pieceFilter func(bounds *catalog.Bounds, row int) bool

func everyPiece(*catalog.Bounds, int) bool { return true }

func withoutNulls(bounds *catalog.Bounds, row int) bool { return bounds.Nulls[row] == 0 }

// perFile returns an expression for the minimum of a column in the current file.
//
// The values are cut out of one BLOB of equal-sized records, because DuckDB would rebuild a list
// constant for every chunk. Each step keeps file_index a constant vector, so runs once per chunk.
func perFile(bounds *catalog.Bounds, places []int, known pieceFilter) string {
	records := make([]string, len(places)) // empty for NULL
	width := 0
	for i, row := range places {
		if known(bounds, row) && !bounds.Min.IsNull(row) {
			records[i] = "#" + recordText(&bounds.Min, row)
		}
		width = max(width, len(records[i]))
	}
	t := bounds.Min.Type
	switch {
	case width == 0:
		return "NULL::" + t.String()
	case !slices.ContainsFunc(records, func(record string) bool { return record != records[0] }):
		return bounds.Min.Literal(places[0])
	}
	var packed strings.Builder
	for _, record := range records {
		packed.WriteString(record)
		packed.WriteString(strings.Repeat(" ", width-len(record)))
	}
	text := fmt.Sprintf("string_split(rtrim(decode(('%s'::BLOB)[file_index::BIGINT * %[2]d + 1 : file_index::BIGINT * %[2]d + %[2]d])), '#')[2]",
		packed.String(), width)
	switch t.Kind {
	case vector.Text:
		return "decode(from_hex(" + text + "))"
	case vector.Blob:
		return "from_hex(" + text + ")"
	default:
		return "CAST(" + text + " AS " + t.String() + ")"
	}
}

// numberPerFile returns an expression for the current file's one of numbers, a BIGINT.
func numberPerFile(numbers []int64) string {
	bounds, places := &catalog.Bounds{Min: vector.New(vector.Of(vector.Int64))}, make([]int, len(numbers))
	for i, n := range numbers {
		vector.Append(&bounds.Min, n)
		places[i] = i
	}
	return perFile(bounds, places, everyPiece)
}

// recordText spells a scalar in ASCII, without quotes, backslashes or '#'.
func recordText(v *vector.Vector, row int) string {
	if v.Type.Kind == vector.Text || v.Type.Kind == vector.Blob {
		return hex.EncodeToString(v.Bytes(row))
	}
	text, _, _ := strings.Cut(strings.TrimPrefix(v.Literal(row), "'"), "'")
	return text
}
