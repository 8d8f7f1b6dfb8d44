package regress

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	pg "github.com/pganalyze/pg_query_go/v6"

	"splitql-proxy/e2e/harness"
	"splitql-proxy/internal/vector"
)

const (
	// maxRows is how much of a table is copied.
	maxRows       = 10000
	filesPerTable = 3
)

// mirror is a database with the same rows as the proxy has, and nothing else of the script's: no
// indexes, rules or functions. Each state of a table has a schema of its own, on both sides.
type mirror struct {
	*harness.Conn
	dir    string
	config strings.Builder
	// current gives the schema of each table that was copied since the last change.
	current map[string]string
	made    map[string]bool
}

func newMirror(conn *harness.Conn, dir string) *mirror {
	return &mirror{Conn: conn, dir: dir, current: map[string]string{}, made: map[string]bool{}}
}

// forget notes that any table may have changed.
func (m *mirror) forget() { clear(m.current) }

func searchPath(schemas []string) string {
	return "search_path = " + strings.Join(append([]string{"public"}, schemas...), ", ")
}

// reversed names the schemas that have the same rows in the opposite order.
func reversed(schemas []string) (names []string) {
	for _, schema := range schemas {
		names = append(names, schema+"_reversed")
	}
	return names
}

func (m *mirror) ask(t *testing.T, schemas []string, sql string) harness.Result {
	m.Must(t, "SET "+searchPath(schemas))
	return m.Query(t, harness.Text, sql)
}

var rangeVar = regexp.MustCompile(`("schemaname":"[^"]*",)?"relname":("(?:[^"\\]|\\.)*")`)

// copyTables copies the tables and views that a query names, and returns their schemas. It fails if
// one cannot be read, or is named with its own schema.
func (m *mirror) copyTables(t *testing.T, player *harness.Conn, sql string) (schemas []string, ok bool) {
	tree, _ := pg.ParseToJSON(sql) // A query that does not parse names no table.
	for _, match := range rangeVar.FindAllStringSubmatch(tree, -1) {
		name, err := strconv.Unquote(match[2])
		if err != nil || match[1] != "" {
			return nil, false
		}
		if _, copied := m.current[name]; !copied {
			if m.current[name], ok = m.copyTable(t, player, name); !ok {
				delete(m.current, name)
				return nil, false
			}
		}
		if schema := m.current[name]; schema != "" && !slices.Contains(schemas, schema) {
			schemas = append(schemas, schema)
		}
	}
	return schemas, true
}

// column is a column of a copy.
type column struct{ name, sqlType string }

// describe lists a table's columns. Those of types that the proxy lacks become text.
const describe = `SELECT quote_ident(attname), CASE WHEN ltrim(b.typname, '_') = ANY ('{bool,int2,int4,int8,float4,float8,numeric,oid,text,varchar,bpchar,
		name,char,date,time,timetz,timestamp,timestamptz,interval,bytea,uuid,money,inet,cidr,json,jsonb,jsonpath}') AND b.oid < 10000
		THEN format_type(b.oid, greatest(atttypmod, t.typtypmod)) ELSE 'text' END
	FROM pg_attribute JOIN pg_type t ON t.oid = atttypid JOIN pg_type b ON b.oid = coalesce(nullif(t.typbasetype, 0), t.oid)
	WHERE attrelid = to_regclass($1) AND attnum > 0 AND NOT attisdropped ORDER BY attnum`

// copyTable returns no schema if there is no such table, as for the name of a CTE.
func (m *mirror) copyTable(t *testing.T, player *harness.Conn, name string) (schema string, ok bool) {
	var columns []column
	var values, definitions []string
	quoted := vector.QuoteName(name)
	for _, row := range player.Must(t, describe, quoted).Rows {
		c := column{string(row[0]), string(row[1])}
		columns, values, definitions = append(columns, c), append(values, c.name+"::"+c.sqlType), append(definitions, c.name+" "+c.sqlType)
	}
	if columns == nil {
		return "", true
	}
	result := player.Query(t, harness.Binary, fmt.Sprintf("SELECT %s FROM %s LIMIT %d", strings.Join(values, ", "), quoted, maxRows))
	if result.Err != nil {
		return "", false
	}
	definition := fmt.Sprintf("%s (%s)", quoted, strings.Join(definitions, ", "))
	digest := sha256.Sum256(append(copyData(result.Rows), definition...))
	if schema = fmt.Sprintf("s%x", digest[:6]); m.made[schema] {
		return schema, true
	}
	m.made[schema] = true
	for _, s := range []string{schema, reversed([]string{schema})[0]} {
		m.Must(t, "CREATE SCHEMA "+s+" CREATE TABLE "+definition)
		if _, err := m.CopyFrom(t.Context(), bytes.NewReader(copyData(result.Rows)), "COPY "+s+"."+quoted+" FROM STDIN (FORMAT binary)"); err != nil {
			t.Fatalf("copying %s: %v", name, err)
		}
		m.Must(t, "ANALYZE "+s+"."+quoted)
		slices.Reverse(result.Rows)
	}
	m.export(t, schema, name, columns, len(result.Rows))
	return schema, true
}

