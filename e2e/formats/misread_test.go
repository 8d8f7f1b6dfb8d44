package formats

import (
	"encoding/binary"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"splitql-proxy/e2e/harness"
	"splitql-proxy/e2e/harness/bucket"
)

const misreadLake = "../testdata/misread/lake"

func expectCases(t *testing.T, conn *harness.Conn, lake string) {
	for line := range strings.Lines(string(read(t, lake+"/cases.tsv"))) {
		fields := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		statements := strings.Split(fields[1], "; ")
		for _, setting := range statements[:len(statements)-1] {
			conn.Must(t, setting)
		}
		expect(t, conn, statements[len(statements)-1], fields[2])
		conn.Must(t, "SET TimeZone = 'UTC'")
	}
}

func TestFilesThatAreEasyToMisread(t *testing.T) {
	t.Run("folder", func(t *testing.T) {
		lake, err := filepath.Abs(misreadLake)
		must(t, err)
		conn := serveWithWorker(t, localPlace(t).storage, lake)
		expectCases(t, conn, lake)
		expectOnWorker(t, conn, "SELECT count(DISTINCT n) FROM wide_decimal", "3")
	})
	inEachStore(t, func(t *testing.T, b *bucket.Bucket) {
		b.Upload(t, misreadLake, "lake/")
		expectCases(t, serve(t, b.Storage(t.TempDir()), b.URL+"/lake"), misreadLake)
	})
}

// refootered returns a Parquet file with an edited footer.
func refootered(t testing.TB, file []byte, edit func(*format.FileMetaData)) []byte {
	const trailer = 8
	start := len(file) - trailer - int(binary.LittleEndian.Uint32(file[len(file)-trailer:]))
	var meta format.FileMetaData
	must(t, thrift.Unmarshal(new(thrift.CompactProtocol), file[start:len(file)-trailer], &meta))
	edit(&meta)
	edited, err := thrift.Marshal(new(thrift.CompactProtocol), &meta)
	must(t, err)
	return slices.Concat(file[:start], edited, binary.LittleEndian.AppendUint32(nil, uint32(len(edited))), []byte("PAR1"))
}

