package rewrite

import (
	"slices"

	"splitql-proxy/catalog"
	"splitql-proxy/planner/tree"
)

type nullFinder struct {
	snapshot func(*catalog.Table) *catalog.Snapshot
}

// relax sorts NULLs last by the columns in which the snapshots have none. PostgreSQL's DESC puts them
// first, and DuckDB then sorts each whole partition to find its top rows. It changes r, which must be a copy.
//
// The nullable side of an outer join has NULLs that no file holds, and so has a key of grouping sets.
func (n nullFinder) relax(r tree.Rel) tree.Rel {
	relax := func(keys []tree.SortKey, in tree.Rel) {
		for i, key := range keys {
			keys[i].NullsFirst = key.NullsFirst && !n.neverNull(key.Expr, in)
		}
	}
	switch r := r.(type) {
	case *tree.Sort:
		relax(r.Keys, r.In)
	case *tree.DistinctOn:
		relax(r.Keys, r.In)
	case *tree.Window:
		for _, f := range r.Funcs {
			relax(f.Over.Order, r.In)
		}
	}
	return r
}

// neverNull follows an output of r down to the scan that it comes from.
func (n nullFinder) neverNull(e tree.Expr, r tree.Rel) bool {
	c, ok := e.(*tree.Column)
	if !ok {
		return false
	}
	switch r := r.(type) {
	case *tree.Scan:
		i, snapshot := slices.Index(r.Columns, c), n.snapshot(r.Table)
		return i >= 0 && snapshot.Bounds != nil && snapshot.Remote == nil && snapshot.Memory == nil &&
			!slices.ContainsFunc(snapshot.Bounds(r.Indexes[i]).Nulls, func(nulls int64) bool { return nulls != 0 })
	case *tree.Project:
		return n.neverNull(tree.Definitions(r.Items)[c], r.In)
	case *tree.Aggregate:
		return n.neverNull(tree.Definitions(tree.WholeGroupItems(r))[c], r.In)
	case *tree.OuterJoin:
		return !r.Full && n.neverNull(c, r.Left)
	case *tree.Filter, *tree.Join, *tree.Sort, *tree.Window, *tree.DistinctOn, *tree.Unnest:
		return slices.ContainsFunc(tree.Inputs(r), func(in tree.Rel) bool { return n.neverNull(c, in) })
	}
	return false
}
