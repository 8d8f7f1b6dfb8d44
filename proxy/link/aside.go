package link

// Interject writes whole messages while another goroutine waits in Receive with no output pending.
func (c *Conn) Interject(messages []byte) {
	_ = c.socket.SetWriteDeadline(deadline(c.StallTimeout))
	if _, err := c.socket.Write(messages); err != nil {
		c.Close() // which Receive then reports
	}
}

// HasInput reports whether more of the client's bytes have already arrived.
func (c *Conn) HasInput() bool { return c.input.Buffered() > 0 }
