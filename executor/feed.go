package executor

import (
	"context"

	"splitql-proxy/executor/engine"
	"splitql-proxy/executor/explain"
	"splitql-proxy/internal/duck"
	"splitql-proxy/internal/guard"
	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/internal/vector"
	"splitql-proxy/planner/remote"
	"splitql-proxy/planner/split"
	"splitql-proxy/planner/tree"
)

const (
	// batchesAhead is how far the readers of a remote table may run ahead.
	batchesAhead = 8
	// waveBytes is the most of their rows that one fragment takes.
	waveBytes = 16 << 20
	// cheapKeyRows is the most rows of files that are read for the keys of a table which may be small.
	cheapKeyRows = 1_000_000
)

// feed is the rows of a remote table's ranges, which are read in the background.
type feed struct {
	batches chan *vector.Batch
	// failure may be read once batches is closed.
	failure error
	stop    func()
}

// startFeed returns nil for a dry run.
func (r *run) startFeed(fetch *remote.Fetch, report *explain.Step) (*feed, error) {
	reading, err := fetch.Snapshot.Remote.Plan(r.ctx, &r.pulls.visit, fetch.Request)
	if err != nil {
		return nil, err
	}
	if describePull(fetch, reading.Statements(), report); r.dry {
		return nil, nil
	}
	ctx, cancel := context.WithCancel(r.ctx)
	f := &feed{batches: make(chan *vector.Batch, batchesAhead)}
	go func() {
		defer close(f.batches)
		f.failure = guard.Run(func() error {
			return reading.Run(ctx, func(batch *vector.Batch) error {
				select {
				case f.batches <- batch:
					return nil
				case <-ctx.Done():
					return context.Cause(ctx)
				}
			})
		})
	}()
	f.stop = func() {
		cancel()
		for range f.batches {
		}
	}
	r.cleanups = append(r.cleanups, f.stop)
	return f, nil
}

// next returns nil at the end.
func (f *feed) next() (*vector.Batch, error) {
	if batch := <-f.batches; batch != nil {
		return batch, nil
	}
	return nil, f.failure
}

// nextOf is next for some of the columns, in the given order.
func (f *feed) nextOf(columns []int) (*vector.Batch, error) {
	batch, err := f.next()
	if batch == nil {
		return nil, err
	}
	return &vector.Batch{Len: batch.Len, Columns: tree.Each(columns, func(i int) vector.Vector { return batch.Columns[i] })}, nil
}

// waves runs a stage whose driver is remote, as one fragment for each run of rows that has arrived.
// The runs double in size, so that the first rows come soon and a limit reads little.
type waves struct {
	*stageRun
	feed  *feed
	types []vector.Type
	loan  *duck.Loan
	size  int
	ended bool
}

// fedBy returns nil for a stage whose driver has files.
func (s *stageRun) fedBy() *remote.Fetch {
	if len(s.pulls.drivers) == 0 {
		return nil
	}
	return s.pulls.drivers[split.Driver(s.stage.Rel).Table]
}

// feedStage computes a stage, unless its rows are the answer as they are. Then it returns the first of its fragments.
func (s *stageRun) feedStage(fetch *remote.Fetch) (first []engine.Statement, err error) {
	if s.rel, err = s.pruner.Prune(s.stage.Rel, &s.report.Files); err != nil {
		return nil, err
	}
	s.driver, s.report.Files.Scanned = split.Driver(s.rel), s.report.Files.Total-s.report.Files.Pruned
	delete(s.pulls.drivers, s.driver.Table)
	if keys := s.keySourceOf(fetch); keys.rel != nil && keys.rows <= cheapKeyRows {
		s.narrow(fetch, keys)
	}
	w := &waves{stageRun: s, types: tree.Each(fetch.Request.Types(fetch.Snapshot.Table), pgtypes.Type.Storage), size: 1}
	if w.feed, err = s.startFeed(fetch, s.report); err != nil {
		return nil, err
	}
	if s.explains {
		s.describe()
		s.report.Fragments = tree.Each(s.report.Sent, func(string) explain.Fragment { return explain.Fragment{SQL: s.report.Outline} })
	}
	s.cleanups = append(s.cleanups, w.endLoan)
	switch {
	case s.dry:
		return nil, nil
	case s.streams(s.stage):
		s.report.Streamed, s.more = true, w.next
		return w.next()
	}
	return nil, w.gather()
}

// next returns the next fragment, or none. Even no rows make one, which tells the types.
func (w *waves) next() ([]engine.Statement, error) {
	if w.endLoan(); w.ended {
		return nil, nil
	}
	var batches []*vector.Batch
	bytes, rows := 0, 0
	for bytes < w.size && !w.ended {
		batch, err := w.feed.next()
		if w.ended = batch == nil; err != nil {
			return nil, err
		} else if batch != nil {
			batches, bytes, rows = append(batches, batch), bytes+batch.Size(), rows+batch.Len
		}
	}
	w.size, w.loan = min(2*bytes, waveBytes), duck.Lend(w.types, batches...)
	w.memory[w.driver.Table] = w.loan
	statement := w.statementFor(w.rel)
	statement.Rows += int64(rows)
	return []engine.Statement{statement}, nil
}

func (w *waves) endLoan() {
	if w.loan != nil {
		w.loan.End()
	}
}

func (w *waves) gather() error {
	defer w.feed.stop()
	out := w.newGathered(w.stage.Shared, w.stage)
	for {
		fragment, err := w.next()
		if fragment == nil {
			return err
		}
		out.Types, err = w.instance.Each(w.ctx, fragment[0], func(batch *vector.Batch) error { return out.Add(w.ctx, 0, batch.Clone()) })
		if err != nil || w.hasEnough(out.Rows()) {
			return err
		}
	}
}

// hasEnough reports whether a limit with no order is met. Stopping a read ends its snapshot, so only the last may stop.
func (w *waves) hasEnough(rows int64) bool {
	sort, ok := w.rel.(*tree.Sort)
	return ok && w.stage.Kind == split.TopK && len(sort.Keys) == 0 && rows >= sort.Limit.(*tree.Const).Int() && len(w.pulls.drivers) == 0
}
