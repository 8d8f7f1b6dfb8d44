package encode

import (
	"bytes"

	"splitql-proxy/catalog"
	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/vector"
)

// CheckText refuses text with a zero byte in the rows [from, to). A file can hold one and PostgreSQL
// cannot, so clients would cut the value short there.
func CheckText(columns []catalog.Column, values []vector.Vector, from, to int) error {
	for i, column := range columns {
		if hasZeroByte(&values[i], from, to) {
			return pgerr.New(pgerr.CharacterNotInRepertoire, `invalid byte sequence for encoding "UTF8": 0x00 in column "%s"`, column.Name).
				WithHint("Read it as bytes, with convert_to(value, 'UTF8').")
		}
	}
	return nil
}

func hasZeroByte(v *vector.Vector, from, to int) bool {
	kind := v.Type.Kind
	if kind != vector.Text && kind != vector.List && kind != vector.Struct {
		return false
	}
	for row := from; row < to; row++ {
		switch {
		case v.IsNull(row):
		case kind == vector.Text:
			if bytes.IndexByte(v.Bytes(row), 0) >= 0 {
				return true
			}
		default:
			first, end := row, row+1
			if kind == vector.List {
				first, end = v.Span(row)
			}
			for i := range v.Children {
				if hasZeroByte(&v.Children[i], first, end) {
					return true
				}
			}
		}
	}
	return false
}
