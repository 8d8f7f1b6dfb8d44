// Package scan turns a table's pieces into a DuckDB relation. It is the only code that knows how
// files map to columns, and serves split and unsplit plans alike.
package scan

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"splitql-proxy/catalog"
	"splitql-proxy/internal/pgtypes"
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
}

// Fetch makes what the request's relation reads readable, until release is called.
func (r Request) Fetch(ctx context.Context) (release func(), err error) {
	if r.Snapshot.Fetch == nil || len(r.Pieces) == 0 {
		return func() {}, nil
	}
	return r.Snapshot.Fetch(ctx, r.Pieces, r.Columns)
}

// Relation returns a SELECT. If no column is asked for, it has one that means nothing.
func Relation(r Request) string {
	if len(r.Pieces) == 0 {
		return r.empty()
	}
	if r.Snapshot.Mappings != nil {
		return r.mappedRelation()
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
	read := newReader(r.Snapshot, pieces, r.Columns)
	ordinal := "file_index::INTEGER"
	if first > 0 {
		ordinal += " + " + strconv.Itoa(first)
	}
	sql.WriteString(r.selectList(r.values(read.places, read.column), ordinal))
	sql.WriteString(" FROM ")
	read.writeCall(sql)
	if p := pieces[0]; p.Partial {
		fmt.Fprintf(sql, " WHERE file_row_number >= %d AND file_row_number < %d", p.FirstRow, p.FirstRow+p.Rows)
	}
}

// values returns the columns' expressions for the pieces at the given places in the snapshot.
func (r *Request) values(places []int, stored func(column int) string) []string {
	values := make([]string, len(r.Columns))
	for i, column := range r.Columns {
		switch origin := r.Snapshot.Origins[column]; {
		case !origin.Stored:
			values[i] = perFile(r.Snapshot.Bounds(column), places, everyPiece)
		case origin.Partition:
			values[i] = fmt.Sprintf("coalesce(%s, %s)", stored(column), perFile(r.Snapshot.Bounds(column), places, withoutNulls))
		default:
			values[i] = stored(column)
		}
	}
	return values
}
