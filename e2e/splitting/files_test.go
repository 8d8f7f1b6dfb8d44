package splitting

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"splitql-proxy/e2e/harness"
)

func TestFilesAreSkippedOrKnown(t *testing.T) {
	proxy := harness.Start(t, dailyLake(t, 20, 100))
	conn, reference := proxy.Connect(t, "splitql.cache = off", "splitql.split = always"), plainly(t, proxy)
	const sum = "SELECT sum(amount) FROM sales WHERE "
	for _, test := range []struct {
		sql            string
		params         []string
		scanned, known int
	}{
		{sum + "id = 250", nil, 1, 0},
		{"WITH p AS (SELECT 200 AS n) SELECT sum(amount) FROM sales, p WHERE id < n", nil, 2, 0},
		{sum + "id = $1", []string{"250"}, 1, 0},
		{sum + "id = ANY ($1)", []string{"{5,250,1999}"}, 3, 0},
		{sum + "id = ANY ($1)", []string{"{" + strings.Repeat("5,250,", 100) + "7}"}, 2, 0},
		{sum + "id IN (1, 2, 1900) OR id BETWEEN 300 AND 499", nil, 4, 0},
		{sum + "NOT (id >= 100)", nil, 1, 0},
		{sum + "day <> '2026-01-02'", nil, 19, 0},
		{sum + "amount IS NULL", nil, 0, 0},
		{sum + "ts::date >= '2026-01-18'", nil, 3, 0},
		{sum + "date_trunc('week', tz) = '2026-01-05'", nil, 7, 0},
		{sum + "extract(year FROM ts) = 2025", nil, 0, 0},
		{sum + "extract(dow FROM ts) = 0", nil, 3, 0},
		{sum + "ts + interval '2 days' < '2026-01-05'", nil, 2, 0},
		{sum + "tz > now() + interval '100 years'", nil, 0, 0},
		{sum + "day > current_date + 40000", nil, 0, 0},
		{sum + "(tz AT TIME ZONE 'Asia/Tokyo')::date = '2026-01-10'", nil, 2, 0},
		{sum + "code LIKE 'k007%'", nil, 1, 0},
		{sum + "day >= (SELECT max(day) - 1 FROM sales)", nil, 2, 20},
		{"SELECT sum(amount) FROM sales JOIN shops ON id = first_sale WHERE region = 'region 1'", nil, 2 + 1, 0},
		{"WITH s AS (SELECT * FROM sales) SELECT sum(amount) FROM s WHERE day = (SELECT max(day) FROM s)", nil, 1, 20},
		{"WITH d AS (SELECT day, sum(amount) t FROM sales GROUP BY 1) SELECT a.t - b.t FROM d a, d b WHERE a.day = '2026-01-03' AND b.day = '2026-01-10'", nil, 2, 0},
		{"SELECT sum(a.amount + b.amount) FROM sales a LEFT JOIN sales b ON a.day = b.day AND a.shop < b.shop WHERE a.day = '2026-01-03'", nil, 2, 0},
		{"SELECT sum(amount / t) FROM sales JOIN (SELECT day, sum(amount) t FROM sales WHERE day < '2026-01-03' GROUP BY 1) d USING (day)", nil, 4, 0},
		{"WITH m AS (SELECT max(day) AS d FROM sales) SELECT sum(amount) FROM sales, m WHERE day > d - 2", nil, 2, 20},
		{"SELECT d, sum(amount) FROM sales JOIN (SELECT min(ts)::date AS d FROM sales) m ON day = d GROUP BY 1", nil, 1, 40},
		{"SELECT count(*), min(ts), max(amount), count(code) FROM sales", nil, 0, 20},
		{"SELECT count(*) FROM sales WHERE ts >= '2026-01-10 12:00'", nil, 1, 10},
		{"SELECT date_trunc('week', ts), count(*) FROM sales GROUP BY 1", nil, 0, 20},
		{"SELECT id FROM sales ORDER BY ts DESC LIMIT 20", nil, 1, 0},
		{"SELECT id FROM sales WHERE shop = 1 ORDER BY id LIMIT 30", nil, 5, 0},
		{"SELECT count(*) FROM (SELECT id FROM sales LIMIT 10) x", nil, 1, 0},
	} {
		expectSame(t, conn, reference, test.sql, test.params...)
		if got := analyze(t, conn, test.sql, test.params...).Files; got.Scanned != test.scanned || got.FromStatistics != test.known ||
			got.Total != got.Pruned+got.FromStatistics+got.Scanned {
			t.Errorf("%s\ngot %+v, want %d scanned and %d known", test.sql, got, test.scanned, test.known)
		}
	}
	if got := analyze(t, reference, sum+"ts::date >= '2026-01-18'"); got.Split || got.Files.Scanned != 3 {
		t.Errorf("unsplit: %+v", got)
	}
	if got := conn.Must(t, "SELECT count(*) FROM sales WHERE id < 0").String(); got != "0" {
		t.Errorf("count with every file pruned = %s", got)
	}
}

