package databases

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"splitql-proxy/e2e/harness"
)

func TestMixedQueryFetchesOnlyJoinedRows(t *testing.T) {
	postgres, dir := harness.Postgres(t), eventsLake(t)
	harness.WriteParquet(t, filepath.Join(dir, "many.parquet"), "SELECT range * 2 AS id FROM range(15000)")
	run(t, postgres.Connect(t), "CREATE TABLE users AS SELECT id, 'u' || id AS name FROM generate_series(0::int8, 29999) id")
	conn := harness.Start(t, "--upstream", postgres.URL(), dir).Connect(t)
	for _, c := range []struct {
		query, answer string
		fetched       int
	}{
		{"SELECT count(name) FROM events JOIN users USING (id) WHERE kind = 'B'", "10", 10},
		{"SELECT count(name) FROM events LEFT JOIN users USING (id)", "30", 30},
		{"SELECT max(name) FROM users WHERE id IN (SELECT id FROM events WHERE kind = 'none')", "", 0},
		{"SELECT name FROM users JOIN (SELECT id FROM many GROUP BY 1 ORDER BY count(*), 1 DESC LIMIT 1) top USING (id)", "u29998", 1},
		{"SELECT count(a.name || b.name) FROM events e JOIN users a USING (id), users b WHERE b.id = 1", "30", 30},
		{"SELECT count(name) FROM many JOIN users USING (id)", "15000", 30000},
		{"SELECT count(name) FROM users LEFT JOIN events USING (id)", "30000", 30000},
		{"SELECT count(name) FROM users u WHERE NOT EXISTS (SELECT FROM events e WHERE e.id = u.id)", "29970", 30000},
	} {
		expect(t, conn, c.query, c.answer)
		if plan := conn.Must(t, "EXPLAIN ANALYZE "+c.query).String(); !strings.Contains(plan, fmt.Sprintf("rows=%d loops=1);        Remote SQL", c.fetched)) {
			t.Errorf("%s does not fetch %d rows:\n%.900s", c.query, c.fetched, plan)
		}
	}
}

// The first view waits for a lock, while a transfer between the two tables commits.
func TestMixedQuerySeesOneSnapshot(t *testing.T) {
	postgres := harness.Postgres(t)
	direct := postgres.Connect(t)
	run(t, direct, `CREATE TABLE a AS SELECT 5 AS n; CREATE TABLE b AS SELECT 5 AS n; SELECT pg_advisory_lock(1);
		CREATE VIEW slow_a AS SELECT n FROM a WHERE pg_advisory_xact_lock_shared(1) IS NOT NULL`)
	conn := harness.Start(t, "--upstream", postgres.URL(), eventsLake(t)).Connect(t)
	results := conn.Exec(harness.Context(t), "SELECT slow_a.n + b.n FROM slow_a, b, events WHERE id = 1")
	harness.Eventually(t, "the query waits", func() bool {
		return direct.Must(t, "SELECT count(*) FROM pg_stat_activity WHERE wait_event = 'advisory' AND datname = current_database()").String() == "1"
	})
	run(t, direct, "UPDATE a SET n = 0; UPDATE b SET n = 10")
	run(t, direct, "SELECT pg_advisory_unlock(1)")
	if all, err := results.ReadAll(); err != nil || string(all[0].Rows[0][0]) != "10" {
		t.Errorf("got %v, %v", all, err)
	}
}

func TestPreparedStatementFollowsSearchPath(t *testing.T) {
	postgres := harness.Postgres(t)
	run(t, postgres.Connect(t), "CREATE SCHEMA old; CREATE TABLE old.events (id int); CREATE TABLE events (id int)")
	conn := harness.Start(t, "--upstream", postgres.URL(), eventsLake(t)).Connect(t)
	run(t, conn, "SET search_path = old")
	if _, err := conn.Prepare(t.Context(), "count", "SELECT count(*) FROM events", nil); err != nil {
		t.Fatal(err)
	}
	run(t, conn, "RESET search_path")
	if result := conn.ExecPrepared(t.Context(), "count", nil, nil, nil).Read(); result.Err == nil || !strings.Contains(result.Err.Error(), "cached plan") {
		t.Errorf("the hidden table was read: %q, %v", result.Rows, result.Err)
	}
}

