package engine

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
)

const (
	// heavyRows is the input from which a statement is expected to hold up others.
	heavyRows = 2_000_000
	// lightPerHeavy is how many light calls may run for each heavy one.
	lightPerHeavy = 4
	// lightFor is the processor time that a light turn is good for.
	lightFor = 40 * time.Millisecond
	// stalledAfter is how long the heavy queue may stand still before those in it try a light turn.
	stalledAfter = 250 * time.Millisecond
)

// errOverran stops a call that has used up its light turn.
var errOverran = errors.New("the statement needs a heavy turn")

// admission decides which calls into DuckDB run. There are two queues, so that a short statement
// never waits for a long one. No estimate can tell them apart, so time does: a call that outlasts
// its light turn moves to a heavy one, or starts over when one is free.
type admission struct {
	heavy, light        *semaphore.Weighted
	heavyTurns, threads int64
	running, waiting    atomic.Int64

	mu        sync.Mutex
	lastHeavy time.Time
}

func newAdmission(options Options) *admission {
	return &admission{
		heavy:      semaphore.NewWeighted(int64(options.Connections)),
		light:      semaphore.NewWeighted(int64(lightPerHeavy * options.Connections)),
		heavyTurns: int64(options.Connections),
		threads:    int64(options.Threads),
	}
}

// turn is the right to make one call. Its fields are guarded by the admission's lock.
type turn struct {
	*admission
	// queue is where the turn goes back to. It is nil for a call that overran and had to go on.
	queue *semaphore.Weighted
	// abort, if set, stops a call that can start over.
	abort context.CancelCauseFunc

	timer          *time.Timer
	checked        time.Time
	used           time.Duration
	overran, ended bool
}

func (a *admission) wait(ctx context.Context, queue *semaphore.Weighted) bool {
	a.waiting.Add(1)
	defer a.waiting.Add(-1)
	return queue.Acquire(ctx, 1) == nil
}

// heavyTurn waits for a turn of any length.
func (a *admission) heavyTurn(ctx context.Context) (*turn, error) {
	if !a.wait(ctx, a.heavy) {
		return nil, context.Cause(ctx)
	}
	return a.beginHeavy(), nil
}

func (a *admission) beginHeavy() *turn {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.running.Add(1)
	a.lastHeavy = time.Now()
	return &turn{admission: a, queue: a.heavy}
}

// noneHeavy reports whether no long call is running.
func (a *admission) noneHeavy() bool {
	free := a.heavy.TryAcquire(a.heavyTurns)
	if free {
		a.heavy.Release(a.heavyTurns)
	}
	return free
}

// lightTurn waits for a short turn.
func (a *admission) lightTurn(ctx context.Context, abort context.CancelCauseFunc) (*turn, error) {
	if !a.wait(ctx, a.light) {
		return nil, context.Cause(ctx)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.running.Add(1)
	t := &turn{admission: a, queue: a.light, abort: abort, checked: time.Now()}
	t.timer = time.AfterFunc(lightFor, t.check)
	return t, nil
}

// likelyHeavyTurn is heavyTurn, unless very long calls hold them all. This one may be far shorter.
func (a *admission) likelyHeavyTurn(ctx context.Context, abort context.CancelCauseFunc) (*turn, error) {
	if a.heavy.TryAcquire(1) {
		return a.beginHeavy(), nil
	}
	waiting, giveUp := context.WithCancel(ctx)
	defer giveUp()
	var watch func()
	watch = func() {
		a.mu.Lock()
		defer a.mu.Unlock()
		if left := stalledAfter - time.Since(a.lastHeavy); left > 0 && waiting.Err() == nil {
			time.AfterFunc(left, watch)
		} else {
			giveUp()
		}
	}
	watch()
	if t, err := a.heavyTurn(waiting); err == nil {
		return t, nil
	}
	return a.lightTurn(ctx, abort)
}

// check ends a light turn once the call has had its time. Calls share the threads, so on a crowded
// server that takes longer.
func (t *turn) check() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.ended {
		return
	}
	crowding := time.Duration(max(1, t.running.Load()/t.threads))
	t.used, t.checked = t.used+time.Since(t.checked)/crowding, time.Now()
	if t.used < lightFor {
		t.timer.Reset(lightFor)
		return
	}
	t.light.Release(1)
	t.queue, t.overran = nil, true
	if t.heavy.TryAcquire(1) {
		t.queue, t.lastHeavy = t.heavy, time.Now()
	} else if t.abort != nil {
		t.abort(errOverran)
	}
}

// end gives the turn back. After it, overran no longer changes.
func (t *turn) end() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.running.Add(-1)
	t.ended = true
	if t.timer != nil {
		t.timer.Stop()
	}
	if t.queue != nil {
		t.queue.Release(1)
	}
}