func TestRefreshReadsOnlyTheNewFileAndTheEdge(t *testing.T) {
	dir := dailyLake(t, 70, 50)
	proxy := harness.Start(t, dir)
	conn, reference := proxy.Connect(t), plainly(t, proxy)
	dashboard := []string{
		"SELECT shop, sum(amount), avg(amount) FROM sales WHERE ts >= $1 GROUP BY 1",
		"SELECT region, count(DISTINCT shop), stddev(amount::float8) FROM sales JOIN shops USING (shop) WHERE ts >= $1 GROUP BY 1",
		"SELECT id FROM sales WHERE ts >= $1 ORDER BY amount * shop DESC, id LIMIT 5",
		"SELECT DISTINCT ON (shop) shop, id FROM sales WHERE ts >= $1 ORDER BY shop, amount, id",
		"SELECT percentile_cont(0.5) WITHIN GROUP (ORDER BY shop) FROM sales WHERE ts >= $1",
	}
	for refresh := range 12 {
		since := fmt.Sprintf("2026-01-%02d 12:00", 10+refresh)
		for _, sql := range dashboard {
			got := analyze(t, conn, sql, since).Files
			// Only an aggregate has a partial for each file. The others read again what is left of a run at the edge.
			joined, grouped := strings.Count(sql, "JOIN"), !strings.Contains(sql, "ORDER BY") || strings.Contains(sql, "percentile")
			if refresh > 1 && (grouped && (got.Scanned != 2+joined || got.Cached != 59) || got.Total != got.Pruned+got.Cached+got.Scanned) {
				t.Errorf("refresh %d of %s\n%+v", refresh, sql, got)
			}
			expectSame(t, conn, reference, sql, since)
		}
		conn.AwaitBuilder(t)
		harness.WriteParquet(t, dayPath(dir, 70+refresh), dayFile(70+refresh, 50))
	}
}

func TestAJoinIsRememberedWholeAndThenByFile(t *testing.T) {
	dir := dailyLake(t, 24, 20_000)
	harness.WriteParquet(t, filepath.Join(dir, "prices", "0.parquet"), "SELECT (i % 1000 * 0.01)::DECIMAL(8,2) AS amount, i % 3 AS band FROM range(3000) t(i)")
	proxy := harness.Start(t, dir)
	conn, reference := proxy.Connect(t), plainly(t, proxy)
	const sql = "SELECT shop, count(*) FROM sales JOIN prices USING (amount) WHERE band = 0 AND shop < 2 GROUP BY 1"
	for _, step := range []struct{ written, cached int }{{24, 0}, {25, 25}, {3, 25}} {
		harness.WriteParquet(t, dayPath(dir, step.written), dayFile(step.written, 100+step.cached))
		if got := analyze(t, conn, sql); got.Files.Cached != step.cached || got.Plan.Plans[0].Fragments != 1 {
			t.Errorf("after writing day %d: %+v, want %d cached", step.written, got, step.cached)
		}
		conn.AwaitBuilder(t)
		expectSame(t, conn, reference, sql)
	}
}

