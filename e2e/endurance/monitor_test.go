package endurance

import (
	"fmt"
	"net/http"
	"syscall"
	"testing"

	"splitql-proxy/e2e/harness"
)

func TestMetricsFollowQueries(t *testing.T) {
	dir := t.TempDir()
	for file := range 4 {
		harness.WriteParquet(t, fmt.Sprintf("%s/t/%d.parquet", dir, file), fmt.Sprintf("SELECT %d AS k, i FROM range(100) t(i)", file))
	}
	s := start(t, dir, `cache = "50MB"`)
	conn := s.Connect(t)
	conn.Must(t, "SET splitql.split = always")
	expect(t, conn, "SELECT sum(i) FROM t WHERE k > 0", "14850")
	expect(t, conn, "SELECT sum(i) FROM t WHERE k > 0", "14850")
	expect(t, conn, "SELECT 1 / (i - i) FROM generate_series(1, 2) i", "22012")
	expect(t, conn, "SELECT count(*) FROM generate_series(1, 2)", "2")
	for series, want := range map[string]float64{
		"splitql_statement_duration_seconds_count": 5,
		"splitql_split_queries_total":              2,
		"splitql_fallbacks_total":                  0,
		`splitql_errors_total{class="22"}`:         1,
		`splitql_files_total{outcome="pruned"}`:    2,
		`splitql_files_total{outcome="scanned"}`:   3,
		`splitql_files_total{outcome="cached"}`:    3,
		"splitql_cache_limit_bytes":                50e6,
		"splitql_connections":                      1,

		`splitql_unsplit_queries_total{reason="the query reads no files"}`: 1,
	} {
		if got := s.metric(t, series); got != want {
			t.Errorf("%s is %v, want %v", series, got, want)
		}
	}
	if s.metric(t, `splitql_cache_bytes{cache="partials"}`) == 0 {
		t.Error("remembered partials take no memory")
	}
}

func TestHealthFailsWhileDraining(t *testing.T) {
	s := start(t, t.TempDir())
	if status, body := s.get(t, "/healthz"); status != http.StatusOK {
		t.Errorf("got %d %s", status, body)
	}
	conn := s.Connect(t)
	conn.Must(t, "BEGIN")
	must(t, s.Signal(syscall.SIGTERM))
	harness.Eventually(t, "the health check fails", func() bool {
		status, _ := s.get(t, "/healthz")
		return status == http.StatusServiceUnavailable
	})
	conn.Must(t, "COMMIT")
	harness.Eventually(t, "the server ends", s.Exited)
}

func TestTheProfilerIsOptIn(t *testing.T) {
	const heap = "/debug/pprof/heap"
	if status, _ := start(t, t.TempDir()).get(t, heap); status != http.StatusNotFound {
		t.Errorf("by default it gives %d", status)
	}
	s := startWith(t, t.TempDir(), "profiler = true")
	for path, want := range map[string]int{heap: http.StatusOK, "/debug/pprof/cmdline": http.StatusNotFound} {
		if status, _ := s.get(t, path); status != want {
			t.Errorf("%s gives %d, want %d", path, status, want)
		}
	}
}
