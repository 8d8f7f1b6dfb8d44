package engine

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/sync/semaphore"
)

const (
	// lightTime is the processor time that a call may take in a short lane.
	lightTime = 40 * time.Millisecond
	// lightPerLong is how many light calls may run for each long one.
	lightPerLong = 4
	// checkEvery is how often running calls are charged for their time.
	checkEvery = 10 * time.Millisecond
	// idleDiscount is how much less time counts when a call spends it waiting, as for a disk.
	idleDiscount = 10
)

// errOverran stops a call that has lost its turn.
var errOverran = errors.New("the statement needs a longer turn")

// admission decides which calls into DuckDB run, so that a short statement never waits for a long one.
//
// Short calls have lanes of their own. Long ones run a few at a time, oldest query first, and one that is
// expected to be much shorter than those that run goes ahead and joins them. No estimate is safe, so time
// corrects it: a call that turns out longer moves on, or stops and starts over once it has a turn.
type admission struct {
	// light is for a statement's first batches, and bulk for those after them.
	light, bulk *semaphore.Weighted
	// longTurns is how many long calls run in their order. As many again may go ahead.
	longTurns int
	waiting   atomic.Int64

	mu      sync.Mutex
	running map[*turn]struct{}
	// long holds the running calls that have a long turn, in the order that they got it, and queue those that wait for one.
	long, queue []*turn
	costs       costs
	// clock is nil while nothing runs. It last struck at checked, when the process had taken processed.
	clock     *time.Timer
	checked   time.Time
	processed time.Duration
}

// turn is the right to make one call. Once it is asked for, its fields are guarded by the admission's lock.
type turn struct {
	// lane is the short one that the call is in, or nil.
	lane *semaphore.Weighted
	cost *cost
	// arrived is when its query began.
	arrived time.Time
	// abort, if set, stops a call that can start over.
	abort context.CancelCauseFunc

	admitted chan struct{}
	began    time.Time
	used     time.Duration
}

func newAdmission(longTurns int) *admission {
	return &admission{
		light: semaphore.NewWeighted(int64(lightPerLong * longTurns)), bulk: semaphore.NewWeighted(int64(longTurns)),
		longTurns: longTurns, running: map[*turn]struct{}{}, costs: newCosts(),
	}
}

// enter waits for a turn in the call's lane, or for a long one if it has none.
func (a *admission) enter(ctx context.Context, t *turn) error {
	a.waiting.Add(1)
	defer a.waiting.Add(-1)
	if t.lane == nil {
		return a.enterLong(ctx, t)
	}
	if t.lane.Acquire(ctx, 1) != nil {
		return context.Cause(ctx)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.start(t)
	return nil
}

func (a *admission) enterLong(ctx context.Context, t *turn) error {
	t.admitted = make(chan struct{})
	a.mu.Lock()
	a.enqueue(t)
	a.mu.Unlock()
	select {
	case <-t.admitted:
		return nil
	case <-ctx.Done():
		a.end(t)
		return context.Cause(ctx)
	}
}

// end gives a turn back, or stops waiting for it.
func (a *admission) end(t *turn) {
	a.mu.Lock()
	defer a.mu.Unlock()
	delete(a.running, t)
	if t.lane != nil {
		t.lane.Release(1)
		return
	}
	a.long, a.queue = without(a.long, t), without(a.queue, t)
	a.dispatch()
}

func without(turns []*turn, t *turn) []*turn {
	return slices.DeleteFunc(turns, func(other *turn) bool { return other == t })
}

func (a *admission) start(t *turn) {
	t.began, a.running[t] = time.Now(), struct{}{}
	if a.clock == nil {
		a.clock, a.checked, a.processed = time.AfterFunc(checkEvery, a.check), t.began, processorTime()
	}
}

func (a *admission) enqueue(t *turn) {
	place := len(a.queue)
	for place > 0 && a.queue[place-1].arrived.After(t.arrived) {
		place--
	}
	a.queue = slices.Insert(a.queue, place, t)
	a.dispatch()
}

// dispatch hands out the long turns that can be had.
func (a *admission) dispatch() {
	for len(a.queue) > 0 {
		next := a.queue[0]
		if len(a.long) >= a.longTurns {
			next = slices.MinFunc(a.queue, byExpected)
			if !a.mayGoAhead(next) || !a.makeRoomFor(next) {
				return
			}
		}
		a.long, a.queue = append(a.long, next), without(a.queue, next)
		if next.admitted != nil {
			a.start(next)
			close(next.admitted)
		}
	}
}

func byExpected(a, b *turn) int { return cmp.Compare(a.cost.expected(), b.cost.expected()) }

func (t *turn) muchShorterThan(other *turn) bool {
	return t.cost.expected()*3/2 < other.cost.expected()
}

// mayGoAhead reports whether a call is much shorter than most that run, apart from its own fellow fragments.
func (a *admission) mayGoAhead(t *turn) bool {
	rivals := 0
	for _, other := range a.long {
		if other.cost != t.cost && !t.muchShorterThan(other) {
			rivals++
		}
	}
	return 2*rivals < a.longTurns
}

// makeRoomFor stops the longest of the calls that went ahead, if they have taken every turn and a query would have none.
func (a *admission) makeRoomFor(t *turn) bool {
	if len(a.long) < 2*a.longTurns {
		return true
	}
	longest := slices.MaxFunc(a.long[a.longTurns:], byExpected)
	if !t.muchShorterThan(longest) || slices.ContainsFunc(a.long, func(other *turn) bool { return other.cost == t.cost }) {
		return false
	}
	a.long = without(a.long, longest)
	longest.stop()
	return true
}

// stop is for a call that has no turn any more. One that cannot start over runs on without.
func (t *turn) stop() {
	if t.abort != nil {
		t.cost.discard(t.used)
		t.used = 0
		t.abort(errOverran)
	}
}

// check charges each call an even share of the process's time, and moves on those that are no longer short.
func (a *admission) check() {
	a.mu.Lock()
	defer a.mu.Unlock()
	if len(a.running) == 0 {
		a.clock = nil
		return
	}
	now, processed := time.Now(), processorTime()
	elapsed := max(1, now.Sub(a.checked))
	rate := max(float64(processed-a.processed)/float64(elapsed)/float64(len(a.running)), 1.0/idleDiscount)
	for t := range a.running {
		share := time.Duration(rate * float64(min(elapsed, now.Sub(t.began))))
		t.used += share
		t.cost.charge(share)
	}
	for t := range a.running {
		if t.lane != nil && t.used >= lightTime {
			a.moveOn(t)
		}
	}
	a.dispatch()
	a.checked, a.processed = now, processed
	a.clock.Reset(checkEvery)
}

func (a *admission) moveOn(t *turn) {
	t.lane.Release(1)
	t.lane = nil
	if a.enqueue(t); !slices.Contains(a.long, t) {
		a.queue = without(a.queue, t)
		t.stop()
	}
}

func processorTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // It fails only for bad arguments.
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// counts returns how many calls run, and how many of those have a long turn.
func (a *admission) counts() (running, long int) {
	a.mu.Lock()
	defer a.mu.Unlock()
	return len(a.running), len(a.long)
}
