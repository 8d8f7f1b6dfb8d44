package dialect

import (
	"fmt"
	"slices"

	"splitql-proxy/internal/numeric"
	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/internal/vector"
)

func init() {
	round := go3("pg_numeric_round", func(n numeric.Number, scale, mode int32) (numeric.Number, error) {
		return n.RoundBy(int(scale), numeric.Rounding(mode)).Checked()
	})
	register(family{
		name:     "Mathematics",
		computed: map[string]func(Call) (Translation, error){"round trunc floor ceil ceiling(numeric, ...)": translateNumericRounding},
		runtime:  append(slices.Concat(decimalConstructors(wordDigits), decimalConstructors(maxDigits)), round),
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
	return t.Precision == 0 || t.Precision > wordDigits && int(t.Scale) > scale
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
	if precision <= wordDigits {
		width = wordDigits
	}
	return formulaCall(decimalConstructorName(width, scale), text)
}

func decimalConstructorName(width, scale int) string {
	return fmt.Sprintf("pg_numeric_%d_%d", width, scale)
}

// decimalConstructors has a function for each scale, since a function has one result type.
func decimalConstructors(width int) []vector.Function {
	var functions []vector.Function
	for scale := range width + 1 {
		functions = append(functions, formulaFunction(decimalConstructorName(width, scale), vector.DecimalOf(uint8(width), uint8(scale)), writeDecimals))
	}
	return functions
}

func writeDecimals(f *numeric.Formula, rows int, nulls, out *vector.Vector) error {
	vector.Extend[byte](out, rows)
	width := int(out.Type.Width)
	out.Valid = append(out.Valid, nulls.Valid...)
	return f.Run(rows, func(from int, values []numeric.Number) error {
		for i := range values {
			switch n := &values[i]; {
			case !n.HasAtMost(width):
				if !nulls.IsNull(from + i) {
					return errNoDecimal(*n)
				}
			case width > wordDigits:
				vector.Values[vector.Int128](out)[from+i] = n.Unscaled()
			default:
				vector.Values[int64](out)[from+i] = int64(n.Unscaled().Lo)
			}
		}
		return nil
	})
}

func errNoDecimal(n numeric.Number) error {
	if n.IsNaN() {
		return pgerr.Unsupported("NaN in a numeric with a declared precision")
	}
	return pgerr.New(pgerr.NumericValueOutOfRange, "numeric field overflow")
}
