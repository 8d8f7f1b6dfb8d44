package skip

import (
	"slices"

	"splitql-proxy/planner/prune"
	"splitql-proxy/planner/rewrite"
	"splitql-proxy/planner/tree"
)

// NoteJoins has the scans of a relation be pruned by what they are joined to through computed values too.
// That holds for their copies in any stage, which have the same columns.
func (p *Pruner) NoteJoins(rel tree.Rel) {
	if p.joins == nil {
		p.joins = map[*tree.Column][]prune.Join{}
	}
	for scan, joins := range prune.Joins(rel) {
		for _, join := range joins {
			key := join.Columns(scan)[0]
			// A Read is of use only once splitting has made its source a step.
			known := slices.DeleteFunc(p.joins[key], func(j prune.Join) bool {
				_, reads := j.Source.(*tree.Read)
				return reads && otherOf(j) == otherOf(join)
			})
			if !slices.ContainsFunc(known, func(j prune.Join) bool { return otherOf(j) == otherOf(join) }) {
				known = append(known, join)
			}
			p.joins[key] = known
		}
	}
}

func otherOf(join prune.Join) *tree.Column { return join.Columns(join.Source)[0] }

// byJoin prunes by the rows of a computed step, a list of values, or a small, filtered table.
func (p *Pruner) byJoin(found *pruning, scan *tree.Scan, link prune.Link, join prune.Join) (left []prune.Candidate, used bool, err error) {
	ends := [2]*tree.Column{link.Column, link.Other}
	if left, known := found.linked[ends]; known {
		return left, true, nil
	}
	rows := p.rowsOf(scan, link, join.Columns(join.Source), int64(len(found.left)))
	if rows == nil {
		return nil, false, nil
	}
	facts := prune.New(scan, p.Planner.Snapshot(scan.Table), p.Session)
	test := facts.Matches(join, rows)
	if test == nil {
		return nil, false, nil
	}
	found.linked[ends], _, err = p.Ask(facts, found.left, []tree.Expr{test}, nil, true)
	return found.linked[ends], true, err
}

// rowsOf returns some columns of a link's source, or nil if pruning by them does not pay. Each row is compared with so many pieces.
func (p *Pruner) rowsOf(scan *tree.Scan, link prune.Link, columns []*tree.Column, pieces int64) tree.Rel {
	isWorth := func(rows int64) bool {
		return p.Planner.WorthLinking(scan, link, rows) && rows*pieces <= p.Planner.MaxLinkedPairs
	}
	switch source := link.Source.(type) {
	case *tree.Values:
		if tree.SelfContained(source) && !tree.HasVolatile(source) && !tree.HasSubquery(tree.OwnExprs(source)...) && isWorth(int64(len(source.Rows))) {
			return source
		}
	case *tree.Read:
		if rows, computed := p.Run.StepRows(source.Source); computed && isWorth(rows) {
			return source
		}
	case *tree.Scan:
		if other := p.Planner.Snapshot(source.Table); isWorth(other.Rows) {
			whole := *source
			whole.Pieces = other.Pieces
			return rewrite.Narrow(tree.Select(&whole, columns))
		}
	}
	return nil
}
