package textfile

import (
	"math/bits"
	"strconv"
	"strings"

	"splitql-proxy/catalog/footer"
)

// digits counts those of a number before and after its decimal separator.
type digits struct{ whole, scale int }

func digitsOf(value, separator string) digits {
	whole, fraction, _ := strings.Cut(value, separator)
	return digits{len(onlyDigits(whole)), len(onlyDigits(fraction))}
}

func onlyDigits(text string) string {
	return strings.Map(func(r rune) rune {
		if r < '0' || r > '9' {
			return -1
		}
		return r
	}, text)
}

func (d *digits) widen(other digits) {
	d.whole, d.scale = max(d.whole, other.whole), max(d.scale, other.scale)
}

// DuckDB keeps a decimal in 64 or 128 bits. With these precisions a longer value seldom changes a column's type.
const shortPrecision, longPrecision = 18, 38

func (d digits) fittingType() footer.Type {
	for _, precision := range []int{shortPrecision, longPrecision} {
		if d.whole+d.scale <= precision {
			return footer.Type{Kind: footer.Decimal, Precision: uint8(precision), Scale: uint8(d.scale)}
		}
	}
	return anyNumber
}

// A double always keeps so many digits, and so does a bigint.
const doubleDigits, bigIntDigits = 15, 18

// survivesDouble reports whether a number is what some double prints as, so that it loses no digit as one.
func survivesDouble(value string) bool {
	if len(value) <= doubleDigits && !hasLongExponent(value) || isNearestToDouble(value) {
		return true
	}
	number, err := strconv.ParseFloat(value, 64)
	written := significantDigits(value)
	return err == nil && (written == significantDigits(strconv.FormatFloat(number, 'e', -1, 64)) ||
		written == significantDigits(strconv.FormatFloat(number, 'e', len(written)-1, 64)))
}

// isNearestToDouble is a quick way to tell for most of the fractions that programs print: whether a double lies
// within half a unit of the last digit. False means that it does not know.
func isNearestToDouble(value string) bool {
	const mostUnits, mostScale, mantissaBits = 1e18, 27, 53
	units, divisor, scale := uint64(0), uint64(1), -1
	for i := range len(value) {
		switch b := value[i]; {
		case isDigit(b) && units < mostUnits && scale < mostScale:
			if units = units*10 + uint64(b-'0'); scale >= 0 {
				divisor, scale = divisor*5, scale+1
			}
		case b == '.':
			scale = 0
		case b != '-' || i > 0:
			return false
		}
	}
	// But for a power of two, the number is units/divisor. Shifted so, its whole part is a double's mantissa.
	shift := mantissaBits - 1 - bits.Len64(units) + bits.Len64(divisor)
	if units == 0 || shift < 1 || shift >= 63 {
		return false
	}
	mantissa, rest := bits.Div64(units>>(64-shift), units<<shift, divisor)
	if mantissa < 1<<(mantissaBits-1) {
		shift++
		_, rest = bits.Div64(units>>(64-shift), units<<shift, divisor)
	}
	return min(rest, divisor-rest) < 1<<(shift-1)
}

// hasLongExponent reports whether text has an exponent of three digits or more, which a double may not reach.
func hasLongExponent(text string) bool {
	const digits = 3
	for i := range len(text) {
		if text[i] != 'e' && text[i] != 'E' || i == 0 || !isDigit(text[i-1]) {
			continue
		}
		rest := strings.TrimLeft(text[i+1:], "+-")
		if len(rest) >= digits && isDigit(rest[0]) && isDigit(rest[1]) && isDigit(rest[2]) {
			return true
		}
	}
	return false
}

func isDigit(b byte) bool { return '0' <= b && b <= '9' }

func significantDigits(number string) string {
	if end := strings.IndexAny(number, "eE"); end >= 0 {
		number = number[:end]
	}
	return strings.Trim(onlyDigits(number), "0")
}

var toPoint = strings.NewReplacer(",", ".", ".", "", " ", "", "\u00a0", "", "\u202f", "")

func survivesDoubleWithComma(value string) bool { return survivesDouble(toPoint.Replace(value)) }
