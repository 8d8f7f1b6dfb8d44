package upstream

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"os"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"
)

var past = time.Unix(1, 0)

// watcher reads the upstream while its session waits for the client.
type watcher struct {
	timer *time.Timer
	done  chan struct{}
	armed bool
	ended func(error)
	// heard is set once there is something that only the session can deal with.
	heard atomic.Bool
}

// Watch passes on notifications and notices from a while later until StopWatching. It calls ended,
// if that is set, should the upstream hang up. The delay spares a busy client the goroutine.
func (c *Conn) Watch(delay time.Duration, ended func(error)) {
	w := &c.watcher
	w.armed, w.ended = true, ended
	w.heard.Store(false)
	if w.timer == nil {
		w.done = make(chan struct{}, 1)
		w.timer = time.AfterFunc(delay, c.watch)
	} else {
		w.timer.Reset(delay)
	}
}

func (c *Conn) watch() {
	w := &c.watcher
	defer func() { w.done <- struct{}{} }()
	for {
		message, err := c.peek()
		switch {
		case errors.Is(err, os.ErrDeadlineExceeded):
			return
		case err != nil || message[0] != 'A' && message[0] != 'N' && message[0] != 'S':
			if w.heard.Store(true); w.ended != nil {
				w.ended(errLost(farewell(message, err)))
			}
			return
		case message[0] == 'S':
			c.note(message[headerBytes:])
		default:
			c.client.Interject(message)
		}
		c.start += len(message)
	}
}

// farewell says why an idle upstream has spoken.
func farewell(message []byte, err error) string {
	var response pgproto3.ErrorResponse
	if err != nil {
		return err.Error()
	}
	if message[0] == 'E' && response.Decode(message[headerBytes:]) == nil {
		return response.Message
	}
	return "it sent a message unasked"
}

// StopWatching ends Watch, if it is on. Lost then tells whether the upstream has hung up meanwhile.
func (c *Conn) StopWatching() {
	if c.stopWatcher() {
		_ = c.lose(farewell(c.peek()))
	}
}

func (c *Conn) stopWatcher() (heard bool) {
	w := &c.watcher
	armed := w.armed
	if w.armed = false; !armed || w.timer.Stop() {
		return false
	}
	_ = c.socket.SetReadDeadline(past)
	<-w.done
	if _ = c.socket.SetReadDeadline(time.Time{}); c.life.Err() != nil {
		_ = c.socket.SetReadDeadline(past)
	}
	return w.heard.Load()
}

// Cancel asks the upstream to stop the statement that is running, if one is. It does not wait.
func (c *Conn) Cancel() {
	if !c.cancelling.TryLock() {
		return
	}
	go func() {
		defer c.cancelling.Unlock()
		if c.busy.Load() {
			c.sendCancel()
		}
	}()
}

// rest waits for a cancel request to arrive, so that it cannot hit the next statement.
func (c *Conn) rest() {
	c.cancelling.Lock()
	defer c.cancelling.Unlock()
	c.busy.Store(false)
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
