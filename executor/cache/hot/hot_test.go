package hot

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"splitql-proxy/catalog"
	"splitql-proxy/catalog/lake"
	"splitql-proxy/executor/engine"
	"splitql-proxy/executor/scan"
	"splitql-proxy/internal/duck"
	"splitql-proxy/internal/functions"
	"splitql-proxy/internal/sample"
	"splitql-proxy/planner/tree"
)

// fixture is a store for a table named t.
type fixture struct {
	*testing.T
	*Store
	dir      string
	writer   *duck.DB
	tables   *lake.Catalog
	instance *engine.Instance
}

func newFixture(t *testing.T, budget int64) *fixture {
	f := &fixture{T: t, dir: t.TempDir(), Store: New(func() int64 { return budget }, func() {})}
	var err error
	f.writer, err = duck.Open(nil)
	f.must(err)
	t.Cleanup(f.writer.Close)
	f.tables, err = lake.Open(lake.Options{Dirs: []string{f.dir}})
	f.must(err)
	t.Cleanup(f.tables.Close)
	e, err := engine.New(engine.Options{
		MemoryLimit: 4 << 30, TempDir: t.TempDir(), Threads: 2, Connections: 2, Logger: slog.Default(),
		Functions: slices.Concat(functions.All(), scan.Runtime(), Runtime()),
	}, f.tables.Roots())
	f.must(err)
	t.Cleanup(e.Close)
	f.instance, err = e.Acquire(nil)
	f.must(err)
	t.Cleanup(f.instance.Release)
	t.Cleanup(f.Clear)
	return f
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) path(file int) string {
	return filepath.Join(f.dir, "t", fmt.Sprint(file, ".parquet"))
}

func (f *fixture) write(file int, query string) {
	f.Helper()
	f.must(sample.WriteFile(f.Context(), f.writer, f.path(file), query))
	time.Sleep(60 * time.Millisecond) // A file that is seen within a clock tick of its writing has no lasting identity.
}

func (f *fixture) request(columns ...int) scan.Request {
	f.Helper()
	snapshot, err := f.tables.Snapshot(f.Context(), "public", "t")
	f.must(err)
	return scan.Request{Snapshot: snapshot, Pieces: snapshot.Pieces, Columns: columns, Ordinal: true}
}

func (f *fixture) use(request scan.Request) {
	for range hotAfter {
		reader := f.Open(f.instance)
		reader.Relation(request, true)
		reader.Close()
	}
}

func (f *fixture) heat(request scan.Request) {
	f.Helper()
	for f.use(request); f.HasWork(); {
		f.must(f.LoadNext(f.Context()))
	}
}

// coldRows checks that the store gives the rows of the files, and counts those that it reads from them.
func (f *fixture) coldRows(request scan.Request) (rows int64) {
	f.Helper()
	reader := f.Open(f.instance)
	defer reader.Close()
	sql, cold := reader.Relation(request, false)
	digest := func(relation string) string {
		batch, err := f.instance.Collect(f.Context(), engine.Statement{SQL: "SELECT count(*) || ' ' || sum(hash(t::VARCHAR)) FROM (" + relation + ") t"})
		f.must(err)
		return batch.Columns[0].Text(0)
	}
	if got, want := digest(sql), digest(scan.Relation(request)); got != want {
		f.Errorf("columns %v sum up to %s, not %s", request.Columns, got, want)
	}
	for _, piece := range cold.Pieces {
		if parts, isCut := cold.Parts[piece]; isCut {
			rows += catalog.RowsOf(parts)
		} else {
			rows += piece.Rows
		}
	}
	return rows
}

