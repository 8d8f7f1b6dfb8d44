package link

import (
	"encoding/binary"
	"slices"
)

// Interject writes whole messages while another goroutine waits in Receive with no output pending.
func (c *Conn) Interject(messages []byte) {
	if c.writeBy.renew(c.StallTimeout) {
		_ = c.socket.SetWriteDeadline(c.writeBy.at)
	}
	if _, err := c.socket.Write(messages); err != nil {
		c.Close() // which Receive then reports
	}
}

// HasInput reports whether more of the client's bytes have already arrived.
func (c *Conn) HasInput() bool { return c.input.Buffered() > 0 }

// WithdrawTag takes the CommandComplete, if any, off the end of the pending output, and returns it.
func (c *Conn) WithdrawTag() []byte {
	out := c.Buffer()
	var last []byte
	for rest := *out; len(rest) > 0; rest = rest[1+binary.BigEndian.Uint32(rest[1:]):] {
		last = rest
	}
	if len(last) == 0 || last[0] != 'C' {
		return nil
	}
	*out = (*out)[:len(*out)-len(last)]
	return slices.Clone(last)
}
