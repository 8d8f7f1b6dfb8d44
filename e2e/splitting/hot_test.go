package splitting

import (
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
