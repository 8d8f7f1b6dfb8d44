package formats

import (
	"crypto/md5"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"splitql-proxy/e2e/harness"
	"splitql-proxy/e2e/harness/bucket"
)

func TestObjectsAnswerAsFilesDo(t *testing.T) {
	inEachStore(t, func(t *testing.T, b *bucket.Bucket) {
		const lakes = "../testdata/lakes"
		b.Upload(t, lakes, "a b/")
		conn := serve(t, b.Storage(t.TempDir()), b.URL+"/a b")
		for line := range strings.Lines(string(read(t, lakes+"/cases.tsv"))) {
			fields := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
			expect(t, conn, fields[1], fields[2])
		}
	})
}

// events holds ids from first on, in row groups with dictionaries and Bloom filters.
func events(t testing.TB, first, rows int) []byte {
	path := filepath.Join(t.TempDir(), "file")
	harness.Duck(t, fmt.Sprintf(`COPY (SELECT i AS id, 'k' || i %% 7 AS kind, md5(i::VARCHAR) AS filler, {'n': i %% 3} AS nested FROM range(%d, %d) t(i))
		TO '%s' (FORMAT parquet, ROW_GROUP_SIZE 2048)`, first, first+rows, path))
	return read(t, path)
}

func putEvents(t testing.TB, b *bucket.Bucket, files int) *bucket.Bucket {
	for i := range files {
		b.Put(t, fmt.Sprintf("events/day=%d/part.parquet", i), events(t, i*10_000, 10_000))
	}
	return b
}

func TestFetchesOnlyWhatIsNeeded(t *testing.T) {
	inEachStore(t, func(t *testing.T, b *bucket.Bucket) {
		putEvents(t, b, 4)
		conn := serve(t, b.Storage(t.TempDir()), b.URL)
		expect(t, conn, "SELECT count(*), max(id) FROM events", "40000|39999")
		expect(t, conn, "SELECT count(*) FROM events WHERE kind = 'k3'", "5714")
		expect(t, conn, "SELECT count(*) FROM events WHERE kind = 'k33'", "0")
		expect(t, conn, "SELECT sum((nested->>'n')::int), sum(a.day) FROM events a JOIN (SELECT id FROM events WHERE day = 1) b USING (id)", "10000|10000")
		if whole := 4 * len(events(t, 0, 10_000)); b.Bytes.Load() > int64(whole/3) {
			t.Errorf("fetched %d bytes of %d without the widest column", b.Bytes.Load(), whole)
		}
		conn.Must(t, "SET splitql.fragments = 16")
		expect(t, conn, "SELECT count(DISTINCT filler) FROM events", "40000")

		b.ResetCounts()
		if got := conn.Must(t, "SELECT sum(id) FROM events").String(); got != "799980000" || b.Lists.Load() > 2 || b.Reads.Load() != 0 {
			t.Errorf("a warm query gave %s after %d listings and %d reads", got, b.Lists.Load(), b.Reads.Load())
		}
		b.Put(t, "events/day=4/part.parquet", parquet(t, "SELECT 20000 AS id"))
		b.Intercept(func(w http.ResponseWriter, r *http.Request, serve http.Handler) {
			if strings.HasSuffix(r.URL.Path, ".parquet") && !strings.Contains(r.URL.Path, "day=4") {
				t.Errorf("a refresh read %s", r.URL.Path)
			}
			serve.ServeHTTP(w, r)
		})
		expect(t, conn, "SELECT sum(id) FROM events", "800000000")
	})
}

// fetchesLittle checks that a query, on an empty cache, fetches less than a share of size.
func fetchesLittle(t *testing.T, b *bucket.Bucket, size int, sql, want string) {
	t.Helper()
	conn := serve(t, b.Storage(t.TempDir()), b.URL)
	b.ResetCounts()
	if got := conn.Must(t, sql).String(); got != want || b.Bytes.Load() > int64(size/4) {
		t.Errorf("%s gave %s, not %s, and fetched %d bytes of %d", sql, got, want, b.Bytes.Load(), size)
	}
	expect(t, conn, sql, want)
}

