package engine

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sync/semaphore"
)

const (
	// heavyRows is the input from which a statement is expected to hold up others.
	heavyRows = 2_000_000
	// lightPerHeavy is how many light calls may run for each heavy one.
	lightPerHeavy = 4
	// lightBatches is how many batches of a result are fetched in the light lane.
	lightBatches = 8
	// stalledAfter is how long the heavy lane may stand still before those who wait try a shorter one.
	stalledAfter = 250 * time.Millisecond
	// checkEvery is how often a limited turn is measured.
	checkEvery = 15 * time.Millisecond
	// idleDiscount is how much less time counts when a call spends it waiting, as for a disk.
	idleDiscount = 10
)

// errOverran stops a call that has used up its turn.
var errOverran = errors.New("the statement needs a longer turn")

// lane admits a number of calls at once, each for a limited processor time.
type lane struct {
	*semaphore.Weighted
	// allows is 0 for no limit.
	allows time.Duration
	longer *lane
}

// admission decides which calls into DuckDB run, so that a short statement never waits for a long
// one. No estimate can tell them apart, so time does: a call that outlasts its turn moves to a
// longer lane, or stops and starts over when one has room.
type admission struct {
	// light is for a statement's first batches, and bulk for those after them.
	light, bulk, heavy *lane
	heavyTurns         int64
	running, waiting   atomic.Int64

	mu        sync.Mutex
	lastHeavy time.Time
}

func newAdmission(heavyTurns int64) *admission {
	heavy := &lane{Weighted: semaphore.NewWeighted(heavyTurns)}
	long := &lane{semaphore.NewWeighted(1), 5 * time.Second, heavy}
	medium := &lane{semaphore.NewWeighted(max(1, heavyTurns/4)), 400 * time.Millisecond, long}
	light := &lane{semaphore.NewWeighted(lightPerHeavy * heavyTurns), 40 * time.Millisecond, medium}
	bulk := &lane{semaphore.NewWeighted(heavyTurns), light.allows, medium}
	return &admission{light: light, bulk: bulk, heavy: heavy, heavyTurns: heavyTurns}
}

// enter waits for a turn in a lane. For a longer call it prefers a heavy turn, which wastes no
// work, and tries the lane itself only if heavy turns have stopped coming.
func (a *admission) enter(ctx context.Context, l *lane, abort context.CancelCauseFunc) (*turn, error) {
	a.waiting.Add(1)
	defer a.waiting.Add(-1)
	if l != a.light && l != a.bulk && l != a.heavy {
		l = a.heavyOr(ctx, l)
	} else if l.Acquire(ctx, 1) != nil {
		l = nil
	}
	if l == nil {
		return nil, context.Cause(ctx)
	}
	a.running.Add(1)
	a.mu.Lock()
	defer a.mu.Unlock()
	t := &turn{admission: a, lane: l, holds: true, abort: abort}
	if l == a.heavy {
		a.lastHeavy = time.Now()
	} else {
		t.timer = time.AfterFunc(checkEvery, t.check)
	}
	return t, nil
}

// heavyOr waits in the heavy lane and, once that stalls, in another too. It returns the first to admit it, or nil.
func (a *admission) heavyOr(ctx context.Context, other *lane) *lane {
	if a.heavy.TryAcquire(1) {
		return a.heavy
	}
	ctx, settled := context.WithCancel(ctx)
	defer settled()
	inOther := make(chan bool, 1)
	go func() {
		admitted := a.awaitStall(ctx) && other.Acquire(ctx, 1) == nil
		settled()
		inOther <- admitted
	}()
	inHeavy := a.heavy.Acquire(ctx, 1) == nil
	settled()
	switch admitted := <-inOther; {
	case inHeavy && admitted:
		other.Release(1)
	case admitted:
		return other
	case !inHeavy:
		return nil
	}
	return a.heavy
}

func (a *admission) awaitStall(ctx context.Context) bool {
	for {
		a.mu.Lock()
		left := stalledAfter - time.Since(a.lastHeavy)
		a.mu.Unlock()
		if left <= 0 {
			return true
		}
		select {
		case <-time.After(left):
		case <-ctx.Done():
			return false
		}
	}
}

// noneHeavy reports whether no long call is running.
func (a *admission) noneHeavy() bool {
	free := a.heavy.TryAcquire(a.heavyTurns)
	if free {
		a.heavy.Release(a.heavyTurns)
	}
	return free
}

// turn is the right to make one call. Until it ends, its fields are guarded by the admission's lock.
type turn struct {
	*admission
	// lane is the one that the call is in or, unless holds is set, the one that it needs.
	lane  *lane
	holds bool
	// abort, if set, stops a call that can start over.
	abort context.CancelCauseFunc

	timer *time.Timer
	ended bool
	// used is the call's time up to the moment checked, when the process had taken processed.
	used, processed time.Duration
	checked         time.Time
}

// check charges the call an even share of the process's time, and moves it on once that is too much.
func (t *turn) check() {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // It fails only for bad arguments.
	processed := time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.ended {
		return
	}
	if !t.checked.IsZero() {
		t.used += max((processed-t.processed)/time.Duration(t.running.Load()), time.Since(t.checked)/idleDiscount)
	}
	t.checked, t.processed = time.Now(), processed
	if t.used >= t.lane.allows {
		t.moveOn()
	}
	if t.holds && t.lane != t.heavy {
		t.timer.Reset(checkEvery)
	}
}

func (t *turn) moveOn() {
	t.lane.Release(1)
	if t.heavy.TryAcquire(1) {
		t.lane, t.lastHeavy = t.heavy, time.Now()
		return
	}
	t.lane = t.lane.longer
	if t.holds = t.lane.TryAcquire(1); !t.holds && t.abort != nil {
		t.abort(errOverran)
	}
}

// end gives the turn back, and returns the lane that the call came to.
func (t *turn) end() *lane {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.running.Add(-1)
	if t.ended = true; t.timer != nil {
		t.timer.Stop()
	}
	if t.holds {
		t.lane.Release(1)
	}
	return t.lane
}
