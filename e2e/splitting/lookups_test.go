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

// writeOrders writes a file of the table orders, whose keys are in no order. Files differ in
// the width of customer and in having a coupon, and every sixth has three row groups.
func writeOrders(t *testing.T, dir string, file, salt int) {
	rows, customer, coupon := 300, "INTEGER", ""
	if file%6 == 5 {
		rows = 3 * 8192
	}
	if file%2 == 1 {
		customer, coupon = "BIGINT", ", CASE WHEN i % 3 = 0 THEN 'c' || h % 999983 END AS coupon"
	}
	path := filepath.Join(dir, "orders", fmt.Sprintf("%03d.parquet", file))
	must(t, os.MkdirAll(filepath.Dir(path), 0o750))
	harness.Duck(t, fmt.Sprintf(`COPY (SELECT (h >> 1)::BIGINT - (1::BIGINT << 62) AS id, nullif(h %% 400000, h %% 400000 // 50 * 50)::%s AS customer,
		['R-', 'r-', 'é', ''][1 + i %% 4] || h %% 100000007 || repeat(' ', (i %% 7 = 0)::INT) AS ref, md5(h::TEXT)::UUID AS token, unhex(md5(h::TEXT))[1:5] AS digest,
		DATE '1000-01-01' + (h %% 900000)::INT AS day, make_timestamp((h %% 2e15::BIGINT)::BIGINT) AS ts, timezone('UTC', ts) AS tz,
		(h %% 1e9::BIGINT * 0.25)::DECIMAL(12, 2) AS price, (h // 7)::DECIMAL(20, 0) AS serial, CASE WHEN i = 5 THEN -0.0::DOUBLE ELSE h %% 1000003 / 4 END AS score, i %% 3 AS status %s
		FROM (SELECT i, hash(%d + i) AS h FROM range(%d) t(i))) TO '%s' (ROW_GROUP_SIZE 8192)`, customer, coupon, (salt*100+file)*100_000, rows, path))
}

func orderLake(t *testing.T, files int) string {
	dir := t.TempDir()
	for file := range files {
		writeOrders(t, dir, file, 0)
	}
	harness.WriteParquet(t, filepath.Join(dir, "watched", "0.parquet"),
		"SELECT row_number() OVER () AS place, id, customer, ref FROM read_parquet('"+dir+"/orders/00[0-3].parquet', union_by_name = true) WHERE id % 20 = 0")
	time.Sleep(60 * time.Millisecond) // A file that is seen within a clock tick of its writing has no lasting identity.
	return dir
}

// watch returns a literal of a value that the first files have.
func watch(t *testing.T, conn *harness.Conn, column string, place int) string {
	return conn.Must(t, fmt.Sprintf("SELECT quote_literal(%s) FROM watched WHERE place = %d", column, place)).String()
}

