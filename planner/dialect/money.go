package dialect

import (
	"math"

	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/vector"
)

func init() {
	const floats = "float4|float8"
	register(family{
		name: "Money",
		templates: map[string]string{
			"+(money, money)":                "add($1, $2)",
			"-(money, money)":                "subtract($1, $2)",
			"*(money, " + integerTypes + ")": "multiply($1, $2)",
			"*(" + integerTypes + ", money)": "multiply($1, $2)",
			"/(money, " + integerTypes + ")": "$1 // $2",
			"/(money, money)":                "pg_float_divide($1::DOUBLE, $2::DOUBLE)",
			"*(money, " + floats + ")":       "pg_cents(pg_float_multiply($1::DOUBLE, $2::DOUBLE))",
			"*(" + floats + ", money)":       "pg_cents(pg_float_multiply($1::DOUBLE, $2::DOUBLE))",
			"/(money, " + floats + ")":       "pg_cents(pg_float_divide($1::DOUBLE, $2::DOUBLE))",
		},
		aggregates: map[string]aggregateRule{"sum(money)": nativeAggregate("sum", "$1::BIGINT")},
		casts: map[string]string{
			"int4|int8 -> money": "$1::BIGINT * 100",
			"numeric -> money":   formulaCall("pg_numeric_int64", "_ 100 *"),
			"money -> numeric":   formula("_ 0.01 *"),
		},
		runtime: []vector.Function{go1("pg_cents", func(cents float64) (int64, error) {
			if cents = math.RoundToEven(cents); cents >= math.MinInt64 && cents < math.MaxInt64 {
				return int64(cents), nil
			}
			return 0, pgerr.New(pgerr.NumericValueOutOfRange, "money out of range")
		})},
	})
}
