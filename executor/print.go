package executor

import (
	"slices"
	"strconv"

	"splitql-proxy/executor/engine"
	"splitql-proxy/executor/reading"
	"splitql-proxy/executor/scan"
	"splitql-proxy/planner/print"
	"splitql-proxy/planner/tree"
)

// statementFor prints a pruned relation, and notes the pieces that it reads.
func (r *run) statementFor(rel tree.Rel) engine.Statement {
	var statement engine.Statement
	var bytes int64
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
		for _, piece := range s.Pieces {
			statement.Rows, bytes = statement.Rows+piece.Rows, bytes+piece.Bytes
		}
		request := r.scanRequest(s)
		request.Parts = r.pruner.Parts(s, enoughRows(rel, s))
		return r.reader.Relation(request, !copiesOut(rel))
	}})
	statement.Fetch = slices.Concat(r.reader.Cold[first:], r.fusedReads(rel)).Fetcher()
	statement.Small = r.mostRows(rel) <= smallResult
	statement.Unordered = !statement.Small && bytes >= minUnorderedBytes && inAnyOrder(rel)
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

func selectFrom(loan string, indexes []int) string {
	list := ""
	for _, index := range indexes {
		list += "c" + strconv.Itoa(index) + ", "
	}
	return "SELECT " + list + "true FROM " + loan
}
