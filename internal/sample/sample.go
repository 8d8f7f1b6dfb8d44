// Package sample writes a made-up web shop's lake, for the demo and the benchmarks: events in one
// file a day, and the products and users that they refer to.
package sample

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"splitql-proxy/internal/duck"
	"splitql-proxy/internal/vector"
)

// Lake describes the data. The same description always gives the same rows.
type Lake struct {
	Dir string
	// FirstDay is a midnight in UTC.
	FirstDay         time.Time
	Days, RowsPerDay int
}

const products = `SELECT i::INTEGER AS product_id, 'Product ' || i AS name,
	['books', 'garden', 'games', 'kitchen', 'music', 'outdoors', 'tools', 'toys'][(hash(i) % 8)::INTEGER + 1] AS category
	FROM range(1000) t(i)`

const users = `SELECT i::INTEGER AS user_id, ['free', 'free', 'plus', 'business'][(hash(i) % 4)::INTEGER + 1] AS plan,
	DATE '2020-01-01' + (hash(i + 100000) % 1500)::INTEGER AS joined
	FROM range(100000) t(i)`

// Each column hashes its own sequence, so that they are independent.
const events = `SELECT i AS id,
	make_timestamp(%[1]d + (i - %[2]d) * 86400000000 // %[3]d) AS ts,
	(hash(8 * i) %% 100000)::INTEGER AS user_id,
	(hash(8 * i + 1) %% 1000)::INTEGER AS product_id,
	['US', 'US', 'US', 'DE', 'DE', 'GB', 'FR', 'BR', 'IN', 'JP', 'NG', 'NO'][(hash(8 * i + 2) %% 12)::INTEGER + 1] AS country,
	['view', 'view', 'view', 'view', 'search', 'search', 'cart', 'purchase'][(hash(8 * i + 3) %% 8)::INTEGER + 1] AS kind,
	((hash(8 * i + 4) %% 50000)::INTEGER * 0.01)::DECIMAL(10, 2) AS amount,
	(hash(8 * i + 5) %% 200000)::DOUBLE / 100 AS latency_ms,
	hash(8 * i + 6) %% 5 < 3 AS mobile
	FROM range(%[2]d, %[2]d + %[3]d) t(i)`

// Day returns the midnight of a day, counting from 0.
func (l Lake) Day(day int) time.Time { return l.FirstDay.AddDate(0, 0, day) }

// DayPath returns the file that holds a day's events.
func (l Lake) DayPath(day int) string {
	return filepath.Join(l.Dir, "events", l.Day(day).Format(time.DateOnly)+".parquet")
}

// WriteDay writes one day's events, which may lie past Days.
func (l Lake) WriteDay(ctx context.Context, db *duck.DB, day int) error {
	return WriteFile(ctx, db, l.DayPath(day), fmt.Sprintf(events, l.Day(day).UnixMicro(), day*l.RowsPerDay, l.RowsPerDay))
}

// Write writes the whole lake, and calls progress from any goroutine with the number of days done.
func (l Lake) Write(ctx context.Context, progress func(days int)) error {
	db, err := duck.Open(nil)
	if err != nil {
		return err
	}
	defer db.Close()
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	group.Go(func() error { return WriteFile(ctx, db, filepath.Join(l.Dir, "products.parquet"), products) })
	group.Go(func() error { return WriteFile(ctx, db, filepath.Join(l.Dir, "users.parquet"), users) })
	var done atomic.Int64
	for day := 0; day < l.Days && ctx.Err() == nil; day++ {
		group.Go(func() error {
			if err := l.WriteDay(ctx, db, day); err != nil {
				return err
			}
			progress(int(done.Add(1)))
			return nil
		})
	}
	return group.Wait()
}

// WriteFile writes a query's rows as Parquet, making the file's folders.
func WriteFile(ctx context.Context, db *duck.DB, path, query string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
		return err
	}
	conn, err := db.Connect()
	if err != nil {
		return err
	}
	defer conn.Close()
	return conn.Exec(ctx, fmt.Sprintf("COPY (%s) TO %s (FORMAT parquet)", query, vector.Quote(path)))
}
