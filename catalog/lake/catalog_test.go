package lake

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"splitql-proxy/catalog"
)

func TestWhatIsATable(t *testing.T) {
	f := newFixture(t)
	one := f.parquet("SELECT 1 AS n")
	for _, name := range []string{
		"file.parquet", "spark.parquet/part-0.parquet", "hive/000000_0", "deep/a/b/c.PARQUET", "deep/_id=1/c.parq",
		"deep/_temporary/x.parquet", "deep/.x.parquet", "deep/x.parquet.tmp", "_hidden/x.parquet", "scratch/_temporary/x.parquet",
		"twice.parquet", "twice/x.parquet", "file/notes.txt",
	} {
		f.put(name, one)
	}
	f.put("hive/README", []byte("not data"))
	f.put("LICENSE", nil)
	if got, want := fmt.Sprint(f.Names()), "[{public deep} {public file} {public hive} {public spark} {public twice}]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	for table, want := range map[string]string{
		"file": "1", "spark": "1", "hive": "1", "deep": "1 1", "scratch": "no table", "_hidden": "no table",
		"LICENSE": "no table", "..": "no table", "deep/a": "no table",
		"twice": `table name "twice" is ambiguous: it could be "twice" or "twice.parquet"`,
	} {
		f.expect(table, want)
	}
}

func TestTableFormatsAreNotReadAsLooseFiles(t *testing.T) {
	f := newFixture(t)
	f.write("t/a.parquet", "SELECT 1 AS n")
	for marker, format := range map[string]string{"t/_delta_log/0.json": "Delta", "t/inner/v1.metadata.json": "Iceberg"} {
		f.expect("t", "1")
		f.put(marker, nil)
		if got := f.minima("t"); !strings.Contains(got, format) {
			t.Errorf("got %s, want a refusal of %s", got, format)
		}
		f.must(os.RemoveAll(f.path(marker[:strings.LastIndex(marker, "/")])))
	}
}

func TestConfiguredTables(t *testing.T) {
	spec := func(name string, paths ...string) TableSpec {
		return TableSpec{Name: catalog.Name{Schema: DefaultSchema, Name: name}, Paths: paths}
	}
	f := newFixture(t, spec("shallow", "d/*/a*.parquet"), spec("deep", "d/**/*.dat"), spec("listed", "d/k=1/a.parquet", "d/k=2/b.parquet", "d/k=1/*"))
	f.expect("shallow", `could not read "d": no such file or directory`)
	f.put("d/_SUCCESS", nil)
	f.expect("shallow", `table "shallow" has no Parquet files in "d"`)
	for i, name := range []string{"d/k=1/a.parquet", "d/k=2/a.parquet", "d/k=2/x/a.parquet", "d/k=2/x/a.dat"} {
		f.write(name, fmt.Sprintf("SELECT %d AS n", i))
	}
	f.expect("shallow", "0 1")
	f.expect("deep", "3")
	f.expect("listed", `could not read "d/k=2/b.parquet": no such file or directory`)
	f.write("d/k=2/b.parquet", "SELECT 4 AS n")
	f.expect("listed", "0 4")
	f.expectColumns("listed", "n INTEGER, k BIGINT")
	f.must(os.RemoveAll(f.path("d/k=1")))
	f.must(os.RemoveAll(f.path("d/k=2")))
	f.expect("shallow", "")
}

func TestSchemasAreUnified(t *testing.T) {
	f := newFixture(t)
	for i, c := range [][3]string{
		{"1::TINYINT", "1::UTINYINT", "SMALLINT"},
		{"1::UINTEGER", "1::INTEGER", "BIGINT"},
		{"1::UBIGINT", "-1", "DECIMAL(20,0)"},
		{"1.5::DECIMAL(4,3)", "1", "DECIMAL(13,3)"},
		{"1::FLOAT", "1", "DOUBLE"},
		{"DATE '2020-01-01'", "now()", "TIMESTAMPTZ"},
		{"[1]", "[1::BIGINT]", "BIGINT[]"},
		{"NULL", "[true]", "BOOLEAN[]"},
		{"[{a: 1}]", "[{b: 'x'}]", "VARCHAR[]"},
		{"[[1]]", "{a: 1}", "VARCHAR"},
	} {
		table := fmt.Sprint("t", i)
		f.write(table+"/a.parquet", "SELECT "+c[0]+" AS v")
		f.write(table+"/b.parquet", "SELECT "+c[1]+` AS "V"`)
		f.expectColumns(table, "v "+c[2])
	}
	f.write("t0/c.parquet", "SELECT 'x' AS v")
	f.expect("t0", `column "v" is smallint in "t0/b.parquet" but text in "t0/c.parquet"`)
	f.must(os.Remove(f.path("t0/c.parquet")))
	f.expect("t0", "1 1")
}

func TestPartitionTypes(t *testing.T) {
	f := newFixture(t)
	f.write("t/n=1/zip=1/day=2026-01-01/at=2026-01-01/kept=1/x.parquet", "SELECT 1 AS kept")
	f.write("t/n="+nullPartition+"/zip=01/day=2026-01-02/at=2026-01-01 10%3A00%3A00/kept=01/x.parquet", "SELECT 1 AS kept")
	f.expectColumns("t", "kept INTEGER, n BIGINT, zip VARCHAR, day DATE, at TIMESTAMP")
}
