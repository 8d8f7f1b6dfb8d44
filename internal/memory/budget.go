// Package memory measures what the process holds, and shares out what DuckDB's limit does not cover.
package memory

import (
	"context"
	"time"

	"golang.org/x/sync/semaphore"

	"splitql-proxy/internal/pgerr"
)

// patience is how long a request waits for others to give memory back.
const patience = 30 * time.Second

// Exhausted is the error for something that finds no room.
func Exhausted(what string) error {
	return pgerr.New(pgerr.OutOfMemory, "out of memory for %s", what).WithHint("The server's limit is memory under [limits].")
}

// Budget is some bytes that all queries share.
type Budget struct {
	free *semaphore.Weighted
	// size is what holders may have together, and most what one may have for a moment, if it is alone.
	size, most int64
}

// NewBudget returns a budget of size bytes, from which Await grants up to most to one holder at a time.
func NewBudget(size, most int64) *Budget {
	return &Budget{free: semaphore.NewWeighted(size), size: size, most: most}
}

// Await waits for room, and returns what gives it back. what names the need in an error.
func (b *Budget) Await(ctx context.Context, bytes int64, what string) (release func(), err error) {
	if bytes > b.most {
		return nil, Exhausted(what)
	}
	// Waiting for the very last byte would be waiting for every cursor to close.
	bytes = min(bytes, b.size/4*3)
	ctx, cancel := context.WithTimeoutCause(ctx, patience, Exhausted(what))
	defer cancel()
	if b.free.Acquire(ctx, bytes) != nil {
		return nil, context.Cause(ctx)
	}
	return func() { b.free.Release(bytes) }, nil
}

// Share is what one holder has of a budget. It is not safe for concurrent use.
type Share struct {
	budget *Budget
	bytes  int64
}

// Share returns an empty share.
func (b *Budget) Share() Share { return Share{budget: b} }

// Resize reports whether the share could be made so large. It never waits.
func (s *Share) Resize(bytes int64) bool {
	switch {
	case bytes < s.bytes:
		s.budget.free.Release(s.bytes - bytes)
	case bytes > s.bytes && !s.budget.free.TryAcquire(bytes-s.bytes):
		return false
	}
	s.bytes = bytes
	return true
}