func TestIdenticalQueriesShareOneScan(t *testing.T) {
	proxy := harness.Start(t, dailyLake(t, 10, 20_000))
	scanned := make([]int, 8)
	var clients sync.WaitGroup
	for i := range scanned {
		conn := proxy.Connect(t)
		clients.Go(func() {
			scanned[i] = analyze(t, conn, "SELECT shop, max(md5(code)) FROM sales GROUP BY 1").Files.Scanned
		})
	}
	clients.Wait()
	total := 0
	for _, n := range scanned {
		total += n
	}
	if total != 10 {
		t.Errorf("files scanned by each client: %v", scanned)
	}
}

func TestVolatileQueriesAreNotRemembered(t *testing.T) {
	conn := harness.Start(t, dailyLake(t, 4, 50)).Connect(t, "splitql.split = always")
	const sql = "SELECT sum(amount * random()) FROM sales"
	if first := conn.Must(t, sql).String(); conn.Must(t, sql).String() == first {
		t.Errorf("got %s twice", first)
	}
	// Every fragment must see the same draw.
	if got := conn.Must(t, "SELECT count(DISTINCT r) FROM sales, (SELECT random() AS r) x").String(); got != "1" {
		t.Errorf("%s different draws", got)
	}
}

func TestManyGroupsRunUnsplitButPruned(t *testing.T) {
	proxy := harness.Start(t, dailyLake(t, 6, 20_000))
	for _, key := range []string{"id", "md5(code)"} {
		sql := "SELECT count(*) FROM (SELECT " + key + ", sum(amount) s FROM sales WHERE day > '2026-01-01' GROUP BY 1) x WHERE s > 1"
		if got := analyze(t, proxy.Connect(t), sql); got.Split || !strings.Contains(got.Reason, "as large as their input") || got.Files.Pruned != 1 {
			t.Errorf("by %s: %+v", key, got)
		}
	}
}

func TestHugeFilesAreCutIntoFragments(t *testing.T) {
	dir := t.TempDir()
	harness.WriteParquet(t, filepath.Join(dir, "sales", "0.parquet"), dayFile(0, 600_000))
	proxy := harness.Start(t, dir)
	conn := proxy.Connect(t, "splitql.fragments = 3")
	const sql = "SELECT shop, sum(amount) FROM sales GROUP BY 1"
	if got := analyze(t, conn, sql); got.Plan.Plans[0].Fragments != 3 || got.Files.Scanned != 1 {
		t.Errorf("first run: %+v", got)
	}
	if got := analyze(t, conn, sql).Files; got.Cached != 1 {
		t.Errorf("second run: %+v", got)
	}
	for _, sql := range []string{sql, "SELECT id, code FROM sales ORDER BY amount DESC, id LIMIT 5", "SELECT count(*) FROM (SELECT code FROM sales LIMIT 5 OFFSET 5) t"} {
		expectSame(t, conn, plainly(t, proxy), sql)
	}
}

func TestMoreDistinctAggregatesThanGroupingCanTellApart(t *testing.T) {
	proxy := harness.Start(t, dailyLake(t, 2, 100))
	sql := "SELECT count(*)"
	for i := range 70 {
		sql += fmt.Sprintf(", count(DISTINCT id %% %d)", i+1)
	}
	expectSame(t, proxy.Connect(t, "splitql.split = always"), plainly(t, proxy), sql+" FROM sales")
}

