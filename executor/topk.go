package executor

import (
	"slices"

	"splitql-proxy/executor/skip"
	"splitql-proxy/internal/vector"
	"splitql-proxy/planner/split"
	"splitql-proxy/planner/tree"
)

// waveGrowth is how many times more pieces each wave reads than the last.
const waveGrowth = 4

// scanBestFirst reads the most promising pieces in growing waves, until no other can matter.
func (s *stageRun) scanBestFirst() error {
	sort := s.rel.(*tree.Sort)
	k := int(sort.Limit.(*tree.Const).Int())
	wave := 1
	if s.firsts != nil && !vector.Comparable(s.firsts.Type, s.firsts.Type) {
		s.firsts = nil
	}
	if len(sort.Keys) > 0 && (s.firsts == nil || len(s.missing) <= skip.FewPieces && !s.pruner.AnyClustered(s.driver, split.OverDriver(sort, sort.Keys[0].Expr))) {
		wave = len(s.missing)
	}
	for sorted := s.firsts == nil; ; wave *= waveGrowth {
		before := len(s.missing)
		s.dropHopeless(sort, k)
		if s.report.Files.Pruned += before - len(s.missing); len(s.missing) == 0 {
			return nil
		}
		if !sorted {
			slices.SortStableFunc(s.missing, func(a, b skip.Candidate) int { return s.compareFirsts(sort.Keys[0], a, b) })
			sorted = true
		}
		next := s.missing[:min(wave, len(s.missing))]
		s.missing = s.missing[len(next):]
		slices.SortFunc(next, func(a, b skip.Candidate) int { return a.Index - b.Index })
		// A top-k for each piece sorts all of its rows, so a large scan keeps few of those.
		var p profile
		if skip.Rows(next) > perPieceRows {
			p.runRows = perPieceRows
		}
		if err := s.scan(s.keptTasks(next, p)); err != nil {
			return err
		}
	}
}

// compareFirsts puts first the pieces about which nothing is known.
func (s *stageRun) compareFirsts(key tree.SortKey, a, b skip.Candidate) int {
	key.NullsFirst = true
	return compareBy(key, s.firsts, a.Row, s.firsts, b.Row)
}

func compareBy(key tree.SortKey, a *vector.Vector, i int, b *vector.Vector, j int) int {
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

// dropHopeless removes the pieces whose best row would come after the k-th that has been gathered.
func (s *stageRun) dropHopeless(sort *tree.Sort, k int) {
	if k == 0 || len(sort.Keys) == 0 && s.out.Rows() >= int64(k) {
		s.missing = nil
	}
	if s.firsts == nil || len(s.missing) == 0 {
		return
	}
	type cell struct {
		v   *vector.Vector
		row int
	}
	key := sort.Keys[0]
	column := slices.Index(sort.Outputs(), key.Expr.(*tree.Column))
	var cells []cell
	for _, batch := range s.out.Batches() {
		for row := range batch.Len {
			cells = append(cells, cell{&batch.Columns[column], row})
		}
	}
	if len(cells) < k || !vector.Comparable(s.firsts.Type, cells[0].v.Type) {
		return
	}
	slices.SortFunc(cells, func(a, b cell) int { return compareBy(key, a.v, a.row, b.v, b.row) })
	last, tiesMatter := cells[k-1], sort.WithTies || len(sort.Keys) > 1
	s.missing = slices.DeleteFunc(s.missing, func(c skip.Candidate) bool {
		order := compareBy(key, s.firsts, c.Row, last.v, last.row)
		return !s.firsts.IsNull(c.Row) && (order > 0 || order == 0 && !tiesMatter)
	})
}
