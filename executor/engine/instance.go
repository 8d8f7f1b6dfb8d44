package engine

import (
	"context"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"splitql-proxy/internal/duck"
)

const minStreamBuffer, maxStreamBuffer = 1 << 20, 10 << 20

// Instance is one DuckDB instance. It closes when its last user releases it.
type Instance struct {
	// Generation is greater for each new instance.
	Generation int

	engine *Engine
	db     *duck.DB
	users  atomic.Int64
	// limit is DuckDB's at present. retired is set if the instance takes no new queries.
	limit   atomic.Int64
	retired atomic.Bool
	footers footerCache
	// busy counts the connections that have been taken.
	busy atomic.Int64

	mu   sync.Mutex
	idle []*duck.Conn
	// paused holds the streams that wait for their readers, and since when.
	paused map[*Stream]time.Time
}

// Retain adds a user.
func (in *Instance) Retain() { in.users.Add(1) }

func (in *Instance) retainIfOpen() bool {
	for users := in.users.Load(); users > 0; users = in.users.Load() {
		if in.users.CompareAndSwap(users, users+1) {
			return true
		}
	}
	return false
}

// Release ends one use.
func (in *Instance) Release() {
	if in.users.Add(-1) > 0 {
		return
	}
	for _, conn := range in.idle {
		conn.Close()
	}
	in.db.Close()
	_ = os.RemoveAll(in.engine.spill.folder(in.Generation))
}

// take never waits: admission bounds the statements that run, and an idle cursor costs only its connection.
func (in *Instance) take() (*duck.Conn, error) {
	if conn := in.takeIdle(); conn != nil {
		in.busy.Add(1)
		return conn, nil
	}
	conn, err := in.db.Connect()
	if err != nil {
		return nil, err
	}
	if err := conn.Exec(context.Background(), fmt.Sprintf("SET SESSION max_streaming_buffer_size = '%dB'", in.streamBuffer())); err != nil {
		conn.Close()
		return nil, in.checked(err)
	}
	in.busy.Add(1)
	return conn, nil
}

// streamBuffer is the size of the buffer that each unread result fills.
func (in *Instance) streamBuffer() int64 {
	return min(max(in.engine.options.MemoryLimit/512, minStreamBuffer), maxStreamBuffer)
}

func (in *Instance) takeIdle() (conn *duck.Conn) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if last := len(in.idle) - 1; last >= 0 {
		conn, in.idle = in.idle[last], in.idle[:last]
	}
	return conn
}

func (in *Instance) giveBack(conn *duck.Conn) {
	in.busy.Add(-1)
	broken := conn.SetMode(duck.Mode{}) != nil
	in.mu.Lock()
	defer in.mu.Unlock()
	if broken || len(in.idle) >= (1+lightPerLong)*in.engine.options.Connections {
		conn.Close()
		return
	}
	in.idle = append(in.idle, conn)
}

// Exec runs a statement that returns nothing, without waiting for a turn.
func (in *Instance) Exec(ctx context.Context, sql string) error { return in.ExecOnFiles(ctx, sql, nil) }

// ExecOnFiles is Exec for a statement that reads files.
func (in *Instance) ExecOnFiles(ctx context.Context, sql string, footers Footers) error {
	conn, err := in.take()
	if err != nil {
		return err
	}
	defer in.giveBack(conn)
	if err := conn.SetMode(duck.Mode{UncachedFooters: !in.cachesFooters(footers)}); err != nil {
		return in.checked(err)
	}
	return in.checked(conn.Exec(ctx, sql))
}

func (in *Instance) checked(err error) error {
	if err != nil {
		in.engine.replaceIfInvalid(in, err)
	}
	return err
}
