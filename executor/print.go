package executor

import (
	"slices"
	"strconv"

	"splitql-proxy/catalog"
	"splitql-proxy/executor/engine"
	"splitql-proxy/executor/reading"
	"splitql-proxy/executor/scan"
	"splitql-proxy/planner/print"
	"splitql-proxy/planner/tree"
)

// statementFor prints a pruned relation, and notes the pieces that it reads.
func (r *run) statementFor(rel tree.Rel) engine.Statement {
	var statement engine.Statement
	first := len(r.reader.Cold)
	for _, read := range tree.Find[*tree.Read](rel) {
		if result := r.results[read.Source]; result != nil {
			statement.Rows += result.Rows()
		}
	}
	statement.SQL = print.Query(rel, print.Sources{Computed: r.relations, Scan: func(s *tree.Scan) string {
		if loan := r.memory[s.Table]; loan != nil {
			return selectFrom(loan.SQL(), s.Indexes)
		}
		statement.Rows += catalog.RowsOf(s.Pieces)
		request := r.scanRequest(s)
		request.Parts = r.pruner.Parts(s, enoughRows(rel, s))
		return r.reader.Relation(request, !copiesOut(rel))
	}})
	statement.Fetch = slices.Concat(r.reader.Cold[first:], r.fusedReads(rel)).Fetcher()
	statement.Small = r.mostRows(rel) <= smallResult
	return statement
}

// enoughRows returns n if a relation is any n rows of a scan, and otherwise 0.
func enoughRows(rel tree.Rel, s *tree.Scan) (n int64) {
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

// fusedReads returns what the fused steps below rel read.
func (r *run) fusedReads(rel tree.Rel) (reads reading.Set) {
	if len(r.fused) > 0 {
		for _, step := range tree.Sources(rel) {
			reads = append(reads, r.fused[step]...)
		}
	}
	return reads
}

func (r *run) scanRequest(s *tree.Scan) scan.Request {
	request := scan.Request{Snapshot: r.snapshot(s.Table), Pieces: s.Pieces, Columns: s.Indexes}
	if request.Ordinal = slices.Contains(s.Indexes, tree.PieceIndex); request.Ordinal {
		request.Columns = s.Indexes[:len(s.Indexes)-1]
	}
	return request
}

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

// smallResult is the most rows of a result that is not worth streaming.
const smallResult = 100_000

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
	case *tree.Project, *tree.Filter, *tree.Sort, *tree.Window, *tree.DistinctOn:
		return r.mostRows(tree.Inputs(rel)[0])
	}
	return smallResult + 1
}

func selectFrom(loan string, indexes []int) string {
	list := ""
	for _, index := range indexes {
		list += "c" + strconv.Itoa(index) + ", "
	}
	return "SELECT " + list + "true FROM " + loan
}
