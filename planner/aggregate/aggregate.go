// Package aggregate is the one table of what is known about DuckDB's aggregates: how each is
// computed in parts and merged, what file statistics say of it, and what a SQL source can do for it.
//
// An aggregate that is not listed can still be split, by gathering its arguments.
package aggregate

import (
	"strings"

	"splitql-proxy/catalog"
	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/internal/vector"
	"splitql-proxy/planner/tree"
)

// Entry describes one aggregate.
type Entry struct {
	// Merge is the aggregate that combines its results over parts of the rows. What that returns can be merged again.
	Merge string
	// State is set if a part's result is DuckDB's state instead. DuckDB combines variances from
	// means and squared deviations, so that large values do not cancel.
	State bool
	// Counts is set if its value is a bigint that is 0, not NULL, over no rows.
	Counts bool
	// IgnoresDuplicates is set if DISTINCT makes no difference to it.
	IgnoresDuplicates bool
	// DependsOnOrder is set if the order in which rows arrive can change its value.
	DependsOnOrder bool
	// ConstantLast is set if its last argument is a constant that DuckDB wants to see.
	ConstantLast bool
	// ByRank is set if it can be found from how often each value occurs.
	ByRank bool
	// Statistic is what gives its value over a whole piece, if anything.
	Statistic Statistic
	// AtSource is the total that another database can compute in its place, if any.
	AtSource catalog.Operation
}

// Statistic names something that a piece's footer tells about a column.
type Statistic int

// The statistics.
const (
	NoStatistic Statistic = iota
	RowCount
	ValueCount
	Minimum
	Maximum
)

// CountRows is the name of count(*).
const CountRows = "count_star"

// sketch is the one aggregate with a state whose arguments are not doubles.
const sketch = "approx_count_distinct"

var table = map[string]Entry{
	CountRows: {Merge: "sum", Counts: true, Statistic: RowCount, AtSource: catalog.Count},
	"count":   {Merge: "sum", Counts: true, Statistic: ValueCount, AtSource: catalog.Count},
	"sum":     {Merge: "sum", AtSource: catalog.Sum},
	"min":     {Merge: "min", IgnoresDuplicates: true, Statistic: Minimum, AtSource: catalog.Min},
	"max":     {Merge: "max", IgnoresDuplicates: true, Statistic: Maximum, AtSource: catalog.Max},

	"bool_and": {Merge: "bool_and", IgnoresDuplicates: true},
	"bool_or":  {Merge: "bool_or", IgnoresDuplicates: true},
	"bit_and":  {Merge: "bit_and", IgnoresDuplicates: true},
	"bit_or":   {Merge: "bit_or", IgnoresDuplicates: true},
	"bit_xor":  {Merge: "bit_xor"},

	sketch:       {State: true, Counts: true, IgnoresDuplicates: true},
	"regr_count": {State: true, Counts: true},

	"var_pop": {State: true}, "var_samp": {State: true}, "stddev_pop": {State: true}, "stddev_samp": {State: true},
	"covar_pop": {State: true}, "covar_samp": {State: true}, "corr": {State: true},
	"regr_avgx": {State: true}, "regr_avgy": {State: true}, "regr_intercept": {State: true}, "regr_slope": {State: true},
	"regr_r2": {State: true}, "regr_sxx": {State: true}, "regr_sxy": {State: true}, "regr_syy": {State: true},

	"mode":          {ByRank: true},
	"quantile_cont": {ByRank: true, ConstantLast: true},
	"quantile_disc": {ByRank: true, ConstantLast: true},

	"string_agg": {DependsOnOrder: true, ConstantLast: true},
	"list":       {DependsOnOrder: true},
	"first":      {DependsOnOrder: true},
	"any_value":  {DependsOnOrder: true},
	"arg_min":    {DependsOnOrder: true},
	"arg_max":    {DependsOnOrder: true},
}

// Of returns what is known about a call's aggregate.
func Of(f tree.Func) Entry { return table[f.Name] }

// Partial returns the call that gives f's result over a part of the rows, or false if parts cannot be merged.
func Partial(f tree.Func) (partial tree.Func, ok bool) {
	entry := Of(f)
	partial = f
	partial.Column = nil
	switch {
	case f.Distinct && !entry.IgnoresDuplicates:
		return partial, false
	case entry.State:
		partial.Distinct, partial.State = false, true
		// Merging a sketch needs its argument's storage, which an intermediate value does not tell.
		return partial, f.Name != sketch || f.Args[0].Type().OID != 0
	}
	partial.Distinct, partial.Order = false, nil
	return partial, entry.Merge != "" || f.AnyOrder
}

// Merge returns the call that combines a column of a partial's results.
func Merge(partial tree.Func, results tree.Expr) tree.Func {
	switch {
	case partial.AnyOrder:
		return tree.Func{Name: partial.Name, Args: []tree.Expr{results, partial.Args[1]}, AnyOrder: true}
	case !partial.State:
		return tree.Func{Name: Of(partial).Merge, Args: []tree.Expr{results}}
	}
	types := tree.Each(partial.Args, func(arg tree.Expr) string {
		if partial.Name == sketch {
			return vector.Quote(arg.Type().Storage().String())
		}
		return "'DOUBLE'"
	})
	state := "to_aggregate_state($1, '" + partial.Name + "', [" + strings.Join(types, ", ") + "])"
	return tree.Func{Name: "combine_aggr", Args: []tree.Expr{tree.Raw(state, pgtypes.Type{}, results)}}
}

// RollUp returns the template that gives a Merge's result the type of the partial, so that it can be merged again.
func RollUp(partial tree.Func) string {
	if Of(partial).Counts && !partial.State {
		return "$1::BIGINT"
	}
	return "$1"
}

// Final returns the template that makes the aggregate's value of a Merge's result.
func Final(partial tree.Func) string {
	switch counts := Of(partial).Counts; {
	case partial.State && counts:
		return "coalesce(finalize($1), 0)"
	case partial.State && (partial.Name == "regr_sxx" || partial.Name == "regr_syy"):
		// finalize gives 0 for a single value, even if that is not finite.
		const state = "($1::STRUCT(count UBIGINT, var_pop STRUCT(count UBIGINT, mean DOUBLE, dsquared DOUBLE)))"
		return "CASE WHEN " + state + "['count'] > 0 THEN " + state + "['var_pop']['dsquared'] END"
	case partial.State:
		return "finalize($1)"
	case counts:
		return "coalesce($1, 0)::BIGINT"
	}
	return "$1"
}

// FromStatistics reports whether all of an aggregate's calls are of kinds that statistics can answer.
func FromStatistics(agg *tree.Aggregate) bool {
	for _, f := range agg.Funcs {
		if f.Filter != nil || f.Distinct || Of(f).Statistic == NoStatistic {
			return false
		}
	}
	return agg.Sets == nil
}