func TestAColdJoinFetchesOnlyTheFilesWithTheSmallTablesKeys(t *testing.T) {
	const files = 8
	b := putEvents(t, bucket.Start(t), files)
	b.Put(t, "picks/part.parquet", parquet(t, "SELECT i * 10000 + 5 AS id, 'p' || i AS name FROM range(8) t(i)"))
	size, want := files*len(events(t, 0, 10_000)), fmt.Sprintf("%x", md5.Sum([]byte("30005")))
	for _, sql := range []string{
		"SELECT filler FROM events JOIN picks USING (id) WHERE name = 'p3'",
		"SELECT max(filler) FROM events JOIN picks USING (id) WHERE name = 'p3'",
		"SELECT max(filler) FROM events WHERE id IN (SELECT id FROM picks WHERE name = 'p3')",
	} {
		fetchesLittle(t, b, size, sql, want)
	}
}

func TestLimitZeroFetchesNoColumn(t *testing.T) {
	b := putEvents(t, bucket.Start(t), 4)
	fetchesLittle(t, b, 4*len(events(t, 0, 10_000)), "SELECT kind, max(filler) FROM events GROUP BY 1 LIMIT 0", "")
}

func TestFetchesOnlyTheRowGroupsThatMatter(t *testing.T) {
	b, content := bucket.Start(t), events(t, 0, 60_000)
	d := &deltaTable{place: &place{TB: t, put: func(name string, content []byte) { b.Put(t, name, content) }}, name: "delta"}
	for _, table := range []string{"loose", "delta"} {
		b.Put(t, table+"/day=1/a.parquet", content)
		b.Put(t, table+"/day=2/a.parquet", content)
	}
	file := func(day int) string {
		return fmt.Sprintf(`"path": "day=%d/a.parquet", "size": %d, "partitionValues": {"day": "%[1]d"}`, day, len(content))
	}
	d.commit(deltaProtocol(`"deletionVectors"`), deltaMetadata("", `"day"`, deltaField(1, "id", `"long"`), deltaField(2, "filler", `"string"`), deltaField(3, "day", `"long"`)),
		add(file(1), inlineVector(t, 0, 30_000)), add(file(2)))
	const matches = "SELECT day, count(*), sum(id) FROM %s WHERE filler = md5(id::text) AND (id IN (7, 59999) OR id BETWEEN 30000 AND 30001) GROUP BY 1 ORDER BY 1"
	fetchesLittle(t, b, 2*len(content), fmt.Sprintf(matches, "loose"), "1|4|120007;2|4|120007")
	fetchesLittle(t, b, 2*len(content), fmt.Sprintf(matches, "delta"), "1|3|90007;2|4|120007")
	fetchesLittle(t, b, 2*len(content), "SELECT length(filler) FROM delta WHERE id = 30000 OR id < 0", "32")
	fetchesLittle(t, b, 2*len(content), "SELECT length(filler) FROM loose LIMIT 2", "32;32")
}

func TestRowGroupsArePrunedAsALocalScanWould(t *testing.T) {
	p, b := localPlace(t), bucket.Start(t)
	for name, integer := range map[string]string{"t/a.parquet": "INTEGER", "t/b.parquet": "BIGINT"} {
		harness.Duck(t, fmt.Sprintf(`COPY (SELECT md5(i::VARCHAR) AS filler, n::%s AS n, (n / 8)::DECIMAL(9, 3) AS amount, lpad(n::VARCHAR, 5, 'é') AS label,
				CASE WHEN i = 9000 THEN 'nan'::DOUBLE ELSE n END AS ratio, TIMESTAMPTZ '2020-01-01 00:00+00' + to_minutes(n) AS ts, [n] AS list
			FROM (SELECT i, CASE WHEN i NOT BETWEEN 4000 AND 6200 THEN i END AS n FROM range(16384) t(i))) TO '%s/file' (FORMAT parquet, ROW_GROUP_SIZE 2048)`, integer, p.root))
		b.Put(t, name, read(t, p.root+"/file"))
		p.put(name, read(t, p.root+"/file"))
	}
	local, remote := serve(t, p.storage, p.root), serve(t, b.Storage(t.TempDir()), b.URL)
	for _, condition := range []string{
		"n IN (2047, 2048, 16383)", "n IS NULL", "NOT n > 10", "n < 5 OR n IS NULL", "n = -1", "amount BETWEEN 255.875 AND 256", "label LIKE '1638%'", "label > 'éé'",
		"ratio > 16000", "ts::date = '2020-01-10'", "list[1] = 7", "list IS NULL", "n = (SELECT max(n) - 9000 FROM t)", "n > 16380 AND EXISTS (SELECT FROM t o WHERE o.n = t.n - 16381)",
	} {
		sql := "SELECT count(*), sum(n), max(filler) FROM t WHERE " + condition
		expect(t, remote, sql, local.Must(t, sql).String())
	}
}

