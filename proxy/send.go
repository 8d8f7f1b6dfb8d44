package proxy

import (
	"context"

	"splitql-proxy/proxy/encode"
	"splitql-proxy/proxy/link"
)

const (
	// earlyFlushBytes is how much output goes out before waiting for more rows. Less waits, so
	// that a small result takes one write.
	earlyFlushBytes = 8 << 10
	// A result that has passed longResult rows is encoded in parallel, for as long as its batches
	// are full enough to be worth a goroutine and small enough to hold several of.
	longResult    = 16 << 10
	fullBatchRows = 512
	wideRowBytes  = 1 << 10
)

// sendRows is the hot path of every result.
func (s *session) sendRows(ctx context.Context, rows stream, limit int64, newEncoder func() encode.Row) (sent int64, err error) {
	appendRow := newEncoder()
	parallel := lanes{conn: s.conn, newEncoder: newEncoder}
	if c, ok := rows.(*cursor); ok {
		parallel.lasting = c.lasting()
	}
	defer parallel.drain()
	for rowBytes := 0; sent < limit && err == nil; {
		var run span
		if run, err = rows.next(ctx, limit-sent); run.len() == 0 {
			break
		}
		if err := encode.CheckText(rows.columns(), run.batch.Columns, run.from, run.to); err != nil {
			return sent, err
		}
		if sent >= longResult && run.len() >= fullBatchRows && rowBytes < wideRowBytes {
			rowBytes, err = parallel.send(run)
		} else {
			parallel.drain()
			rowBytes, err = s.sendSpan(run, appendRow)
		}
		sent += run.len()
	}
	return sent, err
}

// sendSpan encodes rows into the connection's buffer, and returns their average size.
func (s *session) sendSpan(run span, appendRow encode.Row) (rowBytes int, err error) {
	total := 0
	for row := run.from; row < run.to; {
		out := s.conn.Buffer()
		buffer := *out
		for ; row < run.to && len(buffer) < link.FlushBytes; row++ {
			buffer = appendRow(buffer, run.batch.Columns, row)
		}
		total += len(buffer) - len(*out)
		*out = buffer
		if err := s.conn.FlushPast(earlyFlushBytes); err != nil {
			return 0, err
		}
	}
	return total / int(run.len()), nil
}
