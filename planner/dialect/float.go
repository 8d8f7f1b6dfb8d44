package dialect

import (
	"splitql-proxy/internal/functions"
	"splitql-proxy/internal/vector"
)

// DuckDB's elementary functions are the C library's, as PostgreSQL's are, so they agree to the last
// bit where Go's would not. Go only checks their domains and ranges.
func init() {
	register(family{
		name: "Mathematics",
		templates: map[string]string{
			"ceil ceiling(float8)": "ceil($1)",
			"floor(float8)":        "floor($1)",
			"trunc(float8)":        "trunc($1)",
			"sign(float8)":         "sign($1)::DOUBLE",
			"sqrt |/(float8)":      "sqrt(pg_sqrt_domain($1))",
			"cbrt ||/(float8)":     "cbrt($1)",
			"exp(float8)":          "exp(pg_exp_domain($1))",
			"ln(float8)":           "ln(pg_log_domain($1))",
			"log log10(float8)":    "log10(pg_log_domain($1))",

			"pi()":                  "pi()",
			"sin(float8)":           "sin($1)",
			"cos(float8)":           "cos($1)",
			"tan(float8)":           "tan($1)",
			"cot(float8)":           "pg_reciprocal(tan($1))",
			"asin(float8)":          "asin(pg_unit_domain($1))",
			"acos(float8)":          "acos(pg_unit_domain($1))",
			"atan(float8)":          "atan($1)",
			"atan2(float8, float8)": "atan2($1, $2)",
			"sinh(float8)":          "sinh($1)",
			"cosh(float8)":          "cosh($1)",
			"tanh(float8)":          "tanh($1)",
			"asinh(float8)":         "asinh($1)",
			"acosh(float8)":         "acosh(pg_acosh_domain($1))",
			"atanh(float8)":         "atanh(pg_unit_domain($1))",
		},
		calls: map[string]string{
			"round(float8)":   "pg_round_even",
			"degrees(float8)": "pg_degrees",
			"radians(float8)": "pg_radians",
			"erf(float8)":     "pg_erf",
			"erfc(float8)":    "pg_erfc",
		},
		computed: map[string]func(Call) (Translation, error){
			"+ - * /(float4|float8, float4|float8)": translateFloatArithmetic,
			"^ pow power(float8, float8)":           translateFloatPower,
		},
		casts: map[string]string{
			"int2|int4|int8 -> float4":        "$1::FLOAT",
			"int2|int4|int8|float4 -> float8": "$1::DOUBLE",
			"float8 -> float4":                "pg_real($1)",
		},
	})
}

func translateFloatPower(c Call) (Translation, error) {
	// Any base can be raised to a whole power above 0.
	if value, ok := c.Args[1].constant(); ok {
		if exponent := vector.Values[float64](&value.Vector)[0]; exponent > 0 && exponent == float64(int32(exponent)) {
			return c.yields("pg_power_range(pow($1, $2), $1)")
		}
	}
	return c.yields("pg_power_range(pow(pg_power_domain($1, $2), $2), $1, $2)")
}

// translateFloatArithmetic uses Go because DuckDB's floats overflow and underflow in silence.
func translateFloatArithmetic(c Call) (Translation, error) {
	if c.Args[0].Type.OID != c.Args[1].Type.OID {
		return c.yields("pg_float_" + functions.ArithmeticNames[c.Name] + "($1::DOUBLE, $2::DOUBLE)")
	}
	return c.yields("pg_float_" + functions.ArithmeticNames[c.Name] + "($1, $2)")
}
