package executor

import (
	"context"
	"errors"
	"maps"
	"slices"

	"splitql-proxy/catalog"
	"splitql-proxy/executor/engine"
	"splitql-proxy/executor/explain"
	"splitql-proxy/internal/duck"
	"splitql-proxy/internal/vector"
	"splitql-proxy/planner/prune"
	"splitql-proxy/planner/rewrite"
	"splitql-proxy/planner/tree"
)

// conjunctSet marks some of a scan's conjuncts. Those past the 64th are in every set.
type conjunctSet uint64

func (set conjunctSet) of(conjuncts []tree.Expr) []tree.Expr {
	var kept []tree.Expr
	for i, conjunct := range conjuncts {
		if i >= 64 || set&(1<<i) != 0 {
			kept = append(kept, conjunct)
		}
	}
	return kept
}

// candidate is a piece that pruning has left.
type candidate struct {
	piece *catalog.Piece
	// index is its place in the snapshot, and row that in the answers last asked about it.
	index, row int
	// needs holds the conjuncts that some of its rows may fail.
	needs conjunctSet
	// repeated is set if an earlier fragment reads other rows of it.
	repeated bool
}

func piecesIn(candidates []candidate) []*catalog.Piece {
	return tree.Each(candidates, func(c candidate) *catalog.Piece { return c.piece })
}

func needsOf(candidates []candidate) (needs conjunctSet) {
	for _, c := range candidates {
		needs |= c.needs
	}
	return needs
}

// ask evaluates questions about candidates. It returns those that pass the tests, and one column
// of answers per question. If a question cannot be evaluated, as when a bound overflows in a cast
// that no matching row would, the answers are nil and every candidate passes.
func (r *run) ask(facts *prune.Facts, candidates []candidate, tests, questions []tree.Expr) ([]candidate, []vector.Vector, error) {
	if len(candidates) == 0 || len(tests)+len(questions) == 0 {
		return candidates, nil, nil
	}
	answers, err := r.answer(facts, tree.Each(candidates, func(c candidate) int { return c.index }), tests, questions)
	if r.ctx.Err() != nil {
		return nil, nil, context.Cause(r.ctx)
	}
	if err != nil {
		return candidates, nil, ourFault(err)
	}
	passed := make([]candidate, answers.Len)
	for row, place := range vector.Values[int32](&answers.Columns[0]) {
		passed[row] = candidates[place]
		passed[row].row = row
	}
	slices.SortFunc(passed, func(a, b candidate) int { return a.index - b.index })
	return passed, answers.Columns[1:], nil
}

func (r *run) answer(facts *prune.Facts, pieces []int, tests, questions []tree.Expr) (*vector.Batch, error) {
	collect := func(query tree.Rel) (*vector.Batch, error) {
		return r.instance.Collect(r.ctx, engine.Statement{SQL: r.statementFor(query).SQL, Small: true})
	}
	query := facts.Query(tests, questions)
	stats := facts.Rows(pieces)
	if direct := facts.Direct(tests, questions); direct != nil {
		var values *vector.Batch
		if len(direct.Fixed) > 0 {
			var err error
			if values, err = collect(tree.Extend(tree.OneRow(), tree.Each(direct.Fixed, func(e tree.Expr) tree.Item { return tree.Define("", e) }))); err != nil {
				return nil, err
			}
		}
		return direct.Answer(stats, values), nil
	}
	loan := duck.Lend(stats.Types(), stats)
	defer loan.End()
	r.relations[facts.Source] = loan.SQL()
	defer delete(r.relations, facts.Source)
	return collect(query)
}

// ourFault keeps an error only if it is in SQL that we wrote.
func ourFault(err error) error {
	var failure *duck.Error
	if errors.As(clientError(err), &failure) && planningKinds.MatchString(failure.Kind) {
		return err
	}
	return nil
}

