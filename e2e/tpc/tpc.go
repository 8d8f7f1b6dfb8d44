// Package tpc makes the TPC-H and TPC-DS data and queries, from the extensions linked into DuckDB.
package tpc

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"splitql-proxy/internal/duck"
	"splitql-proxy/internal/sample"
	"splitql-proxy/internal/vector"
)

// Suite is one of the two benchmarks.
type Suite struct {
	Name      string
	generator string
	// large lists the tables that are written as many files.
	large map[string]bool
}

// The suites.
var (
	H = Suite{Name: "tpch", generator: "dbgen", large: map[string]bool{
		"lineitem": true, "orders": true, "partsupp": true, "part": true, "customer": true,
	}}
	DS = Suite{Name: "tpcds", generator: "dsdgen", large: map[string]bool{
		"store_sales": true, "store_returns": true, "catalog_sales": true, "catalog_returns": true,
		"web_sales": true, "web_returns": true, "inventory": true,
	}}
)

// Query is a query that both PostgreSQL and DuckDB accept.
type Query struct {
	Number int
	SQL    string
}

// Queries returns the suite's queries in order.
func (s Suite) Queries(ctx context.Context) (queries []Query, err error) {
	err = withDuckDB(func(_ *duck.DB, conn *duck.Conn) error {
		rows, err := conn.Collect(ctx, "SELECT query FROM "+s.Name+"_queries() ORDER BY query_nr")
		for row := 0; err == nil && row < rows.Len; row++ {
			queries = append(queries, Query{Number: row + 1, SQL: string(rows.Columns[0].Bytes(row))})
		}
		return err
	})
	return queries, err
}

// Write makes a sub-folder of dir for each table. A large table is cut, in the generator's order,
// into the given number of files.
func (s Suite) Write(ctx context.Context, dir string, scale float64, files int) error {
	scratch, err := os.MkdirTemp("", "splitql-tpc-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	return withDuckDB(func(db *duck.DB, conn *duck.Conn) error {
		if err := conn.Exec(ctx, fmt.Sprintf("SET temp_directory = %s; CALL %s(sf = %g)", vector.Quote(scratch), s.generator, scale)); err != nil {
			return err
		}
		tables, err := conn.Collect(ctx, "SELECT table_name, estimated_size FROM duckdb_tables()")
		for row := 0; err == nil && row < tables.Len; row++ {
			name, parts := tables.Columns[0].Text(row), 1
			if s.large[name] {
				parts = files
			}
			err = writeTable(ctx, db, filepath.Join(dir, name), vector.Values[int64](&tables.Columns[1])[row], parts)
		}
		return err
	})
}

func writeTable(ctx context.Context, db *duck.DB, dir string, rows int64, parts int) error {
	for part := range int64(parts) {
		query := fmt.Sprintf("FROM %s WHERE rowid >= %d", filepath.Base(dir), rows*part/int64(parts))
		if part+1 < int64(parts) {
			query += " AND rowid < " + strconv.FormatInt(rows*(part+1)/int64(parts), 10)
		}
		if err := sample.WriteFile(ctx, db, filepath.Join(dir, fmt.Sprintf("%03d.parquet", part)), query); err != nil {
			return err
		}
	}
	return nil
}

func withDuckDB(use func(*duck.DB, *duck.Conn) error) error {
	db, err := duck.Open(nil)
	if err != nil {
		return err
	}
	defer db.Close()
	conn, err := db.Connect()
	if err != nil {
		return err
	}
	defer conn.Close()
	return use(db, conn)
}
