package proxy

import (
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func TestOnlyACrowdStandsAsideAndNotForLong(t *testing.T) {
	for _, test := range []struct {
		jobs        int
		least, most time.Duration
	}{{laneCount, 0, 0}, {100, shortFor, 2 * shortFor}} {
		synctest.Test(t, func(t *testing.T) {
			p, gate := newSharing(1), make(chan struct{})
			var group sync.WaitGroup
			for range test.jobs {
				group.Go(func() { p.encode(func() { <-gate }) })
			}
			time.Sleep(time.Second)
			defer p.query()()
			started := time.Now()
			close(gate)
			if group.Wait(); time.Since(started) < test.least || time.Since(started) > test.most {
				t.Errorf("%d jobs waited %v for an endless query", test.jobs, time.Since(started))
			}
		})
	}
}
