package physical

import (
	"slices"

	"splitql-proxy/catalog"
	"splitql-proxy/internal/vector"
	"splitql-proxy/planner/prune"
	"splitql-proxy/planner/tree"
)

// clusters groups the pieces that may share a value of the column with bounds b, NULL included.
func clusters(candidates []prune.Candidate, b *catalog.Bounds) [][]prune.Candidate {
	withNulls, _ := tree.Partition(candidates, func(c prune.Candidate) bool { return b.Nulls[c.Index] != 0 })
	if len(withNulls) > 1 || slices.ContainsFunc(candidates, func(c prune.Candidate) bool { return !b.Known(c.Index) }) {
		return [][]prune.Candidate{candidates}
	}
	var found [][]prune.Candidate
	highest := 0
	for _, c := range slices.SortedFunc(slices.Values(candidates), func(x, y prune.Candidate) int { return vector.Compare(&b.Min, x.Index, &b.Min, y.Index) }) {
		if found == nil || vector.Compare(&b.Min, c.Index, &b.Max, highest) > 0 {
			found, highest = append(found, nil), c.Index
		}
		if vector.Compare(&b.Max, c.Index, &b.Max, highest) > 0 {
			highest = c.Index
		}
		found[len(found)-1] = append(found[len(found)-1], c)
	}
	return found
}

// Align leaves each table that a fragment joins to its driver only the pieces that overlap the fragment's range of the key.
func Align(fragment tree.Rel, parts []prune.Candidate, snapshot func(*catalog.Table) *catalog.Snapshot) tree.Rel {
	links := prune.Links(fragment)
	if len(links) == 0 {
		return fragment
	}
	var restrict func(tree.Rel) tree.Rel
	restrict = func(rel tree.Rel) tree.Rel {
		scan, ok := rel.(*tree.Scan)
		if !ok || scan.Driver || snapshot(scan.Table).Bounds == nil {
			return tree.MapChildren(rel, restrict)
		}
		aligned, own := *scan, snapshot(scan.Table)
		for _, link := range links[scan] {
			if driver, ok := link.Source.(*tree.Scan); ok && driver.Driver {
				aligned.Pieces = overlapping(own, aligned.Pieces, prune.BoundsOf(scan, own, link.Column), prune.BoundsOf(driver, snapshot(driver.Table), link.Other), parts)
			}
		}
		return &aligned
	}
	return restrict(fragment)
}

// overlapping keeps the pieces whose bounds meet those that another column has in parts.
func overlapping(snapshot *catalog.Snapshot, pieces []*catalog.Piece, own, other *catalog.Bounds, parts []prune.Candidate) []*catalog.Piece {
	if len(parts) == 0 || !own.Ordered() || !vector.Comparable(own.Min.Type, other.Min.Type) ||
		slices.ContainsFunc(parts, func(c prune.Candidate) bool { return !other.Known(c.Index) }) {
		return pieces
	}
	low := slices.MinFunc(parts, func(x, y prune.Candidate) int { return vector.Compare(&other.Min, x.Index, &other.Min, y.Index) }).Index
	high := slices.MaxFunc(parts, func(x, y prune.Candidate) int { return vector.Compare(&other.Max, x.Index, &other.Max, y.Index) }).Index
	return slices.DeleteFunc(slices.Clone(pieces), func(piece *catalog.Piece) bool {
		i := snapshot.Index(piece)
		return own.Known(i) && (vector.Compare(&own.Max, i, &other.Min, low) < 0 || vector.Compare(&own.Min, i, &other.Max, high) > 0)
	})
}
