// Package formats tests object storage and table formats through a client.
package formats

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"splitql-proxy/e2e/harness"
	"splitql-proxy/e2e/harness/bucket"
)

func TestMain(m *testing.M) {
	bucket.UseStaticKeys()
	harness.Main(m)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func parquet(t testing.TB, query string) []byte {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	harness.WriteParquet(t, path, query)
	return read(t, path)
}

func read(t testing.TB, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	return content
}

func write(t testing.TB, path string, content []byte) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, content, 0o644))
}

func serve(t testing.TB, toml string, dirs ...string) *harness.Conn {
	t.Helper()
	return harness.Start(t, append([]string{"--config", harness.Config(t, toml)}, dirs...)...).Connect(t)
}

var modes = [][2]string{{"off", "off"}, {"always", "off"}, {"always", "all"}, {"always", "all"}, {"auto", "all"}}

func setMode(t testing.TB, conn *harness.Conn, split, cache string) {
	conn.Must(t, "SET splitql.split = "+split)
	conn.Must(t, "SET splitql.cache = '"+cache+"'")
}

// expect checks an answer unsplit, split and remembered. "ERROR text" expects a message or SQLSTATE that holds text.
func expect(t testing.TB, conn *harness.Conn, sql, want string) {
	t.Helper()
	for _, mode := range modes {
		setMode(t, conn, mode[0], mode[1])
		got := conn.Query(t, harness.Text, sql)
		text, fails := strings.CutPrefix(want, "ERROR ")
		if fails && (got.Err == nil || !strings.Contains(got.Err.Code+" "+got.Err.Message, text)) || !fails && got.String() != want {
			t.Errorf("split and cache %s: %s:\ngot  %s\nwant %s", mode, sql, got, want)
			return
		}
	}
}

// expectPlan checks that the plan of a query's run holds each of the texts.
func expectPlan(t testing.TB, conn *harness.Conn, sql string, texts ...string) {
	t.Helper()
	plan := strings.Join(strings.Fields(conn.Must(t, "EXPLAIN (ANALYZE, FORMAT JSON) "+sql).String()), "")
	for _, text := range texts {
		if !strings.Contains(plan, strings.ReplaceAll(text, " ", "")) {
			t.Errorf("%s: no %s in %s", sql, text, plan)
		}
	}
}