func TestAnyThirdLookupSkipsFiles(t *testing.T) {
	const files = 12
	proxy := harness.Start(t, orderLake(t, files))
	conn, reference := proxy.Connect(t), plainly(t, proxy)
	for _, form := range []string{
		"SELECT * FROM orders WHERE id = <id>",
		"SELECT count(*), max(price) FROM orders WHERE <ref> = ref",
		"SELECT ts FROM orders WHERE id IN (<id>, NULL, 7) ORDER BY ts LIMIT 5",
		"SELECT ts FROM orders WHERE ref::varchar = ANY (string_to_array(<ref> || ',x', ','))",
		"SELECT ts FROM orders WHERE id = ANY ('{1, NULL}'::int8[] || <id>::int8)",
		"SELECT ts FROM orders WHERE id = <id> AND status < 5 OR ref = <ref>",
		"SELECT sum(price) FROM orders JOIN watched USING (ref) WHERE place = <place>",
		"SELECT ts FROM orders WHERE id IN (SELECT id FROM watched WHERE place = <place>)",
		"SELECT ts FROM orders JOIN (VALUES (<id>::int8), (5)) v(id) USING (id)",
	} {
		sql := func(place int) string {
			return strings.NewReplacer("<id>", watch(t, reference, "id", place), "<ref>", watch(t, reference, "ref", place), "<place>", fmt.Sprint(place)).Replace(form)
		}
		conn.Must(t, sql(1))
		conn.Must(t, sql(2))
		conn.AwaitBuilder(t)
		if got := analyze(t, conn, sql(3)).Files; got.Pruned != files-1 {
			t.Errorf("%s\n%+v", sql(3), got)
		}
		expectSame(t, conn, reference, sql(4))
	}
	id := strings.Trim(watch(t, reference, "id", 5), "'")
	if got := analyze(t, conn, "SELECT * FROM orders WHERE id = $1", id).Files; got.Scanned != 1 {
		t.Errorf("with a parameter: %+v", got)
	}
	if got := analyze(t, conn, "SELECT * FROM orders WHERE id = ANY ($1)", "{3,"+id+"}").Files; got.Scanned != 1 {
		t.Errorf("with an array as a parameter: %+v", got)
	}
	if got := analyze(t, reference, "SELECT * FROM orders WHERE id = "+id).Files; got.Scanned < files/2 {
		t.Errorf("with caches off: %+v", got)
	}
	if plan := conn.Must(t, "EXPLAIN SELECT * FROM orders WHERE id = "+id).String(); !strings.Contains(plan, "11 files, with an index") {
		t.Error(plan)
	}
	const shown = "SELECT table_name, keys, bytes > 0, hits > 0 FROM splitql.cached WHERE kind = 'index' ORDER BY keys"
	if got := conn.Must(t, shown).String(); got != "orders|id|t|t;orders|ref|t|t" {
		t.Errorf("the indexes are %s", got)
	}
}

func TestValuesThatMostFilesHaveGetNoIndex(t *testing.T) {
	dir := t.TempDir()
	for file := range 8 {
		harness.WriteParquet(t, dayPath(dir, file), fmt.Sprintf("SELECT md5((i %% 500)::TEXT) AS code, i + %d AS n FROM range(5000) t(i)", file))
	}
	conn := harness.Start(t, dir).Connect(t)
	for i := range 6 {
		conn.Must(t, fmt.Sprintf("SELECT n FROM sales WHERE code = md5('%d')", i))
		conn.AwaitBuilder(t)
	}
	if got := conn.Must(t, "SELECT keys FROM splitql.cached WHERE kind = 'index'").String(); got != "" {
		t.Errorf("there is an index of %s", got)
	}
}

func TestALookupReadsOneRowGroupOfASingleFile(t *testing.T) {
	const rows = "SELECT md5(i::TEXT) AS ref, i AS %s FROM range(8 * 8192) t(i)"
	dir := t.TempDir()
	harness.Duck(t, fmt.Sprintf("COPY ("+rows+") TO '%s/plain.parquet' (ROW_GROUP_SIZE 8192)", "n", dir))
	harness.Duck(t, fmt.Sprintf("COPY ("+rows+") TO '%s/clash.parquet' (ROW_GROUP_SIZE 8192)", "file_row_number", dir))
	time.Sleep(60 * time.Millisecond)
	// Filters fit into this cache, and hot columns do not.
	proxy := harness.Start(t, "--config", harness.Config(t, "[limits]\ncache = '2MB'"), dir)
	conn := proxy.Connect(t)
	for _, n := range []int{0, 8191, 8192, 30000, 8*8192 - 1} {
		for _, table := range []string{"plain", "clash"} {
			if got := conn.Must(t, fmt.Sprintf("SELECT * FROM %s WHERE ref = md5('%d')", table, n)).String(); !strings.HasSuffix(got, fmt.Sprint("|", n)) {
				t.Errorf("row %d of %s is %q", n, table, got)
			}
		}
		conn.AwaitBuilder(t)
	}
	for _, table := range []string{"plain", "clash"} {
		sql := "SELECT * FROM " + table + " WHERE ref = md5('9000')"
		if got, all := analyze(t, conn, sql).BytesRead, analyze(t, plainly(t, proxy), sql).BytesRead; got == 0 || got > all/7 {
			t.Errorf("it reads %d of %d bytes of %s", got, all, table)
		}
	}
}

