package databases

import (
	"path/filepath"
	"strings"
	"testing"

	"splitql-proxy/e2e/harness"
)

// agree checks that queries give the reference's rows or SQLSTATE. The order counts if a query ends in an ORDER BY.
func agree(t *testing.T, conn, reference *harness.Conn, queries ...string) {
	t.Helper()
	for _, query := range queries {
		got, want := conn.Query(t, harness.Text, query), reference.Query(t, harness.Text, query)
		got.OIDs = want.OIDs
		ordered := strings.LastIndex(query, "ORDER BY") > strings.LastIndex(query, "FROM")
		if diff := harness.Diff(got, want, ordered); diff != "" {
			t.Errorf("%s: %s", query, diff)
		}
	}
}

// mirrored runs setup in an upstream and in a reference that has the lake's tables too.
func mirrored(t *testing.T, setup string) (conn, reference *harness.Conn) {
	dir, upstream, reference := eventsLake(t), harness.Postgres(t), harness.Postgres(t).Connect(t)
	reference.LoadLake(t, dir)
	run(t, reference, setup)
	run(t, upstream.Connect(t), setup)
	return harness.Start(t, "--upstream", upstream.URL(), dir).Connect(t), reference
}

func TestGroupByPrimaryKey(t *testing.T) {
	conn, reference := mirrored(t, `CREATE TABLE users (gone int, id int PRIMARY KEY, name text, doc json, tags text[], price numeric);
		ALTER TABLE users DROP gone;
		INSERT INTO users VALUES (1, 'ann', '{"a": 1}', '{x,NULL}', 1.50), (2, 'ann', NULL, NULL, NULL), (99, NULL, '[]', '{}', 'NaN');
		CREATE TABLE pairs (a int, b int, note text, PRIMARY KEY (b, a)); INSERT INTO pairs VALUES (1, 1, 'x'), (1, 2, 'y');
		CREATE TABLE deferred (id int PRIMARY KEY DEFERRABLE, code int UNIQUE NOT NULL, note text)`)
	agree(t, conn, reference,
		"SELECT u.*, count(e.id) FROM users u LEFT JOIN events e ON e.id % 3 = u.id GROUP BY u.id ORDER BY name, u.id",
		"SELECT upper(name), min(name), count(*) FROM events e LEFT JOIN users u USING (id) GROUP BY u.id HAVING name IS DISTINCT FROM 'bob'",
		"SELECT to_json(u), (SELECT count(*) FROM events WHERE kind < u.name), rank() OVER (ORDER BY price) FROM users u GROUP BY id",
		"SELECT j.name FROM (users JOIN events USING (id)) j, pairs GROUP BY j.name",
		"SELECT name, kind, count(*) FROM users u, events GROUP BY u.id, ROLLUP (kind)",
		"SELECT name, count(*) FROM users u, events GROUP BY ROLLUP (u.id)",
		"SELECT note, count(*) FROM pairs, events GROUP BY a, b",
		"SELECT note, count(*) FROM pairs, events GROUP BY a",
		"SELECT b.name FROM users a, users b, events GROUP BY a.id",
		"SELECT name FROM (TABLE users) u, events GROUP BY u.id",
		"SELECT note FROM deferred d, events GROUP BY d.id",
		"SELECT note FROM deferred, events GROUP BY code")
	expect(t, harness.Start(t, eventsLake(t)).Connect(t),
		"SELECT relname, count(*) > 1 FROM pg_class c JOIN pg_attribute ON attrelid = c.oid WHERE relname = 'events' GROUP BY c.oid", "events|t",
		"SELECT attname FROM pg_attribute WHERE attrelid = 'events'::regclass AND attnum = 1 GROUP BY attrelid, attnum", "id",
		"SELECT attname FROM pg_attribute GROUP BY attrelid", "42803")
}

func TestGroupByDeclaredKey(t *testing.T) {
	dir := eventsLake(t)
	harness.WriteParquet(t, filepath.Join(dir, "twins.parquet"), "FROM (VALUES (1, 'a', 'x', 'x'), (1, 'a', 'y', NULL)) t (id, same, other, sparse)")
	config := harness.Config(t, "metadata = [{ name = 'events', primary_key = ['id'] }, { name = 'twins', primary_key = ['id'] }]")
	conn := harness.Start(t, dir, "--config", config).Connect(t)
	for _, split := range []string{"off", "always"} {
		expect(t, conn, "SET splitql.split = "+split, "",
			"SELECT e.*, count(t.id) FROM events e LEFT JOIN twins t ON t.id = e.id WHERE e.id < 2 GROUP BY e.id ORDER BY kind", "1|B|2;0|a|0",
			"SELECT same FROM twins GROUP BY id", "a",
			"SELECT other FROM twins GROUP BY id", "21000",
			"SELECT sparse FROM twins GROUP BY id", "21000",
			"SELECT id FROM events GROUP BY kind", "42803")
	}
}
