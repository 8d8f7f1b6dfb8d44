package catalog

// TextFormat says how DuckDB reads some files of CSV or JSON Lines, which it is to call files.
type TextFormat struct {
	// Function takes the list of files, and then Options.
	Function, Options string
	// Where is a clause that drops what is no row, or empty.
	Where string
	// Values holds an expression for each of the table's columns.
	Values []string
}

// From returns what follows FROM to read a list of files.
func (f *TextFormat) From(files string) string {
	return f.Function + "(" + files + ", " + f.Options + ") AS files" + f.Where
}

// IsText reports whether the pieces are text files.
func (s *Snapshot) IsText() bool { return len(s.Mappings) > 0 && s.Mappings[0].Text != nil }
