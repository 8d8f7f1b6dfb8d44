package databases

import (
	"errors"
	"fmt"
	"net/url"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"splitql-proxy/e2e/harness"
)

func with(e harness.Endpoint, options string) harness.Endpoint {
	e.Params = url.Values{"options": {options}}
	return e
}

func in(e harness.Endpoint, database string) harness.Endpoint {
	e.Database = database
	return e
}

func failsWith(t *testing.T, err error, code string) (hint string) {
	t.Helper()
	failure := &pgconn.PgError{}
	if !errors.As(err, &failure) || failure.Code != code {
		t.Errorf("got %v, want %s", err, code)
	}
	return failure.Hint
}

func refusesLogin(t *testing.T, e harness.Endpoint, code string) (hint string) {
	t.Helper()
	conn, err := pgconn.Connect(harness.Context(t), e.URL())
	if err == nil {
		_ = conn.Close(t.Context())
	}
	return failsWith(t, err, code)
}

func testLogin(t *testing.T, server *harness.PostgresServer, dir string) {
	direct := server.Connect(t)
	run(t, direct, "CREATE ROLE intern LOGIN PASSWORD 'i'; GRANT clerk TO intern")
	run(t, direct, "CREATE DATABASE test_one")
	config := harness.Config(t, `upstream.databases = ["test_*"]`)
	proxy := as(harness.Start(t, "--upstream", as(server.Endpoint, "intern", "i").URL(), "--config", config, dir).Endpoint, "anyone", "i")

	if hint := refusesLogin(t, in(proxy, "template1"), "3D000"); !strings.Contains(hint, `"postgres"`) {
		t.Errorf("the hint does not name the database: %s", hint)
	}
	refusesLogin(t, in(proxy, "test_two"), "3D000")
	expect(t, in(proxy, "test_one").Connect(t), "SELECT current_database()", "test_one", "SELECT current_database() FROM events LIMIT 1", "test_one", "TABLE ledger", "42P01")

	refusesLogin(t, with(proxy, "-c role=app"), "42501")
	refusesLogin(t, with(proxy, "-c Session_Authorization=app"), "42501")
	refusesLogin(t, with(proxy, "-c work_mem=plenty"), "22023")
	const who = "SELECT current_user, session_user FROM events LIMIT 1"
	expect(t, with(proxy, "-c role=clerk").Connect(t), who, "clerk|intern", "SET ROLE NONE", "", who, "intern|intern", "DISCARD ALL", "", who, "clerk|intern")
	expect(t, as(proxy, "app", "i").Connect(t),
		"SELECT pg_has_role('app', 'member'), pg_has_role('app'::regrole, 'member'), pg_has_role('clerk', 'member') FROM events LIMIT 1", "f|f|t",
		"SELECT to_regclass('ledger') FROM events", "0A000", "SELECT to_regrole('nobody') FROM events LIMIT 1", "",
		"SELECT txid_current() FROM events", "0A000", "SELECT xmin FROM events", "0A000", "SELECT pg_export_snapshot() FROM events", "0A000",
		"SELECT txid_current() > 0", "t")

	harness.Eventually(t, "the role has no session", func() bool {
		return direct.Must(t, "SELECT count(pg_terminate_backend(pid)) FROM pg_stat_activity WHERE usename = 'intern'").String() == "0"
	})
	run(t, direct, "ALTER ROLE intern CONNECTION LIMIT 0")
	crowdedOut := proxy.Connect(t)
	expect(t, crowdedOut, "SELECT count(*) FROM events", "30", "SELECT to_regclass('ledger')", "53300", "SELECT count(*) FROM pg_class", "53300")
	run(t, direct, "ALTER ROLE intern CONNECTION LIMIT -1")
	expect(t, crowdedOut, "SELECT to_regclass('ledger')", "ledger")
}

