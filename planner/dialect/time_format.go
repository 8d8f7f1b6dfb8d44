package dialect

func init() {
	register(family{
		name: timeFamily,
		computed: inZones(map[string]string{
			"to_char(timestamp|interval, text)": "pg_to_char($1, $2)",
			"to_char(timestamptz, text)":        "pg_to_char($1, $2, {zone})",
			"to_timestamp(text, text)":          "pg_to_timestamp($1, $2, {zone})",
		}),
		calls: map[string]string{
			"to_date(text, text)": "pg_to_date",
		},
	})
}
