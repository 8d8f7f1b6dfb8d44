package splitting

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"splitql-proxy/e2e/harness"
)

// clickLake is dailyLake with late rows, a text column of few values, and NULLs in both.
func clickLake(t *testing.T, days int) string {
	dir := dailyLake(t, 0, 0)
	for day := range days {
		writeClickDay(t, dir, day, 0)
	}
	return dir
}

func writeClickDay(t *testing.T, dir string, day, salt int) {
	harness.WriteParquet(t, dayPath(dir, day), fmt.Sprintf(`SELECT id, late AS ts, timezone('UTC', late) AS tz, late::DATE AS day, nullif(shop, 4) AS shop, amount,
		['view', 'cart', 'buy', NULL][1 + (hash(id, %d) %% 4)::INT] AS kind, ((id %% 7 - 3) * 0.5)::DOUBLE * (id %% 2 * 2 - 1) AS score
		FROM (SELECT *, ts + to_days(CASE WHEN id %% 50 = 0 THEN 55 - id %% 9 ELSE 55 END::INT) AS late FROM (%s))`, salt, dayFile(day, 1500)))
}

func TestAnyThirdValueIsDerived(t *testing.T) {
	proxy := harness.Start(t, clickLake(t, 30))
	conn, reference := proxy.Connect(t, "splitql.cache = partials"), plainly(t, proxy)
	const march = " AND ts >= '2026-03-01' AND ts < '2026-03-20'"
	for _, test := range []struct{ first, second, third string }{
		{"SELECT sum(amount) FROM sales WHERE kind = 'view'" + march, "SELECT sum(amount), count(*) FROM sales WHERE kind = 'cart'" + march,
			"SELECT count(*), sum(amount) FROM sales WHERE kind IN ('buy', 'cart') AND ts::date BETWEEN '2026-03-03' AND '2026-03-11'"},
		{"SELECT ts::date, shop, max(amount) FROM sales WHERE kind = 'view' GROUP BY 1, 2", "SELECT date_trunc('week', ts), shop, max(amount) FROM sales WHERE kind = 'cart' GROUP BY 1, 2",
			"SELECT to_char(ts, 'YYYY-MM'), shop % 2, max(amount) FROM sales WHERE upper(kind) LIKE 'B%'" + march + " GROUP BY 1, 2"},
		{"SELECT day, sum(CASE WHEN kind = 'view' THEN amount ELSE 0 END) FROM sales GROUP BY 1", "SELECT day, sum(CASE WHEN kind = 'cart' THEN amount ELSE 0 END) FROM sales GROUP BY 1",
			"SELECT extract(dow FROM day), sum(CASE WHEN kind <> 'view' THEN amount ELSE 0 END), sum(amount) FILTER (WHERE kind IS NULL) FROM sales GROUP BY 1"},
		{"SELECT kind, min(id) FROM sales JOIN shops USING (shop) WHERE region = 'region 0' GROUP BY 1", "SELECT kind, min(id) FROM sales JOIN shops USING (shop) WHERE region = 'region 1' GROUP BY 1",
			"SELECT region, min(id) FROM shops JOIN sales USING (shop) WHERE region > 'a' GROUP BY 1"},
		{"SELECT count(DISTINCT shop) FROM sales WHERE score > 0", "SELECT count(DISTINCT shop) FROM sales WHERE score > 1", "SELECT count(DISTINCT shop) FROM sales WHERE score BETWEEN -1 AND 0"},
	} {
		conn.Must(t, test.first)
		conn.Must(t, test.second)
		conn.AwaitBuilder(t)
		if got := analyze(t, conn, test.third).Files; got.Scanned > 0 {
			t.Errorf("%s\n%+v", test.third, got)
		}
		expectSame(t, conn, reference, test.third)
	}
}

func TestAFilterThatKeepsAJoinSmallIsNotGeneralised(t *testing.T) {
	dir := clickLake(t, 30)
	harness.WriteParquet(t, filepath.Join(dir, "rates", "0.parquet"), "SELECT i % 5 AS shop, DATE '2020-01-01' + (i // 5)::INT AS valid, i AS rate FROM range(500) t(i)")
	conn := harness.Start(t, dir).Connect(t, "splitql.cache = partials")
	for _, sql := range []string{
		"SELECT sum(amount * rate) FROM sales JOIN rates USING (shop) WHERE valid = '2020-01-0%d'",
		"SELECT kind, max(amount * rate) FROM sales, rates WHERE rate = %d GROUP BY 1",
	} {
		conn.Must(t, fmt.Sprintf(sql, 1))
		conn.Must(t, fmt.Sprintf(sql, 2))
		conn.AwaitBuilder(t)
		if plan := conn.Must(t, "EXPLAIN "+fmt.Sprintf(sql, 3)).String(); strings.Contains(plan, "derived from") {
			t.Errorf("every sale was joined to a hundred rates or more:\n%s", plan)
		}
	}
}

