package upstream

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/jackc/pgx/v5/pgproto3"

	"splitql-proxy/internal/pgerr"
	"splitql-proxy/proxy/link"
)

// earlyFlushBytes is how much goes to the client before waiting for more.
const earlyFlushBytes = 8 << 10

// Settle sends what is queued and waits for all of its replies, which go to the client or to
// their sinks. It keeps back errors, of which it returns the first, and ReadyForQuery.
func (c *Conn) Settle() (failure error) {
	if c.lost != nil || len(c.expected) == 0 {
		c.abandon(len(c.expected))
		return c.lost
	}
	if c.unsynced {
		c.frame('H', nil)
	}
	c.wait.begin()
	defer c.endWait()
	defer c.send()()
	queue := c.expected[:0]
	if c.skipping {
		c.skip()
	}
	for len(c.expected) > 0 {
		message, _ := c.buffered()
		if len(message) < headerBytes {
			err := c.client.FlushPast(earlyFlushBytes)
			if err == nil {
				message, err = c.receive()
			}
			if err != nil {
				return c.giveUp(err)
			}
		}
		c.start += len(message)
		if err := c.take(message); c.lost != nil {
			return cmp.Or(err, c.lost)
		} else if failure == nil {
			failure = err
		}
	}
	c.expected = queue
	return failure
}

// take deals with one reply.
func (c *Conn) take(message []byte) (err error) {
	kind, body, head := message[0], message[headerBytes:], &c.expected[0]
	switch kind {
	case 'E':
		return c.fail(body)
	case 'S':
		c.note(body)
		return nil
	case 'N', 'A':
		if head.own && kind == 'N' && repeatsOurs(body) {
			return nil
		}
		c.watcher.notified = c.watcher.notified || kind == 'A'
		c.relay(message)
		return c.client.Flush()
	case 'Z':
		if len(body) != 1 || !endsExchange(head.kind) {
			return c.lose(errLost("it was ready for a query too early"))
		}
		c.status, c.skipping, c.expected = body[0], false, c.expected[1:]
		return nil
	}
	if !head.own {
		c.relay(message)
	} else if head.sink != nil {
		if err = head.sink(kind, body); err != nil {
			head.sink = nil
		}
	}
	switch {
	case kind == 'G' && !head.own:
		return c.copyIn()
	case completes(head.kind, kind):
		c.expected = c.expected[1:]
	}
	return err
}

func (c *Conn) relay(message []byte) {
	out := c.client.Buffer()
	*out = append(*out, message...)
}

// completes reports whether a reply is the last one to a message of the extended protocol.
func completes(request, reply byte) bool {
	switch request {
	case 'P', 'B', 'C':
		return true
	case 'D':
		return reply == 'T' || reply == 'n'
	case 'E':
		return reply == 'C' || reply == 'I' || reply == 's'
	}
	return false
}

// repeatsOurs picks out the warnings about transaction blocks, which the proxy gives itself.
func repeatsOurs(notice []byte) bool {
	var n pgproto3.NoticeResponse
	return n.Decode(notice) == nil && (n.Code == pgerr.ActiveSQLTransaction || n.Code == pgerr.NoActiveSQLTransaction)
}

func (c *Conn) note(body []byte) {
	name, value, _ := bytes.Cut(bytes.TrimSuffix(body, []byte{0}), []byte{0})
	c.reported[string(name)], c.news = string(value), true
}

func (c *Conn) fail(body []byte) error {
	failure := &Error{}
	if err := failure.Response.Decode(body); err != nil {
		return c.lose(errLost(err.Error()))
	}
	if cmp.Or(failure.Response.SeverityUnlocalized, failure.Response.Severity) != "ERROR" {
		return c.lose(failure)
	}
	head := c.expected[0]
	if head.own {
		failure.Response.Position = 0 // in a text that the client never saw
	}
	if !endsExchange(head.kind) {
		c.skipping, c.littered = true, true
		c.skip()
	}
	return failure
}

// skip gives up on the messages that the upstream ignores after an error: all before a Sync.
func (c *Conn) skip() {
	next := slices.IndexFunc(c.expected, func(e expectation) bool { return e.kind == 'S' })
	if next < 0 {
		next, c.unsynced = len(c.expected), true
	}
	c.abandon(next)
}

// copyIn passes the client's data on until it ends or the upstream objects. What the client sends
// after an objection is dropped by its session.
func (c *Conn) copyIn() error {
	err := c.client.Flush()
	c.watch(0, nil)
	for done := false; !done && err == nil && !c.watcher.heard.Load(); {
		var kind byte
		var body []byte
		switch kind, body, err = c.client.Receive(c.life, 0); {
		case err != nil:
		case kind == 'H' || kind == 'S':
		case kind == 'd':
			if c.frame(kind, body); len(c.out) >= backlogBytes || !c.client.HasInput() {
				err = c.write()
			}
		case kind == 'c' || kind == 'f':
			c.frame(kind, body)
			c.frame('H', nil)
			done = true
		default:
			err = link.ErrGone
		}
	}
	if err == nil {
		err = c.write()
	}
	c.stopWatcher()
	if err != nil {
		return c.giveUp(err)
	}
	return nil
}
