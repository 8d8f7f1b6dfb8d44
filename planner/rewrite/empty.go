package rewrite

import (
	"slices"

	"splitql-proxy/planner/tree"
)

// Empty reports whether r is sure to have no rows, given the scans that have none.
func Empty(r tree.Rel, noRows func(*tree.Scan) bool) bool {
	empty := func(r tree.Rel) bool { return Empty(r, noRows) }
	switch r := r.(type) {
	case *tree.Scan:
		return noRows(r)
	case *tree.Filter, *tree.Project, *tree.Window, *tree.Unnest, *tree.Sort, *tree.DistinctOn, *tree.Join:
		return tree.IsLimitZero(r) || slices.ContainsFunc(tree.Inputs(r), empty)
	case *tree.OuterJoin:
		return empty(r.Left) && (!r.Full || empty(r.Right))
	case *tree.Aggregate:
		// Without keys, or with the empty grouping set, there is a row for no input too.
		return len(r.Keys) > 0 && r.Sets == nil && empty(r.In)
	case *tree.SetOp:
		return !slices.ContainsFunc(r.Inputs, func(in tree.Rel) bool { return !empty(in) })
	}
	return false
}

// DropEmpty puts NULL in the place of an outer join's side or a scalar subquery that has no rows,
// and false in that of such an EXISTS.
func DropEmpty(r tree.Rel, noRows func(*tree.Scan) bool) tree.Rel {
	var m tree.Mapper
	m.Expr = func(e tree.Expr) tree.Expr {
		return tree.Rewrite(e, func(e tree.Expr) tree.Expr {
			switch s, ok := e.(*tree.Subquery); {
			case !ok:
				return nil
			case s.Kind == tree.Exists && Empty(s.Rel, noRows):
				return tree.Bool(false)
			case s.Kind == tree.Scalar && s.Of.Supported() && Empty(s.Rel, noRows):
				return tree.Null(s.Of)
			default:
				return &tree.Subquery{Kind: s.Kind, Rel: m.Rel(s.Rel), Test: m.Expr(s.Test), Of: s.Of}
			}
		})
	}
	m.Rel = func(r tree.Rel) tree.Rel {
		join, ok := r.(*tree.OuterJoin)
		if !ok || !Empty(join.Right, noRows) || slices.ContainsFunc(join.Right.Outputs(), func(c *tree.Column) bool { return !c.Of.Supported() }) {
			return m.Map(r)
		}
		return tree.Extend(m.Rel(join.Left), tree.Each(join.Right.Outputs(), func(c *tree.Column) tree.Item {
			return tree.Item{Column: c, Expr: tree.Null(c.Of)}
		}))
	}
	return m.Rel(r)
}