func TestFalseStatisticsDecideNothing(t *testing.T) {
	int96 := func(day uint32) []byte { return binary.LittleEndian.AppendUint32(make([]byte, 8), 2_440_588+day) }
	decimal := func(n byte) []byte { return append(make([]byte, 15), n) }
	long := func(n uint64) []byte { return binary.LittleEndian.AppendUint64(nil, n) }
	categories := parquet(t, "SELECT CASE WHEN i = 0 THEN 9 ELSE 5 END::BIGINT AS v FROM range(1000) t(i)")
	const letters = "SELECT unnest(['a', 'é', 'z', NULL]) AS v"
	cases := []struct {
		file              []byte
		deltaType, writer string
		ordered           bool
		statistics        format.Statistics
		// match holds for one row, which the statistics deny.
		match string
	}{
		{parquet(t, letters), "string", "parquet-mr version 1.8.1", false, format.Statistics{Min: []byte("é"), Max: []byte("z"), NullCount: 1}, "v = 'a'"},
		{parquet(t, letters), "string", "other", false, format.Statistics{MinValue: []byte("a"), MaxValue: []byte("z"), NullCount: 1}, "v > 'zz'"},
		{parquet(t, letters), "string", "parquet-cpp-arrow version 4.0.1", true, format.Statistics{MinValue: []byte("a"), MaxValue: []byte("é")}, "v IS NULL"},
		{parquet(t, letters), "string", "parquet-cpp-arrow version 10.0.1", true, format.Statistics{MinValue: []byte("a"), MaxValue: []byte("a"), NullCount: 1}, "v = 'z'"},
		{parquet(t, "SELECT unnest([1, 2, 24])::DECIMAL(30, 0) AS v"), "decimal(30,0)", "parquet-mr version 1.8.2", false, format.Statistics{Min: decimal(2), Max: decimal(24)}, "v = 1"},
		{categories, "long", "fastparquet-python version 2025.12.0", false, format.Statistics{Min: long(5), Max: long(7)}, "v = 9"},
		{read(t, misreadLake+"/as_int96.parquet"), "timestamp_ntz", "parquet-mr version 1.8.1", false, format.Statistics{Min: int96(1), Max: int96(2)}, "v > '2000-01-01'"},
	}
	inEachPlace(t, func(p *place) {
		for i, c := range cases {
			file := refootered(p, c.file, func(meta *format.FileMetaData) {
				meta.CreatedBy, meta.KeyValueMetadata, meta.Schema[1].Name = c.writer, nil, "v"
				meta.RowGroups[0].Columns[0].MetaData.Statistics = c.statistics
				if !c.ordered {
					meta.ColumnOrders = nil
				}
			})
			p.put(fmt.Sprintf("one_%d.parquet", i), file)
			p.put(fmt.Sprintf("two_%d/a.parquet", i), file)
			p.put(fmt.Sprintf("two_%d/b.parquet", i), file)
			d := &deltaTable{place: p, name: fmt.Sprint("delta_", i)}
			p.put(d.name+"/a.parquet", file)
			d.commit(deltaProtocol(""), deltaMetadata("", "", deltaField(1, "v", `"`+c.deltaType+`"`)), add(fmt.Sprintf(`"path": "a.parquet", "size": %d`, len(file))))
		}
		conn := serveWithWorker(p, p.storage, p.root)
		for i, c := range cases {
			for table, want := range map[string]string{"one_": "1", "two_": "2", "delta_": "1"} {
				from := fmt.Sprint(" FROM ", table, i)
				expect(p, conn, "SELECT count(*)"+from+" WHERE "+c.match, want)
				expect(p, conn, "SELECT sum(("+c.match+")::int)"+from, want)
			}
		}
		expect(p, conn, "SELECT count(v), max(v) FROM one_2", "3|é")
		expect(p, conn, "SELECT min(v), (SELECT v FROM one_4 ORDER BY v LIMIT 1) FROM one_4", "1|1")
		expect(p, conn, "SELECT count(*) FROM two_0 JOIN (VALUES ('a')) k(v) USING (v)", "2")
	})
}

func TestAnotherFileMakesCaseCount(t *testing.T) {
	p := localPlace(t)
	p.parquet("t/0.parquet", `SELECT 1 AS t`, "")
	p.parquet("t/1.parquet", `SELECT 2 AS "T"`, "")
	conn := serve(t, p.storage, p.root)
	expect(t, conn, "SELECT sum(t) FROM t", "3")
	p.put("t/2.parquet", read(t, misreadLake+"/twin_order/0.parquet"))
	expect(t, conn, "SELECT sum(t) FROM t", "2")
}

func TestDeltaInSparksLegacyCalendar(t *testing.T) {
	p := localPlace(t)
	d, file := &deltaTable{place: p, name: "t"}, read(t, misreadLake+"/julian_utc.parquet")
	p.put("t/a.parquet", file)
	date := deltaField(1, "d", `"date"`)
	d.commit(deltaProtocol(""), deltaMetadata("", "", date, deltaField(2, "ts", `"timestamp"`), deltaField(3, "s", deltaStruct(date))),
		add(fmt.Sprintf(`"path": "a.parquet", "size": %d`, len(file))))
	conn := serveWithWorker(t, p.storage, p.root)
	expectOnWorker(t, conn, "SELECT min(d), min(ts), min(s ->> 'd') FROM t", "0001-01-01|0001-01-01 12:00:00+00|0001-01-01")
}

