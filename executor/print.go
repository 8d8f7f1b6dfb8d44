package executor

import (
	"cmp"
	"slices"
	"strconv"
	"sync"

	"splitql-proxy/catalog"
	"splitql-proxy/executor/engine"
	"splitql-proxy/executor/reading"
	"splitql-proxy/executor/scan"
	"splitql-proxy/planner/print"
	"splitql-proxy/planner/prune"
	"splitql-proxy/planner/tree"
)

// statementFor prints a pruned relation, and notes the pieces that it reads.
func (r *run) statementFor(rel tree.Rel) engine.Statement {
	var statement engine.Statement
	var bytes int64
	first, links := len(r.reader.Cold), sync.OnceValue(func() map[*tree.Scan][]prune.Link { return prune.Links(rel) })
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
		if catalog.RowsOf(s.Pieces) >= scan.MinStatisticsRows {
			request.MostKeys = r.mostKeys(s, links()[s])
		}
		return r.reader.Relation(request, !copiesOut(rel))
	}})
	statement.Fetch = slices.Concat(r.reader.Cold[first:], r.fusedReads(rel)).Fetcher()
	statement.Small = r.mostRows(rel) <= smallResult
	statement.Unordered = !statement.Small && bytes >= minUnorderedBytes && inAnyOrder(rel)
	return statement
}

func (r *run) mostKeys(s *tree.Scan, links []prune.Link) map[int]int64 {
	most := map[int]int64{}
	for _, link := range links {
		if other, ok := link.Source.(*tree.Scan); ok {
			column, rows := s.Indexes[slices.Index(s.Columns, link.Column)], r.snapshot(other.Table).Rows
			most[column] = min(cmp.Or(most[column], rows), rows)
		}
	}
	return most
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
