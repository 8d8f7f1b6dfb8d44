package splitting

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"splitql-proxy/e2e/harness"
)

// awaitHot repeats a query, with pauses in which to load, until at least the given number of its files is hot.
func awaitHot(t *testing.T, conn *harness.Conn, sql string, files int) {
	t.Helper()
	harness.Eventually(t, "hot files", func() bool {
		time.Sleep(40 * time.Millisecond)
		return analyze(t, conn, sql).HotFiles >= files
	})
}

func TestHotColumnsFollowTheFiles(t *testing.T) {
	dir := dailyLake(t, 12, 200)
	proxy := harness.Start(t, dir)
	conn, reference := proxy.Connect(t, "splitql.cache = columns"), plainly(t, proxy)
	const sql = "SELECT shop, sum(amount), max(code) FROM sales GROUP BY 1"
	expectHot := func(when string, conn *harness.Conn, sql string, want int) {
		t.Helper()
		if got := analyze(t, conn, sql).HotFiles; got != want {
			t.Errorf("%s: %d hot files, want %d", when, got, want)
		}
		expectSame(t, conn, reference, sql)
	}
	expectHot("at first", conn, sql, 0)
	awaitHot(t, conn, sql, 12)
	expectHot("in a new query", conn, "SELECT sum(amount) FROM sales WHERE code > 'k009'", 3)
	expectHot("with caches off", reference, sql, 0)
	expectHot("in fragments", proxy.Connect(t, "splitql.split = always"), sql, 12)

	harness.WriteParquet(t, dayPath(dir, 12), dayFile(12, 200))
	expectHot("after a file has landed", conn, sql, 12)
	awaitHot(t, conn, sql, 13)

	scratch := filepath.Join(t.TempDir(), "new.parquet")
	harness.WriteParquet(t, scratch, dayFile(40, 200))
	rewriteInPlace(t, dayPath(dir, 5), scratch)
	must(t, os.Remove(dayPath(dir, 0)))
	expectHot("after a rewrite and a removal", conn, sql, 11)

	const wider = "SELECT shop, sum(id) FROM sales GROUP BY 1"
	awaitHot(t, conn, wider, 12)
	expectHot("with one more column", conn, wider, 12)
}

func TestRowGroupsOfAHotFileAreFoundWhateverItsColumnsAreCalled(t *testing.T) {
	dir := t.TempDir()
	harness.Duck(t, fmt.Sprintf(`COPY (SELECT -i AS file_row_number, TIMESTAMP '2026-01-01' + to_minutes(i) AS ts, i AS n, sha256(i::TEXT) AS bulk
		FROM range(40000) t(i)) TO '%s/clash.parquet' (ROW_GROUP_SIZE 4096, COMPRESSION uncompressed)`, dir))
	conn := harness.Start(t, dir).Connect(t, "splitql.cache = columns")
	for _, test := range []struct{ measure, want string }{{"min(n)", "1440|14400"}, {"max(file_row_number)", "1440|-14400"}} {
		sql := "SELECT count(*), " + test.measure + " FROM clash WHERE ts::date = '2026-01-11'"
		awaitHot(t, conn, sql, 1)
		if got := conn.Must(t, sql).String(); got != test.want {
			t.Errorf("%s gave %s, want %s", sql, got, test.want)
		}
	}
}

func TestATableLargerThanTheBudgetStaysPartlyHot(t *testing.T) {
	proxy := harness.Start(t, "--config", harness.Config(t, "[limits]\ncache = '2MB'"), dailyLake(t, 20, 10_000))
	conn := proxy.Connect(t, "splitql.cache = columns")
	const sql = "SELECT shop, sum(amount) FROM sales GROUP BY 1"
	awaitHot(t, conn, sql, 1)
	hot := analyze(t, conn, sql).HotFiles
	for range 5 {
		time.Sleep(40 * time.Millisecond)
		if got := analyze(t, conn, sql).HotFiles; got != hot || got == 20 {
			t.Errorf("%d hot files, after %d", got, hot)
		}
	}
	expectSame(t, conn, plainly(t, proxy), sql)
}

func TestHotTextsAreGroupedByTheirCodes(t *testing.T) {
	dir := dailyLake(t, 0, 0)
	write := func(day int, kinds string) {
		harness.WriteParquet(t, dayPath(dir, day), fmt.Sprintf(`SELECT ts, shop, amount, [%s][1 + id %% 5] AS kind, 'a longer name, number ' || id %% 11 AS name, code FROM (%s)`,
			kinds, dayFile(day, 6000)))
	}
	for day := range 12 {
		write(day, "'view', 'View', '', 'é'")
	}
	proxy := harness.Start(t, dir)
	conn, reference := proxy.Connect(t, "splitql.cache = columns"), plainly(t, proxy)
	queries := []string{
		"SELECT kind, name, sum(amount), max(kind) FROM sales GROUP BY 1, 2 HAVING count(*) > 1",
		"SELECT DISTINCT kind::varchar, shop FROM sales WHERE name LIKE '%1'",
		"SELECT kind, name, grouping(kind), count(*) FROM sales GROUP BY CUBE (1, 2)",
		"SELECT kind, region, count(*) FROM shops LEFT JOIN sales ON sales.shop = shops.shop AND sales.shop > 0 GROUP BY 1, 2",
		"SELECT k, name, count(*) FROM (SELECT kind AS k, name FROM sales WHERE ts BETWEEN '2026-01-02 12:00' AND '2026-01-11 12:00') s GROUP BY 1, 2 ORDER BY 1, 2",
	}
	expectCodes := func() {
		t.Helper()
		for _, sql := range queries {
			for range 2 {
				expectSame(t, conn, reference, sql)
			}
			conn.AwaitBuilder(t)
			if analyze(t, conn, sql).CodedScans == 0 {
				t.Errorf("no codes in %s", sql)
			}
			expectSame(t, conn, reference, sql)
		}
	}
	expectCodes()
	write(12, "'new', 'view'")
	expectCodes()
	const shown = "SELECT keys, bytes > 0, hits > 0 FROM splitql.cached WHERE kind = 'column' AND table_name = 'sales' AND keys IN ('kind', 'code')"
	if got := conn.Must(t, shown).String(); got != "kind|t|t" {
		t.Errorf("the hot columns are %s", got)
	}
	const unique = "SELECT count(*) FROM (SELECT DISTINCT code, shop FROM sales) s"
	conn.Must(t, unique)
	conn.Must(t, unique)
	conn.AwaitBuilder(t)
	if got := analyze(t, conn, unique); got.CodedScans > 0 || got.HotFiles < 13 {
		t.Errorf("with texts that all differ: %+v", got)
	}
	expectSame(t, conn, reference, unique)
}
