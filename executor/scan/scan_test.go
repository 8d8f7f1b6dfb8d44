package scan_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"

	"splitql-proxy/catalog"
	"splitql-proxy/catalog/lake"
	"splitql-proxy/executor/scan"
	"splitql-proxy/internal/duck"
	"splitql-proxy/internal/functions"
	"splitql-proxy/internal/sample"
	"splitql-proxy/internal/vector"
)

// fixture is a table named t, and a DuckDB that is confined to it and caches footers.
type fixture struct {
	*testing.T
	dir    string
	db     *duck.DB
	conn   *duck.Conn
	tables *lake.Catalog
}

func newFixture(t *testing.T) *fixture {
	f := &fixture{T: t, dir: t.TempDir()}
	var err error
	f.db, err = duck.Open(append(functions.All(), scan.Runtime()...))
	f.must(err)
	t.Cleanup(f.db.Close)
	f.conn, err = f.db.Connect()
	f.must(err)
	t.Cleanup(f.conn.Close)
	f.tables, err = lake.Open(lake.Options{Dirs: []string{f.dir}})
	f.must(err)
	t.Cleanup(f.tables.Close)
	f.must(f.conn.Exec(t.Context(), fmt.Sprintf(`SET GLOBAL parquet_metadata_cache = true; SET GLOBAL TimeZone = 'UTC';
		SET allowed_directories = [%s]; SET enable_external_access = false`, vector.Quote(f.tables.Roots()[0]))))
	return f
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) path(name string) string { return filepath.Join(f.dir, "t", name) }

func (f *fixture) write(name, query string) {
	f.Helper()
	f.must(sample.WriteFile(f.Context(), f.db, f.path(name), query))
}

// whole asks for all of the table.
func (f *fixture) whole() scan.Request {
	f.Helper()
	snapshot, err := f.tables.Snapshot(f.Context(), "public", "t")
	f.must(err)
	request := scan.Request{Snapshot: snapshot, Pieces: snapshot.Pieces}
	for i := range snapshot.Table.Visible() {
		request.Columns = append(request.Columns, i)
	}
	return request
}

// query runs SQL over the relation r, and gives its rows as a|b;c|d.
func (f *fixture) query(r scan.Request, sql string) string {
	f.Helper()
	relation := scan.Relation(r)
	shape, err := f.conn.Collect(f.Context(), "FROM ("+relation+") LIMIT 0")
	f.must(err)
	for i, column := range r.Columns {
		if got, want := shape.Columns[i].Type.String(), r.Snapshot.Table.Columns[column].Type.Storage().String(); got != want {
			f.Errorf("column %d is %s, want %s", i, got, want)
		}
	}
	rows, err := f.conn.Collect(f.Context(), "WITH r AS ("+relation+") SELECT coalesce(COLUMNS(*)::VARCHAR, '') FROM ("+sql+")")
	f.must(err)
	lines := make([]string, rows.Len)
	for row := range lines {
		for i := range rows.Columns {
			lines[row] += "|" + rows.Columns[i].Text(row)
		}
		lines[row] = lines[row][1:]
	}
	return strings.Join(lines, ";")
}

func (f *fixture) expect(r scan.Request, sql, want string) {
	f.Helper()
	if got := f.query(r, sql); got != want {
		f.Errorf("%s: got %s, want %s", sql, got, want)
	}
}

// Each pair is one column's type in two files, as an expression over i.
var widenings = [][2]string{
	{"i::TINYINT", "(i + 200)::UTINYINT"},
	{"(i + 4000000000)::UINTEGER", "(i + 18000000000000000000)::UBIGINT"},
	{"(i * 1.25)::DECIMAL(4,2)", "(i * 1234567890123456789012.5)::DECIMAL(30,1)"},
	{"(i * 1.25)::DECIMAL(12,2)", "i"},
	{"(i / 3)::FLOAT", "i / 7"},
	{"(i / 3)::FLOAT", "(i / 7)::FLOAT"},
	{"i * 900719925474099", "i / 7"},
	{"DATE '1970-01-01' + i::INTEGER", "make_timestamp(i)"},
	{"DATE '0001-01-01' + i::INTEGER", "DATE 'infinity'"},
	{"make_timestamp(i * 1000)::TIMESTAMP_MS", "make_timestamp_ns(i * 1000)"},
	{"make_timestamp(i)", "to_timestamp(i)"},
	{"TIME '12:00' + to_seconds(i)", "TIME '24:00'"},
	{"i > 0", "true"},
	{"md5(i::VARCHAR)::UUID", "md5('')::UUID"},
	{"'é''#' || i", "chr(0) || ' '"},
	{"from_hex(md5(i::VARCHAR))", "''::BLOB"},
}

