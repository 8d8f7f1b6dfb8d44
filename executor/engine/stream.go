package engine

import (
	"context"
	"errors"
	"fmt"
	"time"

	"splitql-proxy/internal/duck"
	"splitql-proxy/internal/vector"
)

// Statement is a query with the number of rows that it reads, by which it is admitted.
type Statement struct {
	SQL  string
	Rows int64
	// Types, if set, are those that its first columns must have, since their bytes are read as such.
	Types []vector.Type
	// Small promises a result of few rows.
	Small bool
	// Repeats is set if the very same text is likely to come again.
	Repeats bool
	// Unordered lets the rows of a larger one come in any order, from all threads.
	Unordered bool
	// Fetch, if set, makes the statement's files readable until release. It runs outside any turn.
	Fetch func(ctx context.Context) (release func(), err error)
}

// ErrTypes means that rows have other types than were planned, which is a fault of ours.
var ErrTypes = errors.New("rows have unexpected types")

// Stream is a query's result. It has a turn only while it is working, not while its reader is.
type Stream struct {
	instance *Instance
	ctx      context.Context
	query    Statement
	conn     *duck.Conn
	rows     *duck.Rows
	// abort ends the context of rows.
	abort   context.CancelCauseFunc
	batches int
	// lane is where the next call is admitted.
	lane *lane
	// release ends the hold on fetched files.
	release func()
	// reclaimed is set if the result was given up during a pause.
	reclaimed bool
}

// Stream returns a result that starts with the first call of Next.
func (in *Instance) Stream(ctx context.Context, statement Statement) *Stream {
	s := &Stream{instance: in, ctx: ctx, query: statement, lane: in.engine.turns.light}
	if statement.Rows >= heavyRows {
		s.lane = s.lane.longer
	}
	return s
}

// Next returns the next rows, or nil at the end. They live until the next call.
func (s *Stream) Next() (batch *vector.Batch, err error) {
	if !s.instance.resume(s) {
		return nil, errReclaimed
	}
	if s.rows != nil {
		batch, err = s.fetch()
	} else {
		for batch, err = s.start(); errors.Is(err, errOverran); batch, err = s.start() {
			s.Close()
		}
	}
	if batch != nil && !s.query.Small {
		s.instance.pause(s)
	}
	return batch, s.instance.checked(err)
}

// start runs the statement up to its first rows.
func (s *Stream) start() (batch *vector.Batch, err error) {
	if s.query.Fetch != nil {
		if s.release, err = s.query.Fetch(s.ctx); err != nil {
			return nil, err
		}
	}
	var ctx context.Context
	ctx, s.abort = context.WithCancelCause(s.ctx)
	turns := s.instance.engine.turns
	t, err := turns.enter(ctx, s.lane, s.abort)
	if err != nil {
		return nil, err
	}
	defer func() {
		// An abort can come just after the rows, and would fail the next fetch.
		if s.lane = t.end(); ctx.Err() != nil {
			batch, err = nil, context.Cause(ctx)
		} else {
			s.lane = turns.light // or an export would queue behind long scans for each batch
		}
	}()
	if s.conn, err = s.instance.take(); err != nil {
		return nil, err
	}
	switch {
	case s.query.Repeats && len(s.query.SQL) <= duck.MaxPreparedSQL:
		s.rows, err = s.conn.QueryPrepared(ctx, s.query.SQL)
	case s.query.Small:
		s.rows, err = s.conn.QuerySmall(ctx, s.query.SQL)
	default:
		if err = s.conn.SetUnordered(s.query.Unordered); err == nil {
			s.rows, err = s.conn.Query(ctx, s.query.SQL)
		}
	}
	if err != nil {
		return nil, err
	}
	if want, got := s.query.Types, s.rows.Types; len(got) < len(want) || !vector.SameLayout(got[:len(want)], want) {
		return nil, fmt.Errorf("%w: %v, not %v", ErrTypes, got, want)
	}
	return s.rows.Next()
}

// fetch cannot start over. If it is slow, the next one waits in a longer lane.
func (s *Stream) fetch() (*vector.Batch, error) {
	turns := s.instance.engine.turns
	t, err := turns.enter(s.ctx, s.lane, nil)
	if err != nil {
		return nil, err
	}
	defer func(started time.Time) {
		s.lane = t.end()
		if s.batches++; time.Since(started) >= turns.light.allows {
			return
		}
		if s.lane = turns.bulk; s.batches < lightBatches {
			s.lane = turns.light
		}
	}(time.Now())
	return s.rows.Next()
}

// Types returns the columns' types, once Next has succeeded.
func (s *Stream) Types() []vector.Type { return s.rows.Types }

// Close abandons whatever is left.
func (s *Stream) Close() {
	s.instance.resume(s)
	if s.rows != nil {
		s.rows.Close()
	}
	if s.conn != nil {
		s.instance.giveBack(s.conn)
	}
	if s.abort != nil {
		s.abort(nil)
	}
	if s.release != nil {
		s.release()
	}
	s.rows, s.conn, s.release = nil, nil, nil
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
