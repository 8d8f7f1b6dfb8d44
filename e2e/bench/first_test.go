package bench

import (
	_ "embed"
	"fmt"
	"strings"
	"syscall"
	"time"

	"splitql-proxy/e2e/harness"
)

//go:embed testdata/adhoc.sql
var adhocSQL string

// namedQueries reads queries that each follow a blank line and a comment with their name.
// After a line "-- DuckDB" may come that engine's way to write one.
func namedQueries(text string) (queries []query) {
	for _, entry := range strings.Split(text, "\n\n-- ")[1:] {
		name, sql, _ := strings.Cut(entry, "\n")
		sql, inDuckDB, _ := strings.Cut(sql, "\n-- DuckDB\n")
		queries = append(queries, query{name: name, sql: sql, peer: inDuckDB, unordered: true})
	}
	return queries
}

// adhocSuite times queries of many shapes that the server has never seen.
func adhocSuite(r *run) {
	lake := r.events(r.days, r.rowsPerDay)
	p, queries := r.openPeer(lake.Dir), r.selected(namedQueries(adhocSQL))
	title := fmt.Sprintf("Ad hoc queries over %d files of %d rows", r.days, r.rowsPerDay)
	peer := r.firstRuns(title, lake.Dir, p, queries)
	hot, answers := make([]timing, len(queries)), r.peerAnswers(p, queries)
	for range r.runs {
		for i, took := range r.onNewServer(lake.Dir, queries, answers, withEveryColumnHot) {
			hot[i] = timing{proxy: append(hot[i].proxy, took), peer: peer[i].peer}
		}
	}
	r.report(title+", first run on hot columns", queries, hot)
}

// preparation brings a new server to the state in which queries are timed.
type preparation func(*run, *harness.Conn)

func asStarted(*run, *harness.Conn) {}

func withoutSplittingOrCaches(r *run, conn *harness.Conn) {
	conn.Must(r, "SET splitql.split = off")
	conn.Must(r, "SET splitql.cache = off")
}

func withEveryColumnHot(r *run, conn *harness.Conn) {
	for range 2 {
		for _, table := range []string{"events", "users", "products"} {
			conn.Must(r, "SELECT * FROM "+table+" ORDER BY random() LIMIT 1")
		}
	}
	conn.AwaitBuilder(r)
}

// firstRuns times each query once on each of several new servers: under default settings, and with splitting
// and caches off. DuckDB has run them all before, and so has every footer cached. It returns the default's times.
func (r *run) firstRuns(title, dir string, p *peer, queries []query) []timing {
	answers := r.peerAnswers(p, queries)
	ours, plain := make([]timing, len(queries)), make([]timing, len(queries))
	for run := range r.runs {
		// They take turns to go first, so that the order favours neither.
		var first, unsplit []time.Duration
		if run%2 == 0 {
			first, unsplit = r.onNewServer(dir, queries, answers, asStarted), r.onNewServer(dir, queries, answers, withoutSplittingOrCaches)
		} else {
			unsplit, first = r.onNewServer(dir, queries, answers, withoutSplittingOrCaches), r.onNewServer(dir, queries, answers, asStarted)
		}
		for i, q := range queries {
			ours[i].proxy, ours[i].peer = append(ours[i].proxy, first[i]), append(ours[i].peer, r.timePeer(p, q))
			plain[i].proxy, plain[i].peer = ours[i].proxy, append(plain[i].peer, unsplit[i])
		}
	}
	r.report(title+", first run", queries, ours)
	r.compare("The same against splitting and caches off", "default", "off", queries, plain)
	return ours
}

func (r *run) peerAnswers(p *peer, queries []query) [][][][]byte {
	answers := make([][][][]byte, len(queries))
	for i, q := range queries {
		answers[i] = r.peerAnswer(p, q)
	}
	return answers
}

// onNewServer times the queries one after another, and checks their answers.
func (r *run) onNewServer(dir string, queries []query, answers [][][][]byte, prepare preparation) []time.Duration {
	proxy := harness.Start(r, dir)
	conn := proxy.Connect(r)
	settle(proxy)
	prepare(r, conn)
	times, results := make([]time.Duration, len(queries)), make([]harness.Result, len(queries))
	for i, q := range queries {
		times[i], results[i] = r.timeProxy(conn, q)
	}
	r.must(proxy.Signal(syscall.SIGTERM)) // or its builder would work during the next run
	harness.Eventually(r, "the server's end", proxy.Exited)
	for i := range answers {
		r.check(queries[i], results[i], answers[i])
	}
	return times
}
