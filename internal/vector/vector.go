package vector

import (
	"encoding/binary"
	"iter"
	"math/bits"
	"unsafe"

	"splitql-proxy/internal/interrupt"
)

// InlineLen is the longest string that lies inside its 16-byte slot. A longer one has its first
// four bytes there, followed by an address or, in a vector with a Heap, an offset.
const InlineLen = 12

// Vector is one column of Len values.
type Vector struct {
	Type Type
	Len  int
	// Valid has a cleared bit for each NULL. Rows past its end are not NULL.
	Valid    []uint64
	Data     []byte
	Heap     []byte
	Children []Vector
}

// New returns an empty vector that owns its memory.
func New(t Type) Vector {
	v := Vector{Type: t}
	for _, child := range t.Children {
		v.Children = append(v.Children, New(child))
	}
	return v
}

// Values views a fixed-size vector as a slice. NULL rows hold arbitrary values.
func Values[T any](v *Vector) []T {
	var zero T
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(v.Data))), len(v.Data)/int(unsafe.Sizeof(zero)))
}

// IsNull reports whether a row is NULL.
func (v *Vector) IsNull(row int) bool {
	word := row >> 6
	return word < len(v.Valid) && v.Valid[word]&(1<<(row&63)) == 0
}

// Nulls yields the rows in [from, to) that are NULL.
func (v *Vector) Nulls(from, to int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for word := from >> 6; word < len(v.Valid) && word<<6 < to; word++ {
			for nulls := ^v.Valid[word]; nulls != 0; nulls &= nulls - 1 {
				if row := word<<6 + bits.TrailingZeros64(nulls); row >= from && row < to && !yield(row) {
					return
				}
			}
		}
	}
}

// Bytes returns a Text or Blob value that is not NULL, without copying it.
func (v *Vector) Bytes(row int) []byte {
	slot := v.Data[row*16 : row*16+16 : row*16+16]
	n := uint64(binary.NativeEndian.Uint32(slot))
	if n <= InlineLen {
		return slot[4 : 4+n : 4+n]
	}
	if v.Heap != nil {
		offset := binary.NativeEndian.Uint64(slot[8:])
		return v.Heap[offset : offset+n : offset+n]
	}
	return unsafe.Slice(*(**byte)(unsafe.Pointer(&slot[8])), n)
}

// Text is Bytes as a string. It shares the vector's memory: clone it to keep it.
func (v *Vector) Text(row int) string {
	b := v.Bytes(row)
	return unsafe.String(unsafe.SliceData(b), len(b))
}

// Integer returns a signed integer, or a Decimal's unscaled value, whatever its size.
func (v *Vector) Integer(row int) Int128 {
	var n int64
	switch v.Type.Size() {
	case 1:
		n = int64(Values[int8](v)[row])
	case 2:
		n = int64(Values[int16](v)[row])
	case 4:
		n = int64(Values[int32](v)[row])
	case 8:
		n = Values[int64](v)[row]
	default:
		return Values[Int128](v)[row]
	}
	return Int128{Lo: uint64(n), Hi: n >> 63}
}

// Span returns the rows of Children[0] that hold a list's elements.
func (v *Vector) Span(row int) (from, to int) {
	span := Values[Span](v)[row]
	return int(span.Offset), int(span.Offset + span.Len)
}

// Size is the memory that an owning vector holds.
func (v *Vector) Size() int {
	size := int(unsafe.Sizeof(*v)) + cap(v.Data) + cap(v.Heap) + 8*cap(v.Valid)
	for i := range v.Children {
		size += v.Children[i].Size()
	}
	return size
}

// Batch is a run of rows, held by column.
type Batch struct {
	Len     int
	Columns []Vector
	// Stop is set in the arguments of a Function, which must look at it between rows that can take long.
	Stop *interrupt.Flag
}

// NewBatch returns an empty batch that owns its memory.
func NewBatch(types []Type) *Batch {
	b := &Batch{Columns: make([]Vector, len(types))}
	for i, t := range types {
		b.Columns[i] = New(t)
	}
	return b
}

// Types lists the columns' types.
func (b *Batch) Types() []Type {
	types := make([]Type, len(b.Columns))
	for i := range b.Columns {
		types[i] = b.Columns[i].Type
	}
	return types
}

// AppendRows copies rows [from, to) of src's leading columns.
func (b *Batch) AppendRows(src *Batch, from, to int) {
	for i := range b.Columns {
		b.Columns[i].AppendRows(&src.Columns[i], from, to)
	}
	b.Len += to - from
}

// Clone returns a copy that owns its memory.
func (b *Batch) Clone() *Batch {
	clone := NewBatch(b.Types())
	clone.AppendRows(b, 0, b.Len)
	return clone
}

// Size is the memory that an owning batch holds.
func (b *Batch) Size() int {
	size := 0
	for i := range b.Columns {
		size += b.Columns[i].Size()
	}
	return size
}
