// Package metadb reads a catalog that is kept in DuckDB, SQLite or PostgreSQL, and never holds up its writers.
package metadb

import (
	"context"
	"database/sql"
	"fmt"
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"

	"splitql-proxy/catalog/store"
	"splitql-proxy/internal/vector"
)

// Engine is a kind of database.
type Engine int

// The engines.
const (
	DuckDB Engine = iota
	SQLite
	PostgreSQL
)

// conn is a connection to one engine.
type conn interface {
	query(ctx context.Context, sql string) ([]Row, error)
	close()
}

// DB connects on first need.
type DB struct {
	store    *store.Store
	location string

	// lock guards the fields below. It is a channel so that waiting for it can be cancelled.
	lock   chan struct{}
	conn   conn
	engine Engine
	// copied describes the files of which conn reads a copy, and sums their contents.
	copied string
	sums   []xxh3.Uint128
	closed bool
}

// New takes a postgres:// URL, or the path or URL of a file.
func New(files *store.Store, location string) *DB {
	return &DB{store: files, location: location, lock: make(chan struct{}, 1)}
}

// IsServer reports whether a location is that of a PostgreSQL database.
func IsServer(location string) bool {
	return strings.HasPrefix(location, "postgres://") || strings.HasPrefix(location, "postgresql://")
}

// String names the database, without a password.
func (db *DB) String() string {
	if IsServer(db.location) {
		return redacted(db.location)
	}
	return db.location
}

// Close lets a reading that is under way finish.
func (db *DB) Close() {
	db.lock <- struct{}{}
	defer func() { <-db.lock }()
	db.closed = true
	db.disconnect()
}

func (db *DB) disconnect() {
	if db.conn != nil {
		db.conn.close()
	}
	db.conn, db.copied = nil, ""
}

// Read calls use with one consistent view of the database as it is now.
func (db *DB) Read(ctx context.Context, use func(*View) error) error {
	select {
	case db.lock <- struct{}{}:
		defer func() { <-db.lock }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	if db.closed { // by a reload, while a query still needed it
		defer db.disconnect()
	}
	begin := db.refreshCopy
	if IsServer(db.location) {
		begin = db.begin
		defer db.end(ctx)
	}
	err := begin(ctx)
	if err == nil {
		err = use(&View{ctx: ctx, conn: db.conn, Engine: db.engine})
	}
	return store.Failure(db.String(), err)
}

// View runs queries. After one has failed, the others return nothing, so Err need only be asked last.
type View struct {
	Engine Engine
	Err    error
	ctx    context.Context
	conn   conn
}

// Select returns the given expressions, as text. rest is what follows FROM.
func (v *View) Select(rest string, expressions ...string) (rows []Row) {
	if v.Err == nil {
		rows, v.Err = v.conn.query(v.ctx, "SELECT CAST("+strings.Join(expressions, " AS TEXT), CAST(")+" AS TEXT) FROM "+rest)
	}
	return rows
}

// Has reports whether a table exists.
func (v *View) Has(table string) bool {
	rest := map[Engine]string{
		DuckDB:     "duckdb_tables() WHERE table_name = %s",
		SQLite:     "sqlite_master WHERE name = %s",
		PostgreSQL: "to_regclass(%s) AS found WHERE found IS NOT NULL",
	}[v.Engine]
	return len(v.Select(fmt.Sprintf(rest, vector.Quote(table)), "1")) > 0
}

// Hex returns an expression for a binary value in hexadecimal.
func (v *View) Hex(expression string) string {
	if v.Engine == PostgreSQL {
		return "encode(" + expression + ", 'hex')"
	}
	return "CASE WHEN " + expression + " IS NOT NULL THEN hex(" + expression + ") END"
}

// Row is a row of text.
type Row []sql.NullString

// Text returns "" for NULL.
func (r Row) Text(i int) string { return r[i].String }

// Int returns 0 for NULL.
func (r Row) Int(i int) int64 {
	n, _ := strconv.ParseInt(r[i].String, 10, 64) // The column's type vouches for it.
	return n
}

// Bool returns false for NULL.
func (r Row) Bool(i int) bool { return r[i].String == "true" || r[i].String == "1" }
