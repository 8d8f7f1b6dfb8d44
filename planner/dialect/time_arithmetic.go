package dialect

import (
	"fmt"
	"math"

	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/pgtime"
	"splitql-proxy/internal/vector"
)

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
	const span = vector.Interval
	register(family{
		name:     timeFamily,
		computed: inZones(timeArithmetic),
		calls: map[string]vector.Function{
			"justify_hours(interval)":    map1(pgtime.JustifyHours).plain().function("pg_justify_hours", span, span),
			"justify_days(interval)":     map1(pgtime.JustifyDays).plain().function("pg_justify_days", span, span),
			"justify_interval(interval)": map1(pgtime.Justify).plain().function("pg_justify", span, span),
			"isfinite(interval)":         map1(total1(pgtime.FiniteInterval)).plain().function("pg_finite", vector.Bool, span),

			"date_bin(interval, timestamp, timestamp)":     binFunction(vector.Timestamp),
			"date_bin(interval, timestamptz, timestamptz)": binFunction(vector.TimestampTZ),
		},
		aggregates: map[string]func(AggregateCall) (AggregateTranslation, error){"sum avg(interval)": translateIntervalSum},
		runtime: append(timestampArithmetic(vector.Timestamp, vector.TimestampTZ),
			map2(pgtime.AddDays).plain().function("pg_add_days", vector.Date, vector.Date, vector.Int64),
			map2(pgtime.DaysBetween).plain().function("pg_difference", vector.Int32, vector.Date, vector.Date),
			map2(timeDifference).plain().function("pg_difference", span, vector.Time, vector.Time),
			map2(pgtime.SubtractIntervals).plain().function("pg_difference", span, span, span),
			map2(pgtime.Combine).plain().function("pg_combine", vector.Timestamp, vector.Date, vector.Time),
			map2(combineWithTimeTZ).plain().function("pg_combine", vector.TimestampTZ, vector.Date, vector.TimeTZ),
			map2(pgtime.AddToTime).plain().function("pg_plus", vector.Time, vector.Time, span),
			map2(pgtime.AddToTimeTZ).plain().function("pg_plus", vector.TimeTZ, vector.TimeTZ, span),
			map2(pgtime.AddIntervals).plain().function("pg_plus", span, span, span),
			map1(pgtime.Negate).plain().function("pg_negate", span, span),
			map2(pgtime.Multiply).plain().function("pg_scale_up", span, span, vector.Float64),
			map2(pgtime.Divide).plain().function("pg_scale_down", span, span, vector.Float64),
			map2(intervalMember).plain().function("pg_interval_member", vector.Int64, span, vector.Int32),
			go3("pg_interval_total", intervalTotal),
		),
	})
}

func timestampArithmetic(kinds ...vector.Kind) (all []vector.Function) {
	for _, kind := range kinds {
		all = append(all,
			zoned(func(z *pgtime.Zone) kernel { return map2(z.Add) }).function("pg_later", kind, kind, vector.Interval),
			zoned(func(z *pgtime.Zone) kernel { return map2(z.Subtract) }).function("pg_earlier", kind, kind, vector.Interval),
			zoned(func(z *pgtime.Zone) kernel { return map2(z.Age) }).function("pg_age", vector.Interval, kind, kind),
			map2(pgtime.Difference).plain().function("pg_difference", vector.Interval, kind, kind))
	}
	return all
}

func timeDifference(a, b int64) (pgtime.Interval, error) { return pgtime.Interval{Micros: a - b}, nil }

func combineWithTimeTZ(d int32, packed int64) (int64, error) {
	clock, offset := pgtime.SplitTimeTZ(packed)
	return pgtime.Combine(d, clock-offset*pgtime.Second)
}

func binFunction(kind vector.Kind) vector.Function {
	return mapRows(func(args []vector.Vector, row int) (int64, error) {
		return pgtime.Bin(storedAt[pgtime.Interval](args, 0, row), storedAt[int64](args, 1, row), storedAt[int64](args, 2, row))
	}).plain().function("pg_date_bin", kind, vector.Interval, kind, kind)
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

func intervalMember(v pgtime.Interval, which int32) (int64, error) {
	if !pgtime.FiniteInterval(v) {
		return 0, pgerr.Unsupported("summing infinite intervals")
	}
	return [...]int64{int64(v.Months), int64(v.Days), v.Micros}[which], nil
}

func intervalTotal(months, days, micros vector.Int128) (pgtime.Interval, error) {
	fits := func(n vector.Int128, limit int64) bool {
		return n.Hi == int64(n.Lo)>>63 && -limit-1 <= int64(n.Lo) && int64(n.Lo) <= limit
	}
	if !fits(months, math.MaxInt32) || !fits(days, math.MaxInt32) || !fits(micros, math.MaxInt64) {
		return pgtime.Interval{}, pgerr.New(pgerr.DatetimeFieldOverflow, "interval out of range")
	}
	return pgtime.Interval{Months: int32(months.Lo), Days: int32(days.Lo), Micros: int64(micros.Lo)}, nil
}
