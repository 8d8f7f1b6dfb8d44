package cluster

import (
	"context"
	"errors"
	"sync"
	"time"

	"splitql-proxy/executor/fragment"
	"splitql-proxy/internal/guard"
)

// Wave is fragments of about equal size, among which a straggler stands out.
type Wave struct {
	cluster *Cluster
	// half is closed once half of the fragments have finished.
	half chan struct{}

	mu sync.Mutex
	// toHalf counts down to that, and slowest is the longest time that one of them took.
	toHalf  int
	slowest time.Duration
}

const (
	// A fragment straggles once it has taken stragglerFactor times as long as any of the first half.
	stragglerFactor = 3
	minStraggle     = time.Second
)

// NewWave starts a wave of count fragments.
func (c *Cluster) NewWave(count int) *Wave {
	return &Wave{cluster: c, half: make(chan struct{}), toHalf: (count + 1) / 2}
}

type attempt struct {
	result *Result
	err    error
}

// Run returns a fragment's complete result, the query's own error, or ErrNotRun. A straggler gets
// a second try beside the first, and whichever loses is cancelled and dropped.
func (w *Wave) Run(ctx context.Context, f *fragment.Fragment) (*Result, error) {
	c := w.cluster
	if c.slots.Acquire(ctx, 1) != nil {
		return nil, context.Cause(ctx)
	}
	started := time.Now()
	racing, stop := context.WithCancel(ctx)
	defer stop()
	attempts := make(chan attempt, 2)
	run := func(f fragment.Fragment) {
		defer c.slots.Release(1)
		var outcome attempt
		defer func() { attempts <- outcome }()
		defer guard.Recover(&outcome.err)
		outcome.result, outcome.err = c.persist(racing, f)
	}
	go run(*f)
	go func() {
		if !w.straggles(racing, started) || c.slots.Acquire(racing, 1) != nil {
			attempts <- attempt{err: context.Cause(racing)}
			return
		}
		second := *f
		second.Hint++
		run(second)
	}()
	winner := <-attempts
	stop()
	if loser := <-attempts; loser.result != nil {
		loser.result.Close()
	}
	if winner.err == nil {
		w.finished(time.Since(started))
	} else if errors.Is(winner.err, ErrNotRun) {
		c.warn(winner.err)
	}
	return winner.result, winner.err
}

func (w *Wave) finished(took time.Duration) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.toHalf == 0 {
		return
	}
	w.slowest = max(w.slowest, took)
	if w.toHalf--; w.toHalf == 0 {
		close(w.half)
	}
}

// straggles waits until a fragment is overdue, or returns false when ctx ends.
func (w *Wave) straggles(ctx context.Context, started time.Time) bool {
	select {
	case <-w.half:
	case <-ctx.Done():
		return false
	}
	select {
	case <-time.After(max(stragglerFactor*w.slowest, minStraggle) - time.Since(started)):
		return true
	case <-ctx.Done():
		return false
	}
}
