// Package guard keeps a panic in a helper goroutine, or under DuckDB's frames, from ending the process.
package guard

import (
	"fmt"
	"log/slog"
	"runtime/debug"
)

// Recover, when deferred, logs a panic with its stack and turns it into an error that is fit for a client.
func Recover(err *error) {
	if cause := recover(); cause != nil {
		slog.Error("panic", "cause", cause, "stack", string(debug.Stack()))
		*err = fmt.Errorf("internal error: %v", cause)
	}
}

// Run calls work under Recover.
func Run(work func() error) (err error) {
	defer Recover(&err)
	return work()
}

// Do is Run for work that has no error of its own.
func Do(work func()) error {
	return Run(func() error {
		work()
		return nil
	})
}
