package textfile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"splitql-proxy/catalog"
	"splitql-proxy/catalog/footer"
	"splitql-proxy/catalog/tableformat"
	"splitql-proxy/internal/pgerr"
)

// Schema is the columns that a table's files store.
type Schema struct {
	// Columns are in the order in which they are first met. A caller may widen their types.
	Columns []footer.Column
	// readings is parallel to Columns.
	readings []reading
	isJSON   bool
}

// reading is how a column's values are written.
type reading struct {
	// spelling is nil for JSON's own values, which kind tells.
	spelling                     *spelling
	kind                         jsonKind
	hasNullWords, hasNanoseconds bool
	hasLongNumbers               bool
}

// Unify matches the files' columns by name, and settles how each is spelled.
func Unify(files []*Survey, options *Options) (*Schema, error) {
	s := &Schema{isJSON: files[0].isJSON}
	var tallies []tally
	places := map[string]int{}
	for _, file := range files {
		for i, name := range file.Names {
			place, known := places[s.fold(name)]
			if !known {
				place, places[s.fold(name)] = len(tallies), len(tallies)
				s.Columns, tallies = append(s.Columns, footer.Column{Name: name}), append(tallies, tally{})
			}
			tallies[place].merge(&file.tallies[i], 0)
		}
	}
	for name := range options.ColumnTypes {
		if !slices.ContainsFunc(s.Columns, func(c footer.Column) bool { return footer.FoldName(c.Name) == footer.FoldName(name) }) {
			return nil, pgerr.New(pgerr.UndefinedColumn, "column_types names %q, and no file has such a column", name)
		}
	}
	for i := range s.Columns {
		if err := s.settle(&s.Columns[i], &tallies[i], options); err != nil {
			return nil, err
		}
	}
	return s, nil
}

func (s *Schema) fold(name string) string {
	if s.isJSON {
		return name
	}
	return footer.FoldName(name)
}

func (s *Schema) settle(column *footer.Column, t *tally, options *Options) (err error) {
	r := reading{hasNullWords: t.hasNullWords, hasNanoseconds: t.hasNanoseconds, hasLongNumbers: t.unfitJSON&jsonAny != 0}
	switch declared, isDeclared := options.declared(column.Name); {
	case isDeclared:
		column.Type = declared
		r.spelling, err = t.settleDeclared(column.Name, declared)
	case s.isJSON:
		r.kind = t.unfitJSON.narrowestOther()
		column.Type = jsonTypes[r.kind]
	default:
		if r.spelling, err = t.settle(column.Name); err == nil {
			column.Type = t.typeOf(r.spelling)
		}
	}
	s.readings = append(s.readings, r)
	return err
}

// Format says how to read the files that have a file's Layout.
func (s *Schema) Format(file *Survey) *catalog.TextFormat {
	if s.isJSON {
		return s.jsonFormat(file)
	}
	format, places := &catalog.TextFormat{Function: "read_csv", Options: file.options}, map[string]int{}
	for i, name := range file.Names {
		places[s.fold(name)] = i
	}
	for i, column := range s.Columns {
		value := "NULL::" + duckType(column.Type)
		if place, has := places[s.fold(column.Name)]; has {
			value = s.readings[i].convert(fmt.Sprint("files.c", place), column.Type)
		}
		format.Values = append(format.Values, value)
	}
	return format
}

// duckType is what a column's expression gives. A number that no DECIMAL holds stays text until the scan stores it.
func duckType(t footer.Type) string {
	if t == anyNumber {
		return "VARCHAR"
	}
	return (&tableformat.Field{Type: t}).DuckType()
}

// convert returns an expression for the value that a field of text spells.
func (r reading) convert(field string, t footer.Type) string {
	if t == tableformat.Text {
		return field
	}
	if r.hasNullWords {
		field = fmt.Sprintf("CASE WHEN trim(%s) NOT IN ('%s') THEN %[1]s END", field, strings.Join(nullWords, "', '"))
	}
	value := fmt.Sprintf("CAST(%s AS %s)", strings.ReplaceAll(cmp.Or(r.spelling.read, "$1"), "$1", field), duckType(t))
	if r.hasNanoseconds {
		value += " + to_microseconds(" + strings.ReplaceAll(roundingMicrosecond, "$1", field) + ")"
	}
	return value
}

// roundingMicrosecond is 1 where PostgreSQL rounds up the decimals of a second that DuckDB cuts off, and else 0.
const roundingMicrosecond = `round_even(('0.' || regexp_extract($1, ':\d\d\.(\d+)', 1) || '0')::DOUBLE * 1e6, 0)::BIGINT` +
	` - rpad(regexp_extract($1, ':\d\d\.(\d+)', 1), 6, '0')::BIGINT`
