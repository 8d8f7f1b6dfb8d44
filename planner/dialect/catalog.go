package dialect

import (
	"fmt"
	"slices"

	"splitql-proxy/internal/pgtypes"
)

// The functions that catalog queries use and that need no session. A Host answers the others.

func init() {
	register(family{
		name: "Catalog",
		templates: map[string]string{
			// A name is 64 signed bytes, counted from 0 and padded with zeros.
			"subscript(name, int4)": "CASE WHEN $2 BETWEEN 0 AND 63 THEN " +
				"pg_char(xor(('0x' || substr(rpad(hex(encode($1)), 128, '0'), 2 * $2::BIGINT + 1, 2))::INTEGER, 128) - 128) END",
		},
		computed: map[string]func(Call) (Translation, error){
			// No column has a domain for its type.
			"information_schema._pg_truetypid(record, record)":  fieldOfAttribute("atttypid"),
			"information_schema._pg_truetypmod(record, record)": fieldOfAttribute("atttypmod"),
		},
		sets: map[string]func(Call) (SetTranslation, error){
			"information_schema._pg_expandarray(anyarray)": func(c Call) (SetTranslation, error) {
				row := c.Result
				row.Fields = &pgtypes.Fields{Names: row.Fields.Names, Types: []pgtypes.Type{c.Args[0].Type.Element(), row.Fields.Types[1]}}
				return SetTranslation{List: "list_transform($1, lambda x, n: {'f1': x, 'f2': n::INTEGER})", Type: row}, nil
			},
		},
	})
}

// fieldOfAttribute reads the first argument, which is a row of pg_attribute.
func fieldOfAttribute(name string) func(Call) (Translation, error) {
	return func(c Call) (Translation, error) {
		fields := c.Args[0].Type.Fields
		i := slices.Index(fields.Names, name)
		if i < 0 || fields.Types[i].OID != c.Result.OID {
			return Translation{}, c.unsupported()
		}
		return c.yields(fmt.Sprintf("struct_extract($1, 'f%d')", i+1))
	}
}
