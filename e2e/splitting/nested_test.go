package splitting

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"splitql-proxy/e2e/harness"
)

// nestedFiles differ in their structs: fields come and go, change places, widen, and change their kinds.
var nestedFiles = []string{
	`SELECT i AS id,
		CASE WHEN i % 7 <> 6 THEN {
			os: ['mac', 'linux', NULL, 'a "b"'][i % 4 + 1], v: CASE WHEN i % 5 > 0 THEN i::INTEGER END, bot: [true, false, NULL][i % 3 + 1],
			geo: CASE WHEN i % 6 > 0 THEN {city: 'c' || i % 3, lat: [0.5, '-0.0', 1e21, 1.5e-7, NULL, 0.1::DOUBLE + 0.2][i % 6 + 1]::DOUBLE, alt: (i * 0.1)::FLOAT} END,
			price: (i * 2.5)::DECIMAL(8, 2), big: (i * 2.5)::DECIMAL(20, 2), seen: TIMESTAMP '2024-03-10' + to_minutes(i * 50), sent: timezone('UTC', TIMESTAMP '2024-03-10' + to_minutes(i * 50)),
			day: DATE '2024-01-01' + i::INTEGER, fine: TIMESTAMP_NS '2024-01-01 00:00:00.123456789', clock: TIME '10:00', tiny: i::TINYINT, huge: i::UBIGINT, raw: 'a'::BLOB, span: INTERVAL 1 DAY,
			key: '00000000-0000-0000-0000-000000000001'::UUID, odd: ['nan', 'inf', '1'][i % 3 + 1]::DOUBLE, mixed: i, "a.b": i, note: '{"b": 1, "a": [2]}'::JSON,
			tags: [['a', 'b'], [], NULL, ['b', NULL]][i % 4 + 1], hops: [{host: 'h' || i % 2, ms: i}, NULL], env: MAP {'k': i}
		} END AS agent,
		CASE WHEN i % 5 <> 4 THEN MAP {'a': 'x' || i % 3, 'k' || i % 2: CASE WHEN i % 3 > 0 THEN i::VARCHAR END} END AS labels,
		[[{sku: 's' || i % 3, qty: i, parts: [1, 2]}, {sku: NULL, qty: 1, parts: NULL}], [], NULL, [NULL, {sku: 's0', qty: NULL, parts: [3]}]][i % 4 + 1] AS items,
		MAP {'m': {n: i, s: 'x'}} AS scores, [[i], NULL] AS grid
	FROM range(24) t(i)`,
	`SELECT i AS id, {v: i * 10000000000, extra: 'e', OS: 'other', mixed: 1.5::DOUBLE, geo: {zip: i}, os2: NULL} AS agent, MAP {'a': 'x9'} AS labels, [{qty: i, gift: true}] AS items FROM range(100, 104) t(i)`,
	`SELECT i AS id FROM range(200, 202) t(i)`,
	`SELECT i AS id, {mixed: {deep: 1}, os: 'zos', v: i::SMALLINT} AS agent FROM range(300, 303) t(i)`,
}

// nestedTrial serves nestedFiles as the table t, and gives PostgreSQL the whole documents that the proxy reads of them.
func nestedTrial(t *testing.T, start func(testing.TB, ...string) *harness.Proxy) (proxy *harness.Proxy, postgres *harness.Conn) {
	dir := t.TempDir()
	for i, rows := range nestedFiles {
		harness.WriteParquet(t, filepath.Join(dir, "t", fmt.Sprint(i, ".parquet")), rows)
	}
	proxy, postgres = start(t, dir), harness.Postgres(t).Connect(t, "TimeZone = 'America/New_York'")
	postgres.Must(t, "CREATE TABLE t (id bigint, agent jsonb, labels jsonb, items jsonb[], scores jsonb, grid jsonb)")
	for _, row := range plainly(t, proxy).Must(t, "SELECT format('INSERT INTO t VALUES (%L, %L, %L, %L, %L, %L)', id, agent, labels, items, scores, grid) FROM t").Rows {
		postgres.Must(t, string(row[0]))
	}
	return proxy, postgres
}

func linesOf(t *testing.T, name string) (lines []string) {
	text, err := os.ReadFile(filepath.Join("testdata", name))
	must(t, err)
	for line := range strings.Lines(string(text)) {
		if line = strings.TrimSpace(line); line != "" && !strings.HasPrefix(line, "--") {
			lines = append(lines, line)
		}
	}
	return lines
}

// A line is a query, or an expression that is tried as a value and, if it is a condition, as a filter.
// Unless it is marked, it must not read a whole nested column.
func TestSubcolumnsGivePostgresAnswer(t *testing.T) {
	proxy, postgres := nestedTrial(t, harness.StartWithWorker)
	const zone = "TimeZone = 'America/New_York'"
	plain, split := proxy.Connect(t, zone, "splitql.split = off"), proxy.Connect(t, zone, "splitql.split = always")
	for _, line := range linesOf(t, "nested.sql") {
		line, readsWhole := strings.CutSuffix(line, " -- whole")
		queries := []string{line}
		if !strings.HasPrefix(line, "SELECT") && !strings.HasPrefix(line, "WITH") {
			queries = []string{"SELECT id, (" + line + ")::text FROM t"}
			if kind := postgres.Must(t, "SELECT "+line+" FROM t LIMIT 0").OIDs[0]; kind == 16 {
				queries = append(queries, "SELECT count(*), sum(id) FROM t WHERE "+line)
			}
		}
		for _, sql := range queries {
			want := postgres.Query(t, harness.Text, sql)
			if want.Err != nil && !strings.HasPrefix(want.SQLState(), "22") {
				t.Fatalf("%s: %v", sql, want.Err)
			}
			expectAnswer(t, sql, want, plain, split)
		}
		if plan := plain.Must(t, "EXPLAIN VERBOSE "+queries[0]).String(); wholeColumn.MatchString(plan) != readsWhole {
			t.Errorf("%s\nshould read a whole nested column: %v\n%s", line, readsWhole, plan)
		}
	}
}

