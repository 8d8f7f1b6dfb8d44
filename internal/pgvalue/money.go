package pgvalue

import (
	"strconv"
	"strings"

	"splitql-proxy/internal/numeric"
	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/vector"
)

// Money is stored in cents, and written as the C locale has it: -$1,234.50.
var moneyCodec = codec{
	parse:  parseFixed(func(_ *input, text string) (int64, error) { return parseMoney(text) }),
	decode: integerCodec[int64]("money").decode,
	text:   unstyled(appendMoney),
	binary: integerCodec[int64]("money").binary,
}

func appendMoney(dst []byte, v *vector.Vector, row int) []byte {
	cents := vector.Values[int64](v)[row]
	if cents < 0 {
		dst = append(dst, '-')
	}
	size := uint64(max(cents, -cents))
	dst = append(dst, '$')
	whole := strconv.FormatUint(size/100, 10)
	for i := range len(whole) {
		if i > 0 && (len(whole)-i)%3 == 0 {
			dst = append(dst, ',')
		}
		dst = append(dst, whole[i])
	}
	return append(dst, '.', byte('0'+size/10%10), byte('0'+size%10))
}

// parseMoney takes a sign before or after the digits, or parentheses for a negative amount.
func parseMoney(text string) (int64, error) {
	currency := func(s string) string {
		return strings.TrimLeft(strings.TrimPrefix(strings.TrimLeft(s, spaces), "$"), spaces)
	}
	rest, negative := currency(text), false
	if rest != "" && strings.Contains("-(+", rest[:1]) {
		rest, negative = rest[1:], rest[0] != '+'
	}
	rest = currency(rest)
	after := strings.TrimLeft(rest, "0123456789,.")
	amount, err := numeric.Parse("0" + strings.ReplaceAll(rest[:len(rest)-len(after)], ",", ""))
	if err != nil || strings.Trim(after, spaces+")-+$") != "" {
		return 0, errInvalid("money", text)
	}
	if negative || strings.Contains(after, "-") {
		amount = amount.Neg()
	}
	cents, fits := amount.Shift(2).Int64()
	if !fits {
		return 0, pgerr.New(pgerr.NumericValueOutOfRange, `value "%s" is out of range for type money`, text)
	}
	return cents, nil
}
