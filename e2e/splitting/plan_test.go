package splitting

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"splitql-proxy/e2e/harness"
	"splitql-proxy/executor/explain"
	"splitql-proxy/internal/duck"
)

func planCommand(t *testing.T, args ...string) (string, error) {
	out, err := exec.CommandContext(harness.Context(t), harness.Program(t), append([]string{"plan"}, args...)...).CombinedOutput()
	return string(out), err
}

func portablePlan(t *testing.T, args ...string) (plan explain.Portable) {
	t.Helper()
	out, err := planCommand(t, append(args, "--format", "json")...)
	if err != nil || json.Unmarshal([]byte(out), &plan) != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return plan
}

// runOnBareDuckDB follows the recipe in docs/planning.md, and returns rows as a|b;c|d.
func runOnBareDuckDB(t *testing.T, plan explain.Portable) string {
	db, err := duck.Open(nil)
	must(t, err)
	defer db.Close()
	conn, err := db.Connect()
	must(t, err)
	defer conn.Close()
	statements := plan.Settings
	for _, stage := range plan.Stages {
		for i, fragment := range stage.Fragments {
			statements = append(statements, []string{"CREATE TABLE " + stage.Gather + " AS ", "INSERT INTO " + stage.Gather + " "}[min(i, 1)]+fragment.SQL)
		}
		statements = append(statements, "CREATE TABLE "+stage.Name+" AS "+stage.Reduce)
	}
	must(t, conn.Exec(t.Context(), strings.Join(statements, ";\n")))
	rows, err := conn.Collect(t.Context(), "SELECT concat_ws('|', *COLUMNS(*)) FROM ("+plan.Reduce+")")
	must(t, err)
	var lines []string
	for row := range rows.Len {
		lines = append(lines, rows.Columns[0].Text(row))
	}
	return strings.Join(lines, ";")
}

func TestPlanRunsOnBareDuckDB(t *testing.T) {
	dir := dailyLake(t, 8, 50)
	reference := plainly(t, harness.Start(t, dir))
	for _, sql := range []string{
		"SELECT shop, count(*), sum(amount), count(DISTINCT id), max(ts) FROM sales WHERE day > '2026-01-02' GROUP BY 1 ORDER BY 1",
		"SELECT region, sum(amount), CASE WHEN stddev(amount::float8) > 1 THEN 1 ELSE 0 END FROM sales JOIN shops USING (shop) WHERE id >= 100 GROUP BY 1 ORDER BY 1",
		"SELECT id FROM sales WHERE id >= 100 AND amount > (SELECT max(amount) - 1 FROM sales WHERE id >= 100) ORDER BY amount DESC, id LIMIT 5",
	} {
		plan := portablePlan(t, "--sql", sql, dir)
		if !plan.Eligible || len(plan.PrunedFiles) != 2 || len(plan.Stages[0].Fragments) < 2 {
			t.Errorf("%s\n%+v", sql, plan)
		}
		if got, want := runOnBareDuckDB(t, plan), reference.Must(t, sql).String(); got != want {
			t.Errorf("%s\ngot %s, want %s", sql, got, want)
		}
	}
	if plan := portablePlan(t, "--sql", "SELECT to_char(amount, '999D9') FROM sales", dir); len(plan.Functions) == 0 || len(plan.Warnings) == 0 {
		t.Errorf("no function or warning is listed: %+v", plan)
	}
}

func writeManifest(t *testing.T, options string) string {
	var files []string
	for i := range 6 {
		files = append(files, fmt.Sprintf(`{"path": "/absent/<b>%d.parquet", "bytes": 1000, "rows": 10,
			"statistics": {"id": {"min": %d, "max": %d, "nulls": 0}, "price": {"min": "0.5", "max": 9.25}}}`, i, 10*i, 10*i+9))
	}
	path := filepath.Join(t.TempDir(), "tables.json")
	must(t, os.WriteFile(path, []byte("\ufeff"+`{`+options+` "tables": [{"name": "t<i>",
		"columns": [{"name": "id", "type": "bigint"}, {"name": "price", "type": "numeric(8,2)"}], "files": [`+strings.Join(files, ",")+`]}]}`), 0o600))
	return path
}

const manifestQuery = `SELECT sum(price), '</pre><script>' FROM "t<i>" WHERE id >= 10 AND price < 100`

func TestPlanFromAManifest(t *testing.T) {
	for options, want := range map[string][]int{
		`"fragments": 5,`:                            {1, 1, 1, 1, 1},
		`"max_fragments": 1,`:                        {5},
		`"worker_memory_bytes": 8100,`:               {1, 1, 1, 1, 1},
		`"file_groups": [["/absent/<b>3.parquet"]],`: {1, 4},
	} {
		plan := portablePlan(t, "--sql", manifestQuery, "--manifest", writeManifest(t, options))
		var got []int
		for _, fragment := range plan.Stages[0].Fragments {
			got = append(got, len(fragment.Files))
		}
		if !slices.Equal(got, want) || !slices.Equal(plan.PrunedFiles, []string{"/absent/<b>0.parquet"}) {
			t.Errorf("%s fragments of %v files, pruned %v", options, got, plan.PrunedFiles)
		}
	}
	for options, want := range map[string]string{`"fragmnets": 2,`: "fragmnets", `"file_groups": [["nowhere"]],`: "nowhere"} {
		if out, err := planCommand(t, "--sql", manifestQuery, "--manifest", writeManifest(t, options)); err == nil || !strings.Contains(out, want) {
			t.Errorf("%s gave %s", options, out)
		}
	}
}

func TestPlanPicturesKeepNamesAsText(t *testing.T) {
	for format, want := range map[string]string{"html": "&lt;b&gt;1.parquet", "dot": "step_1_2 -> step_1", "text": "Fragments: 4"} {
		out, err := planCommand(t, "--sql", manifestQuery, "--manifest", writeManifest(t, ""), "--format", format)
		if err != nil || !strings.Contains(out, want) {
			t.Errorf("%s: %v\n%s", format, err, out)
		}
		if format == "html" && (strings.Contains(out, "<script>") || strings.Contains(out, "<b>") || strings.Contains(out, "<i>")) {
			t.Errorf("markup got through:\n%s", out)
		}
	}
}
