package splitting

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"splitql-proxy/e2e/harness"
)

// expectDerived checks a query's answer, and that it scans at most so many files.
func expectDerived(t *testing.T, proxy *harness.Proxy, sql string, scanned int) {
	t.Helper()
	conn := proxy.Connect(t, "splitql.cache = partials")
	if got := analyze(t, conn, sql).Files; got.Scanned > scanned {
		t.Errorf("%s\n%+v", sql, got)
	}
	expectSame(t, conn, plainly(t, proxy), sql)
}

func use(t *testing.T, proxy *harness.Proxy, queries ...string) {
	t.Helper()
	conn := proxy.Connect(t, "splitql.cache = partials")
	for _, sql := range queries {
		conn.Must(t, sql)
	}
	conn.AwaitBuilder(t)
}

const byKind = "SELECT shop, sum(amount) FROM sales WHERE kind = '%s' GROUP BY 1"

func TestWhatTheAdvisorHasLearntOutlastsAKill(t *testing.T) {
	dir := clickLake(t, 12)
	config := harness.Config(t, fmt.Sprintf("[storage]\ncache_dir = %q", t.TempDir()))
	time.Sleep(100 * time.Millisecond) // A file that is seen within a clock tick of its writing has no lasting identity.
	proxy := harness.Start(t, "--config", config, dir)
	use(t, proxy, fmt.Sprintf(byKind, "view"))
	proxy.Kill()
	proxy = harness.Start(t, "--config", config, dir)
	use(t, proxy, fmt.Sprintf(byKind, "cart"))
	expectDerived(t, proxy, fmt.Sprintf(byKind, "buy"), 0)
}

func TestANewFileExtendsASummary(t *testing.T) {
	dir := clickLake(t, 12)
	proxy := harness.Start(t, dir)
	use(t, proxy, fmt.Sprintf(byKind, "view"), fmt.Sprintf(byKind, "cart"))
	writeClickDay(t, dir, 12, 0)
	time.Sleep(100 * time.Millisecond)
	expectDerived(t, proxy, fmt.Sprintf(byKind, "buy"), 1)
	use(t, proxy)
	expectDerived(t, proxy, fmt.Sprintf(byKind, "none"), 0)
}

func TestFiltersThatWereUsedApartAreFastTogether(t *testing.T) {
	proxy := harness.Start(t, clickLake(t, 12))
	const total = "SELECT sum(amount) FROM sales WHERE "
	use(t, proxy, total+"kind = 'view'", total+"shop = 1", total+"score > 0")
	for _, filters := range []string{"kind = 'buy' AND shop <> 2", "shop IN (0, 3) AND score BETWEEN -1 AND 0", "(kind IS NULL OR kind > 'c') AND NOT score = 0"} {
		expectDerived(t, proxy, total+filters, 0)
	}
}

func TestARangeThroughACalendarTableIsDerived(t *testing.T) {
	dir := clickLake(t, 30)
	harness.WriteParquet(t, filepath.Join(dir, "calendar.parquet"), "SELECT DATE '2026-02-01' + i::INT AS date, i // 7 AS week FROM range(90) t(i)")
	proxy := harness.Start(t, dir)
	const sql = "SELECT shop, sum(amount) FROM sales JOIN calendar ON date = ts::date WHERE week BETWEEN %d AND %d GROUP BY 1"
	use(t, proxy, fmt.Sprintf(sql, 3, 6), fmt.Sprintf(sql, 4, 8))
	expectDerived(t, proxy, fmt.Sprintf(sql, 5, 7), 0)
}

func TestEachSummaryIsShownOnceWithItsOwnBytes(t *testing.T) {
	proxy := harness.Start(t, clickLake(t, 12))
	const latest, most = "SELECT id FROM sales ORDER BY amount, id LIMIT 3", "SELECT shop, max(amount) FROM sales WHERE kind = '%s' GROUP BY 1"
	use(t, proxy, latest, latest, fmt.Sprintf(byKind, "view"), fmt.Sprintf(byKind, "cart"), fmt.Sprintf(most, "buy"))
	const sql = "SELECT sum(bytes) = (SELECT bytes FROM splitql.cache), bool_or(measures IS NULL), bool_or(building) FROM splitql.cached"
	if conn := proxy.Connect(t); conn.Must(t, sql).String() != "t|t|f" {
		t.Error(conn.Must(t, sql), conn.Must(t, "TABLE splitql.cached"))
	}
}

func TestOnlyTheEndsOfAWindowAreScanned(t *testing.T) {
	many, one := clickLake(t, 30), t.TempDir()
	harness.WriteParquet(t, filepath.Join(one, "sales.parquet"), "SELECT s.* FROM '"+filepath.Join(many, "sales", "*.parquet")+"' s, range(8)")
	for _, test := range []struct{ dir, column, zone string }{{many, "ts", "UTC"}, {many, "tz", "America/New_York"}, {one, "tz", "Asia/Kathmandu"}} {
		proxy := harness.Start(t, test.dir)
		conn, reference := proxy.Connect(t, "splitql.cache = partials"), plainly(t, proxy)
		conn.Must(t, "SET TimeZone = '"+test.zone+"'")
		reference.Must(t, "SET TimeZone = '"+test.zone+"'")
		sql := func(kind, window string) string {
			window = strings.ReplaceAll(window, "$", test.column)
			return "SELECT shop, count(*), sum(amount) FROM sales WHERE kind = '" + kind + "' AND " + window + " GROUP BY 1"
		}
		conn.Must(t, sql("view", "$ >= '2026-02-26 10:00'"))
		conn.Must(t, sql("cart", "$ >= '2026-02-26 11:00'"))
		conn.AwaitBuilder(t)
		windows := []string{
			"$ > '2026-02-27 13:00' AND '2026-03-22 06:30' >= $", "$ >= '2026-03-01' AND $ < timestamp '2026-03-20 12:00' + interval '1 hour'",
			"$ BETWEEN '2026-03-03 01:00' AND '2026-03-03 02:00'", "$ > timestamptz '2026-03-08 02:30'", "$ > '2026-03-01' AND $ <= '2026-03-20'",
		}
		for _, window := range windows[:2] {
			if plan := conn.Must(t, "EXPLAIN "+sql("buy", window)).String(); !strings.Contains(plan, "for the ends of its window") {
				t.Errorf("in %s: %s", test.zone, plan)
			}
		}
		for _, window := range windows {
			expectSame(t, conn, reference, sql("buy", window))
		}
	}
}
