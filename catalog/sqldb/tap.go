package sqldb

import (
	"context"
	"encoding/binary"
	"io"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgproto3"
)

const (
	tapBytes    = 128 << 10
	tapKey      = "tap"
	headerBytes = 5
)

// tap stands between a PostgreSQL connection and its driver, and takes the rows out of the stream.
// The driver reads 8 kB at a time and would cost as much again as decoding them.
type tap struct {
	from io.Reader
	// take is given the body of each DataRow. While it is nil, the driver gets them.
	take func(body []byte) error

	buffer []byte
	// unread is the part of buffer that is still to be dealt with, and passing how many more bytes the driver is owed.
	unread  []byte
	passing int
}

// withTap gives a connection that is about to be made a tap of its own.
func withTap(_ context.Context, config *pgx.ConnConfig) error {
	var t *tap
	config.BuildFrontend = func(r io.Reader, w io.Writer) *pgproto3.Frontend {
		t = &tap{from: r, buffer: make([]byte, tapBytes)}
		return pgproto3.NewFrontend(t, w)
	}
	config.AfterConnect = func(_ context.Context, conn *pgconn.PgConn) error {
		conn.CustomData()[tapKey] = t
		return nil
	}
	return nil
}

// during passes the rows of a result to take, until its end.
func (t *tap) during(take func(body []byte) error, result *pgconn.ResultReader) error {
	t.take = take
	_, err := result.Close()
	t.take = nil
	return err
}

// Read gives at most the rest of one message, so that the driver has seen all that came before a row.
func (t *tap) Read(p []byte) (int, error) {
	for t.passing == 0 {
		if err := t.fill(headerBytes); err != nil {
			return 0, err
		}
		size := 1 + int(binary.BigEndian.Uint32(t.unread[1:]))
		if t.unread[0] != 'D' || t.take == nil || size < headerBytes {
			t.passing = max(size, headerBytes)
			break
		}
		if err := t.fill(size); err != nil {
			return 0, err
		}
		body := t.unread[headerBytes:size]
		t.unread = t.unread[size:]
		if err := t.take(body); err != nil {
			return 0, err
		}
	}
	if err := t.fill(1); err != nil {
		return 0, err
	}
	n := copy(p, t.unread[:min(len(t.unread), t.passing)])
	t.unread, t.passing = t.unread[n:], t.passing-n
	return n, nil
}

// fill reads until n bytes are unread. After a timeout it can be called again.
func (t *tap) fill(n int) error {
	if len(t.unread) >= n {
		return nil
	}
	return t.refill(n)
}

func (t *tap) refill(n int) error {
	buffer := t.buffer
	if n > len(buffer) {
		buffer = make([]byte, n)
	}
	kept := copy(buffer, t.unread)
	read, err := io.ReadAtLeast(t.from, buffer[kept:], n-kept)
	t.unread = buffer[:kept+read]
	return err
}
