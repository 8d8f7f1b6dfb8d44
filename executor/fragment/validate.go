package fragment

import (
	"encoding/binary"
	"errors"
	"slices"

	"splitql-proxy/catalog"
	"splitql-proxy/internal/vector"
)

// Vectors are read through unchecked pointers, and inside DuckDB's callbacks, so decoded ones are checked first.
var errMalformed = errors.New("the message is malformed")

func (f *Fragment) validate() error {
	for _, input := range f.Inputs {
		if (input.Files == nil) == (input.Rows == nil) || input.Files != nil && !input.Files.valid() || input.Rows != nil && !input.Rows.valid() {
			return errMalformed
		}
	}
	return nil
}

func (f *Files) valid() bool {
	pieces := len(f.Shard.Pieces)
	return len(f.Bounds) == len(f.Bounded) && allBelow(slices.Concat(f.Columns, f.Bounded), len(f.Shard.Table.Columns)) &&
		!slices.ContainsFunc(f.Parts, func(p Part) bool { return p.Piece < 0 || p.Piece >= pieces }) &&
		!slices.ContainsFunc(f.Bounds, func(b catalog.Bounds) bool {
			return len(b.Nulls) != pieces || !validVector(&b.Min, pieces) || !validVector(&b.Max, pieces)
		})
}

func allBelow(places []int, limit int) bool {
	return !slices.ContainsFunc(places, func(place int) bool { return place < 0 || place >= limit })
}

func (r *Rows) valid() bool {
	return validateTypes(r.Types) == nil && !slices.ContainsFunc(r.Batches, func(b *vector.Batch) bool {
		return validateBatch(b) != nil || !slices.EqualFunc(b.Types(), r.Types, sameType)
	})
}

func sameType(a, b vector.Type) bool {
	return a.Kind == b.Kind && a.Width == b.Width && a.Scale == b.Scale && slices.EqualFunc(a.Children, b.Children, sameType)
}

func validateTypes(types []vector.Type) error {
	for _, t := range types {
		if t.Kind == vector.Any || t.Kind > vector.Struct || t.Kind == vector.List && len(t.Children) != 1 ||
			t.Kind == vector.Struct && len(t.Names) != len(t.Children) || validateTypes(t.Children) != nil {
			return errMalformed
		}
	}
	return nil
}

func validateBatch(b *vector.Batch) error {
	for i := range b.Columns {
		if !validVector(&b.Columns[i], b.Len) {
			return errMalformed
		}
	}
	return nil
}

func validVector(v *vector.Vector, rows int) bool {
	if validateTypes([]vector.Type{v.Type}) != nil || v.Len != rows || rows < 0 || rows > 1<<32 ||
		len(v.Data) != rows*v.Type.Size() || len(v.Children) != len(v.Type.Children) {
		return false
	}
	for i := range v.Children {
		child, length := &v.Children[i], rows
		if v.Type.Kind == vector.List {
			length = child.Len
		}
		if !validVector(child, length) || !sameType(child.Type, v.Type.Children[i]) {
			return false
		}
	}
	if kind := v.Type.Kind; kind != vector.Text && kind != vector.Blob && kind != vector.List {
		return true
	}
	for row := range rows {
		if !v.IsNull(row) && !validSlot(v, row) {
			return false
		}
	}
	return true
}

// validSlot reports whether a string or list lies within the vector's own memory.
func validSlot(v *vector.Vector, row int) bool {
	within := func(offset, length uint64, limit int) bool {
		return offset <= uint64(limit) && length <= uint64(limit)-offset
	}
	if v.Type.Kind == vector.List {
		span := vector.Values[vector.Span](v)[row]
		return within(span.Offset, span.Len, v.Children[0].Len)
	}
	slot := v.Data[row*v.Type.Size():]
	length := uint64(binary.NativeEndian.Uint32(slot))
	return length <= vector.InlineLen || within(binary.NativeEndian.Uint64(slot[8:]), length, len(v.Heap))
}
