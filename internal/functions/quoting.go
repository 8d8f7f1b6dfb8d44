package functions

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"splitql-proxy/internal/collate"
	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/vector"
)

func init() {
	provide(
		go1("pg_quote_ident", func(name string) (string, error) { return QuoteIdentifier(name), nil }),
		goList("pg_parse_ident", sqlTypes(sqlText, sqlBoolean), sqlText, parseIdentifier),
		go1("pg_quote_literal", func(text string) (string, error) { return quoteLiteral(text), nil }),
		goAppend("pg_format", sqlTypes(sqlText, sqlTextList), formatText),
	)
}

// quotedKeywords are the keywords that PostgreSQL reserves in any way, in order.
var quotedKeywords = strings.Fields(`
	all analyse analyze and any array as asc asymmetric authorization between bigint binary bit boolean both case cast char
	character check coalesce collate collation column concurrently constraint create cross current_catalog current_date
	current_role current_schema current_time current_timestamp current_user dec decimal default deferrable desc distinct do
	else end except exists extract false fetch float for foreign freeze from full grant greatest group grouping having
	ilike in initially inner inout int integer intersect interval into is isnull join json json_array json_arrayagg
	json_exists json_object json_objectagg json_query json_scalar json_serialize json_table json_value lateral leading
	least left like limit localtime localtimestamp merge_action national natural nchar none normalize not notnull null
	nullif numeric offset on only or order out outer overlaps overlay placing position precision primary real references
	returning right row select session_user setof similar smallint some substring symmetric system_user table tablesample
	then time timestamp to trailing treat trim true union unique user using values varchar variadic verbose when where
	window with xmlattributes xmlconcat xmlelement xmlexists xmlforest xmlnamespaces xmlparse xmlpi xmlroot xmlserialize
	xmltable`)

// QuoteIdentifier quotes a name only where it must be.
func QuoteIdentifier(name string) string {
	_, reserved := slices.BinarySearch(quotedKeywords, name)
	if reserved || name == "" || name[0] <= '9' || strings.Trim(name, "abcdefghijklmnopqrstuvwxyz0123456789_") != "" {
		return vector.QuoteName(name)
	}
	return name
}

func quoteLiteral(text string) string {
	quoted := "'" + strings.ReplaceAll(text, "'", "''") + "'"
	if strings.Contains(text, `\`) {
		return "E" + strings.ReplaceAll(quoted, `\`, `\\`)
	}
	return quoted
}

var leadingIdentifier = regexp.MustCompile(`^[\s\v]*(?:"((?:[^"]|"")+)"|((?:[a-zA-Z_]|[^\x00-\x7f])(?:[\w$]|[^\x00-\x7f])*))[\s\v]*`)

func parseIdentifier(r argRow, parts *vector.Vector) error {
	rest := r.text(0)
	for more := true; more; rest, more = strings.CutPrefix(rest, ".") {
		m := leadingIdentifier.FindStringSubmatch(rest)
		if m == nil {
			return invalidParameter("string is not a valid identifier: \"%s\"", r.text(0))
		}
		parts.AppendBytes(collate.Lower(collate.C)([]byte(strings.ReplaceAll(m[1], `""`, `"`)), m[2]))
		rest = rest[len(m[0]):]
	}
	if rest != "" && r.flag(1) {
		return invalidParameter("string is not a valid identifier: \"%s\"", r.text(0))
	}
	return nil
}

// formatter reads the specifiers of format(): %[position$][-][width|*[position$]]type.
type formatter struct {
	argRow
	rest string
	used int // the position of the last argument taken
}

func formatText(dst []byte, r argRow) ([]byte, error) {
	f := formatter{argRow: r, rest: r.text(0)}
	for {
		plain, rest, found := strings.Cut(f.rest, "%")
		dst, f.rest = append(dst, plain...), rest
		if !found {
			return dst, nil
		}
		if f.accept("%") {
			dst = append(dst, '%')
			continue
		}
		text, width, err := f.specifier()
		if err == nil {
			err = checkSize(len(dst) + len(text) + max(width, -width))
		}
		if err != nil {
			return nil, err
		}
		length := utf8.RuneCountInString(text)
		dst = appendRepeated(append(appendRepeated(dst, " ", width-length), text...), " ", -width-length)
	}
}

func (f *formatter) accept(prefix string) (ok bool) {
	f.rest, ok = strings.CutPrefix(f.rest, prefix)
	return ok
}

// number reads digits that a suffix follows. It returns -1 if there are none.
func (f *formatter) number(suffix string) (int, error) {
	after := strings.TrimLeft(f.rest, "0123456789")
	if len(after) == len(f.rest) || !strings.HasPrefix(after, suffix) {
		return -1, nil
	}
	n, err := strconv.ParseInt(f.rest[:len(f.rest)-len(after)], 10, 32)
	if f.rest = after[len(suffix):]; err != nil {
		return 0, pgerr.New(pgerr.NumericValueOutOfRange, "number is out of range")
	}
	return int(n), nil
}

// take returns the argument at a position, or the next one for -1.
func (f *formatter) take(position int) (text string, valid bool, err error) {
	if position < 0 {
		position = f.used + 1
	}
	switch f.used = position; {
	case position == 0:
		return "", false, invalidParameter("format specifies argument 0, but arguments are numbered from 1")
	case position > f.count(1):
		return "", false, invalidParameter("too few arguments for format()")
	}
	text, valid = f.element(1, position-1)
	return text, valid, nil
}

// width is negative for text that is padded on its right.
func (f *formatter) width() (width int, err error) {
	left := strings.HasPrefix(f.rest, "-")
	if f.rest = strings.TrimLeft(f.rest, "-"); f.accept("*") {
		width, err = f.widthArgument()
	} else {
		width, err = f.number("")
		width = max(width, 0)
	}
	if left {
		width = min(width, -width)
	}
	return width, err
}

func (f *formatter) widthArgument() (int, error) {
	position, err := f.number("$")
	if err != nil {
		return 0, err
	}
	text, valid, err := f.take(position)
	if !valid {
		return 0, err
	}
	width, err := strconv.ParseInt(strings.TrimSpace(text), 10, 32)
	if err != nil {
		return 0, pgerr.New(pgerr.InvalidTextRepresentation, "invalid input syntax for type integer: \"%s\"", text)
	}
	return int(width), nil
}

func (f *formatter) specifier() (text string, width int, err error) {
	position, err := f.number("$")
	if err != nil {
		return "", 0, err
	}
	if width, err = f.width(); err != nil {
		return "", 0, err
	}
	kind, size := utf8.DecodeRuneInString(f.rest)
	switch f.rest = f.rest[size:]; {
	case size == 0:
		return "", 0, invalidParameter("unterminated format() type specifier")
	case !strings.ContainsRune("sIL", kind):
		return "", 0, invalidParameter("unrecognized format() type specifier \"%c\"", kind)
	}
	text, valid, err := f.take(position)
	switch {
	case err != nil || kind == 's':
		return text, width, err
	case kind == 'L' && !valid:
		return "NULL", width, nil
	case kind == 'L':
		return quoteLiteral(text), width, nil
	case !valid:
		return "", 0, pgerr.New(pgerr.NullValueNotAllowed, "null values cannot be formatted as an SQL identifier")
	}
	return QuoteIdentifier(text), width, nil
}
