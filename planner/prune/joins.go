package prune

import (
	"slices"

	"splitql-proxy/planner/tree"
)

// Join says that only those rows of a scan matter that pass some conditions together with a row of Source,
// a Scan, a Read or a Values. It covers what a Link cannot: ts::date = calendar.day, or ts BETWEEN period.start AND period.stop.
type Join struct {
	Source tree.Rel
	On     []tree.Expr
}

// Columns lists those of a relation that the conditions use.
func (j Join) Columns(of tree.Rel) []*tree.Column {
	used, _ := tree.Partition(tree.Uses(j.On...), tree.SetOf(of.Outputs()).Has)
	return used
}

// Joins finds the joins of each scan in r.
func Joins(r tree.Rel) map[*tree.Scan][]Join {
	joins := map[*tree.Scan][]Join{}
	note := func(pruned, by tree.Rel, on []tree.Expr) {
		if !tree.SelfContained(by) {
			return
		}
		descend(by, on, func(source tree.Rel, on []tree.Expr) {
			descend(pruned, on, func(leaf tree.Rel, on []tree.Expr) {
				both := tree.SetOf(slices.Concat(source.Outputs(), leaf.Outputs()))
				on, _ = tree.Partition(on, func(e tree.Expr) bool { return both.HasAll(tree.Uses(e)) })
				join := Join{source, on}
				if scan, ok := leaf.(*tree.Scan); ok && len(join.Columns(source)) > 0 && len(join.Columns(leaf)) > 0 {
					joins[scan] = append(joins[scan], join)
				}
			})
		})
	}
	tree.Visitor{Rel: func(r tree.Rel) {
		switch r := r.(type) {
		case *tree.Join:
			if on := computed(r.On); len(on) > 0 && len(r.Inputs) <= maxJoined {
				for i, pruned := range r.Inputs {
					for _, by := range slices.Concat(r.Inputs[:i], r.Inputs[i+1:]) {
						note(pruned, by, on)
					}
				}
			}
		case *tree.OuterJoin:
			if on := computed(r.On); len(on) > 0 && !r.Full {
				note(r.Right, r.Left, on)
			}
		case *tree.Filter:
			for _, conjunct := range r.Where {
				if in, ok := conjunct.(*tree.Subquery); ok && in.Kind == tree.In {
					note(r.In, in.Rel, computed([]tree.Expr{tree.Compare(in.Test, "=", in.Rel.Outputs()[0])}))
				}
			}
		}
	}}.Visit(r)
	return joins
}

// maxJoined bounds the inputs of a join of which every pair is looked at.
const maxJoined = 16

// computed picks the conditions that are no Link.
func computed(conditions []tree.Expr) []tree.Expr {
	picked, _ := tree.Partition(conditions, func(e tree.Expr) bool {
		a, _ := tree.Equated(e)
		return a == nil && tree.Repeatable(e)
	})
	return picked
}

// descend visits the leaves of r whose rows have the values that some of the conditions use, with those conditions written over them.
func descend(r tree.Rel, on []tree.Expr, visit func(leaf tree.Rel, on []tree.Expr)) {
	own := tree.SetOf(r.Outputs())
	if on, _ = tree.Partition(on, func(e tree.Expr) bool { return own.HasAny(tree.Uses(e)) }); len(on) == 0 {
		return
	}
	items := tree.WholeGroupItems(r)
	switch r := r.(type) {
	case *tree.Scan, *tree.Read, *tree.Values:
		visit(r, on)
		return
	case *tree.Filter, *tree.Join:
		for _, in := range tree.Inputs(r) {
			descend(in, on, visit)
		}
		return
	case *tree.OuterJoin:
		if !r.Full {
			descend(r.Left, on, visit)
		}
		return
	case *tree.Project:
		items = r.Items
	}
	definitions := tree.Definitions(items)
	var below []tree.Expr
	for _, e := range on {
		isBlocked := slices.ContainsFunc(tree.Uses(e), func(c *tree.Column) bool { return own[c] && definitions[c] == nil })
		if moved := tree.Substitute(e, definitions); !isBlocked && tree.Repeatable(moved) {
			below = append(below, moved)
		}
	}
	if len(below) > 0 {
		descend(tree.Inputs(r)[0], below, visit)
	}
}

// Matches tests whether a piece may have a row that passes a join's conditions with any of the given rows of its
// Source. It returns nil if statistics cannot tell.
func (f *Facts) Matches(join Join, rows tree.Rel) tree.Expr {
	// For one of those rows, its values are as good as parameters.
	columns, asParams := join.Columns(join.Source), map[*tree.Column]tree.Expr{}
	for i, c := range columns {
		asParams[c] = &tree.Param{Index: i, Of: c.Of}
	}
	test := allOf(tree.Each(join.On, func(e tree.Expr) tree.Expr { return f.conjunctOutcomes(tree.Substitute(e, asParams)).isTrue })...)
	if test == nil {
		return nil
	}
	test = tree.Rewrite(test, func(e tree.Expr) tree.Expr {
		if p, ok := e.(*tree.Param); ok {
			return columns[p.Index]
		}
		return nil
	})
	// Either side's calls are made once for each of its rows, and not for each pair.
	var perRow []tree.Item
	test = hoist(hoist(test, tree.SetOf(f.columns), &f.perPiece), tree.SetOf(columns), &perRow)
	pairs := tree.Where(tree.Extend(rows, perRow), []tree.Expr{mayHold(test)})
	return &tree.Subquery{Kind: tree.Exists, Rel: tree.Select(pairs, nil), Of: tree.Boolean}
}

// hoist gives a column to each call that uses only the given ones.
func hoist(e tree.Expr, of tree.Set, items *[]tree.Item) tree.Expr {
	return tree.Rewrite(e, func(e tree.Expr) tree.Expr {
		if _, isCall := e.(*tree.Call); !isCall || len(tree.Uses(e)) == 0 || !of.HasAll(tree.Uses(e)) {
			return nil
		}
		*items = append(*items, tree.Define("", tryOr(e, e)))
		return (*items)[len(*items)-1].Column
	})
}
