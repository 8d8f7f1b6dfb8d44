// Package hot keeps the columns that queries keep reading decoded in DuckDB tables.
//
// Each mapped table has one such table, which holds its hot columns for some of its pieces. Each row has the slot
// of its piece and its number in that. A piece is found by its ID, so a changed file is simply not there.
package hot

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"sync"
	"time"

	"splitql-proxy/catalog"
	"splitql-proxy/executor/engine"
)

// Store decides what is hot, and serves scans from it.
type Store struct {
	// budget gives the bytes up to which it may grow, and wake asks for LoadNext to be called.
	budget func() int64
	wake   func()

	mu       sync.Mutex
	instance *engine.Instance
	tables   map[catalog.Name]*table
	used     int64
	made     int
}

// table is what queries have read of one mapped table, and what is decoded of it.
type table struct {
	snapshot *catalog.Snapshot
	lastUse  time.Time
	// columnUses and pieceUses count the queries that have read each.
	columnUses map[int]int
	pieceUses  map[uint64]int
	// served holds what each column has done for queries since it became hot.
	served map[int]Service
	// serving answers scans, while next, which is to replace it, is being filled.
	serving, next *decoded
	// settled is set while there is nothing to load, and broken once loading has failed for this snapshot.
	settled, broken bool
}

// decoded is one DuckDB table.
type decoded struct {
	instance *engine.Instance
	name     string
	// columns and pieces go by places in the mapped table, and by IDs.
	columns map[int]*column
	pieces  map[uint64]held
	// batches lists what each statement has appended, also of pieces that have gone since.
	batches [][]part
	// filled counts slots. If the piece of the last may get more rows, it is open.
	filled      int
	open        bool
	rows, bytes int64
	// lost is the time of the changes that were interrupted. Once frozen is set, it gets no more columns.
	lost   time.Duration
	frozen bool
	// users counts the store and the queries that read it.
	users int
}

// column is one of a decoded table.
type column struct {
	bytes int64
	// words is nil unless the table has the column's codes too.
	words *dictionary
}

// held is the first rows of a piece.
type held struct {
	slot        int
	rows, whole catalog.RowRange
}

// part is the rows of a piece that came in one batch.
type part struct {
	id   uint64
	slot int
	rows catalog.RowRange
}

// has reports whether a part is still served.
func (d *decoded) has(p part) bool {
	h, found := d.pieces[p.id]
	return found && h.slot == p.slot && p.rows.End <= h.rows.End
}

// The names that a column and its codes have in DuckDB.
func valuesName(column int) string { return "c" + strconv.Itoa(column) }
func codesName(column int) string  { return "k" + strconv.Itoa(column) }

// hotAfter is the number of uses that make a column or a piece hot.
const hotAfter = 2

// New returns an empty store.
func New(budget func() int64, wake func()) *Store {
	return &Store{budget: budget, wake: wake, tables: map[catalog.Name]*table{}}
}

// Used returns the bytes held.
func (s *Store) Used() int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.used
}

// HasWork reports whether more may be waiting to be loaded.
func (s *Store) HasWork() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, t := range s.tables {
		if !t.settled {
			return true
		}
	}
	return false
}

// Shrink forgets tables, the longest unused first, until at most so many bytes will be left once their readers have gone.
func (s *Store) Shrink(bytes int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.used <= bytes {
		return
	}
	names := slices.SortedFunc(maps.Keys(s.tables), func(a, b catalog.Name) int { return s.tables[b].lastUse.Compare(s.tables[a].lastUse) })
	for _, name := range names {
		t := s.tables[name]
		if size := t.serving.size() + t.next.size(); size > bytes {
			s.forget(name)
		} else {
			bytes -= size
		}
	}
}

func (d *decoded) size() int64 {
	if d == nil {
		return 0
	}
	return d.bytes
}

// Clear forgets every table.
func (s *Store) Clear() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.clear()
}

