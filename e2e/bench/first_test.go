package bench

import (
	_ "embed"
	"fmt"
	"strings"
	"syscall"

	"splitql-proxy/e2e/harness"
)

//go:embed testdata/adhoc.sql
var adhocSQL string

// adhocSuite times queries of many shapes that the server has never seen.
func adhocSuite(r *run) {
	lake := r.events(r.days, r.rowsPerDay)
	var queries []query
	for _, entry := range strings.Split(adhocSQL, "\n\n-- ")[1:] {
		name, sql, _ := strings.Cut(entry, "\n")
		queries = append(queries, query{name: name, sql: sql, unordered: true})
	}
	p, queries := r.openPeer(lake.Dir), r.selected(queries)
	title := fmt.Sprintf("Ad hoc queries over %d files of %d rows, ", r.days, r.rowsPerDay)
	timings := r.contest(r.uncached(harness.Start(r, lake.Dir)), p, queries)
	r.report(title+"caches off", queries, timings)
	r.report(title+"first run, remembering partials", queries, r.firstRuns(lake.Dir, p, queries, timings, withoutHotColumns))
	r.report(title+"first run, on hot columns", queries, r.firstRuns(lake.Dir, p, queries, timings, withEveryColumnHot))
}

// preparation brings a new server to the state in which queries are timed.
type preparation func(*run, *harness.Proxy, *harness.Conn)

func asStarted(*run, *harness.Proxy, *harness.Conn) {}

func withoutHotColumns(r *run, _ *harness.Proxy, conn *harness.Conn) {
	conn.Must(r, "SET splitql.cache = partials")
}

func withEveryColumnHot(r *run, proxy *harness.Proxy, conn *harness.Conn) {
	for range 2 {
		for _, table := range []string{"events", "users", "products"} {
			conn.Must(r, "SELECT * FROM "+table+" ORDER BY random() LIMIT 1")
		}
	}
	settle(proxy)
}

// firstRuns times each query once on each of several new servers. DuckDB keeps its earlier times, with every footer cached.
func (r *run) firstRuns(dir string, p *peer, queries []query, earlier []timing, prepare preparation) []timing {
	answers, timings := make([][][][]byte, len(queries)), make([]timing, len(queries))
	for i, q := range queries {
		answers[i], timings[i].peer = r.peerAnswer(p, q), earlier[i].peer
	}
	for range r.runs {
		proxy := harness.Start(r, dir)
		conn := proxy.Connect(r)
		prepare(r, proxy, conn)
		for i, q := range queries {
			took, got := r.timeProxy(conn, q)
			timings[i].proxy = append(timings[i].proxy, took)
			r.check(q, got, answers[i])
		}
		r.must(proxy.Signal(syscall.SIGTERM)) // or it would load hot columns during the next run
		harness.Eventually(r, "the server's end", proxy.Exited)
	}
	return timings
}