func TestLakeQueriesHaveTheUpstreamsState(t *testing.T) {
	postgres := harness.Postgres(t)
	direct := postgres.Connect(t)
	run(t, direct, `CREATE FUNCTION become(id text) RETURNS text LANGUAGE sql AS $$ SELECT set_config('app.tenant', id, false) $$;
		CREATE TABLE accounts AS SELECT 1 AS id; CREATE SCHEMA locked; CREATE TABLE locked.events (id int); CREATE TABLE locked.accounts (id int);
		CREATE ROLE visitor; GRANT SELECT ON accounts TO visitor`)
	proxy := harness.Start(t, "--upstream", postgres.URL(), eventsLake(t), "--config",
		harness.Config(t, `views = [{ name = "mine", sql = "SELECT id FROM events WHERE id::text = current_setting('app.tenant', true)" }]`))
	conn := proxy.Connect(t)
	expect(t, conn, "TABLE mine", "", "SELECT become('1') FROM accounts", "1", "TABLE mine", "1",
		"DO $$ BEGIN SET app.tenant = 2; END $$", "", "TABLE mine", "2", "BEGIN", "")
	if err := conn.ExecParams(t.Context(), "SELECT set_config($1, $2, true)", [][]byte{[]byte("app.tenant"), []byte("3")}, nil, nil, nil).Read().Err; err != nil {
		t.Fatal(err)
	}
	expect(t, conn, "TABLE mine", "3", "SELECT current_setting('app.' || 'TENANT'), current_setting('geqo_effort') FROM mine", "3|5", "COMMIT", "", "TABLE mine", "2",
		"SET search_path = locked, public", "", "SET ROLE visitor", "", "SELECT count(*) FROM events JOIN accounts USING (id)", "1", "TABLE locked.events", "42501",
		"DO $$ BEGIN SET timezone_abbreviations = 'Australia'; END $$", "", "SELECT timestamptz '2020-01-01 EST' FROM events", "0A000")

	run(t, direct, fmt.Sprintf("ALTER ROLE postgres IN DATABASE %s SET app.tenant = 4; ALTER DATABASE %[1]s SET TimeZone = 'Asia/Tokyo'", postgres.Database))
	conn = proxy.Connect(t)
	expect(t, conn, "SELECT id, current_setting('TimeZone') FROM mine", "4|Asia/Tokyo", "SELECT count(*) FROM events", "30")
	run(t, direct, "CREATE SCHEMA postgres CREATE TABLE events (id int)")
	expect(t, conn, "SELECT count(*) FROM events", "0")
}

func TestLakeQueriesAreNotIdleTime(t *testing.T) {
	postgres := harness.Postgres(t)
	run(t, postgres.Connect(t), "CREATE TABLE t AS SELECT 1")
	proxy := harness.Start(t, "--upstream", postgres.URL(), eventsLake(t))
	const limit = "DO $$ BEGIN SET idle_session_timeout = '1s'; SET idle_in_transaction_session_timeout = '1s'; END $$"
	const long = "SELECT pg_sleep(1.2) FROM (SELECT FROM events LIMIT 1) e"
	conn := proxy.Connect(t)
	expect(t, conn, limit, "", long, "", "BEGIN", "", "TABLE t", "1", "SELECT count(*) FROM events", "30", long, "", "TABLE t", "1", "COMMIT", "")
	failsWith(t, conn.WaitForNotification(harness.Context(t)), "57P05")
}

func TestNoTableHidesBehindAMappedName(t *testing.T) {
	postgres := harness.Postgres(t)
	run(t, postgres.Connect(t), "CREATE TABLE t (note text); CREATE SCHEMA other CREATE TABLE events (id int) CREATE VIEW v AS SELECT 1")
	conn := harness.Start(t, "--upstream", postgres.URL(), eventsLake(t)).Connect(t)
	expect(t, conn, "ALTER TABLE t RENAME TO events", "42P07", "ALTER TABLE other.events SET SCHEMA public", "42P07",
		"ALTER SCHEMA public RENAME TO former", "", "ALTER SCHEMA other RENAME TO public", "42P07", "ALTER SCHEMA former RENAME TO public", "",
		"ALTER TABLE t RENAME note TO events", "", "ALTER VIEW other.v SET SCHEMA public", "", "ALTER TABLE IF EXISTS nothing RENAME TO events", "")
	failsWith(t, conn.Exec(t.Context(), "TRUNCATE t; ALTER VIEW v RENAME TO events").Close(), "42P07")

	run(t, conn, "INSERT INTO t VALUES ('events"+strings.Repeat(" ", 9<<20)+"')")
	expect(t, conn, "SELECT count(*) FROM t", "1")
}

func TestFetchIsPreparedBeforeItsCursor(t *testing.T) {
	conn := harness.Start(t, "--upstream", harness.Postgres(t).URL(), eventsLake(t)).Connect(t)
	if _, err := conn.Prepare(t.Context(), "next", "FETCH 1 c", nil); err != nil {
		t.Fatal(err)
	}
	for query, want := range map[string]string{"SELECT max(id) FROM events": "[[29]]", "SELECT 7 FROM generate_series(1, 2)": "[[7]]"} {
		run(t, conn, "BEGIN; DECLARE c CURSOR FOR "+query)
		if result := conn.ExecPrepared(t.Context(), "next", nil, nil, nil).Read(); result.Err != nil || fmt.Sprintf("%s", result.Rows) != want {
			t.Errorf("%s: %s, %v", query, result.Rows, result.Err)
		}
		run(t, conn, "ROLLBACK")
	}
}

const slowLakeQuery = "SELECT pg_sleep(60) FROM events LIMIT 1"

