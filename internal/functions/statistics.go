package functions

import "splitql-proxy/internal/numeric"

func init() {
	provide(
		go4("pg_numeric_variance", exactSpread(false)),
		go4("pg_numeric_stddev", exactSpread(true)),
	)
}

func exactSpread(root bool) func(sum, squares numeric.Number, count, freedom int64) (numeric.Number, error) {
	return func(sum, squares numeric.Number, count, freedom int64) (numeric.Number, error) {
		if freedom <= 0 {
			return numeric.Number{}, errNull
		}
		return numeric.Variance(sum, squares, count, freedom, root), nil
	}
}
