package planner_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"
	"testing"
	"time"

	"splitql-proxy/catalog"
	"splitql-proxy/catalog/manifest"
	"splitql-proxy/internal/pgerr"
	"splitql-proxy/planner"
	"splitql-proxy/planner/print"
	"splitql-proxy/planner/tree"
)

func fuzzTable(t testing.TB) *catalog.Snapshot {
	tables, err := manifest.Read(strings.NewReader(`{"tables": [{"name": "t",
		"columns": [{"name": "i", "type": "integer"}, {"name": "n", "type": "numeric(12,2)"}, {"name": "f", "type": "float8"},
			{"name": "s", "type": "text"}, {"name": "ts", "type": "timestamptz"}, {"name": "b", "type": "boolean"},
			{"name": "a", "type": "integer[]"}, {"name": "j", "type": "jsonb"}],
		"files": [{"path": "1.parquet", "rows": 500}, {"path": "2.parquet", "rows": 700}]}]}`), planner.TypeOf)
	if err != nil {
		t.Fatal(err)
	}
	table, _ := tables.Snapshot(context.Background(), "public", "t")
	return table
}

// planAndPrint takes a statement through every phase, and returns the bytes that this allocated.
func planAndPrint(table *catalog.Snapshot, sql string) (allocated uint64, err error) {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	plan, err := planner.Split(sql, planner.NewSession(time.Unix(1e9, 0)), table)
	if err == nil {
		sources := print.Sources{Scan: func(*tree.Scan) string { return "FROM t" }, Computed: map[*tree.Shared]string{}}
		for _, step := range plan.Steps {
			print.Query(step.Rel, sources)
			sources.Computed[step] = "step"
		}
		print.Query(plan.Root, sources)
	}
	runtime.ReadMemStats(&after)
	return after.TotalAlloc - before.TotalAlloc, err
}

// nesting is a construct that can hold itself. In wrap, @ is the level below and # the level's number.
type nesting struct{ statement, wrap, leaf string }

func (n nesting) sql(depth int) string {
	inner := n.leaf
	for level := range depth {
		inner = strings.NewReplacer("@", inner, "#", fmt.Sprint(level+1), "^", fmt.Sprint(level)).Replace(n.wrap)
	}
	return strings.Replace(n.statement, "@", inner, 1)
}

