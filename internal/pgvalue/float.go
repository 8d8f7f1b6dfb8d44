package pgvalue

import (
	"encoding/binary"
	"errors"
	"math"
	"math/big"
	"strconv"
	"strings"
	"unsafe"

	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/vector"
)

func floatCodec[T float32 | float64](name string) codec {
	size := int(unsafe.Sizeof(T(0)))
	return codec{
		parse: parseFixed(func(_ *input, text string) (T, error) {
			f, err := parseFloat(text, name, 8*size)
			return T(f), err
		}),
		decode: decodeFixed(size, func(data []byte) (T, error) {
			if size == 4 {
				return T(math.Float32frombits(binary.BigEndian.Uint32(data))), nil
			}
			return T(math.Float64frombits(binary.BigEndian.Uint64(data))), nil
		}),
		text: func(style Style) Encoder {
			return func(dst []byte, v *vector.Vector, row int) []byte {
				return appendFloat(dst, float64(vector.Values[T](v)[row]), 8*size, &style)
			}
		},
		binary: func(dst []byte, v *vector.Vector, row int) []byte {
			if size == 4 {
				return binary.BigEndian.AppendUint32(dst, vector.Values[uint32](v)[row])
			}
			return binary.BigEndian.AppendUint64(dst, vector.Values[uint64](v)[row])
		},
	}
}

// parseFloat takes what C's strtod does, and refuses what rounds to zero or to infinity.
func parseFloat(text, name string, bits int) (float64, error) {
	// Plain digits, the usual case, need no closer look.
	if f, err := strconv.ParseFloat(text, bits); err == nil && f != 0 && !strings.ContainsFunc(text, func(c rune) bool { return c > '9' }) {
		return f, nil
	}
	number := strings.ToLower(strings.Trim(text, spaces))
	exponent := "e"
	switch {
	case number == "+nan" || number == "-nan" || number == "nan":
		return math.Float64frombits(0x7ff8<<48 | uint64(strings.Count(number, "-"))<<63), nil
	case strings.Contains(number, "_"):
		return 0, errInvalid(name, text)
	case strings.Contains(number, "x"):
		if exponent = "p"; !strings.Contains(number, "p") {
			number += "p0"
		}
	}
	f, err := strconv.ParseFloat(number, bits)
	if errors.Is(err, strconv.ErrSyntax) {
		return 0, errInvalid(name, text)
	}
	if mantissa, _, _ := strings.Cut(number, exponent); err != nil || f == 0 && strings.Trim(mantissa, "+-.0x") != "" {
		return 0, pgerr.New(pgerr.NumericValueOutOfRange, `"%s" is out of range for type %s`, strings.Trim(text, spaces), name)
	}
	return f, nil
}

func appendFloat(dst []byte, f float64, bits int, style *Style) []byte {
	digits, plainBelow, exactBelow := 15, 1e15, float64(1<<53)
	if bits == 32 {
		digits, plainBelow, exactBelow = 6, 1e6, 1<<24
	}
	switch size := math.Abs(f); {
	case f != f:
		return append(dst, "NaN"...)
	case f > math.MaxFloat64:
		return append(dst, "Infinity"...)
	case f < -math.MaxFloat64:
		return append(dst, "-Infinity"...)
	case style.RoundFloats:
		return strconv.AppendFloat(dst, f, 'g', max(1, digits+int(style.ExtraFloatDigits)), bits)
	case bits == 64 && 1e-4 <= size && size < 1e9 && float64(int64(size*1e6+0.5))/1e6 == size:
		return appendMillionths(dst, f < 0, uint64(size*1e6+0.5))
	case size < plainBelow && (size >= 1e-4 || f == 0 || bits == 32 && float32(size) == 1e-4):
		return strconv.AppendFloat(dst, f, 'f', -1, bits)
	case size >= exactBelow && size < 1e40:
		return appendLargeFloat(dst, f, bits)
	}
	return strconv.AppendFloat(dst, f, 'e', -1, bits)
}

// appendMillionths is the fast path for measurements and prices. A decimal of up to 15 digits that
// reads back as the same float is its shortest form.
func appendMillionths(dst []byte, negative bool, n uint64) []byte {
	if negative {
		dst = append(dst, '-')
	}
	dst = strconv.AppendUint(dst, n/1e6, 10)
	rest := uint32(n % 1e6)
	if rest != 0 {
		dst = append(dst, '.')
	}
	for ; rest != 0; rest = rest % 1e5 * 10 {
		dst = append(dst, '0'+byte(rest/1e5))
	}
	return dst
}

// appendLargeFloat avoids digits that lie exactly between two floats. Go takes them if they round
// the right way, and PostgreSQL never does: it writes 1e23 as 9.999999999999999e+22.
func appendLargeFloat(dst []byte, f float64, bits int) []byte {
	for precision := -1; ; {
		out := strconv.AppendFloat(dst, f, 'e', precision, bits)
		text := string(out[len(dst):])
		if back, _ := strconv.ParseFloat(text, bits); back == f && !isMidpoint(text, bits) {
			return out
		}
		precision = max(1, strings.IndexByte(strings.TrimPrefix(text, "-"), 'e')-1)
	}
}

func isMidpoint(text string, bits int) bool {
	width := uint(53)
	if bits == 32 {
		width = 24
	}
	exact, _, err := big.ParseFloat(text, 10, 256, big.ToZero)
	return err == nil && exact.MinPrec() == width+1
}
