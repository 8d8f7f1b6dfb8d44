package clients

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"splitql-proxy/e2e/harness"
)

func TestClientsGetWhatPostgresGives(t *testing.T) { compareClients(t, newPair(t)) }

func TestClientsGetWhatTheUpstreamGives(t *testing.T) {
	harness.OnlyInFull(t)
	p := newPair(t)
	p.proxy = harness.Start(t, "--upstream", p.postgres.URL()).Endpoint
	p.proxy.User, p.proxy.Database = p.postgres.User, p.postgres.Database
	compareClients(t, p)
}

// Keys do not show through an upstream, so these only have to get through their work.
func TestToolsSyncThroughAnUpstream(t *testing.T) {
	harness.OnlyInFull(t)
	_, config := writeLake(t)
	postgres := harness.Postgres(t)
	postgres.Connect(t).Must(t, "CREATE ROLE analyst LOGIN")
	postgres.User = "analyst"
	proxy := harness.Start(t, "--upstream", postgres.URL(), "--config", harness.Config(t, config)).Endpoint
	java := compileJava(t)
	for _, class := range []string{"LikeMetabase", "LikeDBeaver", "LikeNpgsql"} {
		if out := run(t, proxy, java(class)...); !strings.Contains(out, "Odd Name") {
			t.Errorf("%s saw no mapped table:\n%s", class, out)
		}
	}
}

// compileJava returns what gives a class's command.
func compileJava(t *testing.T) func(class string) []string {
	classes := t.TempDir()
	jdbc := tool(t, "clients/debian/usr/share/java/postgresql.jar")
	sources, _ := filepath.Glob("testdata/*.java")
	if out, err := exec.Command(onPath(t, "javac"), append([]string{"-encoding", "UTF-8", "-cp", jdbc, "-d", classes}, sources...)...).CombinedOutput(); err != nil {
		t.Fatalf("javac: %v\n%s", err, out)
	}
	return func(class string) []string {
		return []string{onPath(t, "java"), "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData", "-cp", jdbc + ":" + classes, class}
	}
}

func compareClients(t *testing.T, p pair) {
	python, java := tool(t, "clients/bin/python"), compileJava(t)
	psql15, psql18 := tool(t, "clients/psql15/bin/psql"), tool(t, "clients/bin/psql")
	for name, command := range map[string][]string{
		"psql 15":          {psql15, "-X", "-v", "ON_ERROR_STOP=1", "-f", "describe.psql"},
		"psql 18":          {psql18, "-X", "-v", "ON_ERROR_STOP=1", "-f", "describe.psql"},
		"psql 15 terminal": {python, "terminal.py", psql15},
		"psql 18 terminal": {python, "terminal.py", psql18},
		"pgcli":            {python, "with_pgcli.py"},
		"psycopg 2":        {python, "drivers.py", "psycopg2"},
		"psycopg 3":        {python, "drivers.py", "psycopg3"},
		"asyncpg":          {python, "drivers.py", "asyncpg"},
		"ODBC":             {python, "drivers.py", "odbc"},
		"SQLAlchemy":       {python, "reflect.py"},
		"node-postgres":    {onPath(t, "node"), "node.cjs"},
		"JDBC":             java("Jdbc"),
		"like Metabase":    java("LikeMetabase"),
		"like DBeaver":     java("LikeDBeaver"),
		"like Grafana":     java("LikeGrafana"),
		"like Npgsql":      java("LikeNpgsql"),
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			p.compare(t, command...)
		})
	}
	t.Run("PgBouncer", func(t *testing.T) {
		t.Parallel()
		pair{harness.PgBouncer(t, p.proxy, "transaction"), harness.PgBouncer(t, p.postgres, "transaction")}.compare(t, python, "drivers.py", "psycopg2")
	})
}

// Sizes, databases and roles are the proxy's own.
func TestPsqlShowsTheServer(t *testing.T) {
	p := newPair(t)
	for _, psql := range []string{"clients/psql15/bin/psql", "clients/bin/psql"} {
		for command, want := range map[string]string{
			`\l`: p.proxy.Database + "|splitql|UTF8|", `\l+`: "|pg_default|", `\du`: "splitql|Cannot login", `\conninfo`: "reader",
			`\dt+ kinds`: " bytes|", `\dt+ orders`: "|One row for each order", `\di+`: "orders_pkey", `\d+ big_orders`: "day|date",
			`\sv big_orders`: "WHERE total > 1000", `\df pg_sleep`: "pg_catalog|pg_sleep|void|double precision|func",
			`\dconfig work_mem`: "work_mem|4MB", `\d pg_class`: "relname|name", `\dn+`: "sales|splitql", `\dx`: "pg_stat_statements|1.11",
		} {
			if got := run(t, p.proxy, tool(t, psql), "-XA", "-v", "ON_ERROR_STOP=1", "-c", command); !strings.Contains(got, want) {
				t.Errorf("%s %s: no %q in\n%s", psql, command, want, got)
			}
		}
	}
}
