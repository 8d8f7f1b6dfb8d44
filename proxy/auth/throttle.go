package auth

import (
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

const (
	freeFailures = 3
	firstDelay   = 250 * time.Millisecond
	longestDelay = 8 * time.Second
	remembered   = 10_000
)

// Origin is a user name as tried from one host.
type Origin struct{ Host, User string }

// Throttle slows down the guessing of passwords.
type Throttle struct {
	mu       sync.Mutex
	failures *simplelru.LRU[Origin, int]
}

// NewThrottle returns a throttle that has seen no failure.
func NewThrottle() *Throttle {
	failures, _ := simplelru.NewLRU[Origin, int](remembered, nil) // only a bad size fails
	return &Throttle{failures: failures}
}

// Delay is how long a login must wait before its password is looked at, right or wrong.
// Were only wrong ones delayed, a guesser would not have to wait for the answer.
func (t *Throttle) Delay(origin Origin) time.Duration {
	t.mu.Lock()
	defer t.mu.Unlock()
	failures, _ := t.failures.Get(origin)
	if failures < freeFailures {
		return 0
	}
	return min(firstDelay<<min(failures-freeFailures, 16), longestDelay)
}

// Failed records a wrong password.
func (t *Throttle) Failed(origin Origin) {
	t.mu.Lock()
	defer t.mu.Unlock()
	failures, _ := t.failures.Get(origin)
	t.failures.Add(origin, failures+1)
}

// Succeeded forgets earlier failures.
func (t *Throttle) Succeeded(origin Origin) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.failures.Remove(origin)
}
