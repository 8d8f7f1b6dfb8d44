package bench

import (
	"fmt"
	"os"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"splitql-proxy/e2e/harness"
	"splitql-proxy/internal/sample"
)

func (r *run) events(days, rowsPerDay int) sample.Lake {
	lake := sample.Lake{FirstDay: time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC), Days: days, RowsPerDay: rowsPerDay}
	lake.Dir = r.generate(fmt.Sprintf("events-%dx%d", days, rowsPerDay), func(dir string) error {
		lake.Dir = dir
		return lake.Write(r.Context(), func(int) {})
	})
	removeLanded(lake) // An interrupted run may have left some.
	return lake
}

func removeLanded(lake sample.Lake) {
	for day := lake.Days; os.Remove(lake.DayPath(day)) == nil; {
		day++
	}
}

// since starts a window in the middle of a file, as a clock would, in a lake that has the given days.
func since(lake sample.Lake, days, window int) string {
	return "TIMESTAMP '" + lake.Day(days-window).Add(-5*time.Hour-time.Duration(days%60)*time.Minute).Format(time.DateTime) + "'"
}

// dashboard returns the panels for when the lake has the given days.
func (r *run) dashboard(lake sample.Lake, days int) []query {
	last := func(window int) string { return "ts >= " + since(lake, days, window) }
	if r.harder {
		return r.selected([]query{
			{name: "all users", sql: "SELECT count(DISTINCT user_id) FROM events"},
			{name: "daily users", sql: "SELECT date_trunc('day', ts), count(DISTINCT user_id) FROM events WHERE " + last(30) + " GROUP BY 1 ORDER BY 1"},
			{name: "users by country", sql: "SELECT country, count(DISTINCT user_id), count(DISTINCT kind), sum(amount) FROM events WHERE " + last(90) + " GROUP BY 1 ORDER BY 1"},
			{name: "top users", sql: "SELECT user_id, sum(amount) FROM events GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10"},
			{name: "top users of 30 days", sql: "SELECT user_id, sum(amount) FROM events WHERE " + last(30) + " GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10"},
			{name: "by plan", sql: "SELECT plan, count(*), sum(amount) FROM events JOIN users USING (user_id) WHERE " + last(60) + " GROUP BY 1 ORDER BY 1"},
			{name: "by hour", sql: "SELECT extract(hour FROM ts), count(*), avg(latency_ms) FROM events WHERE " + last(14) + " GROUP BY 1 ORDER BY 1"},
			{name: "weekly by kind", sql: "SELECT date_trunc('week', ts)::date, kind, sum(amount) FROM events WHERE " + last(365) + " GROUP BY 1, 2 ORDER BY 1, 2"},
			{name: "largest", sql: "SELECT id, amount FROM events WHERE kind = 'purchase' ORDER BY amount DESC, id LIMIT 10"},
			{name: "slowest of 90 days", sql: "SELECT id FROM events WHERE " + last(90) + " ORDER BY latency_ms * amount DESC, id LIMIT 10"},
			{name: "median", sql: "SELECT kind, percentile_cont(0.5) WITHIN GROUP (ORDER BY product_id) FROM events WHERE " + last(90) + " GROUP BY 1 ORDER BY 1"},
			{name: "one user", sql: "SELECT id, amount FROM events WHERE user_id = 4242 ORDER BY id"},
		})
	}
	return r.selected([]query{
		{name: "totals", sql: "SELECT count(*), sum(amount), avg(latency_ms) FROM events"},
		{name: "by country", sql: "SELECT country, kind, count(*), sum(amount) FROM events GROUP BY 1, 2 ORDER BY 1, 2"},
		{name: "by month", sql: "SELECT date_trunc('month', ts), sum(amount) FILTER (WHERE kind = 'purchase') FROM events GROUP BY 1 ORDER BY 1"},
		{name: "extent", sql: "SELECT min(ts), max(ts), count(*) FROM events"},
		{name: "7 days", sql: "SELECT kind, count(*), avg(amount), max(latency_ms) FROM events WHERE " + last(7) + " GROUP BY 1 ORDER BY 1"},
		{name: "30 days by day", sql: "SELECT CAST(ts AS date), count(*), sum(amount) FROM events WHERE CAST(ts AS date) >= CAST(" +
			since(lake, days, 30) + " AS date) GROUP BY 1 ORDER BY 1"},
		{name: "90 days joined", sql: "SELECT p.category, sum(e.amount) FROM events e JOIN products p USING (product_id) WHERE " +
			last(90) + " GROUP BY 1 ORDER BY 2 DESC, 1"},
		{name: "365 days", sql: "SELECT country, avg(latency_ms), count(*) FROM events WHERE mobile AND " + last(365) + " GROUP BY 1 ORDER BY 1"},
		{name: "30 days distinct", sql: "SELECT count(DISTINCT user_id) FROM events WHERE kind = 'purchase' AND " + last(30)},
		{name: "top products", sql: "SELECT product_id, sum(amount) FROM events WHERE " + last(180) + " GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10"},
		{name: "latest rows", sql: "SELECT id, ts, country, amount FROM events ORDER BY ts DESC LIMIT 20"},
		{name: "id lookup", sql: fmt.Sprintf("SELECT ts, user_id, kind, amount FROM events WHERE id = %d", (days*2/3)*lake.RowsPerDay+days)},
	})
}

