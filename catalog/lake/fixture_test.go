package lake

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"splitql-proxy/catalog"
	"splitql-proxy/internal/duck"
	samples "splitql-proxy/internal/sample"
)

// fixture is a folder of tables and a catalog over it.
type fixture struct {
	testing.TB
	*Catalog
	dir string
	db  *duck.DB
}

// shortWait stands in for the times that writers are given.
const shortWait = 100 * time.Millisecond

// newFixture serves a new folder. Table paths are relative to it.
func newFixture(t testing.TB, tables ...TableSpec) *fixture {
	db, err := duck.Open(nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(db.Close)
	f := &fixture{TB: t, dir: t.TempDir(), db: db}
	for _, table := range tables {
		for i, path := range table.Paths {
			table.Paths[i] = f.path(path)
		}
	}
	f.Catalog, err = Open(Options{Dirs: []string{f.dir}, Tables: tables})
	f.must(err)
	t.Cleanup(f.Close)
	f.quiet, f.growthHolds = 0, shortWait
	return f
}

// withAndWithoutEvents also runs a test as it would go on a network file system.
func withAndWithoutEvents(t *testing.T, test func(f *fixture)) {
	t.Run("events", func(t *testing.T) { test(newFixture(t)) })
	t.Run("listing", func(t *testing.T) {
		f := newFixture(t)
		f.watcher.Close()
		test(f)
	})
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) path(name string) string { return filepath.Join(f.dir, name) }

// parquet returns the bytes of a file that holds a query's rows.
func (f *fixture) parquet(query string) []byte {
	f.Helper()
	path := filepath.Join(f.TempDir(), "file")
	f.must(samples.WriteFile(f.Context(), f.db, path, query))
	content, err := os.ReadFile(path)
	f.must(err)
	return content
}

// put writes a file in place.
func (f *fixture) put(name string, content []byte) {
	f.Helper()
	f.must(os.MkdirAll(filepath.Dir(f.path(name)), 0o750))
	f.must(os.WriteFile(f.path(name), content, 0o600))
}

func (f *fixture) write(name, query string) {
	f.Helper()
	f.put(name, f.parquet(query))
}

func (f *fixture) snapshot(table string) *catalog.Snapshot {
	f.Helper()
	snapshot, err := f.Snapshot(f.Context(), DefaultSchema, table)
	f.must(err)
	return snapshot
}

// minima lists the least value of a table's first column in each file, or says what is amiss.
func (f *fixture) minima(table string) string {
	snapshot, err := f.Snapshot(f.Context(), DefaultSchema, table)
	switch {
	case err != nil:
		return strings.ReplaceAll(err.Error(), f.dir+"/", "")
	case snapshot == nil:
		return "no table"
	}
	values := make([]string, len(snapshot.Pieces))
	for i := range values {
		value, _, _ := strings.Cut(snapshot.Bounds(0).Min.Literal(i), "::")
		values[i] = strings.Trim(value, "'")
	}
	return strings.Join(values, " ")
}

func (f *fixture) expect(table, want string) {
	f.Helper()
	if got := f.minima(table); got != want {
		f.Fatalf("table %s: got %q, want %q", table, got, want)
	}
}

func (f *fixture) expectColumns(table, want string) {
	f.Helper()
	var columns []string
	for _, column := range f.snapshot(table).Table.Visible() {
		columns = append(columns, column.Name+" "+column.Type.Storage().String())
	}
	if got := strings.Join(columns, ", "); got != want {
		f.Errorf("table %s: got %s, want %s", table, got, want)
	}
}
