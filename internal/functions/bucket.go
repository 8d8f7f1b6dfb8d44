package functions

import (
	"math"

	"splitql-proxy/internal/numeric"
	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/vector"
)

func init() {
	provide(
		kernel(floatBuckets).plain().function("pg_float_bucket", vector.Int32, vector.Float64, vector.Float64, vector.Float64, vector.Int32),
		go4("pg_numeric_bucket", numericBucket),
	)
}

func checkBuckets(count int32, anyNaN, finiteBounds, equalBounds bool) error {
	var problem string
	switch {
	case count <= 0:
		problem = "count must be greater than zero"
	case anyNaN:
		problem = "operand, lower bound, and upper bound cannot be NaN"
	case !finiteBounds:
		problem = "lower and upper bounds must be finite"
	case equalBounds:
		problem = "lower bound cannot equal upper bound"
	default:
		return nil
	}
	return pgerr.New(pgerr.InvalidArgumentForWidthBucketFunction, "%s", problem)
}

func bucketAfter(count int32) (int32, error) {
	if count == math.MaxInt32 {
		return 0, errOutOfRange("integer")
	}
	return count + 1, nil
}

// floatBuckets calls floatBucket only for the rows that are outside the bounds, or in error.
func floatBuckets(r *rowRun) (err error) {
	buckets := vector.Extend[int32](r.out, r.to-r.from)
	r.passNulls()
	xs, lows, highs := vector.Values[float64](&r.args[0])[r.from:], vector.Values[float64](&r.args[1])[r.from:], vector.Values[float64](&r.args[2])[r.from:]
	for i, count := range vector.Values[int32](&r.args[3])[r.from:r.to] {
		x, low, high := xs[i], lows[i], highs[i]
		if low <= x && x < high && high-low <= math.MaxFloat64 && count > 0 {
			buckets[i] = bucketWithin(x, low, high, count)
		} else if !r.nulls.IsNull(r.from + i) {
			if buckets[i], err = floatBucket(x, low, high, count); err != nil {
				return err
			}
		}
	}
	return nil
}

func bucketWithin(x, low, high float64, count int32) int32 {
	return min(int32(float64(count)*((x-low)/(high-low))), count-1) + 1
}

func floatBucket(x, low, high float64, count int32) (int32, error) {
	anyNaN := math.IsNaN(x) || math.IsNaN(low) || math.IsNaN(high)
	if err := checkBuckets(count, anyNaN, !math.IsInf(low, 0) && !math.IsInf(high, 0), low == high); err != nil {
		return 0, err
	}
	if low > high {
		x, low, high = -x, -low, -high
	}
	switch {
	case x < low:
		return 0, nil
	case x >= high:
		return bucketAfter(count)
	case math.IsInf(high-low, 0):
		x, low, high = x/2, low/2, high/2
	}
	return bucketWithin(x, low, high, count), nil
}

func numericBucket(x, low, high numeric.Number, count int32) (int32, error) {
	order := low.Cmp(high)
	if err := checkBuckets(count, x.IsNaN() || low.IsNaN() || high.IsNaN(), low.IsFinite() && high.IsFinite(), order == 0); err != nil {
		return 0, err
	}
	switch {
	case x.Cmp(low) == order:
		return 0, nil
	case x.Cmp(high) != order:
		return bucketAfter(count)
	}
	before, err := x.Sub(low).Mul(numeric.New(int64(count), 0)).Quo(high.Sub(low))
	bucket, _ := before.Int64()
	return int32(bucket) + 1, err
}
