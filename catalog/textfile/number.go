package textfile

import (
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

// doubleDigits is how many a double always keeps.
const doubleDigits = 15

// survivesDouble reports whether a number is what some double prints as, so that it loses no digit as one.
func survivesDouble(value string) bool {
	if len(value) <= doubleDigits && !hasLongExponent(value) {
		return true
	}
	number, err := strconv.ParseFloat(value, 64)
	written := significantDigits(value)
	return err == nil && (written == significantDigits(strconv.FormatFloat(number, 'e', -1, 64)) ||
		written == significantDigits(strconv.FormatFloat(number, 'e', len(written)-1, 64)))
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
