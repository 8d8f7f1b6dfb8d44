package hot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"splitql-proxy/catalog"
	"splitql-proxy/executor/engine"
	"splitql-proxy/executor/scan"
	"splitql-proxy/internal/vector"
)

const (
	// batchRows is about how many rows are loaded by one statement.
	batchRows = 500_000
	// rowGroup is the rows that DuckDB compresses together.
	rowGroup = 122_880
	// unusedFor is how long a table must go unread before it makes room for another. Nothing
	// that is in use is ever evicted, so tables that do not all fit cannot thrash.
	unusedFor = 5 * time.Minute
	// guessedLength stands in for a string's length until some have been loaded.
	guessedLength = 32
)

// batch is the next pieces to load.
type batch struct {
	table   *table
	into    *decoded
	request scan.Request
	slot    int
	rows    int64
}

// LoadNext loads some more of the columns that have become hot, if there are any. Ending ctx gives that up.
func (s *Store) LoadNext(ctx context.Context) error {
	b := s.nextBatch()
	if b == nil {
		return nil
	}
	bytes, err := b.load(ctx)
	interrupted := errors.Is(err, context.Canceled)
	s.finish(b, bytes, err, interrupted)
	if err == nil || interrupted {
		return nil
	}
	return fmt.Errorf("table %s: %w", b.request.Snapshot.Table.Name, err)
}

// nextBatch serves small tables first, so that a large one cannot crowd them out.
func (s *Store) nextBatch() *batch {
	s.mu.Lock()
	defer s.mu.Unlock()
	tables := slices.SortedFunc(maps.Values(s.tables), func(a, b *table) int { return int(a.snapshot.Rows - b.snapshot.Rows) })
	for _, t := range tables {
		if !t.settled && !t.broken {
			if b := s.batchFor(t); b != nil {
				b.into.users++
				return b
			}
		}
		if t.settled = true; t.next != nil && len(t.next.slots) > 0 {
			s.release(t.serving)
			t.serving, t.next = t.next, nil
		}
	}
	return nil
}

func (s *Store) batchFor(t *table) *batch {
	var columns []int
	for _, column := range slices.Sorted(maps.Keys(t.columnUses)) {
		if t.columnUses[column] >= hotAfter {
			columns = append(columns, column)
		}
	}
	wanted := t.hotPieces()
	if len(columns) == 0 || len(wanted) == 0 {
		return nil
	}
	d := s.target(t, columns, wanted)
	b := &batch{table: t, into: d, slot: d.filled, request: scan.Request{Snapshot: t.snapshot, Columns: columns, Ordinal: true}}
	rows := int64(0)
	for _, piece := range wanted {
		if _, loaded := d.slots[piece.ID]; loaded {
			continue
		}
		if rows >= batchRows || !s.makeRoom(t, d, (rows+piece.Rows)*d.rowBytes(t.snapshot.Table)) {
			break
		}
		b.request.Pieces, rows = append(b.request.Pieces, piece), rows+piece.Rows
	}
	if b.rows = rows; rows == 0 {
		return nil
	}
	return b
}

// hotPieces lists the pieces worth loading, and forgets the uses of those that are gone.
func (t *table) hotPieces() []*catalog.Piece {
	var hot []*catalog.Piece
	uses := make(map[uint64]int, len(t.pieceUses))
	for _, piece := range t.snapshot.Pieces {
		if n := t.pieceUses[piece.ID]; n > 0 {
			uses[piece.ID] = n
		}
		if uses[piece.ID] >= hotAfter && piece.Rows > 0 {
			hot = append(hot, piece)
		}
	}
	t.pieceUses = uses
	return hot
}

// target returns the table to extend: a new one if columns must be added, or half the rows are stale.
func (s *Store) target(t *table, columns []int, wanted []*catalog.Piece) *decoded {
	d := t.next
	if d == nil {
		d = t.serving
	}
	if d != nil && slices.Equal(d.columns, columns) {
		live := int64(0)
		for _, piece := range wanted {
			if _, loaded := d.slots[piece.ID]; loaded {
				live += piece.Rows
			}
		}
		if 2*live >= d.rows {
			return d
		}
	}
	s.release(t.next)
	s.made++
	s.instance.Retain()
	t.next = &decoded{instance: s.instance, name: engine.Compressed + ".hot_" + strconv.Itoa(s.made), columns: columns, slots: map[uint64]int{}, users: 1}
	return t.next
}

func (s *Store) hasIdleTable() bool {
	for _, t := range s.tables {
		if t.serving != nil && time.Since(t.lastUse) > unusedFor {
			return true
		}
	}
	return false
}

