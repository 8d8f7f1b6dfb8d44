package reuse

import (
	"slices"

	"splitql-proxy/planner/aggregate"
	"splitql-proxy/planner/tree"
)

// maxCases bounds the cases that one aggregate is taken apart into.
const maxCases = 16

// casesOf takes an aggregate apart at its FILTER, or else at the first CASE in its argument. It returns the conditions, and
// the aggregate of the rows for which each is the first to hold. One more, for all other rows, follows unless it is a FILTER.
//
//	sum(2 * CASE WHEN a THEN x ELSE y END)   →   a: sum(2 * x), else sum(2 * y)
func casesOf(f tree.Func) (conditions []tree.Expr, cases []tree.Func) {
	if aggregate.Of(f).Merge == "" || f.State || tree.IsVolatile(f.Args...) || tree.HasSubquery(f.Args...) {
		return nil, nil
	}
	if filter := f.Filter; filter != nil {
		f.Filter = nil
		f.Args = tree.Each(f.Args, func(arg tree.Expr) tree.Expr { return unguarded(arg, filter) })
		return []tree.Expr{filter}, []tree.Func{f}
	}
	if len(f.Args) != 1 {
		return nil, nil
	}
	choice := firstChoice(f.Args[0])
	if choice == nil {
		return nil, nil
	}
	conditions, values := choice.Args[:1], []tree.Expr{choice.Args[1], tree.Null(choice.Of)}
	if arms := len(choice.Args) / 2; choice.Name == tree.OpCase {
		conditions, values = choice.Args[arms+1:], slices.Concat(choice.Args[1:arms+1], choice.Args[:1])
	}
	arg := f.Args[0]
	for _, value := range values {
		f.Args = []tree.Expr{tree.Rewrite(arg, func(e tree.Expr) tree.Expr {
			if e == tree.Expr(choice) {
				return value
			}
			return nil
		})}
		cases = append(cases, f)
	}
	return conditions, cases
}

// unguarded drops the tests by which a FILTER keeps its aggregate's argument from failing on other rows.
func unguarded(arg, filter tree.Expr) tree.Expr {
	return tree.Rewrite(arg, func(e tree.Expr) tree.Expr {
		if when, ok := e.(*tree.Call); ok && when.Name == tree.OpWhen && tree.Equal(when.Args[0], filter) {
			return unguarded(when.Args[1], filter)
		}
		return nil
	})
}

func firstChoice(e tree.Expr) *tree.Call {
	call, ok := e.(*tree.Call)
	if !ok {
		return nil
	}
	if (call.Name == tree.OpCase || call.Name == tree.OpWhen) && call.Of.Supported() {
		return call
	}
	for _, arg := range call.Args {
		if choice := firstChoice(arg); choice != nil {
			return choice
		}
	}
	return nil
}

// isAlwaysNull reports whether an aggregate that ignores NULLs is given nothing else.
func isAlwaysNull(f tree.Func) bool {
	var null func(tree.Expr) bool
	null = func(e tree.Expr) bool {
		switch e := e.(type) {
		case *tree.Const:
			return e.IsNull()
		case *tree.Call:
			return e.Strict && slices.ContainsFunc(e.Args, null)
		}
		return false
	}
	return aggregate.Of(f).Merge != "" && len(f.Args) == 1 && null(f.Args[0])
}
