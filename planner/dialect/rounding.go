package dialect

import (
	"fmt"
	"regexp"
	"slices"

	"splitql-proxy/internal/numeric"
	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/internal/vector"
)

func init() {
	runtime := slices.Concat(
		withDivisor(vector.Function{Name: "pg_numeric_round", Args: roundingParams, Result: vector.Of(vector.Blob), Run: roundToUnbounded}),
		decimalConstructors(wordDigits), decimalConstructors(maxDigits))
	register(family{
		name:     "Mathematics",
		computed: map[string]func(Call) (Translation, error){"round trunc floor ceil ceiling(numeric, ...)": translateNumericRounding},
		runtime:  runtime,
	})
}

var roundings = map[string]numeric.Rounding{
	"round": numeric.HalfAway, "trunc": numeric.TowardZero, "floor": numeric.Down, "ceil": numeric.Up, "ceiling": numeric.Up,
}

// The rounding functions take a number, a count of digits and a numeric.Rounding.
var roundingParams = []vector.Type{vector.Of(vector.Any), vector.Of(vector.Int32), vector.Of(vector.Int32)}

func translateNumericRounding(c Call) (Translation, error) {
	t, mode, scale, scaleSQL := c.Args[0].Type, roundings[c.Name], 0, "0"
	if len(c.Args) > 1 {
		scale, scaleSQL = -1, "$2"
		if value, ok := c.Args[1].constant(); ok {
			scale = int(value.Int())
		}
	}
	whole, bounded := wholeDigitsOf(c.Args[0])
	if mode != numeric.TowardZero && (t.Precision == 0 || scale < int(t.Scale)) {
		whole++ // for a carry
	}
	if !bounded || scale < 0 || whole+scale > maxDigits {
		return Translation{fmt.Sprintf("pg_numeric_round($1, %s, %d)", scaleSQL, mode), pgtypes.Of(pgtypes.Numeric)}, nil
	}
	result, sql := decimalOf(whole, scale), "$1" // A cast rounds half away from zero.
	switch {
	case t.Precision == 0:
		return roundToDecimal(result, mode), nil
	case mode == numeric.TowardZero:
		sql = fmt.Sprintf("trunc($1, %d)", scale)
	case mode != numeric.HalfAway:
		sql = c.Name + "($1)"
	}
	return Translation{sql + "::" + result.Storage().String(), result}, nil
}

// wholeDigitsOf bounds the digits before the point of a DECIMAL, or of a quotient of two.
func wholeDigitsOf(a Arg) (digits int, bounded bool) {
	if a.Type.Precision == 0 && a.Operator == "/" && a.Operands[0].Precision > 0 && a.Operands[1].Precision > 0 {
		return wholeDigits(a.Operands[0]) + int(a.Operands[1].Scale), true
	}
	return wholeDigits(a.Type), a.Type.Precision > 0
}

// roundToDecimal moves an unbounded value into a DECIMAL, or fails if it is too large.
func roundToDecimal(t pgtypes.Type, mode numeric.Rounding) Translation {
	width := maxDigits
	if t.Precision <= wordDigits {
		width = wordDigits
	}
	return Translation{fmt.Sprintf("%s($1, %d, %d)::%s", decimalConstructorName(width, int(t.Scale)), t.Precision, mode, t.Storage()), t}
}

func decimalConstructorName(width, scale int) string {
	return fmt.Sprintf("pg_decimal_%d_%d", width, scale)
}

// decimalConstructors has a function for each scale, since a function has one result type.
func decimalConstructors(width int) []vector.Function {
	var functions []vector.Function
	for scale := range width + 1 {
		functions = append(functions, withDivisor(vector.Function{
			Name: decimalConstructorName(width, scale), Args: roundingParams, Result: vector.DecimalOf(uint8(width), uint8(scale)), Run: roundToDecimals,
		})...)
	}
	return functions
}

// withDivisor adds the overload that Fuse calls, in which a divisor follows the first argument.
func withDivisor(f vector.Function) []vector.Function {
	fused := f
	fused.Args = append([]vector.Type{vector.Of(vector.Any)}, f.Args...)
	return []vector.Function{f, fused}
}

