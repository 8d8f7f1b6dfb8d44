package dialect

func init() {
	register(family{
		name: "Mathematics",
		templates: map[string]string{
			"random()":           "random()",
			"random(int4, int4)": "pg_random_integer($1, $2)::INTEGER",
		},
		calls: map[string]string{
			"random(int8, int8)":            "pg_random_integer",
			"random(numeric, numeric)":      "pg_random_numeric",
			"random_normal(float8, float8)": "pg_random_normal",
		},
	})
}
