package hot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"

	"splitql-proxy/catalog"
	"splitql-proxy/executor/engine"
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
	// placeBytes is about what a row's slot and number take once they are compressed.
	placeBytes = 2
)

// target is the decoded table that a job changes, and the snapshot whose files it reads.
type target struct {
	*decoded
	table    *table
	snapshot *catalog.Snapshot
}

// job is one change of a decoded table. Only the builder runs jobs, so it may read the table's fields without the lock.
type job interface {
	// run makes the change in DuckDB, and returns the pieces that it has read.
	run(ctx context.Context) (read []*catalog.Piece, err error)
	// finish has queries see the change if err is nil, and returns an error that is worth reporting. It has the store's lock.
	finish(s *Store, err error) error
}

var errChanged = errors.New("a file changed while it was read")

// LoadNext loads some more of the columns that have become hot, if there are any. Ending ctx gives that up.
func (s *Store) LoadNext(ctx context.Context) error {
	to, j := s.nextJob()
	if j == nil {
		return nil
	}
	read, err := j.run(ctx)
	switch {
	case err != nil && ctx.Err() != nil && !errors.Is(err, errLeftRows):
		err = context.Canceled
	case to.snapshot.Changed != nil && to.snapshot.Changed(read):
		err = errChanged
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	defer s.release(to.decoded)
	err = j.finish(s, err)
	if err != nil && to.table.snapshot == to.snapshot {
		to.table.broken = true
	}
	if err == nil || errors.Is(err, errChanged) {
		return nil
	}
	return fmt.Errorf("table %s: %w", to.snapshot.Table.Name, err)
}

// nextJob serves small tables first, so that a large one cannot crowd them out.
func (s *Store) nextJob() (target, job) {
	s.mu.Lock()
	defer s.mu.Unlock()
	tables := slices.SortedFunc(maps.Values(s.tables), func(a, b *table) int { return cmp.Compare(a.snapshot.Rows, b.snapshot.Rows) })
	for _, t := range tables {
		if !t.settled && !t.broken {
			if to, j := s.jobFor(t); j != nil {
				to.users++
				return to, j
			}
		}
		t.settled = true
		if t.next != nil && len(t.next.pieces) > 0 {
			s.release(t.serving)
			t.serving, t.next = t.next, nil
		}
	}
	return target{}, nil
}

// jobFor gives a table the columns that it lacks, and then the rows. It starts a new
// one if a column cannot be added, or half the rows are stale.
func (s *Store) jobFor(t *table) (target, job) {
	columns, wanted := t.hotColumns(), t.hotPieces()
	if len(columns) == 0 || len(wanted) == 0 {
		return target{}, nil
	}
	to := target{cmp.Or(t.next, t.serving), t, t.snapshot}
	if to.decoded != nil && 2*to.liveRows(wanted) >= to.rows {
		lacking := slices.IndexFunc(columns, to.lacks)
		if lacking < 0 {
			return to, s.batchFor(to, wanted)
		}
		if j := s.additionOf(to, columns[lacking]); j != nil {
			return to, j
		}
	}
	s.release(t.next)
	t.next = s.newDecoded(t.snapshot.Table, columns)
	to.decoded = t.next
	return to, s.batchFor(to, wanted)
}

func (t *table) hotColumns() []int {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(t.columnUses)), func(column int) bool { return t.columnUses[column] < hotAfter })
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

func (d *decoded) liveRows(wanted []*catalog.Piece) (rows int64) {
	for _, piece := range wanted {
		rows += d.pieces[piece.ID].rows.Len()
	}
	return rows
}

// lacks reports whether the table is without a column or, if that is text, its codes.
func (to target) lacks(column int) bool {
	c := to.columns[column]
	return c == nil || c.words == nil && to.storage(column).Kind == vector.Text
}

func (to target) storage(column int) vector.Type {
	return to.snapshot.Table.Columns[column].Type.Storage()
}

func (s *Store) newDecoded(table *catalog.Table, columns []int) *decoded {
	s.made++
	s.instance.Retain()
	d := &decoded{instance: s.instance, name: engine.Compressed + ".hot_" + strconv.Itoa(s.made), columns: map[int]*column{}, pieces: map[uint64]held{}, users: 1}
	for _, i := range columns {
		d.columns[i] = &column{}
		if table.Columns[i].Type.Storage().Kind == vector.Text {
			d.columns[i].words = newDictionary()
		}
	}
	return d
}

func (s *Store) hasIdleTable() bool {
	for _, t := range s.tables {
		if t.serving != nil && time.Since(t.lastUse) > unusedFor {
			return true
		}
	}
	return false
}

// makeRoom reports whether a table may grow by bytes.
func (s *Store) makeRoom(to target, bytes int64) bool {
	budget, t := s.budget(), to.table
	if to.bytes+bytes > largestTable(budget) {
		return false
	}
	for name, other := range s.tables {
		if s.used+bytes > budget && other != t && time.Since(other.lastUse) > unusedFor {
			s.forget(name)
		}
	}
	if s.used+bytes > budget && to.decoded == t.next {
		s.release(t.serving)
		t.serving = nil
	}
	return s.used+bytes <= budget
}

// largestTable keeps one table from taking the whole budget.
func largestTable(budget int64) int64 { return budget / 8 * 7 }

// grow counts more bytes for a table.
func (s *Store) grow(d *decoded, bytes int64) { d.bytes, s.used = d.bytes+bytes, s.used+bytes }

// compress leaves rows that a busy database keeps from being compressed now to the next time.
// Strings are compared and grouped much faster from a dictionary.
func (d *decoded) compress(ctx context.Context) {
	_ = d.instance.Exec(context.WithoutCancel(ctx), "CHECKPOINT "+engine.Compressed)
}
