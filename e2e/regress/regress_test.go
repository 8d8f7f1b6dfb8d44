// Package regress compares the proxy with PostgreSQL on queries that others wrote: PostgreSQL's
// regression scripts and sqllogictest. docs/sql.md says how to run it.
//
// A script is first recorded: PostgreSQL plays it, and each SELECT is kept with its answer and with
// the tables that it read, as Parquet files. The recording is then replayed on the proxy.
package regress

import (
	"flag"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"splitql-proxy/e2e/harness"
)

var (
	keep        = flag.String("keep", "", "keep recordings in this folder, and reuse those that it holds")
	differences = flag.Bool("differences", false, "with -keep, replay only the queries that differed last time")
	refusals    = flag.Bool("refusals", false, "with -v, list the queries that are refused")
	seed        = flag.Uint64("seed", 1, "chooses the sample of sqllogictest")
)

// The size of the sample of sqllogictest.
const (
	filesPerFolder = 2
	queriesPerFile = 100
)

func TestMain(m *testing.M) { harness.Main(m) }

// corpus returns the folder that a variable names.
func corpus(t *testing.T, variable, contents string) string {
	harness.OnlyInFull(t)
	dir := os.Getenv(variable)
	if dir == "" {
		t.Fatalf("set %s to the path of %s: see docs/sql.md", variable, contents)
	}
	if filepath.IsAbs(dir) {
		return dir
	}
	return filepath.Join(harness.Root(), dir)
}

func read(t *testing.T, path string) string {
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func TestPostgresRegression(t *testing.T) {
	dir := corpus(t, "SPLITQL_TEST_PG_REGRESS", "PostgreSQL 17's src/test/regress/sql")
	const setupScript = "test_setup.sql"
	setup := psqlStatements(read(t, filepath.Join(dir, setupScript)))
	paths, err := filepath.Glob(filepath.Join(dir, "*.sql"))
	if err != nil {
		t.Fatal(err)
	}
	var scripts []script
	for _, path := range paths {
		if name := filepath.Base(path); name != setupScript {
			scripts = append(scripts, script{strings.TrimSuffix(name, ".sql"), func(t *testing.T) []statement {
				return psqlStatements(read(t, path))
			}})
		}
	}
	run(t, setup, scripts).require(t, bounds{otherError: 4, accepted: 9, refusedPercent: 6})
}

func TestSqllogictest(t *testing.T) {
	dir := corpus(t, "SPLITQL_TEST_SQLLOGICTEST", "sqllogictest's test folder")
	var scripts []script
	for i, name := range sampleFiles(t, dir) {
		scripts = append(scripts, script{strings.ReplaceAll(strings.TrimSuffix(name, ".test"), "/", "-"), func(t *testing.T) []statement {
			return sampleQueries(logicStatements(read(t, filepath.Join(dir, name))), rand.New(rand.NewPCG(*seed, uint64(i))))
		}})
	}
	run(t, nil, scripts).require(t, bounds{refusedPercent: 1})
}

// sampleFiles chooses every file at the top of dir, and a few of each folder below.
func sampleFiles(t *testing.T, dir string) (names []string) {
	random, root := rand.New(rand.NewPCG(*seed, 0)), os.DirFS(dir)
	err := fs.WalkDir(root, ".", func(folder string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.IsDir() {
			return err
		}
		files, err := fs.Glob(root, filepath.Join(folder, "*.test"))
		if folder != "." {
			random.Shuffle(len(files), func(i, j int) { files[i], files[j] = files[j], files[i] })
			files = files[:min(len(files), filesPerFolder)]
		}
		names = append(names, files...)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return names
}

// sampleQueries keeps about queriesPerFile of the queries, and all other statements.
func sampleQueries(all []statement, random *rand.Rand) (kept []statement) {
	queries := 0
	for _, s := range all {
		if s.isQuery() {
			queries++
		}
	}
	for _, s := range all {
		if !s.isQuery() || random.IntN(queries) < queriesPerFile {
			kept = append(kept, s)
		}
	}
	return kept
}

// script is a named series of statements, which is read only if it has to be recorded.
type script struct {
	name       string
	statements func(*testing.T) []statement
}

// run compares each script in a subtest. All start from the tables that setup makes.
func run(t *testing.T, setup []statement, scripts []script) tally {
	root := *keep
	if root == "" {
		root = t.TempDir()
	}
	total, postgres := tally{}, &reference{owner: t, setup: setup}
	for _, s := range scripts {
		t.Run(s.name, func(sub *testing.T) {
			dir := filepath.Join(root, t.Name(), s.name)
			r, ok := loadRecording(sub, dir)
			if !ok {
				r = postgres.record(sub, dir, s.statements(sub))
			}
			replay(sub, r, total)
			r.save(sub, dir)
		})
	}
	return total
}

// selectsScripts reports whether -run names subtests.
func selectsScripts() bool { return strings.Contains(flag.Lookup("test.run").Value.String(), "/") }
