package duck

import (
	"context"

	api "github.com/duckdb/duckdb-go-bindings"

	"splitql-proxy/internal/vector"
)

// Rows is a streamed result. It occupies its connection until Close.
type Rows struct {
	Types []vector.Type

	ctx       context.Context
	stop      func()
	statement api.PreparedStatement
	result    api.Result
	chunk     api.DataChunk
	batch     vector.Batch
}

// Query starts one SELECT. Ending ctx interrupts it, here or in Next.
func (c *Conn) Query(ctx context.Context, sql string) (*Rows, error) {
	return c.open(ctx, sql, (*Rows).stream)
}

// QuerySmall is Query for a result that is known to be small. DuckDB holds it whole, outside its
// memory limit, but plans the statement once and not twice.
func (c *Conn) QuerySmall(ctx context.Context, sql string) (*Rows, error) {
	return c.open(ctx, sql, (*Rows).materialise)
}

func (c *Conn) open(ctx context.Context, sql string, start func(*Rows, *Conn, string) error) (*Rows, error) {
	r := &Rows{ctx: ctx, stop: c.interruptOn(ctx)}
	err := start(r, c, sql)
	if err == nil {
		err = r.describe()
	}
	if err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

func (r *Rows) materialise(c *Conn, sql string) error {
	var result api.Result
	state := api.Query(c.handle, sql, &result)
	return r.take(result, state)
}

func (r *Rows) stream(c *Conn, sql string) error {
	var statement api.PreparedStatement
	// Only a prepared statement can stream, and DuckDB plans one that reads files again when it
	// runs. Passed as a parameter, the query is planned once. It also cannot be anything but one SELECT.
	state := api.Prepare(c.handle, "FROM query($1)", &statement)
	if r.statement = statement; state != api.StateError {
		state = api.BindVarcharLength(statement, 1, sql, api.IdxT(len(sql)))
	}
	if state == api.StateError {
		return failure(r.ctx, api.PrepareError(statement))
	}
	return r.execute(statement)
}

func (r *Rows) execute(statement api.PreparedStatement) error {
	var result api.Result
	state := api.ExecutePreparedStreaming(statement, &result) //nolint:staticcheck // The only streaming call in the C API.
	return r.take(result, state)
}

func (r *Rows) take(result api.Result, state api.State) error {
	if r.result = result; state == api.StateError {
		return failure(r.ctx, api.ResultError(&result))
	}
	return nil
}

func (r *Rows) describe() error {
	result := r.result
	for i := range api.ColumnCount(&result) {
		t, err := consumeType(api.ColumnLogicalType(&result, i))
		if err != nil {
			return err
		}
		r.Types = append(r.Types, t)
	}
	r.batch = *vector.NewBatch(r.Types)
	return nil
}

// Next returns the next rows, or nil at the end. The batch lives until the next call.
func (r *Rows) Next() (*vector.Batch, error) {
	r.dropChunk()
	if r.ctx.Err() != nil {
		return nil, context.Cause(r.ctx)
	}
	result := r.result
	if r.chunk = api.FetchChunk(result); r.chunk.Ptr == nil {
		// The end and a failure look alike.
		if message := api.ResultError(&result); message != "" || r.ctx.Err() != nil {
			return nil, failure(r.ctx, message)
		}
		return nil, nil
	}
	borrowChunk(&r.batch, r.chunk)
	return &r.batch, nil
}

func (r *Rows) dropChunk() {
	chunk := r.chunk
	r.chunk = api.DataChunk{}
	api.DestroyDataChunk(&chunk)
}

// Abandon frees the statement and the connection, but not the last batch. Only Close may follow.
func (r *Rows) Abandon() {
	// cgo refuses pointers into a struct that also holds Go pointers.
	result, statement := r.result, r.statement
	r.result, r.statement = api.Result{}, api.PreparedStatement{}
	api.DestroyResult(&result)
	api.DestroyPrepare(&statement)
	r.stop()
}

// Close abandons whatever is left.
func (r *Rows) Close() {
	r.dropChunk()
	r.Abandon()
}
