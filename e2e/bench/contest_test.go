package bench

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"splitql-proxy/e2e/harness"
	"splitql-proxy/internal/duck"
	"splitql-proxy/internal/vector"
)

// peer is DuckDB in this process, with its footer cache on and a view over each table's files.
type peer struct {
	db   *duck.DB
	conn *duck.Conn
}

func (r *run) openPeer(dir string) *peer {
	db, err := duck.Open(nil)
	r.must(err)
	r.Cleanup(db.Close)
	conn, err := db.Connect()
	r.must(err)
	r.Cleanup(conn.Close)
	r.must(conn.Exec(r.Context(), "SET GLOBAL parquet_metadata_cache = true; SET temp_directory = "+vector.Quote(r.TempDir())))
	entries, err := os.ReadDir(dir)
	r.must(err)
	for _, entry := range entries {
		files := filepath.Join(dir, entry.Name())
		if entry.IsDir() {
			files = filepath.Join(files, "*.parquet")
		}
		name := vector.QuoteName(strings.TrimSuffix(entry.Name(), ".parquet"))
		r.must(conn.Exec(r.Context(), fmt.Sprintf("CREATE VIEW %s AS FROM read_parquet(%s)", name, vector.Quote(files))))
	}
	return &peer{db: db, conn: conn}
}

func (r *run) timePeer(p *peer, q query) time.Duration {
	started := time.Now()
	_, err := p.conn.Collect(r.Context(), cmp.Or(q.peer, q.sql))
	r.must(err)
	return time.Since(started)
}

func (r *run) timeProxy(conn *harness.Conn, q query) (time.Duration, harness.Result) {
	started := time.Now()
	result := conn.Must(r, q.sql)
	return time.Since(started), result
}

// peerAnswer runs a query apart from the timed runs, which do not pay for making text.
func (r *run) peerAnswer(p *peer, q query) [][][]byte {
	batch, err := p.conn.Collect(r.Context(), "SELECT COLUMNS(*)::VARCHAR FROM ("+strings.TrimRight(cmp.Or(q.peer, q.sql), "; \n")+")")
	r.must(err)
	rows := make([][][]byte, batch.Len)
	for row := range rows {
		rows[row] = make([][]byte, len(batch.Columns))
		for i := range batch.Columns {
			if !batch.Columns[i].IsNull(row) {
				rows[row][i] = batch.Columns[i].Bytes(row)
			}
		}
	}
	return rows
}

func (r *run) check(q query, got harness.Result, rows [][][]byte) {
	if q.ties && len(got.Rows) == len(rows) || q.drifts && areNearFractions(got.Rows[0][0], rows[0][0]) && len(rows[0]) == 1 {
		return
	}
	want := got
	want.Rows = rows
	if diff := harness.DiffRoughly(got, want, !q.unordered); diff != "" {
		r.Errorf("%s differs from DuckDB: %s", q.name, diff)
	}
}

func areNearFractions(a, b []byte) bool {
	x, errX := strconv.ParseFloat(string(a), 64)
	y, errY := strconv.ParseFloat(string(b), 64)
	return errX == nil && errY == nil && slices.Contains(b, '.') && math.Abs(x-y) <= 1e-9*math.Abs(y)
}

// timing is one query's times on both sides.
type timing struct {
	proxy, peer []time.Duration
	note        string
}

// contest runs each query on both sides in turn, after a run that is not timed.
func (r *run) contest(conn *harness.Conn, p *peer, queries []query) []timing {
	timings := make([]timing, len(queries))
	for i, q := range queries {
		want := r.peerAnswer(p, q)
		timings[i].note = r.explain(conn, q)
		for range r.runs {
			took, got := r.timeProxy(conn, q)
			timings[i].proxy = append(timings[i].proxy, took)
			timings[i].peer = append(timings[i].peer, r.timePeer(p, q))
			r.check(q, got, want)
		}
	}
	return timings
}

// explain runs a query and sums up how it went.
func (r *run) explain(conn *harness.Conn, q query) string {
	var reports []struct {
		Split    bool
		Gathered int64 `json:"Rows Gathered"`
		Files    struct{ Total, Scanned int }
	}
	r.must(json.Unmarshal(conn.Must(r, "EXPLAIN (ANALYZE, FORMAT JSON) "+q.sql).Rows[0][0], &reports))
	report := reports[0]
	note := fmt.Sprintf("%d of %d files scanned", report.Files.Scanned, report.Files.Total)
	if !report.Split {
		return note + ", not split"
	}
	return fmt.Sprintf("%s, split, %d rows gathered", note, report.Gathered)
}

func median(times []time.Duration) time.Duration {
	return slices.Sorted(slices.Values(times))[len(times)/2]
}

func milliseconds(d time.Duration) string { return fmt.Sprintf("%.1f ms", d.Seconds()*1000) }

func (r *run) report(title string, queries []query, timings []timing) {
	r.compare(title, "proxy", "DuckDB", queries, timings)
}

func (r *run) compare(title, first, second string, queries []query, timings []timing) {
	r.printf("\n%s\n", title)
	table := tabwriter.NewWriter(r.out, 0, 0, 2, ' ', tabwriter.AlignRight)
	row := func(format string, args ...any) { _, _ = fmt.Fprintf(table, format+"\n", args...) }
	row("\t%s\t%s\tratio\t", first, second)
	var proxyLogs, peerLogs float64
	worst := math.Inf(1)
	for i, t := range timings {
		proxy, peer := median(t.proxy), median(t.peer)
		row("%s\t%s\t%s\t%.2f×\t  %s", queries[i].name, milliseconds(proxy), milliseconds(peer), float64(peer)/float64(proxy), t.note)
		proxyLogs, peerLogs = proxyLogs+math.Log(float64(proxy)), peerLogs+math.Log(float64(peer))
		worst = min(worst, float64(peer)/float64(proxy))
	}
	proxy, peer := math.Exp(proxyLogs/float64(len(timings))), math.Exp(peerLogs/float64(len(timings)))
	row("geometric mean\t%s\t%s\t%.2f×\t  worst %.2f×", milliseconds(time.Duration(proxy)), milliseconds(time.Duration(peer)), peer/proxy, worst)
	r.must(table.Flush())
}

// uncached connects to a proxy with its caches off.
func (r *run) uncached(proxy *harness.Proxy) *harness.Conn {
	conn := proxy.Connect(r)
	conn.Must(r, "SET splitql.cache = off")
	return conn
}

// peakMemory gives a server's highest resident size, where the system tells it.
func peakMemory(proxy *harness.Proxy) string {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", proxy.PID()))
	_, line, _ := strings.Cut(string(status), "VmHWM:")
	var kibibytes int64
	if _, err := fmt.Sscan(line, &kibibytes); err != nil {
		return "unknown"
	}
	return fmt.Sprintf("%d MB", kibibytes<<10/1e6)
}

// settle waits until a server has stopped using the processor, where the system tells it. Work
// that it does in the background would otherwise slow the peer.
func settle(proxy *harness.Proxy) {
	for before := time.Duration(-1); before != cpuTime(proxy); time.Sleep(100 * time.Millisecond) {
		before = cpuTime(proxy)
	}
}
