package dialect

import "splitql-proxy/internal/pgtypes"

func init() {
	register(family{
		name: "Mathematics",
		sets: map[string]func(Call) (SetTranslation, error){
			"generate_series(int4|int8, ...)": translateIntegerSeries,
			"generate_series(numeric, ...)":   translateNumericSeries,
		},
	})
}

func translateIntegerSeries(c Call) (SetTranslation, error) {
	series := "generate_series($1, $2)"
	if len(c.Args) > 2 {
		series = "generate_series($1, $2, pg_series_step($3))"
	}
	return SetTranslation{List: series + "::" + c.Result.Array().Storage().String(), Table: series, Type: c.Result}, nil
}

func translateNumericSeries(c Call) (SetTranslation, error) {
	list := "pg_numeric_series($1, $2, 1)"
	if len(c.Args) > 2 {
		list = "pg_numeric_series($1, $2, $3)"
	}
	return SetTranslation{List: list, Type: pgtypes.Of(pgtypes.Numeric)}, nil
}
