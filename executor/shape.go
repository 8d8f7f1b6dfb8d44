package executor

import (
	"slices"

	"splitql-proxy/catalog"
	"splitql-proxy/planner/tree"
)

// copiesOut reports whether a relation returns every row that it reads. Sending them then takes
// longer than decoding, and an export should not fill the cache.
func copiesOut(rel tree.Rel) bool {
	switch rel := rel.(type) {
	case *tree.Scan:
		return len(rel.Where) == 0
	case *tree.Project:
		return copiesOut(rel.In)
	case *tree.SetOp:
		return slices.ContainsFunc(rel.Inputs, copiesOut)
	}
	return false
}

const (
	// smallResult is the most rows of a result that is not worth streaming.
	smallResult = 100_000
	// oneBatch is the rows that even a stream holds at once, however wide they are.
	oneBatch = 2048
	// minUnorderedBytes is the size from which PostgreSQL too scans in parallel, and gives up the rows' order.
	minUnorderedBytes = 8 << 20
)

// mostRows bounds the rows of a pruned relation, where that is easy. A piece's raw rows can be of any width.
func (r *run) mostRows(rel tree.Rel) int64 {
	switch rel := rel.(type) {
	case *tree.Read:
		if result := r.results[rel.Source]; result != nil && result.Bytes() < smallResult {
			return result.Rows()
		}
	case *tree.Values:
		return int64(len(rel.Rows))
	case *tree.Scan:
		if r.memory[rel.Table] != nil {
			return r.snapshot(rel.Table).Rows
		}
		if rows := catalog.RowsOf(rel.Pieces); rows <= oneBatch {
			return rows
		}
	case *tree.Join, *tree.OuterJoin:
		// An outer join can add a row for each of either side's.
		rows := int64(1)
		for _, in := range tree.Inputs(rel) {
			rows = min(smallResult+1, rows*(r.mostRows(in)+1))
		}
		return rows
	case *tree.Aggregate:
		if len(rel.Keys) == 0 && rel.Sets == nil {
			return 1
		}
		if scan, ok := rel.In.(*tree.Scan); ok && rel.Sets == nil && r.memory[scan.Table] == nil {
			return catalog.RowsOf(scan.Pieces)
		}
		return min(smallResult+1, r.mostRows(rel.In)*int64(max(1, len(rel.Sets))))
	case *tree.Sort:
		if limit, ok := rel.Limit.(*tree.Const); ok && !rel.WithTies && limit.Int() <= oneBatch {
			return limit.Int()
		}
		return r.mostRows(rel.In)
	case *tree.Project, *tree.Filter, *tree.Window, *tree.DistinctOn:
		return r.mostRows(tree.Inputs(rel)[0])
	}
	return smallResult + 1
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
