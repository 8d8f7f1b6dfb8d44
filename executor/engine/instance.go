package engine

import (
	"context"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"splitql-proxy/internal/duck"
	"splitql-proxy/internal/vector"
)

// Instance is one DuckDB instance. It closes when its last user releases it.
type Instance struct {
	// Generation is greater for each new instance.
	Generation int

	engine *Engine
	db     *duck.DB
	users  atomic.Int64

	mu   sync.Mutex
	idle []*duck.Conn
}

// Retain adds a user.
func (in *Instance) Retain() { in.users.Add(1) }

// Release ends one use.
func (in *Instance) Release() {
	if in.users.Add(-1) > 0 {
		return
	}
	for _, conn := range in.idle {
		conn.Close()
	}
	in.db.Close()
}

// take never waits: admission bounds the statements that run, and an idle cursor costs only its connection.
func (in *Instance) take() (*duck.Conn, error) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if last := len(in.idle) - 1; last >= 0 {
		conn := in.idle[last]
		in.idle = in.idle[:last]
		return conn, nil
	}
	return in.db.Connect()
}

func (in *Instance) giveBack(conn *duck.Conn) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if len(in.idle) >= (1+lightPerHeavy)*in.engine.options.Connections {
		conn.Close()
		return
	}
	in.idle = append(in.idle, conn)
}

// Exec runs a statement that returns nothing, without waiting for a turn.
func (in *Instance) Exec(ctx context.Context, sql string) error {
	conn, err := in.take()
	if err != nil {
		return err
	}
	defer in.giveBack(conn)
	return in.checked(conn.Exec(ctx, sql))
}

func (in *Instance) checked(err error) error {
	if err != nil {
		in.engine.replaceIfInvalid(in, err)
	}
	return err
}

// Statement is a query with the number of rows that it reads, by which it is admitted.
type Statement struct {
	SQL  string
	Rows int64
	// Small promises a result of few rows.
	Small bool
}

// heavyRows is the input from which a statement may run long enough to hold up others.
const heavyRows = 2_000_000

// Stream is a query's result. It has a turn only while it is working, not while its reader is.
type Stream struct {
	instance *Instance
	ctx      context.Context
	query    Statement
	turns    *semaphore.Weighted
	conn     *duck.Conn
	rows     *duck.Rows
}

// Stream returns a result that starts with the first call of Next.
func (in *Instance) Stream(ctx context.Context, statement Statement) *Stream {
	s := &Stream{instance: in, ctx: ctx, query: statement, turns: in.engine.light}
	if statement.Rows >= heavyRows {
		s.turns = in.engine.heavy
	}
	return s
}

// Next returns the next rows, or nil at the end. They live until the next call.
func (s *Stream) Next() (batch *vector.Batch, err error) {
	if s.turns.Acquire(s.ctx, 1) != nil {
		return nil, context.Cause(s.ctx)
	}
	defer s.turns.Release(1)
	if s.conn == nil {
		if s.conn, err = s.instance.take(); err == nil && s.query.Small {
			s.rows, err = s.conn.QuerySmall(s.ctx, s.query.SQL)
		} else if err == nil {
			s.rows, err = s.conn.Query(s.ctx, s.query.SQL)
		}
	}
	if err == nil {
		batch, err = s.rows.Next()
	}
	return batch, s.instance.checked(err)
}

// Types returns the columns' types, once Next has succeeded.
func (s *Stream) Types() []vector.Type { return s.rows.Types }

// Close abandons whatever is left.
func (s *Stream) Close() {
	if s.rows != nil {
		s.rows.Close()
	}
	if s.conn != nil {
		s.instance.giveBack(s.conn)
	}
	s.rows, s.conn = nil, nil
}

// Each passes a query's batches to use, and returns its types.
func (in *Instance) Each(ctx context.Context, statement Statement, use func(*vector.Batch) error) ([]vector.Type, error) {
	stream := in.Stream(ctx, statement)
	defer stream.Close()
	for {
		batch, err := stream.Next()
		if err != nil {
			return nil, err
		}
		if batch == nil {
			return stream.Types(), nil
		}
		if err := use(batch); err != nil {
			return nil, err
		}
	}
}

// Collect copies a query's whole result.
func (in *Instance) Collect(ctx context.Context, statement Statement) (*vector.Batch, error) {
	var all *vector.Batch
	types, err := in.Each(ctx, statement, func(batch *vector.Batch) error {
		if all == nil {
			all = vector.NewBatch(batch.Types())
		}
		all.AppendRows(batch, 0, batch.Len)
		return nil
	})
	if all == nil {
		all = vector.NewBatch(types)
	}
	return all, err
}
