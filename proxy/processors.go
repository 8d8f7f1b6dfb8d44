package proxy

import (
	"runtime"
	"sync/atomic"
	"time"
)

const (
	// A query is presumed to be short until it has run for shortFor. Until then, each job of a crowd waits standAside.
	shortFor, standAside = 20 * time.Millisecond, 3 * time.Millisecond
	// Go looks for ready sockets when a processor is idle, and otherwise only every 10 ms. So a crowd naps now and then.
	napEvery, nap = 2 * time.Millisecond, 100 * time.Microsecond
)

var processors = newSharing(runtime.GOMAXPROCS(0))

// sharing keeps the encoding of long results from holding up short queries.
type sharing struct {
	// turns admits a job for each processor. More would only lengthen Go's run queue, in which every other session waits too.
	turns chan struct{}
	jobs  atomic.Int64
	// newest is when the latest query began, or nil once it has its first rows.
	newest, lastNap atomic.Pointer[time.Time]
}

func newSharing(processors int) *sharing {
	p := &sharing{turns: make(chan struct{}, processors)}
	p.lastNap.Store(&time.Time{})
	return p
}

// crowded reports whether there are more long results than processors.
func (p *sharing) crowded() bool { return p.jobs.Load() > int64(laneCount*cap(p.turns)) }

// query notes that one is working on its first rows until done is called.
func (p *sharing) query() (done func()) {
	if !p.crowded() {
		return func() {}
	}
	began := new(time.Now())
	p.newest.Store(began)
	return func() { p.newest.CompareAndSwap(began, nil) }
}

// encode runs a job in its turn. Sleeping with the turn in hand is what frees a processor.
func (p *sharing) encode(job func()) {
	p.jobs.Add(1)
	p.turns <- struct{}{}
	defer func() {
		<-p.turns
		p.jobs.Add(-1)
	}()
	switch began, napped := p.newest.Load(), p.lastNap.Load(); {
	case !p.crowded():
	case began != nil && time.Since(*began) < shortFor:
		time.Sleep(standAside)
	case time.Since(*napped) > napEvery && p.lastNap.CompareAndSwap(napped, new(time.Now())):
		time.Sleep(nap)
	}
	job()
}