func (f *fixture) writePairs(pairs [][2]string) {
	for file := range 2 {
		var columns []string
		for i, pair := range pairs {
			columns = append(columns, fmt.Sprintf("CASE WHEN i <> 1 THEN %s END AS v%d", pair[file], i))
		}
		f.write(fmt.Sprint(file, ".parquet"), "SELECT "+strings.Join(columns, ", ")+" FROM range(-5, 6) t(i)")
	}
}

// DuckDB pushes a filter below each file's cast, where it must still mean the same.
func TestFiltersSurviveCasts(t *testing.T) {
	f := newFixture(t)
	f.writePairs(append([][2]string{
		{"make_timestamp_ns(i * 400)", "make_timestamp(i)"},
		{"make_timestamp_ns(i * 400)::TIMESTAMPTZ_NS", "DATE '1970-01-01'"},
		{"make_timestamp_ns(86400000000000 + i * 400)::TIME_NS", "TIME '00:00'"},
		{"i * 0.1", "CASE WHEN i = 0 THEN 'nan' ELSE i / 4 END"},
		{"i + 9007199254740992", "9007199254740992::DOUBLE"},
	}, widenings...))
	r := f.whole()
	for column := range r.Columns {
		r.Columns = []int{column}
		values, err := f.conn.Collect(t.Context(), "SELECT DISTINCT c0 FROM ("+scan.Relation(r)+") WHERE c0 IS NOT NULL ORDER BY 1")
		f.must(err)
		var pushed, kept []string
		for _, row := range []int{0, values.Len / 2, values.Len - 1} {
			for _, operator := range []string{"=", "<", ">", "<>"} {
				filter := "WHERE c0 " + operator + " " + values.Columns[0].Literal(row)
				pushed = append(pushed, "(SELECT count(*) FROM ("+scan.Relation(r)+") "+filter+")")
				kept = append(kept, "count(*) FILTER ("+filter+")")
			}
		}
		if got, want := f.query(r, "SELECT "+strings.Join(pushed, ", ")), f.query(r, "SELECT "+strings.Join(kept, ", ")+" FROM r"); got != want {
			t.Errorf("column %d: got %s, want %s", column, got, want)
		}
	}
}

func TestBoundsAreWhatTheScanReads(t *testing.T) {
	f := newFixture(t)
	f.writePairs(widenings)
	r := f.whole()
	r.Ordinal = true
	for column, pair := range widenings {
		bounds := r.Snapshot.Bounds(column)
		for piece := range r.Pieces {
			low, high := bounds.Min.Literal(piece), bounds.Max.Literal(piece)
			check := fmt.Sprintf("SELECT min(c%[1]d) = %s, max(c%[1]d) = %[3]s, count(*) - count(c%[1]d) FROM r WHERE piece = %[4]d", column, low, high, piece)
			if got := f.query(r, check); got != "true|true|1" || !bounds.Exact[piece] || bounds.Nulls[piece] != 1 {
				t.Errorf("%s: %s to %s, exact %v, %d NULLs: %s", pair[piece], low, high, bounds.Exact[piece], bounds.Nulls[piece], got)
			}
		}
	}
}

