package textfile

import (
	"bytes"
	"context"
	"io"
	"math"
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"splitql-proxy/catalog/rawtext"
	"splitql-proxy/internal/guard"
)

// segmentSize does not follow the machine, so that every machine finds the same.
const segmentSize = 8 << 20

// turns bounds the segments that are read at once, in all files.
var turns = make(chan struct{}, runtime.GOMAXPROCS(0))

// segmentReader reads records until its window's Offset has reached until, or the text ends.
type segmentReader[T any] func(w *rawtext.Window, until int64) (T, error)

type segment[T any] struct {
	// start and end are where reading began and stopped.
	start, end int64
	found      T
	err        error
}

// inSegments reads a text from an offset on, and returns what was found in order. If it is divisible, all cores share the work.
//
// A segment starts after a line feed, which may lie inside a record. That shows when the one before does not end
// there, and the segment is then read again.
func inSegments[T any](ctx context.Context, source *rawtext.Source, start int64, divisible bool, read segmentReader[T]) ([]T, error) {
	count := int64(1)
	if divisible && rawtext.Compression(source.Path) == "" {
		count = max(1, (source.Size-start)/segmentSize)
	}
	until := func(i int64) int64 {
		if i == count-1 {
			return math.MaxInt64
		}
		return start + (i+1)*segmentSize
	}
	segments := make([]*segment[T], count)
	var failed atomic.Bool
	var group errgroup.Group
	group.SetLimit(cap(turns))
	for i := int64(0); i < count && count > 1 && !failed.Load(); i++ {
		group.Go(func() error {
			if i == 0 {
				segments[i] = readSegment(ctx, source, start, until(i), read)
				failed.Store(segments[i].err != nil)
			} else if from, ok := lineAfter(source, until(i-1)); ok {
				segments[i] = readSegment(ctx, source, from, until(i), read)
			}
			return nil
		})
	}
	_ = group.Wait() // An error counts only in a segment that started in the right place.
	found, next := make([]T, count), start
	for i, s := range segments {
		if s == nil || s.start != next {
			s = readSegment(ctx, source, next, until(int64(i)), read)
		}
		if s.err != nil {
			return nil, s.err
		}
		found[i], next = s.found, s.end
	}
	return found, nil
}

func readSegment[T any](ctx context.Context, source *rawtext.Source, start, until int64, read segmentReader[T]) *segment[T] {
	select {
	case turns <- struct{}{}:
		defer func() { <-turns }()
	case <-ctx.Done():
		return &segment[T]{start: start, err: context.Cause(ctx)}
	}
	s := &segment[T]{start: start}
	s.err = guard.Run(func() error {
		text, err := source.Open(start)
		if err != nil {
			return err
		}
		defer text.Close()
		w := rawtext.NewWindow(ctx, text, start)
		defer w.Close()
		s.found, err = read(w, until)
		s.end = w.Offset()
		return err
	})
	return s
}

// lineAfter returns the first offset from the given one on that follows a line feed, if that is near.
func lineAfter(source *rawtext.Source, offset int64) (int64, bool) {
	const near = 64 << 10
	text, _ := io.ReadAll(io.NewSectionReader(source.Content, offset-1, near)) // Reading the segment meets any error again.
	at := bytes.IndexByte(text, '\n')
	return offset + int64(at), at >= 0
}
