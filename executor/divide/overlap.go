package divide

import (
	"slices"

	"splitql-proxy/catalog"
	"splitql-proxy/executor/skip"
	"splitql-proxy/internal/vector"
	"splitql-proxy/planner/tree"
)

// Clusters groups the pieces that may share a value of the column with bounds b, NULL included.
func Clusters(candidates []skip.Candidate, b *catalog.Bounds) [][]skip.Candidate {
	withNulls, _ := tree.Partition(candidates, func(c skip.Candidate) bool { return b.Nulls[c.Index] != 0 })
	if len(withNulls) > 1 || slices.ContainsFunc(candidates, func(c skip.Candidate) bool { return !b.Known(c.Index) }) {
		return [][]skip.Candidate{candidates}
	}
	var clusters [][]skip.Candidate
	highest := 0
	for _, c := range slices.SortedFunc(slices.Values(candidates), func(x, y skip.Candidate) int { return vector.Compare(&b.Min, x.Index, &b.Min, y.Index) }) {
		if clusters == nil || vector.Compare(&b.Min, c.Index, &b.Max, highest) > 0 {
			clusters, highest = append(clusters, nil), c.Index
		}
		if vector.Compare(&b.Max, c.Index, &b.Max, highest) > 0 {
			highest = c.Index
		}
		clusters[len(clusters)-1] = append(clusters[len(clusters)-1], c)
	}
	return clusters
}

// Overlapping keeps the pieces whose bounds meet those that another column has in parts.
func Overlapping(snapshot *catalog.Snapshot, pieces []*catalog.Piece, own, other *catalog.Bounds, parts []skip.Candidate) []*catalog.Piece {
	if len(parts) == 0 || !own.Ordered() || !vector.Comparable(own.Min.Type, other.Min.Type) ||
		slices.ContainsFunc(parts, func(c skip.Candidate) bool { return !other.Known(c.Index) }) {
		return pieces
	}
	low := slices.MinFunc(parts, func(x, y skip.Candidate) int { return vector.Compare(&other.Min, x.Index, &other.Min, y.Index) }).Index
	high := slices.MaxFunc(parts, func(x, y skip.Candidate) int { return vector.Compare(&other.Max, x.Index, &other.Max, y.Index) }).Index
	return slices.DeleteFunc(slices.Clone(pieces), func(piece *catalog.Piece) bool {
		i := snapshot.Index(piece)
		return own.Known(i) && (vector.Compare(&own.Max, i, &other.Min, low) < 0 || vector.Compare(&own.Min, i, &other.Max, high) > 0)
	})
}
