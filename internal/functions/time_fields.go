package functions

import (
	"cmp"
	"fmt"
	"math"

	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/pgtime"
	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/internal/vector"
)

// A Go function has one result type, so there is a pg_extract for each scale that a field can have.
var extractScales = []uint8{0, 3, 6, 9}

// ExtractDigits is the precision of the widest DECIMAL that fits 64 bits.
const ExtractDigits = 18

func init() {
	provide(
		truncateFunction(pgtypes.Timestamp), truncateFunction(pgtypes.TimestampTZ),
		sparingInfinity(kernelMaker{1, truncateIntervals}, pgtime.FiniteInterval).function("pg_date_trunc", vector.Interval, vector.Interval),
	)
	for _, oid := range []pgtypes.OID{pgtypes.Date, pgtypes.Time, pgtypes.TimeTZ, pgtypes.Timestamp, pgtypes.TimestampTZ, pgtypes.Interval} {
		kind := pgtypes.Of(oid).Storage().Kind
		provide(datePartKernel(oid).function("pg_date_part", vector.Float64, kind))
		for _, scale := range extractScales {
			extract := fieldKernel(oid, decimalField(scale)).function(fmt.Sprint("pg_extract", scale), vector.Int64, kind)
			if scale > 0 {
				extract.Result = vector.DecimalOf(ExtractDigits, scale)
			}
			provide(extract)
		}
	}
}

func truncateFunction(oid pgtypes.OID) vector.Function {
	t := pgtypes.Of(oid)
	truncate := zonedWith(1, func(z *pgtime.Zone, options []string) (kernel, error) {
		unit, err := pgtime.TruncationUnit(options[0], t.String())
		return map1(z.Truncator(unit)), err
	})
	return sparingInfinity(truncate, pgtime.Finite).function("pg_date_trunc", t.Storage().Kind, t.Storage().Kind)
}

func truncateIntervals(options []string) (kernel, error) {
	unit, err := pgtime.TruncationUnit(options[0], "interval")
	return map1(func(v pgtime.Interval) (pgtime.Interval, error) { return pgtime.TruncateInterval(v, unit), nil }), err
}

// A fieldForm makes the result from a field's value, or from the sign of an infinite one.
type fieldForm[R any] func(field *pgtime.Field) (finite func(int64) (R, error), infinite func(sign int) (R, error))

func decimalField(scale uint8) fieldForm[int64] {
	return func(field *pgtime.Field) (func(int64) (int64, error), func(int) (int64, error)) {
		factor := int64(math.Pow10(int(scale) - int(field.Scale)))
		limit := int64(math.Pow10(ExtractDigits)) / max(1, factor)
		finite := func(n int64) (int64, error) {
			if n >= limit || n <= -limit || factor == 0 {
				return 0, pgerr.Unsupported("extracting a field of over %d digits", ExtractDigits)
			}
			return n * factor, nil
		}
		return finite, func(int) (int64, error) { return 0, pgerr.Unsupported("an infinite result of extract") }
	}
}

func floatField(field *pgtime.Field) (func(int64) (float64, error), func(int) (float64, error)) {
	unit := int64(math.Pow10(int(field.Scale)))
	finite := func(n int64) (float64, error) {
		switch {
		case unit == 1:
			return float64(n), nil
		case field.Grows:
			return float64(n) / float64(unit), nil
		}
		// PostgreSQL adds whole seconds and their fraction, which can round differently.
		return float64(n/pgtime.Second*(pgtime.Second/unit)) + float64(n%pgtime.Second)/float64(unit), nil
	}
	return finite, func(sign int) (float64, error) { return math.Inf(sign), nil }
}

func datePartKernel(oid pgtypes.OID) kernelMaker {
	general := fieldKernel(oid, floatField)
	return kernelMaker{general.options, func(options []string) (kernel, error) {
		if oid == pgtypes.Interval && pgtime.UnitNamed(options[0]) == pgtime.Epoch {
			return map1(total1(pgtime.IntervalSeconds)), nil
		}
		return general.prepare(options)
	}}
}

func fieldKernel[R any](oid pgtypes.OID, form fieldForm[R]) kernelMaker {
	return zonedWith(1, func(z *pgtime.Zone, options []string) (kernel, error) {
		field, err := pgtime.FieldNamed(options[0], oid)
		finite, infinite := form(&field)
		if !field.Grows {
			infinite = func(int) (none R, _ error) { return none, errNull }
		}
		switch oid {
		case pgtypes.Date:
			return map1(func(d int32) (R, error) {
				if !pgtime.FiniteDate(d) {
					return infinite(cmp.Compare(d, 0))
				}
				return finite(field.OfDate(d))
			}), err
		case pgtypes.Time:
			return map1(func(clock int64) (R, error) { return finite(field.OfTime(clock, 0)) }), err
		case pgtypes.TimeTZ:
			return map1(func(packed int64) (R, error) { return finite(field.OfTime(pgtime.SplitTimeTZ(packed))) }), err
		case pgtypes.Interval:
			return map1(func(v pgtime.Interval) (R, error) {
				if !pgtime.FiniteInterval(v) {
					return infinite(cmp.Compare(v.Months, 0))
				}
				return finite(field.OfInterval(v))
			}), err
		}
		return map1(func(t int64) (R, error) {
			if !pgtime.Finite(t) {
				return infinite(cmp.Compare(t, 0))
			}
			return finite(field.OfTimestamp(t, z))
		}), err
	})
}
