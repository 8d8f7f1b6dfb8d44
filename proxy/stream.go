package proxy

import (
	"context"

	"splitql-proxy/catalog"
	"splitql-proxy/internal/memory"
	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/internal/vector"
)

// stream is a result that is being read.
type stream interface {
	// columns are the types to encode by, which can be narrower than those described.
	columns() []catalog.Column
	// next returns up to limit rows, which last until the next call, or none at the end.
	next(ctx context.Context, limit int64) (span, error)
	close()
}

// span is the rows [from, to) of a batch.
type span struct {
	batch    *vector.Batch
	from, to int
}

func (r span) len() int64 { return int64(r.to - r.from) }

// batches is where a cursor's rows come from.
type batches interface {
	Next() (*vector.Batch, error)
	Lasting() bool
	Close()
}

// cursor is a place in a result: before the first row, on a row, or after the last.
type cursor struct {
	fields []catalog.Column
	// source is nil once it is used up. end interrupts it.
	source batches
	end    context.CancelCauseFunc
	// onRelease, if set, is called when the source is let go.
	onRelease func()

	// ahead holds the rows that come next.
	ahead span
	// position counts the rows that are behind, the present one included.
	position int64
	pastEnd  bool
	// failed is set once the rows have an unknown gap.
	failed bool

	// kept holds every row so far, if the cursor can scroll. keptBytes is its session's total.
	kept      *vector.Batch
	keptBytes *int
	share     memory.Share
}

// textRows returns a result of text columns.
func textRows(fields []catalog.Column, rows ...[]string) *cursor {
	batch := newBatch(fields)
	for _, row := range rows {
		for i, value := range row {
			batch.Columns[i].AppendText(value)
		}
	}
	batch.Len = len(rows)
	return &cursor{fields: fields, ahead: span{batch, 0, batch.Len}}
}

func textColumns(names ...string) []catalog.Column {
	columns := make([]catalog.Column, len(names))
	for i, name := range names {
		columns[i] = catalog.Column{Name: name, Type: pgtypes.Of(pgtypes.Text)}
	}
	return columns
}

func newBatch(fields []catalog.Column) *vector.Batch {
	types := make([]vector.Type, len(fields))
	for i, field := range fields {
		types[i] = field.Type.Storage()
	}
	return vector.NewBatch(types)
}

func (c *cursor) columns() []catalog.Column { return c.fields }

// lasting reports whether the rows that next returns stay as they are.
func (c *cursor) lasting() bool { return c.kept == nil && c.source != nil && c.source.Lasting() }

func errCannotRun() error {
	return pgerr.New(pgerr.ObjectNotInPrerequisiteState, "portal cannot be run")
}

func (c *cursor) next(ctx context.Context, limit int64) (span, error) {
	if c.failed {
		return span{}, errCannotRun()
	}
	for c.ahead.len() == 0 && c.source != nil {
		if err := c.refill(ctx); err != nil {
			c.close()
			return span{}, err
		}
	}
	rows := c.ahead
	rows.to = rows.from + int(min(rows.len(), limit))
	c.ahead.from = rows.to
	c.position += rows.len()
	c.pastEnd = rows.len() == 0
	return rows, nil
}

func (c *cursor) refill(ctx context.Context) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	defer forward(ctx, c.end)()
	batch, err := c.source.Next()
	switch {
	case batch == nil:
		c.release()
		return err
	case c.kept == nil:
		c.ahead = span{batch, 0, batch.Len}
		return nil
	}
	*c.keptBytes -= c.kept.Size()
	c.kept.AppendRows(batch, 0, batch.Len)
	*c.keptBytes += c.kept.Size()
	c.ahead.to = c.kept.Len
	if *c.keptBytes > maxScrollBytes {
		return pgerr.New(pgerr.ProgramLimitExceeded, "a connection's SCROLL cursors may keep %d MB of rows", maxScrollBytes>>20).
			WithHint("A cursor declared NO SCROLL keeps none.")
	}
	if !c.share.Resize(int64(c.kept.Size())) {
		return memory.Exhausted("the rows that SCROLL cursors keep")
	}
	return nil
}

// makeScrollable has a cursor that was not read yet keep its rows, and count them in total.
func (c *cursor) makeScrollable(total *int, budget *memory.Budget) {
	c.kept, c.keptBytes, c.share = newBatch(c.fields), total, budget.Share()
	c.ahead = span{batch: c.kept}
	*total += c.kept.Size()
}

// place numbers the rows from 1, with 0 before them and their count plus 1 after them.
func (c *cursor) place() int64 {
	if c.pastEnd {
		return c.position + 1
	}
	return c.position
}

// seek moves to a place, or as near to it as there are rows.
func (c *cursor) seek(ctx context.Context, place int64) error {
	if place = max(place, 0); place < c.place() {
		if err := c.checkScrollable(); err != nil {
			return err
		}
		c.position, c.pastEnd, c.ahead.from = place, false, int(place)
	}
	for c.position < place && !c.pastEnd {
		if _, err := c.next(ctx, place-c.position); err != nil {
			return err
		}
	}
	return nil
}

func (c *cursor) checkScrollable() error {
	if c.failed {
		return errCannotRun()
	}
	if c.kept == nil {
		return pgerr.New(pgerr.ObjectNotInPrerequisiteState, "cursor can only scan forward").
			WithHint("Declare it with SCROLL option to enable backward scan.")
	}
	return nil
}

// present returns the row that a scrollable cursor is on, if it is on one.
func (c *cursor) present() span {
	if !c.onRow() {
		return span{}
	}
	return span{c.kept, int(c.position) - 1, int(c.position)}
}

func (c *cursor) onRow() bool { return c.position > 0 && !c.pastEnd }

func (c *cursor) release() {
	if c.source == nil {
		return
	}
	c.end(nil)
	c.source.Close()
	c.source = nil
	if c.onRelease != nil {
		c.onRelease()
	}
}

func (c *cursor) close() {
	c.release()
	if c.kept != nil {
		*c.keptBytes -= c.kept.Size()
		c.share.Resize(0)
	}
	c.kept, c.ahead, c.failed = nil, span{}, true
}
