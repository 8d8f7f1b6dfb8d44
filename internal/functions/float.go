package functions

import (
	"math"

	"splitql-proxy/internal/numeric"
	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/vector"
)

func init() {
	provide(floatOperators[float32]()...)
	provide(floatOperators[float64]()...)
	provide(
		kernel(roundToEven).plain().function("pg_round_even", vector.Float64, vector.Float64),
		floatFunction("pg_degrees", func(x float64) (float64, error) { return floatResult('/', x, radiansPerDegree, x/radiansPerDegree) }),
		floatFunction("pg_radians", func(x float64) (float64, error) { return floatResult('*', x, radiansPerDegree, x*radiansPerDegree) }),
		floatFunction("pg_erf", total1(math.Erf)),
		floatFunction("pg_erfc", total1(math.Erfc)),
		go1("pg_real", toReal),
		floatFunction("pg_reciprocal", total1(func(x float64) float64 { return 1 / x })),
		floatFunction("pg_sqrt_domain", sqrtDomain),
		floatFunction("pg_exp_domain", expDomain),
		floatFunction("pg_log_domain", func(x float64) (float64, error) { return x, numeric.CheckLogarithm(floatSign(x)) }),
		floatFunction("pg_unit_domain", within(-1, 1)),
		floatFunction("pg_acosh_domain", within(1, math.Inf(1))),
		map2(powerDomain).plain().function("pg_power_domain", vector.Float64, vector.Float64, vector.Float64),
		go3("pg_power_range", powerRange),
		map2(func(result, base float64) (float64, error) { return powerRange(result, base, 1) }).plain().
			function("pg_power_range", vector.Float64, vector.Float64, vector.Float64),
	)
}

func floatFunction(name string, f func(float64) (float64, error)) vector.Function {
	return map1(f).plain().function(name, vector.Float64, vector.Float64)
}

func roundToEven(r *rowRun) error {
	results := vector.Extend[float64](r.out, r.to-r.from)
	r.passNulls()
	for i, x := range vector.Values[float64](&r.args[0])[r.from:r.to] {
		results[i] = math.RoundToEven(x)
	}
	return nil
}

const radiansPerDegree = math.Pi / 180

// ArithmeticNames completes the name of the function for each operator of floats.
var ArithmeticNames = map[string]string{"+": "add", "-": "subtract", "*": "multiply", "/": "divide"}

func floatOperators[F float32 | float64]() []vector.Function {
	var functions []vector.Function
	storage := codecOf[F]().storage
	for _, operator := range []byte("+-*/") {
		functions = append(functions, vector.Function{
			Name: "pg_float_" + ArithmeticNames[string(operator)], Args: []vector.Type{storage, storage}, Result: storage,
			Run: func(args *vector.Batch, out *vector.Vector) error { return runFloatOperator[F](operator, args, out) },
		})
	}
	return functions
}

// runFloatOperator computes all rows in a plain loop, NULLs too, and then looks closer at zeros and what is not finite.
func runFloatOperator[F float32 | float64](operator byte, args *vector.Batch, out *vector.Vector) error {
	results := vector.Extend[F](out, args.Len)
	x, y := vector.Values[F](&args.Columns[0])[:len(results)], vector.Values[F](&args.Columns[1])[:len(results)]
	out.Valid = append(out.Valid, nullRows(args).Valid...)
	switch operator {
	case '+':
		for i := range results {
			results[i] = x[i] + y[i]
		}
	case '-':
		for i := range results {
			results[i] = x[i] - y[i]
		}
	case '*':
		for i := range results {
			results[i] = x[i] * y[i]
		}
	default:
		for i := range results {
			results[i] = x[i] / y[i]
		}
	}
	mayUnderflow := operator == '*' || operator == '/'
	for i, r := range results {
		if (r*0 != 0 || mayUnderflow && r == 0 && x[i] != 0) && !out.IsNull(i) {
			if _, err := floatResult(operator, float64(x[i]), float64(y[i]), float64(r)); err != nil {
				return err
			}
		}
	}
	return nil
}

// floatResult returns the result of an operator, or PostgreSQL's error for it.
func floatResult(operator byte, x, y, result float64) (float64, error) {
	switch {
	case operator == '/' && y == 0 && !math.IsNaN(x):
		return 0, pgerr.New(pgerr.DivisionByZero, "division by zero")
	case math.IsInf(x, 0) || math.IsInf(y, 0):
		return result, nil
	}
	return result, checkFloatRange(result, x == 0 || y == 0 || operator == '+' || operator == '-')
}

// checkFloatRange judges a result that came from finite arguments.
func checkFloatRange(result float64, mayBeZero bool) error {
	switch {
	case math.IsInf(result, 0):
		return pgerr.New(pgerr.NumericValueOutOfRange, "value out of range: overflow")
	case result == 0 && !mayBeZero:
		return pgerr.New(pgerr.NumericValueOutOfRange, "value out of range: underflow")
	}
	return nil
}

func toReal(x float64) (float32, error) {
	if math.IsInf(x, 0) {
		return float32(x), nil
	}
	return float32(x), checkFloatRange(float64(float32(x)), x == 0)
}

// floatSign counts NaN as positive.
func floatSign(x float64) int {
	switch {
	case x < 0:
		return -1
	case x == 0:
		return 0
	}
	return 1
}

func sqrtDomain(x float64) (float64, error) {
	if x < 0 {
		return 0, pgerr.New(pgerr.InvalidArgumentForPowerFunction, "cannot take square root of a negative number")
	}
	return x, nil
}

func expDomain(x float64) (float64, error) {
	const least, greatest = -745.1332191019411, 709.782712893384
	switch {
	case math.IsInf(x, 0):
	case x > greatest:
		return 0, checkFloatRange(math.Inf(1), false)
	case x < least:
		return 0, checkFloatRange(0, false)
	}
	return x, nil
}

func within(least, greatest float64) func(float64) (float64, error) {
	return func(x float64) (float64, error) {
		if x < least || x > greatest {
			return 0, pgerr.New(pgerr.NumericValueOutOfRange, "input is out of range")
		}
		return x, nil
	}
}

func powerDomain(base, exponent float64) (float64, error) {
	return base, numeric.CheckPower(floatSign(base), exponent < 0, math.Floor(exponent) == exponent || math.IsNaN(exponent))
}

func powerRange(result, base, exponent float64) (float64, error) {
	if math.IsInf(base, 0) || math.IsInf(exponent, 0) {
		return result, nil
	}
	return result, checkFloatRange(result, base == 0)
}