func TestWindowsFinishInsideFragmentsUntilAFileOverlaps(t *testing.T) {
	dir := dailyLake(t, 8, 50)
	proxy := harness.Start(t, dir)
	conn, reference := proxy.Connect(t, "splitql.split = always"), plainly(t, proxy)
	const sql = "SELECT id FROM (SELECT id, rank() OVER (PARTITION BY day ORDER BY amount, id) r FROM sales) x WHERE r = 1"
	for late := range 2 {
		if got := analyze(t, conn, sql); got.RowsGathered != 8 || got.Plan.Plans[0].Fragments < 2 {
			t.Errorf("with %d late files: %+v", late, got)
		}
		expectSame(t, conn, reference, sql)
		harness.WriteParquet(t, dayPath(dir, 99), dayFile(2, 7))
	}
}

func TestAFileRewrittenDuringScansNeverGivesAMixture(t *testing.T) {
	dir := dailyLake(t, 3, 10)
	var versions [2][]byte
	for v := range versions {
		path := filepath.Join(t.TempDir(), "v.parquet")
		harness.Duck(t, fmt.Sprintf("COPY (SELECT * REPLACE (%d::DECIMAL(8,2) AS amount) FROM (%s)) TO '%s' (COMPRESSION uncompressed, ROW_GROUP_SIZE 4096)", v+20, dayFile(1, 60_000), path))
		var err error
		versions[v], err = os.ReadFile(path)
		must(t, err)
	}
	file, err := os.OpenFile(dayPath(dir, 1), os.O_WRONLY, 0)
	must(t, err)
	defer func() { must(t, file.Close()) }()
	write := func(v int) {
		if _, err := file.WriteAt(versions[v%2], 0); err != nil {
			t.Error(err)
		}
	}
	write(0)
	conn := harness.Start(t, dir).Connect(t)
	const sql = "SELECT count(DISTINCT amount), sum(amount) / count(*) FROM sales WHERE amount > 10 AND md5(code) <> ''"
	for round := range 20 {
		var writer sync.WaitGroup
		writer.Go(func() { write(round + 1) })
		if got := conn.Query(t, harness.Text, sql); got.Err == nil && string(got.Rows[0][0]) != "1" {
			t.Errorf("mixed versions: %s", got)
		}
		writer.Wait()
		if got, want := conn.Must(t, sql).String(), fmt.Sprintf("1|%d.", 20+(round+1)%2); !strings.HasPrefix(got, want) {
			t.Errorf("after the write: %s, want %s", got, want)
		}
	}
}

func TestManyGroupsSpill(t *testing.T) {
	rows, memory := 3_000_000, "200MB"
	if harness.Full() {
		rows, memory = 100_000_000, "2GB"
	}
	dir := t.TempDir()
	for file := range 10 {
		harness.WriteParquet(t, filepath.Join(dir, "events", fmt.Sprint(file, ".parquet")),
			fmt.Sprintf("SELECT (i * 7919) %% %d AS key, 1 AS n FROM range(%d, %d) t(i)", rows-9, file*rows/10, (file+1)*rows/10))
	}
	proxy := harness.Start(t, "--config", harness.Config(t, "[limits]\nmemory = '"+memory+"'"), dir)
	for _, mode := range []string{"always", "auto"} {
		got := proxy.Connect(t, "splitql.split = "+mode).Must(t, "SELECT count(*), max(total) FROM (SELECT key, sum(n) AS total FROM events GROUP BY 1) x")
		if want := fmt.Sprint(rows-9, "|2"); got.String() != want {
			t.Errorf("%s: got %s, want %s", mode, got, want)
		}
	}
}

func TestDistinctAggregateOrderedByItsCastArgument(t *testing.T) {
	conn := harness.Start(t, dailyLake(t, 4, 50)).Connect(t, "splitql.split = always")
	const sql = "SELECT string_agg(DISTINCT shop::varchar, ',' ORDER BY shop::varchar) FROM sales"
	if got := conn.Must(t, sql).String(); got != "0,1,2,3,4" || !analyze(t, conn, sql).Split {
		t.Errorf("got %s, or the query was not split", got)
	}
}
