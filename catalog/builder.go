package catalog

import (
	"sync"
	"time"

	"splitql-proxy/internal/numeric"
	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/internal/pgvalue"
	"splitql-proxy/internal/vector"
)

// BoundsBuilder makes one column's Bounds for successive snapshots of a Table. It copies the rows
// of the pieces that the last one had too, so only new pieces are decoded.
type BoundsBuilder struct {
	mu     sync.Mutex
	pieces []*Piece
	last   *Bounds
}

// LazyBounds returns a snapshot's Bounds, given a builder for each column. add appends the row of one
// piece, and is not asked for FileColumn.
func LazyBounds(s *Snapshot, builders []BoundsBuilder, add func(b *Bounds, column, piece int)) func(column int) *Bounds {
	built := make([]struct {
		once   sync.Once
		bounds *Bounds
	}, len(builders))
	return func(column int) *Bounds {
		b := &built[column]
		b.once.Do(func() {
			addPiece := func(b *Bounds, piece int) { add(b, column, piece) }
			if s.Table.Columns[column] == FileColumn {
				addPiece = func(b *Bounds, piece int) { b.AppendFile(s.Pieces[piece]) }
			}
			b.bounds = builders[column].build(s.Table.Columns[column].Type.Storage(), s.Pieces, addPiece)
		})
		return b.bounds
	}
}

func (b *BoundsBuilder) build(storage vector.Type, pieces []*Piece, add func(*Bounds, int)) *Bounds {
	b.mu.Lock()
	defer b.mu.Unlock()
	bounds := &Bounds{
		Min: vector.New(storage), Max: vector.New(storage),
		Nulls: make([]int64, 0, len(pieces)), Exact: make([]bool, 0, len(pieces)),
	}
	old := 0
	for next := 0; next < len(pieces); {
		for old < len(b.pieces) && b.pieces[old] != pieces[next] && b.pieces[old].Path <= pieces[next].Path {
			old++
		}
		from := old
		for old < len(b.pieces) && next < len(pieces) && b.pieces[old] == pieces[next] {
			old, next = old+1, next+1
		}
		if from == old {
			add(bounds, next)
			next++
			continue
		}
		bounds.Min.AppendRows(&b.last.Min, from, old)
		bounds.Max.AppendRows(&b.last.Max, from, old)
		bounds.Nulls = append(bounds.Nulls, b.last.Nulls[from:old]...)
		bounds.Exact = append(bounds.Exact, b.last.Exact[from:old]...)
		if b.last.Sizes != nil {
			bounds.Sizes = append(bounds.Sizes, b.last.Sizes[from:old]...)
		}
	}
	b.pieces, b.last = pieces, bounds
	return bounds
}

// AppendParsed adds a value, given as PostgreSQL would read it, to a vector of its type's storage.
func AppendParsed(v *vector.Vector, t pgtypes.Type, text string) error {
	value, err := pgvalue.Parse(t, text, pgvalue.Style{}, time.Now)
	switch {
	case err != nil:
		return err
	case t.OID != pgtypes.Numeric:
		v.AppendRows(&value.Vector, 0, 1)
		return nil
	}
	number := numeric.At(&value.Vector, 0)
	if t.Precision > 0 {
		number, err = number.Fit(int(t.Precision), int(t.Scale))
	}
	if err == nil {
		number.AppendTo(v)
	}
	return err
}