// A client that has stopped reading keeps its first fragment running, and the second is fetched meanwhile.
func TestFetchingOverlapsTheScan(t *testing.T) {
	b := putEvents(t, bucket.Start(t), 3)
	conn := serve(t, b.Storage(t.TempDir()), b.URL)
	for _, sql := range []string{"SET splitql.split = always", "SET splitql.fragments = 3", "SELECT count(*) FROM events", "BEGIN"} {
		conn.Must(t, sql)
	}
	var second atomic.Bool
	b.Intercept(func(w http.ResponseWriter, r *http.Request, serve http.Handler) {
		second.CompareAndSwap(false, strings.Contains(r.URL.Path, "day=1"))
		serve.ServeHTTP(w, r)
	})
	conn.Must(t, "DECLARE c NO SCROLL CURSOR FOR SELECT filler FROM events")
	conn.Must(t, "FETCH 1 c")
	harness.Eventually(t, "the second object is fetched", second.Load)
}

func TestParseAndExecuteListOnce(t *testing.T) {
	b := putEvents(t, bucket.Start(t), 1)
	conn := serve(t, b.Storage(t.TempDir()), b.URL)
	conn.Must(t, "SELECT count(*) FROM events")
	for day, want := range []string{"10000", "20000"} {
		b.Put(t, fmt.Sprintf("events/day=%d/part.parquet", day), events(t, 0, 10_000))
		b.ResetCounts()
		got := conn.ExecParams(t.Context(), "SELECT count(*) FROM events", nil, nil, nil, nil).Read()
		if must(t, got.Err); string(got.Rows[0][0]) != want || b.Lists.Load() != 1 {
			t.Errorf("got %s rows after %d listings", got.Rows[0][0], b.Lists.Load())
		}
	}
}

func TestObjectsComeAndGo(t *testing.T) {
	inEachStore(t, func(t *testing.T, b *bucket.Bucket) {
		one := parquet(t, "SELECT 1 AS n")
		for i := range 1010 { // more than a page
			b.Put(t, fmt.Sprintf("many/_temporary/%d.parquet", i), nil)
		}
		for key, content := range map[string][]byte{"many/z.parquet": one, "many/hive": one, "many/README": []byte("plain text, not data"), "manyfold/a.parquet": one} {
			b.Put(t, key, content)
		}
		conn := serve(t, b.Storage(t.TempDir())+"[[tables]]\nname = 'glob'\npath = '"+b.URL+"/many*/*.parquet'\n[[tables]]\nname = 'listed'\nfiles = ['"+b.URL+"/new.parquet']", b.URL+"/")
		expect(t, conn, "SELECT (SELECT sum(n) FROM many), (SELECT sum(n) FROM glob)", "2|2")
		expect(t, conn, "TABLE new", "ERROR 42P01")
		expect(t, conn, "TABLE listed", "ERROR "+b.URL+"/new.parquet")
		b.Put(t, "new.parquet", one)
		expect(t, conn, "SELECT * FROM new, listed", "1|1")
		b.Put(t, "new.parquet", parquet(t, "SELECT 2 AS n"))
		expect(t, conn, "TABLE new", "2")
		b.Put(t, "new.parquet", one[:len(one)-1])
		expect(t, conn, "TABLE new", `ERROR XX001 could not read "`+b.URL+`/new.parquet"`)
		b.Delete(t, "new.parquet")
		expect(t, conn, "TABLE new", "ERROR 42P01")
	})
}

