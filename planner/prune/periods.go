package prune

import (
	"slices"

	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/planner/tree"
)

// compared returns a comparison, or a condition that statistics know nothing of.
func (f *Facts) compared(a tree.Expr, symbol string, b tree.Expr) tree.Expr {
	if test, err := f.ops.Operator(symbol, a, b); err == nil {
		return test
	}
	return &tree.Column{Of: tree.Boolean}
}

// overlap needs an end of each period to be at or after one of the other's. Either period may be given backwards.
func (f *Facts) overlap(call *tree.Call) outcomes {
	ends := slices.Clone(call.Args)
	for i := 1; i < len(ends); i += 2 {
		if ends[i].Type().OID == pgtypes.Interval {
			end, err := f.ops.Operator("+", ends[i-1], ends[i])
			if err != nil {
				return outcomes{}
			}
			ends[i] = end
		}
	}
	some := func(symbol string) tree.Expr {
		return tree.Or(f.compared(ends[0], symbol, ends[2]), f.compared(ends[0], symbol, ends[3]), f.compared(ends[1], symbol, ends[2]), f.compared(ends[1], symbol, ends[3]))
	}
	f.transformed = true
	return outcomes{isTrue: f.outcomesOf(tree.And(some("<="), some(">="))).isTrue}
}

// containment covers a value in a range that is not built in place, as a parameter is. A NULL end is none.
func (f *Facts) containment(call *tree.Call) outcomes {
	within, value := call.Args[0], call.Args[1]
	if call.Name == "<@" {
		within, value = value, within
	}
	if !tree.IsFixed(within) || !isInstant(value.Type()) && !isExactNumber(value.Type()) {
		return outcomes{}
	}
	lower, lowerErr := f.ops.Function("lower", within)
	upper, upperErr := f.ops.Function("upper", within)
	if lowerErr != nil || upperErr != nil {
		return outcomes{}
	}
	reaches := func(symbol string, end tree.Expr) tree.Expr {
		return tree.Or(tree.Postfix(tree.OpIsNull, end), f.compared(value, symbol, end))
	}
	f.transformed = true
	return outcomes{isTrue: f.outcomesOf(tree.And(reaches(">=", lower), reaches("<=", upper))).isTrue}
}

// checked keeps every piece if a check that is the same for all rows fails, so that the error is raised.
func (f *Facts) checked(call *tree.Call) outcomes {
	o := f.outcomesOf(call.Args[0])
	for _, fails := range call.Args[1:] {
		if tree.IsFixed(fails) {
			fails = tree.Postfix(tree.OpIsTrue, fails)
			o.isTrue, o.isNull = anyOf(o.isTrue, fails), anyOf(o.isNull, fails)
		} else {
			o.isNull = anyOf(o.isNull, f.outcomesOf(fails).isTrue)
		}
	}
	f.transformed = true
	return o
}
