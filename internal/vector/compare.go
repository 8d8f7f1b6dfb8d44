package vector

import (
	"bytes"
	"cmp"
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
