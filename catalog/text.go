package catalog

import (
	"fmt"
	"strings"

	"splitql-proxy/internal/vector"
)

// TextFormat says how to read files of CSV, with a header, or of JSON Lines.
type TextFormat struct {
	JSON                   bool
	Compression, Delimiter string
	Columns                int
}

// Call returns DuckDB's reader for a list of files. It gives the text columns c0, c1 and so on, or one column json.
func (f *TextFormat) Call(files string) string {
	common := files + ", hive_partitioning = false, compression = " + vector.Quote(f.Compression)
	if f.JSON {
		return "read_ndjson_objects(" + common + ")"
	}
	columns := make([]string, f.Columns)
	for i := range columns {
		columns[i] = fmt.Sprintf("c%d: 'VARCHAR'", i)
	}
	return fmt.Sprintf(`read_csv(%s, auto_detect = false, header = true, delim = %s, quote = '"', escape = '"', columns = {%s})`,
		common, vector.Quote(f.Delimiter), strings.Join(columns, ", "))
}

// IsText reports whether the pieces are text files.
func (s *Snapshot) IsText() bool { return len(s.Mappings) > 0 && s.Mappings[0].Text != nil }
