package dialect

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
	})
}
