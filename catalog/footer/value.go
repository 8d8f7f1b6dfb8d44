package footer

import (
	"cmp"
	"encoding/binary"
	"math"
	"math/big"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go/format"

	"splitql-proxy/internal/vector"
)

// Bound is one end of a column's range. The column's Type says which field holds it.
type Bound struct {
	Known bool
	// Number is a boolean, an integer, an unscaled decimal, days or microseconds.
	Number vector.Int128
	Float  float64
	// Bytes is text, binary or a UUID.
	Bytes string
}

// IntegerBound returns a known Bound whose Number is n.
func IntegerBound(n int64) Bound {
	return Bound{Known: true, Number: vector.Int128{Lo: uint64(n), Hi: n >> 63}}
}

func (b Bound) compare(other Bound) int {
	return cmp.Or(cmp.Compare(b.Number.Hi, other.Number.Hi), cmp.Compare(b.Number.Lo, other.Number.Lo),
		cmp.Compare(b.Float, other.Float), strings.Compare(b.Bytes, other.Bytes))
}

// side says which way a bound may be moved and still be one.
type side int64

const (
	lower side = -1
	upper side = 1
)

// maxBoundLength keeps long strings from filling memory, a copy for each file.
const maxBoundLength = 128

// decodeBound reads a plain-encoded value. It reports whether the bound is still that very value.
func decodeBound(raw string, physical format.Type, t Type, s side) (b Bound, exact bool) {
	isBytes := physical == format.ByteArray || physical == format.FixedLenByteArray
	switch {
	case t.Kind == Bool && len(raw) == 1:
		return IntegerBound(int64(raw[0] & 1)), true
	case t.Kind == Float:
		return decodeFloat(raw, physical, s)
	case t.Kind == Decimal && isBytes:
		return decodeBigEndian(raw), true
	case t.Kind == UUID && len(raw) == 16:
		return Bound{Known: true, Bytes: raw}, true
	case (t.Kind == Text || t.Kind == Binary) && isBytes:
		return shorten(raw, t.Kind, s)
	case physical == format.Int32 && len(raw) == 4:
		n := binary.LittleEndian.Uint32([]byte(raw))
		if t.Unsigned {
			return IntegerBound(int64(n)), true
		}
		return decodeSigned(int64(int32(n)), t, s)
	case physical == format.Int64 && len(raw) == 8:
		n := binary.LittleEndian.Uint64([]byte(raw))
		if t.Unsigned {
			return Bound{Known: true, Number: vector.Int128{Lo: n}}, true
		}
		return decodeSigned(int64(n), t, s)
	}
	return Bound{}, false
}

func decodeSigned(n int64, t Type, s side) (b Bound, exact bool) {
	switch {
	case t.Kind == Integer, t.Kind == Decimal, t.Kind == Date:
		return IntegerBound(n), true
	case t.Kind != Timestamp && (t.Kind != Time || t.Zoned):
		return Bound{}, false
	case t.Unit == time.Microsecond:
		return IntegerBound(n), true
	case t.Unit == time.Millisecond && n > math.MinInt64/1000 && n < math.MaxInt64/1000:
		return IntegerBound(n * 1000), true
	case t.Unit == time.Nanosecond && n > -math.MaxInt64 && n < math.MaxInt64: // not an infinity
		micros, rest := n/1000, n%1000
		if rest*int64(s) > 0 {
			micros += int64(s)
		}
		return IntegerBound(micros), rest == 0
	}
	return Bound{}, false
}

func decodeFloat(raw string, physical format.Type, s side) (b Bound, exact bool) {
	switch {
	case physical == format.Float && len(raw) == 4:
		b.Float = float64(math.Float32frombits(binary.LittleEndian.Uint32([]byte(raw))))
	case physical == format.Double && len(raw) == 8:
		b.Float = math.Float64frombits(binary.LittleEndian.Uint64([]byte(raw)))
	default:
		return Bound{}, false
	}
	b.Known = !math.IsNaN(b.Float)
	// A writer may give a zero bound the sign that widens the range, whichever zero the column holds.
	return b, b.Float != 0 || math.Signbit(b.Float) == (s == upper)
}

