package pgcatalog

import (
	"fmt"
	"maps"
	"strconv"
	"strings"
	"time"

	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/internal/pgvalue"
	"splitql-proxy/internal/vector"
)

// A row gives values by column name. In a table of pg_catalog, a column that is left out is zero,
// unless it is text or an array. In a view it is NULL.
type row map[string]any

// null is NULL even in a table.
type null struct{}

func (r row) with(more row) row {
	joined := maps.Clone(r)
	maps.Copy(joined, more)
	return joined
}

// text, number, flag and list read a built-in row, and give zero for NULL.
func (r row) text(column string) string {
	text, _ := r[column].(string)
	return text
}

func (r row) number(column string) int64 { return number(r.text(column)) }

func (r row) flag(column string) bool { return r.text(column) == "t" }

func (r row) list(column string) []string {
	if text := r.text(column); !strings.HasPrefix(text, "{") {
		return strings.Fields(text)
	}
	return unbraced(r.text(column))
}

func number(text string) int64 {
	n, _ := strconv.ParseInt(text, 10, 64)
	return n
}

// writer appends Go values to a column. Strings are in the type's text form.
func writer(t pgtypes.Type, zeroIfMissing bool) func(any, *vector.Vector) error {
	parse, kind := pgvalue.Parser(t, pgvalue.Style{}, nil), t.Storage().Kind
	var missing any
	switch {
	case !zeroIfMissing:
	case kind == vector.Bool:
		missing = false
	case kind == vector.Int16, kind == vector.Int32, kind == vector.Int64:
		missing = 0
	case t.OID == pgtypes.Char:
		missing = ""
	}
	appendInteger := func(n int64, out *vector.Vector) error {
		if kind != vector.Int16 && kind != vector.Int32 && kind != vector.Int64 {
			return parse(strconv.FormatInt(n, 10), out)
		}
		out.AppendInteger(vector.Int128{Lo: uint64(n)})
		return nil
	}
	return func(value any, out *vector.Vector) error {
		if value == nil {
			value = missing
		}
		switch value := value.(type) {
		case nil, null:
			out.AppendNull()
		case string:
			return parse(strings.ToValidUTF8(value, "\uFFFD"), out)
		case bool:
			vector.Append(out, value)
		case int:
			return appendInteger(int64(value), out)
		case int64:
			return appendInteger(value, out)
		case time.Time:
			if vector.Append(out, value.UnixMicro()); value.IsZero() {
				out.SetNull(out.Len - 1)
			}
		default:
			return parse(fmt.Sprint(value), out)
		}
		return nil
	}
}

// orNull makes the empty string NULL.
func orNull(text string) any {
	if text == "" {
		return nil
	}
	return text
}

// when gives NULL unless the condition holds.
func when(condition bool, value any) any {
	if condition {
		return value
	}
	return nil
}

func spaced[T any](values []T) string { return strings.Trim(fmt.Sprint(values), "[]") }

// braced writes an array, with NULL for nil.
func braced[T any](values []T) string {
	quoted := make([]string, len(values))
	for i, value := range values {
		if quoted[i] = "NULL"; any(value) != nil {
			quoted[i] = `"` + arrayEscapes.Replace(fmt.Sprint(value)) + `"`
		}
	}
	return "{" + strings.Join(quoted, ",") + "}"
}

var arrayEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

// unbraced reads the text form of an array, and leaves out its NULLs.
func unbraced(array string) (texts []string) {
	value, err := pgvalue.Parse(pgtypes.Of(pgtypes.Text).Array(), array, pgvalue.Style{}, nil)
	if err != nil {
		return nil
	}
	elements := &value.Vector.Children[0]
	for i := range elements.Len {
		if !elements.IsNull(i) {
			texts = append(texts, elements.Text(i))
		}
	}
	return texts
}

// arrayText is braced with no more quotes than PostgreSQL writes, for an array that is kept as text.
func arrayText(texts ...string) string {
	value, err := pgvalue.Parse(pgtypes.Of(pgtypes.Text).Array(), strings.ToValidUTF8(braced(texts), "\uFFFD"), pgvalue.Style{}, nil)
	if err != nil {
		return braced(texts)
	}
	return value.String()
}
