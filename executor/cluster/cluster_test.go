package cluster

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"splitql-proxy/executor/fragment"
	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/vector"
)

// scripted is a worker that sends rows, and then ends each call as its script says.
type scripted struct {
	rows   int
	calls  atomic.Int64
	script func(ctx context.Context, call int64) error
}

func (s *scripted) Run(ctx context.Context, _ *fragment.Fragment, use func(*vector.Batch) error) (fragment.Outcome, error) {
	batch := &vector.Batch{Len: 1000, Columns: []vector.Vector{vector.New(vector.Of(vector.Int64))}}
	for i := range int64(batch.Len) {
		vector.Append(&batch.Columns[0], i)
	}
	for range s.rows / batch.Len {
		if err := use(batch); err != nil {
			return fragment.Outcome{}, err
		}
	}
	return fragment.Outcome{}, s.script(ctx, s.calls.Add(1))
}

func failing(times int64, err error) func(context.Context, int64) error {
	return func(_ context.Context, call int64) error {
		if call <= times {
			return err
		}
		return nil
	}
}

func newCluster(options Options, runners ...fragment.Runner) *Cluster {
	options.Logger = slog.New(slog.DiscardHandler)
	return New(options, runners...)
}

func countRows(ctx context.Context, wave *Wave) (rows int, err error) {
	result, err := wave.Run(ctx, &fragment.Fragment{})
	if err != nil {
		return 0, err
	}
	defer result.Close()
	err = result.Each(func(batch *vector.Batch) error {
		rows += batch.Len
		return nil
	})
	return rows, err
}

func TestEachFailureHasItsRemedy(t *testing.T) {
	broken, raised := errors.New("connection reset"), pgerr.New(pgerr.DivisionByZero, "division by zero")
	for name, test := range map[string]struct {
		times, calls int64
		failure, err error
		stillUp      bool
	}{
		"a lost reply is asked for again":  {2, 3, broken, nil, true},
		"repeated failures end in rest":    {99, maxFailures, broken, ErrNotRun, false},
		"being busy is no failure":         {10, 11, fragment.ErrBusy, nil, true},
		"being busy has an end":            {99, 0, fragment.ErrBusy, ErrNotRun, false},
		"a declined fragment runs locally": {1, 1, fragment.ErrDeclined, ErrNotRun, true},
		"an unavailable worker rests":      {1, 1, fragment.ErrUnavailable, ErrNotRun, false},
		"the query's own error is final":   {1, 1, raised, raised, true},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				worker := &scripted{rows: 3000, script: failing(test.times, test.failure)}
				c := newCluster(Options{}, worker)
				rows, err := countRows(t.Context(), c.NewWave(1))
				if !errors.Is(err, test.err) || err == nil && rows != worker.rows {
					t.Errorf("got %d rows and %v", rows, err)
				}
				if calls := worker.calls.Load(); test.calls > 0 && calls != test.calls || c.Up() != test.stillUp {
					t.Errorf("%d calls, and up is %v", calls, c.Up())
				}
				if time.Sleep(rest); !c.Up() {
					t.Error("the worker is never tried again")
				}
			})
		})
	}
}

func TestLargeResultsCountOnce(t *testing.T) {
	worker := &scripted{rows: 1_000_000, script: failing(1, errors.New("cut short"))}
	if rows, err := countRows(t.Context(), newCluster(Options{TempDir: t.TempDir()}, worker).NewWave(1)); rows != worker.rows || err != nil {
		t.Errorf("got %d rows and %v", rows, err)
	}
}

func TestStragglersAreTriedTwiceAndCountOnce(t *testing.T) {
	for name, straggle := range map[string]func(context.Context) error{
		"and the first is cancelled": func(ctx context.Context) error { <-ctx.Done(); return ctx.Err() },
		"and both finish":            func(ctx context.Context) error { <-ctx.Done(); return nil },
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var running, most atomic.Int64
				worker := &scripted{rows: 1000, script: func(ctx context.Context, call int64) error {
					if running.Add(1) > 3+1 {
						most.Add(1)
					}
					defer running.Add(-1)
					if call == 2 {
						return straggle(ctx)
					}
					time.Sleep(time.Second)
					return nil
				}}
				wave, started := newCluster(Options{FanOut: 3}, worker).NewWave(10), time.Now()
				var total atomic.Int64
				var group sync.WaitGroup
				for range 10 {
					group.Go(func() {
						rows, _ := countRows(t.Context(), wave)
						total.Add(int64(rows))
					})
				}
				group.Wait()
				if total.Load() != 10_000 || worker.calls.Load() != 11 || most.Load() > 0 || time.Since(started) > time.Minute {
					t.Errorf("%d rows from %d calls, %d beyond the fan-out, in %v", total.Load(), worker.calls.Load(), most.Load(), time.Since(started))
				}
			})
		})
	}
}

func TestAStuckWorkerDoesNotHoldUpALongWave(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		stuck := &scripted{script: func(ctx context.Context, _ int64) error { <-ctx.Done(); return ctx.Err() }}
		well := &scripted{script: func(context.Context, int64) error { time.Sleep(10 * time.Millisecond); return nil }}
		wave, started := newCluster(Options{FanOut: 8}, stuck, well, well, well).NewWave(200), time.Now()
		var group sync.WaitGroup
		for hint := range uint64(200) {
			time.Sleep(time.Microsecond)
			group.Go(func() {
				if _, err := wave.Run(t.Context(), &fragment.Fragment{Hint: hint}); err != nil {
					t.Error(err)
				}
			})
		}
		if group.Wait(); time.Since(started) > time.Minute {
			t.Errorf("it took %v", time.Since(started))
		}
	})
}

func TestAHungWorkerTimesOut(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hung := &scripted{rows: 1000, script: func(ctx context.Context, _ int64) error { <-ctx.Done(); return ctx.Err() }}
		c := newCluster(Options{Timeout: time.Minute}, hung, &scripted{rows: 2000, script: failing(0, nil)})
		if rows, err := countRows(t.Context(), c.NewWave(1)); rows != 2000 || err != nil {
			t.Errorf("got %d rows and %v", rows, err)
		}
	})
}

func TestWorkersThatAreSlowToFailAreGivenUp(t *testing.T) {
	for _, count := range []int{2, 100} {
		synctest.Test(t, func(t *testing.T) {
			started := time.Now()
			gone := &scripted{script: func(context.Context, int64) error {
				if time.Sleep(10 * time.Second); time.Since(started) > time.Minute {
					return nil
				}
				return fragment.ErrUnavailable
			}}
			c := newCluster(Options{}, slices.Repeat([]fragment.Runner{gone}, count)...)
			if _, err := countRows(t.Context(), c.NewWave(1)); !errors.Is(err, ErrNotRun) || c.Up() != (count > 2) {
				t.Errorf("%d workers gave %v after %v, and up is %v", count, err, time.Since(started), c.Up())
			}
		})
	}
}
