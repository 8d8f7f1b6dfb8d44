package dialect

import (
	"fmt"
	"strings"

	"splitql-proxy/internal/functions"
	"splitql-proxy/internal/numeric"
	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/pgtypes"
)

func init() {
	register(family{
		casts: map[string]string{
			"float4|float8 -> numeric": toUnbounded,
			"numeric -> float4":        "pg_numeric_real($1)",
		},
		computedCasts: map[string]func(conversion) (Translation, error){
			"int2|int4|int8 -> numeric": integerToNumeric,
			"numeric -> int2|int4|int8": numericToInteger,
			"numeric -> float8":         numericToDouble,
		},
		modifiers: map[string]func(conversion) (Translation, error){"numeric": fitNumeric},
		sortKeys: map[string]func(pgtypes.Type, Settings) (string, error){
			"numeric": func(t pgtypes.Type, _ Settings) (string, error) { return numericKey(t) },
		},
		groupKeys: map[string]func(pgtypes.Type) (string, error){"numeric": numericKey},
	})
}

var integerDigits = map[pgtypes.OID]int{pgtypes.Int2: 5, pgtypes.Int4: 10, pgtypes.Int8: 19}

func integerToNumeric(c conversion) (Translation, error) {
	result := decimalOf(integerDigits[c.From.Type.OID], 0)
	// Few digits keep a product in 64 bits.
	if value, ok := c.From.constant(); ok {
		result = pgtypes.Decimal(numeric.New(value.Int(), 0).Digits())
	}
	return Translation{"$1::" + result.Storage().String(), result}, nil
}

func numericToInteger(c conversion) (Translation, error) {
	if roundsInGo(c.From.Type, 0) {
		return Translation{formulaCall(fmt.Sprint("pg_numeric_int", 8*c.To.Info().Len), "_ round:0") + "::" + c.To.Storage().String(), c.To}, nil
	}
	return Translation{"$1::" + c.To.Storage().String(), c.To}, nil
}

// numericToDouble leaves to DuckDB only the values that it converts with a single rounding.
func numericToDouble(c conversion) (Translation, error) {
	if t := c.From.Type; t.Precision > 0 && (int(t.Precision) <= numeric.FloatDigits(64) || t.Scale == 0 && t.Precision <= functions.WordDigits) {
		return Translation{"$1::DOUBLE", c.To}, nil
	}
	return Translation{formulaCall("pg_numeric_double", "_"), c.To}, nil
}

func fitNumeric(c conversion) (Translation, error) {
	precision, scale := c.To.DeclaredDigits()
	if scale < 0 || scale > precision || precision > maxDigits {
		return Translation{fmt.Sprintf("pg_numeric_fit($1, %d, %d)", precision, scale), pgtypes.Of(pgtypes.Numeric)}, nil
	}
	result := decimalOf(precision-scale, scale)
	// DuckDB's error for the widest DECIMAL cannot be told from an overflow in arithmetic.
	if roundsInGo(c.From.Type, scale) || precision == maxDigits && wholeDigits(c.From.Type) > precision-scale {
		return roundToDecimal(result, numeric.HalfAway), nil
	}
	return Translation{"$1::" + result.Storage().String(), result}, nil
}

// numericKey's template also takes a DECIMAL, to compare it with an unbounded value.
func numericKey(t pgtypes.Type) (string, error) {
	if t.Precision == 0 {
		return numericKeyTemplate, nil
	}
	return identity, nil
}

// ExactDecimal is the template that stores an unbounded numeric in a DECIMAL, and refuses a use of one that does not fit.
func ExactDecimal(t pgtypes.Type, use string) string {
	refusal := raise(pgerr.FeatureNotSupported, fmt.Sprintf("%s with over %d digits before the point or %d after it is not supported", use, wholeDigits(t), t.Scale))
	tooLarge := formulaCall("pg_numeric_order", "_ abs 1"+strings.Repeat("0", wholeDigits(t))+" compare") + " >= 0"
	return fmt.Sprintf("CASE WHEN %s OR pg_min_scale($1) > %d THEN %s ELSE %s END", tooLarge, t.Scale, refusal, roundToDecimal(t, numeric.HalfAway).SQL)
}
