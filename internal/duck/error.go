package duck

import (
	"context"
	"strings"

	"splitql-proxy/internal/pgerr"
)

// Kinds of Error after which the instance may be unusable.
const (
	Fatal    = "FATAL"
	Internal = "INTERNAL"
)

// OutOfMemory is the Kind for passing the instance's limit.
const OutOfMemory = "Out of Memory"

// Error is a failure that DuckDB raised by itself.
type Error struct {
	// Kind is DuckDB's name for the class, such as "Conversion" or "Out of Range".
	Kind    string
	Message string
}

func (e *Error) Error() string { return e.Kind + " Error: " + e.Message }

// failure is the context's cause if it ended, a *pgerr.Error if our SQL or Go code raised one
// or descriptors ran out, and an *Error otherwise.
func failure(ctx context.Context, message string) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	// DuckDB appends an excerpt of the statement or a stack trace, which clients must not see.
	for _, appendix := range []string{"\n\nLINE ", "\nThis error signals", "\n\nStack Trace"} {
		message, _, _ = strings.Cut(message, appendix)
	}
	if err, ok := pgerr.Untag(message); ok {
		return err
	}
	kind, rest, ok := strings.Cut(message, " Error: ")
	if !ok {
		return &Error{Kind: "Unknown", Message: message}
	}
	if kind == "IO" && strings.Contains(rest, "Too many open files") {
		return pgerr.New(pgerr.InsufficientResources, "the server has too many open files")
	}
	return &Error{Kind: kind, Message: rest}
}
