package bench

import (
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"splitql-proxy/e2e/harness"
)

// versus times one piece of work on the proxy and on PostgreSQL in turn, after a run that is not timed.
func (r *run) versus(name string, runs int, ours, theirs func() time.Duration) {
	var times [2][]time.Duration
	for range runs + 1 {
		times[0], times[1] = append(times[0], ours()), append(times[1], theirs())
	}
	a, b := median(times[0][1:]).Seconds()*1000, median(times[1][1:]).Seconds()*1000
	r.printf("  %-24s  proxy %.3f ms  PostgreSQL %.3f ms  %.2f×\n", name, a, b, b/a)
}

func timed(work func()) func() time.Duration {
	return func() time.Duration {
		started := time.Now()
		work()
		return time.Since(started)
	}
}

// sessionSuite times the smallest requests, and COPY beside SELECT.
func sessionSuite(r *run) {
	const files, roundTrips = 25, 40
	postgres := harness.Postgres(r)
	proxy := harness.Start(r, r.events(files, r.streamRows/streamFiles/files).Dir)
	selectOne := func(conn *pgconn.PgConn) {
		results, err := conn.Exec(r.Context(), "SELECT 1").ReadAll()
		if r.must(err); string(results[0].Rows[0][0]) != "1" {
			r.Errorf("SELECT 1 gave %s", results[0].Rows[0][0])
		}
	}
	connect := func(to harness.Endpoint) func() time.Duration {
		return timed(func() {
			conn, err := pgconn.Connect(r.Context(), to.URL())
			r.must(err)
			selectOne(conn)
			r.must(conn.Close(r.Context()))
		})
	}
	ours, theirs := r.uncached(proxy), postgres.Connect(r)
	r.printf("\nSessions\n")
	r.versus("connect and SELECT 1", r.runs*roundTrips, connect(proxy.Endpoint), connect(postgres))
	r.versus("SELECT 1", r.runs*roundTrips, timed(func() { selectOne(ours.PgConn) }), timed(func() { selectOne(theirs.PgConn) }))

	var copies, selects []time.Duration
	for range r.runs {
		selected, started := r.receive(ours, harness.Text, false), time.Now()
		tag, err := ours.CopyTo(r.Context(), io.Discard, "COPY ("+sixColumns+") TO STDOUT")
		copies, selects = append(copies, time.Since(started)), append(selects, selected.whole)
		if r.must(err); tag.RowsAffected() != int64(selected.rows) {
			r.Errorf("COPY gave %d rows, and SELECT %d", tag.RowsAffected(), selected.rows)
		}
	}
	r.printf("  COPY %s  SELECT %s  %.2f×\n", milliseconds(median(copies)), milliseconds(median(selects)), float64(median(selects))/float64(median(copies)))
}

const columnsPerTable = 20

// catalogSuite times clients that read the catalog of many tables.
func catalogSuite(r *run) {
	postgres := harness.Postgres(r)
	var columns []string
	for i := range columnsPerTable {
		columns = append(columns, fmt.Sprintf("CAST(%d AS %s) AS c%[1]d", i, []string{"int8", "text", "numeric(10, 2)", "float8"}[i%4]))
	}
	row, loader := "SELECT "+strings.Join(columns, ", "), postgres.Connect(r)
	dir := r.generate(fmt.Sprint("tables-", r.tables), func(dir string) error {
		for i := range r.tables {
			harness.WriteParquet(r, filepath.Join(dir, fmt.Sprint("t", i), "part.parquet"), row)
		}
		return nil
	})
	for i := range r.tables {
		loader.Must(r, fmt.Sprintf("CREATE TABLE t%d AS %s", i, row))
	}
	loader.Must(r, "ANALYZE")
	proxy := harness.Start(r, dir).Endpoint
	r.printf("\nThe catalog of %d tables of %d columns\n", r.tables, columnsPerTable)
	r.versus(`psql's \d t`, r.runs, r.describer(proxy), r.describer(postgres))
	r.versus("JDBC metadata sync", 1, r.syncer(proxy), r.syncer(postgres))
}

// describer gives the mean time of \d on several tables, with a share of psql's start.
func (r *run) describer(server harness.Endpoint) func() time.Duration {
	const tables = 10
	next := 0
	return func() time.Duration {
		var args []string
		for range tables {
			args, next = slices.Concat(args, []string{"-c", fmt.Sprint(`\d t`, next%r.tables)}), next+1
		}
		started := time.Now()
		out, err := server.Psql(r, args...).CombinedOutput()
		if r.must(err); strings.Count(string(out), "numeric(10,2)") != tables*columnsPerTable/4 {
			r.Errorf(`\d printed %s`, out)
		}
		return time.Since(started) / tables
	}
}

func (r *run) syncer(server harness.Endpoint) func() time.Duration {
	tools := filepath.Join(harness.Root(), ".tools", "clients")
	java, err := exec.LookPath("java")
	if err != nil {
		java = filepath.Join(tools, "bin", "java")
	}
	url := fmt.Sprintf("jdbc:postgresql://%s/%s?user=%s&sslmode=disable", server.Addr, server.Database, server.User)
	return func() time.Duration {
		jdbc := filepath.Join(tools, "debian", "usr", "share", "java", "postgresql.jar")
		out, err := exec.CommandContext(r.Context(), java, "-cp", jdbc, "testdata/Sync.java", url).CombinedOutput()
		var columns, took int
		if _, _ = fmt.Sscan(string(out), &columns, &took); err != nil || columns != r.tables*columnsPerTable {
			r.Fatalf("the sync, whose driver `.ci/install clients` installs, gave %v: %s", err, out)
		}
		return time.Duration(took) * time.Millisecond
	}
}
