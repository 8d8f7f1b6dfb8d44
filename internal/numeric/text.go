package numeric

import (
	"math/big"
	"strconv"
	"strings"

	"splitql-proxy/internal/pgerr"
)

// String returns PostgreSQL's text form.
func (n Number) String() string { return string(n.AppendText(nil)) }

// AppendText appends PostgreSQL's text form.
func (n Number) AppendText(dst []byte) []byte {
	if n.negative {
		dst = append(dst, '-')
	}
	switch n.class {
	case notANumber:
		return append(dst, "NaN"...)
	case infinite:
		return append(dst, "Infinity"...)
	}
	var buffer [48]byte
	digits := n.appendDigits(buffer[:0])
	whole := len(digits) - n.Scale()
	if whole > 0 {
		dst, digits = append(dst, digits[:whole]...), digits[whole:]
	} else {
		dst = append(dst, '0')
	}
	if n.scale > 0 {
		dst = append(dst, '.')
	}
	for ; whole < 0; whole++ {
		dst = append(dst, '0')
	}
	return append(dst, digits...)
}

// appendDigits appends the magnitude of the coefficient.
func (n Number) appendDigits(dst []byte) []byte {
	if n.large != nil {
		return append(dst, n.large.Text(10)...)
	}
	return n.small.appendDigits(dst)
}

func (a uint128) appendDigits(dst []byte) []byte {
	var tails [2]uint64
	count := 0
	for ; a.hi != 0; count++ {
		a, tails[count] = a.quoRem(1e18)
	}
	dst = strconv.AppendUint(dst, a.lo, 10)
	for count--; count >= 0; count-- {
		// A leading 1 keeps the tail's zeros, and stands for the moment on the digit before it.
		last := len(dst) - 1
		digit := dst[last]
		dst = strconv.AppendUint(dst[:last], 1e18+tails[count], 10)
		dst[last] = digit
	}
	return dst
}

// Parse is PostgreSQL's input function for numeric.
func Parse(text string) (Number, error) {
	if n, ok := parseWord(text); ok {
		return n, nil
	}
	trimmed := strings.Trim(text, " \t\n\r\v\f")
	body, negative := cutSign(trimmed)
	var n Number
	var exponent int
	ok := true
	switch {
	case strings.EqualFold(trimmed, "nan"):
		return NaN(), nil
	case strings.EqualFold(body, "inf") || strings.EqualFold(body, "infinity"):
		n = Inf(1)
	case len(body) > 2 && body[0] == '0' && strings.IndexByte("xXoObB", body[1]) >= 0:
		if len(body) > 8*maxWholeDigits {
			return Number{}, errOverflow()
		}
		var c *big.Int
		if c, ok = new(big.Int).SetString(body, 0); ok {
			n = FromBig(c, 0)
		}
	default:
		var digits string
		if digits, exponent, ok = scanDecimal(body); ok {
			if -exponent > maxScale || digits != "" && len(digits)+exponent > maxWholeDigits {
				return Number{}, errOverflow()
			}
			n = fromDigits(digits, exponent)
		}
	}
	if !ok {
		return Number{}, pgerr.New(pgerr.InvalidTextRepresentation, `invalid input syntax for type numeric: "%s"`, text)
	}
	if negative {
		n = n.Neg()
	}
	return n.Checked()
}

// parseWord reads the usual form: a sign, and up to 18 digits around a point.
func parseWord(text string) (n Number, ok bool) {
	body, negative := cutSign(text)
	var word uint64
	scale := 0
	for i := range len(body) {
		switch c := body[i]; {
		case c-'0' <= 9:
			word = 10*word + uint64(c-'0')
		case c == '.' && scale == 0 && i+1 < len(body):
			scale = len(body) - i - 1
		default:
			return n, false
		}
	}
	return fromSmall(uint128{lo: word}, scale, negative), body != "" && len(body) < maxWordDigits
}

func cutSign(text string) (rest string, negative bool) {
	if text != "" && (text[0] == '-' || text[0] == '+') {
		return text[1:], text[0] == '-'
	}
	return text, false
}

// scanDecimal reads digits times a power of ten. The digits have no leading zeros.
func scanDecimal(text string) (digits string, exponent int, ok bool) {
	whole, rest := scanDigits(text)
	var fraction string
	if after, found := strings.CutPrefix(rest, "."); found {
		fraction, rest = scanDigits(after)
	}
	ok = whole != "" || fraction != ""
	if rest != "" && rest[0]|0x20 == 'e' {
		unsigned, negative := cutSign(rest[1:])
		var power string
		power, rest = scanDigits(unsigned)
		value, _ := strconv.ParseInt(power, 10, 32) // saturates
		exponent, ok = int(value), ok && power != ""
		if negative {
			exponent = -exponent
		}
	}
	return strings.TrimLeft(whole+fraction, "0"), exponent - len(fraction), ok && rest == ""
}

// scanDigits reads leading digits, which single underscores may separate.
func scanDigits(text string) (digits, rest string) {
	isDigit := func(i int) bool { return i < len(text) && text[i]-'0' <= 9 }
	end := 0
	for isDigit(end) || end > 0 && isDigit(end+1) && text[end] == '_' {
		end++
	}
	return strings.ReplaceAll(text[:end], "_", ""), text[end:]
}

func fromDigits(digits string, exponent int) Number {
	if digits == "" {
		return New(0, max(0, -exponent))
	}
	if len(digits) > maxSmallDigits {
		c, _ := new(big.Int).SetString(digits, 10)
		return FromBig(c, 0).Shift(exponent)
	}
	var magnitude uint128
	for i := range len(digits) {
		magnitude = magnitude.mulAdd(10, uint64(digits[i]-'0'))
	}
	return fromSmall(magnitude, 0, false).Shift(exponent)
}
