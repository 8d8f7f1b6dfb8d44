package formats

import (
	"fmt"
	"net/url"
	"strings"
	"testing"

	ice "github.com/apache/iceberg-go"
	"github.com/klauspost/compress/zstd"

	"splitql-proxy/e2e/harness/bucket"
)

const guessIceberg = "guess_iceberg_version = true\n"

// configured maps names to paths below a place's root. A name that starts with csv or jsonl is of that format.
func (p *place) configured(paths map[string]string) (toml string) {
	for name, path := range paths {
		toml += fmt.Sprintf("[[tables]]\nname = '%s'\npath = '%s/%s'\n", name, p.root, path)
		if format, _, _ := strings.Cut(name, "_"); format == "csv" || format == "jsonl" {
			toml += "format = '" + format + "'\n"
		}
	}
	return p.storage + toml
}

func TestPartsOfTableFormatsAreNotLooseFiles(t *testing.T) {
	inEachPlace(t, func(p *place) {
		d := &deltaTable{place: p, name: "delta"}
		gone := d.file("k=1/gone.parquet", "SELECT 1::BIGINT AS id", "", "")
		d.commit(deltaProtocol(""), deltaMetadata("", "", deltaField(1, "id", `"long"`)), add(gone), add(d.file("k=1/kept.parquet", "SELECT 2::BIGINT AS id", "", "")))
		d.commit(remove(gone))
		it := &icebergTable{place: p, home: elsewhere, schemas: []string{icebergFields}}
		it.commit(it.rows("a.parquet", "a", 1, 2))
		for _, name := range []string{"acid/delta_0000001_0000001_0000/000000_0", "paimon/bucket-0/data-0.parquet", "dated/delta_20240101_20240102/0.parquet"} {
			p.parquet(name, "SELECT 1 AS id", "")
		}
		p.put("paimon/schema/schema-0", []byte("{}"))

		refused := map[string]string{
			"delta/k=1": "Delta", "delta/k=1/gone.parquet": "Delta", "delta/k*/*.parquet": "Delta", "t/data": "Iceberg", "t/d*/*.parquet": "Iceberg",
			"acid": "Hive ACID", "acid/delta_0000001_0000001_0000": "Hive ACID", "paimon": "Paimon", "paimon/bucket-0": "Paimon",
		}
		paths := map[string]string{"dated": "dated"}
		for path := range refused {
			paths[path] = path
		}
		conn := serve(p, p.configured(paths))
		for path, format := range refused {
			expect(p, conn, `TABLE "`+path+`"`, "ERROR 0A000 reading loose files of the "+format)
		}
		expect(p, conn, "TABLE dated", "1")

		conn = serve(p, p.storage, p.root+"/delta", p.root+"/t")
		expect(p, conn, "SELECT tablename FROM pg_tables WHERE schemaname = 'public' ORDER BY 1", "delta;t")
		expect(p, conn, "SELECT sum(id), (SELECT sum(id) FROM t) FROM delta", "2|3")
		expect(p, serve(p, p.storage, p.root+"/delta/k=1"), "TABLE gone", "ERROR Delta")
	})
}

func TestAStreamingSinkHasOnlyWhatItCommitted(t *testing.T) {
	inEachPlace(t, func(p *place) {
		commit := func(batch string, names ...string) {
			log := "v1"
			for _, name := range names {
				log += fmt.Sprintf("\n{\"path\": \"hdfs://old/place/%s\", \"action\": \"add\"}", (&url.URL{Path: name}).EscapedPath())
			}
			p.put(batch, []byte(log))
		}
		for i, name := range []string{"k=a b/0", "k=a b/1", "k=c/0", "k=c/2"} {
			p.parquet("t/"+name+".parquet", fmt.Sprintf("SELECT %d AS id", i), "")
		}
		p.put("t/k=c/cut.parquet", []byte("PAR1"))
		commit("t/_spark_metadata/0", "k=a b/0.parquet")
		p.put("text/0.csv", []byte("id\n1\n"))
		p.put("text/1.csv", []byte("id\n2\n"))
		commit("text/_spark_metadata/0", "1.csv")
		conn := serve(p, p.configured(map[string]string{"inside": "t/k=a b", "glob": "t/*/*.parquet", "csv": "text"}), p.root)
		expect(p, conn, allIDs, "{0}")
		expect(p, conn, "SELECT (TABLE inside), (SELECT id FROM glob), (TABLE csv)", "0|0|2")
		commit("t/_spark_metadata/1", "k=c/2.parquet")
		expect(p, conn, allIDs, "{0,3}")
		commit("t/_spark_metadata/9.compact", "k=c/2.parquet", "k=a b/1.parquet")
		expect(p, conn, allIDs, "{1,3}")
		commit("t/_spark_metadata/11", "k=c/lost.parquet")
		expect(p, conn, allIDs, "ERROR lacks batch 10")
		commit("t/_spark_metadata/10")
		expect(p, conn, allIDs, "ERROR lost.parquet")
		expect(p, conn, "SELECT sum(id) FROM glob", "4")
	})
}

