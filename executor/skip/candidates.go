package skip

import (
	"context"
	"slices"

	"splitql-proxy/catalog"
	"splitql-proxy/executor/explain"
	"splitql-proxy/internal/vector"
	"splitql-proxy/planner/prune"
	"splitql-proxy/planner/tree"
)

// pruning is what statistics say of some conjuncts on a table.
type pruning struct {
	table *catalog.Table
	where []tree.Expr
	left  []prune.Candidate
	// asked marks the conjuncts that were put to the statistics.
	asked []bool
	// linked holds, for a column of the scan and one that it is joined to, what is left by that link too.
	linked map[[2]*tree.Column][]prune.Candidate
}

// outcome is the pruning of one scan with its links.
type outcome struct {
	*pruning
	pieces []*catalog.Piece
	links  []prune.Link
	// joined holds the columns of the joins through computed values that it was pruned by. They are no equalities.
	joined []prune.Link
	// lookedUp holds what filters have done after that.
	lookedUp []explain.Effect
}

// Candidates prunes a scan. The caller must not change the result.
func (p *Pruner) Candidates(scan *tree.Scan, links []prune.Link) ([]prune.Candidate, error) {
	found, err := p.byConjuncts(scan)
	if err != nil {
		return nil, err
	}
	left, result := found.left, outcome{pruning: found}
	for _, link := range links {
		kept, used, err := p.byLink(found, scan, link)
		if err != nil {
			return nil, err
		}
		if used {
			left, result.links = common(left, kept), append(result.links, link)
		}
	}
	for _, c := range scan.Columns {
		for _, join := range p.joins[c] {
			ends := prune.Link{Column: c, Other: otherOf(join), Source: join.Source}
			kept, used, err := p.byJoin(found, scan, ends, join)
			if err != nil {
				return nil, err
			}
			if used {
				left, result.joined = common(left, kept), append(result.joined, ends)
			}
		}
	}
	if p.outcomes == nil {
		p.outcomes = map[*tree.Scan]outcome{}
	}
	result.pieces = prune.Pieces(left)
	p.outcomes[scan] = result
	return left, nil
}

func common(a, b []prune.Candidate) []prune.Candidate {
	both, _ := tree.Partition(a, func(c prune.Candidate) bool {
		_, found := slices.BinarySearchFunc(b, c.Index, func(other prune.Candidate, index int) int { return other.Index - index })
		return found
	})
	return both
}

// All returns the pieces of a scan's table that have rows.
func (p *Pruner) All(scan *tree.Scan) []prune.Candidate {
	pieces := p.Planner.Snapshot(scan.Table).Pieces
	all := make([]prune.Candidate, 0, len(pieces))
	for i, piece := range pieces {
		if piece.Rows > 0 {
			all = append(all, prune.Candidate{Piece: piece, Index: i, Needs: prune.First(len(scan.Where))})
		}
	}
	return all
}

func (p *Pruner) byConjuncts(scan *tree.Scan) (*pruning, error) {
	if i := slices.IndexFunc(p.pruned, func(known *pruning) bool { return known.table == scan.Table && slices.Equal(known.where, scan.Where) }); i >= 0 {
		return p.pruned[i], nil
	}
	found := &pruning{table: scan.Table, where: scan.Where, asked: make([]bool, len(scan.Where)), linked: map[[2]*tree.Column][]prune.Candidate{}}
	facts, statement := prune.New(scan, p.Planner.Snapshot(scan.Table), p.Session), p.Planner.WorthPruning(scan)
	var tests, questions []tree.Expr
	var about []int
	for i, conjunct := range scan.Where {
		if p.Context.Err() != nil {
			return nil, context.Cause(p.Context)
		}
		if p.awaitsStep(conjunct) {
			continue
		}
		some, every := facts.Conjunct(conjunct)
		if !statement && !facts.NeedsNoStatement(some, every) {
			continue
		}
		found.asked[i] = true
		if some != nil {
			tests = append(tests, some)
		}
		if every != nil && i < prune.MaxNeeds {
			questions, about = append(questions, every), append(about, i)
		}
	}
	left, answers, err := p.Ask(facts, p.All(scan), tests, questions, true)
	for question := range answers {
		every := vector.Values[bool](&answers[question])
		for i, c := range left {
			if every[c.Row] {
				left[i].Needs &^= 1 << about[question]
			}
		}
	}
	if found.left = left; err == nil && !p.awaitsStep(scan.Where...) {
		p.pruned = append(p.pruned, found)
	}
	return found, err
}

// byLink prunes by the keys of a computed step or of a small, filtered table.
func (p *Pruner) byLink(found *pruning, scan *tree.Scan, link prune.Link) (left []prune.Candidate, used bool, err error) {
	keys := p.rowsOf(scan, link, []*tree.Column{link.Other}, 0)
	if keys == nil {
		return nil, false, nil
	}
	ends := [2]*tree.Column{link.Column, link.Other}
	left, known := found.linked[ends]
	if !known {
		facts := prune.New(scan, p.Planner.Snapshot(scan.Table), p.Session)
		left, _, err = p.Ask(facts, found.left, []tree.Expr{facts.HoldsOneOf(link.Column, keys, link.Other)}, nil, true)
		found.linked[ends] = left
	}
	return left, true, err
}

// Explain says what was left of a scan that has been pruned, and what each of its conjuncts does by itself.
func (p *Pruner) Explain(scan *tree.Scan) (explain.Pruning, error) {
	result, pruned := p.outcomes[scan]
	if !pruned {
		return explain.Pruning{}, nil
	}
	all, report := p.All(scan), explain.Pruning{Pieces: result.pieces}
	for i, conjunct := range scan.Where {
		facts := prune.New(scan, p.Planner.Snapshot(scan.Table), p.Session)
		effect := explain.Effect{Conjunct: i}
		switch some, _ := facts.Conjunct(conjunct); {
		case some == nil:
			effect.WhyNot = "statistics cannot tell"
		case p.awaitsStep(conjunct):
			effect.WhyNot = "not until its subquery has run"
		case !result.asked[i]:
			effect.WhyNot = "left to the scan, as the files are few and not sorted by it"
		default:
			left, _, err := p.Ask(facts, all, []tree.Expr{some}, nil, true)
			if err != nil {
				return report, err
			}
			effect.Pruned = len(all) - len(left)
		}
		report.Effects = append(report.Effects, effect)
	}
	for _, link := range slices.Concat(result.links, result.joined) {
		pruned := len(result.left) - len(result.linked[[2]*tree.Column{link.Column, link.Other}])
		report.Effects = append(report.Effects, explain.Effect{JoinKey: link.Column, Pruned: pruned})
	}
	report.Effects = withLookups(report.Effects, result.lookedUp)
	return report, nil
}