func TestIndexesOutlastAKill(t *testing.T) {
	const files = 8
	dir, cacheDir := orderLake(t, files), t.TempDir()
	config := harness.Config(t, fmt.Sprintf("[storage]\ncache_dir = %q", cacheDir))
	// restart returns how many files the first lookup of a new server scans, and the indexes that it showed before.
	restart := func() string {
		time.Sleep(300 * time.Millisecond)
		proxy := harness.Start(t, "--config", config, dir)
		defer proxy.Kill()
		conn := proxy.Connect(t)
		conn.AwaitBuilder(t)
		shown := conn.Must(t, "SELECT keys FROM splitql.cached WHERE kind = 'index'").String()
		sql := "SELECT * FROM orders WHERE ref = " + watch(t, conn, "ref", 1)
		scanned := analyze(t, conn, sql).Files.Scanned
		expectSame(t, conn, plainly(t, proxy), sql)
		conn.AwaitBuilder(t)
		return fmt.Sprint(scanned, shown)
	}
	expect := func(when, want string) {
		t.Helper()
		if got := restart(); got != want {
			t.Errorf("%s: %s, want %s", when, got, want)
		}
	}
	expect("at first", "8")
	expect("after a restart", "1ref")
	writeOrders(t, dir, 6, 1)
	expect("after a file has changed", "2ref")
	stored, err := filepath.Glob(filepath.Join(cacheDir, "summaries-*", "*"))
	must(t, err)
	for _, path := range stored {
		data, err := os.ReadFile(path)
		must(t, err)
		data[len(data)/2] ^= 1
		must(t, os.WriteFile(path, data, 0o600))
	}
	expect("after the cache was damaged", "8")
}

// orderColumns are those that lookup seeks values of.
var orderColumns = []string{"id", "customer", "ref", "token", "digest", "day", "ts", "tz", "price", "serial", "score", "coupon", "status"}

