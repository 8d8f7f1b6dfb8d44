// Package cluster checks, through the wire, that workers run fragments and change no answer, whatever befalls them.
package cluster

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"splitql-proxy/e2e/harness"
	"splitql-proxy/e2e/harness/bucket"
	"splitql-proxy/e2e/tpc"
)

const token = "a-token-for-tests-only"

func TestMain(m *testing.M) {
	bucket.UseStaticKeys()
	if err := os.Setenv("SPLITQL_WORKER_TOKEN", token); err != nil {
		panic(err)
	}
	harness.Main(m)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// connections returns one that sends all it can to workers, and one that sends nothing.
func connections(t testing.TB, proxy *harness.Proxy) (remote, local *harness.Conn) {
	return proxy.Connect(t, "splitql.split = always", "splitql.cache = off"), proxy.Connect(t, "splitql.split = off", "splitql.cache = off")
}

func expectSame(t testing.TB, conn, reference *harness.Conn, sql string) {
	t.Helper()
	if diff := harness.Diff(conn.Query(t, harness.Text, sql), reference.Query(t, harness.Text, sql), false); diff != "" {
		t.Errorf("%s\n%s", sql, diff)
	}
}

type step struct {
	Workers []string
	Merges  int `json:"Merges on Workers"`
}

func steps(t testing.TB, conn *harness.Conn, sql string) []step {
	t.Helper()
	var plans []struct{ Plan struct{ Plans []step } }
	must(t, json.Unmarshal(conn.Must(t, "EXPLAIN (ANALYZE, FORMAT JSON) "+sql).Rows[0][0], &plans))
	return plans[0].Plan.Plans
}

// places runs a query, and lists the places where the fragments that it sent ran.
func places(t testing.TB, conn *harness.Conn, sql string) []string {
	t.Helper()
	seen := map[string]bool{}
	for _, step := range steps(t, conn, sql) {
		for _, worker := range step.Workers {
			seen[worker] = true
		}
	}
	return slices.Sorted(maps.Keys(seen))
}

func expectPlaces(t testing.TB, conn *harness.Conn, sql string, want ...string) {
	t.Helper()
	if got := places(t, conn, sql); !slices.Equal(got, want) {
		t.Errorf("%s\nran on %q, want %q", sql, got, want)
	}
}

const byShop = "SELECT shop, count(*), sum(amount) FROM sales GROUP BY shop"

func writeDay(t testing.TB, dir string, day, rows int) {
	harness.WriteParquet(t, filepath.Join(dir, "sales", fmt.Sprintf("day=%d", day), "0.parquet"), fmt.Sprintf(`
		SELECT %d * %d + i AS id, i %% 5 AS shop, 9223372036854775807 - i AS big, (i %% 1000 * 0.01)::DECIMAL(8,2) AS amount,
			CASE WHEN i %% 7 > 0 THEN repeat('é''', i %% 11) END AS note, [i, NULL, -i] AS tags, {a: i, b: 'x'} AS doc,
			CASE i WHEN 3 THEN 'nan'::DOUBLE WHEN 4 THEN '-inf'::DOUBLE ELSE i / 8 END AS ratio, to_days(i::INT) AS span,
			TIMESTAMPTZ '2026-01-01 00:00:00+00' + to_microseconds(i) AS at, md5(i::VARCHAR)::UUID AS key, unhex(md5(i::VARCHAR)) AS bytes
		FROM range(%[2]d) t(i)`, day, rows))
}

// salesLake writes the table sales, of eight files, and the small table shops.
func salesLake(t testing.TB, rows int) string {
	dir := t.TempDir()
	for day := range 8 {
		writeDay(t, dir, day, rows)
	}
	harness.WriteParquet(t, filepath.Join(dir, "shops.parquet"), "SELECT i AS shop, 'region ' || i % 2 AS region FROM range(5) t(i)")
	return dir
}

func tpchLake(t testing.TB) (dir string, queries []tpc.Query) {
	dir = t.TempDir()
	must(t, tpc.H.Write(t.Context(), dir, 0.02, 8))
	queries, err := tpc.H.Queries(t.Context())
	must(t, err)
	return dir, queries
}

// expectTPCH checks each answer, and that no fragment fell back. It returns the workers that were seen.
func expectTPCH(t testing.TB, proxy *harness.Proxy, queries []tpc.Query) (workers []string) {
	t.Helper()
	remote, local := connections(t, proxy)
	for _, query := range queries {
		if diff := harness.Diff(remote.Must(t, query.SQL), local.Must(t, query.SQL), false); diff != "" {
			t.Errorf("query %d: %s", query.Number, diff)
		}
		ran := places(t, remote, query.SQL)
		if len(ran) == 0 || slices.Contains(ran, "local") {
			t.Errorf("query %d ran on %q", query.Number, ran)
		}
		workers = append(workers, ran...)
	}
	slices.Sort(workers)
	return slices.Compact(workers)
}