func TestPartitionsAndMissingColumns(t *testing.T) {
	f := newFixture(t)
	f.write("k=1/s=a%27b/[x]*.parquet", "SELECT 1 AS file_index")
	f.write("k=2/s=/x.parquet", "SELECT 2 AS file_index, unnest([5, NULL]) AS k")
	f.write("k=3/s=__HIVE_DEFAULT_PARTITION__/x.parquet", "SELECT 3 AS file_row_number")
	r := f.whole()
	f.expect(r, "SELECT *, c3 IS NULL FROM r", "1|1||a'b|false;2|5|||false;2||||false;|3|3||true")
	f.expect(r, "SELECT c0 FROM r WHERE c3 = 'a''b' OR c3 IS NULL", "1;")
	f.expect(scan.Request{Snapshot: r.Snapshot, Pieces: r.Pieces[2:], Columns: []int{1, 1}}, "FROM r", "3|3")
	f.expect(scan.Request{Snapshot: r.Snapshot, Pieces: r.Pieces}, "SELECT count(*) FROM r", "4")
	f.expect(scan.Request{Snapshot: r.Snapshot, Columns: r.Columns, Ordinal: true}, "SELECT count(piece) FROM r", "0")
}

func TestAwkwardColumnNames(t *testing.T) {
	f := newFixture(t)
	columns, first, second := parquet.Group{}, map[string]any{}, map[string]any{}
	for i, name := range []string{"", "A", "a", "a_1", "b.c", "x\x00y"} {
		columns[name], first[name], second[name] = parquet.Int(32), int32(i), int32(10+i)
	}
	f.must(os.Mkdir(f.path(""), 0o750))
	f.must(parquet.WriteFile(f.path("a.parquet"), []map[string]any{first, second}, parquet.NewSchema("row", columns)))
	r := f.whole()
	f.expect(r, "FROM r", "0|1|2|3|4|5;10|11|12|13|14|15")
	var names []string
	for _, column := range r.Snapshot.Table.Visible() {
		names = append(names, column.Name)
	}
	if got := fmt.Sprint(names); got != "[unnamed A a a_1 b.c xy]" {
		t.Errorf("got columns %s", got)
	}
}

func TestPiecesInAnyOrder(t *testing.T) {
	f := newFixture(t)
	for i := range 12 {
		f.write(fmt.Sprintf("k=%d/{x}?.parquet", i+10), "FROM range(10)")
	}
	r := f.whole()
	part := *r.Pieces[3]
	part.Partial, part.FirstRow, part.Rows = true, 4, 2
	r.Ordinal, r.Pieces = true, slices.Concat(r.Pieces[11:], []*catalog.Piece{&part}, r.Pieces[:10])
	f.expect(r, "SELECT piece, c1, sum(c0) FROM r WHERE piece IN (0, 1, 2, 11) GROUP BY ALL ORDER BY 1", "0|21|45;1|13|9;2|10|45;11|19|45")
}

func TestNestedValuesAreJSONB(t *testing.T) {
	f := newFixture(t)
	f.write("a.parquet", `SELECT {bb: 'nan'::DOUBLE, a: [1, NULL]} AS s, [{x: 1}, NULL] AS l, [[1], []] AS m, '{"b":1,"a":2e1}'::JSON AS j`)
	f.write("b.parquet", `SELECT MAP {1: 'one'} AS s`)
	f.expect(f.whole(), "SELECT c0, c1[1], c1[2] IS NULL, c2, c3 FROM r", `{"a": [1, null], "bb": "NaN"}|{"x": 1}|true|[[1], []]|{"a": 20, "b": 1};{"1": "one"}||true||`)
}

func TestRewriteEscapesTheFooterCache(t *testing.T) {
	f := newFixture(t)
	for _, n := range []string{"1", "2", "3"} {
		f.write("_next", "SELECT "+n+" AS n")
		content, err := os.ReadFile(f.path("_next"))
		f.must(err)
		f.must(os.WriteFile(f.path("a.parquet"), content, 0o600))
		f.must(os.Chtimes(f.path("a.parquet"), time.Unix(1e9, 0), time.Unix(1e9, 0)))
		f.expect(f.whole(), "FROM r WHERE c0 = "+n, n)
	}
}