func TestOnePID(t *testing.T) {
	postgres := harness.Postgres(t)
	proxy := in(harness.Start(t, eventsLake(t), "--config", harness.Config(t, fmt.Sprintf(`upstream.url = %q
		users = [
			{ name = "root", secret = "r", admin = true, upstream = { role = "postgres" } },
			{ name = "ann", secret = "a", tables = ["*.*"], upstream = { role = "postgres" } },
			{ name = "lake", secret = "l", tables = ["*.*"] },
		]`, postgres.URL()))).Endpoint, postgres.Database)
	root, ann, lake := as(proxy, "root", "r").Connect(t), as(proxy, "ann", "a"), as(proxy, "lake", "l")
	for _, c := range []struct {
		who   harness.Endpoint
		query string
	}{{ann, slowLakeQuery}, {ann, "SELECT pg_sleep(60)"}, {lake, slowLakeQuery}} {
		conn := c.who.Connect(t)
		pid := strconv.Itoa(int(conn.PID()))
		expect(t, conn, "SELECT pg_backend_pid()", pid, "SELECT pg_backend_pid() FROM events LIMIT 1", pid)
		for _, signal := range []struct{ function, query, code string }{
			{"pg_cancel_backend", "SELECT %s(pid) FROM pg_stat_activity WHERE pid = $1", "57014"},
			{"pg_cancel_backend", "SELECT * FROM %s($1)", "57014"},
			{"pg_terminate_backend", "SELECT %s(pid) FROM pg_stat_activity WHERE pid = $1", "57P01"},
		} {
			results := conn.Exec(harness.Context(t), c.query)
			harness.Eventually(t, "it shows as running", func() bool {
				return root.Must(t, "SELECT state, query FROM pg_stat_activity WHERE pid = "+pid).String() == "active|"+c.query
			})
			result := root.ExecParams(t.Context(), fmt.Sprintf(signal.query, signal.function), [][]byte{[]byte(pid)}, nil, nil, nil).Read()
			if result.Err != nil || fmt.Sprintf("%s %s", result.FieldDescriptions[0].Name, result.Rows) != signal.function+" [[t]]" {
				t.Fatalf("%s: %s, %v", signal.query, result.Rows, result.Err)
			}
			failsWith(t, results.Close(), signal.code)
		}
	}

	stranger, idle := lake.Connect(t), ann.Connect(t)
	expect(t, ann.Connect(t), fmt.Sprintf("SELECT pg_terminate_backend(%d), pg_cancel_backend(NULL)", stranger.PID()), "f|")
	expect(t, postgres.Connect(t), fmt.Sprintf("SELECT pg_terminate_backend(%d), pg_terminate_backend(%d)", stranger.PID(), idle.PID()), "f|t")
	expect(t, stranger, "SELECT count(*) FROM events", "30")
	failsWith(t, idle.WaitForNotification(harness.Context(t)), "57P01")

	busy := ann.Connect(t)
	results := busy.Exec(harness.Context(t), slowLakeQuery)
	harness.Eventually(t, "it shows as running", func() bool {
		return root.Must(t, fmt.Sprintf("SELECT state FROM pg_stat_activity WHERE pid = %d", busy.PID())).String() == "active"
	})
	run(t, postgres.Connect(t), fmt.Sprintf("SELECT pg_terminate_backend(%d)", busy.PID()))
	failsWith(t, results.Close(), "57P01")
}

func TestFrozenBackendHoldsNobodyUp(t *testing.T) {
	postgres := harness.Postgres(t)
	run(t, postgres.Connect(t), "CREATE TABLE t (id int)")
	proxy := harness.Start(t, "--upstream", postgres.URL(), eventsLake(t))
	frozen := func(t *testing.T, settings ...string) *harness.Conn {
		conn := proxy.Connect(t, settings...)
		run(t, conn, "TABLE t")
		pid := int(conn.PID())
		if err := syscall.Kill(pid, syscall.SIGSTOP); err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = syscall.Kill(pid, syscall.SIGCONT) })
		return conn
	}
	watcher := proxy.Connect(t)
	state := func(conn *harness.Conn) string {
		return watcher.Must(t, fmt.Sprintf("SELECT count(*) FROM splitql.queries WHERE pid = %d", conn.PID())).String()
	}
	// All wait at once, since each has to outlast the upstream's time to answer.
	var waiting []*pgconn.MultiResultReader
	for _, sql := range []string{"SELECT count(*) FROM events", "SELECT count(*) FROM events, t", "SELECT count(*) FROM pg_class", "TABLE t"} {
		timed, cancelled, leaving := frozen(t, "statement_timeout = '1s'"), frozen(t), frozen(t)
		waiting = append(waiting, timed.Exec(harness.Context(t), sql), cancelled.Exec(harness.Context(t), sql))
		leaving.Exec(harness.Context(t), sql)
		harness.Eventually(t, "they wait", func() bool { return state(cancelled) == "1" && state(leaving) == "1" })
		if err := cancelled.CancelRequest(t.Context()); err != nil {
			t.Fatal(err)
		}
		_ = leaving.Conn().Close()
		defer harness.Eventually(t, "the session of a client that left ends", func() bool { return state(leaving) == "0" })
	}
	for _, results := range waiting {
		failsWith(t, results.Close(), "57014")
	}
}
