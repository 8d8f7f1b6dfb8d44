package rewrite

import (
	"slices"

	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/internal/vector"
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
	var guarded, tests []tree.Expr
	for _, operand := range operands {
		e := guardConnectives(operand, selects)
		if len(tests) > 0 && len(guarded) < maxGuarded && (!selects || tree.Contains(becomesJoin, operand)) && tree.Contains(isRisky, operand) {
			e = guard{undecided(connective, tests, selects), tree.SetOf(tree.Uses(operand)), isRisky}.expr(e)
		}
		if guarded = append(guarded, e); tree.Repeatable(e) {
			tests = append(tests, e)
		}
	}
	return guarded
}

// Planning would take seconds without bounds on how many operands are guarded, and by how many others.
const (
	maxGuarded = 32
	maxGuards  = 8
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
		reached = tree.Raw("CASE WHEN $1 THEN false ELSE $2 END", tree.Boolean, e, reached)
	}
	return reached
}

// riskyCalls fail on ordinary values, such as 0, and so are often written behind a test.
var riskyCalls = []string{
	"ln", "log", "log10", "sqrt", "pow", "power", "^", "to_date", "to_number", "make_date", "make_time",
	"json_array_length", "jsonb_array_length",
}

func isRisky(e tree.Expr) bool {
	call, ok := e.(*tree.Call)
	if !ok {
		return false
	}
	switch call.Name {
	case "to_timestamp":
		return len(call.Args) == 2
	case "substr", "substring":
		return len(call.Args) == 3 && !tree.Uniform(call.Args[2])
	case "/", "%", "mod", "div":
		return !tree.Uniform(call.Args[1])
	case tree.OpCast:
		to := call.Of
		return call.Args[0].Type().Storage().Kind == vector.Text && (to.IsArray() || to.Info().Category != pgtypes.StringCategory)
	}
	return slices.Contains(riskyCalls, call.Name)
}
