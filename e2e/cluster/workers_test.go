package cluster

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"splitql-proxy/e2e/harness"
	"splitql-proxy/e2e/tpc"
)

// startPair starts the workers a and b, and a proxy that uses them.
func startPair(t *testing.T, args ...string) (proxy, a, b *harness.Proxy) {
	a, b = harness.StartWorker(t, append(args, "--name", "a")...), harness.StartWorker(t, append(args, "--name", "b")...)
	return harness.Start(t, append(args, "--workers", "http://"+a.Addr, "--workers", "http://"+b.Addr)...), a, b
}

func TestWorkersGiveLocalAnswers(t *testing.T) {
	proxy, _, _ := startPair(t, salesLake(t, 300))
	remote, local := connections(t, proxy)
	for _, sql := range []string{
		byShop,
		"SELECT * FROM sales",
		"SELECT day, sum(big), avg(big), sum(big::numeric / 7), max(ratio), min(span), max(note) FROM sales GROUP BY day",
		"SELECT shop, array_agg(note ORDER BY id), count(DISTINCT key), percentile_cont(0.5) WITHIN GROUP (ORDER BY amount) FROM sales GROUP BY shop",
		"SELECT region, sum(amount) FROM sales JOIN shops USING (shop) WHERE amount > (SELECT avg(amount) FROM sales) GROUP BY region",
		"SELECT count(*) FROM sales WHERE shop IN (SELECT shop FROM shops ORDER BY shop LIMIT 2) AND note <> '); DROP TABLE x; --'",
		"SELECT count(*) FROM sales, unnest(tags) tag WHERE tag > 5",
		"SELECT id, note FROM sales ORDER BY amount DESC, id LIMIT 5",
		"SELECT DISTINCT ON (shop) shop, id FROM sales ORDER BY shop, amount, id",
	} {
		expectSame(t, remote, local, sql)
		if ran := places(t, remote, sql); len(ran) == 0 || slices.Contains(ran, "local") {
			t.Errorf("%s\nran on %q", sql, ran)
		}
	}
	expectPlaces(t, remote, byShop, "a", "b")
	if plan := remote.Must(t, "EXPLAIN ANALYZE "+byShop).String(); !strings.Contains(plan, "2 files on a") {
		t.Errorf("the plan does not say where fragments ran: %s", plan)
	}
	if state := remote.Query(t, harness.Text, "SELECT sum(id / shop) FROM sales").SQLState(); state != "22012" {
		t.Errorf("a division by zero on a worker gave %q", state)
	}
	if log := proxy.Log(); strings.Contains(log, "locally") {
		t.Errorf("a fragment fell back:\n%s", log)
	}
}

func TestTPCHOnWorkers(t *testing.T) {
	if testing.Short() {
		t.Skip("generating the data takes a while")
	}
	dir, queries := tpchLake(t)
	proxy, _, _ := startPair(t, dir)
	if workers := expectTPCH(t, proxy, queries); !slices.Equal(workers, []string{"a", "b"}) {
		t.Errorf("ran on %q", workers)
	}
}

func TestOnlyLargeUncachedScansAreSent(t *testing.T) {
	dir := salesLake(t, 300)
	proxy, _, _ := startPair(t, dir, "--config", harness.Config(t, "[workers]\nmin_rows = 1000"))
	conn := proxy.Connect(t)
	_, local := connections(t, proxy)
	expectPlaces(t, conn, "SELECT sum(amount) FROM sales WHERE day < 2")
	for _, conn := range []*harness.Conn{proxy.Connect(t, "splitql.cache = off"), conn} {
		if ran := places(t, conn, byShop); len(ran) == 0 || slices.Contains(ran, "local") {
			t.Errorf("a large scan ran on %q", ran)
		}
	}
	expectPlaces(t, conn, byShop)
	conn.AwaitBuilder(t)
	writeDay(t, dir, 3, 200)
	expectPlaces(t, conn, byShop)
	expectSame(t, conn, local, byShop)
}