// candidates prunes a scan. Given a sort key, it also returns each candidate's first value for it, if it can.
func (r *run) candidates(scan *tree.Scan, links []prune.Link, key *tree.SortKey) ([]candidate, *vector.Vector, error) {
	snapshot := r.snapshot(scan.Table)
	all := make([]candidate, 0, len(snapshot.Pieces))
	for i, piece := range snapshot.Pieces {
		if piece.Rows > 0 {
			all = append(all, candidate{piece: piece, index: i, needs: 1<<min(len(scan.Where), 64) - 1})
		}
	}
	facts := prune.New(scan, snapshot, &r.session.Session)
	tests := r.linkTests(facts, scan, links)
	var questions []tree.Expr
	var asked []int
	for i, conjunct := range scan.Where {
		if r.dry && tree.HasSubquery(conjunct) {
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
	passed, answers, err := r.ask(facts, all, tests, questions)
	if answers == nil {
		return passed, nil, err
	}
	for question, conjunct := range asked {
		every := vector.Values[bool](&answers[question])
		for i, c := range passed {
			if every[c.row] {
				passed[i].needs &^= 1 << conjunct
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
func (r *run) linkTests(facts *prune.Facts, scan *tree.Scan, links []prune.Link) []tree.Expr {
	snapshot := r.snapshot(scan.Table)
	var tests []tree.Expr
	for _, link := range links {
		if r.dry || len(snapshot.Pieces) < minLinkedPieces || !r.bounds(scan, link.Column).Clustered() {
			continue
		}
		switch source := link.Source.(type) {
		case *tree.Read:
			if result := r.results[source.Source]; result != nil && result.rows <= maxLinkedRows {
				tests = append(tests, facts.HoldsOneOf(link.Column, source, link.Other))
			}
		case *tree.Scan:
			other := r.snapshot(source.Table)
			if len(source.Where) > 0 && !tree.HasSubquery(source.Where...) && other.Rows <= min(maxLinkedRows, snapshot.Rows/linkedShare) {
				keys := *source
				keys.Pieces = other.Pieces
				tests = append(tests, facts.HoldsOneOf(link.Column, rewrite.Narrow(tree.Select(&keys, []*tree.Column{link.Other})), link.Other))
			}
		}
	}
	return tests
}

func (r *run) bounds(scan *tree.Scan, c *tree.Column) *catalog.Bounds {
	return r.snapshot(scan.Table).Bounds(scan.Indexes[slices.Index(scan.Columns, c)])
}

// prune returns rel with the pieces of every scan but a driver filled in, in its CTEs too.
func (r *run) prune(rel tree.Rel, files *explain.Files) (tree.Rel, error) {
	p := &pruner{run: r, files: files, links: prune.Links(rel), ctes: map[*tree.Shared]*tree.Shared{}, alone: len(tree.Find[*tree.Scan](rel)) == 1}
	pruned := p.rel(rel)
	if p.dropped {
		pruned = rewrite.Narrow(pruned)
	}
	return pruned, p.err
}

type pruner struct {
	*run
	files *explain.Files
	links map[*tree.Scan][]prune.Link
	ctes  map[*tree.Shared]*tree.Shared
	// alone is set if there is just one scan, and dropped once a conjunct has gone.
	alone, dropped bool
	err            error
}

func (p *pruner) rel(rel tree.Rel) tree.Rel {
	switch rel := rel.(type) {
	case *tree.Scan:
		if !rel.Driver && p.memory[rel.Table] == nil && p.err == nil {
			return p.scan(rel)
		}
	case *tree.Read:
		if source := rel.Source; source.Rel != nil && !source.Step {
			if p.ctes[source] == nil {
				maps.Copy(p.links, prune.Links(source.Rel))
				p.alone, p.ctes[source] = false, &tree.Shared{Name: source.Name}
				p.ctes[source].Rel = p.rel(source.Rel)
			}
			return &tree.Read{Source: p.ctes[source], Columns: rel.Columns, Indexes: rel.Indexes}
		}
	}
	return tree.MapChildren(rel, p.rel)
}

// minUnfiltered is the fewest pieces for which a second scan that needs no filter pays.
const minUnfiltered = 8

func (p *pruner) scan(original *tree.Scan) tree.Rel {
	scan := tree.MapChildren(original, p.rel).(*tree.Scan)
	scan.Pieces = p.snapshot(scan.Table).Pieces
	p.files.Total += len(scan.Pieces)
	if !p.explains && (len(scan.Pieces) < 2 || p.seldomPruned(original)) {
		return scan
	}
	var candidates []candidate
	candidates, _, p.err = p.candidates(original, p.links[original], nil)
	p.files.Pruned += len(scan.Pieces) - len(candidates)
	over := func(candidates []candidate) tree.Rel {
		part := *scan
		part.Pieces, part.Where = piecesIn(candidates), needsOf(candidates).of(scan.Where)
		p.dropped = p.dropped || len(part.Where) < len(scan.Where)
		return &part
	}
	// Under a join, a union would hide the scan from the filters that DuckDB derives.
	if runs := runsOfNeeds(candidates); p.alone && len(candidates) >= minUnfiltered && len(runs) > 1 && len(runs) <= 3 && !tree.HasSubquery(scan.Where...) {
		return &tree.SetOp{Op: tree.UnionAll, Columns: scan.Columns, Inputs: tree.Each(runs, over)}
	}
	return over(candidates)
}

// fewPieces is how many local files DuckDB prunes by their footers as fast as we could.
const fewPieces = 32

// seldomPruned reports whether a scan has few files, which all span much the same range of whatever could prune them.
func (p *pruner) seldomPruned(scan *tree.Scan) bool {
	snapshot := p.snapshot(scan.Table)
	linked := tree.Each(p.links[scan], func(link prune.Link) tree.Expr { return link.Column })
	return len(snapshot.Pieces) <= fewPieces && snapshot.Fetch == nil && !p.anyClustered(scan, slices.Concat(scan.Where, linked)...)
}

// anyClustered reports whether the expressions use a column of which the scan's pieces hold different ranges.
func (r *run) anyClustered(scan *tree.Scan, exprs ...tree.Expr) bool {
	return slices.ContainsFunc(tree.Uses(exprs...), func(c *tree.Column) bool { return slices.Contains(scan.Columns, c) && r.bounds(scan, c).Clustered() })
}

// runsOfNeeds cuts candidates where the conjuncts that they need change, as at the edges of a time window.
func runsOfNeeds(candidates []candidate) [][]candidate {
	var runs [][]candidate
	start := 0
	for i := range candidates {
		if i+1 == len(candidates) || candidates[i+1].needs != candidates[start].needs {
			runs, start = append(runs, candidates[start:i+1]), i+1
		}
	}
	return runs
}
