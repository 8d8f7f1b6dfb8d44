package physical

import (
	"slices"

	"splitql-proxy/catalog"
	"splitql-proxy/planner/tree"
)

// CopiesOut reports whether a relation returns every row that it reads. Sending them then takes
// longer than decoding, and an export should not fill the cache.
func CopiesOut(rel tree.Rel) bool {
	switch rel := rel.(type) {
	case *tree.Scan:
		return len(rel.Where) == 0
	case *tree.Project:
		return CopiesOut(rel.In)
	case *tree.SetOp:
		return slices.ContainsFunc(rel.Inputs, CopiesOut)
	}
	return false
}

// oneBatch is the rows that even a stream holds at once, however wide they are.
const oneBatch = 2048

// Delivery says how a statement's rows leave DuckDB.
type Delivery struct {
	// Small is set for a result that is not worth streaming, and Unordered if the rows of a larger one may come in any order.
	Small, Unordered bool
}

// Deliver plans that for a pruned relation that reads so many bytes. held gives the size of a step that is in Go memory.
func (p *Planner) Deliver(rel tree.Rel, bytes int64, held func(*tree.Shared) (rows, bytes int64, ok bool)) Delivery {
	small := rowBound{p, held}.of(rel) <= p.SmallResult
	return Delivery{Small: small, Unordered: !small && bytes >= p.MinUnorderedBytes && inAnyOrder(rel)}
}

type rowBound struct {
	*Planner
	held func(*tree.Shared) (rows, bytes int64, ok bool)
}

// of bounds the rows of a pruned relation, where that is easy. A piece's raw rows can be of any width.
func (r rowBound) of(rel tree.Rel) int64 {
	switch rel := rel.(type) {
	case *tree.Read:
		if rows, bytes, ok := r.held(rel.Source); ok && bytes < r.SmallResult {
			return rows
		}
	case *tree.Values:
		return int64(len(rel.Rows))
	case *tree.Scan:
		if snapshot := r.Snapshot(rel.Table); snapshot.Bounds == nil {
			return snapshot.Rows
		}
		if rows := catalog.RowsOf(rel.Pieces); rows <= oneBatch {
			return rows
		}
	case *tree.Join, *tree.OuterJoin:
		// An outer join can add a row for each of either side's.
		rows := 1.0
		for _, in := range tree.Inputs(rel) {
			rows *= float64(r.of(in) + 1)
		}
		return int64(min(float64(r.SmallResult+1), rows))
	case *tree.Aggregate:
		if len(rel.Keys) == 0 && rel.Sets == nil {
			return 1
		}
		if scan, ok := rel.In.(*tree.Scan); ok && rel.Sets == nil && r.Snapshot(scan.Table).Bounds != nil {
			return catalog.RowsOf(scan.Pieces)
		}
		return min(r.SmallResult+1, r.of(rel.In)*int64(max(1, len(rel.Sets))))
	case *tree.Sort:
		if limit, ok := rel.Limit.(*tree.Const); ok && !rel.WithTies && limit.Int() <= oneBatch {
			return limit.Int()
		}
		return r.of(rel.In)
	case *tree.Project, *tree.Filter, *tree.Window, *tree.DistinctOn:
		return r.of(tree.Inputs(rel)[0])
	}
	return r.SmallResult + 1
}

// inAnyOrder reports whether a relation's rows are searched for, joined or grouped, so that nobody
// expects an order of them. Those of a sort, a list, a union or a plain export keep theirs.
func inAnyOrder(rel tree.Rel) bool {
	_, keys := tree.ExposeOrder(rel)
	takesFirstRows := slices.ContainsFunc(tree.Find[*tree.Sort](rel), func(sort *tree.Sort) bool { return len(sort.Keys) == 0 })
	return len(keys) == 0 && !takesFirstRows && computesRows(rel, false)
}

func computesRows(rel tree.Rel, filtered bool) bool {
	switch rel := rel.(type) {
	case *tree.Scan:
		return filtered || len(rel.Where) > 0
	case *tree.Project:
		return computesRows(rel.In, filtered)
	case *tree.Filter:
		return computesRows(rel.In, true)
	case *tree.Window:
		return filtered
	case *tree.SetOp:
		// The branches that pruning has made of one scan all have its columns.
		return !slices.ContainsFunc(rel.Inputs, func(in tree.Rel) bool { return !slices.Equal(in.Outputs(), rel.Columns) || !computesRows(in, filtered) })
	case *tree.Join, *tree.OuterJoin:
		// Rows that a lateral input expands into stay together, and in its order.
		return !slices.ContainsFunc(tree.Inputs(rel), func(in tree.Rel) bool { return !tree.SelfContained(in) })
	case *tree.Aggregate, *tree.DistinctOn:
		return true
	}
	return false
}

// EnoughRows returns n if a relation is any n rows of a scan, and otherwise 0.
func EnoughRows(rel tree.Rel, s *tree.Scan) (n int64) {
	for {
		switch r := rel.(type) {
		case *tree.Project:
			rel = r.In
		case *tree.Sort:
			limit, isConstant := r.Limit.(*tree.Const)
			if !isConstant || limit.Vector.IsNull(0) || r.Offset != nil || len(r.Keys) > 0 {
				return 0
			}
			rel, n = r.In, limit.Int()
		default:
			if rel != tree.Rel(s) {
				return 0
			}
			return n
		}
	}
}
