package bench

import (
	"fmt"
	"os"
	"path/filepath"

	"splitql-proxy/e2e/harness"
	"splitql-proxy/internal/vector"
)

const savedRows = `SELECT i AS id, md5(i::VARCHAR)[:12] AS name, ['US', 'DE', 'JP', 'BR'][1 + (hash(i) %% 4)::INTEGER] AS country,
	DATE '2020-01-01' + (hash(i + 1) %% 900)::INTEGER AS day, (hash(i) %% 100000 / 100)::DECIMAL(9, 2) AS amount FROM range(%d) t(i)`

// textSuite times the first query on files that neither side has seen, in a server and a DuckDB that are already running.
func textSuite(r *run) {
	const manyFiles = 200
	rows := r.largeRows / 4
	var queries []query
	var timings []timing
	for _, layout := range []struct {
		extension string
		files     int
	}{{"csv", 1}, {"csv", manyFiles}, {"jsonl", 1}} {
		dir := r.generate(fmt.Sprintf("text-%s-%d-%d", layout.extension, layout.files, rows), func(dir string) error {
			return writeText(r, dir, layout.extension, layout.files, rows/layout.files)
		})
		for _, q := range []query{
			{name: "one sum", sql: "SELECT sum(id) FROM t"},
			{name: "by country", sql: "SELECT country, count(*), sum(amount) FROM t WHERE day >= '2021-01-01' GROUP BY 1 ORDER BY 1"},
		} {
			q.name = fmt.Sprintf("%d %s: %s", layout.files, layout.extension, q.name)
			queries, timings = append(queries, q), append(timings, r.firstOnText(dir, q))
		}
	}
	r.report(fmt.Sprintf("The first query on %d rows of text", rows), queries, timings)
}

func writeText(r *run, dir, extension string, files, rows int) error {
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return err
	}
	first := filepath.Join(dir, "0."+extension)
	harness.Duck(r, fmt.Sprintf("COPY ("+savedRows+") TO %s", rows, vector.Quote(first)))
	content, err := os.ReadFile(first)
	for i := 1; i < files && err == nil; i++ {
		err = os.WriteFile(filepath.Join(dir, fmt.Sprint(i, ".", extension)), content, 0o600)
	}
	return err
}

// firstOnText links the files into the served folder under a new name for each run.
func (r *run) firstOnText(dir string, q query) (t timing) {
	served := r.TempDir()
	proxy, p := harness.Start(r, served), r.openPeer(served)
	defer proxy.Kill()
	conn := r.uncached(proxy)
	entries, err := os.ReadDir(dir)
	r.must(err)
	files := vector.Quote(filepath.Join(dir, "*"+filepath.Ext(entries[0].Name())))
	over := func(table string) query {
		return query{name: q.name, sql: "WITH t AS (SELECT * FROM " + table + ") " + q.sql}
	}
	want := r.peerAnswer(p, over(files))
	for i := range r.runs {
		table := fmt.Sprint("run", i)
		r.must(os.Symlink(dir, filepath.Join(served, table)))
		took, got := r.timeProxy(conn, over(table))
		t.proxy, t.peer = append(t.proxy, took), append(t.peer, r.timePeer(p, over(files)))
		r.check(q, got, want)
	}
	return t
}
