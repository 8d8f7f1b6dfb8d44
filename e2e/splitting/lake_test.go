package splitting

import (
	"fmt"
	"path/filepath"
	"testing"

	"splitql-proxy/e2e/harness"
)

// factRows returns rows with the ids [from, to): with ties, and perhaps NULLs, NaN and columns that are constant.
// The floats are quarters, so that their sums are the same in any order.
func (g generator) factRows(from, to int) string {
	draw := func(n int) string { return fmt.Sprintf("(hash(i, %d) %% %d)::INT", g.IntN(1000), n) }
	sometimes := func(e string) string {
		return g.pick(e, e, e, "CASE WHEN "+draw(4)+" > 0 THEN "+e+" END", "CASE WHEN "+draw(4)+" > 0 THEN "+e+" END", "CASE WHEN i < 0 THEN "+e+" END")
	}
	return fmt.Sprintf(`SELECT i AS id, (i %% 450 // 4)::INT AS ord, %s AS k, %s AS n, %s AS d, %s AS f, %s AS s, %s AS b, %s AS ts, timezone('UTC', ts) AS tz, ts::DATE AS day,
		(n::DECIMAL(28,6) * 98765432109876 + d * 0.0001)::DECIMAL(28,6) AS wide, CASE WHEN n %% 3 = 0 THEN 'n/a' ELSE n::TEXT END AS code
		FROM range(%d, %d) t(i)`,
		sometimes(g.pick(draw(5), draw(5), fmt.Sprint(g.IntN(5)))), sometimes(draw(200)+" - 70"), sometimes("("+draw(2000)+" * 0.25 - 100)::DECIMAL(9,2)"),
		sometimes(g.pick(draw(40)+" / 4", "CASE WHEN "+draw(9)+" = 0 THEN 'NaN' ELSE "+draw(40)+" / 4 END")),
		sometimes(g.pick("['a', 'ab', 'b', 'é', '']["+draw(5)+" + 1]", "'ab' || i // 20", "'b'")), sometimes(draw(2)+" = 0"),
		g.pick("TIMESTAMP '2025-10-28' + to_minutes(i * 50)", "TIMESTAMP '2025-10-28' + to_minutes(i * 50)", sometimes("TIMESTAMP '2025-10-28' + to_minutes(i * 50)")), from, to)
}

const factIDs = 400

// layout is how a table's rows are spread over files.
type layout string

const (
	// manyFiles are of random sizes, some empty and some overlapping.
	manyFiles layout = "many files"
	oneFile   layout = "one file"
	noRows    layout = "no rows"
)

// layouts has those of the tables t and u, for successive lakes.
var layouts = [][2]layout{
	{manyFiles, manyFiles}, {manyFiles, oneFile}, {manyFiles, noRows}, {oneFile, manyFiles}, {noRows, manyFiles}, {manyFiles, manyFiles}, {manyFiles, manyFiles},
}

func (g generator) writeFacts(t *testing.T, dir string, ids int, spread layout) {
	switch spread {
	case oneFile:
		harness.WriteParquet(t, filepath.Join(dir, "000.parquet"), g.factRows(0, ids))
	case noRows:
		harness.WriteParquet(t, filepath.Join(dir, "000.parquet"), g.factRows(0, 0))
	case manyFiles:
		for file, from := 0, 0; from < ids; file++ {
			to := from + []int{0, 1, 8, 28, 28, 60}[g.IntN(6)]
			harness.WriteParquet(t, filepath.Join(dir, fmt.Sprintf("%03d.parquet", file)), g.factRows(from, to))
			from = to
		}
		if g.IntN(3) == 0 {
			harness.WriteParquet(t, filepath.Join(dir, "late.parquet"), g.factRows(470, 479))
		}
	}
}

func (g generator) dimension() string {
	return fmt.Sprintf("SELECT nullif(i %% 6, 3)::INT AS key, 'g' || (i + %d) %% 3 AS label, i * 45 AS pick FROM range(8) t(i)", g.IntN(3))
}

// lake writes the fact tables t and u in the nth of the layouts, and the small table dim.
func (g generator) lake(t *testing.T, n int) string {
	dir, spreads := t.TempDir(), layouts[n%len(layouts)]
	g.writeFacts(t, filepath.Join(dir, "t"), factIDs, spreads[0])
	g.writeFacts(t, filepath.Join(dir, "u"), factIDs*3/4, spreads[1])
	harness.WriteParquet(t, filepath.Join(dir, "dim", "0.parquet"), g.dimension())
	return dir
}
