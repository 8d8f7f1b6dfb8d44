package clients

import (
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgproto3"

	"splitql-proxy/e2e/harness"
)

// countingPostgres is a server that has the real pg_stat_statements loaded.
func countingPostgres(t *testing.T) harness.Endpoint {
	return harness.OwnPostgres(t, "--locale=C.UTF-8", "--set=shared_preload_libraries=pg_stat_statements").Endpoint
}

func TestStatementsAreCountedAsInPostgres(t *testing.T) {
	dir, config := writeLake(t)
	postgres, proxy := countingPostgres(t).Connect(t), harness.Start(t, "--config", harness.Config(t, config)).Connect(t)
	postgres.LoadParquet(t, "orders", fileOf(dir, "orders"))
	postgres.Must(t, "CREATE EXTENSION pg_stat_statements")
	for _, conn := range []*harness.Conn{postgres, proxy} {
		conn.Must(t, "SELECT pg_stat_statements_reset()")
		for _, sql := range []string{
			"SELECT id FROM orders WHERE id < 4 AND note <> 'a'", "select id from orders /* again */ where id<11 and note<>'b'",
			"SELECT note, count(*) FROM orders GROUP BY 1 LIMIT 5", "SELECT 1 / (id - id) FROM orders",
			"PREPARE few(int) AS SELECT total FROM orders WHERE id <= $1", "EXECUTE few(2)", "EXECUTE few(5)",
		} {
			conn.Query(t, harness.Text, sql)
		}
		if _, err := conn.Exec(t.Context(), "SELECT max(id) FROM orders;  SELECT min(id) FROM orders WHERE total > 7.5").ReadAll(); err != nil {
			t.Fatal(err)
		}
		if _, err := conn.CopyTo(t.Context(), &strings.Builder{}, "COPY orders TO STDOUT"); err != nil {
			t.Fatal(err)
		}
		readSomeRows(t, conn)
	}
	for _, sql := range []string{
		"SELECT * FROM pg_stat_statements LIMIT 0", "SELECT * FROM pg_stat_statements_info LIMIT 0",
		`SELECT query, calls, rows, toplevel, plans, wal_bytes, min_exec_time > 0, min_exec_time <= mean_exec_time, max_exec_time <= total_exec_time
			FROM pg_stat_statements JOIN pg_roles r ON r.oid = userid JOIN pg_database d ON d.oid = dbid WHERE query LIKE '%orders%'`,
		"SELECT dealloc, stats_reset < now() FROM pg_stat_statements_info",
		"SELECT extversion FROM pg_extension WHERE extname = 'pg_stat_statements'",
		"SELECT count(pg_stat_statements_reset(userid, dbid, queryid)) FROM pg_stat_statements WHERE query LIKE 'SELECT id%'",
		"SELECT pg_stat_statements_reset(minmax_only => true) IS NULL",
		"SELECT query, calls, max_exec_time, minmax_stats_since > stats_since FROM pg_stat_statements WHERE query LIKE '%orders%'",
	} {
		same(t, proxy, postgres, sql)
	}
}

// readSomeRows leaves a portal unfinished, as JDBC does under setMaxRows.
func readSomeRows(t *testing.T, conn *harness.Conn) {
	wire := conn.Frontend()
	for _, message := range []pgproto3.FrontendMessage{
		&pgproto3.Parse{Query: "SELECT placed FROM orders"}, &pgproto3.Bind{}, &pgproto3.Execute{MaxRows: 3}, &pgproto3.Execute{MaxRows: 4}, &pgproto3.Sync{},
	} {
		wire.Send(message)
	}
	for err, ready := wire.Flush(), false; !ready; {
		if err != nil {
			t.Fatal(err)
		}
		var reply pgproto3.BackendMessage
		reply, err = wire.Receive()
		_, ready = reply.(*pgproto3.ReadyForQuery)
	}
}

func TestUsersSeeOnlyTheirOwnStatements(t *testing.T) {
	connect := startWithUsers(t)
	ann, bob, root := connect("ann"), connect("bob"), connect("root")
	ann.Must(t, "SELECT max(id) FROM orders")
	bob.Must(t, "SELECT max(id) FROM customers")
	const sql = "SELECT userid::regrole, query FROM pg_stat_statements WHERE query LIKE 'SELECT max%' ORDER BY 2"
	expect(t, ann, sql, "ann|SELECT max(id) FROM orders")
	expect(t, bob, "SELECT pg_stat_statements_reset()", "42501")
	expect(t, root, sql, "bob|SELECT max(id) FROM customers;ann|SELECT max(id) FROM orders")
}

func TestStatementsOfBothSidesAreListed(t *testing.T) {
	_, config := writeLake(t)
	postgres := countingPostgres(t)
	conn := harness.Start(t, "--upstream", postgres.URL(), "--config", harness.Config(t, config)).Connect(t)
	conn.Must(t, "CREATE TABLE accounts (id int)")
	conn.Must(t, "SELECT max(id) FROM orders WHERE id < 7")
	conn.Must(t, "SELECT max(id) FROM accounts")
	const sql, lake = "SELECT query, calls FROM pg_stat_statements WHERE query LIKE 'SELECT max%' ORDER BY 1", "SELECT max(id) FROM orders WHERE id < $1|1"
	expect(t, conn, sql, lake)

	conn.Must(t, "CREATE EXTENSION pg_stat_statements")
	expect(t, conn, sql, "SELECT max(id) FROM accounts|1;"+lake)
	expect(t, conn, `SELECT rolname, count(*) FROM public.pg_stat_statements s JOIN pg_roles r ON r.oid = s.userid
		WHERE dbid = (SELECT oid FROM pg_database WHERE datname = current_database()) AND query LIKE $1 GROUP BY 1`, "postgres|2", "SELECT max%")
	conn.Must(t, "CREATE SCHEMA saved CREATE TABLE pg_stat_statements (LIKE public.pg_stat_statements)")
	expect(t, conn, "SELECT count(*) FROM saved.pg_stat_statements", "0")
	conn.Must(t, "SELECT pg_stat_statements_reset()")
	expect(t, conn, sql, "")
}