// copyData writes rows in COPY's binary format, which no setting changes.
func copyData(rows [][][]byte) []byte {
	const header, minusOne = "PGCOPY\n\xff\r\n\x00" + "\x00\x00\x00\x00\x00\x00\x00\x00", "\xff\xff\xff\xff"
	data := []byte(header)
	for _, row := range rows {
		data = binary.BigEndian.AppendUint16(data, uint16(len(row)))
		for _, cell := range row {
			if cell == nil {
				data = append(data, minusOne...)
			} else {
				data = append(binary.BigEndian.AppendUint32(data, uint32(len(cell))), cell...)
			}
		}
	}
	return append(data, minusOne[:2]...)
}

var (
	// inParquet matches the types that Parquet has, by names that DuckDB shares.
	inParquet = regexp.MustCompile(`^(boolean|smallint|integer|bigint|real|double precision|text|uuid)$`)
	// mostlyInParquet matches those that it has for ordinary values: not NaN, infinity or BC years.
	mostlyInParquet = regexp.MustCompile(`^(date|timestamp with(out)? time zone|numeric\([12]?\d,\d\))$`)
)

func (m *mirror) fitsParquet(t *testing.T, table string, c column) bool {
	return inParquet.MatchString(c.sqlType) || mostlyInParquet.MatchString(c.sqlType) &&
		m.Must(t, fmt.Sprintf(`SELECT count(*) FROM %s WHERE %s::text !~ '^-?\d{1,4}([-.][-+ :.\d]*)?$'`, table, c.name)).String() == "0"
}

// export writes a table as Parquet files. Columns that Parquet cannot hold are written as text, under a view that casts them back.
func (m *mirror) export(t *testing.T, schema, name string, columns []column, rows int) {
	m.Must(t, "SET TimeZone = UTC")
	table, needsView := schema+"."+vector.QuoteName(name), false
	fields := []string{"'file': 'INTEGER'"}
	var stored, shown []string
	for i, c := range columns {
		duckType, value := c.sqlType, c.name
		if !m.fitsParquet(t, table, c) {
			duckType, value, needsView = "VARCHAR", fmt.Sprintf("%s::%s AS %[1]s", c.name, c.sqlType), true
		}
		fields = append(fields, fmt.Sprintf("'c%d': 'VARCHAR'", i))
		stored, shown = append(stored, fmt.Sprintf("c%d::%s AS %s", i, duckType, c.name)), append(shown, value)
	}
	var csv bytes.Buffer
	numbered := fmt.Sprintf("SELECT (row_number() OVER () - 1) * %d / %d, * FROM %s", filesPerTable, max(rows, 1), table)
	path := filepath.Join(t.TempDir(), "rows.csv")
	if _, err := m.CopyTo(t.Context(), &csv, "COPY ("+numbered+") TO STDOUT (FORMAT csv, FORCE_QUOTE *)"); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, csv.Bytes(), 0o600); err != nil {
		t.Fatal(err)
	}
	source := fmt.Sprintf(`read_csv(%s, auto_detect = false, header = false, quote = '"', escape = '"', new_line = '\n', allow_quoted_nulls = false,
		max_line_size = %d, columns = {%s})`, vector.Quote(path), csv.Len()+1024, strings.Join(fields, ", "))
	folder := filepath.Join(m.dir, schema)
	for file := range filesPerTable {
		harness.WriteParquet(t, filepath.Join(folder, fmt.Sprint(file, ".parquet")), fmt.Sprintf("SELECT %s FROM %s WHERE file = %d", strings.Join(stored, ", "), source, file))
	}
	if needsView {
		fmt.Fprintf(&m.config, "[[views]]\nschema = %q\nname = %q\nsql = %q\n", schema, name, "SELECT "+strings.Join(shown, ", ")+" FROM stored")
		name = "stored"
	}
	fmt.Fprintf(&m.config, "[[tables]]\nschema = %q\nname = %q\npath = %q\n", schema, name, folder)
}
