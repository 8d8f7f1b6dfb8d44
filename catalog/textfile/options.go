package textfile

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"splitql-proxy/catalog/footer"
	"splitql-proxy/catalog/rawtext"
	"splitql-proxy/catalog/tableformat"
)

// Options say what a file leaves open.
type Options struct {
	Encoding string `toml:"encoding"`
	// ColumnTypes gives PostgreSQL's types to the columns that it names.
	ColumnTypes map[string]string `toml:"column_types"`
	// TextColumns are read as they are, whatever they look like.
	TextColumns      []string `toml:"text_columns"`
	DateOrder        string   `toml:"date_order"`
	DecimalSeparator string   `toml:"decimal_separator"`
	CSVOptions
}

// CSVOptions are those that mean nothing to JSON.
type CSVOptions struct {
	Delimiter string `toml:"delimiter"`
	// Header says whether the first line names the columns. If it is nil, it must plainly do so.
	Header *bool `toml:"header"`
	// ColumnNames take the place of a header.
	ColumnNames []string `toml:"column_names"`
	// Skip counts the lines above the header.
	Skip int `toml:"skip"`
	// EmptyRows says what to do with rows that have no values.
	EmptyRows string `toml:"empty_rows"`
}

const (
	skipEmptyRows = "skip"
	keepEmptyRows = "keep"
)

// Check returns the first key whose value is invalid for a format, and why. The format is empty for other files than text.
func (o *Options) Check(format string) (key, problem string) {
	if _, err := rawtext.Encoding(o.Encoding); err != nil {
		return "encoding", err.Error()
	}
	for column, name := range o.ColumnTypes {
		if _, ok := typeNamed(name); !ok {
			return "column_types", fmt.Sprintf("the type of column %q must be one of %s, and is %q", column, typeNames, name)
		}
	}
	switch {
	case format == "" && !reflect.ValueOf(*o).IsZero():
		return "name", "keys such as header, encoding and column_types are only for CSV and JSON: set format"
	case format != CSV && !reflect.ValueOf(o.CSVOptions).IsZero():
		return "name", "delimiter, header, column_names, skip and empty_rows are only for CSV"
	case utf8.RuneCountInString(o.Delimiter) > 1, strings.ContainsAny(o.Delimiter, "\"\r\n\x00"):
		return "delimiter", "a delimiter is one character, and not a quote or a line end"
	case o.ColumnNames != nil && o.Header == nil:
		return "column_names", "with column_names, set header to say whether the first line is a row"
	case o.Skip < 0:
		return "skip", "skip cannot be negative"
	case !slices.Contains([]string{"", dayFirst, monthFirst}, o.DateOrder):
		return "date_order", fmt.Sprintf("date_order must be %q or %q", dayFirst, monthFirst)
	case !slices.Contains([]string{"", decimalPoint, decimalComma}, o.DecimalSeparator):
		return "decimal_separator", fmt.Sprintf("decimal_separator must be %q or %q", decimalPoint, decimalComma)
	case !slices.Contains([]string{"", skipEmptyRows, keepEmptyRows}, o.EmptyRows):
		return "empty_rows", fmt.Sprintf("empty_rows must be %q or %q", skipEmptyRows, keepEmptyRows)
	}
	return "", ""
}

func (o *Options) hasHeader() bool { return o.Header == nil || *o.Header }

const typeNames = "text, boolean, smallint, integer, bigint, numeric, numeric(p,s), real, double precision, date, time, timestamp, timestamptz, uuid and jsonb"

var namedTypes = map[string]footer.Type{
	"text": tableformat.Text, "varchar": tableformat.Text, "boolean": tableformat.Boolean, "bool": tableformat.Boolean,
	"smallint": tableformat.SmallInt, "int2": tableformat.SmallInt, "integer": tableformat.Integer, "int": tableformat.Integer,
	"int4": tableformat.Integer, "bigint": tableformat.BigInt, "int8": tableformat.BigInt, "decimal": anyNumber,
	"real": tableformat.Real, "float4": tableformat.Real, "double precision": tableformat.Double, "float8": tableformat.Double,
	"date": tableformat.Date, "time": tableformat.Time, "timestamp": tableformat.Timestamp, "timestamp without time zone": tableformat.Timestamp,
	"timestamptz": tableformat.TimestampTZ, "timestamp with time zone": tableformat.TimestampTZ, "uuid": tableformat.UUID, "jsonb": jsonb,
}

func typeNamed(name string) (footer.Type, bool) {
	t, err := tableformat.ScalarType("", strings.Replace(strings.ToLower(name), "numeric", "decimal", 1), namedTypes)
	return t, err == nil
}

// declared returns the type that the configuration gives a column, if any.
func (o *Options) declared(column string) (footer.Type, bool) {
	isColumn := func(listed string) bool { return footer.FoldName(listed) == footer.FoldName(column) }
	if name, ok := o.ColumnTypes[column]; ok {
		return typeNamed(name)
	}
	for listed, name := range o.ColumnTypes {
		if isColumn(listed) {
			return typeNamed(name)
		}
	}
	return tableformat.Text, slices.ContainsFunc(o.TextColumns, isColumn)
}

// newTally rules out the spellings that cannot be meant. Decimal commas go with semicolons.
func (o *Options) newTally(column, delimiter string) tally {
	separator := o.DecimalSeparator
	if separator == "" && delimiter != ";" {
		separator = decimalPoint
	}
	declared, isDeclared := o.declared(column)
	unfit := spellingsIf(func(s *spelling) bool {
		return s.convention != "" && (s.convention == rivals[separator] || s.convention == rivals[o.DateOrder]) ||
			s.hasShortYear && o.DateOrder == "" || isDeclared && !holds(declared, s.t) || !isDeclared && s.onlyDeclared
	})
	// DuckDB alone judges a UUID or a document.
	isText := isDeclared && (declared == tableformat.Text || declared == tableformat.UUID || declared == jsonb)
	return tally{unfit: unfit, isDeclared: isDeclared, isText: isText}
}

// holds reports whether a declared type can take values that are spelled as another.
func holds(declared, spelled footer.Type) bool {
	switch declared.Kind {
	case footer.Float, footer.Decimal:
		return spelled.Kind == footer.Integer || spelled.Kind == footer.Decimal || spelled.Kind == footer.Float
	case footer.Timestamp:
		return spelled.Kind == footer.Date || spelled.Kind == footer.Timestamp && (declared.Zoned || !spelled.Zoned)
	default:
		return spelled.Kind == declared.Kind
	}
}
