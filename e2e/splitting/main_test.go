// Package splitting checks, through the wire, that splitting, pruning and caching happen and change no answer.
package splitting

import (
	"encoding/json"
	"flag"
	"fmt"
	"path/filepath"
	"testing"

	"splitql-proxy/e2e/harness"
)

var (
	seed   = flag.Uint64("seed", 1, "seed of the random tests")
	rounds = flag.Int("rounds", 1, "multiplies the length of the random tests")
)

// scaled returns how many steps a random test takes, given how many it takes by default.
func scaled(steps int) int {
	if harness.Full() {
		steps *= 10
	}
	return steps * *rounds
}

func TestMain(m *testing.M) { harness.Main(m) }

type files struct {
	Total, Pruned   int
	FromStatistics  int `json:"From Statistics"`
	Cached, Scanned int
}

type analysis struct {
	Split        bool
	Reason       string
	Files        files
	RowsGathered int `json:"Rows Gathered"`
	HotFiles     int `json:"Hot Files"`
	CodedScans   int `json:"Scans Grouped By Codes"`
	BytesRead    int `json:"Bytes Read"`
	Plan         struct {
		Plans []struct {
			Strategy  string
			Fragments int
		}
	}
}

func explained(t *testing.T, conn *harness.Conn, options, sql string, params ...string) analysis {
	t.Helper()
	var plans []analysis
	if err := json.Unmarshal(conn.Must(t, "EXPLAIN ("+options+"FORMAT JSON) "+sql, params...).Rows[0][0], &plans); err != nil {
		t.Fatal(err)
	}
	return plans[0]
}

func analyze(t *testing.T, conn *harness.Conn, sql string, params ...string) analysis {
	t.Helper()
	return explained(t, conn, "ANALYZE, ", sql, params...)
}

func plainly(t *testing.T, proxy *harness.Proxy) *harness.Conn {
	return proxy.Connect(t, "splitql.split = off", "splitql.cache = off")
}

func expectSame(t *testing.T, conn, reference *harness.Conn, sql string, params ...string) {
	t.Helper()
	if diff := harness.Diff(conn.Query(t, harness.Text, sql, params...), reference.Must(t, sql, params...), false); diff != "" {
		t.Errorf("%s\n%s", sql, diff)
	}
}

// expectAnswer holds each connection to PostgreSQL's answer, as closely as the query's text allows.
// A refusal is a wrong answer, since the random queries use only what is supported.
func expectAnswer(t *testing.T, sql string, want harness.Result, conns ...*harness.Conn) {
	t.Helper()
	for _, conn := range conns {
		if diff := harness.DiffQuery(sql, conn.Query(t, harness.Text, sql), want); diff != "" {
			settings := conn.Must(t, "SELECT current_setting('splitql.split'), current_setting('splitql.cache'), current_setting('TimeZone')")
			t.Errorf("with split|cache|zone %s: %s\n%s", settings, sql, diff)
			return
		}
	}
}

// dayFile returns the rows of one day, counted from 2026-01-01.
func dayFile(day, rows int) string {
	return fmt.Sprintf(`SELECT %[1]d * %[2]d + i AS id, TIMESTAMP '2026-01-01' + to_days(%[1]d) + to_seconds(i * 86399 // %[2]d) AS ts,
		timezone('UTC', ts) AS tz, ts::DATE AS day, (i * 7 + %[1]d) %% 5 AS shop, 'k' || lpad('%[1]d', 3, '0') || '-' || i AS code,
		((i * 37 + %[1]d * 11) %% 1000 * 0.01)::DECIMAL(8,2) AS amount FROM range(%[2]d) t(i)`, day, rows)
}

func dayPath(dir string, day int) string {
	return filepath.Join(dir, "sales", fmt.Sprintf("%03d.parquet", day))
}

// dailyLake writes the table sales with one file a day, and the small table shops.
func dailyLake(t *testing.T, days, rows int) string {
	dir := t.TempDir()
	for day := range days {
		harness.WriteParquet(t, dayPath(dir, day), dayFile(day, rows))
	}
	harness.WriteParquet(t, filepath.Join(dir, "shops", "0.parquet"), "SELECT i AS shop, 'region ' || i % 2 AS region, i * 100 + 5 AS first_sale FROM range(5) t(i)")
	return dir
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
