// Package duck is the only code that touches DuckDB's C API: instances, streamed results, scalar
// functions written in Go, and Go memory lent to SQL as a relation.
//
// It goes through the bindings because database/sql materialises every result.
package duck

import (
	"context"
	"fmt"
	"strconv"
	"sync"
	"time"

	api "github.com/duckdb/duckdb-go-bindings"

	"splitql-proxy/internal/vector"
)

// DB is an in-memory DuckDB instance.
type DB struct {
	handle api.Database
}

// Open starts an instance that has the given functions and downloads nothing.
func Open(functions []vector.Function) (*DB, error) {
	var config api.Config
	api.CreateConfig(&config)
	defer api.DestroyConfig(&config)
	api.SetConfig(config, "autoinstall_known_extensions", "false")
	api.SetConfig(config, "autoload_known_extensions", "false")

	db := &DB{}
	var message string
	if api.OpenExt(":memory:", &db.handle, config, &message) == api.StateError {
		return nil, fmt.Errorf("opening DuckDB: %s", message)
	}
	if err := db.register(functions); err != nil {
		db.Close()
		return nil, err
	}
	return db, nil
}

func (db *DB) register(functions []vector.Function) error {
	conn, err := db.Connect()
	if err != nil {
		return err
	}
	defer conn.Close()
	if err := conn.registerLoans(); err != nil {
		return err
	}
	return conn.registerFunctions(functions)
}

// Close frees the instance once its connections are closed.
func (db *DB) Close() { api.Close(&db.handle) }

// Conn is a connection. It serves one statement, or one open Rows, at a time.
type Conn struct {
	handle api.Connection
	// unordered mirrors the session's setting.
	unordered bool
	// prepared holds the latest last.
	prepared []prepared
}

// Connect opens a connection.
func (db *DB) Connect() (*Conn, error) {
	var handle api.Connection
	if api.Connect(db.handle, &handle) == api.StateError {
		return nil, &Error{Kind: Fatal, Message: "cannot connect to DuckDB"}
	}
	return &Conn{handle: handle}, nil
}

// Close ends the connection.
func (c *Conn) Close() {
	c.forgetAllBut(0)
	handle := c.handle
	c.handle = api.Connection{}
	api.Disconnect(&handle)
}

// Exec runs statements and drops their results.
func (c *Conn) Exec(ctx context.Context, sql string) error {
	defer c.interruptOn(ctx)()
	var result api.Result
	defer api.DestroyResult(&result)
	if api.Query(c.handle, sql, &result) == api.StateError {
		return failure(ctx, api.ResultError(&result))
	}
	return nil
}

// SetUnordered lets later results come in any order, even that of an ORDER BY if they are streamed.
// DuckDB runs the last pipeline of an ordered stream on one thread.
func (c *Conn) SetUnordered(unordered bool) error {
	if c.unordered == unordered {
		return nil
	}
	err := c.Exec(context.Background(), "SET SESSION preserve_insertion_order = "+strconv.FormatBool(!unordered))
	if err == nil {
		c.unordered = unordered
	}
	return err
}

// Collect runs a statement and copies its whole result.
func (c *Conn) Collect(ctx context.Context, sql string) (*vector.Batch, error) {
	rows, err := c.QuerySmall(ctx, sql)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	all := vector.NewBatch(rows.Types)
	for {
		batch, err := rows.Next()
		if batch == nil {
			return all, err
		}
		all.AppendRows(batch, 0, batch.Len)
	}
}

// interruptOn interrupts the connection from when ctx ends until the returned function is called.
// It repeats because DuckDB forgets an interrupt that arrives before its statement starts.
func (c *Conn) interruptOn(ctx context.Context) (stop func()) {
	var mu sync.Mutex
	stopped := false
	var interrupt func()
	interrupt = func() {
		mu.Lock()
		defer mu.Unlock()
		if !stopped {
			api.Interrupt(c.handle)
			time.AfterFunc(5*time.Millisecond, interrupt)
		}
	}
	unregister := context.AfterFunc(ctx, interrupt)
	return func() {
		unregister()
		mu.Lock()
		defer mu.Unlock()
		stopped = true
	}
}
