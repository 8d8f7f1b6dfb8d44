package databases

import (
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"

	"splitql-proxy/e2e/harness"
)

func TestDjangoMigratesTestsAndAnnotates(t *testing.T) {
	python, project := harness.Install(t, "django", "python"), t.TempDir()
	if err := os.CopyFS(project, os.DirFS("testdata/django")); err != nil {
		t.Fatal(err)
	}
	manage := func(proxy *harness.Proxy, args ...string) (string, error) {
		host, port, _ := net.SplitHostPort(proxy.Addr)
		cmd := exec.CommandContext(harness.Context(t), python, append([]string{"-m", "django"}, args...)...)
		cmd.Dir = project
		cmd.Env = append(os.Environ(), "DJANGO_SETTINGS_MODULE=settings", "PGHOST="+host, "PGPORT="+port, "PGUSER="+proxy.User, "PGDATABASE="+proxy.Database)
		out, err := cmd.CombinedOutput()
		return string(out), err
	}
	postgres, lake := harness.Postgres(t), eventsLake(t)
	proxy := harness.Start(t, "--upstream", postgres.URL(), lake, "--config", harness.Config(t, `upstream.databases = ["postgres", "test_*"]`))
	for _, step := range []struct {
		args []string
		want string
	}{
		{[]string{"makemigrations"}, "Create model Kind"},
		{[]string{"migrate"}, "Applying shop.0001_initial... OK"},
		{[]string{"shell", "-c", `from shop.models import Kind, report
Kind.objects.bulk_create([Kind(code="a", label="Alpha"), Kind(code="z", label="Zeta")])
print(report())`}, "[('Alpha', 10, 27), ('Zeta', 0, None)]"},
		{[]string{"test", "--noinput"}, "Ran 2 tests"},
	} {
		if out, err := manage(proxy, step.args...); err != nil || !strings.Contains(out, step.want) {
			t.Fatalf("%s: %v\n%s", step.args[0], err, out)
		}
	}

	unlisted := harness.Start(t, "--upstream", postgres.URL(), lake)
	if out, err := manage(unlisted, "test", "--noinput"); err == nil || !strings.Contains(out, `database "test_`+postgres.Database+`" does not exist`) {
		t.Errorf("the tests ran without a database of their own: %v\n%s", err, out)
	}
	expect(t, postgres.Connect(t), "SELECT label FROM shop_kind ORDER BY 1", "Alpha;Zeta")
}