func nestings() []nesting {
	var all []nesting
	for leaf, wraps := range map[string][]string{
		"i": {
			"(@ + #)", "(@ / #)", "(@ % #)", "abs(@)", "(@ << 1)", "nullif(@, #)", "coalesce(@, #)", "greatest(@, #)", "CASE @ WHEN 1 THEN 2 WHEN 3 THEN 4 END",
			"(@ BETWEEN 1 AND #)::int", "(@ BETWEEN SYMMETRIC i AND #)::int", "(# BETWEEN SYMMETRIC @ AND i)::int", "(@ IN (i, i + 1, 3))::int", "(@ = ANY (a))::int", "(@ > ALL (a))::int", "a[@]",
			"(SELECT @)", "(SELECT @ + i FROM t u# LIMIT 1)", "(SELECT max(u#.i) FROM t u# WHERE u#.i > @)", "(@ IN (SELECT i FROM t))::int", "(@ < ALL (SELECT i FROM t))::int",
			"(i NOT IN (SELECT @ FROM t))::int", "((@, i) < (1, 2))::int", "((@, i) IN ((1, 2), (3, 4)))::int", "(ROW(@, 1)).f1", "(ROW(@, 1) IS NULL)::int",
			"(@ IS DISTINCT FROM #)::int", "width_bucket(@, 1, 9, 3)", "gcd(@, #)", "length((@)::text)", "((SELECT @) BETWEEN 1 AND 2)::int", "nullif((SELECT @), 1)",
			"abs((SELECT @ / i))", "((SELECT i) % @)", "(ARRAY(SELECT @))[1]", "(SELECT @ AS x GROUP BY x ORDER BY x)", "(SELECT DISTINCT @ ORDER BY 1)",
		},
		"n":  {"(@ * n)", "(@ / n)", "round(@ / 3, 2)", "(@)::numeric(10,1)", "least(@, n)", "(@ + 0.5)", "floor(@)"},
		"f":  {"sqrt(@)", "power(@, f)", "(@ * f)", "(@ / f)", "round(@)", "(@)::numeric::float8"},
		"s":  {"upper(@)", "(@ || s)", "substr(@, i, 2)", "lpad(@, i)", "split_part(@, s, i)", "(@ LIKE s)::text", "concat(@, i)", "overlay(@ placing s from i)", "(@)::char(3)"},
		"ts": {"(@ + interval '1 month')", "date_trunc('week', @)", "(@ AT TIME ZONE 'Asia/Tokyo')", "(@)::date", "to_timestamp(extract(epoch FROM @))", "CASE WHEN (@, ts) OVERLAPS (ts, ts) THEN ts END"},
		"b":  {"(NOT @)", "((@ AND i > #) OR (b AND f < #))", "(@ IS NOT TRUE)", "(@ = b)", "(@ BETWEEN b AND true)", "EXISTS (SELECT FROM t u# WHERE u#.i = t.i AND @)", "NOT (@ OR i = #)"},
		"a":  {"(@ || i)", "(@)[1:i]", "array_remove(@, i)", "(@)::int8[]::int[]"},
		"j":  {"(@ -> s)", "jsonb_build_array(@)", "to_jsonb(ROW(@))"},
	} {
		for _, wrap := range wraps {
			all = append(all, nesting{"SELECT count(*) FROM t WHERE @ IS NOT NULL", wrap, leaf}, nesting{"SELECT @ AS x, count(*) FROM t GROUP BY 1 ORDER BY 1", wrap, leaf})
		}
	}
	for _, wrap := range []string{
		"SELECT i + i AS i FROM (@) q", "SELECT i * i AS i FROM (@) q WHERE i > #", "SELECT CASE WHEN i > 0 THEN i ELSE -i END AS i FROM (@) q", "SELECT sum(i)::int AS i FROM (@) q GROUP BY i",
		"SELECT DISTINCT i FROM (@) q", "SELECT i FROM (@) q ORDER BY i + i LIMIT 9", "SELECT i FROM (@) q JOIN t USING (i)", "SELECT i FROM (@) q FULL JOIN t USING (i)",
		"SELECT i FROM t LEFT JOIN (@) q USING (i)", "(@) UNION SELECT i FROM t", "(@) UNION ALL SELECT i FROM t", "(@) EXCEPT ALL SELECT i FROM t", "SELECT i FROM t INTERSECT (@)",
		"WITH w AS (@) SELECT i FROM w UNION ALL SELECT i FROM w", "WITH w AS NOT MATERIALIZED (@) SELECT x.i FROM w x JOIN w y USING (i)", "WITH w AS (@) SELECT i FROM w",
		"WITH RECURSIVE w AS ((@) UNION SELECT i + 1 FROM w) SELECT i FROM w", "WITH RECURSIVE w AS (SELECT 1 AS i UNION SELECT q.i FROM w, (@) q) SELECT i FROM w",
		"WITH RECURSIVE w AS (SELECT 1.0 AS i UNION SELECT q.i + w.i FROM w, (@) q) SELECT i FROM w",
		"SELECT i FROM t WHERE i IN (@)", "SELECT q.i FROM t, LATERAL (@) q", "SELECT rank() OVER (ORDER BY i)::int AS i FROM (@) q", "SELECT i FROM (@) q GROUP BY ROLLUP (i)",
		"SELECT count(DISTINCT i)::int + avg(i)::int AS i FROM (@) q", "SELECT stddev((@))::int AS i FROM t", "SELECT generate_series(i, i) AS i FROM (@) q", "SELECT i FROM t LIMIT (@)",
		"SELECT i FROM generate_series(1, (@)) i", "VALUES ((@)), (1.5)", "SELECT DISTINCT ON (i) i FROM (@) q", "SELECT i FROM (@) q ORDER BY i FETCH FIRST 2 ROWS WITH TIES",
		"SELECT ROW(i, i) AS i FROM (@) q", "SELECT q AS i FROM (SELECT i, i AS k FROM (@) p) q",
	} {
		all = append(all, nesting{"SELECT count(*) FROM (@) z(i) WHERE i IS NOT NULL", wrap, "SELECT i FROM t"})
	}
	return append(all,
		nesting{"WITH @ SELECT count(*) FROM w0", "@, w# AS (SELECT x.i FROM w^ x, w^ y)", "w0 AS (SELECT i FROM t)"},
		nesting{"SELECT i FROM @ WHERE i = 1", "@ FULL JOIN t u# USING (i)", "t"},
		nesting{"SELECT count(*) FROM @ WHERE u0.i = 1", "@ JOIN t u# ON u#.i = u^.i", "t u0"},
		nesting{"SELECT count(*) FROM t GROUP BY @", "@, ROLLUP (i + #)", "i"},
		nesting{"SELECT count(*) FROM t GROUP BY CUBE (@)", "@, i + #", "i"},
		nesting{"SELECT count(*) FROM t WHERE @", "@ OR (i = # AND s = '#')", "b"},
		nesting{"SELECT count(*) FROM t WHERE @", "@ AND (i = # OR s = '#')", "b"},
	)
}

// Allocation stands in for time, which a busy machine would blur. Doubling at each level would pass the bound by far.
func TestDeepNestingIsPlannedOrRefusedCheaply(t *testing.T) {
	table := fuzzTable(t)
	for _, n := range nestings() {
		if _, err := planAndPrint(table, n.sql(2)); err != nil {
			t.Errorf("%s: %v", n.sql(2), err)
		}
		if allocated, _ := planAndPrint(table, n.sql(30)); allocated > maxAllocated {
			t.Errorf("%s allocates %d bytes at depth 30", n.sql(2), allocated)
		}
	}
}

const maxAllocated = 256 << 20

func FuzzSplit(f *testing.F) {
	for _, n := range nestings() {
		f.Add(n.sql(2))
	}
	table := fuzzTable(f)
	f.Fuzz(func(t *testing.T, sql string) {
		allocated, err := planAndPrint(table, sql)
		if raised := new(*pgerr.Error); errors.As(err, raised) && (*raised).Code == pgerr.InternalError {
			t.Errorf("internal error: %v", err)
		}
		if limit := uint64(maxAllocated + len(sql)<<16); allocated > limit {
			t.Errorf("planning %d bytes of SQL allocated %d", len(sql), allocated)
		}
	})
}
