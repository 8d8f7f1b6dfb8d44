// Package plans holds expected plans as data: queries over the tables of one manifest, each with its plan
// and with rules that must fire or stay silent. `make record` rewrites the plans, and never those demands.
package plans

import (
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"splitql-proxy/catalog/manifest"
	"splitql-proxy/executor"
	"splitql-proxy/executor/explain"
	"splitql-proxy/planner"
	"splitql-proxy/planner/parse"
	"splitql-proxy/planner/physical"
	"splitql-proxy/planner/rewrite"
	"splitql-proxy/planner/split"
)

var record = flag.Bool("record", false, "rewrite the expected plans")

const separator = "\n----\n"

// planCase is written as a title after #, lines of options, the query, the separator and the plan.
type planCase struct {
	head, title, sql, split, plan string
	fires, silent                 []string
}

func readCases(t *testing.T, path string) (cases []planCase) {
	text, err := os.ReadFile(path)
	must(t, err)
	for block := range strings.SplitSeq(string(text), "\n\n") {
		var c planCase
		c.head, c.plan, _ = strings.Cut(strings.TrimSpace(block)+"\n", separator)
		for line := range strings.SplitSeq(c.head, "\n") {
			switch word, rest, _ := strings.Cut(line, " "); word {
			case "#":
				c.title = rest
			case "split:":
				c.split = rest
			case "fires:":
				c.fires = append(c.fires, rest)
			case "silent:":
				c.silent = append(c.silent, rest)
			default:
				c.sql += line + "\n"
			}
		}
		cases = append(cases, c)
	}
	return cases
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func caseFiles(t *testing.T) []string {
	paths, err := filepath.Glob("testdata/*.plans")
	must(t, err)
	return paths
}

func TestPlans(t *testing.T) {
	description, err := os.ReadFile("testdata/tables.json")
	must(t, err)
	tables, err := manifest.Read(strings.NewReader(string(description)), planner.TypeOf)
	must(t, err)
	engine, err := executor.New(executor.Options{Threads: 2, MemoryLimit: 4 << 30})
	must(t, err)
	defer engine.Close()
	for _, path := range caseFiles(t) {
		var recorded []string
		for _, c := range readCases(t, path) {
			t.Run(c.title, func(t *testing.T) {
				session := &executor.Session{Session: *planner.NewSession(time.Time{}), Tables: tables, Split: c.split}
				report := explainQuery(t, engine, session, c.sql)
				c.checkRules(t, report.Rules)
				report.Verbose = false
				got := strings.Join(report.Text(), "\n") + "\n"
				if got != c.plan && !*record {
					t.Errorf("%s\ngot:\n%swant:\n%s", c.sql, got, c.plan)
				}
				recorded = append(recorded, c.head+separator+got)
			})
		}
		if *record && !t.Failed() {
			must(t, os.WriteFile(path, []byte(strings.Join(recorded, "\n")), 0o600))
		}
	}
}

func explainQuery(t *testing.T, engine *executor.Executor, session *executor.Session, sql string) *explain.Report {
	parsed, err := parse.Statements(sql)
	must(t, err)
	statement, err := engine.Prepare(t.Context(), session, parsed[0].Stmt, nil)
	must(t, err)
	report, err := engine.Explain(t.Context(), session, statement, nil, explain.Options{Verbose: true})
	must(t, err)
	return report
}

func (c planCase) checkRules(t *testing.T, fired []string) {
	for _, rule := range c.fires {
		if !slices.Contains(fired, rule) {
			t.Errorf("%q did not fire, only %q", rule, fired)
		}
	}
	for _, rule := range c.silent {
		if slices.Contains(fired, rule) {
			t.Errorf("%q fired", rule)
		}
	}
}

// A manifest has no rows to cache and no partition column, so e2e/splitting and e2e/databases cover those two strategies.
func TestEveryRuleHasACaseOfEachKind(t *testing.T) {
	rules := slices.Concat(rewrite.Passes(), split.Rules, []string{physical.FromStatistics, physical.KnownKeys, physical.BestFirst, physical.Inline})
	var fires, silent []string
	for _, path := range caseFiles(t) {
		for _, c := range readCases(t, path) {
			fires, silent = append(fires, c.fires...), append(silent, c.silent...)
		}
	}
	for _, rule := range rules {
		if !slices.Contains(fires, rule) || !slices.Contains(silent, rule) {
			t.Errorf("%q needs a case in which it fires, and one in which it must not", rule)
		}
	}
	for _, rule := range slices.Concat(fires, silent) {
		if !slices.Contains(rules, rule) {
			t.Errorf("there is no rule %q", rule)
		}
	}
}
