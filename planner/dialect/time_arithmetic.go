package dialect

import "fmt"

const timeFamily = "Dates and times"

// DuckDB's own arithmetic has other limits and errors, and is no faster.
var timeArithmetic = map[string]string{
	"+(date, int4)":   "pg_add_days($1, $2::BIGINT)",
	"+(int4, date)":   "pg_add_days($2, $1::BIGINT)",
	"-(date, int4)":   "pg_add_days($1, -($2::BIGINT))",
	"-(date, date)":   "pg_difference($1, $2)",
	"+(date, time)":   "pg_combine($1, $2)",
	"+(time, date)":   "pg_combine($2, $1)",
	"+(date, timetz)": "pg_combine($1, $2)",
	"+(timetz, date)": "pg_combine($2, $1)",

	"+(date, interval)":                      "pg_later(pg_midnight($1), $2, {utc})",
	"+(interval, date)":                      "pg_later(pg_midnight($2), $1, {utc})",
	"-(date, interval)":                      "pg_earlier(pg_midnight($1), $2, {utc})",
	"+(timestamp, interval)":                 "pg_later($1, $2, {utc})",
	"+(interval, timestamp)":                 "pg_later($2, $1, {utc})",
	"-(timestamp, interval)":                 "pg_earlier($1, $2, {utc})",
	"+ date_add(timestamptz, interval)":      "pg_later($1, $2, {zone})",
	"+(interval, timestamptz)":               "pg_later($2, $1, {zone})",
	"- date_subtract(timestamptz, interval)": "pg_earlier($1, $2, {zone})",

	"date_add(timestamptz, interval, text)":      "pg_later($1, $2, {$3})",
	"date_subtract(timestamptz, interval, text)": "pg_earlier($1, $2, {$3})",

	"-(timestamp|timestamptz, timestamp|timestamptz)": "pg_difference($1, $2)",
	"-(time, time)":                 "pg_difference($1, $2)",
	"age(timestamp, timestamp)":     "pg_age($1, $2, {utc})",
	"age(timestamptz, timestamptz)": "pg_age($1, $2, {zone})",

	"+(time|timetz|interval, interval)": "pg_plus($1, $2)",
	"+(interval, time|timetz)":          "pg_plus($2, $1)",
	"-(time|timetz, interval)":          "pg_plus($1, pg_negate($2))",
	"-(interval, interval)":             "pg_difference($1, $2)",
	"-(interval)":                       "pg_negate($1)",
	"*(interval, float8)":               "pg_scale_up($1, $2)",
	"*(float8, interval)":               "pg_scale_up($2, $1)",
	"/(interval, float8)":               "pg_scale_down($1, $2)",

	"isfinite(date|timestamp|timestamptz)": "isfinite($1)",
}

func init() {
	register(family{
		name:     timeFamily,
		computed: inZones(timeArithmetic),
		calls: map[string]string{
			"justify_hours(interval)":    "pg_justify_hours",
			"justify_days(interval)":     "pg_justify_days",
			"justify_interval(interval)": "pg_justify",
			"isfinite(interval)":         "pg_finite",

			"date_bin(interval, timestamp, timestamp)":     "pg_date_bin",
			"date_bin(interval, timestamptz, timestamptz)": "pg_date_bin",
		},
		aggregates: map[string]func(AggregateCall) (AggregateTranslation, error){"sum avg(interval)": translateIntervalSum},
	})
}

// translateIntervalSum sums months, days and microseconds apart, which is exact and can be split.
func translateIntervalSum(c AggregateCall) (AggregateTranslation, error) {
	t := AggregateTranslation{Type: c.Result, Parts: []Part{{Name: "count", Args: []string{identity}, Distinct: c.Distinct}}}
	if c.Distinct {
		t.Parts = append(t.Parts, Part{Name: "list", Args: []string{identity}, Distinct: true})
	}
	totals := make([]string, 3)
	for i := range totals {
		member := fmt.Sprintf("pg_interval_member($1, %d)", i)
		if c.Distinct {
			totals[i] = "list_sum(" + expand(eachElement(member), "$2") + ")"
		} else {
			t.Parts, totals[i] = append(t.Parts, Part{Name: "sum", Args: []string{member}}), fmt.Sprint("$", i+2)
		}
	}
	if t.Final = expand("pg_interval_total($1, $2, $3)", totals...); c.Name == "avg" {
		t.Final = "pg_scale_down(" + t.Final + ", $1::DOUBLE)"
	}
	return t, nil
}
