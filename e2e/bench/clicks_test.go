package bench

import (
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"splitql-proxy/e2e/harness"
	"splitql-proxy/internal/duck"
	"splitql-proxy/internal/sample"
	"splitql-proxy/planner/tree"
)

var firstVisit = time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC)

// visits writes skewed rows in the order of their arrival, of which one in a hundred is up to a month late.
func (r *run) visits() string {
	return r.generate(fmt.Sprintf("visits-%d-%d", r.clickRows, r.clickFiles), func(dir string) error {
		db, err := duck.Open(nil)
		if err != nil {
			return err
		}
		defer db.Close()
		d := &draws{}
		list := strings.Join([]string{
			fmt.Sprintf("make_timestamp(%d + (i / %d * %d)::BIGINT) - to_days((%s)::INTEGER) AS ts",
				firstVisit.UnixMicro(), r.clickRows, visitDays*24*time.Hour.Microseconds(), d.rarely(1, d.even(30), "0")),
			"'c' || " + d.skewed(40) + " AS country", "['phone', 'desktop', 'tablet'][1 + " + d.skewed(4) + "] AS device",
			"'channel ' || " + d.skewed(7) + " AS channel", "['view', 'cart', 'order', 'return'][1 + " + d.skewed(5) + "] AS kind",
			d.skewed(1000) + "::INTEGER AS product", d.skewed(1e6) + " AS visitor",
			"(" + d.skewed(50_000) + " * 0.01)::DECIMAL(10, 2) AS amount", d.even(2e5) + " / 100 AS latency",
		}, ", ")
		for file := range r.clickFiles {
			rows := fmt.Sprintf("SELECT %s FROM range(%d, %d) t(i)", list, file*r.clickRows/r.clickFiles, (file+1)*r.clickRows/r.clickFiles)
			if err := sample.WriteFile(r.Context(), db, filepath.Join(dir, "visits", fmt.Sprintf("%04d.parquet", file)), rows); err != nil {
				return err
			}
		}
		return sample.WriteFile(r.Context(), db, filepath.Join(dir, "products.parquet"),
			"SELECT i::INTEGER AS product, 'category ' || hash(i) % 12 AS category FROM range(1000) t(i)")
	})
}

const visitDays = 500

// selection is what a dashboard's user has chosen: a range of days, a grain and some filters.
type selection struct {
	from, to       int
	grain, filters string
}

// cards returns the dashboard's queries under a selection.
func (s selection) cards() []query {
	day := func(n int) string { return firstVisit.AddDate(0, 0, n).Format(time.DateOnly) }
	where := fmt.Sprintf(" WHERE ts >= '%s' AND ts < '%s'", day(s.from), day(s.to))
	if s.filters != "" {
		where += " AND " + s.filters
	}
	period := "date_trunc('" + s.grain + "', ts)"
	return []query{
		{name: "totals", sql: "SELECT count(*), sum(amount), avg(latency) FROM visits" + where},
		{name: "trend", sql: "SELECT " + period + ", count(*), sum(amount) FROM visits" + where + " GROUP BY 1 ORDER BY 1"},
		{name: "countries", sql: "SELECT country, sum(amount) FROM visits" + where + " GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT 10"},
		{name: "categories", sql: "SELECT category, count(*), sum(amount) FROM visits JOIN products USING (product)" + where + " GROUP BY 1 ORDER BY 1"},
		{name: "conversion", sql: "SELECT channel, count(*) FILTER (WHERE kind = 'order'), count(*) FROM visits" + where + " GROUP BY 1 ORDER BY 1"},
		{name: "slowest", sql: "SELECT " + period + ", device, max(latency) FROM visits" + where + " GROUP BY 1, 2 ORDER BY 1, 2"},
	}
}

