package catalog

import (
	"context"
	"sync"
	"time"
)

// statement is what a Source knows of the statement that it finds tables for.
type statement struct {
	start time.Time
	once  sync.Map
}

type statementKey struct{}

// WithStart marks the look-ups of one statement, so that one listing can serve them all.
func WithStart(ctx context.Context, start time.Time) context.Context {
	return context.WithValue(ctx, statementKey{}, &statement{start: start})
}

// Start returns the time before which every change must be seen.
func Start(ctx context.Context) time.Time {
	if s, ok := ctx.Value(statementKey{}).(*statement); ok && !s.start.IsZero() {
		return s.start
	}
	return time.Now()
}

// Once gives all the look-ups of a statement the same value for a key.
func Once[T any](ctx context.Context, key any, read func(context.Context) (T, error)) (T, error) {
	s, ok := ctx.Value(statementKey{}).(*statement)
	if !ok {
		return read(ctx)
	}
	get, _ := s.once.LoadOrStore(key, sync.OnceValues(func() (T, error) { return read(ctx) }))
	return get.(func() (T, error))()
}
