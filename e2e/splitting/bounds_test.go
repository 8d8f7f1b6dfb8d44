package splitting

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"splitql-proxy/e2e/harness"
)

// The columns of sales. Each is NULL in some rows.
var salesColumns = map[string]string{
	"n": "(i % 13 + 1)::INTEGER", "signed": "(i % 41 - 20)::INTEGER", "size": "i * 7919 % 5000000", "near": "(2147483647 - i % 5)::INTEGER",
	"wide": "(i - 30000) * 300000000000007", "shop": "(i % 50)::INTEGER",
	"price": "((i * 31 % 4000 + 1) * 0.05)::DECIMAL(10, 2)", "balance": "((i * 17 % 3001 - 1500) * 0.125)::DECIMAL(12, 3)",
	"x": "1 + i % 997 / 7", "zeroed": "i % 11 / 3", "swing": "(i % 201 - 100) / 8", "r": "(1 + i % 89 / 3)::FLOAT",
	"tiny": "[0, 5e-324, 1][1 + i % 3]::DOUBLE", "vast": "[1, 1e308][1 + i % 2]::DOUBLE",
	"ts": "TIMESTAMP '2023-12-25' + to_microseconds(i * 100000007)", "old": "TIMESTAMP '1969-12-20' + to_microseconds(i * 50000003)",
	"endless": "[TIMESTAMP '0044-03-15 (BC) 11:00', '2024-02-29 23:59:59.999999', 'infinity', '-infinity'][1 + i % 4]",
	"day":     "DATE '2024-01-25' + (i % 40)::INTEGER", "kind": "['view', 'cart', 'n/a'][1 + i % 3]",
	"url": "'https://shop.example/' || ['a', 'b'][1 + i % 2] || '/' || i % 97", "code": "CASE WHEN i % 3 = 2 THEN 'none' ELSE (i % 20)::TEXT END",
}

func writeSales(t *testing.T) string {
	const files, rows = 3, 20_000
	dir, list := t.TempDir(), []string{"i AS id"}
	for _, name := range slices.Sorted(maps.Keys(salesColumns)) {
		list = append(list, fmt.Sprintf("CASE WHEN hash(i, '%s') %% 19 > 0 THEN %s END AS %[1]s", name, salesColumns[name]))
	}
	for file := range files {
		harness.WriteParquet(t, filepath.Join(dir, "sales", fmt.Sprint(file, ".parquet")),
			fmt.Sprintf("SELECT %s FROM range(%d, %d) t(i)", strings.Join(list, ", "), file*rows, (file+1)*rows))
	}
	// Shop 7 is missing, and shop 8 is there twice.
	harness.WriteParquet(t, filepath.Join(dir, "shops", "0.parquet"),
		"SELECT (CASE i WHEN 7 THEN 8 ELSE i END)::INTEGER AS shop, 'region ' || i % 4 AS region, 'shop ' || i AS name, (i * 0.25)::DECIMAL(6, 2) AS fee FROM range(50) t(i)")
	// This writer gives bounds beside a NaN, as DuckDB's does not.
	type reading struct {
		X float64 `parquet:"x"`
	}
	readings := filepath.Join(dir, "readings")
	if err := errors.Join(os.Mkdir(readings, 0o750), parquet.WriteFile(filepath.Join(readings, "0.parquet"), []reading{{2}, {math.NaN()}, {9}})); err != nil {
		t.Fatal(err)
	}
	return dir
}

// Each line of testdata/bounds.sql is a query. A line of + or - and a pass says that the pass must, or must not, change those after it.
func TestPassesThatGoByBounds(t *testing.T) {
	text, err := os.ReadFile("../testdata/bounds.sql")
	if err != nil {
		t.Fatal(err)
	}
	dir := writeSales(t)
	postgres := harness.Postgres(t).Connect(t)
	postgres.LoadLake(t, dir)
	proxy := harness.Start(t, dir)
	whole, split := proxy.Connect(t, "splitql.split = off", "splitql.cache = off"), proxy.Connect(t, "splitql.split = always", "splitql.cache = off")
	var pass string
	var fires bool
	for sql := range strings.Lines(string(text)) {
		if sql = strings.TrimSpace(sql); sql == "" {
			continue
		}
		if demand, ok := strings.CutPrefix(sql, "-- "); ok {
			pass, fires = demand[2:], demand[0] == '+'
			continue
		}
		if plan := whole.Must(t, "EXPLAIN (VERBOSE, FORMAT JSON) "+sql); strings.Contains(string(plan.Rows[0][0]), pass) != fires {
			t.Errorf("%q fired: %v\n%s", pass, !fires, sql)
		}
		want := postgres.Query(t, harness.Text, sql)
		for _, conn := range []*harness.Conn{whole, split} {
			if diff := harness.DiffQuery(sql, conn.Query(t, harness.Text, sql), want); diff != "" {
				t.Errorf("%s\n%s", sql, diff)
			}
		}
	}
}
