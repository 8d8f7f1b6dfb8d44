package bench

import (
	"fmt"

	"splitql-proxy/e2e/harness"
	"splitql-proxy/e2e/tpc"
)

func tpchSuite(r *run) {
	const files = 16
	dir := r.generate(fmt.Sprintf("tpch-%g", r.scale), func(dir string) error { return tpc.H.Write(r.Context(), dir, r.scale, files) })
	standard, err := tpc.H.Queries(r.Context())
	r.must(err)
	var queries []query
	for _, q := range standard {
		queries = append(queries, query{name: fmt.Sprintf("q%02d", q.Number), sql: q.SQL, unordered: true})
	}
	queries = r.selected(queries)
	conn, p := r.uncached(harness.Start(r, dir)), r.openPeer(dir)
	for _, split := range []string{"auto", "always"} {
		conn.Must(r, "SET splitql.split = "+split)
		title := fmt.Sprintf("TPC-H at scale %g in %d files, caches off, splitql.split = %s", r.scale, files, split)
		r.report(title, queries, r.contest(conn, p, queries))
	}
}
