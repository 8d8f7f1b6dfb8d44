package cluster

import (
	"context"
	"errors"
	"math"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"splitql-proxy/executor/fragment"
	"splitql-proxy/internal/guard"
)

// Wave is fragments of about equal size, among which a straggler stands out.
type Wave struct {
	cluster *Cluster
	// half is closed once half as many fragments have finished as can be out at once. Waiting for
	// half of all would let those of one stuck worker fill every slot first.
	half chan struct{}

	mu sync.Mutex
	// toHalf counts down to that, and slowest is the longest that a fragment took without straggling.
	toHalf  int
	slowest time.Duration
}

const (
	// A fragment straggles once it has taken stragglerFactor times as long as any that did not.
	stragglerFactor = 3
	minStraggle     = time.Second
)

// NewWave starts a wave of count fragments.
func (c *Cluster) NewWave(count int) *Wave {
	return &Wave{cluster: c, half: make(chan struct{}), toHalf: (min(count, c.FanOut) + 1) / 2}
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
	run := func(f fragment.Fragment, slot *semaphore.Weighted) {
		defer slot.Release(1)
		var outcome attempt
		defer func() { attempts <- outcome }()
		defer guard.Recover(&outcome.err)
		outcome.result, outcome.err = c.persist(racing, f)
	}
	go run(*f, c.slots)
	go func() {
		if !w.straggles(racing, started) || c.spare.Acquire(racing, 1) != nil {
			attempts <- attempt{err: context.Cause(racing)}
			return
		}
		second := *f
		second.Hint++
		run(second, c.spare)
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
	if took < w.allowance() {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.slowest = max(w.slowest, took)
		if w.toHalf--; w.toHalf == 0 {
			close(w.half)
		}
	}
}

// allowance is how long a fragment may take before it straggles.
func (w *Wave) allowance() time.Duration {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.toHalf > 0 {
		return math.MaxInt64
	}
	return max(stragglerFactor*w.slowest, minStraggle)
}

// straggles waits until a fragment is overdue, or returns false when ctx ends.
func (w *Wave) straggles(ctx context.Context, started time.Time) bool {
	select {
	case <-w.half:
	case <-ctx.Done():
		return false
	}
	for time.Since(started) < w.allowance() {
		select {
		case <-time.After(w.allowance() - time.Since(started)):
		case <-ctx.Done():
			return false
		}
	}
	return true
}
