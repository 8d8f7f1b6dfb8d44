package dialect

func init() {
	register(family{
		name: "Formatting",
		calls: map[string]string{
			"to_char(int4|int8|float4|float8|numeric, text)": "pg_format_number",
			"to_number(text, text)":                          "pg_scan_number",
			"pg_size_bytes(text)":                            "pg_size_bytes",
			"pg_size_pretty(int8|numeric)":                   "pg_size_text",
		},
	})
}
