package hot

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"splitql-proxy/catalog"
	"splitql-proxy/executor/engine"
	"splitql-proxy/executor/scan"
	"splitql-proxy/internal/guard"
	"splitql-proxy/internal/vector"
)

// addition is a job that gives a table one more column or, if it has that, the column's codes. The other columns stay as they are.
//
// DuckDB can only do that for all rows at once, and keeps queries from the table meanwhile. So the first of those makes it
// give up, and once that has lost as much time as loading the table anew would take, that is done instead, in small steps.
type addition struct {
	target
	place int
	added column
	// room bounds the bytes of its values as they are read.
	room    int64
	started time.Time
	// gone lists the pieces that the snapshot no longer has, so that they get no values.
	gone []uint64
}

// loadedValue is about the time to load and compress one value.
const loadedValue = 30 * time.Nanosecond

// additionOf returns nil if the table must be loaded anew instead.
func (s *Store) additionOf(to target, place int) job {
	_, canFeed := feedOf(to.storage(place))
	if to.rows == 0 || to.frozen || !canFeed || !to.snapshot.NumbersRows() || to.lost > loadedValue*time.Duration(to.rows)*time.Duration(len(to.columns)) {
		return nil
	}
	if to.columns[place] == nil && !s.makeRoom(to, to.rows*guessedSize(to.storage(place))) {
		return nil
	}
	budget := s.budget()
	return &addition{target: to, place: place, room: min(budget-s.used, largestTable(budget)-to.bytes), started: time.Now()}
}

func (a *addition) run(ctx context.Context) (read []*catalog.Piece, err error) {
	if a.columns[a.place] == nil {
		read, err = a.addValues(ctx)
	} else {
		a.added.words = newDictionary()
		code, done := a.added.words.encoding(ctx, valuesName(a.place))
		defer done()
		err = a.compute(ctx, codesName(a.place), codeType, code)
	}
	if err != nil {
		return read, err
	}
	if a.rows >= rowGroup {
		a.compress(ctx)
	}
	sizes, err := a.measure(ctx, map[int]*column{a.place: &a.added}, "true", a.rows)
	a.added.bytes = sizes[a.place]
	return read, err
}

// compute fills a new column with the values of an expression. One that an earlier attempt has left is used again.
func (a *addition) compute(ctx context.Context, name string, t vector.Type, expression string) error {
	if err := a.instance.Exec(ctx, fmt.Sprintf("ALTER TABLE %s ADD COLUMN IF NOT EXISTS %s %s", a.name, name, t)); err != nil {
		return err
	}
	return a.instance.Exec(ctx, fmt.Sprintf("ALTER TABLE %s ALTER %s TYPE %s USING %s", a.name, name, t, expression))
}

// addValues reads the column batch by batch, as the table was loaded, while DuckDB takes its values from a feed.
func (a *addition) addValues(ctx context.Context) (read []*catalog.Piece, err error) {
	current := make(map[uint64]*catalog.Piece, len(a.snapshot.Pieces))
	for _, piece := range a.snapshot.Pieces {
		current[piece.ID] = piece
	}
	for id := range a.pieces {
		if current[id] == nil {
			a.gone = append(a.gone, id)
		} else {
			read = append(read, current[id])
		}
	}
	group, ctx := errgroup.WithContext(ctx)
	f := newFeed(ctx, len(a.batches))
	group.Go(func() error {
		return guard.Run(func() error { return a.fill(ctx, f, current) })
	})
	group.Go(func() error {
		expression, done := f.expression(a.storage(a.place))
		defer done()
		if err := a.compute(ctx, valuesName(a.place), a.storage(a.place), expression); err != nil {
			return err
		}
		return f.drain()
	})
	return read, group.Wait()
}

// maxWindowBytes bounds what Go's memory holds of one batch.
const maxWindowBytes = 64 << 20

var errTooLarge = errors.New("the column takes too much memory")

func (a *addition) fill(ctx context.Context, f *feed, current map[uint64]*catalog.Piece) error {
	for _, parts := range a.batches {
		request := scan.Request{Snapshot: a.snapshot, Columns: []int{a.place}, Ordinal: true, Numbered: true}
		var slots []int
		for _, p := range parts {
			if piece := current[p.id]; piece != nil && a.has(p) {
				request.Pieces, slots = append(request.Pieces, piece.Within(p.rows)), append(slots, p.slot)
			}
		}
		last := parts[len(parts)-1]
		w := &window{values: vector.New(a.storage(a.place)), end: placeOf(last.slot, last.rows.End)}
		statement := engine.Statement{SQL: scan.Relation(request), Rows: catalog.RowsOf(request.Pieces), Fetch: request.Fetch, Footers: request.Footers}
		statement.Types = []vector.Type{w.values.Type, vector.Of(vector.Int32), vector.Of(vector.Int64)}
		_, err := a.instance.Each(ctx, statement, func(rows *vector.Batch) error {
			w.values.AppendRows(&rows.Columns[0], 0, rows.Len)
			numbers := vector.Values[int64](&rows.Columns[2])
			for row, piece := range vector.Values[int32](&rows.Columns[1]) {
				w.places = append(w.places, placeOf(slots[piece], numbers[row]))
			}
			if w.bytes() > min(a.room, maxWindowBytes) {
				return errTooLarge
			}
			return nil
		})
		if err != nil {
			return err
		}
		a.room -= w.bytes()
		if err := f.add(w); err != nil {
			return err
		}
	}
	return nil
}

func (a *addition) finish(s *Store, err error) error {
	if err != nil {
		a.added.words.close()
	}
	switch {
	case errors.Is(err, context.Canceled):
		a.lost += time.Since(a.started)
		return nil
	case errors.Is(err, errChanged), engine.RejectedSQL(engine.ClientError(err)):
		return err
	case err != nil:
		a.frozen = true // Loading the table anew reports the error, if it meets it too.
		return nil
	}
	for _, id := range a.gone {
		delete(a.pieces, id)
	}
	if earlier := a.columns[a.place]; earlier != nil {
		s.grow(a.decoded, -earlier.bytes)
	}
	a.columns[a.place], a.lost = &a.added, 0
	s.grow(a.decoded, a.added.bytes)
	return nil
}
