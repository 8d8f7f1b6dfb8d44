package dialect

const localFromFields = "pg_make_timestamp($1, $2, $3, $4, $5, $6)"

func init() {
	register(family{
		name: timeFamily,
		computed: inZones(map[string]string{
			"make_timestamptz(int4, int4, int4, int4, int4, float8)":       "pg_at_zone(" + localFromFields + ", {zone})",
			"make_timestamptz(int4, int4, int4, int4, int4, float8, text)": "CASE WHEN $7 IS NOT NULL THEN pg_at_zone_or_offset(" + localFromFields + ", $7) END",
			"timeofday()": "pg_to_char(pg_clock(), 'Dy Mon DD HH24:MI:SS.US YYYY TZ', {zone})",
		}),
		calls: map[string]string{
			"make_date(...)":       "pg_make_date",
			"make_time(...)":       "pg_make_time",
			"make_timestamp(...)":  "pg_make_timestamp",
			"make_interval(...)":   "pg_make_interval",
			"to_timestamp(float8)": "pg_from_epoch",
			"clock_timestamp()":    "pg_clock",
		},
		sets: map[string]func(Call) (SetTranslation, error){
			"generate_series(timestamp, timestamp, interval)":           timeSeries("{utc}"),
			"generate_series(timestamptz, timestamptz, interval)":       timeSeries("{zone}"),
			"generate_series(timestamptz, timestamptz, interval, text)": timeSeries("{$4}"),
		},
	})
}

func timeSeries(zone string) func(Call) (SetTranslation, error) {
	return func(c Call) (SetTranslation, error) {
		return SetTranslation{List: fillZones("pg_time_series($1, $2, $3, "+zone+")", c.Settings), Type: c.Result}, nil
	}
}