func TestNewTableIsSeenAtOnce(t *testing.T) {
	dir := eventsLake(t)
	conn := harness.Start(t, "--upstream", harness.Postgres(t).URL(), dir).Connect(t)
	listed := func() string {
		return fmt.Sprintf("%s", conn.ExecPrepared(t.Context(), "list", nil, nil, nil).Read().Rows)
	}
	if _, err := conn.Prepare(t.Context(), "list", "SELECT relname FROM pg_class WHERE relnamespace = 2200 ORDER BY 1", nil); err != nil || listed() != "[[events]]" {
		t.Fatal(listed(), err)
	}
	expect(t, conn, "SELECT n FROM late", "42P01")
	harness.WriteParquet(t, filepath.Join(dir, "late.parquet"), "SELECT 1 AS n")
	expect(t, conn, "SELECT n FROM late", "1")
	if listed() != "[[events] [late]]" {
		t.Errorf("a prepared catalog query lists %s", listed())
	}
}

// A paused cursor shows that rows stream through an expression, and a second reader that ranges do not queue behind DDL.
func TestRangesStreamAndOutlastDDL(t *testing.T) {
	source := harness.Postgres(t)
	direct := source.Connect(t)
	run(t, direct, "CREATE TABLE wide AS SELECT id, repeat('x', 300) AS filler FROM generate_series(1, 300000) id")
	conn := harness.Start(t, "--config", harness.Config(t,
		fmt.Sprintf(`sql_tables = [{ name = "wide", url = %q, table = "wide", partition_on = "id", partitions = 2 }]`, source.URL()))).Connect(t)
	const reading = "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'splitql-proxy' AND state = 'active'"
	expect(t, conn, "BEGIN", "", "DECLARE c NO SCROLL CURSOR FOR SELECT length(filler) FROM wide", "", "FETCH 1 c", "300")
	harness.Eventually(t, "both ranges are being read", func() bool { return direct.Must(t, reading).String() == "2" })
	run(t, conn, "COMMIT")
	harness.Eventually(t, "the readers stop", func() bool { return direct.Must(t, reading).String() == "0" })
	expect(t, conn, "SELECT length(filler) FROM wide WHERE id % 2 = 0 LIMIT 1", "300")

	altering := make(chan error)
	go func() {
		altering <- direct.Exec(harness.Context(t), "DO $$ BEGIN FOR i IN 1..8 LOOP LOCK wide; COMMIT; PERFORM pg_sleep(0.01); END LOOP; END $$").Close()
	}()
	for {
		expect(t, conn, "SELECT count(*) FROM wide", "300000")
		select {
		case err := <-altering:
			if err != nil {
				t.Error(err)
			}
			return
		default:
		}
	}
}

func TestRowsOutsideTheSnapshotHaveOneReader(t *testing.T) {
	source := harness.Postgres(t)
	run(t, source.Connect(t), "CREATE TABLE plain AS SELECT generate_series(1, 2000) AS id; CREATE VIEW sampled AS SELECT id FROM plain TABLESAMPLE BERNOULLI (50)")
	conn := mapTables(t, source.URL(), "plain"+inRanges, "sampled"+inRanges, "some\nquery = 'SELECT id FROM plain LIMIT 1000'"+inRanges)
	for table, want := range map[string]int{"plain": 4, "sampled": 1, `"some"`: 1} {
		if sent := remoteSQL(t, conn, "TABLE "+table); len(sent) != want {
			t.Errorf("%s is read by %q", table, sent)
		}
	}
}
