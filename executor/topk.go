package executor

import (
	"slices"

	"splitql-proxy/internal/vector"
	"splitql-proxy/planner/physical"
	"splitql-proxy/planner/prune"
	"splitql-proxy/planner/tree"
)

// scanBestFirst reads each wave of a top-k without the pieces that can no longer matter.
func (s *stageRun) scanBestFirst(waves [][]prune.Candidate) error {
	s.facts.Missing = nil
	for _, wave := range waves {
		hopeful := slices.DeleteFunc(slices.Clone(wave), s.hopeless())
		s.facts.Missing = append(s.facts.Missing, hopeful...)
		s.report.Files.Pruned += len(wave) - len(hopeful)
		if err := s.scanAndKeep(newTasks(s.planner.Tasks(s.facts, hopeful))); err != nil {
			return err
		}
	}
	return nil
}

// hopeless returns a test for the pieces whose best row would come after the k-th that has been gathered.
func (s *stageRun) hopeless() func(prune.Candidate) bool {
	sort, firsts := s.rel.(*tree.Sort), s.facts.Firsts
	k := int(sort.Limit.(*tree.Const).Int())
	if k == 0 || len(sort.Keys) == 0 {
		full := s.out.Rows() >= int64(k)
		return func(prune.Candidate) bool { return full }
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
	if len(cells) < k || !vector.Comparable(firsts.Type, cells[0].v.Type) {
		return func(prune.Candidate) bool { return false }
	}
	slices.SortFunc(cells, func(a, b cell) int { return physical.CompareBy(key, a.v, a.row, b.v, b.row) })
	last, tiesMatter := cells[k-1], sort.WithTies || len(sort.Keys) > 1
	return func(c prune.Candidate) bool {
		order := physical.CompareBy(key, firsts, c.Row, last.v, last.row)
		return !firsts.IsNull(c.Row) && (order > 0 || order == 0 && !tiesMatter)
	}
}
