package rewrite

import (
	"slices"

	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/planner/dialect"
	"splitql-proxy/planner/interval"
	"splitql-proxy/planner/tree"
)

// cheaperCalls lightens the calls of an aggregate, and leaves out those whose values are known.
func (n arithmetic) cheaperCalls(r tree.Rel) tree.Rel {
	return withCalls(r, func(f tree.Func, agg *tree.Aggregate) tree.Expr {
		f = n.unguarded(f)
		if value := fromCorrelation(f, agg); value != nil {
			return value
		}
		switch arg, _ := first(f.Args).(*tree.Call); {
		case arg == nil:
		case f.Name == "bool_or" && arg.Name == tree.OpIsInfinite && n.finite(arg.Args[0]):
			return tree.Bool(false)
		case arg.Name == dialect.RestPart && n.fitsInnerLimbs(arg.Args[0]):
			return tree.Null(pgtypes.Of(pgtypes.Text))
		case arg.Name == dialect.OuterLimbPart && n.fitsInnerLimbs(arg.Args[0]), arg.Name == dialect.OpHalvesProduct && n.isZero(arg):
			return tree.Raw("0::HUGEINT", pgtypes.Type{})
		case arg.Name == dialect.OpHalvesProduct:
			f.Args = []tree.Expr{arg.WithArgs(tree.Each(arg.Args, n.withoutHalving)...)}
		case f.Name == "quantile_cont" && n.isSmallIntegerAsDouble(arg), f.Name == "count" && arg.Name == dialect.OpSeconds:
			f.Args = append([]tree.Expr{arg.Args[0]}, f.Args[1:]...)
		case f.Name == "sum" && arg.Name == dialect.OpSeconds:
			f.Args = arg.Args
			return tree.Raw(dialect.Seconds(widestDigits), pgtypes.Type{}, addCall(agg, f))
		}
		agg.Funcs = append(agg.Funcs, f)
		return nil
	})
}

// addCall returns a new column for a call, or that of an earlier one that is the same.
func addCall(agg *tree.Aggregate, f tree.Func) *tree.Column {
	if i := slices.IndexFunc(agg.Funcs, f.Same); i >= 0 {
		return agg.Funcs[i].Column
	}
	f.Column = &tree.Column{Name: f.Name}
	agg.Funcs = append(agg.Funcs, f)
	return f.Column
}

// unguarded evaluates an argument that never fails for the rows that FILTER drops too. That spares a CASE.
func (n arithmetic) unguarded(f tree.Func) tree.Func {
	guard, ok := first(f.Args).(*tree.Call)
	if ok && guard.Name == tree.OpWhen && tree.Equal(guard.Args[0], f.Filter) && !f.Distinct && len(f.Order) == 0 && n.NeverFails(guard.Args[1]) {
		f.Args = append([]tree.Expr{guard.Args[1]}, f.Args[1:]...)
	}
	return f
}

// fromCorrelation takes a sum of a regression from the state of DuckDB's corr, which keeps them all in one pass.
func fromCorrelation(f tree.Func, agg *tree.Aggregate) tree.Expr {
	template := dialect.InCorrelation(f.Name)
	if template == "" || f.State || f.Distinct {
		return nil
	}
	f.Name, f.State = "corr", true
	return tree.Raw(template, pgtypes.Of(pgtypes.Float8), addCall(agg, f))
}

// isSmallIntegerAsDouble finds the doubles that may as well be compared as integers, which is faster.
func (n arithmetic) isSmallIntegerAsDouble(cast *tree.Call) bool {
	const wholeInDouble = 1 << 52
	return cast.Name == tree.OpCast && cast.Of.OID == pgtypes.Float8 && interval.IsInteger(cast.Args[0].Type()) && n.magnitude(cast.Args[0]) < wholeInDouble
}

// fitsInnerLimbs reports whether a term is a quotient with at most 18 digits before its point and 36 after it.
func (n arithmetic) fitsInnerLimbs(term tree.Expr) bool {
	// The smaller a quotient is, the more digits it is given.
	const least, greatest = 1e-11, 1e17
	quotient, ok := isQuotient(term)
	if !ok || slices.ContainsFunc(quotient.Args, func(arg tree.Expr) bool { return arg.Type().Precision == 0 || arg.Type().Scale > narrowDigits }) {
		return false
	}
	return n.magnitude(quotient) < greatest && min(1, n.Of(quotient.Args[0]).Least)/n.magnitude(quotient.Args[1]) > least
}

// isHalfOfSmall reports whether e takes the named half of a bigint that is all in its lower one.
func (n arithmetic) isHalfOfSmall(e tree.Expr, half string) bool {
	call, ok := e.(*tree.Call)
	return ok && call.Name == half && n.Of(call.Args[0]).Inside(interval.Interval{Low: -1 << 31, High: 1 << 31})
}

func (n arithmetic) isZero(product *tree.Call) bool {
	for _, factor := range product.Args {
		if n.isHalfOfSmall(factor, dialect.OpHighHalf) {
			return true
		}
	}
	return false
}

func (n arithmetic) withoutHalving(factor tree.Expr) tree.Expr {
	if n.isHalfOfSmall(factor, dialect.OpLowHalf) {
		return factor.(*tree.Call).Args[0]
	}
	return factor
}

// staysFinite lists the calls that fail rather than make an infinity of finite arguments.
var staysFinite = []string{
	"+", "-", "*", "/", "^", "abs", "sqrt", "exp", "ln", "log", "log10", "pow", "power", "round", "floor", "ceil", "ceiling",
	tree.OpCast, tree.OpCase, tree.OpCoalesce, tree.OpWhen, tree.OpNullIf,
}

// finite reports whether e is never infinite.
func (n arithmetic) finite(e tree.Expr) bool {
	if constant, ok := e.(*tree.Const); ok && constant.IsNull() || e.Type().OID == pgtypes.Bool || n.Of(e).Known() {
		return true
	}
	call, ok := e.(*tree.Call)
	return ok && slices.Contains(staysFinite, call.Name) && !slices.ContainsFunc(call.Args, func(arg tree.Expr) bool { return !n.finite(arg) })
}
