package bench

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"splitql-proxy/e2e/harness"
	"splitql-proxy/e2e/harness/bucket"
	"splitql-proxy/internal/vector"
)

const requestDelay = 30 * time.Millisecond

// slowBucket starts an S3 server that takes requestDelay over each request.
func slowBucket(r *run) *bucket.Bucket {
	b := bucket.Start(r)
	b.Intercept(func(w http.ResponseWriter, request *http.Request, serve http.Handler) {
		time.Sleep(requestDelay)
		serve.ServeHTTP(w, request)
	})
	return b
}

// objectsSuite counts what is fetched from a slow bucket.
func objectsSuite(r *run) {
	b, path := slowBucket(r), filepath.Join(r.TempDir(), "file.parquet")
	put := func(rows int, keys ...string) {
		var columns []string
		for i := range 20 {
			columns = append(columns, fmt.Sprintf("(hash(i, %d) %% 1000000)::INTEGER AS c%[1]d", i))
		}
		harness.WriteParquet(r, path, fmt.Sprintf("SELECT %s FROM range(%d) t(i)", strings.Join(columns, ", "), rows))
		content, err := os.ReadFile(path)
		r.must(err)
		for _, key := range keys {
			b.Put(r, key, content)
		}
	}
	conn := harness.Start(r, "--config", harness.Config(r, b.Storage(r.TempDir())), "s3://lake").Connect(r)
	conn.Query(r, harness.Text, "TABLE absent") // The server has then found the bucket empty.
	measure := func(table string, copies int) time.Duration {
		want := harness.Duck(r, fmt.Sprintf("SELECT (sum(c3 + c11) * %d)::VARCHAR FROM '%s'", copies, path)).Columns[0].Text(0)
		b.ResetCounts()
		started := time.Now()
		got, err := conn.Exec(r.Context(), "SELECT sum(c3 + c11) FROM "+table).ReadAll()
		if r.must(err); string(got[0].Rows[0][0]) != want {
			r.Fatalf("the sum of %s is %s, not %s", table, got[0].Rows[0][0], want)
		}
		return time.Since(started)
	}

	put(r.rowsPerDay*10, "wide/a.parquet", "wide/b.parquet")
	sizes := harness.Duck(r, "SELECT 2 * sum(total_compressed_size)::BIGINT FROM parquet_metadata('"+path+"') WHERE path_in_schema IN ('c3', 'c11')")
	measure("wide", 2)
	r.printf("\n2 of 20 columns: %.3f times their bytes, in %d reads\n", float64(b.Bytes.Load())/float64(vector.Values[int64](&sizes.Columns[0])[0]), b.Reads.Load())

	keys := make([]string, min(500, r.days))
	for i := range keys {
		keys[i] = fmt.Sprintf("many/%d.parquet", i)
	}
	put(r.rowsPerDay/10, keys...)
	cold := measure("many", len(keys))
	started := time.Now()
	for _, key := range keys {
		response, err := http.Get(b.Endpoint + "/lake/" + key)
		r.must(err)
		_, err = io.Copy(io.Discard, response.Body)
		r.must(errors.Join(err, response.Body.Close()))
	}
	serial := time.Since(started)
	r.printf("Cold scan of %d objects: %v, against %v to fetch them one at a time: %.1fx\n", len(keys), cold.Round(time.Millisecond), serial.Round(time.Millisecond), float64(serial)/float64(cold))

	put(r.rowsPerDay/10, "many/new.parquet")
	took := measure("many", len(keys)+1)
	r.printf("Refresh after a new object: %v, %d listing and %d reads\n", took.Round(time.Millisecond), b.Lists.Load(), b.Reads.Load())
}
