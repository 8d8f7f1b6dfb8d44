package functions

import (
	"splitql-proxy/internal/pgtime"
	"splitql-proxy/internal/vector"
)

func init() {
	provide(
		map1(orderOfTimeTZ).plain().function("pg_timetz_key", vector.Int64, vector.TimeTZ),
		map1(total1(pgtime.Length)).plain().function("pg_interval_length", vector.HugeInt, vector.Interval),
		zoned(func(z *pgtime.Zone) kernel { return map1(z.FromLocalToCompare) }).function("pg_instant_to_compare", vector.TimestampTZ, vector.Timestamp),
		zoned(func(z *pgtime.Zone) kernel { return map1(total1(z.Steady)) }).function("pg_steady", vector.Bool, vector.TimestampTZ),
	)
	for _, kind := range []vector.Kind{vector.Timestamp, vector.TimestampTZ} {
		provide(zoned(func(z *pgtime.Zone) kernel { return map1(total1(z.FirstDateFrom)) }).function("pg_first_date", vector.Date, kind),
			zoned(func(z *pgtime.Zone) kernel { return map1(total1(z.LastDateBy)) }).function("pg_last_date", vector.Date, kind))
	}
}

// orderOfTimeTZ orders by the time in UTC, without wrapping at midnight, and then from east to west.
func orderOfTimeTZ(packed int64) (int64, error) {
	clock, offset := pgtime.SplitTimeTZ(packed)
	return pgtime.TimeTZ(clock-offset*pgtime.Second, offset), nil
}