func TestMarksOfFoldersAreNoData(t *testing.T) {
	b := bucket.Start(t)
	for _, mark := range []string{"t.parquet", "t.parquet/k=1", "t.parquet/k=2/", "t.parquet/k=3/inner.parquet"} {
		b.Put(t, mark, nil)
	}
	b.Put(t, "t.parquet/k=1/a.parquet", parquet(t, "SELECT 1 AS n"))
	b.Put(t, "t.parquet/k=3/inner.parquet/a.parquet", parquet(t, "SELECT 3 AS n"))
	expect(t, serve(t, b.Storage(t.TempDir()), b.URL), "SELECT * FROM t ORDER BY 1", "1|1;3|3")
}

func TestStalenessSavesListings(t *testing.T) {
	b := putEvents(t, bucket.Start(t), 1)
	conn := serve(t, b.Storage(t.TempDir())+"max_staleness = '1h'", "s3://lake")
	expect(t, conn, "SELECT sum(id) FROM events", "49995000")
	b.ResetCounts()
	if expect(t, conn, "SELECT sum(id) FROM events", "49995000"); b.Lists.Load() != 0 {
		t.Errorf("listed %d times", b.Lists.Load())
	}
	b.Put(t, "events/day=0/part.parquet", events(t, 0, 5))
	expect(t, conn, "SELECT count(DISTINCT filler) FROM events", "5")
}

// flaky fails requests with 503s and cut connections, but no request more than twice in a row.
func flaky() bucket.Intercept {
	var mu sync.Mutex
	random, failures := rand.New(rand.NewPCG(1, 2)), map[string]int{}
	return func(w http.ResponseWriter, r *http.Request, serve http.Handler) {
		mu.Lock()
		request, fault := r.URL.String()+r.Header.Get("Range")+r.Header.Get("X-Ms-Range"), random.IntN(4)
		if failures[request]++; failures[request] > 2 || fault > 1 {
			failures[request], fault = 0, -1
		}
		mu.Unlock()
		switch fault {
		case 0:
			http.Error(w, "<Error><Code>SlowDown</Code></Error>", http.StatusServiceUnavailable)
		case 1:
			whole := httptest.NewRecorder()
			serve.ServeHTTP(whole, r)
			for name, values := range whole.Header() {
				w.Header()[name] = values
			}
			w.Header().Set("Content-Length", fmt.Sprint(whole.Body.Len()))
			w.WriteHeader(whole.Code)
			_, _ = w.Write(whole.Body.Bytes()[:whole.Body.Len()/2]) // The server then cuts the connection.
		default:
			serve.ServeHTTP(w, r)
		}
	}
}

func TestFaultsAreRetried(t *testing.T) {
	inEachStore(t, func(t *testing.T, b *bucket.Bucket) {
		putEvents(t, b, 6)
		b.Intercept(flaky())
		conn := serve(t, b.Storage(t.TempDir()), b.URL)
		expect(t, conn, "SELECT count(*) FROM events WHERE filler = md5(id::text)", "60000")
		b.Intercept(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
			http.Error(w, "<Error><Code>AccessDenied</Code></Error>", http.StatusForbidden)
		})
		expect(t, conn, "SELECT count(*) FROM events", "ERROR AccessDenied")
	})
}

func TestObjectReplacedDuringAQuery(t *testing.T) {
	inEachStore(t, func(t *testing.T, b *bucket.Bucket) {
		putEvents(t, b, 2)
		conn := serve(t, b.Storage(t.TempDir()), b.URL)
		expect(t, conn, "SELECT sum(id) FROM events", "199990000")
		replacement := events(t, 20_000, 10_000)
		replace := sync.OnceFunc(func() { b.Put(t, "events/day=1/part.parquet", replacement) })
		b.Intercept(func(w http.ResponseWriter, r *http.Request, serve http.Handler) {
			if !bucket.IsListing(r) {
				replace()
			}
			serve.ServeHTTP(w, r)
		})
		expect(t, conn, "SELECT count(*), max(id) FROM events WHERE filler = md5(id::text)", "20000|29999")
	})
}