// adopt starts over if there is a newer instance, and reports whether the given one is the store's.
func (s *Store) adopt(instance *engine.Instance) bool {
	if s.instance == nil || instance.Generation > s.instance.Generation {
		s.clear()
		instance.Retain()
		s.instance = instance
	}
	return s.instance == instance
}

func (s *Store) clear() {
	for name := range s.tables {
		s.forget(name)
	}
	if s.instance != nil {
		s.instance.Release()
		s.instance = nil
	}
}

func (s *Store) count(snapshot *catalog.Snapshot, u *use) {
	name := nameOf(snapshot)
	t := s.tables[name]
	if t == nil || t.snapshot.Table != snapshot.Table {
		s.forget(name)
		t = &table{columnUses: map[int]int{}, pieceUses: map[uint64]int{}, served: map[int]Service{}, settled: true}
		s.tables[name] = t
	}
	warmed := t.snapshot != snapshot && t.serving != nil
	if t.snapshot != snapshot {
		t.snapshot, t.broken = snapshot, false
	}
	t.lastUse = time.Now()
	slices.Sort(u.columns)
	for _, column := range slices.Compact(u.columns) {
		t.columnUses[column]++
		warmed = warmed || t.columnUses[column] == hotAfter
	}
	for column, saved := range u.saved {
		t.served[column] = Service{Hits: t.served[column].Hits + 1, Saved: t.served[column].Saved + saved, LastUsed: t.lastUse}
	}
	counted := make(map[uint64]bool, len(u.pieces))
	for _, piece := range u.pieces {
		if uses := t.pieceUses[piece.ID]; uses < hotAfter && !counted[piece.ID] {
			t.pieceUses[piece.ID], counted[piece.ID] = uses+1, true
			warmed = warmed || uses+1 == hotAfter
		}
	}
	// A table that found no room gets another try once others may have gone unused.
	if warmed || t.serving == nil && t.next == nil && s.hasIdleTable() {
		t.settled = false
		s.wake()
	}
}

// Service is what a hot column has done for queries.
type Service struct {
	Hits int64
	// Saved estimates the time that they would have taken to decode it.
	Saved    time.Duration
	LastUsed time.Time
}

// Column describes a hot column, or one that is about to be.
type Column struct {
	Table catalog.Name
	Name  string
	Bytes int64
	Service
	Loading bool
}

// Columns lists them all.
func (s *Store) Columns() (columns []Column) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for name, t := range s.tables {
		for _, i := range t.hotColumns() {
			c := Column{Table: name, Name: t.snapshot.Table.Columns[i].Name, Service: t.served[i], Loading: !t.settled}
			for _, d := range []*decoded{t.serving, t.next} {
				if d != nil && d.columns[i] != nil {
					c.Bytes += d.columns[i].bytes
				}
			}
			if c.Bytes > 0 || c.Loading {
				columns = append(columns, c)
			}
		}
	}
	return columns
}

func nameOf(snapshot *catalog.Snapshot) catalog.Name {
	return catalog.Name{Schema: snapshot.Table.Schema, Name: snapshot.Table.Name}
}

// Forget drops what is known and decoded of a table.
func (s *Store) Forget(snapshot *catalog.Snapshot) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.forget(nameOf(snapshot))
}

func (s *Store) forget(name catalog.Name) {
	if t := s.tables[name]; t != nil {
		s.release(t.serving)
		s.release(t.next)
		delete(s.tables, name)
	}
}

func (s *Store) release(d *decoded) {
	if d == nil {
		return
	}
	if d.users--; d.users == 0 {
		s.used -= d.bytes
		for _, c := range d.columns {
			c.words.close()
		}
		go func() {
			defer d.instance.Release()
			// This fails only if the instance is gone, and the table with it.
			_ = d.instance.Exec(context.Background(), "DROP TABLE IF EXISTS "+d.name)
		}()
	}
}