func TestWorkersSeeRewrittenFiles(t *testing.T) {
	dir := salesLake(t, 300)
	proxy, _, _ := startPair(t, dir)
	remote, local := connections(t, proxy)
	remote.Must(t, "SET splitql.cache = columns")
	for round := range 2 {
		writeDay(t, dir, 2*round, 100+round)
		for range 4 {
			expectSame(t, remote, local, byShop)
			expectSame(t, remote, local, "SELECT day, max(note), sum(id) FROM sales GROUP BY day")
		}
		expectPlaces(t, remote, byShop, "a", "b")
		harness.Eventually(t, "workers keep the columns decoded", func() bool {
			time.Sleep(200 * time.Millisecond) // They load while they are idle.
			return strings.Contains(remote.Must(t, "EXPLAIN ANALYZE "+byShop).String(), "Hot Files: 8")
		})
	}
}

func TestProxiesShareTheCachesOfWorkers(t *testing.T) {
	dir := salesLake(t, 300)
	first, a, b := startPair(t, dir)
	second := harness.Start(t, dir, "--workers", "http://"+a.Addr, "--workers", "http://"+b.Addr)
	_, local := connections(t, second)
	plan := func(proxy *harness.Proxy, cache string) string {
		return proxy.Connect(t, "splitql.split = always", "splitql.cache = "+cache).Must(t, "EXPLAIN (ANALYZE, FORMAT JSON) "+byShop).String()
	}
	harness.Eventually(t, "workers keep the columns decoded", func() bool {
		time.Sleep(200 * time.Millisecond) // They load while they are idle.
		return strings.Contains(plan(first, "columns"), `"Hot Files": 8`)
	})
	if got := plan(second, "columns"); !strings.Contains(got, `"Hot Files": 8`) || !strings.Contains(got, `"Scanned": 8`) {
		t.Errorf("another proxy does not find the columns: %s", got)
	}
	plan(first, "partials")
	writeDay(t, dir, 7, 301)
	if got := plan(second, "partials"); !strings.Contains(got, `"Cached": 6`) || !strings.Contains(got, `"Scanned": 2`) {
		t.Errorf("another proxy does not find the partials of the files that are unchanged: %s", got)
	}
	expectSame(t, second.Connect(t, "splitql.split = always"), local, byShop)
}

func TestLargeGathersMergeOnWorkers(t *testing.T) {
	dir := t.TempDir()
	for _, name := range strings.Split("abcdefghijklmnopq", "") {
		harness.WriteParquet(t, filepath.Join(dir, "t", name+".parquet"), "SELECT md5(i::VARCHAR) AS k, i AS n FROM range(40000) t(i)")
	}
	proxy, _, _ := startPair(t, dir)
	remote, local := connections(t, proxy)
	remote.Must(t, "SET splitql.fragments = 17")
	const sql = "SELECT count(*), sum(c), sum(s) FROM (SELECT k, count(*) c, sum(n) s FROM t GROUP BY k) g"
	expectSame(t, remote, local, sql)
	if merges := steps(t, remote, sql)[0].Merges; merges != 2 {
		t.Errorf("%d merges on workers, want 2", merges)
	}
}

func TestLosingWorkers(t *testing.T) {
	proxy, a, b := startPair(t, salesLake(t, 300))
	remote, local := connections(t, proxy)
	expectPlaces(t, remote, byShop, "a", "b")
	a.Kill()
	expectSame(t, remote, local, byShop)
	expectPlaces(t, remote, byShop, "b")
	b.Kill()
	expectSame(t, remote, local, byShop)
	if log := proxy.Log(); !strings.Contains(log, "running fragments locally") {
		t.Errorf("the log does not tell of the loss:\n%s", log)
	}
}

// TestTPCDSOnWorkers finds SQL that the printer writes and a worker does not admit.
func TestTPCDSOnWorkers(t *testing.T) {
	harness.OnlyInFull(t)
	dir := t.TempDir()
	must(t, tpc.DS.Write(t.Context(), dir, 0.02, 4))
	queries, err := tpc.DS.Queries(t.Context())
	must(t, err)
	proxy, _, _ := startPair(t, dir)
	remote, local := connections(t, proxy)
	for _, query := range queries {
		expectSame(t, remote, local, query.SQL)
	}
	if log := proxy.Log(); strings.Contains(log, "locally") {
		t.Errorf("a fragment fell back:\n%s", log)
	}
}

func TestAQuietWorkerStillTellsItsPort(t *testing.T) {
	worker := harness.StartWorker(t, t.TempDir(), "--config", harness.Config(t, "[log]\nlevel = 'error'\nformat = 'json'"))
	if !strings.Contains(worker.Log(), `"address":"`+worker.Addr) {
		t.Errorf("it wrote %s", worker.Log())
	}
}
