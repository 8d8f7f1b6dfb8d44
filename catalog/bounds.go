package catalog

import (
	"slices"
	"strings"

	"splitql-proxy/internal/vector"
)

// Ordered reports whether Min and Max can be compared, and enclose NaN too where there is one.
func (b *Bounds) Ordered() bool {
	kind := b.Min.Type.Kind
	return vector.Comparable(b.Min.Type, b.Min.Type) && kind != vector.Float32 && kind != vector.Float64
}

// Known reports whether a piece has both bounds.
func (b *Bounds) Known(piece int) bool { return !b.Min.IsNull(piece) && !b.Max.IsNull(piece) }

// Constant reports whether a piece has Min, which is not NULL, in every row.
func (b *Bounds) Constant(piece int) bool {
	return b.Ordered() && b.Nulls[piece] == 0 && b.Known(piece) && vector.Compare(&b.Min, piece, &b.Max, piece) == 0
}

// samplePieces is how many pieces the estimates below look at.
const samplePieces = 24

// spread picks pieces at even distances, from the first to the last.
func (b *Bounds) spread() []int {
	pieces := make([]int, min(samplePieces, b.Min.Len))
	for i := range pieces {
		pieces[i] = i * (b.Min.Len - 1) / max(1, len(pieces)-1)
	}
	return pieces
}

func (b *Bounds) sample() []int {
	return slices.DeleteFunc(b.spread(), func(piece int) bool { return !b.Known(piece) })
}

// Clustered estimates whether pieces mostly hold different ranges of the column.
func (b *Bounds) Clustered() bool {
	if !b.Ordered() {
		return false
	}
	apart, pairs := 0, 0
	sample := b.sample()
	for n, i := range sample {
		for _, j := range sample[:n] {
			if pairs++; vector.Compare(&b.Max, i, &b.Min, j) < 0 || vector.Compare(&b.Max, j, &b.Min, i) < 0 {
				apart++
			}
		}
	}
	return apart*2 > pairs
}

// Index returns the place in the snapshot of one of its pieces, or of a Partial copy of one.
func (s *Snapshot) Index(p *Piece) int {
	i, _ := slices.BinarySearchFunc(s.Pieces, p.Path, func(p *Piece, path string) int { return strings.Compare(p.Path, path) })
	return i
}