// lookup draws a query for values of some rows of orders, which hold literals of orderColumns.
func (g generator) lookup(rows [][][]byte) string {
	atom := func() string {
		column := g.IntN(len(orderColumns) - 1)
		name := orderColumns[column]
		value := func() string { return string(rows[g.IntN(len(rows))][column]) }
		own := map[string][]string{
			"id":       {"id = " + value() + "::numeric", "id::text = " + value(), "id = 5"},
			"customer": {"customer = " + value() + "::int4", "customer::int4 = " + value(), "customer = " + value() + "::float8", "customer = (1::int8 << 32) + " + value()},
			"ref":      {"ref::char(12) = " + value(), "ref = rtrim(" + value() + ")::char(12)", `ref COLLATE "C" = ` + value(), "upper(ref) = upper(" + value() + ")", "ref::varchar(3) = " + value() + "::varchar(3)"},
			"day":      {"day = " + value() + "::timestamp", "day = 'infinity'"},
			"ts":       {"ts = " + value() + "::timestamptz", "ts::date = " + value() + "::date", "ts::timestamp(0) = " + value() + "::timestamp(0)"},
			"price":    {"price = " + value() + "::numeric(14, 4)", "price = round(" + value() + "::numeric)::int8", "price::int8 = " + value() + "::numeric::int8"},
			"serial":   {"serial = " + value() + "::numeric::int8", "serial = " + value() + "::numeric(25, 2)"},
			"score":    {"score = 0"},
		}[name]
		return g.pick(append(own, name+" = "+value(), name+" = "+value(), value()+" = "+name, fmt.Sprintf("%s IN (%s, NULL, %s)", name, value(), value()),
			fmt.Sprintf("%s = ANY (ARRAY(SELECT %[1]s FROM orders WHERE id = %s))", name, rows[g.IntN(len(rows))][0]))...)
	}
	where := g.pick(atom(), atom(), atom(), atom()+" OR "+atom(), atom()+" AND status > 0", "("+atom()+" AND status = 1 OR "+atom()+")", atom()+" OR id % 9973 = 0")
	key, place := g.pick("id", "customer", "ref"), g.IntN(40)
	return g.pick(
		"SELECT * FROM orders WHERE "+where, "SELECT status, count(*), max(ref) FROM orders WHERE "+where+" GROUP BY 1",
		"SELECT id FROM orders WHERE "+where+" ORDER BY id LIMIT 2", "SELECT count(*) FROM orders WHERE NOT ("+where+")",
		fmt.Sprintf("SELECT id FROM orders WHERE %s IN (SELECT %[1]s FROM orders WHERE %s)", key, where),
		fmt.Sprintf("SELECT count(*), count(place), count(price) FROM watched %s orders USING (%s) WHERE coalesce(place, 0) IN (0, %d)", g.pick("LEFT JOIN", "RIGHT JOIN"), key, place),
		fmt.Sprintf("SELECT place, sum(price) FROM watched %s orders USING (%s) WHERE place = %d GROUP BY 1", g.pick("JOIN", "LEFT JOIN"), key, place),
		fmt.Sprintf("SELECT count(*) FROM orders WHERE %s %s (SELECT %[1]s FROM watched WHERE place = %[3]d)", key, g.pick("IN", "NOT IN"), place),
	)
}

func TestLookupsGivePostgresAnswerThroughChangesAndRestarts(t *testing.T) {
	const files = 8
	g, dir := newGenerator(400), orderLake(t, files)
	postgres := harness.Postgres(t).Connect(t)
	postgres.LoadLake(t, dir)
	literals := "SELECT quote_nullable(" + strings.Join(orderColumns, "), quote_nullable(") + ") FROM orders ORDER BY md5(id::text || '%d') LIMIT 30"
	cacheDir, skipped, asked := t.TempDir(), 0, 0
	for life := range scaled(3) {
		// The small cache has filters evicted.
		proxy := harness.Start(t, "--config", harness.Config(t, fmt.Sprintf("[limits]\ncache = %q\n[storage]\ncache_dir = %q", []string{"200MB", "200MB", "1MB"}[life%3], cacheDir)), dir)
		conn := proxy.Connect(t)
		for _, c := range []*harness.Conn{conn, postgres} {
			c.Must(t, "SET TimeZone = '"+zones[life%len(zones)]+"'")
		}
		for step := range 4 {
			rows := postgres.Must(t, fmt.Sprintf(literals, life*10+step)).Rows
			conn.Must(t, "SET "+g.pick("splitql.cost_seed = 0", "splitql.cost_seed = 0", g.costSeed()))
			conn.Must(t, "SET splitql.split = "+g.pick("auto", "auto", "always", "off"))
			for range 20 {
				sql := g.lookup(rows)
				asked++
				if strings.Contains(conn.Must(t, "EXPLAIN "+sql).String(), "with an index") {
					skipped++
				}
				expectAnswer(t, sql, postgres.Must(t, sql), conn)
			}
			if g.IntN(4) > 0 {
				conn.AwaitBuilder(t)
			}
			if g.IntN(3) == 0 {
				writeOrders(t, dir, 3+g.IntN(files-1), 1+life*10+step)
				postgres.Must(t, "DROP TABLE orders")
				postgres.LoadParquet(t, "orders", filepath.Join(dir, "orders", "*.parquet"))
			}
		}
		proxy.Kill()
	}
	if t.Logf("an index skipped files for %d of %d queries", skipped, asked); skipped < asked/8 {
		t.Error("too few")
	}
}
