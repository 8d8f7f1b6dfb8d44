// Package interrupt lets a loop notice that its statement has been stopped, for the price of one load.
package interrupt

import (
	"sync/atomic"

	"splitql-proxy/internal/pgerr"
)

// Flag is raised once, from any goroutine. A nil Flag is never raised.
type Flag struct{ raised atomic.Bool }

// ErrStopped ends the work. The client is told the cause by whoever raised the flag.
var ErrStopped error = pgerr.New(pgerr.QueryCanceled, "canceling statement")

// Raise asks the work to stop.
func (f *Flag) Raise() { f.raised.Store(true) }

// Raised reports whether the work should stop.
func (f *Flag) Raised() bool { return f != nil && f.raised.Load() }

// GobEncode lets a type that can point to a Flag travel. A flag means nothing in another process.
func (*Flag) GobEncode() ([]byte, error) { return nil, nil }

// GobDecode leaves the flag as it is.
func (*Flag) GobDecode([]byte) error { return nil }
