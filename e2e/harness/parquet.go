package harness

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"splitql-proxy/internal/duck"
	"splitql-proxy/internal/vector"
)

var duckDB = sync.OnceValues(func() (*duck.DB, error) { return duck.Open(nil) })

// Duck runs a statement on a plain DuckDB and returns its rows.
func Duck(t testing.TB, sql string) *vector.Batch {
	t.Helper()
	db, err := duckDB()
	if err != nil {
		t.Fatal(err)
	}
	conn, err := db.Connect()
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	rows, err := conn.Collect(t.Context(), sql)
	if err != nil {
		t.Fatalf("%s: %v", sql, err)
	}
	return rows
}

// WriteParquet writes the result of a DuckDB query to a file, making its folders.
func WriteParquet(t testing.TB, path, query string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		t.Fatal(err)
	}
	Duck(t, fmt.Sprintf("COPY (%s) TO %s (FORMAT parquet)", query, vector.Quote(path)))
}

// postgresNames respells the DuckDB types that PostgreSQL knows by another name.
var postgresNames = strings.NewReplacer("VARCHAR", "text", "DOUBLE", "float8", "FLOAT", "float4", "TINYINT", "int2", "BLOB", "bytea")

// CreateExtensions gives a PostgreSQL database the extensions of which the proxy has parts built in.
func (c *Conn) CreateExtensions(t testing.TB) {
	for _, extension := range []string{"fuzzystrmatch", "pg_trgm", "pgcrypto", "tablefunc", "unaccent"} {
		c.Must(t, "CREATE EXTENSION "+extension)
	}
}

// LoadLake copies each sub-folder of dir into a PostgreSQL table of the same name.
func (c *Conn) LoadLake(t testing.TB, dir string) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	if err != nil {
		t.Fatal(err)
	}
	for _, entry := range entries {
		if entry.IsDir() {
			c.LoadParquet(t, entry.Name(), filepath.Join(dir, entry.Name(), "**", "*.parquet"))
		}
	}
}

// LoadParquet copies the files that match a glob into a new PostgreSQL table. None of the proxy's
// code reads them. Columns may be of signed scalar types, or lists of those.
func (c *Conn) LoadParquet(t testing.TB, table, glob string) {
	t.Helper()
	source := fmt.Sprintf("read_parquet(%s, union_by_name = true)", vector.Quote(glob))
	described := Duck(t, "SELECT column_name, column_type FROM (DESCRIBE FROM "+source+")")
	var definitions, values []string
	for row := range described.Len {
		name, duckType := vector.QuoteName(described.Columns[0].Text(row)), described.Columns[1].Text(row)
		definitions = append(definitions, name+" "+postgresNames.Replace(duckType))
		values = append(values, postgresText(name, duckType))
	}
	c.Must(t, fmt.Sprintf("CREATE TABLE %s (%s)", vector.QuoteName(table), strings.Join(definitions, ", ")))

	path := filepath.Join(t.TempDir(), "rows.csv")
	Duck(t, fmt.Sprintf("COPY (SELECT %s FROM %s) TO %s (HEADER false, FORCE_QUOTE *)", strings.Join(values, ", "), source, vector.Quote(path)))
	file, err := os.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = file.Close() }()
	if _, err := c.CopyFrom(t.Context(), file, "COPY "+vector.QuoteName(table)+" FROM STDIN (FORMAT csv)"); err != nil {
		t.Fatalf("loading %s: %v", table, err)
	}
	c.Must(t, "ANALYZE "+vector.QuoteName(table))
}

// postgresText is the DuckDB expression that spells a value for PostgreSQL's input function.
func postgresText(value, duckType string) string {
	if element, ok := strings.CutSuffix(duckType, "[]"); ok {
		quoted := fmt.Sprintf(`'"' || replace(replace(%s, '\', '\\'), '"', '\"') || '"'`, postgresText("e", element))
		return fmt.Sprintf(`'{' || array_to_string(list_transform(%s, lambda e: coalesce(%s, 'NULL')), ',') || '}'`, value, quoted)
	}
	if duckType == "BLOB" {
		return `'\x' || hex(` + value + ")"
	}
	return "CAST(" + value + " AS VARCHAR)"
}
