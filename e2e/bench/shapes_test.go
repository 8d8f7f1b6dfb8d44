package bench

import (
	"fmt"
	"io"
	"net/url"
	"path/filepath"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"splitql-proxy/e2e/harness"
)

// wideSuite reads a table of 100 columns of long strings.
func wideSuite(r *run) {
	const files = 8
	rows := r.rowsPerDay / 4
	dir := r.generate(fmt.Sprintf("wide-%d", rows), func(dir string) error {
		columns := []string{"i AS id"}
		for c := range 100 {
			columns = append(columns, fmt.Sprintf("repeat(md5((i %% %d + %d)::TEXT), %d) AS s%[2]d", 10+c*c*c, c, 2+c%6))
		}
		for f := range files {
			harness.WriteParquet(r, filepath.Join(dir, "wide", fmt.Sprint(f, ".parquet")),
				fmt.Sprintf("SELECT %s FROM range(%d, %d) t(i)", strings.Join(columns, ", "), f*rows, (f+1)*rows))
		}
		return nil
	})
	queries := r.selected([]query{
		{name: "one row", sql: fmt.Sprint("SELECT * FROM wide WHERE id = ", 3*rows)},
		{name: "first rows", sql: "SELECT * FROM wide LIMIT 100"},
		{name: "top rows", sql: "SELECT * FROM wide ORDER BY s77, id LIMIT 20"},
		{name: "search", sql: "SELECT count(*) FROM wide WHERE s50 LIKE '%abc%' OR s90 ILIKE '%FFF%' OR s70 ~ '^a.*0$'"},
		{name: "group", sql: "SELECT s3, count(*), max(s80) FROM wide GROUP BY 1 ORDER BY 1"},
		{name: "distinct", sql: "SELECT count(DISTINCT s60), count(DISTINCT s20) FROM wide"},
		{name: "functions", sql: "SELECT sum(length(upper(s95) || replace(s96, 'a', 'bb'))), max(substr(s97, 40, 8)) FROM wide"},
	})
	timings := r.contest(r.uncached(harness.Start(r, dir)), r.openPeer(dir), queries)
	r.report(fmt.Sprintf("%d rows of 100 long strings, caches off", files*rows), queries, timings)
}

// tinySuite runs the dashboard over many files of few rows.
func tinySuite(r *run) {
	lake := r.events(r.files/10, 50)
	queries := r.dashboard(lake, lake.Days)
	timings := r.contest(r.uncached(harness.Start(r, lake.Dir)), r.openPeer(lake.Dir), queries)
	r.report(fmt.Sprintf("Dashboard over %d files of 50 rows, caches off", lake.Days), queries, timings)
}

// waysSuite fetches one row and many through each way that clients have.
func waysSuite(r *run) {
	lake := r.events(r.days, r.rowsPerDay)
	certificates := r.TempDir()
	harness.WriteCertificate(r, certificates)
	config := fmt.Sprintf("[tls]\ncert = %q\nkey = %q\nallow_plaintext = true", filepath.Join(certificates, "cert.pem"), filepath.Join(certificates, "key.pem"))
	proxy, p := harness.Start(r, "--config", harness.Config(r, config), lake.Dir), r.openPeer(lake.Dir)
	conn := r.uncached(proxy)
	proxy.Params = url.Values{"sslmode": {"require"}}
	secure := r.uncached(proxy)
	for _, rows := range []int{1, r.rowsPerDay * min(25, r.days)} {
		sql := fmt.Sprintf("%s WHERE id < %d", sixColumns, rows)
		name := fmt.Sprint("rows", rows)
		_, err := conn.Prepare(r.Context(), name, sql, nil)
		r.must(err)
		ways := []struct {
			name  string
			fetch func() int
		}{
			{"simple", func() int { return r.countSimple(conn, sql) }},
			{"extended, text", func() int { return r.count(conn.ExecParams(r.Context(), sql, nil, nil, nil, nil)) }},
			{"prepared, binary", func() int { return r.count(conn.ExecPrepared(r.Context(), name, nil, nil, []int16{1})) }},
			{"TLS", func() int { return r.countSimple(secure, sql) }},
			{"COPY", func() int {
				tag, err := conn.CopyTo(r.Context(), io.Discard, "COPY ("+sql+") TO STDOUT (FORMAT csv)")
				r.must(err)
				return int(tag.RowsAffected())
			}},
			{"cursor", func() (total int) {
				defer r.countSimple(conn, "COMMIT")
				r.countSimple(conn, "BEGIN; DECLARE c CURSOR FOR "+sql)
				for fetched := 10_000; fetched == 10_000; total += fetched {
					fetched = r.countSimple(conn, "FETCH 10000 FROM c")
				}
				return total
			}},
		}
		queries, timings := make([]query, len(ways)), make([]timing, len(ways))
		for i, way := range ways {
			queries[i] = query{name: way.name, sql: sql}
			for range r.runs {
				started := time.Now()
				if got := way.fetch(); got != rows {
					r.Errorf("%s gave %d rows, want %d", way.name, got, rows)
				}
				timings[i].proxy, timings[i].peer = append(timings[i].proxy, time.Since(started)), append(timings[i].peer, r.timePeer(p, queries[i]))
			}
		}
		r.report(fmt.Sprintf("%d rows of six columns, caches off. DuckDB leaves its rows in memory", rows), queries, timings)
	}
}

func (r *run) count(reader *pgconn.ResultReader) (rows int) {
	for reader.NextRow() {
		rows++
	}
	_, err := reader.Close()
	r.must(err)
	return rows
}

func (r *run) countSimple(conn *harness.Conn, sql string) (rows int) {
	results := conn.Exec(r.Context(), sql)
	for results.NextResult() {
		rows += r.count(results.ResultReader())
	}
	r.must(results.Close())
	return rows
}