func TestDaysOfOneZoneAreNotBuiltFromThoseOfAnother(t *testing.T) {
	proxy := harness.Start(t, clickLake(t, 30))
	utc, havana, reference := proxy.Connect(t, "splitql.cache = partials"), proxy.Connect(t, "splitql.cache = partials"), plainly(t, proxy)
	havana.Must(t, "SET TimeZone = 'America/Havana'")
	const byShop, byDay = "SELECT tz::date, shop, sum(amount) FROM sales WHERE kind = '%s' GROUP BY 1, 2", "SELECT tz::date, sum(amount) FROM sales WHERE kind = '%s' GROUP BY 1"
	havana.Must(t, fmt.Sprintf(byShop, "view"))
	havana.Must(t, fmt.Sprintf(byShop, "cart"))
	havana.AwaitBuilder(t)
	utc.Must(t, fmt.Sprintf(byDay, "view"))
	havana.Must(t, fmt.Sprintf(byDay, "cart"))
	havana.AwaitBuilder(t)
	third := fmt.Sprintf(byDay, "buy")
	if got := analyze(t, utc, third).Files; got.Scanned > 0 {
		t.Errorf("it is not derived: %+v", got)
	}
	expectSame(t, utc, reference, third)
}

func TestSummariesOutlastAKill(t *testing.T) {
	dir, cacheDir := clickLake(t, 12), t.TempDir()
	config := harness.Config(t, fmt.Sprintf("[storage]\ncache_dir = %q", cacheDir))
	sql := func(kind string) string {
		return "SELECT shop, sum(amount) FROM sales WHERE kind = '" + kind + "' GROUP BY 1"
	}
	// restart returns how many files the first query of a new server scans.
	restart := func(kind string) int {
		time.Sleep(300 * time.Millisecond) // A file that is seen within a clock tick of its writing has no lasting identity.
		proxy := harness.Start(t, "--config", config, dir)
		defer proxy.Kill()
		conn := proxy.Connect(t)
		conn.AwaitBuilder(t)
		scanned := analyze(t, conn, sql(kind)).Files.Scanned
		expectSame(t, conn, plainly(t, proxy), sql(kind))
		conn.Must(t, sql("other"))
		conn.AwaitBuilder(t)
		return scanned
	}
	restart("view")
	if scanned := restart("cart"); scanned > 0 {
		t.Errorf("%d files are scanned after a restart", scanned)
	}
	writeClickDay(t, dir, 5, 1)
	if scanned := restart("buy"); scanned != 1 {
		t.Errorf("%d files are scanned after one has changed", scanned)
	}
	files, err := filepath.Glob(filepath.Join(cacheDir, "summaries-*", "*"))
	must(t, err)
	for _, path := range files {
		data, err := os.ReadFile(path)
		must(t, err)
		data[len(data)/2] ^= 1
		must(t, os.WriteFile(path, data, 0o600))
	}
	if scanned := restart("cart"); scanned != 12 {
		t.Errorf("%d files are scanned after the cache was damaged", scanned)
	}
}

func TestSummariesAreShownToThoseWhoMayReadTheirTables(t *testing.T) {
	config := harness.Config(t, `
[[users]]
name = "ann"
secret = "ann"
tables = ["sales", "shops"]
[[users]]
name = "bob"
secret = "bob"
tables = ["sales"]
[[users]]
name = "root"
secret = "root"
admin = true`)
	proxy := harness.Start(t, "--config", config, clickLake(t, 8))
	connect := func(user string) *harness.Conn {
		endpoint := proxy.Endpoint
		endpoint.User, endpoint.Password = user, user
		return endpoint.Connect(t)
	}
	ann, bob, admin := connect("ann"), connect("bob"), connect("root")
	const shown = "SELECT DISTINCT table_name, keys, measures, hits > 0 FROM splitql.cached WHERE kind = 'summary' AND bytes > 0"
	harness.Eventually(t, "the summary is shown with a hit", func() bool {
		ann.Must(t, "SELECT region, max(amount) FROM sales JOIN shops USING (shop) GROUP BY 1")
		admin.AwaitBuilder(t) // It needs a pause between the queries.
		return ann.Must(t, shown).String() == "sales|region||t"
	})
	if got := bob.Must(t, shown).String(); got != "" {
		t.Errorf("a user who may not read shops sees %s", got)
	}
}

