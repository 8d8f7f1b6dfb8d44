// Package index tells which zones of a column may have a value. A zone is a row group, or about as many rows
// of one piece. Each has a binary fuse filter of its values, which takes about 19 bits for each different one. The
// filter never denies a value that the zone has, and admits one in 65,536 of the others.
package index

import (
	"math/bits"
	"slices"

	"github.com/FastFilter/xorfilter"
	"github.com/zeebo/xxh3"

	"splitql-proxy/internal/vector"
)

// Filter is that of one zone, as the cache holds it: the fields of the library's filter, and then its fingerprints.
type Filter struct{ Rows *vector.Packed }

// Hashes returns those of the values that are not NULL. They can be compared only within one storage type.
func Hashes(values *vector.Vector) []uint64 {
	hashes := make([]uint64, 0, values.Len)
	for row := range values.Len {
		if !values.IsNull(row) {
			hashes = append(hashes, hash(values, row))
		}
	}
	return hashes
}

func hash(v *vector.Vector, row int) uint64 {
	if v.Type.Kind == vector.Text || v.Type.Kind == vector.Blob {
		return xxh3.Hash(v.Bytes(row))
	}
	size := v.Type.Size()
	return xxh3.Hash(v.Data[row*size : (row+1)*size])
}

// HasAny reports whether the zone may have a value with one of the hashes.
func (f Filter) HasAny(hashes []uint64) bool {
	if f.Rows.Stored == 0 {
		return false
	}
	fields := vector.Values[uint64](&f.Rows.Columns[0].Values.Children[0])
	seed, length, count := fields[0], uint32(fields[1]), uint32(fields[2])
	fuse := xorfilter.BinaryFuse[uint16]{
		Seed: seed, SegmentLength: length, SegmentLengthMask: length - 1, SegmentCount: count, SegmentCountLength: count * length,
		Fingerprints: vector.Values[uint16](&f.Rows.Columns[1].Values.Children[0]),
	}
	return slices.ContainsFunc(hashes, fuse.Contains)
}

// filterMaker keeps its memory from one filter to the next.
type filterMaker struct {
	fuses xorfilter.BinaryFuseBuilder
	seen  []uint64
}

// filterOf takes distinct hashes. The filter of none has no row.
func (m *filterMaker) filterOf(hashes []uint64) (Filter, error) {
	if len(hashes) == 0 {
		return Filter{&vector.Packed{}}, nil
	}
	fuse, err := xorfilter.BuildBinaryFuse[uint16](&m.fuses, hashes)
	if err != nil {
		return Filter{}, err
	}
	fields := []uint64{fuse.Seed, uint64(fuse.SegmentLength), uint64(fuse.SegmentCount)}
	columns := []vector.Vector{listOf(vector.Uint64, fields), listOf(vector.Uint16, fuse.Fingerprints)}
	return Filter{vector.Plain(&vector.Batch{Len: 1, Columns: columns})}, nil
}

func listOf[T any](kind vector.Kind, elements []T) vector.Vector {
	list := vector.New(vector.ListOf(vector.Of(kind)))
	copy(vector.Extend[T](&list.Children[0], len(elements)), elements)
	list.EndList(len(elements))
	return list
}

// distinct drops repeats in place. The library would do so only after a failed attempt, and by sorting, which takes longer than all the rest.
func (m *filterMaker) distinct(hashes []uint64) []uint64 {
	size := 2 << bits.Len(uint(len(hashes)))
	m.seen = slices.Grow(m.seen[:0], size)[:size]
	clear(m.seen)
	mask, seenZero := uint64(size-1), false
	return slices.DeleteFunc(hashes, func(h uint64) (repeated bool) {
		if h == 0 { // It marks a free slot.
			repeated, seenZero = seenZero, true
			return repeated
		}
		slot := h & mask
		for m.seen[slot] != 0 && m.seen[slot] != h {
			slot = (slot + 1) & mask
		}
		repeated, m.seen[slot] = m.seen[slot] == h, h
		return repeated
	})
}
