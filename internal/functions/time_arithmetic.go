package functions

import (
	"math"

	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/pgtime"
	"splitql-proxy/internal/vector"
)

func init() {
	const span = vector.Interval
	provide(timestampArithmetic(vector.Timestamp, vector.TimestampTZ)...)
	provide(
		map1(pgtime.JustifyHours).plain().function("pg_justify_hours", span, span),
		map1(pgtime.JustifyDays).plain().function("pg_justify_days", span, span),
		map1(pgtime.Justify).plain().function("pg_justify", span, span),
		map1(total1(pgtime.FiniteInterval)).plain().function("pg_finite", vector.Bool, span),
		binFunction(vector.Timestamp),
		binFunction(vector.TimestampTZ),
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
	)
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
