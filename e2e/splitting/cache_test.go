package splitting

import (
	"fmt"
	"strings"
	"testing"

	"splitql-proxy/e2e/harness"
)

// summarize has the builder make the summaries of some queries.
func summarize(t *testing.T, conn *harness.Conn, queries ...string) {
	t.Helper()
	for range 2 {
		for _, sql := range queries {
			conn.Must(t, sql)
		}
	}
	conn.AwaitBuilder(t)
}

func TestKeysDoNotDependOnHowAQueryIsWritten(t *testing.T) {
	dir := dailyLake(t, 20, 200)
	proxy := harness.Start(t, dir)
	conn, reference := proxy.Connect(t, "splitql.cache = partials"), plainly(t, proxy)
	summarize(t, conn, `SELECT region, s.shop, sum(amount), max(code), count(*) FROM sales s JOIN shops USING (shop)
		WHERE amount > 1 AND s.shop IN (1, 2, 3) AND region <> 'none' GROUP BY 1, 2`)
	const rewritten = `WITH x AS (SELECT amount AS a, code, shop FROM sales WHERE shop IN (3, 1, 2))
		SELECT %s, x.shop, p.region FROM shops p, x WHERE 'none' <> region AND %s AND p.shop = x.shop GROUP BY x.shop, p.region`
	for sql, cached := range map[string]bool{
		fmt.Sprintf(rewritten, "count(*), max(code), sum(a)", "a > 1"): true,
		fmt.Sprintf(rewritten, "sum(a)", "a > 1"):                      true,
		fmt.Sprintf(rewritten, "min(code)", "a > 1"):                   false,
		fmt.Sprintf(rewritten, "sum(a)", "a >= 1"):                     false,
	} {
		if got := analyze(t, conn, sql).Files; (got.Scanned == 0) != cached {
			t.Errorf("%s\n%+v", sql, got)
		}
		expectSame(t, conn, reference, sql)
	}
}

func TestANullInANewFileLeavesTheOthersCached(t *testing.T) {
	dir := dailyLake(t, 20, 200)
	proxy := harness.Start(t, dir)
	conn, reference := proxy.Connect(t), plainly(t, proxy)
	queries := []string{
		"SELECT id FROM sales ORDER BY shop DESC, amount DESC, id LIMIT 50",
		"SELECT sum(amount * amount), sum(amount / 100.0), avg(amount::float8) FROM sales",
	}
	summarize(t, conn, queries...)
	harness.WriteParquet(t, dayPath(dir, 20), "SELECT * REPLACE (nullif(shop, 1) AS shop, NULL::DECIMAL(8,2) AS amount) FROM ("+dayFile(20, 200)+")")
	for _, sql := range queries {
		if got := analyze(t, conn, sql).Files; got.Cached != 20 {
			t.Errorf("%s\n%+v", sql, got)
		}
		expectSame(t, conn, reference, sql)
	}
}

func TestWhatAQueryWouldPayForIsLeftToTheBuilder(t *testing.T) {
	proxy := harness.Start(t, dailyLake(t, 30, 20_000))
	conn, reference := proxy.Connect(t, "splitql.cache = partials"), plainly(t, proxy)
	for _, sql := range []string{
		"SELECT right(code, 3), sum(amount) FROM sales GROUP BY 1",
		"SELECT region, total FROM shops JOIN (SELECT shop, sum(amount) AS total FROM sales GROUP BY 1) t USING (shop)",
		"SELECT shop, sum(amount) FROM sales JOIN (SELECT shop FROM shops ORDER BY first_sale LIMIT 3) s USING (shop) GROUP BY 1",
	} {
		for run := range 2 {
			if got := analyze(t, conn, sql); got.Split {
				t.Errorf("run %d is split: %s", run, sql)
			}
			conn.AwaitBuilder(t)
		}
		if got := analyze(t, conn, sql).Files; got.Cached != 30 {
			t.Errorf("%s\n%+v", sql, got)
		}
		expectSame(t, conn, reference, sql)
	}
}

func TestABuildThatFailsReachesNoClient(t *testing.T) {
	proxy := harness.Start(t, dailyLake(t, 200, 20))
	conn := proxy.Connect(t)
	// The query reads the last files alone, and its summary would meet a zero in the first.
	const sql = "SELECT id FROM sales WHERE 1000 / id >= 0 ORDER BY id DESC LIMIT 1"
	for range 30 {
		if got := conn.Must(t, sql).String(); got != "3999" {
			t.Fatalf("got %s", got)
		}
		conn.AwaitBuilder(t)
	}
}

func TestExplainShowsThePlanThatRuns(t *testing.T) {
	conn := harness.Start(t, dailyLake(t, 40, 200)).Connect(t, "splitql.cache = partials")
	const sql = "SELECT shop, avg(amount) AS mean FROM sales WHERE ts >= '2026-01-11 12:00' AND md5(code) > '1' GROUP BY 1 ORDER BY mean"
	for range 3 {
		planned, ran := explained(t, conn, "", sql), analyze(t, conn, sql)
		if planned.Split != ran.Split || planned.Files != ran.Files {
			t.Errorf("planned %+v, ran %+v", planned, ran)
		}
		conn.AwaitBuilder(t)
	}
	text := conn.Must(t, "EXPLAIN ANALYZE "+sql).String()
	for _, want := range []string{
		"Reduce  (cost=", "Sort Key: mean", "Group Key: shop", "Cache: 30 files from", "Bytes Read: 0 B",
		"Pruned By: (ts >= '2026-01-11 12:00:00'): 10 files", "Not Pruned By: (md5(code) > '1'): statistics cannot tell",
	} {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in:\n%s", want, strings.ReplaceAll(text, ";", "\n"))
		}
	}
	if verbose := conn.Must(t, "EXPLAIN (VERBOSE, COSTS off) "+sql).String(); strings.Contains(text, "SELECT") ||
		!strings.Contains(verbose, "Fragment SQL: SELECT") || strings.Contains(verbose, "cost=") {
		t.Errorf("VERBOSE gives %s", verbose)
	}
}

func TestExplainGivesFiniteEstimates(t *testing.T) {
	conn, sql := harness.Start(t, dailyLake(t, 1, 10)).Connect(t), "SELECT count(*) FROM sales"
	for i := range 170 {
		sql += fmt.Sprintf(", unnest(ARRAY[shop]) u%d", i)
	}
	if got := explained(t, conn, "", sql).Files; got.Total != 1 {
		t.Errorf("%+v", got)
	}
}

func TestAStageThatIsJoinedToTheCatalogIsSummarized(t *testing.T) {
	proxy := harness.Start(t, dailyLake(t, 30, 2000))
	conn := proxy.Connect(t, "splitql.cache = partials")
	const sql = "SELECT attnum, (SELECT sum(amount) FROM sales WHERE shop = attnum) FROM pg_attribute WHERE attname = 'ts'"
	summarize(t, conn, sql)
	if got := analyze(t, conn, sql).Files; got.Cached != 30 {
		t.Errorf("%+v", got)
	}
	expectSame(t, conn, plainly(t, proxy), sql)
}

func TestLimitZeroAsksForNoSummary(t *testing.T) {
	conn := harness.Start(t, dailyLake(t, 30, 200)).Connect(t)
	const sql = "SELECT shop, sum(amount) FROM sales GROUP BY 1"
	summarize(t, conn, sql+" LIMIT 0")
	if got := analyze(t, conn, sql).Files; got.Scanned != 30 {
		t.Errorf("%+v", got)
	}
}
