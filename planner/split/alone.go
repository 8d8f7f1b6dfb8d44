package split

import (
	"slices"

	"splitql-proxy/planner/tree"
)

// aloneIn finds the operators on the way from the root to the first that may do without some of its input.
func aloneIn(root tree.Rel) map[tree.Rel]bool {
	alone := map[tree.Rel]bool{root: true}
	for r := root; len(tree.Inputs(r)) == 1 && !tree.HasSubquery(tree.OwnExprs(r)...) && !mayFold(r); {
		r = tree.Inputs(r)[0]
		alone[r] = true
	}
	return alone
}

// mayFold reports whether a constant may let DuckDB drop an operator's input, or a column of it, while it plans.
// BI tools ask for a query's columns in that way, with LIMIT 0 or WHERE 1 = 0.
func mayFold(r tree.Rel) bool {
	if filter, ok := r.(*tree.Filter); ok && slices.ContainsFunc(filter.Where, tree.Uniform) {
		return true
	}
	return tree.IsLimitZero(r) || tree.Contains(hasUniformCondition, tree.OwnExprs(r)...)
}

func hasUniformCondition(e tree.Expr) bool {
	call, ok := e.(*tree.Call)
	if !ok {
		return false
	}
	switch call.Name {
	case tree.OpAnd, tree.OpOr:
		return slices.ContainsFunc(call.Args, tree.Uniform)
	case tree.OpCase:
		return slices.ContainsFunc(call.Args[len(call.Args)/2+1:], tree.Uniform)
	case tree.OpWhen:
		return tree.Uniform(call.Args[0])
	}
	return false
}