func decodeBigEndian(raw string) Bound {
	if len(raw) == 0 || len(raw) > 16 {
		return Bound{}
	}
	var wide [16]byte
	for i := range wide {
		wide[i] = byte(int8(raw[0]) >> 7)
	}
	copy(wide[16-len(raw):], raw)
	return Bound{Known: true, Number: int128(wide[:])}
}

func int128(bigEndian []byte) vector.Int128 {
	return vector.Int128{Hi: int64(binary.BigEndian.Uint64(bigEndian)), Lo: binary.BigEndian.Uint64(bigEndian[8:])}
}

// shorten cuts a bound that is long, or that a writer cut inside a character. An upper bound is
// then raised above everything that starts with what is left.
func shorten(raw string, kind Kind, s side) (b Bound, exact bool) {
	prefix := raw[:min(len(raw), maxBoundLength)]
	for kind == Text && !utf8.ValidString(prefix) {
		prefix = prefix[:len(prefix)-1]
	}
	if prefix == raw || s == lower {
		return Bound{Known: true, Bytes: prefix}, prefix == raw
	}
	b.Bytes, b.Known = AbovePrefix(prefix)
	return b, false
}

// AppendTo adds a bound of a column of type from to a vector that stores a type at least as wide.
// It reports whether the bound is known there.
func (b Bound) AppendTo(out *vector.Vector, from Type) bool {
	if b.Known {
		b = b.widen(from, out.Type)
	}
	switch kind := out.Type.Kind; {
	case !b.Known:
		out.AppendNull()
	case kind == vector.Text || kind == vector.Blob:
		out.AppendText(b.Bytes)
	case kind == vector.Float32:
		vector.Append(out, float32(b.Float))
	case kind == vector.Float64:
		vector.Append(out, b.Float)
	default:
		out.AppendInteger(b.Number)
	}
	return b.Known
}

const microsPerDay = 86_400_000_000

// widen mirrors the cast that the scan applies, or forgets the bound where the two might differ.
func (b Bound) widen(from Type, to vector.Type) Bound {
	n := int64(b.Number.Lo)
	switch {
	case to.Kind == vector.UUID:
		b.Number = int128([]byte(b.Bytes))
		b.Number.Hi ^= math.MinInt64
	case to.Kind == vector.Float64 && from.Kind != Float:
		b.Float, b.Known = float64(n), from.Kind == Integer && b.Number.Hi == n>>63
	case from.Kind == Date && to.Kind != vector.Date:
		if n <= math.MinInt64/microsPerDay || n >= math.MaxInt64/microsPerDay {
			return Bound{}
		}
		return IntegerBound(n * microsPerDay)
	case to.Kind == vector.TimeTZ, to.Kind == vector.Blob && from.Kind != Binary:
		return Bound{}
	case to.Kind == vector.Decimal && to.Scale != from.Scale:
		return rescale(b.Number.Big(), to.Scale-from.Scale)
	}
	return b
}

func rescale(n *big.Int, digits uint8) Bound {
	n.Mul(n, new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(digits)), nil))
	low := new(big.Int).And(n, new(big.Int).SetUint64(math.MaxUint64))
	return Bound{Known: n.BitLen() < 128, Number: vector.Int128{Lo: low.Uint64(), Hi: new(big.Int).Rsh(n, 64).Int64()}}
}

// DecodeBound reads a lower or upper bound that is encoded as in a footer, which is Iceberg's way too.
// Its length tells its physical type, as the column may have been widened since.
func DecodeBound(raw []byte, t Type, isUpper bool) Bound {
	physical, s := format.ByteArray, lower
	switch {
	case t.Kind == Float:
		physical = map[bool]format.Type{true: format.Float, false: format.Double}[len(raw) == 4]
	case t.Kind == Timestamp, t.Kind == Time, t.Kind == Integer && len(raw) == 8:
		physical = format.Int64
	case t.Kind == Integer, t.Kind == Date:
		physical = format.Int32
	}
	if isUpper {
		s = upper
	}
	b, _ := decodeBound(string(raw), physical, t, s)
	return b
}

// AbovePrefix returns text that sorts after everything that starts with prefix, if there is any.
func AbovePrefix(prefix string) (string, bool) {
	for prefix != "" {
		last, size := utf8.DecodeLastRuneInString(prefix)
		prefix = prefix[:len(prefix)-size]
		if last != utf8.RuneError && utf8.ValidRune(last+1) {
			return prefix + string(last+1), true
		}
	}
	return "", false
}
