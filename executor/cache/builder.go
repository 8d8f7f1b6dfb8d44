package cache

import (
	"context"
	"sync"
	"time"

	"splitql-proxy/internal/guard"
)

// quietFor is the pause after which the next query is not expected at once.
const quietFor = 15 * time.Millisecond

// maxUnsaved is how long saving waits for a pause, and for the builder's other work.
const maxUnsaved = 5 * time.Second

// load reads what an earlier process left. Beside queries it takes a fifth of one core.
func (c *Cache) load(ctx context.Context) {
	const restPerWork = 4
	c.readNotes()
	for len(c.store.unread) > 0 && ctx.Err() == nil {
		started := time.Now()
		c.loadNext()
		for rested := time.Now().Add(restPerWork * time.Since(started)); !c.traffic.isQuiet() && time.Now().Before(rested); {
			time.Sleep(quietFor / 3)
		}
	}
}

func (c *Cache) savingIsOverdue() bool {
	if !c.hasUnsaved() {
		c.unsavedSince = time.Time{}
		return false
	}
	if c.unsavedSince.IsZero() {
		c.unsavedSince = time.Now()
	}
	return time.Since(c.unsavedSince) > maxUnsaved
}

// takeTurn does some work if there is a pause or a job is overdue, and otherwise waits a little.
func (c *Cache) takeTurn(ctx context.Context) {
	turn, end := context.WithCancel(ctx)
	defer end()
	quiet := c.traffic.yieldBy(end)
	switch job := c.Advisor.next(quiet); {
	case c.savingIsOverdue():
		c.saveNext()
	case job != nil:
		err := guard.Run(func() error { return job.build(turn) })
		if turn.Err() != nil {
			return // What it has made so far is kept, and its next turn goes on from there.
		}
		if err != nil {
			c.logger.Debug("a summary was not built", "error", err)
		}
		c.Advisor.finish(job, err == nil)
	case quiet && c.hasUnsaved():
		c.saveNext()
	case quiet:
		if err := guard.Run(func() error { return c.Hot.LoadNext(turn) }); err != nil {
			c.logger.Warn("cannot keep columns decoded", "error", err)
		}
	default:
		time.Sleep(quietFor / 3)
	}
}

// traffic lets the builder use the time between queries.
type traffic struct {
	mu      sync.Mutex
	running int
	lastEnd time.Time
	// yield ends the builder's turn.
	yield context.CancelFunc
}

func (t *traffic) enter() (leave func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.running++
	if t.yield != nil {
		t.yield()
		t.yield = nil
	}
	return func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.running, t.lastEnd = t.running-1, time.Now()
	}
}

func (t *traffic) isQuiet() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.pauses()
}

func (t *traffic) pauses() bool { return t.running == 0 && time.Since(t.lastEnd) >= quietFor }

// yieldBy reports whether there is a pause. If so, the next query calls end.
func (t *traffic) yieldBy(end context.CancelFunc) (quiet bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.pauses() {
		return false
	}
	t.yield = end
	return true
}
