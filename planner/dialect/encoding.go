package dialect

func init() {
	register(family{
		name: "Strings",
		templates: map[string]string{
			"is_normalized(text, text)":  "pg_normalize($1, $2) = $1",
			"convert(bytea, name, name)": "pg_convert_to(pg_convert_from($1, $2), $3)",
			"length(bytea, name)":        "length(pg_convert_from($1, $2))::INTEGER",
		},
		calls: map[string]string{
			"encode(bytea, text)":       "pg_encode",
			"decode(text, text)":        "pg_decode",
			"convert_to(text, name)":    "pg_convert_to",
			"convert_from(bytea, name)": "pg_convert_from",
			"normalize(text, text)":     "pg_normalize",
			"unistr(text)":              "pg_unistr",
		},
	})
}
