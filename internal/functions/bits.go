package functions

import (
	"strconv"
	"strings"

	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/pgvalue"
)

func init() {
	provide(
		go3("pg_bits", leadingBits),
		go3("pg_bits_combine", combineBits),
		goRow("pg_bits_fold", sqlTypes(sqlTextList, sqlText), foldBits),
		go2("pg_bits_shift", total2(shiftBitsLeft)),
		go2("pg_bits_get", getBitOfString),
		go3("pg_bits_set", setBitOfString),
		go2("pg_bits_integer", bitsAsInteger),
		sized(go2("pg_bits_of", total2(bitsOfInteger)), func(r argRow) int { return r.integer(1) }),
		goAppend("pg_bits_fit", sqlTypes(sqlText, sqlInteger, sqlBoolean, sqlBoolean), fitBits),
	)
}

// leadingBits reads binary digits, or hexadecimal ones after an x, cut or padded on the right.
func leadingBits(text string, length, width int32) (int64, error) {
	step, base := 1, "binary"
	if text != "" && text[0]|0x20 == 'x' {
		text, step, base = text[1:], 4, "hexadecimal"
	} else if text != "" && text[0]|0x20 == 'b' {
		text = text[1:]
	}
	var bits uint64
	for i, char := range text {
		digit, err := strconv.ParseUint(string(char), 1<<step, 8)
		if err != nil {
			return 0, pgerr.New(pgerr.InvalidTextRepresentation, "%q is not a valid %s digit", string(char), base)
		}
		if shift := 64 - step*(i+1); shift >= 0 {
			bits |= digit << shift
		}
	}
	spare := 64 - width
	return int64(bits>>(64-length)<<spare) >> spare, nil
}

func combineBits(a, b, operator string) (string, error) {
	if len(a) != len(b) {
		return "", pgerr.New(pgerr.StringDataLengthMismatch, "cannot %s bit strings of different sizes", operator)
	}
	// The result by the number of ones among the two operands.
	results := map[string]string{"AND": "001", "OR": "011", "XOR": "010"}[operator]
	bits := make([]byte, len(a))
	for i := range bits {
		bits[i] = results[a[i]&1+b[i]&1]
	}
	return viewText(bits), nil
}

// foldBits combines those of a list that are not NULL.
func foldBits(r argRow) (result string, err error) {
	started := false
	for bits, valid := range r.texts(0) {
		if valid && !started {
			result, started = bits, true
		} else if valid {
			if result, err = combineBits(result, bits, r.text(1)); err != nil {
				return "", err
			}
		}
	}
	return result, nil
}

func shiftBitsLeft(bits string, count int64) string {
	lost := int(min(max(count, -count), int64(len(bits))))
	if count < 0 {
		return strings.Repeat("0", lost) + bits[:len(bits)-lost]
	}
	return bits[lost:] + strings.Repeat("0", lost)
}

func getBitOfString(bits string, index int32) (int32, error) {
	if index < 0 || int(index) >= len(bits) {
		return 0, pgerr.New(pgerr.ArraySubscriptError, "bit index %d out of valid range (0..%d)", index, len(bits)-1)
	}
	return int32(bits[index] & 1), nil
}

func setBitOfString(bits string, index, bit int32) (string, error) {
	if _, err := getBitOfString(bits, index); err != nil {
		return "", err
	}
	if bit&^1 != 0 {
		return "", invalidParameter("new bit must be 0 or 1")
	}
	return bits[:index] + string('0'+bit) + bits[index+1:], nil
}

// bitsAsInteger takes the first bit for a sign only if the string has the integer's whole width.
func bitsAsInteger(bits string, width int32) (int64, error) {
	if len(bits) > int(width) {
		return 0, pgerr.New(pgerr.NumericValueOutOfRange, "%s out of range", map[int32]string{32: "integer", 64: "bigint"}[width])
	}
	return leadingBits(bits, int32(len(bits)), width)
}

// bitsOfInteger writes the last bits of an integer, whose sign extends to the left.
func bitsOfInteger(n int64, length int32) string {
	bits := make([]byte, length)
	for i := range bits {
		bits[i] = '0' + byte(n>>(len(bits)-1-i)&1)
	}
	return viewText(bits)
}

// fitBits takes a string, a length, whether that is only a limit, and whether the cast is explicit.
func fitBits(dst []byte, r argRow) ([]byte, error) {
	bits, length, varying := r.text(0), r.integer(1), r.flag(2)
	if err := pgvalue.CheckBits(len(bits), length, varying); err != nil && !r.flag(3) {
		return nil, err
	}
	dst = append(dst, bits[:min(len(bits), length)]...)
	for !varying && len(dst) < length {
		dst = append(dst, '0')
	}
	return dst, nil
}