func scanSuite(r *run) {
	lake := r.events(r.days, r.rowsPerDay)
	queries := r.selected([]query{
		{name: "last 7 days", sql: "SELECT country, count(*), sum(amount) FROM events WHERE ts >= " + since(lake, r.days, 7) + " GROUP BY 1 ORDER BY 1"},
		{name: "id lookup", sql: fmt.Sprintf("SELECT ts, user_id, kind, amount FROM events WHERE id = %d", r.days*r.rowsPerDay/3)},
		{name: "full aggregate", sql: "SELECT country, count(*), sum(amount), avg(latency_ms) FROM events GROUP BY 1 ORDER BY 1"},
	})
	timings := r.contest(r.uncached(harness.Start(r, lake.Dir)), r.openPeer(lake.Dir), queries)
	r.report(fmt.Sprintf("%d daily files of %d rows, caches off", r.days, r.rowsPerDay), queries, timings)
}

func dashboardSuite(r *run) {
	lake := r.events(r.days, r.rowsPerDay)
	p, queries := r.openPeer(lake.Dir), r.dashboard(lake, lake.Days)
	r.firstRuns("Dashboard", lake.Dir, p, queries)
	r.refresh(lake, p)
}

func tenfoldSuite(r *run) {
	lake := r.events(10*r.days, r.rowsPerDay)
	r.refresh(lake, r.openPeer(lake.Dir))
}

// refresh loads the dashboard twice and pauses. It then lands a new day before each run, and moves every window.
func (r *run) refresh(lake sample.Lake, p *peer) {
	defer removeLanded(lake)
	proxy := harness.Start(r, lake.Dir)
	conn, queries := proxy.Connect(r), r.dashboard(lake, lake.Days)
	for _, q := range slices.Concat(queries, queries) {
		conn.Must(r, q.sql)
	}
	time.Sleep(r.pause)
	timings := make([]timing, len(queries))
	for day := lake.Days; day < lake.Days+r.runs; day++ {
		r.must(lake.WriteDay(r.Context(), p.db, day))
		queries, results := r.dashboard(lake, day+1), make([]harness.Result, len(queries))
		for i, q := range queries {
			var took time.Duration
			took, results[i] = r.timeProxy(conn, q)
			timings[i].proxy = append(timings[i].proxy, took)
		}
		// Taking turns query by query, the proxy would load columns while DuckDB is timed.
		settle(proxy)
		for i, q := range queries {
			r.check(q, results[i], r.peerAnswer(p, q))
			timings[i].peer = append(timings[i].peer, r.timePeer(p, q))
		}
	}
	r.report(fmt.Sprintf("Dashboard, refresh after a file has landed on %d", lake.Days), queries, timings)
}

// clientsSuite has many clients load the dashboard at once. A new day lands before each run.
func clientsSuite(r *run) {
	lake := r.events(r.days, r.rowsPerDay)
	defer removeLanded(lake)
	p, proxy := r.openPeer(lake.Dir), harness.Start(r, lake.Dir)
	conns := make([]*harness.Conn, r.clients)
	for i := range conns {
		conns[i] = proxy.Connect(r)
	}
	var proxyTimes, peerTimes []time.Duration
	var queries []query
	for day := lake.Days; day < lake.Days+r.runs; day++ {
		r.must(lake.WriteDay(r.Context(), p.db, day))
		queries = r.dashboard(lake, day+1)
		took, results := r.loadAtOnce(conns, queries)
		var peerTook time.Duration
		for i, q := range queries {
			want := r.peerAnswer(p, q)
			peerTook += r.timePeer(p, q)
			for _, got := range results {
				r.check(q, got[i], want)
			}
		}
		proxyTimes, peerTimes = append(proxyTimes, took), append(peerTimes, peerTook)
	}
	r.printf("\n%d clients refreshing the dashboard: %.0f queries a second (DuckDB, one after another: %.1f)\n", r.clients,
		float64(r.clients*len(queries))/median(proxyTimes).Seconds(), float64(len(queries))/median(peerTimes).Seconds())
}

// loadAtOnce runs all the queries on each connection, each starting at a different one.
func (r *run) loadAtOnce(conns []*harness.Conn, queries []query) (time.Duration, [][]harness.Result) {
	results := make([][]harness.Result, len(conns))
	var group errgroup.Group
	started := time.Now()
	for client, conn := range conns {
		results[client] = make([]harness.Result, len(queries))
		group.Go(func() error {
			for step := range queries {
				i := (client + step) % len(queries)
				read := conn.ExecParams(r.Context(), queries[i].sql, nil, nil, nil, nil).Read()
				if read.Err != nil {
					return read.Err
				}
				results[client][i].Rows = read.Rows
				for _, field := range read.FieldDescriptions {
					results[client][i].OIDs = append(results[client][i].OIDs, field.DataTypeOID)
				}
			}
			return nil
		})
	}
	r.must(group.Wait())
	return time.Since(started), results
}
