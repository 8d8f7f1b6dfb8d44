// Package detach lets a caller walk away from work that is slow to notice that it was cancelled.
package detach

import (
	"context"
	"errors"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"splitql-proxy/internal/guard"
)

// grace is how long cancelled work has to return by itself.
const grace = 250 * time.Millisecond

// ErrAbandoned means that the work is still going on.
var ErrAbandoned = errors.New("the work was abandoned")

// Group keeps abandoned work from piling up. Its zero value is ready to use.
type Group struct {
	mu        sync.Mutex
	abandoned []*task
}

// Work is something to run on another goroutine.
type Work struct {
	// Size is that of its statement.
	Size int
	Do   func() error
	// CleanUp, if set, is called after Do if the work was abandoned.
	CleanUp func()
	Tether  *Tether
}

// Tether keeps work from being abandoned while it uses something that its caller will use next, such as a connection.
type Tether struct{ mu sync.RWMutex }

// Tie holds until Untie. It fails if ctx has ended, since the work may have been abandoned already.
func (t *Tether) Tie(ctx context.Context) error {
	t.mu.RLock()
	if ctx.Err() != nil {
		t.mu.RUnlock()
		return context.Cause(ctx)
	}
	return nil
}

// Untie undoes one Tie.
func (t *Tether) Untie() { t.mu.RUnlock() }

type task struct {
	size int
	// settled is set by whichever comes first: the work's end, or its abandonment.
	settled atomic.Bool
	// ended is closed once the work has returned err.
	ended chan struct{}
	err   error
}

// Admit waits while abandoned work could keep every processor busy, unless the new work is under half
// the size of all of it. What cannot be interrupted takes longer as its statement grows, so small statements still run.
func (g *Group) Admit(ctx context.Context, size int) error {
	for {
		blocker := g.blocker(size)
		if blocker == nil {
			return nil
		}
		select {
		case <-blocker.ended:
		case <-time.After(grace): // Another may have ended.
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

func (g *Group) blocker(size int) *task {
	g.mu.Lock()
	defer g.mu.Unlock()
	if len(g.abandoned) == 0 || len(g.abandoned) < runtime.GOMAXPROCS(0) {
		return nil
	}
	if i := slices.IndexFunc(g.abandoned, func(t *task) bool { return 2*size >= t.size }); i >= 0 {
		return g.abandoned[i]
	}
	return nil
}

// Abandoned counts the work that is going on with nobody waiting for it.
func (g *Group) Abandoned() int {
	g.mu.Lock()
	defer g.mu.Unlock()
	return len(g.abandoned)
}

// Run returns the work's error, or ErrAbandoned soon after ctx has ended. The caller must then leave alone all that the work uses.
func (g *Group) Run(ctx context.Context, work Work) error {
	t := &task{size: work.Size, ended: make(chan struct{})}
	spawn(func() {
		defer close(t.ended)
		if t.err = guard.Run(work.Do); t.settled.CompareAndSwap(false, true) {
			return
		}
		if work.CleanUp != nil {
			_ = guard.Do(work.CleanUp) // A panic is logged, and there is nobody to tell.
		}
		g.forget(t)
	})
	select {
	case <-t.ended:
		return t.err
	case <-ctx.Done():
	}
	for {
		select {
		case <-t.ended:
			return t.err
		case <-time.After(grace):
		}
		if g.abandon(t, work.Tether) {
			return ErrAbandoned
		}
	}
}

func (g *Group) abandon(t *task, tether *Tether) bool {
	if !tether.mu.TryLock() {
		return false
	}
	defer tether.mu.Unlock()
	g.mu.Lock()
	defer g.mu.Unlock()
	if !t.settled.CompareAndSwap(false, true) {
		return false
	}
	g.abandoned = append(g.abandoned, t)
	return true
}

func (g *Group) forget(t *task) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.abandoned = slices.DeleteFunc(g.abandoned, func(other *task) bool { return other == t })
}

// Goroutines are used again, since growing a new one's stack would show in the time of a short query.
var (
	handOver = make(chan func())
	idle     = make(chan struct{}, runtime.GOMAXPROCS(0))
)

func spawn(work func()) {
	select {
	case handOver <- work:
	default:
		go serve(work)
	}
}

func serve(work func()) {
	for {
		work()
		select {
		case idle <- struct{}{}:
		default:
			return
		}
		work = <-handOver
		<-idle
	}
}
