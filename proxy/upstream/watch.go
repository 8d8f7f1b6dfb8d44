package upstream

import (
	"errors"
	"os"
	"sync"
	"sync/atomic"
	"time"
)

var past = time.Unix(1, 0)

// watcher reads the upstream while its session waits for the client.
type watcher struct {
	timer *time.Timer
	done  chan struct{}
	armed bool
	ended func(error)
	// heard is set once there is something that only the session can deal with, which farewell describes.
	heard    atomic.Bool
	farewell error
	// notified is set once a notification has come.
	notified bool

	// mu orders the changes to the socket's deadline.
	mu       sync.Mutex
	stopping bool
}

// watch passes on notifications and notices from a while later until stopWatcher. It calls ended,
// if that is set, should the upstream hang up. The delay spares a busy client the goroutine.
func (c *Conn) watch(delay time.Duration, ended func(error)) {
	w := &c.watcher
	w.armed, w.ended, w.stopping = true, ended, false
	w.heard.Store(false)
	if w.timer == nil {
		w.done = make(chan struct{}, 1)
		w.timer = time.AfterFunc(delay, c.runWatcher)
	} else {
		w.timer.Reset(delay)
	}
}

func (c *Conn) runWatcher() {
	w := &c.watcher
	defer func() { w.done <- struct{}{} }()
	for {
		message, err := c.peek()
		switch {
		case errors.Is(err, os.ErrDeadlineExceeded):
			if !c.keepWatching() {
				return
			}
		case err != nil || message[0] != 'A' && message[0] != 'N' && message[0] != 'S':
			w.farewell = farewell(message, err)
			if w.heard.Store(true); w.ended != nil {
				w.ended(w.farewell)
			}
			return
		case message[0] == 'S':
			c.note(message[headerBytes:])
		default:
			w.notified = w.notified || message[0] == 'A'
			c.client.Interject(message)
		}
		c.start += len(message)
	}
}

// keepWatching lifts a deadline that is left from the last wait, unless the watcher is to stop.
func (c *Conn) keepWatching() bool {
	w := &c.watcher
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.stopping || c.life.Err() != nil {
		return false
	}
	return c.socket.SetReadDeadline(time.Time{}) == nil
}

// farewell says why an idle upstream has spoken.
func farewell(message []byte, err error) error {
	if err != nil {
		return errLost(err.Error())
	}
	if failure := (&Error{}); message[0] == 'E' && failure.Response.Decode(message[headerBytes:]) == nil {
		return failure
	}
	return errLost("it sent a message unasked")
}

// stopWatcher ends watch, if it is on, and reports whether the upstream has spoken meanwhile.
func (c *Conn) stopWatcher() (heard bool) {
	w := &c.watcher
	armed := w.armed
	if w.armed = false; !armed || w.timer.Stop() {
		return false
	}
	w.mu.Lock()
	w.stopping = true
	_ = c.socket.SetReadDeadline(past) // which the next wait renews
	w.mu.Unlock()
	<-w.done
	return w.heard.Load()
}
