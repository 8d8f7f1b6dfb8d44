package numeric

import (
	"math/bits"

	"splitql-proxy/internal/vector"
)

// At reads a row that is not NULL from a vector of integers, DECIMALs or stored numbers.
func At(v *vector.Vector, row int) Number {
	if v.Type.Kind == vector.Blob {
		return FromStored(v.Bytes(row))
	}
	return FromInt128(v.Integer(row), int(v.Type.Scale))
}

// Reader is At for many rows. It also reads floats, as a cast does.
func Reader(v *vector.Vector) func(row int) Number {
	switch {
	case v.Type.Kind == vector.Float32:
		return floatReader[float32](v, FloatDigits(32))
	case v.Type.Kind == vector.Float64:
		return floatReader[float64](v, FloatDigits(64))
	case v.Type.Kind == vector.Blob:
		return func(row int) Number { return FromStored(v.Bytes(row)) }
	case v.Type.Size() == 2:
		return wordReader[int16](v)
	case v.Type.Size() == 4:
		return wordReader[int32](v)
	case v.Type.Size() == 8:
		return wordReader[int64](v)
	}
	return func(row int) Number { return FromInt128(v.Integer(row), int(v.Type.Scale)) }
}

func floatReader[F float32 | float64](v *vector.Vector, digits int) func(int) Number {
	values := vector.Values[F](v)
	return func(row int) Number { return FromFloat(float64(values[row]), digits) }
}

func wordReader[I int16 | int32 | int64](v *vector.Vector) func(int) Number {
	values, scale := vector.Values[I](v), int(v.Type.Scale)
	return func(row int) Number { return New(int64(values[row]), scale) }
}

// AppendTo adds n to a vector of stored numbers, or of a DECIMAL that holds it.
func (n Number) AppendTo(v *vector.Vector) {
	if v.Type.Kind == vector.Blob {
		var buffer [32]byte
		v.AppendBytes(n.AppendStored(buffer[:0]))
		return
	}
	v.AppendInteger(n.Round(int(v.Type.Scale)).Unscaled())
}

// Unscaled returns the coefficient of a number that a DECIMAL holds.
func (n Number) Unscaled() vector.Int128 {
	signed := n.small
	if n.negative {
		signed = uint128{}.sub(signed)
	}
	return vector.Int128{Hi: int64(signed.hi), Lo: signed.lo}
}

// Writer adds rows to an empty vector of stored numbers, and returns the function that sets one.
// With keysOnly it leaves out the scale.
func Writer(v *vector.Vector, rows int, keysOnly bool) func(row int, n Number) {
	slots := vector.Extend[[2]uint64](v, rows)
	spill := vector.New(v.Type)
	var buffer []byte
	return func(row int, n Number) {
		if low, high, ok := n.inlineSlot(keysOnly); ok {
			slots[row][0], slots[row][1] = low, high
			return
		}
		if buffer = n.AppendKey(buffer[:0]); !keysOnly {
			buffer = n.appendScale(buffer)
		}
		// The spill vector shares v's heap, so that its one slot is valid in v.
		spill.Len, spill.Data, spill.Heap = 0, spill.Data[:0], v.Heap
		spill.AppendBytes(buffer)
		slots[row], v.Heap = vector.Values[[2]uint64](&spill)[0], spill.Heap
	}
}

// inlineSlot builds, in registers, the little-endian slot of a stored number that has one or two limbs.
func (n Number) inlineSlot(keyOnly bool) (low, high uint64, ok bool) {
	digits := n.small.digits()
	header := unitHeader + digits - n.Scale()
	if !n.isSmall() || digits == 0 || digits > 2*limbDigits || header <= tinyHeader || header >= hugeHeader || n.scale > 0xff {
		return 0, 0, false
	}
	var first, second uint64
	if digits <= limbDigits {
		first = n.small.lo * pow10[limbDigits-digits].lo
	} else {
		first, second = bits.Div64(n.small.hi, n.small.lo, pow10[digits-limbDigits].lo)
		second *= pow10[2*limbDigits-digits].lo
	}
	const limbBits = 8 * limbBytes
	var invert, scale, scaleBytes uint64
	if n.negative {
		invert = 1<<limbBits - 1
	}
	if !keyOnly {
		scale, scaleBytes = uint64(n.scale), 1
	}
	// After the header and the first limb, six bytes are left.
	length, tail := 1+limbBytes+scaleBytes, scale<<limbBits
	if first <<= 1; second != 0 {
		first, length, tail = first|1, length+limbBytes, (second<<1^invert)<<8|scale
	}
	first ^= invert
	head := uint32(byte(header)^byte(invert))<<24 | uint32(first>>16)
	return length | uint64(bits.ReverseBytes32(head))<<32, bits.ReverseBytes64(first<<48 | tail), true
}