func TestFastparquetsDurationsAreNotTimesOfDay(t *testing.T) {
	inEachPlace(t, func(p *place) {
		p.put("t.parquet", refootered(p, parquet(p, "SELECT unnest([90000000000, -1500000, NULL]) AS v"), func(meta *format.FileMetaData) {
			meta.CreatedBy, meta.Schema[1].ConvertedType = "fastparquet-python version 2025.12.0 (build 0)", thrift.New(deprecated.TimeMicros)
		}))
		expect(p, serve(p, p.storage, p.root), "SELECT max(v), min(v), count(v) FROM t", "25:00:00|-00:00:01.5|2")
	})
}

func TestRealsInsideDocumentsKeepTheirDigits(t *testing.T) {
	p := localPlace(t)
	const values = `SELECT {'FLOAT': 0.1::FLOAT, 'd': 0.1::FLOAT::DOUBLE, 'l': ['NaN'::FLOAT, NULL, 1e-7], 'm': MAP {0.2::FLOAT: 0.3::FLOAT}} AS s`
	p.parquet("loose.parquet", values, "")
	d := &deltaTable{place: p, name: "delta"}
	fields := deltaStruct(deltaField(2, "FLOAT", `"float"`), deltaField(3, "d", `"double"`),
		deltaField(4, "l", `{"type": "array", "elementType": "float", "containsNull": true}`),
		deltaField(5, "m", `{"type": "map", "keyType": "float", "valueType": "float", "valueContainsNull": true}`))
	d.commit(deltaProtocol(""), deltaMetadata("", "", deltaField(1, "s", fields)), add(d.file("0.parquet", values, "", "")))
	conn := serve(t, p.storage, p.root)
	for _, table := range []string{"loose", "delta"} {
		expect(t, conn, "TABLE "+table, `{"d": 0.10000000149011612, "l": ["NaN", null, 0.0000001], "m": {"0.2": 0.3}, "FLOAT": 0.1}`)
	}
}

// The format asks writers for the older annotation too, and some leave it out.
func TestColumnsWithOnlyALogicalType(t *testing.T) {
	p := localPlace(t)
	const values = `SELECT 1.25::DECIMAL(5, 2) AS a, -1.25::DECIMAL(30, 2) AS b, 4294967295::UINTEGER AS c, 18446744073709551615::UBIGINT AS d,
		DATE '2020-01-02' AS e, 'é' AS f, '[1]'::JSON AS g, {'n': 1.5} AS h`
	logical := map[string]format.LogicalTypeValue{
		"c": &format.IntType{BitWidth: 32}, "d": &format.IntType{BitWidth: 64}, "e": &format.DateType{}, "f": &format.StringType{}, "g": &format.JsonType{},
	}
	file := refootered(t, parquet(t, values), func(meta *format.FileMetaData) {
		for i := range meta.Schema {
			e := &meta.Schema[i]
			e.ConvertedType.Valid, e.Precision.Valid, e.Scale.Valid = false, false, false
			if logical[e.Name] != nil {
				e.LogicalType.Value = logical[e.Name]
			}
		}
	})
	p.put("t.parquet", file)
	d := &deltaTable{place: p, name: "delta"}
	p.put("delta/a.parquet", file)
	twins := deltaStruct(deltaField(3, "n", `"long"`), deltaField(4, "N", `"long"`))
	d.commit(deltaProtocol(""), deltaMetadata("", "", deltaField(1, "a", `"decimal(5,2)"`), deltaField(2, "s", twins)), add(fmt.Sprintf(`"path": "a.parquet", "size": %d`, len(file))))
	conn := serve(t, p.storage, p.root)
	expect(t, conn, "SELECT a FROM delta", `ERROR column "a"`)
	expect(t, conn, "SELECT s FROM delta", `ERROR column "s"`)
	for column, want := range map[string]string{"a": "1.25", "b": "-1.25", "c": "4294967295", "d": "18446744073709551615", "e": "2020-01-02", "f": "é", "g": "[1]", "h": `{"n": 1.5}`} {
		expect(t, conn, "SELECT "+column+" FROM t", want)
	}
}
