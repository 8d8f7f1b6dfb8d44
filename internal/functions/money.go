package functions

import (
	"math"

	"splitql-proxy/internal/pgerr"
)

func init() {
	provide(go1("pg_cents", func(cents float64) (int64, error) {
		if cents = math.RoundToEven(cents); cents >= math.MinInt64 && cents < math.MaxInt64 {
			return int64(cents), nil
		}
		return 0, pgerr.New(pgerr.NumericValueOutOfRange, "money out of range")
	}))
}
