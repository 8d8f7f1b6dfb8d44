package databases

import (
	"fmt"
	"testing"

	"splitql-proxy/e2e/harness"
)

const loadsSetup = `CREATE TYPE "Mood" AS ENUM ('sad', 'glad'); CREATE DOMAIN small AS int CHECK (VALUE < 100); CREATE DOMAIN tiny AS small CHECK (VALUE < 50);
	CREATE TABLE people (id tiny, mood "Mood", moods "Mood"[]); INSERT INTO people VALUES (1, 'glad', '{sad}'), (2, 'sad', NULL);
	CREATE TABLE picked (n int); INSERT INTO picked VALUES (1000);
	CREATE TABLE log (serial serial, id tiny UNIQUE, mood "Mood" DEFAULT 'sad', moods "Mood"[], day date, span point)`

func TestLoads(t *testing.T) {
	conn, reference := mirrored(t, loadsSetup)
	agree(t, conn, reference,
		"INSERT INTO log (id, mood, moods) SELECT id, coalesce(mood, 'sad'), moods FROM people JOIN events USING (id) ORDER BY mood RETURNING serial, id, mood",
		"CREATE TABLE copied AS SELECT mood, moods, mood::text AS label FROM people JOIN events USING (id)",
		"SELECT pg_typeof(mood)::text, pg_typeof(moods)::text, label FROM copied ORDER BY mood",
		"INSERT INTO log (id, mood) SELECT 3, kind FROM events",
		"INSERT INTO log (id) SELECT 50 FROM events LIMIT 1",
		"INSERT INTO log (id, mood) VALUES ((SELECT max(id) FROM events), DEFAULT) RETURNING id, mood",
		`INSERT INTO log (id, mood, day) VALUES (4, 'glad', '2024-01-02'), ((SELECT 5 + min(id) FROM events), (SELECT mood FROM people WHERE id = 1), DEFAULT)`,
		`INSERT INTO log (id, mood, day) VALUES ((SELECT 7 FROM events LIMIT 1), 'glad'::"Mood", '2024-05-06')`,
		`WITH picked AS (SELECT id AS n FROM events WHERE id BETWEEN 10 AND 13), unused AS (SELECT 1)
			INSERT INTO log (id, day) SELECT n, '2024-02-03' FROM picked WHERE n > 10 ORDER BY n DESC
			RETURNING id, (SELECT sum(n) FROM picked), (SELECT n FROM public.picked)`,
		`WITH picked (n) AS (SELECT 14), moods AS (SELECT mood FROM people) INSERT INTO log (id) SELECT id FROM events WHERE id IN (1, 15)
			ON CONFLICT (id) DO UPDATE SET id = (TABLE picked), mood = (SELECT min(mood) FROM moods) RETURNING id, mood`,
		`WITH drawn AS (SELECT (random() * 9)::int + 40 AS n FROM events LIMIT 1), picked AS (SELECT 1 WHERE false)
			INSERT INTO people (id) TABLE drawn RETURNING id = (TABLE drawn), (TABLE picked)`,
		"WITH picked AS (SELECT count(*) FROM events) INSERT INTO log (id) VALUES (16), (17) RETURNING (TABLE picked)",
		"WITH picked AS (SELECT id FROM events) INSERT INTO log (id, mood) VALUES ((SELECT max(id) + 1 FROM picked), DEFAULT) RETURNING (SELECT min(id) FROM picked), id",
		"WITH picked AS (SELECT id FROM events) INSERT INTO log (id) VALUES (18), (19)",
		"WITH a AS (SELECT id FROM events) INSERT INTO log (id) WITH b AS (SELECT 20) SELECT id FROM a WHERE id = (TABLE b)",
		"SELECT id, mood, moods, day, rank() OVER (ORDER BY serial) FROM log")
	for query, params := range map[string][]string{
		"INSERT INTO log (id, mood, moods, span) SELECT $1, $2, $3, $4 FROM events WHERE id = 1":                         {"21", "glad", "{glad}", "(1,2)"},
		"INSERT INTO log (id, mood, day) VALUES ($1, $2, DEFAULT), ((SELECT id FROM events WHERE id = $3), DEFAULT, $4)": {"22", "glad", "23", "2024-03-04"},
	} {
		var values [][]byte
		for _, param := range params {
			values = append(values, []byte(param))
		}
		for _, side := range []*harness.Conn{conn, reference} {
			if err := side.ExecParams(t.Context(), query, values, nil, nil, nil).Read().Err; err != nil {
				t.Errorf("%s: %v", query, err)
			}
		}
	}
	agree(t, conn, reference, "SELECT id, mood, moods, day, span FROM log WHERE id > 20")
	expect(t, conn, "WITH events AS (SELECT 1) INSERT INTO events TABLE events", "25006")
}

