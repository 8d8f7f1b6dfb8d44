package hot

import (
	"context"
	"sync"
	"time"
)

// traffic lets loading use the time between queries.
type traffic struct {
	mu      sync.Mutex
	running int
	lastEnd time.Time
	// yield interrupts the batch that is being loaded.
	yield context.CancelFunc
}

const (
	// quietFor is the pause after which the next query is not expected at once.
	quietFor = 15 * time.Millisecond
	// patience is how long loading waits for a pause. After that it takes one part in busyShare of the time.
	patience  = 2 * time.Second
	busyShare = 10
)

// Busy notes that a query runs until the returned function is called.
func (s *Store) Busy() (done func()) {
	t := &s.traffic
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.running++; t.yield != nil {
		t.yield()
	}
	return func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.running, t.lastEnd = t.running-1, time.Now()
	}
}

// turn waits for a pause, in which case the next query ends the returned context, or else until the deadline.
func (t *traffic) turn(ctx context.Context, deadline time.Time) (turn context.Context, end context.CancelFunc, quiet bool) {
	turn, end = context.WithCancel(ctx)
	for ctx.Err() == nil && time.Now().Before(deadline) {
		t.mu.Lock()
		if quiet = t.running == 0 && time.Since(t.lastEnd) >= quietFor; quiet {
			t.yield = end
		}
		t.mu.Unlock()
		if quiet {
			break
		}
		time.Sleep(quietFor / 3)
	}
	return turn, end, quiet
}
