package prune

import (
	"maps"
	"slices"

	"splitql-proxy/planner/tree"
)

// Link says that only those rows of a scan matter whose Column equals some value of Other, a
// column of another Scan, of a Read or of Values.
type Link struct {
	Column, Other *tree.Column
	// Source is the relation that defines Other.
	Source tree.Rel
}

// Links finds the links of each scan in r, from equalities that may legally be pushed down to it.
func Links(r tree.Rel) map[*tree.Scan][]Link {
	l := &linker{links: map[*tree.Scan][]Link{}, aliases: map[*tree.Column]*tree.Column{}, sources: map[*tree.Column]tree.Rel{}}
	tree.Visitor{Rel: l.define}.Visit(r)
	if l.leaves > 1 {
		l.walk(r, nil)
	}
	return l.links
}

type linker struct {
	links map[*tree.Scan][]Link
	// aliases maps a column to the one that it renames.
	aliases map[*tree.Column]*tree.Column
	sources map[*tree.Column]tree.Rel
	// leaves counts the relations that can be sources.
	leaves int
}

// equalTo maps a column to those that it must equal for its row to matter.
type equalTo map[*tree.Column][]*tree.Column

func (l *linker) define(r tree.Rel) {
	var items []tree.Item
	switch r := r.(type) {
	case *tree.Scan, *tree.Read, *tree.Values:
		l.leaves++
		for _, c := range r.Outputs() {
			l.sources[c] = r
		}
	case *tree.Project:
		items = r.Items
	case *tree.Aggregate:
		items = r.Keys
	}
	for _, item := range items {
		if c := tree.SameValue(item.Expr); c != nil && c != item.Column {
			l.aliases[item.Column] = c
		}
	}
}

// with adds the equalities among conjuncts, and what follows from them.
func (eq equalTo) with(conjuncts []tree.Expr) equalTo {
	joined := equalTo{}
	maps.Copy(joined, eq)
	for _, conjunct := range conjuncts {
		a, b := tree.Equated(conjunct)
		if in, ok := conjunct.(*tree.Subquery); ok && in.Kind == tree.In {
			a, b = tree.SameValue(in.Test), in.Rel.Outputs()[0]
		}
		if a == nil {
			continue
		}
		var class []*tree.Column
		for _, c := range slices.Concat([]*tree.Column{a, b}, joined[a], joined[b]) {
			if !slices.Contains(class, c) {
				class = append(class, c)
			}
		}
		for _, c := range class {
			if c == a || c == b || joined[c] != nil {
				joined[c] = class
			}
		}
	}
	return joined
}

// below carries links to the columns that items rename.
func (eq equalTo) below(items []tree.Item) equalTo {
	carried := equalTo{}
	for _, item := range items {
		if c := tree.SameValue(item.Expr); c != nil && eq[item.Column] != nil {
			carried[c] = slices.Concat(carried[c], eq[item.Column])
		}
	}
	return carried
}

func (l *linker) walk(r tree.Rel, eq equalTo) {
	var conjuncts []tree.Expr
	var below equalTo
	switch r := r.(type) {
	case *tree.Scan:
		l.record(r, eq)
	case *tree.Filter:
		conjuncts = r.Where
		below = eq.with(r.Where)
	case *tree.Join:
		conjuncts = r.On
		below = eq.with(r.On)
	case *tree.OuterJoin:
		if !r.Full {
			// A row of the right side that matches nothing has no effect. One of the left has.
			l.subqueries(r, nil, nil)
			l.walk(r.Left, eq.below(tree.Pass(r.Left.Outputs())))
			l.walk(r.Right, equalTo{}.with(r.On))
			return
		}
	case *tree.Project:
		below = eq.below(r.Items)
	default:
		below = eq.below(tree.WholeGroupItems(r))
	}
	l.subqueries(r, conjuncts, below)
	for _, in := range tree.Inputs(r) {
		// What holds for the columns of an outer query holds anywhere inside.
		inner := eq.below(tree.Pass(tree.Correlations(in)))
		maps.Copy(inner, below)
		l.walk(in, inner)
	}
}

// subqueries walks r's subqueries. Rows of x IN (…) that equal no x may go only if it is a
// conjunct: under NOT, a NULL among them changes the answer.
func (l *linker) subqueries(r tree.Rel, conjuncts []tree.Expr, eq equalTo) {
	for _, e := range tree.OwnExprs(r) {
		tree.MapSubqueries(e, func(s *tree.Subquery) tree.Rel {
			linked := tree.Correlations(s.Rel)
			if s.Kind == tree.In && slices.Contains(conjuncts, tree.Expr(s)) {
				linked = append(linked, s.Rel.Outputs()...)
			}
			l.walk(s.Rel, eq.below(tree.Pass(linked)))
			return s.Rel
		})
	}
}

func (l *linker) record(scan *tree.Scan, eq equalTo) {
	for _, c := range scan.Columns {
		for _, other := range eq[c] {
			for l.aliases[other] != nil {
				other = l.aliases[other]
			}
			link := Link{c, other, l.sources[other]}
			if link.Source != nil && link.Source != tree.Rel(scan) && !slices.Contains(l.links[scan], link) {
				l.links[scan] = append(l.links[scan], link)
			}
		}
	}
}
