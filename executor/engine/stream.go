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
	// Footers is nil if it reads no files.
	Footers Footers
	// PassingNames is set if no other statement will know its files by the same names, so that their footers are not worth caching.
	PassingNames bool
	// PlainCorrelation is that of duck.Mode.
	PlainCorrelation bool
	// PerfectHashBits is that of duck.Mode.
	PerfectHashBits int
	// Fetch, if set, makes the statement's files readable until release. It runs outside any turn.
	Fetch func(ctx context.Context) (release func(), err error)
}

// lightBatches is how many batches of a result are fetched in the light lane.
const lightBatches = 8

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
	job     *Job
	// alone is set if the job is this statement's only.
	alone bool
	// slowFetch is how long the last batch took, if that was too long for a short lane.
	slowFetch time.Duration
	// release ends the hold on fetched files.
	release func()
	// reclaimed is set if the result was given up during a pause.
	reclaimed bool
}

// Stream returns a result that starts with the first call of Next.
func (in *Instance) Stream(ctx context.Context, statement Statement) *Stream {
	job, shared := ctx.Value(jobKey{}).(*Job)
	if !shared {
		job = &Job{arrived: time.Now(), costs: map[shape]*cost{}}
	}
	return &Stream{instance: in, ctx: ctx, query: statement, job: job, alone: !shared}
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
	t := turns.turnFor(s.job, s.query)
	t.abort = s.abort
	if err := turns.enter(ctx, t); err != nil {
		return nil, err
	}
	defer func() {
		// An abort can come just after the rows, and would fail the next fetch.
		if turns.end(t); ctx.Err() != nil {
			batch, err = nil, context.Cause(ctx)
		} else if s.alone {
			turns.learn(s.job)
		}
	}()
	if s.conn, err = s.instance.take(); err != nil {
		return nil, err
	}
	err = s.conn.SetMode(duck.Mode{
		Unordered:        s.query.Unordered && !s.query.Small,
		UncachedFooters:  s.query.PassingNames || !s.instance.cachesFooters(s.query.Footers),
		PlainCorrelation: s.query.PlainCorrelation,
		PerfectHashBits:  s.query.PerfectHashBits,
	})
	switch {
	case err != nil:
	case s.query.Repeats && len(s.query.SQL) <= duck.MaxPreparedSQL:
		s.rows, err = s.conn.QueryPrepared(ctx, s.query.SQL)
	case s.query.Small:
		s.rows, err = s.conn.QuerySmall(ctx, s.query.SQL)
	default:
		s.rows, err = s.conn.Query(ctx, s.query.SQL)
	}
	if err != nil {
		return nil, err
	}
	if want, got := s.query.Types, s.rows.Types; len(got) < len(want) || !vector.SameLayout(got[:len(want)], want) {
		return nil, fmt.Errorf("%w: %v, not %v", ErrTypes, got, want)
	}
	return s.rows.Next()
}

// fetch cannot start over. If it is slow, the next one waits for a long turn.
func (s *Stream) fetch() (*vector.Batch, error) {
	turns := s.instance.engine.turns
	t := &turn{cost: &cost{usual: new(s.slowFetch)}, arrived: s.job.arrived}
	switch s.batches++; {
	case s.slowFetch > 0:
	case s.batches <= lightBatches:
		t.lane = turns.light
	default:
		t.lane = turns.bulk
	}
	if err := turns.enter(s.ctx, t); err != nil {
		return nil, err
	}
	defer func() {
		turns.end(t)
		if s.slowFetch = 0; t.used >= lightTime {
			s.slowFetch = t.used
		}
	}()
	return s.rows.Next()
}

// Computes reports whether Next may take long.
func (s *Stream) Computes() bool { return s.rows == nil || !s.query.Small }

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
