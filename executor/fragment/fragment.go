// Package fragment is what passes between a coordinator and a worker: a fragment with all that it
// reads, the one interface that runs it, and the bytes in which both travel.
package fragment

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"splitql-proxy/internal/vector"
)

// Runner runs a fragment: here, over HTTP or on Lambda.
type Runner interface {
	// Run passes the result's batches to use. Each lives until use returns. They are the whole
	// result only if there is no error.
	Run(ctx context.Context, f *Fragment, use func(*vector.Batch) error) (Outcome, error)
}

// Outcome describes a complete result.
type Outcome struct {
	Types []vector.Type
	// Worker names the process that computed it.
	Worker string
	// HotFiles counts the files that it read from decoded columns.
	HotFiles int
	// Remembered is set if it had the result already, and read nothing.
	Remembered bool
}

// A Runner's error is one of these, or a *pgerr.Error that the query would raise anywhere, or a
// failure that another try may not meet.
var (
	// ErrBusy asks for the fragment to be sent again later.
	ErrBusy = errors.New("the worker is busy")
	// ErrDeclined means that workers cannot run this fragment, though they may run others.
	ErrDeclined = errors.New("the worker declined the fragment")
	// ErrUnavailable means that the worker cannot be reached, or does not accept this coordinator.
	ErrUnavailable = errors.New("the worker is unavailable")
)

// StatusError marks the error of a request that got an HTTP status other than 200.
func StatusError(status int, err error) error {
	switch {
	case status == http.StatusTooManyRequests, status == http.StatusServiceUnavailable:
		return fmt.Errorf("%w: %w", ErrBusy, err)
	case status == http.StatusRequestEntityTooLarge:
		return fmt.Errorf("%w: %w", ErrDeclined, err)
	case status < http.StatusInternalServerError && status != http.StatusRequestTimeout:
		return fmt.Errorf("%w: %w", ErrUnavailable, err)
	}
	return err
}

// Fragment is a SELECT with a hole for each relation that it reads.
type Fragment struct {
	// SQL has Hole(i) in place of Inputs[i].
	SQL    string
	Inputs []Input
	// KeepsColumns lets the worker keep decoded columns, and use those that it has. Remembers does so for the result.
	KeepsColumns, Remembers bool
	// PlainCorrelation is that of duck.Mode.
	PlainCorrelation bool
	// Hint is equal for fragments that had best run on the same worker.
	Hint uint64
	// ZoneRules is the sender's digest of the time zones that SQL names. Write sets it.
	ZoneRules uint32
}

// Input is either a SELECT of files, or rows that stand in FROM.
type Input struct {
	Files *Files
	Rows  *Rows
}

// Rows is a replicated input, or partials to be merged.
type Rows struct {
	Types   []vector.Type
	Batches []*vector.Batch
}

// holeMark is in no SQL, which travels to DuckDB as a C string.
const holeMark = "\x00"

// Hole stands for the i-th input.
func Hole(i int) string { return holeMark + strconv.Itoa(i) + holeMark }

// New returns a fragment with only those of the inputs that its SQL has a hole for.
func New(sql string, inputs []Input) *Fragment {
	f, holes := &Fragment{}, map[int]string{}
	f.SQL, _ = Fill(sql, len(inputs), func(i int) string { // The caller made the holes.
		if holes[i] == "" {
			holes[i], f.Inputs = Hole(len(f.Inputs)), append(f.Inputs, inputs[i])
		}
		return holes[i]
	})
	return f
}

// Fill replaces each hole, which must be for one of count inputs.
func Fill(sql string, count int, relation func(input int) string) (string, error) {
	parts := strings.Split(sql, holeMark)
	for i := 1; i < len(parts); i += 2 {
		input, err := strconv.Atoi(parts[i])
		if err != nil || input < 0 || input >= count || i+1 == len(parts) {
			return "", errors.New("the SQL refers to an input that is not there")
		}
		parts[i] = relation(input)
	}
	return strings.Join(parts, ""), nil
}
