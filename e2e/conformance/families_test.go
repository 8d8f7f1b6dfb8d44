package conformance

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"splitql-proxy/e2e/harness"
	"splitql-proxy/internal/pgerr"
	"splitql-proxy/planner/dialect"
)

// Each line of testdata/sql/*.sql is a query over the conformance tables, which the proxy must
// answer as PostgreSQL does. A line that ends in refusalMark must instead be refused with 0A000.
const refusalMark = "-- refused"

// otherZones have daylight saving at 02:00 and at midnight, and offsets in half hours.
var otherZones = []string{"America/New_York", "America/Havana", "Australia/Lord_Howe"}

var mentionsTime = regexp.MustCompile(`(?i)time|date|_at\b`)

// comparison is a connection to the proxy and one to PostgreSQL, over the conformance tables.
type comparison struct{ proxy, postgres *harness.Conn }

func newComparison(t *testing.T) comparison {
	postgres := conformancePostgres(t)
	return comparison{harness.Start(t, conformanceLake).Connect(t), postgres}
}

func (c comparison) setZone(t *testing.T, zone string) {
	c.proxy.Must(t, "SET TimeZone = '"+zone+"'")
	c.postgres.Must(t, "SET TimeZone = '"+zone+"'")
}

func (c comparison) ask(t *testing.T, format harness.Format, sql string) (got, want harness.Result) {
	return c.proxy.Query(t, format, sql), c.postgres.Query(t, format, sql)
}

func readFamilies(t *testing.T) map[string][]string {
	paths, err := filepath.Glob("../testdata/sql/*.sql")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no case files: %v", err)
	}
	families := map[string][]string{}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		name := strings.TrimSuffix(filepath.Base(path), ".sql")
		for line := range strings.Lines(string(data)) {
			if line = strings.TrimSpace(line); line != "" && !strings.HasPrefix(line, "--") {
				families[name] = append(families[name], line)
			}
		}
	}
	return families
}

func (c comparison) check(t *testing.T, format harness.Format, zone, sql string) bool {
	got, want := c.ask(t, format, sql)
	diff := harness.Diff(got, want, harness.IsOrdered(sql))
	if strings.HasSuffix(sql, refusalMark) {
		if diff = ""; got.SQLState() != pgerr.FeatureNotSupported {
			diff = "not refused: " + got.String()
		}
	}
	if diff != "" {
		t.Errorf("in %s, format %d: %s\n%s", zone, format, sql, diff)
	}
	return diff == ""
}

func TestFamilies(t *testing.T) { newComparison(t).checkFamilies(t) }

// TestFamiliesOnAWorker finds types, functions and settings that do not travel.
func TestFamiliesOnAWorker(t *testing.T) {
	harness.OnlyInFull(t)
	proxy := harness.StartWithWorker(t, conformanceLake)
	comparison{proxy.Connect(t, "splitql.split = always"), conformancePostgres(t)}.checkFamilies(t)
	if log := proxy.Log(); strings.Contains(log, "locally") {
		t.Errorf("a fragment fell back:\n%s", log)
	}
}

func (c comparison) checkFamilies(t *testing.T) {
	for name, queries := range readFamilies(t) {
		t.Run(name, func(t *testing.T) {
			for _, sql := range queries {
				ok := c.check(t, harness.Text, "UTC", sql) && c.check(t, harness.Binary, "UTC", sql)
				if !mentionsTime.MatchString(sql) {
					continue
				}
				for _, zone := range otherZones {
					c.setZone(t, zone)
					ok = ok && c.check(t, harness.Text, zone, sql)
				}
				c.setZone(t, "UTC")
			}
		})
	}
}

// syntaxFor gives the SQL through which some functions are reached.
var syntaxFor = map[string]string{"subscript": `\[\d+\]`, "slice": `:\d*\]`, "like_escape": "ESCAPE", "similar_to_escape": "SIMILAR TO"}

func TestEveryListedFunctionHasACase(t *testing.T) {
	var all strings.Builder
	for _, queries := range readFamilies(t) {
		all.WriteString(strings.Join(queries, "\n") + "\n")
	}
	for family, names := range dialect.Listing() {
		for _, name := range names {
			pattern := `[\s(]` + regexp.QuoteMeta(name) + `[\s\w(']`
			if syntax, ok := syntaxFor[name]; ok {
				pattern = syntax
			} else if isFunctionName(name) {
				pattern = `\b` + name + `"?\(`
			}
			if !regexp.MustCompile(pattern).MatchString(all.String()) {
				t.Errorf("%s: no case in testdata/sql uses %s", family, name)
			}
		}
	}
}

func isFunctionName(name string) bool { return 'a' <= name[0] && name[0] <= 'z' }
