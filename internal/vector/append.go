package vector

import (
	"encoding/binary"
	"slices"
	"unsafe"
)

// Reset empties an owning vector and keeps its memory.
func (v *Vector) Reset() {
	v.Len, v.Valid, v.Data, v.Heap = 0, v.Valid[:0], v.Data[:0], v.Heap[:0]
	for i := range v.Children {
		v.Children[i].Reset()
	}
}

// Extend adds n zeroed rows to a fixed-size vector and returns them.
func Extend[T any](v *Vector, n int) []T {
	v.extend(n)
	return Values[T](v)[v.Len-n:]
}

// Append adds one fixed-size value, whose Go type must be the one listed for the vector's kind.
func Append[T any](v *Vector, value T) { Extend[T](v, 1)[0] = value }

func (v *Vector) extend(n int) []byte {
	old, added := len(v.Data), n*v.Type.Size()
	v.Data = slices.Grow(v.Data, added)[:old+added]
	clear(v.Data[old:])
	v.Len += n
	return v.Data[old:]
}

// SetNull makes an existing row NULL.
func (v *Vector) SetNull(row int) {
	for row>>6 >= len(v.Valid) {
		v.Valid = append(v.Valid, ^uint64(0))
	}
	v.Valid[row>>6] &^= 1 << (row & 63)
}

// AppendNull adds a NULL.
func (v *Vector) AppendNull() {
	v.extend(1)
	v.SetNull(v.Len - 1)
	if v.Type.Kind == Struct {
		for i := range v.Children {
			v.Children[i].AppendNull()
		}
	}
}

// AppendBytes adds a copy of a Text or Blob value. Text must be valid UTF-8.
func (v *Vector) AppendBytes(value []byte) {
	v.Data, v.Len = append(v.Data, make([]byte, 16)...), v.Len+1
	slot := v.Data[len(v.Data)-16:]
	binary.NativeEndian.PutUint32(slot, uint32(len(value)))
	copy(slot[4:], value)
	if len(value) > InlineLen {
		binary.NativeEndian.PutUint64(slot[8:], uint64(len(v.Heap)))
		v.Heap = append(v.Heap, value...)
	}
}

// AppendText is AppendBytes for a string.
func (v *Vector) AppendText(value string) {
	v.AppendBytes(unsafe.Slice(unsafe.StringData(value), len(value)))
}

// AppendInteger adds a signed integer or an unscaled Decimal that fits the vector's size.
func (v *Vector) AppendInteger(n Int128) {
	var wide [16]byte
	binary.LittleEndian.PutUint64(wide[:], n.Lo)
	binary.LittleEndian.PutUint64(wide[8:], uint64(n.Hi))
	copy(v.extend(1), wide[:])
}

// EndList adds a list of the last n rows that were appended to Children[0].
func (v *Vector) EndList(n int) {
	Append(v, Span{Offset: uint64(v.Children[0].Len - n), Len: uint64(n)})
}

// EndStruct adds a struct of the last row that was appended to each child.
func (v *Vector) EndStruct() { v.Len++ }

// AppendRows copies rows [from, to) of a vector of the same type.
func (v *Vector) AppendRows(src *Vector, from, to int) {
	switch v.Type.Kind {
	case Text, Blob, List:
		if v.Type.Kind != List && src.allInline(from, to) {
			break
		}
		v.Data = slices.Grow(v.Data, (to-from)*v.Type.Size())
		for row := from; row < to; row++ {
			v.AppendRow(src, row)
		}
		return
	case Struct:
		for i := range v.Children {
			v.Children[i].AppendRows(&src.Children[i], from, to)
		}
	}
	size := v.Type.Size()
	v.Data = append(v.Data, src.Data[from*size:to*size]...)
	for row := from; row < min(to, len(src.Valid)*64); row++ {
		if src.IsNull(row) {
			v.SetNull(v.Len + row - from)
		}
	}
	v.Len += to - from
}

// allInline reports whether some strings are all short enough to lie in their slots, which can then be copied as they are.
func (v *Vector) allInline(from, to int) bool {
	size := v.Type.Size()
	for at := from * size; at < to*size; at += size {
		if binary.NativeEndian.Uint32(v.Data[at:]) > InlineLen {
			return false
		}
	}
	return true
}

// AppendRow copies one row of a vector of the same type.
func (v *Vector) AppendRow(src *Vector, row int) {
	switch {
	case src.IsNull(row):
		v.AppendNull()
	case v.Type.Kind == List:
		from, to := src.Span(row)
		v.Children[0].AppendRows(&src.Children[0], from, to)
		v.EndList(to - from)
	case v.Type.Kind == Text || v.Type.Kind == Blob:
		v.AppendBytes(src.Bytes(row))
	case v.Type.Kind == Struct:
		v.AppendRows(src, row, row+1)
	default:
		size := v.Type.Size()
		v.Data, v.Len = append(v.Data, src.Data[row*size:][:size]...), v.Len+1
	}
}
