package dialect

import (
	"splitql-proxy/internal/functions"
	"splitql-proxy/internal/pgtypes"
)

// A numeric stays a DECIMAL as long as its digits are known to fit, and is computed by DuckDB.
// Otherwise it is unbounded, and computed by a formula.
func init() {
	register(family{
		name: "Mathematics",
		templates: map[string]string{
			"/(numeric, numeric)":           quotientTemplate,
			"div(numeric, numeric)":         formula("_ _ div"),
			"gcd(numeric, numeric)":         formula("_ _ gcd"),
			"lcm(numeric, numeric)":         formula("_ _ lcm"),
			"log log10(numeric)":            formula("10 _ log"),
			"log(numeric, numeric)":         formula("_ _ log"),
			"^ pow power(numeric, numeric)": formula("_ _ power"),
			"sqrt(numeric)":                 formula("_ sqrt"),
			"exp(numeric)":                  formula("_ exp"),
			"ln(numeric)":                   formula("_ ln"),
			"trim_scale(numeric)":           formula("_ trim"),
		},
		calls: map[string]string{
			"factorial(int8)":    "pg_factorial",
			"scale(numeric)":     "pg_scale",
			"min_scale(numeric)": "pg_min_scale",
		},
		computed: map[string]func(Call) (Translation, error){
			"+ - * % mod(numeric, numeric)": translateNumericArithmetic,
			"+(numeric)":                    numericFunction("$1", "$1", sameDigits),
			"-(numeric)":                    numericFunction("-$1", formula("_ negate"), sameDigits),
			"@ abs(numeric)":                numericFunction("abs($1)", formula("_ abs"), sameDigits),
			"sign(numeric)":                 numericFunction("sign($1)", formula("_ sign"), oneDigit),
		},
	})
}

var quotientTemplate = formula("_ _ /")

const (
	// Declared precisions are generous, and their excess adds up: price * (1 - discount) * (1 + tax)
	// has 47 digits by its types and 13 in fact. Up to these bounds a result is therefore tried as
	// DECIMAL(38, s), and a value that overflows it is refused.
	triedDigits = 50
	triedScale  = 12
)

func translateNumericArithmetic(c Call) (Translation, error) {
	return numericArithmetic(c.Name, c.Args[0], c.Args[1]), nil
}

func numericArithmetic(operator string, left, right Arg) Translation {
	a, b, word := left.Type, right.Type, operator
	whole, scale := max(wholeDigits(a), wholeDigits(b))+1, int(max(a.Scale, b.Scale))
	switch operator {
	case "*":
		whole, scale = wholeDigits(a)+wholeDigits(b), int(a.Scale+b.Scale)
	case "%", "mod":
		operator, word, whole = "%", "mod", whole-1
	}
	if whole+scale > maxDigits && whole+scale <= triedDigits && scale <= triedScale && operator != "%" && isModest(left) && isModest(right) {
		whole = maxDigits - scale
	}
	result := decimalOf(whole, scale)
	if a.Precision == 0 || b.Precision == 0 || result.Precision == 0 {
		return Translation{formula("_ _ " + word), pgtypes.Of(pgtypes.Numeric)}
	}
	first := "$1"
	if operator == "*" && result.Precision > functions.WordDigits && max(a.Precision, b.Precision) <= functions.WordDigits {
		// DuckDB would keep this product in 64 bits, and overflow.
		first = Store(a, pgtypes.Decimal(functions.WordDigits+1, a.Scale))
	}
	return Translation{"(" + first + " " + operator + " $2)::" + result.Storage().String(), result}
}

// isModest reports whether an operand probably has far fewer digits than its type allows.
func isModest(a Arg) bool {
	if a.Type.Precision <= functions.WordDigits {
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
