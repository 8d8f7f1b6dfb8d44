package bench

import (
	_ "embed"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"splitql-proxy/e2e/harness"
	"splitql-proxy/internal/duck"
	"splitql-proxy/internal/sample"
)

var (
	//go:embed testdata/analyst_tuned.sql
	tunedSQL string
	//go:embed testdata/analyst_unseen.sql
	unseenSQL string
	//go:embed testdata/expressions.txt
	expressionList string
)

const (
	shopFiles    = 20
	shopDays     = 400
	shopProducts = 2000
)

// shop writes the skewed events of a web shop in the order of time, with its users and products.
func (r *run) shop() string {
	users := r.shopRows / 20
	return r.generate(fmt.Sprint("shop-", r.shopRows), func(dir string) error {
		db, err := duck.Open(nil)
		if err != nil {
			return err
		}
		defer db.Close()
		d := &draws{}
		events := strings.Join(d.shopEvent(r.shopRows, users), ", ")
		files := map[string]string{
			"users.parquet": fmt.Sprintf("SELECT i AS user_id, DATE '2023-06-01' + %s::INTEGER AS joined, %s AS plan, 'user' || i || '@mail' || %s || '.example' AS email FROM range(%d) t(i)",
				d.even(600), d.oneOf("free", "basic", "team", "business"), d.skewed(300), users),
			"products.parquet": fmt.Sprintf("SELECT i::INTEGER AS product_id, 'Product ' || i AS name, 'category ' || %s AS category, (%s * 0.01)::DECIMAL(10, 2) AS cost FROM range(%d) t(i)",
				d.skewed(25), d.even(5000), shopProducts),
		}
		for file := range shopFiles {
			from, to := file*r.shopRows/shopFiles, (file+1)*r.shopRows/shopFiles
			files[fmt.Sprintf("events/%02d.parquet", file)] = fmt.Sprintf("SELECT %s FROM range(%d, %d) t(i)", events, from, to)
		}
		for name, rows := range files {
			if err := sample.WriteFile(r.Context(), db, filepath.Join(dir, name), rows); err != nil {
				return err
			}
		}
		return nil
	})
}

// oneOf is one of some words, of which the first are the most common.
func (d *draws) oneOf(words ...string) string {
	return fmt.Sprintf("['%s'][1 + least(%s, %d)]", strings.Join(words, "', '"), d.skewed(len(words)+1), len(words)-1)
}

// shopEvent lists the columns of an event. The url, agent and props have thousands of values, and the search and session mostly differ.
func (d *draws) shopEvent(rows, users int) []string {
	const microsPerDay = 86400_000_000
	return []string{
		"i AS id",
		fmt.Sprintf("TIMESTAMP '2024-01-01' + to_microseconds(i * %d) AS ts", shopDays*microsPerDay/rows),
		"(ts + to_milliseconds(" + d.skewed(600_000) + "))::TIMESTAMP AS ended",
		"timezone('UTC', ts) AS received",
		"ts::DATE + " + d.skewed(20) + "::INTEGER AS due",
		d.skewed(users) + " AS user_id",
		"md5(user_id || '/' || ts::DATE) AS session",
		d.oneOf("view", "search", "cart", "checkout", "purchase", "refund") + " AS kind",
		"'c' || " + d.skewed(60) + " AS country",
		d.oneOf("phone", "desktop", "tablet") + " AS device",
		"'https://shop.example/' || " + d.oneOf("product", "category", "blog", "help") + " || '/' || " + d.skewed(800) + " || " +
			d.rarely(25, "'?utm_source=' || "+d.oneOf("news", "ads", "social")+" || '&page=' || "+d.skewed(4), "''") + " AS url",
		d.rarely(60, "'https://' || "+d.rarely(50, "'www.'", "''")+" || 'site' || "+d.skewed(400)+" || '.example/p/' || "+d.skewed(8), "NULL") + " AS referrer",
		"'Mozilla/5.0 (' || " + d.oneOf("Windows NT 10.0", "iPhone", "Linux; Android 14", "Macintosh") + " || ') ' || " +
			d.oneOf("Chrome", "Safari", "Firefox", "Crawlbot") + " || '/' || (130 - " + d.skewed(40) + ") || '.0' AS agent",
		`'{"experiment": "' || ` + d.oneOf("control", "a", "b") + ` || '", "position": ' || ` + d.skewed(30) +
			` || ', "app": {"version": "3.' || ` + d.skewed(12) + ` || '", "dark": ' || ` + d.oneOf("false", "true") + ` || '}}' AS props`,
		d.rarely(15, "' Word' || "+d.skewed(50_000)+" || ' and term' || "+d.skewed(5000), "NULL") + " AS search",
		d.skewed(shopProducts) + "::INTEGER AS product_id",
		"(1 + " + d.skewed(12) + ")::INTEGER AS quantity",
		"((99 + " + d.skewed(50_000) + ") * 0.01)::DECIMAL(10, 2) AS price",
		"(" + d.skewed(8) + " * 0.05)::DECIMAL(4, 2) AS discount",
		"pow(2000, " + d.even(1e9) + " / 1e9) AS latency",
		"200 + " + d.skewed(5e6) + " AS bytes",
	}
}

// analystSuite times first runs of an analyst's questions, in two halves that are reported apart.
func analystSuite(r *run) {
	dir := r.shop()
	p, tuned := r.openPeer(dir), namedQueries(tunedSQL)
	halves := map[bool][]query{}
	for _, q := range r.selected(slices.Concat(tuned, namedQueries(unseenSQL))) {
		wasTuned := slices.Contains(tuned, q)
		halves[wasTuned] = append(halves[wasTuned], q)
	}
	report := func(which string, queries []query) {
		if len(queries) > 0 {
			r.firstRuns(fmt.Sprintf("An analyst's queries over %d rows, %s", r.shopRows, which), dir, p, queries)
		}
	}
	report("the half that the planner was tuned on", halves[true])
	report("the half that it was not tuned on", halves[false])
}

// inDoubles matches what DuckDB computes in doubles, even from decimals.
var inDoubles = regexp.MustCompile(`/|sqrt\(|ln\(`)

// expressionsSuite times one expression at a time. Caches are off, or one would make the columns of the next hot.
func expressionsSuite(r *run) {
	var queries []query
	for line := range strings.Lines(expressionList) {
		if line = strings.TrimSpace(line); line == "" || strings.HasPrefix(line, "--") {
			continue
		}
		ours, theirs, differs := strings.Cut(line, " -- ")
		q := query{name: ours, sql: "SELECT " + ours + " FROM events", drifts: inDoubles.MatchString(ours)}
		if differs {
			q.peer = "SELECT " + theirs + " FROM events"
		}
		queries = append(queries, q)
	}
	dir, queries := r.shop(), r.selected(queries)
	timings := r.contest(r.uncached(harness.Start(r, dir)), r.openPeer(dir), queries)
	r.report(fmt.Sprintf("Single expressions over %d rows, caches off", r.shopRows), queries, timings)
}