var (
	firstClicks = []selection{
		{135, 500, "week", ""}, {135, 500, "week", "country = 'c0'"}, {135, 500, "week", "country = 'c1'"}, {410, 500, "day", "device = 'phone'"},
		{410, 500, "day", "device = 'desktop'"}, {0, 500, "month", "channel = 'channel 0'"}, {0, 500, "month", "channel = 'channel 1' AND country = 'c2'"},
	}
	laterClicks = []selection{
		{135, 500, "week", "country = 'c5'"}, {200, 380, "month", "device = 'tablet'"}, {20, 470, "quarter", "channel = 'channel 3'"},
		{470, 500, "day", "country IN ('c3', 'c9')"}, {100, 465, "week", "device = 'phone' AND country = 'c4'"}, {300, 420, "day", ""},
	}
	afterRestart = selection{60, 425, "week", "country = 'c7'"}
)

// clicksSuite times a dashboard over visits, on a local disk or in a bucket that is slow to answer.
func clicksSuite(r *run) {
	dir := r.visits()
	storage, lake := fmt.Sprintf("[storage]\ncache_dir = %q", r.TempDir()), dir
	if r.inBucket {
		b := slowBucket(r)
		b.Upload(r, dir, "clicks/")
		storage, lake = b.Storage(r.TempDir()), "s3://lake/clicks"
	}
	cards := func(selections ...selection) [][]query { return tree.Each(selections, selection.cards) }
	r.timeClicks(clicking{
		title: fmt.Sprintf("New filter values, ranges and grains over %d rows in %d files", r.clickRows, r.clickFiles),
		dir:   dir, lake: lake, storage: storage, first: cards(firstClicks...), later: cards(laterClicks...), afterRestart: afterRestart.cards(),
	})
}

// clicking is a user's visit to a dashboard. Each click sends several queries.
type clicking struct {
	title string
	// DuckDB reads dir, and the proxy lake, with storage as that section of its configuration.
	dir, lake, storage string
	first, later       [][]query
	afterRestart       []query
}

// timeClicks uses a dashboard for a while, pauses, and then times clicks whose every query is new.
func (r *run) timeClicks(visit clicking) {
	config := harness.Config(r, fmt.Sprintf("[limits]\n%s\n%s", r.limits, visit.storage))
	proxy := harness.Start(r, "--config", config, visit.lake)
	conn := proxy.Connect(r)
	var inQueries time.Duration
	for _, click := range visit.first {
		before := cpuTime(proxy)
		for _, q := range click {
			conn.Must(r, q.sql)
		}
		inQueries += cpuTime(proxy) - before
		time.Sleep(r.pause * 2 / 5)
	}
	time.Sleep(r.pause * 6)
	r.printf("\nThe builder took %s of processor time. Summaries, their MB, and whether it still has work: %s\n", cpuTime(proxy)-inQueries,
		conn.Must(r, "SELECT count(*), sum(bytes)::int8 / 1000000, (SELECT building FROM splitql.cache) FROM splitql.cached WHERE kind = 'summary'"))
	later := r.click(conn, visit.later...)
	r.printf("Peak memory: %s\n", peakMemory(proxy))
	proxy.Kill()
	proxy = harness.Start(r, "--config", config, visit.lake)
	restarted := r.click(proxy.Connect(r), visit.afterRestart)
	proxy.Kill()
	p := r.openPeer(visit.dir)
	later.report(r, p, visit.title)
	restarted.report(r, p, "The first dashboard after kill -9")
}

// clicked holds the proxy's times and answers, until DuckDB has the machine to itself.
type clicked struct {
	queries []query
	timings []timing
	results []harness.Result
}

func (r *run) click(conn *harness.Conn, clicks ...[]query) (c clicked) {
	for i, click := range clicks {
		for _, q := range click {
			q.name = fmt.Sprint(i+1, " ", q.name)
			took, result := r.timeProxy(conn, q)
			c.queries, c.timings, c.results = append(c.queries, q), append(c.timings, timing{proxy: []time.Duration{took}}), append(c.results, result)
		}
		time.Sleep(r.pause / 5)
	}
	return c
}

func (c clicked) report(r *run, p *peer, title string) {
	for i, q := range c.queries {
		r.check(q, c.results[i], r.peerAnswer(p, q))
		c.timings[i].peer = []time.Duration{r.timePeer(p, q)}
	}
	r.report(title, c.queries, c.timings)
}
