package hot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"splitql-proxy/internal/vector"
	"splitql-proxy/planner/tree"
)

// numberBits is how many of a place's bits hold the number of its row. Its slot is above them.
const numberBits = 36

// placeOf names a row of a decoded table. The places of each batch are greater than those of the last.
func placeOf(slot int, number int64) int64 { return int64(slot)<<numberBits + number }

// window is a column's values for one batch.
type window struct {
	values vector.Vector
	places []int64
	// end is greater than every place of the batch, also of those that get no value.
	end int64
}

// bytes is what the values take in a table, before it is compressed.
func (w *window) bytes() int64 {
	size, fixed := storedSize(w.values.Type)
	if !fixed {
		size += vector.InlineLen
	}
	return size*int64(w.values.Len) + int64(len(w.values.Heap))
}

// sort is seldom needed: files that are read in different manners come apart.
func (w *window) sort() {
	if slices.IsSorted(w.places) {
		return
	}
	order := tree.Indexes(len(w.places))
	slices.SortFunc(order, func(i, j int) int { return cmp.Compare(w.places[i], w.places[j]) })
	sorted := vector.New(w.values.Type)
	for _, row := range order {
		sorted.AppendRows(&w.values, row, row+1)
	}
	w.values = sorted
	slices.Sort(w.places)
}

// feed answers DuckDB, as it goes through a table from start to end, with the value for each row's place.
type feed struct {
	ctx     context.Context
	windows chan *window

	mu sync.Mutex
	// due counts the windows that are still to come.
	due     int
	current *window
	// start is where the last window ended, next the likely row of the next place, and unused counts the values not yet asked for.
	start        int64
	next, unused int
}

var errOutOfStep = errors.New("the rows of the table are not those of its files, in their batches")

func newFeed(ctx context.Context, windows int) *feed {
	return &feed{ctx: ctx, windows: make(chan *window), due: windows, current: &window{}}
}

// add waits until DuckDB has got to the window.
func (f *feed) add(w *window) error {
	w.sort()
	select {
	case f.windows <- w:
		return nil
	case <-f.ctx.Done():
		return context.Cause(f.ctx)
	}
}

func (f *feed) advance() error {
	if f.due == 0 || f.unused != 0 {
		return errOutOfStep
	}
	select {
	case w := <-f.windows:
		f.start, f.current, f.next, f.unused, f.due = f.current.end, w, 0, len(w.places), f.due-1
		return nil
	case <-f.ctx.Done():
		return context.Cause(f.ctx)
	}
}

// drain checks that every value has been asked for.
func (f *feed) drain() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	for f.due > 0 || f.unused != 0 {
		if err := f.advance(); err != nil {
			return err
		}
	}
	return nil
}

// answer gives NULL for a place that has no value.
func (f *feed) answer(places []int64, out *vector.Vector) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	for len(places) > 0 && f.ctx.Err() == nil {
		w := f.current
		if places[0] < f.start {
			return errOutOfStep
		}
		if places[0] >= w.end {
			if err := f.advance(); err != nil {
				return err
			}
			continue
		}
		if f.next == len(w.places) || w.places[f.next] != places[0] {
			f.next, _ = slices.BinarySearch(w.places, places[0])
		}
		n := commonStart(places, w.places[f.next:])
		if n == 0 {
			out.AppendNull()
			places = places[1:]
			continue
		}
		out.AppendRows(&w.values, f.next, f.next+n)
		places, f.next, f.unused = places[n:], f.next+n, f.unused-n
	}
	return context.Cause(f.ctx)
}

func commonStart(a, b []int64) (n int) {
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}

// fedKinds are those that a feed has a function for.
var fedKinds = []vector.Kind{
	vector.Bool, vector.Int16, vector.Int32, vector.Int64, vector.HugeInt, vector.Float32, vector.Float64, vector.Date, vector.Time,
	vector.TimeTZ, vector.Timestamp, vector.TimestampTZ, vector.Interval, vector.UUID, vector.Text, vector.Blob,
}

// maxFedScale is the most digits after the point that a literal of type DECIMAL can have.
const maxFedScale = 37

// feedOf returns the type whose function gives values of t. That of a decimal is the integer that holds its digits.
func feedOf(t vector.Type) (fed vector.Type, ok bool) {
	if t.Kind != vector.Decimal {
		return t, slices.Contains(fedKinds, t.Kind)
	}
	integers := map[int]vector.Kind{2: vector.Int16, 4: vector.Int32, 8: vector.Int64, 16: vector.HugeInt}
	return vector.Of(integers[t.Size()]), t.Scale <= maxFedScale
}

func feedName(t vector.Type) string { return "splitql_feed_" + strings.ToLower(t.String()) }

// expression returns SQL for a row's value, which works until done is called.
func (f *feed) expression(t vector.Type) (sql string, done func()) {
	handle := register(f)
	fed, _ := feedOf(t)
	sql = fmt.Sprintf("%s(%d, slot, number)", feedName(fed), handle)
	if t.Kind == vector.Decimal {
		sql += fmt.Sprintf("::DECIMAL(%d, 0)", t.Width)
	}
	if t.Scale > 0 {
		sql += " * 0." + strings.Repeat("0", int(t.Scale)-1) + "1"
	}
	return sql, func() { handles.Delete(handle) }
}

func runFeed(args *vector.Batch, out *vector.Vector) error {
	f, err := registered[*feed](args)
	if err != nil {
		return err
	}
	places, numbers := make([]int64, args.Len), vector.Values[int64](&args.Columns[2])
	for row, slot := range vector.Values[int32](&args.Columns[1]) {
		places[row] = placeOf(int(slot), numbers[row])
	}
	return f.answer(places, out)
}
