package engine

import (
	"context"
	"fmt"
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

	mu   sync.Mutex
	idle []*duck.Conn
	// paused holds the streams that wait for their readers, and since when.
	paused map[*Stream]time.Time
}

// Retain adds a user.
func (in *Instance) Retain() { in.users.Add(1) }

// Release ends one use.
func (in *Instance) Release() {
	if in.users.Add(-1) > 0 {
		return
	}
	for _, conn := range in.idle {
		conn.Close()
	}
	in.db.Close()
}

// take never waits: admission bounds the statements that run, and an idle cursor costs only its connection.
func (in *Instance) take() (*duck.Conn, error) {
	if conn := in.takeIdle(); conn != nil {
		return conn, nil
	}
	conn, err := in.db.Connect()
	if err != nil {
		return nil, err
	}
	// Each unread result fills such a buffer.
	buffer := min(max(in.engine.options.MemoryLimit/512, minStreamBuffer), maxStreamBuffer)
	if err := conn.Exec(context.Background(), fmt.Sprintf("SET SESSION max_streaming_buffer_size = '%dB'", buffer)); err != nil {
		conn.Close()
		return nil, in.checked(err)
	}
	return conn, nil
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
	broken := conn.SetUnordered(false) != nil
	in.mu.Lock()
	defer in.mu.Unlock()
	if broken || len(in.idle) >= (1+lightPerHeavy)*in.engine.options.Connections {
		conn.Close()
		return
	}
	in.idle = append(in.idle, conn)
}

// Exec runs a statement that returns nothing, without waiting for a turn.
func (in *Instance) Exec(ctx context.Context, sql string) error {
	conn, err := in.take()
	if err != nil {
		return err
	}
	defer in.giveBack(conn)
	return in.checked(conn.Exec(ctx, sql))
}

func (in *Instance) checked(err error) error {
	if err != nil {
		in.engine.replaceIfInvalid(in, err)
	}
	return err
}