func TestNoFileOfRowsIsLeftOutInSilence(t *testing.T) {
	inEachPlace(t, func(p *place) {
		one := parquet(p, "SELECT 1 AS id")
		cases := []struct{ name, content, want string }{
			{"1.parquet.snappy", string(one), "2"}, {"000000_0.gz", string(one), "2"},
			{"1.parquet.tmp", string(one), "1"}, {"1.parquet.bak", string(one), "1"}, {"notes.csv", "a\n1\n", "1"}, {"manifest.json", "{ }\n", "1"},
			{"1.orc", "ORC\n", "ERROR 1.orc"}, {"rows", "ORC\x11\x00\x00", "ERROR rows"}, {"part-1.csv.gz", "rows", "ERROR part-1"},
			{"000001_0", "1\x01a\n", "ERROR 000001_0"}, {"1.parquet.2", string(one), "ERROR 1.parquet.2"},
			{"1.parquet#1", string(one), "1"}, {"1.parquet.tmp.4711", string(one), "1"}, {"1.parquet.filepart", string(one), "1"},
			{"k=1/0.json", `{"id": 1}`, "ERROR 0.json"}, {"k=1/manifest.json", "{ }\n", "1"},
		}
		for i, c := range cases {
			p.put(fmt.Sprintf("t%d/0.parquet", i), one)
			p.put(fmt.Sprintf("t%d/%s", i, c.name), []byte(c.content))
		}
		p.put("only_orc/1.orc", []byte("ORC\n"))
		p.put("unpacked.parquet", one)
		p.put("unpacked.parquet.zip", []byte("PK\x03\x04"))
		p.put("lines/1.jsonl", []byte(`{"id": 1}`))
		p.put("lines/2.json", []byte(`{"id": 2}`))
		encoder, err := zstd.NewWriter(nil)
		must(p, err)
		for _, folder := range []string{"a", "b"} {
			p.put(folder+"/0.csv", []byte("id\n1\n"))
			p.put(folder+"/more.csv.zst", encoder.EncodeAll([]byte("id\n2\n"), nil))
		}
		p.put("b/more.csv.xz", []byte("\xfd7zXZ"))
		conn := serve(p, p.configured(map[string]string{"csv_a": "a", "csv_b": "b", "chosen": "t6/*.parquet", "jsonl": "lines"}), p.root)
		for i, c := range cases {
			expect(p, conn, fmt.Sprint("SELECT sum(id) FROM t", i), c.want)
		}
		expect(p, conn, "SELECT sum(id), (TABLE chosen) FROM csv_a", "3|1")
		expect(p, conn, "TABLE csv_b", "ERROR more.csv.xz")
		expect(p, conn, "TABLE only_orc", "ERROR 42P01")
		expect(p, conn, "TABLE unpacked", "1")
		expect(p, conn, "SELECT sum(id) FROM jsonl", "3")
	})
}

func TestObjectsThatHoldNoRowsAreNotOpened(t *testing.T) {
	inEachStore(t, func(t *testing.T, b *bucket.Bucket) {
		const others = 20
		p := bucketPlace(t, b)
		p.parquet("t/0.parquet", "SELECT 1 AS id", "")
		for i := range others {
			p.put(fmt.Sprintf("t/%d.jpg", i), []byte("picture"))
			p.put(fmt.Sprintf("models/%d.bin", i), []byte("weights"))
		}
		conn := serve(t, p.storage, p.root)
		expect(t, conn, "TABLE t", "1")
		expect(t, conn, "TABLE models", "ERROR 42P01")
		if reads := b.Reads.Load(); reads >= others {
			t.Errorf("%d reads", reads)
		}
	})
}

func TestIcebergVersionIsNotGuessed(t *testing.T) {
	inEachPlace(t, func(p *place) {
		it := &icebergTable{place: p, home: elsewhere, schemas: []string{icebergFields}}
		const committed, failed = "00007-80a083e8-7026-4e79-81be-64bd76c43a11", "00008-90a083e8-7026-4e79-81be-64bd76c43a11"
		for i, stem := range []string{committed, failed} {
			it.commit(it.rows(stem+".parquet", "a", uint32(i+1), uint32(i+1)))
			p.put("t/metadata/"+stem+".metadata.json", []byte(it.metadata))
		}
		conn := serve(p, p.configured(map[string]string{"named": "t/metadata/" + committed + ".metadata.json"}), p.root)
		expect(p, conn, allIDs, "ERROR only its catalog knows")
		expect(p, conn, "SELECT sum(id) FROM named", "1")
		expect(p, serve(p, guessIceberg+p.storage, p.root), allIDs, "{1,2}")
		p.put("t/metadata/version-hint.text", []byte(committed))
		expect(p, conn, allIDs, "ERROR only its catalog knows")
		p.put("t/metadata/version-hint.text", []byte(failed+"\n"))
		expect(p, conn, allIDs, "{1,2}")
	})
}

func TestIcebergBoundsOfUUIDsPruneNothing(t *testing.T) {
	p := localPlace(t)
	it := &icebergTable{place: p, home: elsewhere, schemas: []string{`{"id": 1, "name": "id", "type": "uuid"}`}}
	bound := func(b string) map[int][]byte { return map[int][]byte{1: []byte(strings.Repeat(b, 16))} }
	const ids = "SELECT repeat(unnest(['1', '3', 'f']), 32)::UUID AS id"
	it.commit(it.file(ice.EntryContentData, "a.parquet", nil, ids, "id: 1").LowerBoundValues(bound("\x11")).UpperBoundValues(bound("\x33")))
	expect(t, serve(t, p.storage, p.root), "SELECT count(*) FROM t WHERE id = '"+strings.Repeat("f", 32)+"'", "1")
}

func TestDeltaBinaryPartitions(t *testing.T) {
	d := &deltaTable{place: localPlace(t), name: "t"}
	d.commit(deltaProtocol(""), deltaMetadata("", `"k"`, deltaField(1, "k", `"binary"`), deltaField(2, "id", `"long"`)),
		add(d.file("0.parquet", "SELECT 1 AS id", `"k": "\\u0001\\u00FF"`, "")), add(d.file("1.parquet", "SELECT 2 AS id", `"k": "\u0002a"`, "")))
	expect(t, serve(t, d.storage, d.root), "SELECT k FROM t ORDER BY id", `\x01ff;\x0261`)
}
