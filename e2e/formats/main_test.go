// Package formats tests object storage and table formats through a client.
package formats

import (
	"encoding/binary"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"splitql-proxy/e2e/harness"
	"splitql-proxy/e2e/harness/bucket"
	"splitql-proxy/internal/vector"
)

func TestMain(m *testing.M) {
	bucket.UseStaticKeys()
	harness.Main(m)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func parquet(t testing.TB, query string) []byte {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	harness.WriteParquet(t, path, query)
	return read(t, path)
}

func read(t testing.TB, path string) []byte {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	return content
}

func write(t testing.TB, path string, content []byte) {
	t.Helper()
	must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	must(t, os.WriteFile(path, content, 0o644))
}

func serve(t testing.TB, toml string, dirs ...string) *harness.Conn {
	t.Helper()
	return harness.Start(t, append([]string{"--config", harness.Config(t, toml)}, dirs...)...).Connect(t)
}

var modes = [][2]string{{"off", "off"}, {"always", "off"}, {"always", "all"}, {"always", "all"}, {"auto", "all"}}

func setMode(t testing.TB, conn *harness.Conn, split, cache string) {
	conn.Must(t, "SET splitql.split = "+split)
	conn.Must(t, "SET splitql.cache = '"+cache+"'")
}

// matches takes "ERROR text" for a message or SQLSTATE that holds text.
func matches(got harness.Result, want string) bool {
	if text, fails := strings.CutPrefix(want, "ERROR "); fails {
		return got.Err != nil && strings.Contains(got.Err.Code+" "+got.Err.Message, text)
	}
	return got.String() == want
}

// expect checks an answer unsplit, split and remembered.
func expect(t testing.TB, conn *harness.Conn, sql, want string) {
	t.Helper()
	for _, mode := range modes {
		setMode(t, conn, mode[0], mode[1])
		if got := conn.Query(t, harness.Text, sql); !matches(got, want) {
			t.Errorf("split and cache %s: %s:\ngot  %s\nwant %s", mode, sql, got, want)
			return
		}
	}
}

// expectPlan checks that the plan of a query's run holds each of the texts.
func expectPlan(t testing.TB, conn *harness.Conn, sql string, texts ...string) {
	t.Helper()
	setMode(t, conn, "always", "partials")
	plan := strings.Join(strings.Fields(conn.Must(t, "EXPLAIN (ANALYZE, FORMAT JSON) "+sql).String()), "")
	for _, text := range texts {
		if !strings.Contains(plan, strings.ReplaceAll(text, " ", "")) {
			t.Errorf("%s: no %s in %s", sql, text, plan)
		}
	}
}

// place is where a test's tables are: in a folder or in a bucket.
type place struct {
	testing.TB
	root string
	// storage is the configuration's section for it.
	storage string
	put     func(name string, content []byte)
}

func localPlace(t testing.TB) *place {
	dir := t.TempDir()
	return &place{t, dir, "[storage]\ncache_dir = '" + t.TempDir() + "'\n", func(name string, content []byte) { write(t, filepath.Join(dir, name), content) }}
}

func bucketPlace(t testing.TB, b *bucket.Bucket) *place {
	return &place{t, b.URL + "/root", b.Storage(t.TempDir()), func(name string, content []byte) { b.Put(t, "root/"+name, content) }}
}

func inEachPlace(t *testing.T, test func(*place)) {
	t.Run("folder", func(t *testing.T) { test(localPlace(t)) })
	inEachStore(t, func(t *testing.T, b *bucket.Bucket) { test(bucketPlace(t, b)) })
}

// inEachStore runs a test on a mock of S3 and, in the full suite, on other people's servers.
func inEachStore(t *testing.T, test func(*testing.T, *bucket.Bucket)) {
	t.Run("mock", func(t *testing.T) { test(t, bucket.Start(t)) })
	for name, start := range map[string]func(*testing.T) *bucket.Bucket{"minio": bucket.StartMinIO, "azurite": bucket.StartAzurite, "gcs": bucket.StartFakeGCS} {
		t.Run(name, func(t *testing.T) {
			harness.OnlyInFull(t)
			test(t, start(t))
		})
	}
}

// parquet stores a query's rows, with field ids unless ids is empty, and returns the file's size and rows.
func (p *place) parquet(name, query, ids string) (size, rows int64) {
	p.Helper()
	path := filepath.Join(p.TempDir(), "file")
	if ids != "" {
		ids = ", FIELD_IDS {" + ids + "}"
	}
	count := harness.Duck(p, fmt.Sprintf("COPY (%s) TO '%s' (FORMAT parquet%s)", query, path, ids))
	content := read(p, path)
	p.put(name, content)
	return int64(len(content)), vector.Values[int64](&count.Columns[0])[0]
}

// deletionVector returns positions as Delta and Iceberg store them, between a length and a checksum.
func deletionVector(t testing.TB, positions ...uint64) []byte {
	bitmap, err := roaring64.BitmapOf(positions...).ToBytes()
	must(t, err)
	data := append(binary.LittleEndian.AppendUint32(nil, 1681511377), bitmap...)
	return binary.BigEndian.AppendUint32(append(binary.BigEndian.AppendUint32(nil, uint32(len(data))), data...), crc32.ChecksumIEEE(data))
}
