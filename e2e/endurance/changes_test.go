package endurance

import (
	"fmt"
	"os"
	"regexp"
	"runtime"
	"testing"
	"time"

	"splitql-proxy/e2e/harness"
)

func needHeldFiles(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only Linux lets a replaced file be opened again")
	}
}

func TestAFileThatKeepsBeingReplacedStarvesNobody(t *testing.T) {
	needHeldFiles(t)
	const rows = 400_000
	dir := eventsLake(t, rows)
	harness.WriteParquet(t, dir+"/.today", "SELECT 0::BIGINT AS id, 0::BIGINT AS g, 0::BIGINT AS visitor, 'x' AS s")
	content, err := os.ReadFile(dir + "/.today")
	must(t, err)
	replace := func() error {
		if err := os.WriteFile(dir+"/.today", content, 0o600); err != nil {
			return err
		}
		return os.Rename(dir+"/.today", dir+"/events/today.parquet")
	}
	must(t, replace())
	s := start(t, dir, "threads = 2")
	stop, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		for {
			select {
			case <-stop:
				close(stopped)
				return
			case <-time.After(150 * time.Millisecond):
			}
			if err := replace(); err != nil {
				t.Error(err)
			}
		}
	}()
	for _, mode := range []string{"off", "auto", "always"} {
		sql := fmt.Sprintf("SELECT count(*) FROM events WHERE md5(md5(md5(s))) <> '%s'", mode)
		expect(t, s.Connect(t, "splitql.split = "+mode), sql, fmt.Sprint(rows+1))
	}
	close(stop)
	<-stopped
}

func TestCursorsOutlastACompaction(t *testing.T) {
	needHeldFiles(t)
	const files, rows = 40, 50_000
	dir := t.TempDir()
	content, err := os.ReadFile(wideLake(t, rows) + "/wide.parquet")
	must(t, err)
	writeCopies(t, dir+"/wide", content, files)
	s := start(t, dir, `memory = "512MB"`, "threads = 2")
	conn := s.Connect(t, "splitql.cache = off")
	conn.Must(t, "DECLARE everything CURSOR WITH HOLD FOR SELECT * FROM wide")
	conn.Must(t, "DECLARE half CURSOR WITH HOLD FOR SELECT * FROM wide WHERE id % 2 = 0")
	harness.WriteParquet(t, dir+"/wide/compacted.parquet", "SELECT 1::BIGINT AS id, 'x' AS s")
	for file := range files {
		must(t, os.Remove(fmt.Sprintf("%s/wide/%04d.parquet", dir, file)))
	}
	for cursor, want := range map[string]int{"everything": files * rows, "half": files * rows / 2} {
		if tag := conn.Must(t, "MOVE ALL "+cursor).Tag; tag != fmt.Sprint("MOVE ", want) {
			t.Errorf("%s gave %s", cursor, tag)
		}
	}
	harness.Eventually(t, "the files are let go", func() bool { return s.metric(t, "process_open_fds") < files })
}

func TestAHeldFileThatIsOverwrittenFailsItsCursor(t *testing.T) {
	dir := wideLake(t, 300_000)
	conn := start(t, dir, `memory = "512MB"`).Connect(t, "splitql.cache = off")
	conn.Must(t, "DECLARE c CURSOR WITH HOLD FOR SELECT * FROM wide")
	content, err := os.ReadFile(wideLake(t, 200_000) + "/wide.parquet")
	must(t, err)
	must(t, os.WriteFile(dir+"/wide.parquet", content, 0o600))
	must(t, os.Remove(dir+"/wide.parquet"))
	expect(t, conn, "MOVE ALL c", "40001")
}

// afterPause returns a query whose last stage is a subquery, and starts a second after the snapshot is taken of a table with a column n.
func afterPause(table, subquery string) string {
	return fmt.Sprintf("WITH pause AS MATERIALIZED (SELECT pg_sleep(1)::text AS nothing) "+
		"SELECT (SELECT count(*) FROM %s WHERE n::text = (SELECT nothing FROM pause)), (%s)", table, subquery)
}

// during calls change while a query of afterPause sleeps, and returns its result.
func (s server) during(t *testing.T, conn *harness.Conn, sql string, change func()) harness.Result {
	results := make(chan harness.Result, 1)
	go func() { results <- conn.Query(t, harness.Text, sql) }()
	harness.Eventually(t, "the query sleeps", func() bool { return s.metric(t, `splitql_engine_calls{state="running"}`) > 0 })
	change()
	return <-results
}

func TestOnlyWhatChangedIsReadAgain(t *testing.T) {
	dir := t.TempDir()
	for file := range 6 {
		harness.WriteParquet(t, fmt.Sprintf("%s/parts/%d.parquet", dir, file), "SELECT i AS n FROM range(10) t(i)")
	}
	harness.WriteParquet(t, dir+"/.next", "SELECT i + 100 AS n FROM range(10) t(i)")
	next, err := os.ReadFile(dir + "/.next")
	must(t, err)
	s := start(t, dir)
	conn := s.Connect(t, "splitql.split = always")
	const sum = "SELECT sum(n) FROM parts WHERE n % 2 = 0"
	plan := s.during(t, conn, "EXPLAIN ANALYZE "+afterPause("parts", sum), func() { must(t, os.WriteFile(dir+"/parts/5.parquet", next, 0o600)) })
	if !regexp.MustCompile(`Files: 6 total, .* [1-5] cached, [1-5] scanned`).MatchString(plan.String()) {
		t.Errorf("the unchanged files' partials were not kept:\n%s", plan)
	}
	expect(t, conn, sum, "620")
}

func TestAHeldFileIsNotSkippedByTheRowGroupsOfItsSuccessor(t *testing.T) {
	needHeldFiles(t)
	dir := t.TempDir()
	// The files have the same size, and the same rows in opposite orders.
	for name, order := range map[string]string{"days.parquet": "ASC", ".next": "DESC"} {
		harness.Duck(t, fmt.Sprintf("COPY (SELECT timestamp '2020-01-01' + to_minutes(i) AS n FROM range(204800) t(i) ORDER BY i %s) "+
			"TO '%s/%s' (FORMAT parquet, COMPRESSION uncompressed, ROW_GROUP_SIZE 20480)", order, dir, name))
	}
	s := start(t, dir)
	conn := s.Connect(t, "splitql.split = always", "splitql.fragments = 1", "splitql.cache = off")
	sql := afterPause("days", "SELECT count(*) FROM days WHERE to_char(n, 'YYYY-MM-DD') = '2020-01-02'")
	if got := s.during(t, conn, sql, func() { must(t, os.Rename(dir+"/.next", dir+"/days.parquet")) }); got.String() != "0|1440" {
		t.Errorf("got %s", got)
	}
}
