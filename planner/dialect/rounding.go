package dialect

import (
	"fmt"

	"splitql-proxy/internal/functions"
	"splitql-proxy/internal/numeric"
	"splitql-proxy/internal/pgtypes"
)

func init() {
	register(family{
		name:     "Mathematics",
		computed: map[string]func(Call) (Translation, error){"round trunc floor ceil ceiling(numeric, ...)": translateNumericRounding},
	})
}

var roundings = map[string]numeric.Rounding{
	"round": numeric.HalfAway, "trunc": numeric.TowardZero, "floor": numeric.Down, "ceil": numeric.Up, "ceiling": numeric.Up,
}

func translateNumericRounding(c Call) (Translation, error) {
	t, mode, scale := c.Args[0].Type, roundings[c.Name], 0
	if len(c.Args) > 1 {
		value, ok := c.Args[1].constant()
		if !ok {
			return c.yields(fmt.Sprintf("pg_numeric_round($1, $2, %d)", mode))
		}
		scale = int(value.Int())
	}
	whole, bounded := wholeDigitsOf(c.Args[0])
	if mode != numeric.TowardZero && (t.Precision == 0 || scale < int(t.Scale)) {
		whole++ // for a carry
	}
	if !bounded || scale < 0 || whole+scale > maxDigits {
		return c.yields(formula("_ " + mode.Word(scale)))
	}
	result, sql := decimalOf(whole, scale), "$1" // A cast rounds half away from zero.
	switch {
	case roundsInGo(t, scale):
		return roundToDecimal(result, mode), nil
	case mode == numeric.TowardZero:
		sql = fmt.Sprintf("trunc($1, %d)", scale)
	case mode != numeric.HalfAway:
		sql = c.Name + "($1)"
	}
	return Translation{sql + "::" + result.Storage().String(), result}, nil
}

// roundsInGo reports whether a value goes to a scale by a formula. DuckDB divides 128 bits one at a time.
func roundsInGo(t pgtypes.Type, scale int) bool {
	return t.Precision == 0 || t.Precision > functions.WordDigits && int(t.Scale) > scale
}

// wholeDigitsOf bounds the digits before the point of a DECIMAL, or of a quotient of two.
func wholeDigitsOf(a Arg) (digits int, bounded bool) {
	if a.Type.Precision == 0 && a.Operator == "/" && a.Operands[0].Precision > 0 && a.Operands[1].Precision > 0 {
		return wholeDigits(a.Operands[0]) + int(a.Operands[1].Scale), true
	}
	return wholeDigits(a.Type), a.Type.Precision > 0
}

// roundToDecimal moves a value into a DECIMAL, or fails if it is too large.
func roundToDecimal(t pgtypes.Type, mode numeric.Rounding) Translation {
	return Translation{decimalFormula(int(t.Precision), int(t.Scale), "_ "+mode.Word(int(t.Scale))) + "::" + t.Storage().String(), t}
}

// decimalFormula gives a result of that scale as a DECIMAL of at least that precision.
func decimalFormula(precision, scale int, text string) string {
	width := maxDigits
	if precision <= functions.WordDigits {
		width = functions.WordDigits
	}
	return formulaCall(functions.DecimalConstructorName(width, scale), text)
}
