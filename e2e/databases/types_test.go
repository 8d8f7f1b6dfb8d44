package databases

import (
	"fmt"
	"strings"
	"testing"

	"splitql-proxy/e2e/harness"
)

const ticketsSetup = `CREATE EXTENSION citext;
	CREATE TYPE level AS ENUM ('low', 'high', 'it''s $1'); ALTER TYPE level ADD VALUE 'mid' BEFORE 'high'; COMMIT;
	CREATE DOMAIN grade AS level; CREATE DOMAIN money2 AS numeric(6, 2); CREATE DOMAIN fee AS money2 CHECK (VALUE >= 0);
	CREATE TYPE pair AS (a int, b int);
	CREATE COLLATION german (provider = icu, locale = 'de');
	CREATE COLLATION natural_order (provider = icu, locale = 'en-u-kn');
	CREATE COLLATION blind (provider = icu, locale = 'und-u-ks-level1', deterministic = false);
	CREATE TABLE tickets (id int PRIMARY KEY, level level, grade grade, levels level[], email citext, fee fee, fees fee[], host inet,
		city text COLLATE german, code text COLLATE "C", file text COLLATE natural_order, tag text COLLATE blind, span int4range, pair pair);
	INSERT INTO tickets VALUES
		(1, 'high', 'low', '{high,low}', 'Ann@x', 1.5, '{1,2}', '10.0.0.10', 'Zug', 'é', 'f10', 'Tag', '[10,20)', '(,)'),
		(2, 'low', 'mid', '{low}', 'ann@X', 20, '{}', '10.0.0.9', 'Äpfel', 'b', 'f9', 'tag', '[9,20)', '(1,2)'),
		(3, 'mid', 'high', '{mid,NULL}', 'B', 3, NULL, '9.0.0.0/8', 'bern', 'B', 'f9', 'x', 'empty', NULL),
		(4, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
		(5, 'it''s $1', 'low', '{}', 'a', 0, '{3}', '::1', 'Aachen', 'a', 'f1', 'X', '[1,2)', '(3,4)'),
		(6, 'low', 'low', '{low}', 'c', 0, '{3}', '::1', 'aachen', 'c', 'f1', 'X', '[1,2)', '(3,4)');
	ALTER TABLE tickets ADD device macaddr DEFAULT '08:00:2b:01:02:03'`

