package rewrite

import (
	"slices"

	"splitql-proxy/planner/tree"
)

// SQL promises no order for the rows of a sorted subquery or of unnest, but PostgreSQL keeps it and
// people rely on that. DuckDB and fragments do not, so whatever can observe it is given its keys.

// keepOrder sorts a result again if DuckDB's joins for subqueries would shuffle its sorted rows.
func keepOrder(root tree.Rel) tree.Rel {
	in, keys := tree.ExposeOrder(root)
	for r := root; len(keys) > 0 && !tree.IsOneRow(r); r = tree.Inputs(r)[0] {
		switch r.(type) {
		case *tree.Sort, *tree.Window:
			return root
		}
		if tree.HasSubquery(tree.OwnExprs(r)...) {
			return tree.Select(&tree.Sort{In: unsorted(in), Keys: keys}, root.Outputs())
		}
	}
	return root
}

// useOrder hands the order of each operator's input to the operator.
//
//	SELECT x FROM unnest(a) x LIMIT 1   →   … WITH ORDINALITY ORDER BY ordinality LIMIT 1
func useOrder(r tree.Rel) tree.Rel {
	switch r := tree.MapChildren(r, useOrder).(type) {
	case *tree.Aggregate:
		return orderAggregate(r)
	case *tree.Window:
		return orderWindow(r)
	case *tree.Sort:
		expose := tree.ExposeTies
		if len(r.Keys) == 0 {
			expose = tree.ExposeOrder
		}
		if in, keys := expose(r.In); len(keys) > 0 && !r.WithTies {
			return tree.Select(&tree.Sort{In: unsorted(in), Keys: thenBy(r.Keys, keys), Limit: r.Limit, Offset: r.Offset}, r.Outputs())
		}
		return r
	case *tree.DistinctOn:
		if in, keys := tree.ExposeTies(r.In); len(keys) > 0 {
			return tree.Select(&tree.DistinctOn{In: unsorted(in), On: r.On, Keys: thenBy(r.Keys, keys)}, r.Outputs())
		}
		return r
	default:
		return r
	}
}

// thenBy breaks the ties of some keys by others.
func thenBy(keys, more []tree.SortKey) []tree.SortKey {
	return slices.Concat(keys, slices.DeleteFunc(slices.Clone(more), func(key tree.SortKey) bool {
		return slices.ContainsFunc(keys, func(earlier tree.SortKey) bool { return tree.Equal(earlier.Expr, key.Expr) })
	}))
}

func orderAggregate(agg *tree.Aggregate) tree.Rel {
	collects := func(f tree.Func) bool {
		return (f.Name == "list" || f.Name == "string_agg") && len(f.Order) == 0 && !f.Distinct && !f.AnyOrder
	}
	if !slices.ContainsFunc(agg.Funcs, collects) {
		agg.In = unsorted(agg.In)
		return agg
	}
	in, keys := tree.Exposure{Ties: len(agg.Keys) > 0, Partitions: true}.Order(agg.In)
	for i, f := range agg.Funcs {
		if collects(f) {
			agg.Funcs[i].Order = keys
		}
	}
	agg.In = unsorted(in)
	return agg
}

// orderWindow leaves alone the functions that look at peers, which more keys would part.
func orderWindow(w *tree.Window) tree.Rel {
	countsRows := func(f tree.Func) bool {
		framed := f.Over.ByRows || f.Name == "first_value" && f.Over.IsDefault()
		return len(f.Over.Order) == 0 && (framed || slices.Contains([]string{"row_number", "lag", "lead", "ntile"}, f.Name))
	}
	in, keys := tree.Exposure{Partitions: true}.Order(w.In)
	if len(keys) == 0 || !slices.ContainsFunc(w.Funcs, countsRows) {
		return w
	}
	for _, f := range w.Funcs {
		if countsRows(f) {
			f.Over.Order = keys
		}
	}
	return tree.Select(&tree.Window{In: in, Funcs: w.Funcs}, w.Outputs())
}

// unsorted drops the sort that gives r its order, unless that has a limit.
func unsorted(r tree.Rel) tree.Rel {
	switch r := r.(type) {
	case *tree.Sort:
		if r.Limit == nil && r.Offset == nil {
			return r.In
		}
	case *tree.Project, *tree.Filter, *tree.Unnest:
		return tree.Mapper{Rel: unsorted}.Map(r)
	}
	return r
}