// click draws one chart of a dashboard, under filters that come and go.
func (g generator) click(chart int) string {
	time := []string{"ts", "tz", "tz", "day"}[chart%4]
	grain := g.pick("date_trunc('day', %s)", "date_trunc('week', %s)", "%s::date", "date_trunc('month', %s)::date", "extract(dow FROM %s)", "to_char(%s, 'Dy IW')")
	keys := []string{fmt.Sprintf(grain, time), "kind", fmt.Sprintf(grain, time) + ", shop", "1", "extract(hour FROM tz)", "score"}[chart%6]
	kind := func() string { return g.pick("'view'", "'cart'", "'buy'", "'none'") }
	measures := g.pick("count(*), sum(amount)", "avg(amount), max(id)", "sum(score), min(kind)", "stddev(amount::float8)::numeric(12, 6), bool_or(amount > 9)",
		"count(*) FILTER (WHERE kind = "+kind()+"), sum(amount) FILTER (WHERE kind = "+kind()+")", "count(DISTINCT shop)",
		"sum(CASE WHEN kind = "+kind()+" THEN amount WHEN shop > 2 THEN -amount ELSE 0 END), count(CASE WHEN kind > "+kind()+" THEN 1 END)",
		"percentile_disc(0.5) WITHIN GROUP (ORDER BY shop)")
	// New York's clocks go forward on March 8.
	moment := func() string {
		return fmt.Sprintf("%s'2026-03-%02d%s'", g.pick("", "", "date ", "timestamp ", "timestamptz "), 1+g.IntN(14), g.pick("", "", "", " 23:59:59.999999", " 05:00"))
	}
	from, filters := "sales", []string{"true"}
	if chart >= 6 {
		from = "sales " + []string{"JOIN", "LEFT JOIN"}[chart%2] + " shops USING (shop)"
		filters = append(filters, g.pick("true", "region = 'region 0'", "region > 'region 0'", "region IS NULL"))
	}
	for _, filter := range []string{
		"kind " + g.pick("= ", "<> ") + kind(), fmt.Sprintf("shop IN (%d, %d)", g.IntN(5), g.IntN(5)), fmt.Sprintf("score <= %d", g.IntN(3)-1),
		time + g.pick(" >= ", " >= ", " > ") + moment(), moment() + g.pick(" > ", " >= ") + time,
	} {
		if g.IntN(3) == 0 {
			filters = append(filters, filter)
		}
	}
	return fmt.Sprintf("SELECT %s, %s FROM %s WHERE %s GROUP BY %s", keys, measures, from, strings.Join(filters, " AND "), "1, 2"[:1+3*strings.Count(keys, ", shop")])
}

func TestClicksGivePostgresAnswerThroughChangesAndRestarts(t *testing.T) {
	const days, charts = 16, 8
	g, dir := newGenerator(300), clickLake(t, days)
	postgres := harness.Postgres(t).Connect(t)
	postgres.LoadLake(t, dir)
	cacheDir, derived, asked := t.TempDir(), 0, 0
	for life := range scaled(3) {
		// The small cache has summaries evicted.
		proxy := harness.Start(t, "--config", harness.Config(t, fmt.Sprintf("[limits]\ncache = %q\n[storage]\ncache_dir = %q", g.pick("200MB", "200MB", "3MB"), cacheDir)), dir)
		conn := proxy.Connect(t)
		for _, c := range []*harness.Conn{conn, postgres} {
			c.Must(t, "SET TimeZone = '"+zones[life%len(zones)]+"'")
		}
		for step := range 6 {
			conn.Must(t, "SET "+g.pick("splitql.cost_seed = 0", "splitql.cost_seed = 0", g.costSeed()))
			conn.Must(t, "SET splitql.split = "+g.pick("auto", "auto", "always"))
			for chart := range 2 * charts {
				sql := g.click(chart % charts)
				asked++
				if strings.Contains(conn.Must(t, "EXPLAIN "+sql).String(), "derived from") {
					derived++
				}
				expectAnswer(t, sql, postgres.Must(t, sql), conn)
			}
			if g.IntN(3) > 0 {
				conn.AwaitBuilder(t)
			}
			if g.IntN(3) == 0 {
				writeClickDay(t, dir, g.IntN(days+2), 1+life*10+step)
				postgres.Must(t, "DROP TABLE sales")
				postgres.LoadParquet(t, "sales", filepath.Join(dir, "sales", "*.parquet"))
			}
		}
		proxy.Kill()
	}
	if t.Logf("%d of %d queries were derived", derived, asked); derived < asked/10 {
		t.Error("too few")
	}
}
