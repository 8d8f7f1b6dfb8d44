package functions

import (
	"time"

	"splitql-proxy/internal/interrupt"
	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/pgtime"
	"splitql-proxy/internal/vector"
)

// maxTimeSeries bounds the rows that generate_series builds for one batch of arguments.
const maxTimeSeries = 1 << 25

func init() {
	const integer, float = vector.Int32, vector.Float64
	clock := mapRows(func([]vector.Vector, int) (int64, error) { return time.Now().UnixMicro(), nil }).plain().function("pg_clock", vector.TimestampTZ)
	clock.Volatile = true
	provide(
		mapRows(makeDate).plain().function("pg_make_date", vector.Date, integer, integer, integer),
		mapRows(makeTime).plain().function("pg_make_time", vector.Time, integer, integer, float),
		mapRows(makeTimestamp).plain().function("pg_make_timestamp", vector.Timestamp, integer, integer, integer, integer, integer, float),
		mapRows(makeInterval).plain().function("pg_make_interval", vector.Interval, integer, integer, integer, integer, integer, integer, float),
		map1(pgtime.FromEpoch).plain().function("pg_from_epoch", vector.TimestampTZ, float),
		clock,
		kernelMaker{1, placeInZoneOrOffset}.function("pg_at_zone_or_offset", vector.TimestampTZ, vector.Timestamp),
		timeSeriesFunction(vector.Timestamp),
		timeSeriesFunction(vector.TimestampTZ),
	)
}

func makeDate(args []vector.Vector, row int) (int32, error) {
	return pgtime.MakeDate(storedAt[int32](args, 0, row), storedAt[int32](args, 1, row), storedAt[int32](args, 2, row))
}

func makeTime(args []vector.Vector, row int) (int64, error) {
	return pgtime.MakeTime(storedAt[int32](args, 0, row), storedAt[int32](args, 1, row), storedAt[float64](args, 2, row))
}

func makeTimestamp(args []vector.Vector, row int) (int64, error) {
	date, err := makeDate(args, row)
	if err != nil {
		return 0, err
	}
	clock, err := makeTime(args[3:], row)
	if err != nil {
		return 0, err
	}
	return pgtime.Combine(date, clock)
}

func makeInterval(args []vector.Vector, row int) (pgtime.Interval, error) {
	var counts [6]int64
	for i := range counts {
		counts[i] = int64(storedAt[int32](args, i, row))
	}
	return pgtime.MakeInterval(counts, storedAt[float64](args, len(counts), row))
}

func placeInZoneOrOffset(options []string) (kernel, error) {
	z, err := pgtime.ZoneOrOffset(options[0])
	return map1(z.FromLocal), err
}

func timeSeriesFunction(kind vector.Kind) vector.Function {
	f := zoned(func(z *pgtime.Zone) kernel {
		return func(r *rowRun) error { return appendTimeSeries(z, r.stop)(r) }
	}).function("pg_time_series", vector.List, kind, kind, vector.Interval)
	f.Result = vector.ListOf(vector.Of(kind))
	return f
}

func appendTimeSeries(z *pgtime.Zone, stop *interrupt.Flag) kernel {
	return appendRows(func(args []vector.Vector, row int, out *vector.Vector) error {
		steps := &out.Children[0]
		first := steps.Len
		err := z.Series(storedAt[int64](args, 0, row), storedAt[int64](args, 1, row), storedAt[pgtime.Interval](args, 2, row), func(t int64) error {
			if stop.Raised() {
				return interrupt.ErrStopped
			}
			if vector.Append(steps, t); steps.Len > maxTimeSeries {
				return pgerr.Unsupported("a series of over %d timestamps", maxTimeSeries)
			}
			return checkElements(steps)
		})
		out.EndList(steps.Len - first)
		return err
	})
}
