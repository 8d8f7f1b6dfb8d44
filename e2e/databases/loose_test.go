package databases

import (
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"splitql-proxy/e2e/harness"
)

// mapTables serves a database's tables under their own names. Each entry may go on with further keys.
func mapTables(t *testing.T, url string, tables ...string) *harness.Conn {
	var config strings.Builder
	for _, table := range tables {
		name, keys, _ := strings.Cut(table, "\n")
		if !strings.Contains(keys, "query") {
			keys += fmt.Sprintf("\ntable = %q", name)
		}
		fmt.Fprintf(&config, "[[sql_tables]]\nname = %q\nurl = %q\n%s\n", name, url, keys)
	}
	return harness.Start(t, "--config", harness.Config(t, config.String())).Connect(t)
}

func newSQLite(t *testing.T, path string, statements ...string) *sql.DB {
	db, err := sql.Open("sqlite", "file:"+path+"?_pragma=busy_timeout(5000)&_pragma=synchronous(off)")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	fill(t, db, statements...)
	return db
}

func TestSQLiteLooseTypes(t *testing.T) {
	path := filepath.Join(t.TempDir(), "shop.db")
	newSQLite(t, path, "CREATE TABLE people (name text, age integer, height real, born date, seen datetime, paid timestamptz, price numeric, other)",
		`INSERT INTO people VALUES ('ann', 70, 1.5, '1954-01-02', '2024-01-02 03:00:00+02:00', '2024-01-02T03:00:00-05:00', 9, 10),
			('bob', '', '', '', '2024-01-02T01:30:00Z', '2024-01-02 03:00:00', 10.5, 9),
			('cy', 30, 1.75, '1994-01-02 00:00:00+02:00', '2024-01-02 02:00', NULL, 100, 'x'),
			('di', NULL, NULL, '2000-01-02 10:00:00', NULL, NULL, NULL, NULL)`,
		"CREATE VIEW totals AS SELECT name, sum(price) AS total, count(*) AS n, avg(price) AS mean, upper(name) AS shout FROM people GROUP BY 1")
	expect(t, mapTables(t, "sqlite:"+path, "people", "totals"),
		"SELECT name FROM people WHERE age > 65", "22P02",
		"SELECT count(*) FROM people WHERE NOT age < 65", "22P02",
		"SELECT count(*) FROM people WHERE age <> 30 OR name = 'x'", "22P02",
		"SELECT name FROM people WHERE born IS NOT NULL", "22P02",
		"SELECT count(height) FROM people", "22P02",
		"SELECT max(age) FROM people", "22P02",
		"SELECT name FROM people WHERE age < 65", "cy",
		"SELECT count(age) FROM people WHERE age > 1 AND name <> 'bob'", "2",
		"SELECT seen, paid FROM people WHERE seen IS NOT NULL ORDER BY seen",
		"2024-01-02 01:00:00|2024-01-02 08:00:00+00;2024-01-02 01:30:00|2024-01-02 03:00:00+00;2024-01-02 02:00:00|",
		"SELECT born FROM people WHERE name = 'cy'", "1994-01-02",
		"SELECT born FROM people WHERE name = 'di'", "22007",
		"SELECT name FROM people ORDER BY other", "0A000",
		"SELECT total + n, mean, shout FROM totals WHERE total > 8 ORDER BY total", "10|9|ANN;11.5|10.5|BOB;101|100|CY",
		"SELECT pg_typeof(total), pg_typeof(n), pg_typeof(mean) FROM totals LIMIT 1", "numeric|bigint|double precision")
}

func TestSQLiteFileReplaced(t *testing.T) {
	dir := t.TempDir()
	path, next := filepath.Join(dir, "shop.db"), filepath.Join(dir, "next.db")
	newSQLite(t, path, "CREATE TABLE t (n integer); INSERT INTO t VALUES (1)")
	conn := mapTables(t, "sqlite:"+path, "t")
	expect(t, conn, "TABLE t", "1")
	newSQLite(t, next, "CREATE TABLE t (n text, m); INSERT INTO t VALUES ('two', 2)")
	if err := os.Rename(next, path); err != nil {
		t.Fatal(err)
	}
	expect(t, conn, "TABLE t", "two|2")
}

