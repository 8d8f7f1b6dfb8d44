package catalog

// TextFormat says how DuckDB reads some files of CSV or JSON, which it is to call files.
type TextFormat struct {
	// Function takes the list of files, and then Options.
	Function, Options string
	// Values holds an expression for each of the columns that files store, which come first in the table.
	Values []string
}

// From returns what follows FROM to read a list of files.
func (f *TextFormat) From(files string) string {
	return f.Function + "(" + files + ", " + f.Options + ") AS files"
}

// IsText reports whether the pieces are text files.
func (s *Snapshot) IsText() bool { return len(s.Mappings) > 0 && s.Mappings[0].Text != nil }

// Dialect says how a text file is written.
type Dialect struct {
	// Encoding is empty for UTF-8, and for whatever a byte-order mark names.
	Encoding string
	// Start is where the rows begin in the decoded text.
	Start int64
	// Delimiter is empty for JSON, which has none of the fields below.
	Delimiter string
	// Width is the number of fields in a row.
	Width int
	// Padded is set if a space follows each delimiter.
	Padded bool
	// Backslash is set if that escapes quotes, as in Spark's files, and they are not doubled.
	Backslash bool
	// KeepEmpty is set if a row with no values is a row of NULLs.
	KeepEmpty bool
}
