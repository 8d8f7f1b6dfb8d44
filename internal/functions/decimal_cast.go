package functions

import (
	"fmt"
	"math"

	"splitql-proxy/internal/numeric"
	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/vector"
)

func init() {
	provide(
		integerFormula(16),
		integerFormula(32),
		integerFormula(64),
		mappedFormula("pg_numeric_double", func(n *numeric.Number) (float64, error) { return inFloatRange(*n, n.Float64(), "double precision") }),
		go1("pg_numeric_real", func(n numeric.Number) (float32, error) { return inFloatRange(n, n.Float32(), "real") }),
		go3("pg_numeric_fit", func(n numeric.Number, precision, scale int32) (numeric.Number, error) {
			return n.Fit(int(precision), int(scale))
		}),
	)
}

func integerFormula(size int) vector.Function {
	return mappedFormula(fmt.Sprint("pg_numeric_int", size), func(n *numeric.Number) (int64, error) { return n.Int(size) })
}

func inFloatRange[F float32 | float64](n numeric.Number, f F, typeName string) (F, error) {
	if n.IsFinite() && (math.IsInf(float64(f), 0) || f == 0 && n.Sign() != 0) {
		return 0, pgerr.New(pgerr.NumericValueOutOfRange, `"%s" is out of range for type %s`, n, typeName)
	}
	return f, nil
}
