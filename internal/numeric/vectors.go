package numeric

import (
	"math/bits"

	"splitql-proxy/internal/vector"
)

// At reads a row that is not NULL from a vector of integers, DECIMALs or stored numbers. It reads floats as a cast does.
func At(v *vector.Vector, row int) Number {
	switch v.Type.Kind {
	case vector.Blob:
		return FromStored(v.Bytes(row))
	case vector.Float32:
		return FromFloat(float64(vector.Values[float32](v)[row]), FloatDigits(32))
	case vector.Float64:
		return FromFloat(vector.Values[float64](v)[row], FloatDigits(64))
	}
	return FromInt128(v.Integer(row), int(v.Type.Scale))
}

// load is At for a run of rows. What it gives for a NULL is arbitrary.
func load(out []Number, v *vector.Vector, from int) {
	switch {
	case v.Type.Kind == vector.Float32 || v.Type.Kind == vector.Float64 || v.Type.Kind == vector.Blob:
		for i := range out {
			if !v.IsNull(from + i) {
				out[i] = At(v, from+i)
			}
		}
	case v.Type.Size() == 2:
		loadWords[int16](out, v, from)
	case v.Type.Size() == 4:
		loadWords[int32](out, v, from)
	case v.Type.Size() == 8:
		loadWords[int64](out, v, from)
	default:
		for i, value := range vector.Values[vector.Int128](v)[from : from+len(out)] {
			if value.Hi == int64(value.Lo)>>63 {
				out[i].setWord(int64(value.Lo), int32(v.Type.Scale))
			} else {
				out[i] = FromInt128(value, int(v.Type.Scale))
			}
		}
	}
}

func loadWords[I int16 | int32 | int64](out []Number, v *vector.Vector, from int) {
	scale := int32(v.Type.Scale)
	for i, value := range vector.Values[I](v)[from : from+len(out)] {
		out[i].setWord(int64(value), scale)
	}
}

// AppendTo adds n to a vector of stored numbers, or of a DECIMAL that holds it.
func (n Number) AppendTo(v *vector.Vector) {
	if v.Type.Kind == vector.Blob {
		if low, high, ok := n.inlineSlot(false); ok {
			vector.Append(v, [2]uint64{low, high})
			return
		}
		var buffer [32]byte
		v.AppendBytes(n.AppendStored(buffer[:0]))
		return
	}
	n = n.Round(int(v.Type.Scale))
	v.AppendInteger(n.Unscaled())
}

// Unscaled returns the coefficient of a number that a DECIMAL holds.
func (n *Number) Unscaled() vector.Int128 {
	var sign uint64
	if n.negative {
		sign = 1
	}
	lo, carry := bits.Add64(n.small.lo^-sign, sign, 0)
	return vector.Int128{Hi: int64(n.small.hi ^ -sign + carry), Lo: lo}
}

// Writer adds rows to an empty vector of stored numbers, and returns the function that sets one.
// With keysOnly it leaves out the scale.
func Writer(v *vector.Vector, rows int, keysOnly bool) func(row int, n *Number) {
	slots := vector.Extend[[2]uint64](v, rows)
	spill := vector.New(v.Type)
	var buffer []byte
	return func(row int, n *Number) {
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
func (n *Number) inlineSlot(keyOnly bool) (low, high uint64, ok bool) {
	digits := n.small.digits()
	header := unitHeader + digits - int(n.scale)
	if n.class != finite || n.large != nil || digits == 0 || digits > 2*limbDigits || header <= tinyHeader || header >= hugeHeader || n.scale > 0xff {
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