var fusable = regexp.MustCompile(`^(struct_extract\()?(pg_numeric_round|pg_numeric_cut|pg_decimal_\d+_\d+)\(\$1[,)]`)

// Fuse joins a call's template with that of its first argument, where that saves storing an
// unbounded numeric for each row. The result takes the inner arguments and then the other outer ones.
func Fuse(outer, inner string) (string, bool) {
	if inner != "pg_numeric($1)" && inner != "pg_numeric_divide($1, $2)" || !fusable.MatchString(outer) {
		return "", false
	}
	if inner == "pg_numeric($1)" {
		return outer, true
	}
	return quotedOrPlaceholder.ReplaceAllStringFunc(outer, func(match string) string {
		switch match {
		case "$1":
			return "$1, $2"
		case "$2":
			return "$3"
		}
		return match
	}), true
}

// roundedReader reads the rounded number or quotient, and returns the column of digit counts too.
func roundedReader(args *vector.Batch) (read func(row, scale int) (numeric.Number, error), digits []int32) {
	last := len(args.Columns) - 1
	values, modes := numeric.Reader(&args.Columns[0]), vector.Values[numeric.Rounding](&args.Columns[last])
	read = func(row, scale int) (numeric.Number, error) { return values(row).RoundBy(scale, modes[row]), nil }
	if args.Columns[0].Type.Kind == vector.Float64 {
		doubles := vector.Values[float64](&args.Columns[0])
		read = func(row, scale int) (numeric.Number, error) {
			return numeric.RoundDouble(doubles[row], scale, modes[row]), nil
		}
	}
	if len(args.Columns) > len(roundingParams) {
		divisors := numeric.Reader(&args.Columns[1])
		read = func(row, scale int) (numeric.Number, error) {
			quotient, err := values(row).Div(divisors(row))
			return quotient.RoundBy(scale, modes[row]), err
		}
	}
	return read, vector.Values[int32](&args.Columns[last-1])
}

func roundToUnbounded(args *vector.Batch, out *vector.Vector) error {
	read, scales := roundedReader(args)
	write := numeric.Writer(out, args.Len, false)
	out.Valid = append(out.Valid, nullRows(args).Valid...)
	for row := range args.Len {
		if out.IsNull(row) {
			continue
		}
		n, err := read(row, int(scales[row]))
		if err == nil {
			n, err = n.Checked()
		}
		if err != nil {
			return err
		}
		write(row, n)
	}
	return nil
}

func roundToDecimals(args *vector.Batch, out *vector.Vector) error {
	read, precisions := roundedReader(args)
	vector.Extend[byte](out, args.Len)
	narrow, wide := vector.Values[int64](out), vector.Values[vector.Int128](out)
	out.Valid = append(out.Valid, nullRows(args).Valid...)
	if len(args.Columns) > len(roundingParams) && args.Len > 0 && divideAtOnce(args, out) {
		return nil
	}
	for row := range args.Len {
		if out.IsNull(row) {
			continue
		}
		n, err := read(row, int(out.Type.Scale))
		if err != nil {
			return err
		}
		if !n.HasAtMost(int(precisions[row])) {
			return errNoDecimal(n)
		}
		if out.Type.Width > wordDigits {
			wide[row] = n.Unscaled()
		} else {
			narrow[row] = int64(n.Unscaled().Lo)
		}
	}
	return nil
}

// divideAtOnce is the fast way for a fused call. Its template fixes the mode, and checks the precision with a cast.
func divideAtOnce(args *vector.Batch, out *vector.Vector) bool {
	mode, words := vector.Values[numeric.Rounding](&args.Columns[3])[0], vector.Values[int64](out)
	if !numeric.DivideColumns(words[:args.Len], &args.Columns[0], &args.Columns[1], out, int(out.Type.Scale), mode) {
		return false
	}
	// Widening in place goes backwards.
	for row := args.Len - 1; row >= 0 && out.Type.Width > wordDigits; row-- {
		words[2*row], words[2*row+1] = words[row], words[row]>>63
	}
	return true
}

func errNoDecimal(n numeric.Number) error {
	if n.IsNaN() {
		return pgerr.Unsupported("NaN in a numeric with a declared precision")
	}
	return pgerr.New(pgerr.NumericValueOutOfRange, "numeric field overflow")
}
