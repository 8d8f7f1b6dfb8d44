package dialect

import "splitql-proxy/internal/pgtypes"

func init() {
	register(family{
		name: "Arrays",
		computed: map[string]func(Call) (Translation, error){
			"array_lower(anyarray, int4)": fromFirst("CASE WHEN $2 = 1 AND len($1) > 0 THEN $4 END"),
			"array_upper(anyarray, int4)": fromFirst("CASE WHEN $2 = 1 THEN (nullif(len($1), 0) + $4 - 1)::INTEGER END"),
			"array_dims(anyarray)":        fromFirst("'[' || $4::VARCHAR || ':' || (nullif(len($1), 0) + $4 - 1)::VARCHAR || ']'"),
		},
		sets: map[string]func(Call) (SetTranslation, error){
			"generate_subscripts(anyarray, int4)": setFrom(fromFirst("CASE WHEN $2 = 1 THEN range($4, len($1) + $4)::INTEGER[] END")),
			"generate_subscripts(anyarray, int4, bool)": setFrom(fromFirst("CASE WHEN $2 = 1 AND $3 THEN range(len($1) + $4 - 1, $4 - 1, -1) " +
				"WHEN $2 = 1 AND NOT $3 THEN range($4, len($1) + $4) END::INTEGER[]")),
		},
	})
}

// fromFirst puts an array's first subscript in the place of $4. The vectors of pg_catalog start at 0.
func fromFirst(template string) func(Call) (Translation, error) {
	return func(c Call) (Translation, error) {
		first := "1"
		if oid := c.Args[0].Type.OID; oid == pgtypes.Int2Vector || oid == pgtypes.OidVector {
			first = "0"
		}
		return c.yields(expand(template, append(placeholders(3), first)...))
	}
}