const accounts = 400

// accountsSetup makes a table whose balances add up to 0.
func accountsSetup(table, options string) []string {
	rows := make([]string, accounts)
	for i := range rows {
		rows[i] = fmt.Sprintf("(%d, 0)", i)
	}
	return []string{"CREATE TABLE " + table + " (id bigint PRIMARY KEY, balance bigint) " + options, "INSERT INTO " + table + " VALUES " + strings.Join(rows, ", ")}
}

const inRanges = "\npartition_on = 'id'\npartitions = 4"

// expectSteadyTotal reads a table's total while money moves between its first and last accounts.
func expectSteadyTotal(t *testing.T, conn *harness.Conn, db *sql.DB, table string) {
	t.Helper()
	transfer := fmt.Sprintf("UPDATE %s SET balance = balance + CASE id WHEN 0 THEN 1 ELSE -1 END WHERE id IN (0, %d)", table, accounts-1)
	stop, stopped := make(chan struct{}), make(chan error)
	go func() {
		for {
			select {
			case <-stop:
				stopped <- nil
				return
			default:
				if _, err := db.ExecContext(t.Context(), transfer); err != nil {
					<-stop
					stopped <- err
					return
				}
			}
		}
	}()
	for range 20 {
		expect(t, conn, "SELECT sum(balance), count(*) FROM "+table, fmt.Sprintf("0|%d", accounts))
	}
	close(stop)
	if err := <-stopped; err != nil {
		t.Error(err)
	}
}

func TestSQLiteTotalsUnderWrites(t *testing.T) {
	path := filepath.Join(t.TempDir(), "bank.db")
	db := newSQLite(t, path, append([]string{"PRAGMA journal_mode = WAL"}, accountsSetup("accounts", "")...)...)
	expectSteadyTotal(t, mapTables(t, "sqlite:"+path, "accounts"+inRanges), db, "accounts")
}

func testMySQLTotals(t *testing.T, url string, db *sql.DB) {
	fill(t, db, append(accountsSetup("accounts", ""), accountsSetup("unversioned", "ENGINE = MyISAM")...)...)
	conn := mapTables(t, url, "accounts"+inRanges, "unversioned"+inRanges)
	expectSteadyTotal(t, conn, db, "accounts")
	expectSteadyTotal(t, conn, db, "unversioned")
	expect(t, conn, "SELECT id, balance, count(*) FROM accounts WHERE id = 1 GROUP BY id", "1|0|1")

	// A long transaction keeps the lock from being had, which leaves one reader.
	writer, err := db.BeginTx(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = writer.Rollback() }()
	if _, err := writer.ExecContext(t.Context(), "UPDATE accounts SET balance = 5 WHERE id = 1"); err != nil {
		t.Fatal(err)
	}
	if sent := remoteSQL(t, conn, "SELECT id FROM accounts"); len(sent) != 1 {
		t.Errorf("beside an open write, the table is read by %q", sent)
	}
}

