package functions

import "splitql-proxy/internal/pgerr"

func init() {
	provide(go1("pg_percentile", CheckPercentile))
}

// CheckPercentile passes a fraction from 0 to 1.
func CheckPercentile(fraction float64) (float64, error) {
	if !(fraction >= 0 && fraction <= 1) {
		return 0, pgerr.New(pgerr.NumericValueOutOfRange, "percentile value %g is not between 0 and 1", fraction)
	}
	return fraction, nil
}
