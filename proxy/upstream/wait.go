package upstream

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"os"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"splitql-proxy/internal/pgerr"
	"splitql-proxy/proxy/link"
)

const (
	// pollInterval is how often a wait for a silent upstream asks whether it is still worth it.
	// Polling by the socket's deadline costs a quick statement no timer.
	pollInterval = 200 * time.Millisecond
	// After a cancel request, the upstream may be silent for so long before its connection is cut:
	// in a command of the proxy's own, and in a client's statement.
	ownGrace     = time.Second
	relayedGrace = 3 * time.Second
)

// wait is the state of a wait for the upstream, which other goroutines may cut short.
type wait struct {
	// timeout is statement_timeout. The upstream enforces it, unless it has stopped working: so when
	// that has passed in silence, isRunning finds out by other means.
	timeout   time.Duration
	isRunning func() bool

	mu     sync.Mutex
	active bool
	// cause is set once the statement is to be cancelled, which must show by the deadline.
	cause    error
	deadline time.Time

	// cancelling is held while a cancel request is on its way.
	cancelling sync.Mutex
}

func (w *wait) begin() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.active = true
}

// endWait lets a cancel request arrive first, so that it cannot hit the next statement.
func (c *Conn) endWait() {
	w := &c.wait
	w.mu.Lock()
	w.active, w.cause = false, nil
	w.mu.Unlock()
	if c.lost == nil {
		w.cancelling.Lock()
		defer w.cancelling.Unlock()
	}
}

// Cancel asks the upstream to stop the statement that is being waited for, if there is one.
// Should it then be silent for grace, the connection is lost, with cause as the reason.
func (c *Conn) Cancel(cause error, grace time.Duration) {
	w := &c.wait
	w.mu.Lock()
	defer w.mu.Unlock()
	if !w.active {
		return
	}
	if deadline := time.Now().Add(grace); w.cause == nil || deadline.Before(w.deadline) {
		w.cause, w.deadline = cause, deadline
	}
	c.requestCancel()
}

// cancelWith has the end of ctx cancel the next wait, until stop is called.
func (c *Conn) cancelWith(ctx context.Context) (stop func()) {
	c.wait.begin()
	cancelled := make(chan struct{})
	prevent := context.AfterFunc(ctx, func() {
		defer close(cancelled)
		c.Cancel(context.Cause(ctx), ownGrace)
	})
	return func() {
		if !prevent() {
			<-cancelled
		}
		c.endWait()
	}
}

func (c *Conn) requestCancel() {
	if c.wait.cancelling.TryLock() {
		go func() {
			defer c.wait.cancelling.Unlock()
			c.sendCancel()
		}()
	}
}

// silence is a stretch of time in which the upstream has sent or taken nothing.
type silence struct {
	since time.Time
	// checked is when the upstream was last known to be working.
	checked time.Time
}

func newSilence() silence { return silence{time.Now(), time.Now()} }

// recheckInterval spaces out the side connections that ask after a statement which outlasts its timeout.
const recheckInterval = 30 * time.Second

// reasonToStop returns nil while it is worth waiting on.
func (c *Conn) reasonToStop(s *silence) error {
	w := &c.wait
	w.mu.Lock()
	cause, deadline := w.cause, w.deadline
	w.mu.Unlock()
	switch {
	case c.life.Err() != nil:
		return context.Cause(c.life)
	case time.Since(s.since) < pollInterval/2:
	case c.client.HungUp():
		return link.ErrGone
	case cause != nil && time.Now().After(deadline) && time.Since(s.since) >= ownGrace:
		return unanswered(cause)
	case cause != nil:
		c.requestCancel() // again, since a request that overtakes its statement is ignored
	case w.timeout > 0 && time.Since(s.checked) > w.timeout+ownGrace:
		if !w.isRunning() && !c.hasInput() {
			return unanswered(pgerr.New(pgerr.QueryCanceled, "canceling statement due to statement timeout"))
		}
		s.checked = time.Now().Add(recheckInterval)
	}
	return nil
}

// hasInput reports whether a reply has come after all. While the watcher reads, it cannot tell.
func (c *Conn) hasInput() bool {
	if c.watcher.armed {
		return true
	}
	_ = c.socket.SetReadDeadline(time.Now().Add(pollInterval))
	_, err := c.peek()
	return !errors.Is(err, os.ErrDeadlineExceeded)
}

func unanswered(cause error) error {
	if errors.Is(cause, link.ErrGone) {
		return cause
	}
	failure := *pgerr.From(cause)
	failure.Detail, failure.Hint = "The upstream database did not answer, so the connection to it was closed.", lostHint
	return &failure
}

// receive is peek for as long as it is worth waiting.
func (c *Conn) receive() ([]byte, error) {
	var quiet silence
	for heard := int64(-1); ; heard = c.received {
		message, err := c.peek()
		if err == nil {
			return message, nil
		}
		if !errors.Is(err, os.ErrDeadlineExceeded) {
			return nil, errLost(err.Error())
		}
		if heard != c.received {
			quiet = newSilence()
		}
		if err := c.reasonToStop(&quiet); err != nil {
			return nil, err
		}
		_ = c.socket.SetReadDeadline(time.Now().Add(pollInterval))
	}
}

// write sends the data of a COPY, for as long as it is worth waiting.
func (c *Conn) write() error {
	done, quiet := c.writeAside(c.out), newSilence()
	poll := time.NewTicker(pollInterval)
	defer poll.Stop()
	for {
		select {
		case <-done:
			c.out = c.out[:0]
			return nil
		case <-poll.C:
			if err := c.reasonToStop(&quiet); err != nil {
				c.out = nil
				return err
			}
		}
	}
}

// giveUp loses a connection whose statement may still be running.
func (c *Conn) giveUp(reason error) error {
	c.requestCancel()
	return c.lose(reason)
}

// sendCancel can only try: the protocol gives no answer.
func (c *Conn) sendCancel() {
	config, address := c.raw.Config, c.socket.RemoteAddr()
	ctx, cancel := context.WithTimeout(context.Background(), config.ConnectTimeout)
	defer cancel()
	socket, err := config.DialFunc(ctx, address.Network(), address.String())
	if err != nil {
		return
	}
	defer func() { _ = socket.Close() }()
	_ = socket.SetDeadline(time.Now().Add(config.ConnectTimeout))
	var stream io.ReadWriter = socket
	if c.raw.TLSConfig != nil {
		if config.SSLNegotiation != "direct" {
			request, _ := (&pgproto3.SSLRequest{}).Encode(nil)
			_, _ = socket.Write(request)
			_, _ = socket.Read(make([]byte, 1))
		}
		stream = tls.Client(socket, c.raw.TLSConfig)
	}
	request, _ := (&pgproto3.CancelRequest{ProcessID: c.raw.PID, SecretKey: c.raw.SecretKey}).Encode(nil)
	if _, err := stream.Write(request); err == nil {
		_, _ = stream.Read(make([]byte, 1)) // the upstream hangs up once it has acted
	}
}
