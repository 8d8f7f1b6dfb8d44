package rewrite

import (
	"slices"

	"splitql-proxy/planner/tree"
)

// shortCircuit keeps an operand of AND or OR from failing on the rows that those before it decide.
// PostgreSQL does not promise that, but does it, and queries count on it. DuckDB does it only where
// it selects rows, and not for the operands that it makes joins of.
//
//	n = 0 OR 1 / n IN (SELECT …)   →   n = 0 OR CASE WHEN NOT (n = 0 IS TRUE) THEN 1 / n END IN (SELECT …)
func shortCircuit(r tree.Rel) tree.Rel {
	r = tree.MapChildren(r, shortCircuit)
	switch r := r.(type) {
	case *tree.Scan:
		r.Where = guardOperands(tree.OpAnd, r.Where, true)
		return r
	case *tree.Filter:
		r.Where = guardOperands(tree.OpAnd, r.Where, true)
		return r
	case *tree.Join, *tree.OuterJoin:
		return tree.Mapper{Expr: func(e tree.Expr) tree.Expr { return guardConnectives(e, true) }}.Map(r)
	}
	return tree.Mapper{Expr: func(e tree.Expr) tree.Expr { return guardConnectives(e, false) }}.Map(r)
}

// guardConnectives is told whether DuckDB selects rows by the expression, or computes its value.
func guardConnectives(whole tree.Expr, selects bool) tree.Expr {
	return tree.Rewrite(whole, func(e tree.Expr) tree.Expr {
		call, ok := e.(*tree.Call)
		if !ok || call.Name != tree.OpAnd && call.Name != tree.OpOr {
			return nil
		}
		guarded := *call
		guarded.Args = guardOperands(call.Name, call.Args, selects && e == whole)
		return &guarded
	})
}

func guardOperands(connective string, operands []tree.Expr, selects bool) []tree.Expr {
	// DuckDB would take a conjunct that all alternatives share out of them, and evaluate it first.
	selects = selects && (connective != tree.OpOr || !shareFallibleConjunct(operands))
	filters := selects && connective == tree.OpAnd
	if filters {
		// PostgreSQL evaluates the cheapest conjuncts first, and a guard is mostly cheaper than what it guards.
		risky, others := tree.Partition(operands, func(e tree.Expr) bool { return tree.HasRisk(e) })
		operands = slices.Concat(others, risky)
	}
	var guarded []tree.Expr
	for i, operand := range operands {
		e := guardConnectives(operand, selects)
		if i > 0 && i < maxGuarded && (!selects || tree.Contains(becomesJoin, operand)) && tree.NeedsGuard(operand, operands[:i]) {
			usable := func(test tree.Expr) bool {
				return tree.Repeatable(test) || i <= maxCopyingOperand && tree.Guards(test, operand)
			}
			if tests, _ := tree.Partition(guarded, usable); len(tests) > 0 {
				outer := tree.SetOf(tree.Uses(operand))
				wraps := func(e tree.Expr) bool { return tree.IsFallible(e) && outer.HasAny(tree.Uses(e)) }
				e = guard{undecided(connective, tests, selects), wraps}.expr(e)
			}
		}
		if i > 0 && i <= maxCopyingOperand && tree.HasSubquery(operand) {
			e = guardUncorrelated(e, connective, guarded, selects)
		}
		// DuckDB applies a filter's other conjuncts before it joins a subquery's rows.
		if i > 0 && !filters {
			e = countRowsLate(e)
		}
		guarded = append(guarded, e)
	}
	return guarded
}

// guardUncorrelated keeps the parts of e that use no column of the row from failing if an earlier operand decides all rows.
// An operand that uses the row is no guard: it would make their subqueries correlated, and so slower where nothing fails.
//
//	(SELECT count(*) FROM t) = 0 OR n > (SELECT 100 / count(*) FROM t)
func guardUncorrelated(e tree.Expr, connective string, earlier []tree.Expr, selects bool) tree.Expr {
	tests, _ := tree.Partition(earlier, func(test tree.Expr) bool { return len(tree.Uses(test)) == 0 && tree.Copyable(test) })
	if len(tests) == 0 {
		return e
	}
	g := guard{undecided(connective, tests, selects), tree.IsRisky}
	e = tree.MapSubqueries(e, func(s *tree.Subquery) tree.Rel {
		if !hasRisk(s.Rel) || !tree.SelfContained(s.Rel) || !canCorrelate(s) {
			return s.Rel
		}
		return g.rel(s.Rel)
	})
	return tree.Rewrite(e, func(part tree.Expr) tree.Expr {
		if tree.IsRisky(part) && len(tree.Uses(part)) == 0 {
			return tree.When(tree.CloneExpr(g.reached), part)
		}
		return nil
	})
}

// shareFallibleConjunct passes over the first conjunct of all, which every row reaches anyway. It may be a join's key.
func shareFallibleConjunct(alternatives []tree.Expr) bool {
	return slices.ContainsFunc(tree.Operands(tree.OpAnd, alternatives[0])[1:], func(conjunct tree.Expr) bool {
		lacks := func(alternative tree.Expr) bool {
			return !slices.ContainsFunc(tree.Operands(tree.OpAnd, alternative), func(e tree.Expr) bool { return tree.Equal(e, conjunct) })
		}
		return tree.Contains(tree.IsFallible, conjunct) && !slices.ContainsFunc(alternatives, lacks)
	})
}

// Planning would take seconds without bounds on how many operands are guarded, and by how many others.
const (
	maxGuarded = 32
	maxGuards  = 8
	// maxCopyingOperand is the last operand for which the subqueries of those before it are run again.
	maxCopyingOperand = 3
)

// undecided returns a condition that holds wherever earlier operands leave the result open.
func undecided(connective string, earlier []tree.Expr, selects bool) tree.Expr {
	reached := tree.Bool(true)
	for _, e := range slices.Backward(earlier[max(0, len(earlier)-maxGuards):]) {
		if connective == tree.OpAnd {
			if selects {
				e = tree.Postfix(tree.OpIsTrue, e)
			}
			e = tree.Not(e)
		}
		reached = unless(e, reached)
	}
	return reached
}
