package dialect

import (
	"splitql-proxy/internal/numeric"
	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/internal/vector"
)

// A numeric stays a DECIMAL as long as its digits are known to fit, and is computed by DuckDB.
// Otherwise it is unbounded, and computed by Go functions, which take either storage and integers.
func init() {
	register(family{
		name: "Mathematics",
		templates: map[string]string{
			"log log10(numeric)": "pg_numeric_log(10, $1)",
		},
		calls: map[string]vector.Function{
			"/(numeric, numeric)":           numericOperator("divide", numeric.Number.Div),
			"div(numeric, numeric)":         numericOperator("div", numeric.Number.Quo),
			"gcd(numeric, numeric)":         numericOperator("gcd", total2(numeric.Number.GCD)),
			"lcm(numeric, numeric)":         numericOperator("lcm", total2(numeric.Number.LCM)),
			"log(numeric, numeric)":         numericOperator("log", numeric.Number.Log),
			"^ pow power(numeric, numeric)": numericOperator("power", numeric.Number.Pow),
			"sqrt(numeric)":                 go1("pg_numeric_sqrt", numeric.Number.Sqrt),
			"exp(numeric)":                  go1("pg_numeric_exp", numeric.Number.Exp),
			"ln(numeric)":                   go1("pg_numeric_ln", numeric.Number.Ln),
			"factorial(int8)":               go1("pg_factorial", numeric.Factorial),
			"trim_scale(numeric)":           go1("pg_trim_scale", total1(numeric.Number.Trim)),
			"scale(numeric)":                go1("pg_scale", numericScale),
			"min_scale(numeric)":            go1("pg_min_scale", func(n numeric.Number) (int32, error) { return numericScale(n.Trim()) }),
		},
		computed: map[string]func(Call) (Translation, error){
			"+ - * % mod(numeric, numeric)": translateNumericArithmetic,
			"+(numeric)":                    numericFunction("$1", "$1", sameDigits),
			"-(numeric)":                    numericFunction("-$1", "pg_numeric_negate($1)", sameDigits),
			"@ abs(numeric)":                numericFunction("abs($1)", "pg_numeric_abs($1)", sameDigits),
			"sign(numeric)":                 numericFunction("sign($1)", "pg_numeric_sign($1)", oneDigit),
		},
		runtime: []vector.Function{
			numericOperator("add", total2(numeric.Number.Add)),
			numericOperator("subtract", total2(numeric.Number.Sub)),
			numericOperator("multiply", total2(numeric.Number.Mul)),
			numericOperator("mod", numeric.Number.Mod),
			go1("pg_numeric_negate", total1(numeric.Number.Neg)),
			go1("pg_numeric_abs", total1(numeric.Number.Abs)),
			go1("pg_numeric_sign", total1(numericSign)),
		},
	})
}

const (
	// wordDigits is the precision of the widest DECIMAL that DuckDB computes in 64 bits.
	wordDigits = 18
	// Declared precisions are generous, and their excess adds up: price * (1 - discount) * (1 + tax)
	// has 47 digits by its types and 13 in fact. Up to these bounds a result is therefore tried as
	// DECIMAL(38, s), and a value that overflows it is refused.
	triedDigits = 50
	triedScale  = 12
)

func numericOperator(name string, f func(a, b numeric.Number) (numeric.Number, error)) vector.Function {
	return go2("pg_numeric_"+name, func(a, b numeric.Number) (numeric.Number, error) {
		result, err := f(a, b)
		if err != nil {
			return result, err
		}
		return result.Checked()
	})
}

func translateNumericArithmetic(c Call) (Translation, error) {
	return numericArithmetic(c.Name, c.Args[0], c.Args[1]), nil
}

func numericArithmetic(operator string, left, right Arg) Translation {
	unbounded := Translation{"pg_numeric_" + arithmeticNames[operator] + "($1, $2)", pgtypes.Of(pgtypes.Numeric)}
	a, b := left.Type, right.Type
	whole, scale := max(wholeDigits(a), wholeDigits(b))+1, int(max(a.Scale, b.Scale))
	switch arithmeticNames[operator] {
	case "multiply":
		whole, scale = wholeDigits(a)+wholeDigits(b), int(a.Scale+b.Scale)
	case "mod":
		operator, whole = "%", whole-1
	}
	if whole+scale > maxDigits && whole+scale <= triedDigits && scale <= triedScale && operator != "%" && isModest(left) && isModest(right) {
		whole = maxDigits - scale
	}
	result := decimalOf(whole, scale)
	if a.Precision == 0 || b.Precision == 0 || result.Precision == 0 {
		return unbounded
	}
	first := "$1"
	if operator == "*" && result.Precision > wordDigits && max(a.Precision, b.Precision) <= wordDigits {
		// DuckDB would keep this product in 64 bits, and overflow.
		first = Store(a, pgtypes.Decimal(wordDigits+1, a.Scale))
	}
	return Translation{"(" + first + " " + operator + " $2)::" + result.Storage().String(), result}
}

// isModest reports whether an operand probably has far fewer digits than its type allows.
func isModest(a Arg) bool {
	if a.Type.Precision <= wordDigits {
		return true
	}
	_, isConstant := a.constant()
	return a.Type.Precision < maxDigits && !isConstant
}

// numericFunction has one template for a DECIMAL and one for an unbounded value.
func numericFunction(native, unbounded string, digits func(pgtypes.Type) pgtypes.Type) func(Call) (Translation, error) {
	return func(c Call) (Translation, error) {
		if c.Args[0].Type.Precision == 0 {
			return Translation{unbounded, pgtypes.Of(pgtypes.Numeric)}, nil
		}
		result := digits(c.Args[0].Type)
		return Translation{"(" + native + ")::" + result.Storage().String(), result}, nil
	}
}

func sameDigits(t pgtypes.Type) pgtypes.Type { return t.WithMod(pgtypes.NoMod) }

func oneDigit(pgtypes.Type) pgtypes.Type { return decimalOf(1, 0) }

func numericScale(n numeric.Number) (int32, error) {
	if !n.IsFinite() {
		return 0, errNull
	}
	return int32(n.Scale()), nil
}

func numericSign(n numeric.Number) numeric.Number {
	if n.IsNaN() {
		return n
	}
	return numeric.New(int64(n.Sign()), 0)
}
