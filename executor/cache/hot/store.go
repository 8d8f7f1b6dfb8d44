// Package hot keeps the columns that queries keep reading decoded in DuckDB tables.
//
// Each mapped table has one such table, which holds its hot columns for some of its pieces, with
// a slot number per piece. A piece is found by its ID, so a changed file is simply not there.
package hot

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"splitql-proxy/catalog"
	"splitql-proxy/executor/engine"
	"splitql-proxy/executor/scan"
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
	// serving answers scans, while next, which has more columns or no stale rows, is being filled.
	serving, next *decoded
	// settled is set while there is nothing to load, and broken once loading has failed for this snapshot.
	settled, broken bool
}

// decoded is one DuckDB table.
type decoded struct {
	instance *engine.Instance
	name     string
	columns  []int
	slots    map[uint64]int
	// filled counts slots, those of stale pieces too.
	filled      int
	rows, bytes int64
	// users counts the store and the queries that read it.
	users int
}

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

// Reader is one query's access to the store. It is not safe for concurrent use.
type Reader struct {
	store    *Store
	instance *engine.Instance
	held     []*decoded
	// read holds what the query has read of each table, to be counted as one use.
	read map[*catalog.Snapshot]*use
}

type use struct {
	columns []int
	pieces  []*catalog.Piece
}

// Open starts a query that runs on the given instance.
func (s *Store) Open(instance *engine.Instance) *Reader {
	return &Reader{store: s, instance: instance}
}

// maxRuns bounds the scans that one relation is a union of.
const maxRuns = 5

// Relation is scan.Relation, with hot pieces read from memory. It also returns the pieces that are not.
func (r *Reader) Relation(request scan.Request, counts bool) (sql string, cold []*catalog.Piece) {
	if counts {
		r.note(request)
	}
	d, runs := r.runs(request)
	if d == nil {
		return scan.Relation(request), request.Pieces
	}
	var parts []string
	for _, run := range runs {
		part := request
		if part.Pieces = request.Pieces[run.from:run.to]; run.slot >= 0 {
			parts = append(parts, d.relation(part, run))
			continue
		}
		sql := scan.Relation(part)
		if request.Ordinal {
			sql = fmt.Sprintf("SELECT * REPLACE (piece + %d AS piece) FROM (%s)", run.from, sql)
		}
		parts, cold = append(parts, sql), append(cold, part.Pieces...)
	}
	return strings.Join(parts, " UNION ALL "), cold
}

func (r *Reader) note(request scan.Request) {
	if len(request.Columns) == 0 || len(request.Pieces) == 0 {
		return
	}
	if r.read == nil {
		r.read = map[*catalog.Snapshot]*use{}
	}
	if r.read[request.Snapshot] == nil {
		r.read[request.Snapshot] = &use{}
	}
	u := r.read[request.Snapshot]
	u.columns, u.pieces = append(u.columns, request.Columns...), append(u.pieces, request.Pieces...)
}

// run is some neighbours among a request's pieces: in slots that start at slot, or cold if that is negative.
type run struct{ from, to, slot int }

// runs returns nil unless the request gains from a decoded table, which it then holds until Close.
func (r *Reader) runs(request scan.Request) (*decoded, []run) {
	s := r.store
	s.mu.Lock()
	defer s.mu.Unlock()
	t := s.tables[nameOf(request.Snapshot)]
	if t == nil || t.snapshot.Table != request.Snapshot.Table || s.instance != r.instance || len(request.Columns) == 0 {
		return nil, nil
	}
	for _, d := range []*decoded{t.serving, t.next} {
		if d == nil || slices.ContainsFunc(request.Columns, func(c int) bool { return !slices.Contains(d.columns, c) }) {
			continue
		}
		if runs := d.runs(request.Pieces); slices.ContainsFunc(runs, func(run run) bool { return run.slot >= 0 }) {
			d.users++
			r.held = append(r.held, d)
			return d, runs
		}
	}
	return nil, nil
}

func (d *decoded) runs(pieces []*catalog.Piece) []run {
	var runs []run
	for i, piece := range pieces {
		slot, hot := d.slots[piece.ID]
		if !hot || piece.Partial {
			slot = -1
		}
		if n := len(runs) - 1; n >= 0 && (slot < 0 && runs[n].slot < 0 || slot >= 0 && runs[n].slot >= 0 && slot == runs[n].slot+i-runs[n].from) {
			runs[n].to++
		} else {
			runs = append(runs, run{i, i + 1, slot})
		}
	}
	// Each scan takes time to plan, so the shortest hot runs are read from their files after all.
	for len(runs) > maxRuns {
		shortest := -1
		for i, run := range runs {
			if run.slot >= 0 && (shortest < 0 || run.to-run.from < runs[shortest].to-runs[shortest].from) {
				shortest = i
			}
		}
		runs = coolBelow(runs, 2*(runs[shortest].to-runs[shortest].from))
	}
	return runs
}

// coolBelow makes the hot runs of fewer than limit pieces cold, and joins cold neighbours.
func coolBelow(runs []run, limit int) []run {
	var kept []run
	for _, run := range runs {
		if run.to-run.from < limit {
			run.slot = -1
		}
		if n := len(kept) - 1; n >= 0 && run.slot < 0 && kept[n].slot < 0 {
			kept[n].to = run.to
		} else {
			kept = append(kept, run)
		}
	}
	return kept
}

func (d *decoded) relation(request scan.Request, run run) string {
	var list []string
	for i, column := range request.Columns {
		list = append(list, "h.c"+strconv.Itoa(slices.Index(d.columns, column))+" AS c"+strconv.Itoa(i))
	}
	if request.Ordinal {
		list = append(list, fmt.Sprintf("slot + %d AS piece", run.from-run.slot))
	}
	// The range is needed even if it covers every slot, since more may be loaded meanwhile.
	return fmt.Sprintf("SELECT %s FROM %s AS h WHERE slot >= %d AND slot < %d", strings.Join(list, ", "), d.name, run.slot, run.slot+run.to-run.from)
}

func nameOf(snapshot *catalog.Snapshot) catalog.Name {
	return catalog.Name{Schema: snapshot.Table.Schema, Name: snapshot.Table.Name}
}

// Close ends the query, and counts what it read as one use.
func (r *Reader) Close() {
	s := r.store
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, d := range r.held {
		s.release(d)
	}
	if len(r.read) > 0 && s.adopt(r.instance) {
		for snapshot, u := range r.read {
			s.count(snapshot, u)
		}
	}
	r.held, r.read = nil, nil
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
		t = &table{columnUses: map[int]int{}, pieceUses: map[uint64]int{}, settled: true}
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
		go func() {
			defer d.instance.Release()
			// This fails only if the instance is gone, and the table with it.
			_ = d.instance.Exec(context.Background(), "DROP TABLE IF EXISTS "+d.name)
		}()
	}
}
