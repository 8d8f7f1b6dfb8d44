package lake

import (
	"context"
	"sync/atomic"
	"time"

	"splitql-proxy/catalog"
)

// polled is a value whose changes nobody reports. One reading serves every statement that began
// before it did, or at most staleness after.
type polled[T any] struct {
	read      func(context.Context) (T, error)
	staleness time.Duration
	// expired is set once the value is known to be out of date.
	expired atomic.Bool

	// lock guards the fields below. It is a channel so that waiting for it can be cancelled.
	lock  chan struct{}
	value T
	began time.Time
}

func newPolled[T any](staleness time.Duration, read func(context.Context) (T, error)) *polled[T] {
	return &polled[T]{read: read, staleness: staleness, lock: make(chan struct{}, 1)}
}

func (p *polled[T]) current(ctx context.Context) (value T, err error) {
	needed := catalog.Start(ctx).Add(-p.staleness)
	select {
	case p.lock <- struct{}{}:
		defer func() { <-p.lock }()
	case <-ctx.Done():
		return value, context.Cause(ctx)
	}
	if p.expired.Swap(false) || !p.began.After(needed) {
		began := time.Now()
		p.began = time.Time{}
		if value, err = p.read(ctx); err != nil {
			return value, err
		}
		p.value, p.began = value, began
	}
	return p.value, nil
}

func (p *polled[T]) close() {}
