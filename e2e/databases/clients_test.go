package databases

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"splitql-proxy/e2e/harness"
)

func TestPgbenchBalancesAddUp(t *testing.T) {
	proxy := harness.Start(t, "--upstream", harness.Postgres(t).URL(), eventsLake(t))
	for _, flags := range []string{"-i -q", "-n -c 4 -t 100 -M simple", "-n -c 4 -t 100 -M extended", "-n -c 4 -t 100 -M prepared"} {
		pgbench := exec.CommandContext(harness.Context(t), harness.PostgresProgram(t, "pgbench"), append(strings.Fields(flags), proxy.URL())...)
		if out, err := pgbench.CombinedOutput(); err != nil {
			t.Fatalf("pgbench %s: %v\n%s", flags, err, out)
		}
	}
	expect(t, proxy.Connect(t), `SELECT count(*), sum(delta) = ALL (ARRAY[(SELECT sum(abalance) FROM pgbench_accounts),
		(SELECT sum(tbalance) FROM pgbench_tellers), (SELECT sum(bbalance) FROM pgbench_branches)]) FROM pgbench_history`, "1200|t")
}

func TestSQLAlchemyAppMigratesWritesAndReports(t *testing.T) {
	proxy := harness.Start(t, "--upstream", harness.Postgres(t).URL(), eventsLake(t))
	for _, driver := range []string{"psycopg2", "psycopg"} {
		app := exec.CommandContext(harness.Context(t), filepath.Join(harness.Root(), ".tools", "clients", "bin", "python"),
			filepath.Join("testdata", "app.py"), strings.Replace(proxy.URL(), "postgres:", "postgresql+"+driver+":", 1))
		app.Env = append(os.Environ(), "PYTHONDONTWRITEBYTECODE=1")
		out, err := app.CombinedOutput()
		want := "first ['add_table']\nsecond []\nviews ['events']\ntables ['events', 'kinds']\ncolumns ['id', 'kind']\nreport [('Alpha', 10), ('Beta', 10)]\nkept 2\n"
		if err != nil || string(out) != want {
			t.Errorf("%s: %v (`make test` installs the clients)\n%s", driver, err, out)
		}
	}
}
