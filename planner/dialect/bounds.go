package dialect

import "splitql-proxy/internal/pgtypes"

func init() {
	register(family{
		name: "Arrays",
		computed: map[string]func(Call) (Translation, error){
			"array_ndims(anyarray)":        withBounds("nullif(len($6), 0)::INTEGER"),
			"array_length(anyarray, int4)": withBounds("$5"),
			"array_lower(anyarray, int4)":  withBounds("CASE WHEN $5 > 0 THEN $4 END"),
			"array_upper(anyarray, int4)":  withBounds("$5 + $4 - 1"),
			"array_dims(anyarray)":         withBounds("nullif(pg_join(list_transform($6, lambda n: '[' || $4::VARCHAR || ':' || (n + $4 - 1)::VARCHAR || ']'), ''), '')"),
		},
		sets: map[string]func(Call) (SetTranslation, error){
			"generate_subscripts(anyarray, int4)": setFrom(withBounds("range($4, $5 + $4)::INTEGER[]")),
			"generate_subscripts(anyarray, int4, bool)": setFrom(withBounds(
				"CASE WHEN $3 THEN range($5 + $4 - 1, $4 - 1, -1) WHEN NOT $3 THEN range($4, $5 + $4) END::INTEGER[]")),
		},
	})
}

// withBounds puts an array's first subscript in the place of $4, the length of the dimension that $2 names in
// that of $5, and all lengths in that of $6. The vectors of pg_catalog start at 0.
func withBounds(template string) func(Call) (Translation, error) {
	return func(c Call) (Translation, error) {
		array, first := c.Args[0].Type, "1"
		if array.OID == pgtypes.Int2Vector || array.OID == pgtypes.OidVector {
			first = "0"
		}
		length := "CASE WHEN $2 = 1 THEN nullif(len($1), 0)::INTEGER END"
		if array.Dimensions() > 1 {
			length = "CASE WHEN $2 > 0 THEN list_extract(" + shapeOf(array) + ", $2) END"
		}
		return c.yields(expand(template, append(placeholders(3), first, length, shapeOf(array))...))
	}
}
