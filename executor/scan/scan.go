// Package scan turns a table's pieces into a DuckDB relation. It is the only code that knows how
// files map to columns, and serves split and unsplit plans alike.
package scan

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"splitql-proxy/catalog"
	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/internal/vector"
)

// Request says what to read.
type Request struct {
	Snapshot *catalog.Snapshot
	// Pieces are any of the snapshot's, or Partial copies of them. With none the relation is empty.
	Pieces []*catalog.Piece
	// Columns are positions in the table. The i-th is named c<i> and has its type's storage.
	Columns []int
	// Ordinal adds a last column, piece, which is the INTEGER position in Pieces of a row's piece.
	Ordinal bool
	// Constant, if not nil, marks the Columns that the caller has proved to have one value in each
	// piece. They are taken from Bounds.Min and not read.
	Constant []bool
}

// Relation returns a SELECT. If no column is asked for, it has one that means nothing.
func Relation(r Request) string {
	if len(r.Pieces) == 0 {
		return r.empty()
	}
	var sql strings.Builder
	for first := 0; first < len(r.Pieces); {
		if first > 0 {
			sql.WriteString(" UNION ALL ")
		}
		end := r.endOfRun(first)
		r.writeRun(&sql, first, r.Pieces[first:end])
		first = end
	}
	return sql.String()
}

// maxRun bounds the constants that give a value for each file, which DuckDB copies for every chunk.
const maxRun = 8192

// endOfRun finds the pieces from first on that one read_parquet call can serve. A partial piece
// stands alone, since only a plain range of row numbers skips row groups.
func (r *Request) endOfRun(first int) int {
	end := first + 1
	for end < len(r.Pieces) && end-first < maxRun && !r.Pieces[first].Partial && !r.Pieces[end].Partial {
		end++
	}
	return end
}

func (r *Request) columnType(i int) pgtypes.Type {
	return r.Snapshot.Table.Columns[r.Columns[i]].Type
}

func (r *Request) empty() string {
	values := make([]string, len(r.Columns))
	for i := range r.Columns {
		values[i] = "NULL::" + r.columnType(i).Storage().String()
	}
	return r.selectList(values, "0") + " WHERE false"
}

func (r *Request) selectList(values []string, ordinal string) string {
	for i := range values {
		values[i] += " AS c" + strconv.Itoa(i)
	}
	if r.Ordinal {
		values = append(values, ordinal+" AS piece")
	}
	if len(values) == 0 {
		return "SELECT true AS present"
	}
	return "SELECT " + strings.Join(values, ", ")
}

func (r *Request) writeRun(sql *strings.Builder, first int, pieces []*catalog.Piece) {
	read := reader{snapshot: r.Snapshot}
	values := make([]string, len(r.Columns))
	for i, column := range r.Columns {
		switch origin := r.Snapshot.Origins[column]; {
		case !origin.Stored, r.Constant != nil && r.Constant[i]:
			values[i] = perFile(r.Snapshot, column, pieces, everyPiece)
		case origin.Partition:
			values[i] = fmt.Sprintf("coalesce(%s, %s)", read.column(column), perFile(r.Snapshot, column, pieces, withoutNulls))
		default:
			values[i] = read.column(column)
		}
	}
	ordinal := "file_index::INTEGER"
	if first > 0 {
		ordinal += " + " + strconv.Itoa(first)
	}
	sql.WriteString(r.selectList(values, ordinal))
	sql.WriteString(" FROM ")
	read.writeCall(sql, pieces)
	if p := pieces[0]; p.Partial {
		fmt.Fprintf(sql, " WHERE file_row_number >= %d AND file_row_number < %d", p.FirstRow, p.FirstRow+p.Rows)
	}
}

// reader gathers the columns of one read_parquet call.
type reader struct {
	snapshot *catalog.Snapshot
	columns  []int
}

// column returns the expression for a column that files store.
func (r *reader) column(column int) string {
	if !slices.Contains(r.columns, column) {
		r.columns = append(r.columns, column)
	}
	name := "f" + strconv.Itoa(column)
	switch r.snapshot.Table.Columns[column].Type.OID {
	case pgtypes.JSONB:
		return "pg_jsonb_lenient(" + name + "::VARCHAR)"
	case jsonbArray:
		return "list_transform(" + name + ", lambda element: pg_jsonb_lenient(element::VARCHAR))"
	}
	return name
}

var jsonbArray = pgtypes.Of(pgtypes.JSONB).Array().OID

// writeCall has DuckDB match each file's columns by name, cast them, and fill those it lacks with NULL.
// Under generated names, no column can hide file_index or file_row_number.
func (r *reader) writeCall(sql *strings.Builder, pieces []*catalog.Piece) {
	sql.WriteString("read_parquet(")
	writeFiles(sql, pieces)
	sql.WriteString(", hive_partitioning = false, schema = MAP {")
	if len(r.columns) == 0 {
		sql.WriteString("'': {name: 'unused', type: 'VARCHAR', default_value: NULL}")
	}
	floats := false
	for i, column := range r.columns {
		if i > 0 {
			sql.WriteString(", ")
		}
		t := r.snapshot.Table.Columns[column].Type
		floats = floats || t.OID == pgtypes.Float4 || t.OID == pgtypes.Float8
		fmt.Fprintf(sql, "%s: {name: 'f%d', type: '%s', default_value: NULL}", vector.Quote(r.snapshot.Origins[column].Field), column, readType(t))
	}
	sql.WriteString("}")
	if floats {
		sql.WriteString(", can_have_nan = true") // or row groups are skipped by bounds that leave NaN out
	}
	sql.WriteString(")")
}

// readType has nested values cast file by file, so their shapes need not agree.
func readType(t pgtypes.Type) string {
	switch t.OID {
	case pgtypes.JSONB:
		return "JSON"
	case jsonbArray:
		return "JSON[]"
	}
	return t.Storage().String()
}

// fewFiles is the length up to which a list is parsed faster than one string is split.
const fewFiles = 8

// separator is in no resolved path.
const separator = "/../"

// writeFiles names files by structs, which unlike strings are never taken for globs.
func writeFiles(sql *strings.Builder, pieces []*catalog.Piece) {
	names := make([]string, len(pieces))
	for i, piece := range pieces {
		names[i] = piece.Location
	}
	if len(names) > fewFiles {
		fmt.Fprintf(sql, "list_transform(string_split(%s, '%s'), lambda name: {filename: name})", vector.Quote(strings.Join(names, separator)), separator)
		return
	}
	for i, name := range names {
		names[i] = "{filename: " + vector.Quote(name) + "}"
	}
	sql.WriteString("[" + strings.Join(names, ", ") + "]")
}
