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

// Query starts one statement. Ending ctx interrupts it, here or in Next.
func (c *Conn) Query(ctx context.Context, sql string) (*Rows, error) {
	r := &Rows{ctx: ctx, stop: c.interruptOn(ctx)}
	if err := r.start(c, sql); err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

func (r *Rows) start(c *Conn, sql string) error {
	var statement api.PreparedStatement
	state := api.Prepare(c.handle, sql, &statement)
	r.statement = statement
	if state == api.StateError {
		return failure(r.ctx, api.PrepareError(statement))
	}
	var result api.Result
	state = api.ExecutePreparedStreaming(statement, &result) //nolint:staticcheck // The only streaming call in the C API.
	r.result = result
	if state == api.StateError {
		return failure(r.ctx, api.ResultError(&result))
	}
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
		if message := api.ResultError(&result); message != "" {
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

// Close abandons whatever is left. Call it once.
func (r *Rows) Close() {
	r.dropChunk()
	// cgo refuses pointers into a struct that also holds Go pointers.
	result, statement := r.result, r.statement
	api.DestroyResult(&result)
	api.DestroyPrepare(&statement)
	r.stop()
}
