package regress

import (
	"regexp"
	"testing"

	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/reflect/protopath"
	"google.golang.org/protobuf/reflect/protorange"
	"google.golang.org/protobuf/reflect/protoreflect"

	"splitql-proxy/e2e/harness"
)

// settled is how much of an answer SQL determines.
type settled int

const (
	columnsOnly settled = iota
	rowCount
	rowSet
	rowOrder
)

// leftOpen lists the queries whose answers SQL leaves open in a way that howSettled cannot find.
var leftOpen = []struct {
	pattern *regexp.Regexp
	level   settled
}{
	// Which rows a seed chooses.
	{regexp.MustCompile(`(?i)TABLESAMPLE \w+ \(\d\d?(\.\d+)?\) REPEATABLE`), columnsOnly},
	// The order in which an aggregate sees the join of two series.
	{regexp.MustCompile(`(?s)_agg\(q\).*generate_series\(1,2\) x,\s+generate_series`), rowCount},
	// The order within an unsorted partition of VALUES.
	{regexp.MustCompile(`(?s)JSON_ARRAYAGG.*OVER \(PARTITION BY [^)]*% 2\)`), rowCount},
	// Which row DISTINCT ON keeps, with no ORDER BY.
	{regexp.MustCompile(`(?s)DISTINCT ON \(g\).*AS t\(a, b\)$`), rowCount},
	// Which of two peers is the first in a frame, where reversing the tables does not swap them.
	{regexp.MustCompile(`(?s)first_value.*order by (x \w+ nulls \w+|f_\w+ desc) range`), rowCount},
}

// settledPart lowers what howSettled found by what it cannot find.
func (q *query) settledPart() settled {
	if q.Settled == rowCount && choosesForEachRow(q.SQL) {
		// The choice shows in the answer, and reversing the tables changed it for all rows alike.
		return columnsOnly
	}
	return min(q.Settled, settledAtMost(q.SQL))
}

// choosesForEachRow reports whether a LATERAL subquery has a LIMIT but no order. It may pick other rows each time it runs.
func choosesForEachRow(sql string) (found bool) {
	tree, err := pg.Parse(sql)
	if err != nil {
		return false
	}
	_ = protorange.Range(tree.ProtoReflect(), func(path protopath.Values) error {
		if message, ok := path.Index(-1).Value.Interface().(protoreflect.Message); ok {
			from, _ := message.Interface().(*pg.RangeSubselect)
			inner := from.GetSubquery().GetSelectStmt()
			found = found || from.GetLateral() && inner.GetLimitCount() != nil && len(inner.GetSortClause()) == 0
		}
		return nil
	})
	return found
}

func settledAtMost(sql string) settled {
	for _, open := range leftOpen {
		if open.pattern.MatchString(sql) {
			return open.level
		}
	}
	return rowOrder
}

// howSettled finds what SQL leaves open by asking again, with the tables' rows reversed and with ties broken both ways.
func howSettled(t *testing.T, q *query, tables *mirror) settled {
	others := []harness.Result{tables.ask(t, reversed(q.Schemas), q.SQL)}
	level := rowSet
	for _, direction := range []pg.SortByDir{pg.SortByDir_SORTBY_ASC, pg.SortByDir_SORTBY_DESC} {
		if sql, sorted := breakTies(q.SQL, len(q.Answer.Names), direction); sorted {
			level = rowOrder
			if other := tables.ask(t, q.Schemas, sql); other.Err == nil {
				others = append(others, other)
			}
		}
	}
	for _, other := range others {
		for level > columnsOnly && level.diff(other, q.Answer) != "" {
			level--
		}
	}
	return level
}

// diff compares two answers as far as they are settled.
func (s settled) diff(got, want harness.Result) string {
	if s == columnsOnly || s == rowCount && len(got.Rows) == len(want.Rows) {
		got.Rows, want.Rows = nil, nil
	}
	return harness.Diff(got, want, s == rowOrder)
}

// breakTies adds every output column to a query's ORDER BY, if it has one.
func breakTies(sql string, columns int, direction pg.SortByDir) (string, bool) {
	tree, err := pg.Parse(sql)
	if err != nil || len(tree.Stmts[0].Stmt.GetSelectStmt().GetSortClause()) == 0 {
		return "", false
	}
	stmt := tree.Stmts[0].Stmt.GetSelectStmt()
	for i := range columns {
		stmt.SortClause = append(stmt.SortClause, pg.MakeSortByNode(pg.MakeAConstIntNode(int64(i+1), -1), direction, pg.SortByNulls_SORTBY_NULLS_DEFAULT, -1))
	}
	sql, err = pg.Deparse(tree)
	return sql, err == nil
}