func eachCached(t *testing.T, dir string, visit func(path string, info fs.FileInfo)) {
	must(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			visit(path, info)
		}
		return err
	}))
}

func TestCacheSurvivesAKillAndDamage(t *testing.T) {
	const query, answer = "SELECT count(*) FROM events WHERE filler = md5(id::text)", "30000"
	b, cache := putEvents(t, bucket.Start(t), 3), t.TempDir()
	config := harness.Config(t, b.Storage(cache))
	run := func(when string, fetches bool) {
		b.ResetCounts()
		server := harness.Start(t, "--config", config, "s3://lake")
		if expect(t, server.Connect(t), query, answer); (b.Reads.Load() > 0) != fetches {
			t.Errorf("%s: %d reads", when, b.Reads.Load())
		}
		server.Kill()
	}
	damage := func(suffix string) {
		eachCached(t, cache, func(path string, info fs.FileInfo) {
			if info.Mode().Perm() != 0o600 {
				t.Errorf("%s has mode %s", path, info.Mode())
			}
			if content := read(t, path); strings.HasSuffix(path, suffix) {
				content[len(content)/2] ^= 1
				write(t, path, content)
			}
		})
	}
	run("at first", true)
	write(t, cache+"/objects-v0-0/old", nil)
	run("after a kill", false)
	damage(".data")
	run("with damaged data", true)
	damage(".index")
	run("with damaged indexes", true)

	conn := harness.Start(t, "--config", config, "s3://lake").Connect(t)
	expect(t, conn, query, answer)
	must(t, os.RemoveAll(cache))
	expect(t, conn, query, answer)
}

func TestTableLargerThanTheCache(t *testing.T) {
	const limit = 2 << 20
	b, cache := putEvents(t, bucket.Start(t), 16), t.TempDir()
	conn := serve(t, b.Storage(cache)+fmt.Sprintf("cache_size = '%d B'\n[limits]\nthreads = 2", limit), "s3://lake")
	const query = "SELECT count(*) FROM events WHERE filler = md5(id::text)"
	if got := conn.Query(t, harness.Text, query).String(); got != "160000" {
		t.Errorf("got %s", got)
	}
	expect(t, conn, query, "160000")
	expect(t, conn, `WITH ranked AS (SELECT id, rank() OVER (ORDER BY filler) AS place FROM events)
		SELECT count(*), max(place) FROM ranked r FULL JOIN events e USING (id)
		WHERE EXISTS (SELECT FROM events o WHERE o.filler = e.filler AND o.day = e.day AND o.id >= (SELECT min(id) + 10 FROM events))`, "159990|160000")
	b.Put(t, "huge.parquet", parquet(t, "SELECT md5(i::VARCHAR) AS filler FROM range(100000) t(i)"))
	expect(t, conn, "SELECT max(length(filler)) FROM huge", "ERROR 53100")
	conn.AwaitBuilder(t)
	used := int64(0)
	eachCached(t, cache, func(_ string, info fs.FileInfo) { used += info.Sys().(*syscall.Stat_t).Blocks * 512 })
	if used > limit {
		t.Errorf("the cache takes %d bytes", used)
	}
}

func serveWithWorker(t testing.TB, toml string, dirs ...string) *harness.Conn {
	return harness.StartWithWorker(t, append([]string{"--config", harness.Config(t, toml)}, dirs...)...).Connect(t)
}

func expectOnWorker(t testing.TB, conn *harness.Conn, sql, want string) {
	t.Helper()
	setMode(t, conn, "always", "off")
	if plan := conn.Must(t, "EXPLAIN ANALYZE "+sql).String(); !strings.Contains(plan, " on other") || strings.Contains(plan, " on local") {
		t.Errorf("%s did not run on the worker alone: %s", sql, plan)
	}
	expect(t, conn, sql, want)
}

func TestWorkersFetchForThemselves(t *testing.T) {
	b := putEvents(t, bucket.Start(t), 2)
	conn := serveWithWorker(t, b.Storage(t.TempDir()), "s3://lake")
	expectOnWorker(t, conn, "SELECT sum(day) FROM events WHERE filler = md5(id::text)", "10000")
}
