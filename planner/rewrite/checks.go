package rewrite

import (
	"splitql-proxy/planner/dialect"
	"splitql-proxy/planner/tree"
)

// withoutChecks has DuckDB's own functions compute the calls of one operator that the bounds show to need no check.
//
//	ln(latency), where no file has a latency under 1   →   DuckDB's ln, with no test of its domain
func (n arithmetic) withoutChecks(r tree.Rel) tree.Rel {
	_, scans := r.(*tree.Scan)
	var unchecked func(tree.Expr) tree.Expr
	unchecked = func(e tree.Expr) tree.Expr {
		call, ok := e.(*tree.Call)
		if !ok {
			return nil
		}
		faster := dialect.Unchecked(call, n.Scope)
		// Row groups are pruned by the names of the calls in a scan's conjuncts.
		if faster == nil || scans && faster.Name != call.Name {
			return nil
		}
		return faster.WithArgs(tree.Each(faster.Args, func(arg tree.Expr) tree.Expr { return tree.Rewrite(arg, unchecked) })...)
	}
	return tree.Mapper{Expr: func(e tree.Expr) tree.Expr { return tree.Rewrite(e, unchecked) }}.Map(r)
}
