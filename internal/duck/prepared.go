package duck

import (
	"context"
	"slices"

	api "github.com/duckdb/duckdb-go-bindings"
)

// prepared is a statement that a connection keeps. DuckDB plans it anew for each run, so it holds only the parsed text.
type prepared struct {
	sql       string
	statement api.PreparedStatement
}

// MaxPreparedSQL is the length of the longest statement for QueryPrepared, and maxPrepared how many a connection keeps.
const MaxPreparedSQL, maxPrepared = 8 << 10, 32

// QueryPrepared is Query for a text that is likely to come again, since parsing is a third of a small statement's time.
func (c *Conn) QueryPrepared(ctx context.Context, sql string) (*Rows, error) {
	return c.open(ctx, sql, (*Rows).streamPrepared)
}

func (r *Rows) streamPrepared(c *Conn, sql string) error {
	var statement api.PreparedStatement
	if i := slices.IndexFunc(c.prepared, func(p prepared) bool { return p.sql == sql }); i >= 0 {
		statement = c.prepared[i].statement
		c.prepared = slices.Delete(c.prepared, i, i+1)
	} else if api.Prepare(c.handle, sql, &statement) == api.StateError {
		r.statement = statement
		return failure(r.ctx, api.PrepareError(statement))
	}
	c.prepared = append(c.prepared, prepared{sql, statement})
	c.forgetAllBut(maxPrepared)
	return r.execute(statement)
}

func (c *Conn) forgetAllBut(latest int) {
	for len(c.prepared) > latest {
		statement := c.prepared[0].statement
		c.prepared = slices.Delete(c.prepared, 0, 1)
		api.DestroyPrepare(&statement)
	}
}
