package numeric

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"strings"

	"splitql-proxy/internal/pgerr"
)

// The binary form has four 16-bit words, then base-10000 digits. The words are the count of
// digits, the power of the first one, one of these signs, and the scale.
const (
	positiveSign    = 0x0000
	negativeSign    = 0x4000
	nanSign         = 0xc000
	infSign         = 0xd000
	negativeInfSign = 0xf000
)

// AppendBinary appends PostgreSQL's binary form.
func (n Number) AppendBinary(dst []byte) []byte {
	switch {
	case n.class == notANumber:
		return appendWords(dst, 0, 0, nanSign, 0)
	case n.class == infinite && n.negative:
		// PostgreSQL sends this scale with an infinity.
		return appendWords(dst, 0, 0, negativeInfSign, 32)
	case n.class == infinite:
		return appendWords(dst, 0, 0, infSign, 32)
	case n.isZero():
		return appendWords(dst, 0, 0, positiveSign, n.Scale())
	}
	sign := positiveSign
	if n.negative {
		sign = negativeSign
	}
	var buffer [48]byte
	digits := n.appendDigits(buffer[:0])
	whole := len(digits) - n.Scale()
	weight := (whole - 1) >> 2
	padding := (weight+1)*groupDigits - whole
	digits = bytes.TrimRight(digits, "0")
	dst = appendWords(dst, (padding+len(digits)+groupDigits-1)/groupDigits, weight, sign, n.Scale())
	for start := -padding; start < len(digits); start += groupDigits {
		group := 0
		for i := max(start, 0); i < start+groupDigits; i++ {
			group *= 10
			if i < len(digits) {
				group += int(digits[i] - '0')
			}
		}
		dst = binary.BigEndian.AppendUint16(dst, uint16(group))
	}
	return dst
}

func appendWords(dst []byte, count, weight, sign, scale int) []byte {
	return binary.BigEndian.AppendUint64(dst, uint64(count)<<48|uint64(uint16(weight))<<32|uint64(sign)<<16|uint64(scale))
}

// Decode reads PostgreSQL's binary form.
func Decode(data []byte) (Number, error) {
	word := func(i int) int { return int(binary.BigEndian.Uint16(data[2*i:])) }
	if len(data) < 8 || len(data) != 8+2*word(0) {
		return Number{}, errBinary("length")
	}
	count, weight, sign, scale := word(0), int(int16(word(1))), word(2), word(3)
	switch {
	case sign == nanSign:
		return NaN(), nil
	case sign == infSign:
		return Inf(1), nil
	case sign == negativeInfSign:
		return Inf(-1), nil
	case sign != positiveSign && sign != negativeSign:
		return Number{}, errBinary("sign")
	case scale > maxScale:
		return Number{}, errBinary("scale")
	}
	var short int64
	for i := range count {
		if short = short*10_000 + int64(word(4+i)); word(4+i) > 9999 {
			return Number{}, errBinary("digit")
		}
	}
	var n Number
	if exponent := (weight + 1 - count) * groupDigits; count <= 4 && exponent <= 0 && -exponent <= 16 {
		n = New(short, -exponent).Trunc(scale)
	} else {
		var digits []byte
		for i := range count {
			digits = fmt.Appendf(digits, "%04d", word(4+i))
		}
		n = fromDigits(strings.TrimLeft(string(digits), "0"), exponent).Trunc(scale)
	}
	if sign == negativeSign {
		n = n.Neg()
	}
	return n, nil
}

func errBinary(part string) error {
	return pgerr.New(pgerr.InvalidBinaryRepresentation, `invalid %s in external "numeric" value`, part)
}