// In these queries $t stands for the tickets, joined to a mapped table.
var ticketQueries = []string{
	"SELECT id, level, grade, levels, email, fee, fees, host, city, file, tag FROM $t ORDER BY level, id",
	"SELECT id FROM $t ORDER BY grade DESC, id LIMIT 3",
	"SELECT id FROM $t ORDER BY levels, id",
	"SELECT id, span, lower(span) FROM $t WHERE span <> '[9,19]' AND span < '[10,)' ORDER BY span, id",
	"SELECT id FROM $t ORDER BY coalesce(level, 'mid'), id",
	"SELECT id FROM $t ORDER BY CASE WHEN id > 1 THEN level ELSE 'low' END, id",
	"SELECT id FROM $t ORDER BY nullif(level, 'mid'), id",
	"SELECT id FROM $t ORDER BY lag(level) OVER (ORDER BY id), id",
	"SELECT id FROM $t ORDER BY lead(level, 1, 'high') OVER (ORDER BY id), id",
	"SELECT id FROM $t ORDER BY levels[1], (level, id)",
	"SELECT id FROM $t ORDER BY (SELECT level FROM tickets o WHERE o.id = t.id + 1), id",
	"SELECT id FROM $t ORDER BY level::text, id",
	"SELECT id FROM $t ORDER BY level || '', id",
	"SELECT id FROM $t ORDER BY concat(level, email), array_to_string(levels, ','), id",
	"SELECT id FROM $t ORDER BY host, id",
	"SELECT id, level > 'low', level BETWEEN 'mid' AND 'high', greatest(level, 'mid'), (level, id) < ('high', 0) FROM $t",
	"SELECT id FROM $t WHERE level < 'high'",
	"SELECT id FROM $t WHERE level IN ('low', 'high') AND level::text < 'i'",
	"SELECT id FROM $t WHERE level >= ALL ('{low,mid}') AND level = ANY ('{mid,low}')",
	"SELECT id FROM $t WHERE level > ANY (SELECT level FROM tickets WHERE id = 3)",
	"SELECT id FROM $t WHERE level = 'none'",
	"SELECT id FROM $t WHERE level IN ('low', 'none')",
	"SELECT coalesce(level, 'none') FROM $t",
	"SELECT min(level), max(level), max(levels), array_agg(DISTINCT level), string_agg(DISTINCT level::text, ',') FROM $t",
	"SELECT percentile_disc(0.5) WITHIN GROUP (ORDER BY level), mode() WITHIN GROUP (ORDER BY level), rank('high') WITHIN GROUP (ORDER BY level) FROM $t",
	"SELECT id, rank() OVER (ORDER BY level), max(level) OVER (ORDER BY id), json_build_object('l', level, 'e', email) FROM $t",
	"SELECT level, count(*) FROM $t GROUP BY ROLLUP (level) ORDER BY 1, 2",
	"SELECT level, email, count(*) FROM $t GROUP BY t.id ORDER BY 1, t.id",
	"SELECT DISTINCT ON (level) level, id FROM $t ORDER BY level, id",
	"SELECT l FROM $t, unnest(levels) l ORDER BY l",
	"SELECT level FROM $t UNION SELECT 'mid' EXCEPT SELECT 'low' ORDER BY 1",
	"WITH RECURSIVE r AS (SELECT level, 0 AS n FROM $t UNION ALL SELECT level, n + 1 FROM r WHERE n < 1) SELECT * FROM r ORDER BY 1, 2",
	"SELECT level FROM $t FULL JOIN tickets o USING (level) ORDER BY 1",

	"SELECT id FROM $t WHERE email = 'ANN@x'",
	"SELECT id FROM $t WHERE email = 'ANN@x'::text OR email::text = 'b' OR email = lower('A')",
	"SELECT id FROM $t WHERE email IN ('ANN@X', 'b')",
	"SELECT id, email = ANY ('{b,C}'), email = ANY (ARRAY['b', 'c']), email <> ALL ('{b}'), email IS DISTINCT FROM 'b' FROM $t",
	"SELECT id FROM $t WHERE email = ANY ('{" + strings.Repeat("x,", 40) + "b}') OR email IN (" + strings.Repeat("'x', ", 40) + "'C')",
	"SELECT id FROM $t WHERE email = ANY ('{" + strings.Repeat("x,", 40) + "b}'::text[])",
	"SELECT id, email LIKE 'ann%', email !~ '^b', email > 'AZ', email = kind, upper(email), CASE email WHEN 'b' THEN 1 END FROM $t",
	"SELECT count(DISTINCT email), count(DISTINCT email::text), max(email), count(DISTINCT coalesce(email, 'A')), count(DISTINCT coalesce(email, kind)) FROM $t",
	"SELECT lower(email), count(*) FROM $t GROUP BY email ORDER BY email",
	"SELECT id, dense_rank() OVER (ORDER BY email), count(*) OVER (PARTITION BY email) FROM $t",
	"SELECT t.id, o.id FROM $t JOIN tickets o USING (email)",
	"SELECT t.id, o.id FROM $t JOIN tickets o ON o.email = t.email WHERE o.email::text = 'Ann@x'",
	"SELECT id FROM $t WHERE email IN (SELECT email FROM tickets WHERE id = 1)",

	"SELECT city FROM $t ORDER BY city",
	"SELECT min(city), max(city || code COLLATE \"C\"), count(*) FILTER (WHERE city < 'b'), max(upper(code)) FROM $t",
	"SELECT city || kind, file FROM $t WHERE file = 'f9' OR tag COLLATE \"C\" = 'X' ORDER BY file COLLATE \"C\", id",
	"SELECT file, count(*), count(tag), sum(fee) FROM $t GROUP BY file",
}

var refusedTicketQueries = []string{
	"SELECT id FROM $t ORDER BY file", "SELECT max(file || 'x') FROM $t", "SELECT id FROM $t WHERE tag = 'tag'", "SELECT DISTINCT tag FROM $t",
	"SELECT id FROM $t WHERE upper(tag) IN ('A', 'B')", "SELECT replace(email, 'a', 'b') FROM $t", "SELECT pg_typeof(level) FROM $t",
	"SELECT id FROM $t ORDER BY device", "SELECT lower(device) FROM $t", "SELECT id FROM $t WHERE device = '08002b010203'", "SELECT to_json(t) FROM $t",
	"SELECT pair IS NULL FROM $t", "SELECT device::int FROM $t",
}