func TestColumnsAreAddedToTheTableThatIsThere(t *testing.T) {
	f := newFixture(t, 1<<30)
	const rows = `SELECT i, CASE WHEN i %% 7 > 0 THEN COLUMNS(* EXCLUDE i) END FROM (SELECT i, i %% 2 = 0 AS a, i::SMALLINT AS b, i::INTEGER AS c, i / 3 AS d, (i / 7)::FLOAT AS e,
		DATE '2000-01-01' + i::INT AS f, TIME '00:00' + to_seconds(i) AS g, make_timestamp(i * 999) AS h, to_timestamp(i) AS j, to_days(i::INT) AS k, md5(i::TEXT)::UUID AS l,
		repeat('é', i %% 20) AS m, unhex(md5(i::TEXT)) AS n, (i %% 999 * -0.1)::DECIMAL(4, 1) AS o, (i * 0.001)::DECIMAL(9, 3) AS p, (0.999999999999999999 - i * 0.000000001)::DECIMAL(18, 18) AS q,
		(9999999999999999999999999999.9999999999 - i)::DECIMAL(38, 10) AS r, hash(i) AS s, {x: i} AS t FROM range(%d, %d) t(i))`
	for file := range 4 {
		f.write(file, fmt.Sprintf(rows, file*3000, file*3000+2500))
	}
	f.write(4, "SELECT 7::BIGINT AS i")
	f.heat(f.request(0))
	// A piece that has gone leaves rows that get no values.
	f.must(os.Remove(f.path(1)))
	const scalars = 20
	for column := 1; column < scalars; column++ {
		request := f.request(0, column)
		f.heat(request)
		if cold := f.coldRows(request); cold > 0 || f.made > 1 {
			t.Fatalf("with a column of %s, %d rows are cold, and %d tables have been made", request.Snapshot.Table.Columns[column].Type.Storage(), cold, f.made)
		}
	}
	f.write(5, "SELECT *, [i] AS list FROM ("+fmt.Sprintf(rows, 0, 10)+")")
	f.heat(f.request(0))
	all := f.request(tree.Indexes(scalars + 1)...)
	if f.heat(all); f.coldRows(all) > 0 {
		t.Error("a table that needs a list is not loaded anew")
	}
}

func TestAnAdditionThatIsAlwaysInterruptedGivesWay(t *testing.T) {
	f := newFixture(t, 1<<30)
	f.write(0, "SELECT i, i::TEXT AS s FROM range(5000) t(i)")
	f.heat(f.request(0))
	f.use(f.request(1))
	interrupted, cancel := context.WithCancel(t.Context())
	cancel()
	for f.made == 1 {
		f.must(f.LoadNext(interrupted))
		if f.coldRows(f.request(0)) > 0 {
			t.Fatal("the first column is no longer hot")
		}
	}
	if f.heat(f.request(1)); f.coldRows(f.request(0, 1)) > 0 {
		t.Error("the second column is not hot")
	}
}

func TestALargeFileIsLoadedInParts(t *testing.T) {
	const rows, firstBatch = 1_300_000, 5 * rowGroup
	for budget, want := range map[int64]int64{1 << 30: 0, 8 << 20: rows - firstBatch} {
		f := newFixture(t, budget)
		f.write(0, fmt.Sprintf("SELECT i, (i %% 100)::SMALLINT AS small FROM range(%d) t(i)", rows))
		whole := f.request(0)
		if f.heat(whole); f.coldRows(whole) != want {
			t.Errorf("within %d bytes, %d rows are cold", budget, f.coldRows(whole))
		}
		piece, some := whole.Pieces[0], f.request(0, 1)
		f.heat(some)
		some.Pieces = []*catalog.Piece{piece.Part(10, 20), piece.Part(firstBatch-5, 10)}
		if cold := f.coldRows(some); want == 0 && cold > 0 {
			t.Errorf("%d rows of two partial pieces are cold", cold)
		}
		some.Pieces, some.Parts = whole.Pieces, map[*catalog.Piece][]*catalog.Piece{piece: some.Pieces}
		if cold := f.coldRows(some); want == 0 && (cold > 0 || f.made > 1) {
			t.Errorf("%d rows of two parts are cold, and %d tables have been made", cold, f.made)
		}
	}
}

func TestTextWithFewValuesIsCountedAsCodes(t *testing.T) {
	f := newFixture(t, 1<<30)
	f.write(0, fmt.Sprintf("SELECT repeat('x', 50) || i %% 9 AS few, i::TEXT AS many FROM range(%d) t(i)", 2*rowGroup))
	f.heat(f.request(0, 1))
	d := f.Store.tables[catalog.Name{Schema: "public", Name: "t"}].serving
	if bytes := d.columns[0].bytes; bytes > 5*d.rows || f.wordsOf(d, 0) == nil || f.wordsOf(d, 1) != nil {
		t.Errorf("it takes %d bytes, and the dictionaries are %v and %v", bytes, f.wordsOf(d, 0) != nil, f.wordsOf(d, 1) != nil)
	}
}
