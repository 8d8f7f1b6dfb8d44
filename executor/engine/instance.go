package engine

import (
	"context"
	"sync"
	"sync/atomic"

	"splitql-proxy/internal/duck"
)

// Instance is one DuckDB instance. It closes when its last user releases it.
type Instance struct {
	// Generation is greater for each new instance.
	Generation int

	engine *Engine
	db     *duck.DB
	users  atomic.Int64

	mu   sync.Mutex
	idle []*duck.Conn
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
	in.mu.Lock()
	defer in.mu.Unlock()
	if last := len(in.idle) - 1; last >= 0 {
		conn := in.idle[last]
		in.idle = in.idle[:last]
		return conn, nil
	}
	return in.db.Connect()
}

func (in *Instance) giveBack(conn *duck.Conn) {
	in.mu.Lock()
	defer in.mu.Unlock()
	if len(in.idle) >= (1+lightPerHeavy)*in.engine.options.Connections {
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
