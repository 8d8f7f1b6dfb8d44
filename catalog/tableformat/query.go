package tableformat

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"splitql-proxy/catalog"
	"splitql-proxy/catalog/store"
	"splitql-proxy/internal/duck"
	"splitql-proxy/internal/memory"
	"splitql-proxy/internal/vector"
)

// metadataEngine reads metadata that is kept as Parquet. It runs no SQL but ours, and opens on first need.
var metadataEngine struct {
	sync.Mutex
	db *duck.DB
}

// metadataTurns bounds the statements at once, as callers run as many as they may have requests in flight.
var metadataTurns = make(chan struct{}, 4)

const metadataSettings = "SET GLOBAL TimeZone = 'UTC'; SET GLOBAL memory_limit = '%dB'; SET GLOBAL temp_directory = ''"

// mostMetadataMemory is the engine's limit, unless metadataMemory is set.
const mostMetadataMemory = 1 << 30

var metadataMemory atomic.Int64

// LimitMemory bounds the engine that reads metadata, from when it next opens.
func LimitMemory(bytes int64) { metadataMemory.Store(min(bytes, mostMetadataMemory)) }

func connect(ctx context.Context) (*duck.DB, *duck.Conn, error) {
	e := &metadataEngine
	e.Lock()
	defer e.Unlock()
	if e.db != nil {
		conn, err := e.db.Connect()
		return e.db, conn, err
	}
	db, err := duck.Open(nil)
	if err != nil {
		return nil, nil, err
	}
	conn, err := db.Connect()
	if err == nil {
		settings := fmt.Sprintf(metadataSettings, cmp.Or(metadataMemory.Load(), mostMetadataMemory))
		if err = conn.Exec(context.WithoutCancel(ctx), settings); err == nil {
			e.db = db
			return db, conn, nil
		}
		conn.Close()
	}
	db.Close()
	return nil, nil, err
}

func withConn(ctx context.Context, use func(*duck.Conn) error) error {
	select {
	case metadataTurns <- struct{}{}:
		defer func() { <-metadataTurns }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	db, conn, err := connect(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	err = use(conn)
	retireIfInvalid(db, err)
	if failure, ok := errors.AsType[*duck.Error](err); ok && failure.Kind == duck.OutOfMemory {
		return memory.Exhausted("reading a table's metadata") // Callers would take it for damage.
	}
	return err
}

// Exec runs a statement that returns nothing.
func Exec(ctx context.Context, sql string) error {
	return withConn(ctx, func(conn *duck.Conn) error { return conn.Exec(ctx, sql) })
}

// Query passes the rows of a statement to use.
func Query(ctx context.Context, sql string, use func(*vector.Batch) error) error {
	return withConn(ctx, func(conn *duck.Conn) error { return each(ctx, conn, sql, use) })
}

// QueryInAnyOrder is Query on all cores.
func QueryInAnyOrder(ctx context.Context, sql string, use func(*vector.Batch) error) error {
	return withConn(ctx, func(conn *duck.Conn) error {
		if err := conn.Exec(ctx, "SET SESSION preserve_insertion_order = false"); err != nil {
			return err
		}
		return each(ctx, conn, sql, use)
	})
}

func each(ctx context.Context, conn *duck.Conn, sql string, use func(*vector.Batch) error) error {
	rows, err := conn.Query(ctx, sql)
	if err != nil {
		return err
	}
	defer rows.Close()
	for {
		batch, err := rows.Next()
		if batch == nil {
			return err
		}
		if err := use(batch); err != nil {
			return err
		}
	}
}

// retireIfInvalid drops an instance that a damaged file may have left unusable.
func retireIfInvalid(db *duck.DB, cause error) {
	e := &metadataEngine
	e.Lock()
	defer e.Unlock()
	if failure, ok := errors.AsType[*duck.Error](cause); ok && (failure.Kind == duck.Fatal || failure.Kind == duck.Internal) && e.db == db {
		e.db.Close()
		e.db = nil
	}
}

// QueryFile runs a statement in which "file" is a whole Parquet file, with its file_row_number. Rows come in any order.
func QueryFile(ctx context.Context, s *store.Store, o store.Object, sql string, use func(*vector.Batch) error) error {
	name, release, err := s.Hold(ctx, o)
	if err != nil {
		return err
	}
	defer release()
	file := "read_parquet([{filename: " + vector.Quote(catalog.NewSpelling()+name) + "}], hive_partitioning = false, file_row_number = true)"
	return store.Damaged(o.Path, QueryInAnyOrder(ctx, "WITH file AS (FROM "+file+") "+sql, use))
}