func TestUpstreamOverloads(t *testing.T) {
	const function = "CREATE FUNCTION %s RETURNS %s LANGUAGE sql AS 'SELECT NULL::%[2]s';"
	conn, reference := mirrored(t, `CREATE TYPE mood AS ENUM ('sad'); CREATE DOMAIN email AS text; CREATE SCHEMA elsewhere; CREATE EXTENSION citext;
		CREATE TABLE people (id int, mood mood, name varchar); CREATE TABLE contacts (id int, email email);`+
		fmt.Sprintf(function, "abs(int, int)", "int")+fmt.Sprintf(function, "sqrt(int)", "int")+fmt.Sprintf(function, "upper(text)", "text")+
		fmt.Sprintf(function, "now()", "date")+fmt.Sprintf(function, "length(mood)", "int")+fmt.Sprintf(function, "lower(email)", "text")+
		fmt.Sprintf(function, "elsewhere.cbrt(int)", "int")+fmt.Sprintf(function, "same(varchar, varchar)", "bool")+
		"CREATE OPERATOR = (leftarg = varchar, rightarg = varchar, function = same)")
	agree(t, conn, reference, "SELECT sqrt(id::float8), pg_catalog.sqrt(id), cbrt(id), upper(kind), length(kind), lower(kind), now() IS NULL FROM events WHERE kind = 'a'",
		"SELECT count(*) FROM people, events WHERE name = kind")
	expect(t, conn,
		"SELECT sqrt(id) FROM events", "0A000",
		"SELECT abs(id, 1) FROM public.events", "0A000",
		"SELECT length(mood) FROM people, events", "0A000",
		"SELECT lower(email) FROM contacts, events", "0A000",
		"SELECT 1 FROM people, events WHERE name = 'a'", "0A000",
		"SELECT 1 FROM people, events WHERE name IN ('a', 'b')", "0A000",
		"SELECT ceil(id) FROM events WHERE id = 1", "1",
		fmt.Sprintf(function, "ceil(int)", "int"), "",
		"SELECT ceil(id) FROM events WHERE id = 1", "0A000",
		"DROP FUNCTION ceil(int)", "",
		"SELECT ceil(id) FROM events WHERE id = 1", "1",
		"SET search_path = public, pg_catalog, elsewhere", "",
		"SELECT upper(kind) FROM events", "0A000",
		"SELECT now() FROM events", "0A000",
		"SELECT cbrt(id) FROM events", "0A000")
}

func TestLoadOfAnotherDatabasesEnum(t *testing.T) {
	source, upstream := harness.Postgres(t), harness.Postgres(t)
	run(t, source.Connect(t), "CREATE TYPE feeling AS ENUM ('glad', 'sad'); CREATE TABLE diary AS SELECT 1 AS id, 'glad'::feeling AS f, '{sad}'::feeling[] AS fs")
	run(t, upstream.Connect(t), loadsSetup)
	config := harness.Config(t, fmt.Sprintf(`sql_tables = [{ name = "diary", url = %q, table = "diary" }]`, source.URL()))
	expect(t, harness.Start(t, "--upstream", upstream.URL(), "--config", config).Connect(t),
		"INSERT INTO people TABLE diary RETURNING mood, moods::text", "glad|{sad}",
		"INSERT INTO picked SELECT f FROM diary", "42804")
}
