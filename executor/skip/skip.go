// Package skip finds the pieces that a scan must read, and the conjuncts that each still needs, by
// putting planner/prune's questions to their statistics, and the values that it looks up to their filters.
package skip

import (
	"context"
	"slices"

	"splitql-proxy/executor/cache"
	"splitql-proxy/executor/engine"
	"splitql-proxy/internal/vector"
	"splitql-proxy/planner/bind"
	"splitql-proxy/planner/physical"
	"splitql-proxy/planner/prune"
	"splitql-proxy/planner/reuse"
	"splitql-proxy/planner/tree"
)

// Run is the query on whose behalf questions are asked.
type Run interface {
	// Collect computes a small relation, in which the given sources stand for the given rows.
	Collect(query tree.Rel, lent map[*tree.Shared]*vector.Batch) (*vector.Batch, error)
	// Constants computes one row of expressions that read no column.
	Constants(exprs []tree.Expr) (*vector.Batch, error)
	// StepRows counts a step's result, if it has been computed.
	StepRows(step *tree.Shared) (rows int64, computed bool)
	// PruningFailed is told of an error that has left pieces unpruned.
	PruningFailed(err error)
}

// Pruner prunes the scans of one run of a query.
type Pruner struct {
	Run     Run
	Context context.Context
	Session *bind.Session
	Planner *physical.Planner
	// Indexes is nil if the query does without them.
	Indexes *cache.Indexes

	// pruned holds what has been found for each scan, since a stage that is refused is pruned again as part of a statement.
	pruned []*pruning
	// outcomes holds the last of those for each scan, with the links that it had.
	outcomes map[*tree.Scan]outcome
	// joins holds what NoteJoins has found, under a column of the scan.
	joins map[*tree.Column][]prune.Join
	// findings holds what filters have said, and lookups the query's dealings with each index.
	findings []*finding
	lookups  map[reuse.Hash]*cache.Lookup
}

// Ask evaluates questions about candidates. It returns those that pass the tests, and one column of answers
// per question. Without statement, it does so only if Go alone can. If it does not, or a question cannot be
// evaluated, as when a bound overflows in a cast that no matching row would, the answers are nil and every candidate passes.
func (p *Pruner) Ask(facts *prune.Facts, candidates []prune.Candidate, tests, questions []tree.Expr, statement bool) ([]prune.Candidate, []vector.Vector, error) {
	all := slices.Concat(tests, questions)
	if len(candidates) == 0 || len(all) == 0 || p.awaitsStep(all...) || !statement && !facts.NeedsNoStatement(all...) {
		return candidates, nil, nil
	}
	answers, err := p.answer(facts, tree.Each(candidates, func(c prune.Candidate) int { return c.Index }), tests, questions)
	if err != nil {
		return candidates, nil, p.tolerate(err)
	}
	passed := make([]prune.Candidate, answers.Len)
	for row, place := range vector.Values[int32](&answers.Columns[0]) {
		passed[row] = candidates[place]
		passed[row].Row = row
	}
	slices.SortFunc(passed, func(a, b prune.Candidate) int { return a.Index - b.Index })
	return passed, answers.Columns[1:], nil
}

// tolerate returns the error of a question only if the query must end with it.
func (p *Pruner) tolerate(err error) error {
	if p.Context.Err() != nil {
		return context.Cause(p.Context)
	}
	if engine.RejectedSQL(engine.ClientError(err)) {
		return err
	}
	p.Run.PruningFailed(engine.ClientError(err))
	return nil
}

// awaitsStep reports whether the expressions read a step that has not been computed.
func (p *Pruner) awaitsStep(exprs ...tree.Expr) (awaits bool) {
	tree.Visitor{Rel: func(r tree.Rel) {
		if read, ok := r.(*tree.Read); ok && read.Source.Step && read.Source.Rel != nil {
			_, computed := p.Run.StepRows(read.Source)
			awaits = awaits || !computed
		}
	}}.VisitExpr(exprs...)
	return awaits
}

func (p *Pruner) answer(facts *prune.Facts, pieces []int, tests, questions []tree.Expr) (*vector.Batch, error) {
	query := facts.Query(tests, questions)
	stats := facts.Rows(pieces)
	direct := facts.Direct(tests, questions)
	if direct == nil {
		return p.Run.Collect(query, map[*tree.Shared]*vector.Batch{facts.Source: stats})
	}
	values, err := p.Run.Constants(direct.Fixed)
	if err != nil {
		return nil, err
	}
	return direct.Answer(stats, values), nil
}
