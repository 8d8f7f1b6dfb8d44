package upstream

import (
	"context"
	"time"

	"splitql-proxy/internal/pgerr"
)

// terminationInterval is how often a statement that runs here looks whether its session has been terminated upstream.
const terminationInterval = 50 * time.Millisecond

// WatchForTermination ends the client if its backend is terminated before stop is called, as by a function or a
// direct connection. Nobody else reads that connection while a statement runs here.
func (s *Session) WatchForTermination() (stop func()) {
	conn := s.conn
	if conn == nil {
		return func() {}
	}
	ctx, cancel := context.WithCancel(s.life)
	done := make(chan struct{})
	timer := time.AfterFunc(terminationInterval, func() {
		defer close(done)
		if farewell := conn.awaitShutdownNotice(ctx); farewell != nil && s.wasTerminated(ctx, conn) {
			s.client.End(farewell)
		}
	})
	return func() {
		cancel()
		if !timer.Stop() {
			<-done
		}
	}
}

// wasTerminated tells a backend that is terminated from one whose server shuts down. Both say the same, but
// that server takes no logins. It may take them again by the next time that this is asked.
func (s *Session) wasTerminated(ctx context.Context, conn *Conn) bool {
	if conn.serverStopped.Load() {
		return false
	}
	accepts := s.server.accepts(ctx, s.login)
	conn.serverStopped.CompareAndSwap(false, !accepts)
	return accepts && ctx.Err() == nil
}

// awaitShutdownNotice returns the error with which an administrator ends a backend, or nil once ctx ends.
func (c *Conn) awaitShutdownNotice(ctx context.Context) error {
	poll := time.NewTicker(terminationInterval)
	defer poll.Stop()
	for {
		if unasked := c.peekUnasked(); unasked != nil && pgerr.From(unasked).Code == pgerr.AdminShutdown {
			return unasked
		}
		select {
		case <-poll.C:
		case <-ctx.Done():
			return nil
		}
	}
}

// peekUnasked describes a message that has come while nobody waits for one, and leaves it in place.
func (c *Conn) peekUnasked() error {
	c.wait.mu.Lock()
	defer c.wait.mu.Unlock()
	if c.wait.active {
		return nil
	}
	_ = c.socket.SetReadDeadline(time.Now().Add(time.Millisecond)) // which the next wait renews
	message, err := c.peek()
	if err != nil {
		return nil
	}
	return farewell(message, nil)
}