func testMySQLValues(t *testing.T, url string, db *sql.DB) {
	db.SetMaxOpenConns(1) // so that the setting holds for the inserts
	defer db.SetMaxOpenConns(0)
	fill(t, db, "SET sql_mode = ''", "CREATE TABLE visits (id int, day date NOT NULL, at datetime, stamp timestamp NULL, size enum('s', 'it''s', 'l'), KEY (day), KEY (stamp))",
		`INSERT INTO visits VALUES (1, '0000-00-00', '0000-00-00', '0000-00-00', 'l'), (2, '1999-01-02', NULL, NULL, 's'),
			(3, '2024-01-02', '2024-01-02', '2024-01-02', 'it''s')`,
		"CREATE TABLE births (id int, day date)", "INSERT INTO births VALUES (1, '1987-00-00'), (2, '2000-01-01')",
		"CREATE TABLE weights (id int, grams double(6,2))", "INSERT INTO weights VALUES (1, 1), (2, 2), (3, 3)",
		"CREATE VIEW thirds AS SELECT id, id / 3 AS third, grams / 3 AS rough FROM weights")
	conn := mapTables(t, url, "visits\npartition_on = 'day'\npartitions = 2", "births", "thirds", "sizes\nquery = 'SELECT size FROM visits'")
	expect(t, conn,
		"SELECT day, at, stamp FROM visits WHERE id = 1", "||",
		"SELECT id FROM visits WHERE day < '2000-01-01'", "2",
		"SELECT id FROM visits WHERE NOT day > '2000-01-01'", "2",
		"SELECT id FROM visits WHERE day <> '1999-01-02' OR stamp < '2000-01-01'", "3",
		"SELECT id FROM visits WHERE day IS NULL", "1",
		"SELECT id FROM visits WHERE NOT at IS NULL AND stamp IS NOT NULL", "3",
		"SELECT count(*) FROM visits WHERE NOT stamp IS NOT NULL", "2",
		"SELECT count(day), count(at), count(stamp), min(day), min(at), min(stamp) FROM visits", "2|1|1|1999-01-02|2024-01-02 00:00:00|2024-01-02 00:00:00+00",
		"SELECT max(day) FROM visits WHERE id = 1", "",
		"SELECT at, count(*) FROM visits GROUP BY 1 ORDER BY 1", "2024-01-02 00:00:00|1;|2",
		"SELECT count(*) FROM births WHERE day < '1990-01-01'", "22P02",
		"SELECT count(*) FROM births WHERE day > '1990-01-01'", "1",
		"SELECT id FROM thirds WHERE third = 0.3333", "1",
		"SELECT rough FROM thirds WHERE rough <= 0.333333", "0.333333",
		"SELECT sum(third) FROM thirds WHERE id <> 2", "1.3333",
		"SELECT size FROM visits ORDER BY size", "s;it's;l",
		"SELECT max(size) FROM visits WHERE size <> 'xl'", "s",
		"SELECT size FROM sizes ORDER BY size", "0A000")
}

// An index is searched for a constant that was first stored in the column's type, and so rounded or clipped.
func testMySQLConstants(t *testing.T, url string, db *sql.DB) {
	fill(t, db, `CREATE TABLE marks (id int, price decimal(4,2), tiny tinyint unsigned, ratio double(6,2), day date, at datetime, stamp timestamp(1) NULL,
			KEY (price), KEY (tiny), KEY (ratio), KEY (day), KEY (at), KEY (stamp))`,
		`INSERT INTO marks VALUES (1, 0, 0, 0, '2024-01-01', '2024-01-01 00:00:00', '2024-01-01 00:00:00'),
			(2, 0.01, 1, 0.01, '2024-01-02', '2024-01-01 00:00:01', '2024-01-01 00:00:00.1'),
			(3, 99.99, 255, 9999.99, '9999-12-31', '9999-12-31 23:59:59', '2038-01-19 03:14:07'),
			(4, -0.01, NULL, -0.01, NULL, NULL, NULL)`,
		"INSERT INTO marks SELECT 5, 50, 100, 50, '2030-01-01', '2030-01-01', '2030-01-01' FROM sales LIMIT 200")
	conn := mapTables(t, url, "marks")
	times := []string{"'2024-01-01 00:00:00.04'", "'2024-01-01 00:00:00.06'", "'2024-01-01 00:00:00.6'", "'1900-01-01'", "'9999-12-31 23:59:59.9'"}
	for column, constants := range map[string][]string{
		"price": {"0.004", "0.005", "-0.005", "99.995", "1000"},
		"tiny":  {"-1", "256"},
		"ratio": {"0.004", "0.006", "100000"},
		"day":   {"timestamp '2024-01-01 00:00:00.5'", "timestamp '2024-01-01 13:00'"},
		"at":    times,
		"stamp": times,
	} {
		for _, constant := range constants {
			for _, test := range []string{"= $", "<> $", "< $", "<= $", "> $", ">= $", "IN ($, $)"} {
				condition := column + " " + strings.ReplaceAll(test, "$", constant)
				// CASE keeps a condition from being sent.
				want := conn.Must(t, "SELECT count(*) FROM marks WHERE CASE WHEN "+condition+" THEN id END > 0").String()
				expect(t, conn, "SELECT count(*) FROM marks WHERE "+condition, want)
			}
		}
	}
}
