// Package clients runs real clients against the proxy and against a PostgreSQL that holds the same
// tables, and compares what they print.
package clients

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"splitql-proxy/e2e/harness"
)

func TestMain(m *testing.M) { harness.Main(m) }

// tables holds the DuckDB query for each table's rows.
var tables = map[string]string{
	"customers": `SELECT i::INTEGER AS id, 'customer ' || i AS name, ['FR', 'DE', NULL][i % 3 + 1] AS country FROM range(1, 21) t(i)`,
	"orders": `SELECT i AS id, (i % 20 + 1)::INTEGER AS customer_id, (i * 1.25)::DECIMAL(10, 2) AS total,
		TIMESTAMPTZ '2024-01-01 00:00:00+00' + to_hours(i * 7) AS placed, 'note-' || i % 7 AS note FROM range(1, 1001) t(i)`,
	"Odd Name": `SELECT 1 AS "select", 'é' AS "Two Words"`,
	"kinds": `SELECT true AS bool, 1::SMALLINT AS int2, 1.5::FLOAT AS float4, 0.1::DOUBLE AS float8, 'a\x00'::BLOB AS bytes, DATE '2024-02-29' AS day,
		TIME '01:02:03.5' AS clock, TIMESTAMP '1969-01-02 03:04:05.006' AS stamp, '123e4567-e89b-12d3-a456-426614174000'::UUID AS uuid,
		[1, NULL, 3] AS numbers, ['a,b', ''] AS words`,
	"regions": `SELECT 'FR' AS country, 1 AS zone, 'north' AS label`,
}

const declarations = `
[[views]]
name = "big_orders"
sql = "SELECT id, total, placed::date AS day FROM orders WHERE total > 1000"

[[metadata]]
name = "customers"
primary_key = ["id"]

[[metadata]]
name = "orders"
comment = "One row for each order"
column_comments = { total = "In euros" }
primary_key = ["id"]
foreign_keys = [{ columns = ["customer_id"], references = "customers" }]

[[metadata]]
schema = "sales"
name = "regions"
primary_key = ["zone", "country"]
`

// twin gives PostgreSQL what the proxy has from its configuration, and the same rights.
var twin = []string{
	`CREATE SCHEMA sales`, `CREATE SCHEMA splitql`, `ALTER TABLE regions SET SCHEMA sales`,
	`CREATE VIEW big_orders AS SELECT id, total, placed::date AS day FROM orders WHERE total > 1000`,
	`ALTER TABLE customers ADD PRIMARY KEY (id)`, `ALTER TABLE sales.regions ADD PRIMARY KEY (zone, country)`,
	`ALTER TABLE orders ADD PRIMARY KEY (id), ADD FOREIGN KEY (customer_id) REFERENCES customers`,
	`COMMENT ON TABLE orders IS 'One row for each order'`, `COMMENT ON COLUMN orders.total IS 'In euros'`, `COMMENT ON SCHEMA public IS NULL`,
	`SET allow_system_table_mods = on`, `CREATE EXTENSION pg_stat_statements SCHEMA pg_catalog`,
	`DO $$ DECLARE o record; BEGIN
		IF to_regrole('reader') IS NULL THEN CREATE ROLE splitql; CREATE ROLE reader LOGIN; END IF;
		FOR o IN SELECT oid::regclass AS name FROM pg_class WHERE relkind IN ('r', 'v') AND oid >= 16384 AND relnamespace <> 11 LOOP
			EXECUTE format('ALTER TABLE %s OWNER TO splitql; REVOKE ALL ON %1$s FROM splitql; GRANT SELECT ON %1$s TO splitql, reader', o.name);
		END LOOP;
		FOR o IN SELECT unnest('{public,sales,splitql}'::text[]) AS name LOOP
			EXECUTE format('ALTER SCHEMA %s OWNER TO splitql; GRANT USAGE ON SCHEMA %1$s TO reader', o.name);
		END LOOP;
		EXECUTE format('REVOKE TEMP ON DATABASE %s FROM public', current_database());
	END $$`,
}

// writeLake writes the tables, and returns their folder and the configuration that serves them.
func writeLake(t *testing.T) (dir, config string) {
	root := t.TempDir()
	dir = filepath.Join(root, "lake")
	for name := range tables {
		harness.WriteParquet(t, fileOf(dir, name), tables[name])
	}
	return dir, fmt.Sprintf("dirs = [%q]\n[[tables]]\nschema = 'sales'\nname = 'regions'\npath = %q\n%s", dir, fileOf(dir, "regions"), declarations)
}

func fileOf(dir, table string) string {
	if table == "regions" {
		dir += "-sales"
	}
	return filepath.Join(dir, table, "part.parquet")
}

// pair is the proxy and PostgreSQL, with the same tables, user and database name.
type pair struct{ proxy, postgres harness.Endpoint }

func newPair(t *testing.T) pair {
	postgres := harness.Postgres(t)
	dir, config := writeLake(t)
	conn := postgres.Connect(t)
	for name := range tables {
		conn.LoadParquet(t, name, fileOf(dir, name))
	}
	for _, sql := range twin {
		conn.Must(t, sql)
	}
	proxy := harness.Start(t, "--config", harness.Config(t, config)).Endpoint
	postgres.User, proxy.User, proxy.Database = "reader", "reader", postgres.Database
	return pair{proxy, postgres}
}

// tool returns a path in one of the folders that .ci/install fills.
func tool(t *testing.T, path string) string {
	t.Helper()
	path = filepath.Join(harness.Root(), ".tools", path)
	if _, err := os.Stat(path); err != nil {
		t.Fatalf("%v: run `make test`, which installs the clients", err)
	}
	return path
}

// onPath finds a program of the machine's, or else the one that was installed in its place.
func onPath(t *testing.T, name string) string {
	if path, err := exec.LookPath(name); err == nil {
		return path
	}
	return tool(t, "clients/bin/"+name)
}

// run returns what a client prints. It finds its server in libpq's variables.
func run(t *testing.T, server harness.Endpoint, command ...string) string {
	t.Helper()
	host, port, _ := net.SplitHostPort(server.Addr)
	cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
	home := t.TempDir()
	cmd.Env = append(os.Environ(), "PGHOST="+host, "PGPORT="+port, "PGUSER="+server.User, "PGDATABASE="+server.Database, "PGSSLMODE=disable",
		"HOME="+home, "XDG_CONFIG_HOME="+home, "LC_ALL=C.UTF-8", "TZ=UTC", "PYTHONDONTWRITEBYTECODE=1", "TOOLS="+filepath.Join(harness.Root(), ".tools", "clients"))
	cmd.Dir = "testdata"
	out, err := cmd.CombinedOutput()
	if err != nil || len(out) == 0 {
		t.Fatalf("%s: %v\n%s", filepath.Base(command[len(command)-1]), err, out[max(0, len(out)-3000):])
	}
	return string(out)
}

// compare runs a client against both servers.
func (p pair) compare(t *testing.T, command ...string) {
	t.Helper()
	sameLines(t, run(t, p.proxy, command...), run(t, p.postgres, command...))
}

func sameLines(t *testing.T, got, want string) {
	t.Helper()
	if got == want {
		return
	}
	only := func(a, b string) (lines string) {
		for line := range strings.Lines(a) {
			if !strings.Contains("\n"+b, "\n"+line) {
				lines += line
			}
		}
		return lines
	}
	t.Errorf("the output differs. Only from the proxy:\n%.4000s\nOnly from PostgreSQL:\n%.4000s", only(got, want), only(want, got))
}
