package serving

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"splitql-proxy/e2e/harness"
)

func TestLakesAsWritersLeaveThem(t *testing.T) {
	checkCases(t, "../testdata/lakes")
}

func TestFoldersAsPeopleHaveThem(t *testing.T) {
	checkCases(t, "../testdata/folders/lake")
}

// checkCases serves a folder, and runs the queries of its cases.tsv.
func checkCases(t *testing.T, lakes string) {
	cases, err := os.ReadFile(lakes + "/cases.tsv")
	if err != nil {
		t.Fatal(err)
	}
	conn := harness.Start(t, lakes).Connect(t)
	for _, mode := range [][2]string{{"off", "off"}, {"always", "off"}, {"always", "all"}, {"always", "all"}, {"auto", "all"}} {
		conn.Must(t, "SET splitql.split = "+mode[0])
		conn.Must(t, "SET splitql.cache = '"+mode[1]+"'")
		for line := range strings.Lines(string(cases)) {
			fields := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
			got := conn.Query(t, harness.Text, fields[1])
			word, fails := strings.CutPrefix(fields[2], "ERROR ")
			if fails && (got.Err == nil || !strings.Contains(got.Err.Message, word)) || !fails && got.String() != fields[2] {
				t.Errorf("split and cache %s: %s: got %s, want %s", mode, fields[1], got, fields[2])
			}
		}
	}
}

// liveLake is a served folder that a test changes.
type liveLake struct {
	*testing.T
	dir  string
	conn *harness.Conn
}

func serveLiveLake(t *testing.T) *liveLake {
	dir := t.TempDir()
	return &liveLake{T: t, dir: dir, conn: harness.Start(t, dir).Connect(t)}
}

func (l *liveLake) must(err error) {
	l.Helper()
	if err != nil {
		l.Fatal(err)
	}
}

func (l *liveLake) path(name string) string { return filepath.Join(l.dir, name) }

// write replaces a file's content in place, edited if edit is not nil. The mtime is always the same.
func (l *liveLake) write(name, query string, edit func(content []byte)) {
	l.Helper()
	scratch := filepath.Join(l.TempDir(), "file")
	harness.WriteParquet(l, scratch, query)
	content, err := os.ReadFile(scratch)
	l.must(err)
	if edit != nil {
		edit(content)
	}
	l.must(os.MkdirAll(filepath.Dir(l.path(name)), 0o750))
	l.must(os.WriteFile(l.path(name), content, 0o600))
	l.must(os.Chtimes(l.path(name), time.Unix(1e9, 0), time.Unix(1e9, 0)))
}

func (l *liveLake) expect(sql, want string) {
	l.Helper()
	if got := l.conn.Query(l, harness.Text, sql); got.String() != want {
		l.Errorf("%s: got %s, want %s", sql, got, want)
	}
}

func (l *liveLake) expectError(sql, code, part string) {
	l.Helper()
	if got := l.conn.Query(l, harness.Text, sql); got.SQLState() != code || !strings.Contains(got.String(), part) {
		l.Errorf("%s: got %s, want error %s with %q", sql, got, code, part)
	}
}

func TestLakeChangesShowInTheNextQuery(t *testing.T) {
	for _, split := range []string{"off", "always"} {
		l := serveLiveLake(t)
		l.conn.Must(t, "SET splitql.split = "+split)
		const total = "SELECT sum(n), max(n) FROM t WHERE n > 0"
		l.expectError(total, "42P01", `"t"`)
		l.write("t/a.parquet", "SELECT 1 AS n", nil)
		l.expect(total, "1|1")
		for n := 2; n < 6; n++ {
			l.write("t/b.parquet", fmt.Sprintf("SELECT %d AS n", n), nil)
			l.expect(total, fmt.Sprintf("%d|%d", n+1, n))
			l.expect(fmt.Sprintf("SELECT n + 0 FROM t WHERE n = %d", n), fmt.Sprint(n))
		}
		l.write("t/k=x/c.parquet", "SELECT 0.5 AS n, true AS added", nil)
		l.expect("SELECT * FROM t ORDER BY n", "0.5|t|x;1.0||;5.0||")
		l.must(os.Rename(l.path("t/b.parquet"), l.path("t/a.parquet")))
		l.must(os.RemoveAll(l.path("t/k=x")))
		l.expect("TABLE t", "5")
		l.must(os.Rename(l.path("t"), l.path("u")))
		l.expectError(total, "42P01", `"t"`)
		l.expect("TABLE u", "5")
	}
}

func TestLakeLinksLeadOutOfTheFolder(t *testing.T) {
	l, folder, file := serveLiveLake(t), t.TempDir(), filepath.Join(t.TempDir(), "b.parquet")
	harness.WriteParquet(t, filepath.Join(folder, "a.parquet"), "FROM range(3) t(n)")
	harness.WriteParquet(t, file, "FROM range(4) t(n)")
	l.must(os.Symlink(folder, l.path("t")))
	l.expect("SELECT sum(n) FROM t", "3")
	l.must(os.Symlink(file, l.path("t/b.parquet")))
	l.expect("SELECT sum(n) FROM t", "9")
}

func TestLakeDamagedPagesNameTheirFile(t *testing.T) {
	l := serveLiveLake(t)
	l.write("t/good.parquet", "FROM range(1000) t(n)", nil)
	l.write("t/bad.parquet", "FROM range(1000) t(n)", func(content []byte) { copy(content[4:], strings.Repeat("\xff", 100)) })
	l.write("other.parquet", "SELECT 1 AS n", nil)
	for _, split := range []string{"off", "always"} {
		l.conn.Must(t, "SET splitql.split = "+split)
		l.expectError("SELECT sum(n) FROM t", "XX001", l.path("t/bad.parquet"))
		l.expect("TABLE other", "1")
	}
}

func TestLakeFromConfiguration(t *testing.T) {
	path := harness.Config(t, `
		collation = "en-US-x-icu"
		[limits]
		memory = "512 MiB"
		[[tables]]
		schema = "sales"
		name = "Orders"
		path = "data/*/o*.parquet"
		[[tables]]
		name = "listed"
		files = ["data/y=2/other.pq"]`)
	for name, value := range map[string]string{"y=1/o.parquet": "B", "y=2/o.parquet": "a", "y=2/other.pq": "c"} {
		harness.WriteParquet(t, filepath.Join(filepath.Dir(path), "data", name), "SELECT '"+value+"' AS s")
	}
	l := &liveLake{T: t, conn: harness.Start(t, "--config", path).Connect(t)}
	l.expect(`SELECT * FROM sales."Orders" ORDER BY s`, "a|2;B|1")
	l.expect("TABLE listed", "c|2")
}
