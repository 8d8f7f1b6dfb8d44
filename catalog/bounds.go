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

func (b *Bounds) sample() []int {
	var sample []int
	count := min(samplePieces, b.Min.Len)
	for i := range count {
		if piece := i * b.Min.Len / count; b.Known(piece) {
			sample = append(sample, piece)
		}
	}
	return sample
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

// Span estimates how many different values one piece has room for, or returns 0 unless they are integers.
func (b *Bounds) Span() float64 {
	sample := b.sample()
	if kind := b.Min.Type.Kind; kind < vector.Int8 || kind > vector.Int64 || len(sample) == 0 {
		return 0
	}
	total := 0.0
	for _, piece := range sample {
		total += float64(b.Max.Integer(piece).Lo-b.Min.Integer(piece).Lo) + 1
	}
	return total / float64(len(sample))
}

// Index returns the place in the snapshot of one of its pieces, or of a Partial copy of one.
func (s *Snapshot) Index(p *Piece) int {
	i, _ := slices.BinarySearchFunc(s.Pieces, p.Path, func(p *Piece, path string) int { return strings.Compare(p.Path, path) })
	return i
}
