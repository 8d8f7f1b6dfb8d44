package vector

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"math"
)

// Comparable reports whether Compare can order values of the two types as DuckDB does.
func Comparable(a, b Type) bool {
	integer := func(t Type) bool { return t.Kind >= Int8 && t.Kind <= HugeInt }
	switch a.Kind {
	case TimeTZ, Interval, List, Struct, Uint8, Uint16, Uint32, Uint64:
		return false
	}
	return integer(a) && integer(b) || a.Kind == b.Kind && a.Scale == b.Scale
}

// Compare orders two values of Comparable vectors. Neither may be NULL.
func Compare(a *Vector, i int, b *Vector, j int) int {
	switch a.Type.Kind {
	case Text, Blob:
		return bytes.Compare(a.Bytes(i), b.Bytes(j))
	case Float32:
		return compareFloats(float64(Values[float32](a)[i]), float64(Values[float32](b)[j]))
	case Float64:
		return compareFloats(Values[float64](a)[i], Values[float64](b)[j])
	}
	x, y := a.Integer(i), b.Integer(j)
	return cmp.Or(cmp.Compare(x.Hi, y.Hi), cmp.Compare(x.Lo, y.Lo))
}

// compareFloats puts NaN above everything, where Go puts it below.
func compareFloats(x, y float64) int {
	if math.IsNaN(x) || math.IsNaN(y) {
		return cmp.Compare(y, x)
	}
	return cmp.Compare(x, y)
}

// AppendIdentity appends bytes that differ for any two different values of the vector's type,
// also when those of other values follow.
func (v *Vector) AppendIdentity(dst []byte, row int) []byte {
	if v.IsNull(row) {
		return append(dst, 0)
	}
	dst = append(dst, 1)
	switch v.Type.Kind {
	case Text, Blob:
		return append(binary.AppendUvarint(dst, uint64(len(v.Bytes(row)))), v.Bytes(row)...)
	case List:
		from, to := v.Span(row)
		for dst = binary.AppendUvarint(dst, uint64(to-from)); from < to; from++ {
			dst = v.Children[0].AppendIdentity(dst, from)
		}
	case Struct:
		for i := range v.Children {
			dst = v.Children[i].AppendIdentity(dst, row)
		}
	default:
		size := v.Type.Size()
		dst = append(dst, v.Data[row*size:(row+1)*size]...)
	}
	return dst
}
