package rewrite

import (
	"slices"

	"splitql-proxy/planner/tree"
)

// guardBranches keeps a branch of CASE or COALESCE from failing on the rows that do not take it.
// DuckDB makes a join of a subquery or a long IN list, and runs that for every row. It also computes
// ahead, for every row, a call that COALESCE has twice.
//
//	CASE WHEN n <> 0 THEN (SELECT 1 / n) END   →   CASE WHEN n <> 0 THEN (SELECT CASE WHEN n <> 0 THEN 1 / n END) END
func guardBranches(r tree.Rel) tree.Rel {
	r = tree.MapChildren(r, guardBranches)
	var g branchGuard
	switch r.(type) {
	case *tree.Project, *tree.Filter, *tree.Aggregate:
		g.available = tree.SetOf(tree.Inputs(r)[0].Outputs())
	}
	guarded := tree.Mapper{Expr: g.expr}.Map(r)
	if len(g.flags) == 0 {
		return guarded
	}
	withFlags := func(in tree.Rel) tree.Rel { return tree.Extend(in, g.flags) }
	return tree.Select(tree.Mapper{Rel: withFlags}.Map(guarded), r.Outputs())
}

// branchGuard guards the expressions of one operator.
type branchGuard struct {
	// available holds the columns of its input. It is nil if the input cannot be given more.
	available tree.Set
	// flags are columns for the input that say whether a row takes a branch.
	flags []tree.Item
}

func (g *branchGuard) expr(e tree.Expr) tree.Expr {
	return tree.Rewrite(e, func(e tree.Expr) tree.Expr {
		call, ok := e.(*tree.Call)
		if !ok || call.Name != tree.OpCase && call.Name != tree.OpCoalesce && call.Name != tree.OpWhen {
			return nil
		}
		args := tree.Each(call.Args, g.expr)
		for i, arg := range args {
			if i != firstEvaluated(call) {
				args[i] = g.branch(call, i, arg)
			}
		}
		return call.WithArgs(args...)
	})
}

func (g *branchGuard) branch(call *tree.Call, place int, e tree.Expr) tree.Expr {
	if tree.Contains(becomesJoin, e) {
		if flag := g.flag(call, place, e); flag != nil {
			e = guardJoins(e, func(outer tree.Set) guard {
				return guard{flag, func(e tree.Expr) bool { return tree.IsRisky(e) || failsOn(outer)(e) }}
			})
		} else if reached := reaches(call, place, tree.Repeatable); tree.Repeatable(reached) {
			e = guardJoins(e, func(outer tree.Set) guard { return guard{reached, failsOn(outer)} })
		}
		e = countRowsLate(e)
	}
	if call.Name == tree.OpCoalesce && tree.Contains(tree.IsFallible, e) {
		if reached := reaches(call, place, tree.Copyable); tree.Copyable(reached) {
			return tree.When(tree.CloneExpr(reached), e)
		}
	}
	return e
}

// flag returns a column that is true in the rows that evaluate a branch with a risky subquery, or nil for
// any other branch. As it has two values, a subquery that depends on it runs twice, not once for each row.
func (g *branchGuard) flag(call *tree.Call, place int, branch tree.Expr) tree.Expr {
	if g.available == nil || len(g.flags) == maxFlags {
		return nil
	}
	if !tree.HasSubquery(branch) || !tree.Contains(riskyJoin, branch) || !canCorrelate(branch) {
		return nil
	}
	// The flag is computed for all rows, so it must not fail itself.
	usable := func(e tree.Expr) bool {
		return tree.Copyable(e) && !tree.HasRisk(e) && g.available.HasAll(tree.Uses(e))
	}
	reached := reaches(call, place, usable)
	if !usable(reached) || tree.Equal(reached, tree.Bool(true)) {
		return nil
	}
	if tree.Uniform(reached) {
		return reached
	}
	flag := tree.Define("", tree.Postfix(tree.OpIsTrue, tree.CloneExpr(reached)))
	g.flags = append(g.flags, flag)
	return flag.Column
}

// maxFlags bounds the subqueries that one operator makes correlated. DuckDB takes seconds to plan dozens.
const maxFlags = 4

// canCorrelate reports whether DuckDB can make any part of e's subqueries depend on an outer row.
func canCorrelate(e tree.Expr) bool {
	computed := func(e tree.Expr) bool { _, constant := e.(*tree.Const); return e != nil && !constant }
	can := true
	tree.Visitor{Rel: func(r tree.Rel) {
		switch r := r.(type) {
		case *tree.OuterJoin, *tree.Recursion:
			can = false
		case *tree.Sort:
			can = can && !computed(r.Limit) && !computed(r.Offset)
		}
	}}.VisitExpr(e)
	return can
}

