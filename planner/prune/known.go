package prune

import (
	"slices"

	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/internal/pgvalue"
	"splitql-proxy/planner/aggregate"
	"splitql-proxy/planner/tree"
)

// Constant returns a test for "e has one value in the piece", and that value, which may be
// evaluated only where the test holds. Both are nil if no piece is likely to pass.
func (f *Facts) Constant(e tree.Expr) (holds, value tree.Expr) {
	if holds = f.constancy(e); holds == nil {
		return nil, nil
	}
	lows := map[*tree.Column]tree.Expr{}
	for _, c := range tree.Uses(e) {
		lows[c] = f.of(c, lowest)
	}
	value = tree.Substitute(e, lows)
	if needsTry(e) {
		holds = tree.When(holds, tree.Try(tree.Postfix(tree.OpIsNull, value)))
		return tree.Postfix(tree.OpIsNotNull, holds), value
	}
	return tree.Postfix(tree.OpIsTrue, holds), value
}

// needsTry reports whether e may fail on a statistic, which need not be the value of any row that reaches e.
// Such a failure should make one piece's answer unknown, not every piece's.
func needsTry(e tree.Expr) bool {
	return tree.Contains(tree.IsFallible, e) && tryOr(e, nil) != nil
}

// withinPeriod maps fields of a date to the longest period over which they stay the same.
var withinPeriod = map[string]string{
	"quarter": "quarter", "month": "month", "week": "week", "day": "day", "dow": "day", "isodow": "day", "doy": "day", "hour": "hour",
}

func (f *Facts) constancy(e tree.Expr) tree.Expr {
	if tree.IsFixed(e) {
		return tree.Bool(true)
	}
	switch e := e.(type) {
	case *tree.Column:
		if b := f.bounds(e); b != nil && slices.ContainsFunc(tree.Indexes(b.Min.Len), b.Constant) {
			return f.of(e, constant)
		}
	case *tree.Call:
		if e.Volatile || len(e.Args) > maxTerms {
			return nil
		}
		coarse := tree.Expr(e)
		if period := withinPeriod[fieldOf(e)]; period != "" && isInstant(e.Args[1].Type()) && (period != "hour" || f.zoneOf(e) == nil) {
			coarse, _ = f.ops.Function("date_trunc", &tree.Const{Value: pgvalue.OfText(pgtypes.Text, period)}, e.Args[1])
		}
		if r := f.rangeOf(coarse); r != nil && isInstant(tree.Uses(e)[0].Of) && f.bounds(tree.Uses(e)[0]).Clustered() {
			return tree.And(tree.Not(r.someNull), tree.Compare(r.low, "=", r.high))
		}
		if args := tree.Each(e.Args, f.constancy); !slices.Contains(args, nil) {
			return tree.And(args...)
		}
	}
	return nil
}

// Aggregate returns a test for "statistics give this aggregate over the whole piece", and its value.
// Both are nil if statistics never do.
func (f *Facts) Aggregate(call tree.Func) (holds, value tree.Expr) {
	known := aggregate.Of(call).Statistic
	if call.Filter != nil || call.Distinct || known == aggregate.NoStatistic {
		return nil, nil
	}
	rows := func() tree.Expr { return f.column(statistic{kind: rowCount}, pgtypes.Of(pgtypes.Int8)) }
	if known == aggregate.RowCount {
		return tree.Bool(true), rows()
	}
	if known == aggregate.ValueCount && tree.Uniform(call.Args[0]) {
		return tree.Postfix(tree.OpIsNotNull, call.Args[0]), rows()
	}
	c, _ := call.Args[0].(*tree.Column)
	if f.bounds(c) == nil {
		return nil, nil
	}
	if known == aggregate.ValueCount {
		return tree.Postfix(tree.OpIsNotNull, f.of(c, valueCount)), f.of(c, valueCount)
	}
	bound := lowest
	if known == aggregate.Maximum {
		bound = highest
	}
	return tree.Or(f.of(c, exact), tree.Not(f.of(c, someValue))), tree.When(f.of(c, someValue), f.of(c, bound))
}

// First returns the first value that a sort key can have in a piece, or NULL where that is
// unknown or a NULL may come first. It returns nil if statistics cannot tell.
func (f *Facts) First(key tree.SortKey) tree.Expr {
	r := f.rangeOf(key.Expr)
	if r == nil || r.someValue == nil || key.Expr.Type().OID == pgtypes.Interval {
		return nil
	}
	first := r.low
	if key.Descending {
		first = r.high
	}
	if key.NullsFirst {
		return tree.When(tree.Not(r.someNull), first)
	}
	return first
}
