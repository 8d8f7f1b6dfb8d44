package catalog

import (
	"context"
	"time"
)

type startKey struct{}

// WithStart tells a Source when a statement began, so that one listing can serve all its look-ups.
func WithStart(ctx context.Context, start time.Time) context.Context {
	return context.WithValue(ctx, startKey{}, start)
}

// Start returns the time before which every change must be seen.
func Start(ctx context.Context) time.Time {
	if start, _ := ctx.Value(startKey{}).(time.Time); !start.IsZero() {
		return start
	}
	return time.Now()
}
