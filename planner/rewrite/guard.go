package rewrite

import (
	"slices"

	"splitql-proxy/planner/tree"
)

// guardBranches keeps a branch of CASE or COALESCE from failing on the rows that do not take it.
// DuckDB makes a join of a subquery or a long IN list, and runs that for every row.
//
//	CASE WHEN n <> 0 THEN (SELECT 1 / n) END   →   CASE WHEN n <> 0 THEN (SELECT CASE WHEN n <> 0 THEN 1 / n END) END
func guardBranches(r tree.Rel) tree.Rel {
	return tree.Mapper{Expr: guardExpr}.Map(tree.MapChildren(r, guardBranches))
}

func guardExpr(e tree.Expr) tree.Expr {
	return tree.Rewrite(e, func(e tree.Expr) tree.Expr {
		call, ok := e.(*tree.Call)
		if !ok || call.Name != tree.OpCase && call.Name != tree.OpCoalesce {
			return nil
		}
		guarded := *call
		guarded.Args = tree.Each(call.Args, guardExpr)
		for i, arg := range guarded.Args {
			if tree.Contains(becomesJoin, arg) {
				if reached := reaches(call, i); reached != nil && tree.Repeatable(reached) {
					guarded.Args[i] = guardJoins(arg, reached)
				}
			}
		}
		return &guarded
	})
}

// minJoinedList is the shortest IN list that DuckDB makes a join of.
const minJoinedList = 5

func becomesJoin(e tree.Expr) bool {
	call, isCall := e.(*tree.Call)
	_, isSubquery := e.(*tree.Subquery)
	return isSubquery || isCall && (call.Name == tree.OpInArray || call.Name == tree.OpIn && len(call.Args) > minJoinedList)
}

// reaches returns a condition that holds wherever an argument is evaluated, or nil if it always is.
func reaches(call *tree.Call, arg int) tree.Expr {
	if call.Name == tree.OpCoalesce {
		if arg == 0 {
			return nil
		}
		return tree.Postfix(tree.OpIsNull, tree.Raw("coalesce("+tree.Slots(1, arg, ", ")+")", call.Of, call.Args[:arg]...))
	}
	arms := len(call.Args) / 2
	earlier, reached := call.Args[arms+1:], tree.Bool(true)
	switch {
	case arg == arms+1:
		return nil
	case arg > arms:
		earlier = earlier[:arg-arms-1]
	case arg > 0:
		if tree.Repeatable(earlier[arg-1]) {
			reached = earlier[arg-1]
		}
		earlier = earlier[:arg-1]
	}
	// Leaving a condition out only lets more rows through.
	for _, condition := range slices.Backward(earlier) {
		if tree.Repeatable(reached) && tree.Repeatable(condition) {
			reached = tree.Raw("CASE WHEN $1 THEN false ELSE $2 END", tree.Boolean, condition, reached)
		}
	}
	return reached
}

func guardJoins(e, reached tree.Expr) tree.Expr {
	return tree.Rewrite(e, func(e tree.Expr) tree.Expr {
		if !becomesJoin(e) {
			return nil
		}
		return guard{reached, tree.SetOf(tree.Uses(e)), canFail}.expr(e)
	})
}

// guard wraps the calls that use the outer row and can fail. Comparisons stay bare, for joins and pruning.
type guard struct {
	reached tree.Expr
	outer   tree.Set
	wraps   func(tree.Expr) bool
}

var cannotFail = []string{
	"=", "<>", "<", "<=", ">", ">=", tree.OpAnd, tree.OpOr, tree.OpNot, tree.OpIsNull, tree.OpIsNotNull, tree.OpIn, tree.OpInArray,
}

func canFail(e tree.Expr) bool {
	call, ok := e.(*tree.Call)
	return ok && !slices.Contains(cannotFail, call.Name)
}

func (g guard) rel(r tree.Rel) tree.Rel { return tree.Mapper{Rel: g.rel, Expr: g.expr}.Map(r) }

func (g guard) expr(e tree.Expr) tree.Expr {
	return tree.Rewrite(e, func(e tree.Expr) tree.Expr {
		if s, ok := e.(*tree.Subquery); ok {
			return &tree.Subquery{Kind: s.Kind, Rel: g.rel(s.Rel), Test: g.expr(s.Test), Of: s.Of}
		}
		if g.wraps(e) && g.outer.HasAny(tree.Uses(e)) {
			if same := tree.SameValue(e); same == nil || new(same.Of.Storage()).Size() > new(e.Type().Storage()).Size() {
				return tree.When(g.reached, e)
			}
		}
		return nil
	})
}
