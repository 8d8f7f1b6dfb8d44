package dialect

import "splitql-proxy/internal/pgtypes"

// The functions that catalog queries use and that need no session. A Host answers the others.

func init() {
	register(family{
		name: "Catalog",
		sets: map[string]func(Call) (SetTranslation, error){
			"information_schema._pg_expandarray(anyarray)": func(c Call) (SetTranslation, error) {
				row := c.Result
				row.Fields = &pgtypes.Fields{Names: row.Fields.Names, Types: []pgtypes.Type{c.Args[0].Type.Element(), row.Fields.Types[1]}}
				return SetTranslation{List: "list_transform($1, lambda x, n: {'f1': x, 'f2': n::INTEGER})", Type: row}, nil
			},
			// No table is a partition of another.
			"pg_partition_ancestors(regclass)": func(c Call) (SetTranslation, error) {
				return SetTranslation{List: "[]::BIGINT[]", Type: c.Result}, nil
			},
		},
	})
}
