package executor

import (
	"splitql-proxy/catalog"
	"splitql-proxy/executor/engine"
	"splitql-proxy/executor/reading"
	"splitql-proxy/internal/vector"
	"splitql-proxy/planner/tree"
)

// Rows is a streamed result.
type Rows struct {
	// Columns has the storage of this run, which for a numeric can depend on parameters.
	Columns []catalog.Column

	run        *run
	first      *vector.Batch
	stream     *engine.Stream
	statements []engine.Statement
}

// Next returns the next rows, or nil at the end. They live until the next call.
// A result that ends with no error was read from files that did not change meanwhile.
func (r *Rows) Next() (*vector.Batch, error) {
	if batch := r.first; batch != nil {
		r.first = nil
		return batch, nil
	}
	batch, err := r.fetch()
	if err == nil || r.run.ctx.Err() != nil {
		return batch, err
	}
	if r.run.reader.Cold.Changed() {
		return nil, reading.ErrChanged
	}
	if damaged := r.run.blame(engine.ClientError(err)); damaged != nil {
		return nil, damaged
	}
	return nil, engine.ClientError(err)
}

// Lasting reports whether batches outlive the next call after all.
func (r *Rows) Lasting() bool { return r.run.relay != nil }

func (r *Rows) fetch() (*vector.Batch, error) {
	defer r.run.busy()()
	if r.run.relay != nil {
		return r.run.relay()
	}
	for r.stream != nil || len(r.statements) > 0 {
		if r.stream == nil {
			statement := r.statements[0]
			statement.Types = tree.Each(r.Columns, func(c catalog.Column) vector.Type { return c.Type.Storage() })
			r.stream, r.statements = r.run.instance.Stream(r.run.ctx, statement), r.statements[1:]
		}
		batch, err := r.stream.Next()
		if batch != nil {
			// A query of no columns is printed with one.
			return &vector.Batch{Len: batch.Len, Columns: batch.Columns[:len(r.Columns)]}, nil
		}
		r.closeStream()
		if err == nil && r.run.more != nil {
			r.statements, err = r.run.more()
		}
		if err == nil && len(r.statements) == 0 && r.run.reader.Cold.Changed() {
			err = reading.ErrChanged
		}
		if err != nil {
			r.statements = nil
			return nil, err
		}
	}
	return nil, nil
}

func (r *Rows) closeStream() {
	if r.stream != nil {
		r.stream.Close()
		r.stream = nil
	}
}

// Close abandons whatever is left.
func (r *Rows) Close() {
	r.first, r.statements = nil, nil
	r.run.close()
}
