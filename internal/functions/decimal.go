package functions

import "splitql-proxy/internal/numeric"

func init() {
	provide(
		go1("pg_factorial", numeric.Factorial),
		go1("pg_scale", numericScale),
		go1("pg_min_scale", func(n numeric.Number) (int32, error) { return numericScale(n.Trim()) }),
	)
}

func numericScale(n numeric.Number) (int32, error) {
	if !n.IsFinite() {
		return 0, errNull
	}
	return int32(n.Scale()), nil
}