var wholeColumn = regexp.MustCompile(`[ (]"(agent|labels|items|scores|grid)"(,| FROM)`)

func TestSubcolumnsTakeParameters(t *testing.T) {
	proxy, postgres := nestedTrial(t, harness.Start)
	conn := proxy.Connect(t)
	for _, params := range [][]string{{"os", `{"v": 3}`}, {"v", `{"os": "mac"}`}, {"none", `{"none": 1}`}} {
		expectSame(t, conn, postgres, "SELECT id, agent ->> $1, labels ->> $1, agent #>> ARRAY[$1]::text[] FROM t WHERE agent @> $2 OR id = 101", params...)
	}
}

func TestSubcolumnsAreHidden(t *testing.T) {
	proxy, postgres := nestedTrial(t, harness.Start)
	conn := proxy.Connect(t)
	expectSame(t, conn, postgres, "SELECT *, t::text FROM t WHERE agent ->> 'os' = 'mac'")
	expectSame(t, conn, postgres, "SELECT column_name FROM information_schema.columns WHERE table_name = 't'")
	expectAnswer(t, `SELECT "agent.os" FROM t`, postgres.Query(t, harness.Text, `SELECT "agent.os" FROM t`), conn)
}

// sessionLake has ten files, each with a hundred values of e.n and one day of e.view.ts.
func sessionLake(t *testing.T) string {
	dir := t.TempDir()
	for file := range 10 {
		harness.WriteParquet(t, filepath.Join(dir, "s", fmt.Sprint(file, ".parquet")), fmt.Sprintf(`SELECT
			{n: %[1]d * 100 + i, kind: 'k%[1]d', os: 'os' || i %% 3, "view": {ts: TIMESTAMP '2026-01-01' + to_days(%[1]d) + to_minutes(i), cost: (%[1]d + i / 100)::DECIMAL(8, 2)}, f%[1]d: 1} AS e
			FROM range(100) t(i)`, file))
	}
	return dir
}

func TestSubcolumnsPruneAndAreKnown(t *testing.T) {
	conn := harness.Start(t, sessionLake(t)).Connect(t, "splitql.cache = off", "splitql.split = always")
	for condition, pruned := range map[string]int{
		"(e ->> 'n')::int >= 750": 7, "(e -> 'n')::bigint < 150": 8, "e ->> 'n' = '314'": 9, "e ->> 'kind' IN ('k1', 'k2')": 8, `e @> '{"kind": "k3"}'`: 9,
		`e -> 'kind' = '"k3"'`: 9, "(e #>> '{view,ts}')::date = '2026-01-04'": 9, "(e['view'] ->> 'cost')::numeric > 8.5": 8, "e ? 'f4'": 9, "e ->> 'f4' IS NOT NULL": 9,
	} {
		if got := analyze(t, conn, "SELECT count(DISTINCT e ->> 'os') FROM s WHERE "+condition).Files; got.Pruned != pruned {
			t.Errorf("%s pruned %d files, want %d", condition, got.Pruned, pruned)
		}
	}
	if got := analyze(t, conn, "SELECT e ->> 'kind', max((e ->> 'n')::bigint) FROM s GROUP BY 1").Files; got.FromStatistics != 10 {
		t.Errorf("got %+v, want every file from statistics", got)
	}
}

func TestSubcolumnsAreCached(t *testing.T) {
	proxy := harness.Start(t, sessionLake(t))
	const sql = "SELECT e ->> 'os', sum((e ->> 'n')::int) FROM s GROUP BY 1"
	hot := proxy.Connect(t, "splitql.cache = columns")
	awaitHot(t, hot, sql, 10)
	expectSame(t, hot, plainly(t, proxy), sql)
	conn := proxy.Connect(t, "splitql.split = always")
	summarize(t, conn, sql)
	if got := analyze(t, conn, sql).Files; got.Cached != 10 {
		t.Errorf("got %+v, want every file from a summary", got)
	}
	expectSame(t, conn, plainly(t, proxy), sql)
}

func TestSubcolumnsAreIndexed(t *testing.T) {
	const files = 12
	dir := t.TempDir()
	for file := range files {
		harness.WriteParquet(t, filepath.Join(dir, "orders", fmt.Sprint(file, ".parquet")),
			fmt.Sprintf("SELECT {id: (hash(%d * 100000 + i) >> 1)::BIGINT, ref: i} AS o FROM range(20000) t(i)", file))
	}
	time.Sleep(60 * time.Millisecond) // A file that is seen within a clock tick of its writing has no lasting identity.
	proxy := harness.Start(t, dir)
	conn, reference := proxy.Connect(t), plainly(t, proxy)
	lookups := reference.Must(t, `SELECT format('SELECT o ->> ''ref'' FROM orders WHERE o ->> ''id'' = %L', o ->> 'id') FROM orders LIMIT 3`).Rows
	conn.Must(t, string(lookups[0][0]))
	conn.Must(t, string(lookups[1][0]))
	conn.AwaitBuilder(t)
	if got := analyze(t, conn, string(lookups[2][0])).Files; got.Pruned != files-1 {
		t.Errorf("got %+v, want one file left", got)
	}
	expectSame(t, conn, reference, string(lookups[2][0]))
}