// minJoinedList is the shortest IN list that DuckDB makes a join of.
const minJoinedList = 5

func becomesJoin(e tree.Expr) bool {
	call, isCall := e.(*tree.Call)
	_, isSubquery := e.(*tree.Subquery)
	return isSubquery || isCall && (call.Name == tree.OpInArray || call.Name == tree.OpIn && len(call.Args) > minJoinedList)
}

func riskyJoin(e tree.Expr) bool { return becomesJoin(e) && tree.HasRisk(e) }

// firstEvaluated returns the place of the argument that is evaluated for every row.
func firstEvaluated(call *tree.Call) int {
	if call.Name == tree.OpCase {
		return len(call.Args)/2 + 1
	}
	return 0
}

// reaches returns a condition that holds wherever any other argument is evaluated. It leaves out the
// conditions of a CASE that are not usable, which only lets more rows through.
func reaches(call *tree.Call, arg int, usable func(tree.Expr) bool) tree.Expr {
	switch call.Name {
	case tree.OpWhen:
		return call.Args[0]
	case tree.OpCoalesce:
		return tree.Postfix(tree.OpIsNull, tree.Raw("coalesce("+tree.Slots(1, arg, ", ")+")", call.Of, call.Args[:arg]...))
	}
	arms := len(call.Args) / 2
	earlier, reached := call.Args[arms+1:], tree.Bool(true)
	switch {
	case arg > arms:
		earlier = earlier[:arg-arms-1]
	case arg > 0:
		if usable(earlier[arg-1]) {
			reached = earlier[arg-1]
		}
		earlier = earlier[:arg-1]
	}
	for _, condition := range slices.Backward(earlier) {
		if narrower := unless(condition, reached); usable(narrower) {
			reached = narrower
		}
	}
	return reached
}

// unless is false where the condition is true, and otherwise evaluates e.
func unless(condition, e tree.Expr) tree.Expr {
	return tree.Raw("CASE WHEN $1 THEN false ELSE $2 END", tree.Boolean, condition, e)
}

// guardJoins guards each part of e that becomes a join. guardFor is told the columns that it takes from the row.
func guardJoins(e tree.Expr, guardFor func(outer tree.Set) guard) tree.Expr {
	return tree.Rewrite(e, func(e tree.Expr) tree.Expr {
		if !becomesJoin(e) {
			return nil
		}
		return guardFor(tree.SetOf(tree.Uses(e))).expr(e)
	})
}

// guard evaluates the calls that it wraps only where a condition holds.
type guard struct {
	reached tree.Expr
	wraps   func(tree.Expr) bool
}

// cannotFail lists the calls that stay bare, for joins and pruning.
var cannotFail = slices.Concat(tree.Comparisons, []string{tree.OpAnd, tree.OpOr, tree.OpNot, tree.OpIsNull, tree.OpIsNotNull, tree.OpIn, tree.OpInArray})

// failsOn accepts the calls that use one of the columns and can fail.
func failsOn(columns tree.Set) func(tree.Expr) bool {
	return func(e tree.Expr) bool {
		call, ok := e.(*tree.Call)
		return ok && !slices.Contains(cannotFail, call.Name) && columns.HasAny(tree.Uses(e))
	}
}

func (g guard) rel(r tree.Rel) tree.Rel {
	switch r.(type) {
	case *tree.Filter, *tree.Join:
		return tree.Mapper{Rel: g.rel, Expr: g.conjunct(tree.Inputs(r))}.Map(r)
	}
	return tree.Mapper{Rel: g.rel, Expr: g.expr}.Map(r)
}

// conjunct leaves alone the inner side of a join's key. With the guard's column in it, no hash join could run.
func (g guard) conjunct(inputs []tree.Rel) func(tree.Expr) tree.Expr {
	inner := tree.SetOf((&tree.Join{Inputs: inputs}).Outputs())
	return func(e tree.Expr) tree.Expr {
		if !tree.IsJoinKey(e) {
			return g.expr(e)
		}
		wraps := func(e tree.Expr) bool { return g.wraps(e) && !inner.HasAll(tree.Uses(e)) }
		return guard{g.reached, wraps}.expr(e)
	}
}

func (g guard) expr(e tree.Expr) tree.Expr {
	return tree.Rewrite(e, func(e tree.Expr) tree.Expr {
		if s, ok := e.(*tree.Subquery); ok {
			return &tree.Subquery{Kind: s.Kind, Rel: g.rel(s.Rel), Test: g.expr(s.Test), Of: s.Of}
		}
		if g.wraps(e) {
			if same := tree.SameValue(e); same == nil || new(same.Of.Storage()).Size() > new(e.Type().Storage()).Size() {
				return tree.When(tree.CloneExpr(g.reached), e)
			}
		}
		return nil
	})
}
