package proxy

import (
	"fmt"
	"runtime/debug"

	"splitql-proxy/internal/vector"
	"splitql-proxy/proxy/encode"
	"splitql-proxy/proxy/link"
)

// laneCount is enough for encoding to keep up with the one goroutine that fetches.
const laneCount = 4

// lanes encode batches side by side and write them in order, while the session fetches more.
// They own the connection's output from a send until the next drain.
type lanes struct {
	conn       *link.Conn
	newEncoder func() encode.Row
	// lasting is set if rows need no copy.
	lasting bool
	ring    [laneCount]lane
	next    int
	// newest is the job that writes last, or nil if there is none.
	newest *job
}

// lane is the memory of one job, which the next job there reuses.
type lane struct {
	appendRow encode.Row
	rows      span
	copied    *vector.Batch
	out       []byte
	job       *job
}

// job is the outcome of a batch and of all before it. It may be read once done is closed.
type job struct {
	done     chan struct{}
	err      error
	panicked any
}

// wait carries a job's panic over to its caller, where it costs only the connection.
func (j *job) wait() error {
	if j == nil {
		return nil
	}
	<-j.done
	if j.panicked != nil {
		panic(j.panicked)
	}
	return j.err
}

// send copies rows that last only until the next fetch, and returns their average size.
func (l *lanes) send(run span) (rowBytes int, err error) {
	free := &l.ring[l.next%laneCount]
	l.next++
	if err := free.job.wait(); err != nil {
		return 0, err
	}
	if free.copied == nil {
		free.appendRow, free.copied = l.newEncoder(), vector.NewBatch(run.batch.Types())
	}
	if free.rows = run; !l.lasting {
		free.copied.Len = 0
		for i := range free.copied.Columns {
			free.copied.Columns[i].Reset()
		}
		free.copied.AppendRows(run.batch, run.from, run.to)
		free.rows = span{free.copied, 0, free.copied.Len}
	}
	free.job = &job{done: make(chan struct{})}
	go free.run(l.conn, l.newest)
	l.newest = free.job
	return free.rows.batch.Size() / free.rows.batch.Len, nil
}

func (l *lane) run(conn *link.Conn, before *job) {
	defer close(l.job.done)
	defer func() {
		if cause := recover(); cause != nil {
			l.job.panicked = fmt.Sprintf("%v\n%s", cause, debug.Stack())
			if before != nil {
				<-before.done
			}
		}
	}()
	processors.encode(l.encode)
	if l.job.err = before.wait(); l.job.err == nil {
		l.job.err = conn.Write(l.out)
	}
}

func (l *lane) encode() {
	out := l.out[:0]
	for row := l.rows.from; row < l.rows.to; row++ {
		out = l.appendRow(out, l.rows.batch.Columns, row)
	}
	l.out = out
}

// drain waits until all is written. The connection remembers a failure to write.
func (l *lanes) drain() {
	newest := l.newest
	l.newest = nil
	_ = newest.wait()
}
