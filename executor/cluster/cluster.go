// Package cluster gets fragments run by workers that may be busy, slow or gone, and hands on each
// result exactly once. Placing, scaling and healing workers is left to whatever stands behind their URL.
package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"splitql-proxy/executor/fragment"
	"splitql-proxy/internal/pgerr"
)

// Options configure a cluster. Zero means the default.
type Options struct {
	// FanOut is how many fragments are out at once, over all queries.
	FanOut int
	// MinRows is the input from which a stage is worth sending.
	MinRows int64
	// Timeout bounds one try.
	Timeout time.Duration
	// TempDir holds large results until they are complete.
	TempDir string
	Logger  *slog.Logger
}

// Cluster is the coordinator's side of a set of workers.
type Cluster struct {
	Options
	fronts []*front
	// slots admits first tries, and spare the second ones, which stragglers could otherwise shut out.
	slots, spare *semaphore.Weighted
	// lastWarning is when running locally was last logged, in Unix nanoseconds.
	lastWarning atomic.Int64
}

// front is one URL: a worker, or a service that has many.
type front struct {
	fragment.Runner
	// restsUntil is when it may be tried again, in Unix nanoseconds.
	restsUntil atomic.Int64
}

const (
	maxFailures = 4
	// patience is how long a fragment goes on with workers that are busy or gone.
	patience = 30 * time.Second
	// A front that is gone is left alone for restFactor times as long as it took to find that out, within these bounds.
	rest, longestRest, restFactor = 5 * time.Second, time.Minute, 6
	firstPause, longestPause      = 25 * time.Millisecond, 2 * time.Second
)

// ErrNotRun means that no worker gave an answer, and that the caller should run the fragment itself.
var ErrNotRun = errors.New("no worker ran the fragment")

// New returns a cluster of at least one runner. It contacts none yet.
func New(options Options, runners ...fragment.Runner) *Cluster {
	options.FanOut = cmp.Or(options.FanOut, max(16, 2*len(runners)))
	options.MinRows = cmp.Or(options.MinRows, 10_000_000)
	options.Timeout = cmp.Or(options.Timeout, 15*time.Minute)
	options.Logger = cmp.Or(options.Logger, slog.Default())
	c := &Cluster{Options: options, slots: semaphore.NewWeighted(int64(options.FanOut)), spare: semaphore.NewWeighted(int64(options.FanOut+3) / 4)}
	for _, runner := range runners {
		c.fronts = append(c.fronts, &front{Runner: runner})
	}
	return c
}

// Up reports whether some front is worth trying.
func (c *Cluster) Up() bool { return c.pick(0) != nil }

// pick returns the front for a hint, or the next one that is not resting.
func (c *Cluster) pick(hint uint64) *front {
	now, count := time.Now().UnixNano(), uint64(len(c.fronts))
	for i := range count {
		if f := c.fronts[(hint+i)%count]; f.restsUntil.Load() <= now {
			return f
		}
	}
	return nil
}

func (f *front) rest(wasted time.Duration) {
	f.restsUntil.Store(time.Now().Add(min(max(rest, restFactor*wasted), longestRest)).UnixNano())
}

// persist tries a fragment until it has an answer or should give up. Each try has the next hint, and so another worker.
func (c *Cluster) persist(ctx context.Context, f fragment.Fragment) (*Result, error) {
	started, pause, failures := time.Now(), firstPause, 0
	for err := fragment.ErrUnavailable; ; f.Hint++ {
		front := c.pick(f.Hint)
		if front == nil {
			return nil, fmt.Errorf("%w: %w", ErrNotRun, err)
		}
		var result *Result
		sent := time.Now()
		result, err = c.try(ctx, front, &f)
		switch {
		case err == nil:
			return result, nil
		case ctx.Err() != nil:
			return nil, context.Cause(ctx)
		case errors.As(err, new(*pgerr.Error)):
			return nil, err
		case errors.Is(err, fragment.ErrDeclined):
			return nil, fmt.Errorf("%w: %w", ErrNotRun, err)
		case errors.Is(err, fragment.ErrUnavailable):
			if front.rest(time.Since(sent)); sent.Sub(started) > patience {
				return nil, fmt.Errorf("%w: %w", ErrNotRun, err)
			}
			continue
		case !errors.Is(err, fragment.ErrBusy):
			failures++
		}
		if failures == maxFailures || errors.Is(err, fragment.ErrBusy) && time.Since(started) > patience {
			front.rest(0)
			return nil, fmt.Errorf("%w: %w", ErrNotRun, err)
		}
		c.Logger.Debug("sending a fragment again", "error", err)
		select {
		case <-time.After(pause/2 + rand.N(pause)):
			pause = min(2*pause, longestPause)
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

func (c *Cluster) try(ctx context.Context, runner fragment.Runner, f *fragment.Fragment) (*Result, error) {
	ctx, cancel := context.WithTimeout(ctx, c.Timeout)
	defer cancel()
	result := &Result{tempDir: c.TempDir}
	var err error
	if result.Outcome, err = runner.Run(ctx, f, result.add); err != nil {
		result.Close()
		return nil, err
	}
	return result, nil
}

// warn logs once in a while, since a cause seldom hits one fragment alone.
func (c *Cluster) warn(err error) {
	now, last := time.Now().UnixNano(), c.lastWarning.Load()
	if now-last > int64(rest) && c.lastWarning.CompareAndSwap(last, now) {
		c.Logger.Warn("running fragments locally", "error", err)
	}
}
