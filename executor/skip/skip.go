// Package skip finds the pieces that a scan must read, and the conjuncts that each still needs, by
// putting planner/prune's questions to their statistics.
package skip

import (
	"context"
	"slices"

	"splitql-proxy/catalog"
	"splitql-proxy/executor/engine"
	"splitql-proxy/internal/vector"
	"splitql-proxy/planner/bind"
	"splitql-proxy/planner/prune"
	"splitql-proxy/planner/rewrite"
	"splitql-proxy/planner/tree"
)

// Run is the query on whose behalf questions are asked.
type Run interface {
	// Collect computes a small relation, in which the given sources stand for the given rows.
	Collect(query tree.Rel, lent map[*tree.Shared]*vector.Batch) (*vector.Batch, error)
	// StepRows counts a step's result, if it has been computed.
	StepRows(step *tree.Shared) (rows int64, computed bool)
}

// Pruner prunes the scans of one run of a query.
type Pruner struct {
	Run       Run
	Context   context.Context
	Session   *bind.Session
	Snapshots map[*catalog.Table]*catalog.Snapshot
	// Explains asks for pruning even where it would not pay. With Dry, no data may be read for it.
	Explains, Dry bool
}

// Ask evaluates questions about candidates. It returns those that pass the tests, and one column
// of answers per question. If a question cannot be evaluated, as when a bound overflows in a cast
// that no matching row would, the answers are nil and every candidate passes.
func (p *Pruner) Ask(facts *prune.Facts, candidates []Candidate, tests, questions []tree.Expr) ([]Candidate, []vector.Vector, error) {
	if len(candidates) == 0 || len(tests)+len(questions) == 0 {
		return candidates, nil, nil
	}
	answers, err := p.answer(facts, tree.Each(candidates, func(c Candidate) int { return c.Index }), tests, questions)
	if p.Context.Err() != nil {
		return nil, nil, context.Cause(p.Context)
	}
	if engine.RejectedSQL(engine.ClientError(err)) {
		return nil, nil, err
	}
	if err != nil {
		return candidates, nil, nil //nolint:nilerr // Unknown means keep.
	}
	passed := make([]Candidate, answers.Len)
	for row, place := range vector.Values[int32](&answers.Columns[0]) {
		passed[row] = candidates[place]
		passed[row].Row = row
	}
	slices.SortFunc(passed, func(a, b Candidate) int { return a.Index - b.Index })
	return passed, answers.Columns[1:], nil
}

func (p *Pruner) answer(facts *prune.Facts, pieces []int, tests, questions []tree.Expr) (*vector.Batch, error) {
	query := facts.Query(tests, questions)
	stats := facts.Rows(pieces)
	if direct := facts.Direct(tests, questions); direct != nil {
		var values *vector.Batch
		if len(direct.Fixed) > 0 {
			var err error
			if values, err = p.Run.Collect(tree.Extend(tree.OneRow(), tree.Each(direct.Fixed, func(e tree.Expr) tree.Item { return tree.Define("", e) })), nil); err != nil {
				return nil, err
			}
		}
		return direct.Answer(stats, values), nil
	}
	return p.Run.Collect(query, map[*tree.Shared]*vector.Batch{facts.Source: stats})
}

// Candidates prunes a scan. Given a sort key, it also returns each candidate's first value for it, if it can.
func (p *Pruner) Candidates(scan *tree.Scan, links []prune.Link, key *tree.SortKey) ([]Candidate, *vector.Vector, error) {
	snapshot := p.Snapshots[scan.Table]
	all := make([]Candidate, 0, len(snapshot.Pieces))
	for i, piece := range snapshot.Pieces {
		if piece.Rows > 0 {
			all = append(all, Candidate{Piece: piece, Index: i, Needs: 1<<min(len(scan.Where), 64) - 1})
		}
	}
	facts := prune.New(scan, snapshot, p.Session)
	tests := p.linkTests(facts, scan, links)
	var questions []tree.Expr
	var asked []int
	for i, conjunct := range scan.Where {
		if p.Context.Err() != nil {
			return nil, nil, context.Cause(p.Context)
		}
		if p.Dry && tree.HasSubquery(conjunct) {
			continue
		}
		some, every := facts.Conjunct(conjunct)
		if some != nil {
			tests = append(tests, some)
		}
		if every != nil && i < 64 {
			questions, asked = append(questions, every), append(asked, i)
		}
	}
	if key != nil {
		if first := facts.First(*key); first != nil {
			questions = append(questions, first)
		}
	}
	passed, answers, err := p.Ask(facts, all, tests, questions)
	if answers == nil {
		return passed, nil, err
	}
	for question, conjunct := range asked {
		every := vector.Values[bool](&answers[question])
		for i, c := range passed {
			if every[c.Row] {
				passed[i].Needs &^= 1 << conjunct
			}
		}
	}
	if len(answers) > len(asked) {
		return passed, &answers[len(asked)], nil
	}
	return passed, nil, nil
}

const (
	// maxLinkedRows is the largest relation whose keys are used to prune another.
	maxLinkedRows = 200_000
	// linkedShare is how many times larger a table must be than one that is read again for its keys.
	linkedShare = 32
	// minLinkedPieces is the fewest pieces for which that is worth a statement.
	minLinkedPieces = 3
)

// linkTests prunes by the keys of a computed step or of a small, filtered table.
func (p *Pruner) linkTests(facts *prune.Facts, scan *tree.Scan, links []prune.Link) []tree.Expr {
	snapshot := p.Snapshots[scan.Table]
	var tests []tree.Expr
	for _, link := range links {
		if p.Dry || len(snapshot.Pieces) < minLinkedPieces || !p.Bounds(scan, link.Column).Clustered() {
			continue
		}
		switch source := link.Source.(type) {
		case *tree.Read:
			if rows, computed := p.Run.StepRows(source.Source); computed && rows <= maxLinkedRows {
				tests = append(tests, facts.HoldsOneOf(link.Column, source, link.Other))
			}
		case *tree.Scan:
			other := p.Snapshots[source.Table]
			if len(source.Where) > 0 && !tree.HasSubquery(source.Where...) && other.Rows <= min(maxLinkedRows, snapshot.Rows/linkedShare) {
				keys := *source
				keys.Pieces = other.Pieces
				tests = append(tests, facts.HoldsOneOf(link.Column, rewrite.Narrow(tree.Select(&keys, []*tree.Column{link.Other})), link.Other))
			}
		}
	}
	return tests
}

// Bounds returns the statistics of one of a scan's columns.
func (p *Pruner) Bounds(scan *tree.Scan, c *tree.Column) *catalog.Bounds {
	return p.Snapshots[scan.Table].Bounds(scan.Indexes[slices.Index(scan.Columns, c)])
}
