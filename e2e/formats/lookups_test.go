package formats

import (
	"fmt"
	"net/http"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	ice "github.com/apache/iceberg-go"

	"splitql-proxy/e2e/harness"
	"splitql-proxy/e2e/harness/bucket"
)

// keyed has 2,048 rows for each row group, with unsorted keys that follow from n, and a column that is bulky.
const keyed = `SELECT n, (hash(n) % 2000000000)::INTEGER - 1000000000 AS small, (hash(n) >> 1)::BIGINT AS large, md5(n::TEXT) AS word, word::UUID AS token,
	unhex(word) AS digest, DATE '0001-01-01' + (hash(n) % 3000000)::INTEGER AS day, sha256(n::TEXT) || sha256(word) AS bulk FROM `

func TestBloomFiltersSpareObjects(t *testing.T) {
	const files, rows = 12, 4096
	b, file := bucket.Start(t), filepath.Join(t.TempDir(), "file")
	var size int64
	for i := range files {
		harness.Duck(t, fmt.Sprintf("COPY (%s range(%d, %d) t(n)) TO '%s' (FORMAT parquet, ROW_GROUP_SIZE 2048, DICTIONARY_SIZE_LIMIT 9999, BLOOM_FILTER_FALSE_POSITIVE_RATIO 0.0001)",
			keyed, i*rows, (i+1)*rows, file))
		content := read(t, file)
		b.Put(t, fmt.Sprintf("t/%02d.parquet", i), content)
		size = int64(len(content))
	}
	conn := serve(t, b.Storage(t.TempDir()), b.URL)
	setMode(t, conn, "auto", "off")
	conn.Must(t, "SELECT count(*) FROM t")
	for i, column := range []string{"small", "large", "word", "token", "digest", "day"} {
		n := 1000 + 7001*i
		spelled := column + "::TEXT"
		if column == "digest" {
			spelled = `'\x' || word`
		}
		value := harness.Duck(t, fmt.Sprintf("SELECT %s FROM (%s range(%d, %[3]d + 1) t(n))", spelled, keyed, n)).Columns[0].Text(0)
		sql := fmt.Sprintf("SELECT n, length(bulk) FROM t WHERE %s = '%s'", column, value)
		b.ResetCounts()
		if got := conn.Must(t, sql).String(); got != fmt.Sprint(n, "|128") || b.Bytes.Load() > size {
			t.Errorf("%s gave %s, and fetched %d bytes of files that have %d each", sql, got, b.Bytes.Load(), size)
		}
		if plan := conn.Must(t, "EXPLAIN "+sql).String(); !strings.Contains(plan, "11 files, with Bloom filters") {
			t.Error(plan)
		}
	}
}

func TestAnIndexSparesObjects(t *testing.T) {
	b := bucket.Start(t)
	for i := range 8 {
		b.Put(t, fmt.Sprintf("t/%d.parquet", i), parquet(t, fmt.Sprintf("%s range(%d, %d) t(n)", keyed, i*2000, (i+1)*2000)))
	}
	conn := serve(t, b.Storage(t.TempDir()), b.URL)
	for n := range 2 {
		conn.Must(t, fmt.Sprintf("SELECT n FROM t WHERE word = md5('%d')", n))
	}
	conn.AwaitBuilder(t)
	var fetched sync.Map
	b.Intercept(func(w http.ResponseWriter, r *http.Request, serve http.Handler) {
		if !bucket.IsListing(r) {
			fetched.Store(path.Base(r.URL.Path), true)
		}
		serve.ServeHTTP(w, r)
	})
	if got := conn.Must(t, "SELECT n, length(bulk) FROM t WHERE word = md5('7000')").String(); got != "7000|128" {
		t.Errorf("it gave %s", got)
	}
	var names []any
	for name := range fetched.Range {
		names = append(names, name)
	}
	if fmt.Sprint(names) != "[3.parquet]" {
		t.Errorf("it fetched %v", names)
	}
}

func TestIndexesFollowDeletesAndRenames(t *testing.T) {
	inEachPlace(t, func(p *place) {
		const fields = `{"id": 1, "name": %q, "type": "int"}, {"id": 2, "name": "region", "type": "string"}, {"id": 4, "name": %q, "type": "int"}`
		it := &icebergTable{place: p, home: elsewhere, schemas: []string{fmt.Sprintf(fields, "id", "other")}}
		var files []*ice.DataFileBuilder
		for i := range 6 {
			// The last is large enough to be several zones.
			rows := fmt.Sprintf("SELECT (n * 6 + %d)::INTEGER AS id, 'a' AS region, -id AS other FROM range(%d) t(n)", i, 100+i/5*150_000)
			files = append(files, it.file(ice.EntryContentData, fmt.Sprint(i, ".parquet"), "a", rows, "id: 1, region: 2, other: 4"))
		}
		it.commit(files...)
		conn := serve(p, p.storage, p.root)
		lookUp := func(ids, want string) {
			p.Helper()
			sql := "SELECT other FROM t WHERE id IN (" + ids + ") ORDER BY 1"
			for range 3 {
				if got := conn.Must(p, sql).String(); got != want {
					p.Errorf("%s gave %s, want %s", sql, got, want)
				}
				conn.AwaitBuilder(p)
			}
		}
		lookUp("11", "-11")
		lookUp("7, 899999", "-899999;-7")
		if plan := conn.Must(p, "EXPLAIN SELECT * FROM t WHERE id = 8").String(); !strings.Contains(plan, "5 files, with an index") {
			p.Error(plan)
		}
		it.commit(it.file(ice.EntryContentEqDeletes, "e.parquet", "a", "SELECT unnest([7, 11]) AS id", "id: 1").EqualityFieldIDs([]int{1}),
			it.file(ice.EntryContentPosDeletes, "p.parquet", "a", "SELECT '"+it.home+"/data/5.parquet' AS file_path, 2::BIGINT AS pos", ""))
		lookUp("7, 11", "")
		lookUp("17, 899999", "-899999")
		it.schemas = append(it.schemas, fmt.Sprintf(fields, "other", "id"))
		it.commit()
		lookUp("8, -9", "9")
	})
}
