package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"splitql-proxy/e2e/harness"
	"splitql-proxy/e2e/tpc"
	"splitql-proxy/internal/vector"
)

const tpcFiles = 16

func (r *run) tpc(suite tpc.Suite) (dir string, queries []query) {
	dir = r.generate(fmt.Sprintf("%s-%g", suite.Name, r.scale), func(dir string) error { return suite.Write(r.Context(), dir, r.scale, tpcFiles) })
	standard, err := suite.Queries(r.Context())
	r.must(err)
	for _, q := range standard {
		queries = append(queries, query{name: fmt.Sprintf("q%02d", q.Number), sql: q.SQL, unordered: true})
	}
	return dir, r.selected(queries)
}

func tpchSuite(r *run) {
	dir, queries := r.tpc(tpc.H)
	p, title := r.openPeer(dir), fmt.Sprintf("TPC-H at scale %g in %d files", r.scale, tpcFiles)
	r.firstRuns(title, dir, p, queries)
	conn := r.uncached(harness.Start(r, dir))
	conn.Must(r, "SET splitql.split = always")
	r.report(title+", caches off, splitql.split = always", queries, r.contest(conn, p, queries))
}

func tpcdsSuite(r *run) {
	r.scale = max(r.scale, 0.02) // Well below this, the generator hangs or crashes.
	dir, queries := r.tpc(tpc.DS)
	// DuckDB divides in doubles, so it ranks apart ratios that are equal and rounds 23 / 40 down, and gives no answer to check against.
	queries = slices.DeleteFunc(queries, func(q query) bool { return q.name == "q49" || q.name == "q78" })
	r.firstRuns(fmt.Sprintf("TPC-DS at scale %g in %d files", r.scale, tpcFiles), dir, r.openPeer(dir), queries)
}

// hotSuite runs TPC-H on decoded columns, with no partial remembered, and then DuckDB on imported tables.
func hotSuite(r *run) {
	dir, queries := r.tpc(tpc.H)
	proxy := harness.Start(r, "--config", harness.Config(r, fmt.Sprintf("[limits]\ncache = %q", r.cache)), dir)
	conn, p := proxy.Connect(r), r.openPeer(dir)
	conn.Must(r, "SET splitql.cache = columns")
	for _, q := range slices.Concat(queries, queries) {
		conn.Must(r, q.sql)
	}
	settle(proxy)
	timings := r.contest(conn, p, queries)
	r.report(fmt.Sprintf("TPC-H at scale %g on hot columns, with a cache of %s", r.scale, r.cache), queries, timings)

	r.must(p.conn.Exec(r.Context(), "ATTACH "+vector.Quote(filepath.Join(r.TempDir(), "imported.db"))))
	tables, err := os.ReadDir(dir)
	r.must(err)
	for _, table := range tables {
		r.must(p.conn.Exec(r.Context(), fmt.Sprintf("CREATE TABLE imported.%[1]s AS FROM %[1]s", table.Name())))
	}
	r.must(p.conn.Exec(r.Context(), "CHECKPOINT imported; USE imported"))
	for i, q := range queries {
		r.timePeer(p, q)
		for run := range r.runs {
			timings[i].proxy[run], timings[i].note = r.timePeer(p, q), ""
		}
	}
	r.compare("The ceiling: DuckDB on imported tables against DuckDB on Parquet", "imported", "Parquet", queries, timings)
}