func testTickets(t *testing.T, conn, reference *harness.Conn) {
	join := strings.NewReplacer("$t", "tickets t JOIN events USING (id)")
	for _, query := range ticketQueries {
		agree(t, conn, reference, join.Replace(query))
	}
	for _, query := range refusedTicketQueries {
		expect(t, conn, join.Replace(query), "0A000")
	}
	// A parameter with no type takes the column's, and one that is declared as text does not.
	for oid, want := range map[uint32]string{0: "[[2 1]]", 25: "[[0 1]]"} {
		const query = "SELECT count(*) FILTER (WHERE email = $1), count(*) FILTER (WHERE level > $2) FROM $t"
		result := conn.ExecParams(t.Context(), join.Replace(query), [][]byte{[]byte("ANN@X"), []byte("high")}, []uint32{oid, 0}, nil, nil).Read()
		if got := fmt.Sprintf("%s", result.Rows); result.Err != nil || got != want {
			t.Errorf("with a parameter of type %d: got %s, %v, want %s", oid, got, result.Err, want)
		}
	}
}

func TestUpstreamTypes(t *testing.T) {
	conn, reference := mirrored(t, ticketsSetup)
	testTickets(t, conn, reference)
}

func TestSourceTypes(t *testing.T) {
	dir, source := eventsLake(t), harness.Postgres(t)
	reference := source.Connect(t)
	reference.LoadLake(t, dir)
	run(t, reference, ticketsSetup)
	const computed = `SELECT id, coalesce(level, 'low') AS level, city || '' AS city, code COLLATE german AS code, id + 1 AS next FROM tickets`
	run(t, reference, "CREATE VIEW computed AS "+computed)
	conn := harness.Start(t, dir, "--config", harness.Config(t, fmt.Sprintf(
		`sql_tables = [{ name = "tickets", url = %[1]q, table = "tickets" }, { name = "computed", url = %[1]q, query = %q }]`, source.URL(), computed))).Connect(t)
	testTickets(t, conn, reference)
	agree(t, conn, reference, "SELECT span, pair FROM tickets WHERE span IS NOT NULL ORDER BY span::text, id",
		"SELECT level FROM tickets ORDER BY level LIMIT 3", "SELECT max(level), min(city), max(email) FROM tickets",
		"SELECT min(level), min(city), max(code) FROM computed WHERE id <> 5", "SELECT level FROM computed GROUP BY id")
}

func TestSourceLocale(t *testing.T) {
	server := harness.OwnPostgres(t, "--locale=C.UTF-8", "--locale-provider=icu", "--icu-locale=sv")
	reference, dir := server.Connect(t), eventsLake(t)
	reference.LoadLake(t, dir)
	run(t, reference, "CREATE TABLE towns AS SELECT unnest('{Åre,Zinkgruvan,arvika,B,Älvdalen}'::text[]) AS name, 'b' COLLATE ucs_basic AS code")
	other := harness.OwnPostgres(t, "--locale=C")
	conn := harness.Start(t, dir, "--config", harness.Config(t, fmt.Sprintf(
		`sql_tables = [{ name = "towns", url = %q, table = "towns" }, { name = "capitals", url = %q, query = "SELECT 'B' AS name" }]`, server.URL(), other.URL()))).Connect(t)
	expect(t, conn, "SELECT count(*) FROM towns JOIN capitals USING (name)", "1", "SELECT 1 FROM towns t, capitals c WHERE t.name < c.name", "0A000")
	agree(t, conn, reference, "SELECT name FROM towns ORDER BY name LIMIT 4", "SELECT max(name), min(name) FROM towns WHERE name > 'a'",
		`SELECT name FROM towns ORDER BY name COLLATE "C"`, `SELECT count(*) FROM towns WHERE name < 'a' COLLATE "C"`,
		"SELECT count(*) FROM towns JOIN events ON kind = name", "SELECT name FROM towns WHERE name < code")
}
