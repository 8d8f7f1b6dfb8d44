package footer

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"splitql-proxy/catalog"
	"splitql-proxy/internal/vector"
)

func wrap(metadata []byte) []byte {
	return append(binary.LittleEndian.AppendUint32(append([]byte(magic), metadata...), uint32(len(metadata))), magic...)
}

// orderless is a writer that does not state how it compared values.
const orderless = "orderless"

// oneColumn encodes the footer of a column with a row group of ten rows for each of the statistics.
func oneColumn(t testing.TB, createdBy string, column format.SchemaElement, groups ...statistics) []byte {
	column.Name, column.RepetitionType = "c", thrift.New(format.Optional)
	meta := fileMetadata{Schema: []format.SchemaElement{{Name: "root", NumChildren: thrift.New[int32](1)}, column}, CreatedBy: createdBy}
	if createdBy != orderless {
		meta.ColumnOrders = []columnOrder{{TypeDefined: &struct{}{}}}
	}
	for _, written := range groups {
		group := rowGroup{Rows: 10, Columns: make([]columnChunk, 1)}
		group.Columns[0].Metadata.Statistics = written
		meta.RowGroups = append(meta.RowGroups, group)
	}
	data, err := thrift.Marshal(new(thrift.CompactProtocol), &meta)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func element(physical format.Type, logical format.LogicalTypeValue) format.SchemaElement {
	return format.SchemaElement{Type: thrift.New(physical), LogicalType: format.LogicalType{Value: logical}}
}

func i64(n int64) string   { return string(binary.LittleEndian.AppendUint64(nil, uint64(n))) }
func f64(f float64) string { return i64(int64(math.Float64bits(f))) }

func modern(low, high string) statistics {
	return statistics{Min: thrift.New(low), Max: thrift.New(high), Nulls: thrift.New[int64](0)}
}

func legacy(low, high string) statistics {
	return statistics{SignedMin: thrift.New(low), SignedMax: thrift.New(high)}
}

func TestStatistics(t *testing.T) {
	long, double := element(format.Int64, nil), element(format.Double, nil)
	text := element(format.ByteArray, &format.StringType{})
	unsigned := element(format.Int64, &format.IntType{BitWidth: 64})
	decimal := element(format.FixedLenByteArray, &format.DecimalType{Precision: 4})
	nanos := element(format.Int64, &format.TimestampType{Unit: format.TimeUnit{Value: &format.NanoSeconds{}}})
	counted := modern(f64(1), f64(2))
	counted.NaNs = thrift.New[int64](0)
	numbers := func(low, high, nulls int64, exact bool) Stats {
		return Stats{Min: IntegerBound(low), Max: IntegerBound(high), Nulls: nulls, Exact: exact}
	}
	floats := func(exact bool) Stats {
		return Stats{Min: Bound{Known: true, Float: 1}, Max: Bound{Known: true, Float: 2}, Exact: exact}
	}
	texts := func(low, high string, exact bool) Stats {
		return Stats{Min: Bound{Known: true, Bytes: low}, Max: Bound{Known: true, Bytes: high}, Exact: exact}
	}
	type groups = []statistics
	for name, c := range map[string]struct {
		column    format.SchemaElement
		groups    groups
		want      Stats
		createdBy string
	}{
		"merged":           {column: long, groups: groups{modern(i64(2), i64(9)), {Nulls: thrift.New[int64](10)}, modern(i64(-1), i64(3))}, want: numbers(-1, 9, 10, true)},
		"one group blank":  {column: long, groups: groups{modern(i64(2), i64(9)), {}}, want: Stats{Nulls: -1}},
		"upside down":      {column: long, groups: groups{modern(i64(2), i64(1))}},
		"legacy signed":    {column: long, groups: groups{legacy(i64(-1), i64(1))}, want: numbers(-1, 1, -1, true)},
		"legacy unsigned":  {column: unsigned, groups: groups{legacy(i64(1), i64(2))}, want: Stats{Nulls: -1}},
		"legacy text":      {column: text, groups: groups{legacy("a", "z")}, want: Stats{Nulls: -1}},
		"decimal":          {column: decimal, groups: groups{modern("\xff\xfe", "\x01\x00")}, want: numbers(-2, 256, 0, true)},
		"old decimal":      {column: decimal, groups: groups{modern("\xff\xfe", "\x01\x00")}, createdBy: "parquet-cpp version 1.5.1"},
		"text in no order": {column: text, groups: groups{modern("a", "b")}, createdBy: orderless},
		"long in no order": {column: long, groups: groups{modern(i64(1), i64(2))}, createdBy: orderless, want: numbers(1, 2, 0, true)},
		"old categories":   {column: text, groups: groups{modern("a", "b")}, createdBy: "parquet-cpp-arrow version 10.0.1", want: Stats{Nulls: -1}},
		"INT96":            {column: element(format.Int96, nil), groups: groups{modern("aaaaaaaaaaaa", "bbbbbbbbbbbb")}},
		"nanoseconds":      {column: nanos, groups: groups{modern(i64(-1001), i64(1001))}, want: numbers(-2, 2, 0, false)},
		"NaN not counted":  {column: double, groups: groups{modern(f64(1), f64(2))}, want: floats(false)},
		"no NaN":           {column: double, groups: groups{counted}, want: floats(true)},
		"NaN bound":        {column: double, groups: groups{modern(f64(1), f64(math.NaN()))}},
		"text perhaps cut": {column: text, groups: groups{modern("a", "b")}, want: texts("a", "b", false)},
		"constant text":    {column: text, groups: groups{modern("a", "a")}, want: texts("a", "a", true)},
		"cut in character": {column: text, groups: groups{modern("a\xc3", "b\xc4")}, want: texts("a", "c", false)},
		"long text":        {column: text, groups: groups{modern("a", strings.Repeat("b", 500))}, want: texts("a", strings.Repeat("b", maxBoundLength-1)+"c", false)},
	} {
		file := wrap(oneColumn(t, c.createdBy, c.column, c.groups...))
		footer, err := Read(bytes.NewReader(file), int64(len(file)))
		if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if got := footer.Stats.Column(0); withoutSize(got) != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

// DuckDB 1 gives an enum the bounds of all its labels, used or not, and calls them exact.
func TestBoundsOfAnEnumAreNotValues(t *testing.T) {
	written := modern("a", "z")
	written.MinExact, written.MaxExact = thrift.New(true), thrift.New(true)
	meta, err := decode(oneColumn(t, "DuckDB version v1.5.1", element(format.ByteArray, &format.StringType{}), written))
	if err != nil {
		t.Fatal(err)
	}
	chunk := &meta.RowGroups[0].Columns[0].Metadata
	for bloomFilter, exact := range map[int64]bool{0: false, 100: true} {
		chunk.DictionaryPage, chunk.BloomFilter = 4, bloomFilter
		footer, err := describe(meta)
		if err != nil {
			t.Fatal(err)
		}
		if got := footer.Stats.Column(0); !got.Max.Known || got.Exact != exact {
			t.Errorf("with a Bloom filter at %d: %+v", bloomFilter, got)
		}
	}
}

func TestImplausibleFootersAreRefused(t *testing.T) {
	for name, metadata := range map[string]string{
		"two billion schema elements": "\x29\xfc\xff\xff\xff\xff\x07",
		"endless structs":             strings.Repeat("\x1c", 8<<20),
		"endless lists":               strings.Repeat("\x19", 8<<20),
		"endless lists of structs":    strings.Repeat("\x19\x1c", 4<<20),
	} {
		file := wrap([]byte(metadata))
		if _, err := Read(bytes.NewReader(file), int64(len(file))); err == nil || !strings.Contains(err.Error(), "damaged") {
			t.Errorf("%s: got %.100v", name, err)
		}
	}
}

// FuzzRead checks that whatever footer is accepted can be used.
func FuzzRead(f *testing.F) {
	random := rand.New(rand.NewPCG(1, 2))
	sound := oneColumn(f, "", element(format.Int64, &format.TimestampType{Unit: format.TimeUnit{Value: &format.MilliSeconds{}}}), modern(i64(1), i64(int64(time.Hour))))
	for range 1000 {
		damaged := bytes.Clone(sound)
		damaged[random.IntN(len(damaged))] = byte(random.Int())
		f.Add(damaged)
	}
	f.Fuzz(func(t *testing.T, metadata []byte) {
		file := wrap(metadata)
		footer, err := Read(bytes.NewReader(file), int64(len(file)))
		for i := 0; err == nil && i < len(footer.Columns); i++ {
			out := vector.New(footer.Columns[i].Type.Postgres().Storage())
			stats := footer.Stats.Column(i)
			if stats.Max.AppendTo(&out, footer.Columns[i].Type); out.Len != 1 || stats.Nulls > footer.Rows {
				t.Errorf("got %+v in %d rows", stats, footer.Rows)
			}
		}
	})
}

func withoutSize(s Stats) Stats {
	s.Size = catalog.Size{}
	return s
}

func TestDistinctValuesAreEstimatedFromAbove(t *testing.T) {
	const rows = 100_000
	for name, c := range map[string]struct {
		counted, dictionary, bytes int64
		want                       float64
	}{
		"counted by the writer": {counted: 12, dictionary: 500, bytes: 60_000, want: 12},
		"a small dictionary":    {dictionary: 70, bytes: 400_000, want: 70},
		"few bits a row":        {dictionary: 5000, bytes: 50_000, want: 32},
		"no dictionary":         {bytes: 1000, want: rows},
	} {
		var chunk columnChunk
		chunk.Metadata.Statistics.Distinct, chunk.Metadata.Bytes, chunk.Metadata.DataPage = c.counted, c.bytes, 4+c.dictionary
		if c.dictionary > 0 {
			chunk.Metadata.DictionaryPage = 4
		}
		if got := chunk.distinct(rows); got != c.want {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}
