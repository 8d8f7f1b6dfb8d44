package physical

import (
	"math"
	"slices"

	"splitql-proxy/internal/vector"
	"splitql-proxy/planner/prune"
	"splitql-proxy/planner/split"
	"splitql-proxy/planner/tree"
)

// bestFirst plans to read the most promising pieces of a top-k in growing waves, until no other
// can matter. It returns nil if that is likely to read them all.
func (p *Planner) bestFirst(s *Stage, c *costs) *Plan {
	sort, ok := s.Rel.(*tree.Sort)
	if !ok || s.Kind != split.TopK || s.Whole != nil || p.Portable || len(sort.Keys) > 0 && s.Firsts == nil {
		return nil
	}
	pieces, needed := slices.Clone(s.Missing), c.piecesForLimit()
	if len(sort.Keys) > 0 {
		// Pieces of which nothing is known come first, since they must be read in any case.
		key := sort.Keys[0]
		key.NullsFirst = true
		compare := func(a, b prune.Candidate) int { return CompareBy(key, s.Firsts, a.Row, s.Firsts, b.Row) }
		slices.SortStableFunc(pieces, compare)
		needed = c.piecesForOrder(sort, pieces, compare)
	}
	size := 1
	if needed >= float64(len(pieces)) {
		size = len(pieces)
	}
	// Even one wave is worth having if cached rows may leave no need for it.
	if len(pieces) == 0 || size == len(pieces) && len(s.Cached) == 0 {
		return nil
	}
	plan, read := &Plan{Rows: float64(s.CachedRows)}, 0.0
	for ; len(pieces) > 0; size *= int(max(2, min(p.WaveGrowth, int64(len(pieces))))) {
		wave := pieces[:min(size, len(pieces))]
		pieces = pieces[len(wave):]
		slices.SortFunc(wave, func(a, b prune.Candidate) int { return a.Index - b.Index })
		plan.Waves = append(plan.Waves, wave)
		if read < needed {
			read += float64(len(wave))
			plan.Rows += c.groups(float64(prune.Rows(wave))).Count
			plan.Time += p.Statement + c.scan.of(wave)/p.Threads
		}
	}
	plan.Time += p.Loan + plan.Rows*p.GatheredRow + c.reducing(plan.Rows)/p.Threads + c.steps()
	return plan
}

// rowsForLimit is how many rows are read to find as many as the limit asks for.
func (c *costs) rowsForLimit() float64 {
	matching := c.Estimate(tree.Inputs(c.fragment)[0]).Rows
	return limitOf(c.stage.Rel) * c.rows / max(1, matching)
}

func (c *costs) piecesForLimit() float64 {
	return min(float64(len(c.pieces)), math.Ceil(c.rowsForLimit()/max(1, c.rowsPerPiece())))
}

// piecesForOrder estimates how many of the sorted pieces are read. Where they hold different ranges of the key,
// the first rows lie together. Otherwise each may be the first value of another piece.
func (c *costs) piecesForOrder(sort *tree.Sort, sorted []prune.Candidate, compare func(a, b prune.Candidate) int) float64 {
	needed := c.rowsForLimit()
	if prune.AnyClustered(split.Driver(sort), c.stage.Snapshot, split.OverDriver(sort, sort.Keys[0].Expr)) {
		needed = c.piecesForLimit()
	}
	next := slices.IndexFunc(sorted, func(piece prune.Candidate) bool { return !c.stage.Firsts.IsNull(piece.Row) })
	if next < 0 {
		return float64(len(sorted))
	}
	next = int(min(float64(next)+max(1, needed), float64(len(sorted))))
	// A piece that ties with the last of those may hold a row that another key puts before it.
	for (sort.WithTies || len(sort.Keys) > 1) && next < len(sorted) && compare(sorted[next-1], sorted[next]) == 0 {
		next++
	}
	return float64(next)
}

// CompareBy compares two cells as a sort key orders them.
func CompareBy(key tree.SortKey, a *vector.Vector, i int, b *vector.Vector, j int) int {
	switch aNull, bNull := a.IsNull(i), b.IsNull(j); {
	case aNull && bNull:
		return 0
	case aNull != bNull && aNull == key.NullsFirst:
		return -1
	case aNull != bNull:
		return 1
	case key.Descending:
		return vector.Compare(b, j, a, i)
	}
	return vector.Compare(a, i, b, j)
}