// makeRoom reports whether d may grow by bytes. No table takes the whole budget.
func (s *Store) makeRoom(t *table, d *decoded, bytes int64) bool {
	budget := s.budget()
	if d.bytes+bytes > budget/8*7 {
		return false
	}
	for name, other := range s.tables {
		if s.used+bytes > budget && other != t && time.Since(other.lastUse) > unusedFor {
			s.forget(name)
		}
	}
	if s.used+bytes > budget && d == t.next {
		s.release(t.serving)
		t.serving = nil
	}
	return s.used+bytes <= budget
}

// rowBytes estimates the memory of one more row.
func (d *decoded) rowBytes(table *catalog.Table) int64 {
	if d.rows > 0 {
		return d.bytes/d.rows + 1
	}
	bytes := int64(4)
	for _, column := range d.columns {
		if size, fixed := storedSize(table.Columns[column].Type.Storage()); fixed {
			bytes += size
		} else {
			bytes += size + guessedLength
		}
	}
	return bytes
}

// storedSize is what a value takes in a table, apart from the bytes of a string or list.
func storedSize(t vector.Type) (bytes int64, fixed bool) {
	if t.Kind == vector.Text || t.Kind == vector.Blob || t.Kind == vector.List {
		return 4, false
	}
	return int64(t.Size()), true
}

// load appends the batch, and returns the bytes that it takes before compression.
func (b *batch) load(ctx context.Context) (bytes int64, err error) {
	d, table := b.into, b.request.Snapshot.Table
	var definitions []string
	size := "4"
	for i, column := range d.columns {
		storage := table.Columns[column].Type.Storage()
		definitions = append(definitions, fmt.Sprintf("c%d %s", i, storage))
		stored, fixed := storedSize(storage)
		if size += " + " + strconv.FormatInt(stored, 10); !fixed {
			size += fmt.Sprintf(" + coalesce(strlen(c%d::VARCHAR), 0)", i)
		}
	}
	release, err := b.request.Fetch(ctx)
	if err != nil {
		return 0, err
	}
	defer release()
	lasting := context.WithoutCancel(ctx)
	if err := d.instance.Exec(lasting, "CREATE TABLE IF NOT EXISTS "+d.name+" ("+strings.Join(definitions, ", ")+", slot INTEGER)"); err != nil {
		return 0, err
	}
	err = d.instance.ExecOnFiles(ctx, fmt.Sprintf("INSERT INTO %s SELECT * REPLACE (piece + %d AS piece) FROM (%s)", d.name, b.slot, scan.Relation(b.request)), b.request.Footers)
	if errors.Is(err, context.Canceled) {
		// An interrupt can come too late to roll the rows back.
		err = cmp.Or(d.instance.Exec(lasting, fmt.Sprintf("DELETE FROM %s WHERE slot >= %d", d.name, b.slot)), err)
	}
	if err != nil {
		return 0, err
	}
	sizes, err := d.instance.Collect(lasting, engine.Statement{
		SQL: fmt.Sprintf("SELECT coalesce(sum(%s), 0)::BIGINT FROM %s WHERE slot >= %d", size, d.name, b.slot), Small: true,
	})
	if err != nil {
		return 0, err
	}
	// Strings are compared and grouped much faster from a dictionary. Rows that a busy
	// database keeps from being compressed now are taken up by the next batch.
	if d.rows/rowGroup != (d.rows+b.rows)/rowGroup {
		_ = d.instance.Exec(lasting, "CHECKPOINT "+engine.Compressed)
	}
	return vector.Values[int64](&sizes.Columns[0])[0], nil
}

// finish makes a loaded batch visible, unless one of its files changed meanwhile.
func (s *Store) finish(b *batch, bytes int64, err error, interrupted bool) {
	snapshot, d := b.request.Snapshot, b.into
	changed := !interrupted && snapshot.Changed != nil && snapshot.Changed(b.request.Pieces)
	s.mu.Lock()
	defer s.mu.Unlock()
	defer s.release(d)
	if (changed || err != nil && !interrupted) && b.table.snapshot == snapshot {
		b.table.broken = true
	}
	if interrupted {
		return
	}
	d.filled, d.bytes, s.used = b.slot+len(b.request.Pieces), d.bytes+bytes, s.used+bytes
	for i, piece := range b.request.Pieces {
		if d.rows += piece.Rows; !changed && err == nil {
			d.slots[piece.ID] = b.slot + i
		}
	}
}
