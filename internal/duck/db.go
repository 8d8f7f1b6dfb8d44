// Package duck is the only code that touches DuckDB's C API: instances, streamed results, scalar
// functions written in Go, and Go memory lent to SQL as a relation.
//
// It goes through the bindings because database/sql materialises every result.
package duck

import (
	"context"
	"fmt"
	"sync"
	"time"

	api "github.com/duckdb/duckdb-go-bindings"

	"splitql-proxy/internal/descriptors"
	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/vector"
)

// DB is an in-memory DuckDB instance.
type DB struct {
	handle api.Database
}

const startDescriptors = 16

// Open starts an instance that has the given functions and downloads nothing.
func Open(functions []vector.Function) (*DB, error) {
	// DuckDB reads some of the system's files as it starts, and aborts the process if it cannot open one.
	if err := descriptors.Spare(startDescriptors); err != nil {
		return nil, pgerr.New(pgerr.InsufficientResources, "cannot start DuckDB: %v", err)
	}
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
	// mode mirrors the session's settings.
	mode Mode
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

// Mode is how a connection runs its statements.
type Mode struct {
	// Unordered lets results come in any order, even that of an ORDER BY if they are streamed.
	// DuckDB runs the last pipeline of an ordered stream on one thread.
	Unordered bool
	// UncachedFooters has Parquet footers read anew, and not kept.
	UncachedFooters bool
}

// SetMode changes the settings that differ.
func (c *Conn) SetMode(mode Mode) error {
	if c.mode == mode {
		return nil
	}
	var sql string
	if mode.Unordered != c.mode.Unordered {
		sql += fmt.Sprintf("SET SESSION preserve_insertion_order = %t;", !mode.Unordered)
	}
	if mode.UncachedFooters != c.mode.UncachedFooters {
		sql += fmt.Sprintf("SET SESSION parquet_metadata_cache = %t;", !mode.UncachedFooters)
	}
	err := c.Exec(context.Background(), sql)
	if err == nil {
		c.mode = mode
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
