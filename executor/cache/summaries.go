package cache

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"splitql-proxy/internal/vector"
	"splitql-proxy/planner/reuse"
	"splitql-proxy/planner/tree"
)

// Entry is a stage's partial over some pieces. It must not change once it is kept.
type Entry struct {
	Key reuse.Hash
	// Columns says what each column of Rows holds.
	Columns []reuse.Hash
	// Pieces holds IDs in the order of their paths.
	Pieces []uint64
	Rows   *vector.Packed
	// Cost is the number of rows that computing it again would read.
	Cost int64
	// Indexed is set if it is the filter of a zone, whose ID is then in Pieces.
	Indexed *Indexed

	size  int64
	hits  int
	worth float64
	// segment is the file that has it, if any.
	segment *segment
}

func (e *Entry) measure() int64 { return int64(entryOverhead + e.Rows.Size() + 8*len(e.Pieces)) }

func (e *Entry) has(columns []reuse.Hash) bool {
	return slices.Equal(e.Columns, columns) || !slices.ContainsFunc(columns, func(c reuse.Hash) bool { return !slices.Contains(e.Columns, c) })
}

// Select returns the given ones of its columns, in that order. They share its memory.
func (e *Entry) Select(columns []reuse.Hash) *vector.Packed {
	return e.Rows.Project(tree.Each(columns, func(c reuse.Hash) int { return slices.Index(e.Columns, c) }))
}

type slot struct {
	key   reuse.Hash
	first uint64
}

// Summaries holds entries within a byte budget.
type Summaries struct {
	budget int64
	// grew is told the bytes in use after they have risen.
	grew func(used int64)

	mu   sync.Mutex
	used int64
	// entries holds those that start with the same piece, longest first.
	entries map[slot][]*Entry
	// bytes holds what the entries of each key take, and those of each key with the same columns.
	bytes map[reuse.Hash]int64
	// floor is the worth of the last entry evicted. Adding it to each new worth ages the others.
	floor float64
	scans map[reuse.Hash]chan struct{}
	// unsaved holds the entries that are in no segment, and writing is set while one is being written.
	unsaved map[*Entry]bool
	writing bool
}

func newSummaries(budget int64, grew func(int64)) *Summaries {
	return &Summaries{
		budget: budget, grew: grew, entries: map[slot][]*Entry{}, bytes: map[reuse.Hash]int64{},
		scans: map[reuse.Hash]chan struct{}{}, unsaved: map[*Entry]bool{},
	}
}

// Budget returns the most bytes that it holds.
func (s *Summaries) Budget() int64 { return s.budget }

// Used returns the bytes held.
func (s *Summaries) Used() int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.used
}

func (s *Summaries) bytesOf(key reuse.Hash) int64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.bytes[key]
}

// Claim makes queries that are about to run the same scan take turns, so that one does and the others find its partials.
func (s *Summaries) Claim(ctx context.Context, scan reuse.Hash) (release func(), err error) {
	for {
		s.mu.Lock()
		running, busy := s.scans[scan]
		if !busy {
			done := make(chan struct{})
			s.scans[scan] = done
			s.mu.Unlock()
			return func() {
				s.mu.Lock()
				defer s.mu.Unlock()
				delete(s.scans, scan)
				close(done)
			}, nil
		}
		s.mu.Unlock()
		select {
		case <-running:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

// Recall finds entries with the given columns that cover as many as they can of the wanted pieces, each at most once and
// no others. It returns them in order, and marks the pieces that they cover.
func (s *Summaries) Recall(key reuse.Hash, columns []reuse.Hash, wanted []uint64) (found []*Entry, covered []bool) {
	c := &coverage{wanted: wanted, covered: make([]bool, len(wanted))}
	s.mu.Lock()
	defer s.mu.Unlock()
	for i, id := range wanted {
		if c.covered[i] {
			continue
		}
		for _, e := range s.entries[slot{key, id}] {
			if len(e.Pieces) <= len(wanted) && e.has(columns) && c.add(e.Pieces, i) {
				found = append(found, e)
				break
			}
		}
	}
	return found, c.covered
}

// coverage marks which of the wanted pieces have been found.
type coverage struct {
	wanted  []uint64
	covered []bool
	places  map[uint64]int
}

// add marks some pieces, the first of which is wanted at the given place, if all are still wanted.
func (c *coverage) add(pieces []uint64, at int) bool {
	end := at + len(pieces)
	if end <= len(c.wanted) && slices.Equal(c.wanted[at:end], pieces) && !slices.Contains(c.covered[at:end], true) {
		for i := at; i < end; i++ {
			c.covered[i] = true
		}
		return true
	}
	if c.places == nil {
		c.places = make(map[uint64]int, len(c.wanted))
		for i, id := range c.wanted {
			c.places[id] = i
		}
	}
	if slices.ContainsFunc(pieces, func(id uint64) bool { i, ok := c.places[id]; return !ok || c.covered[i] }) {
		return false
	}
	for _, id := range pieces {
		c.covered[c.places[id]] = true
	}
	return true
}

const (
	entryOverhead = 256
	// maxShare is the inverse of the largest share of the budget that one entry may take.
	maxShare = 4
	maxHits  = 8
)

// Hit notes that a query has used some entries.
func (s *Summaries) Hit(entries ...*Entry) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, e := range entries {
		e.hits++
		s.appraise(e)
	}
}

func (s *Summaries) appraise(e *Entry) {
	e.worth = s.floor + float64(1+min(e.hits, maxHits))*float64(e.Cost)/float64(e.size)
}

// Keep adds entries, and reports whether there was room for all.
func (s *Summaries) Keep(entries ...*Entry) bool {
	all, used := s.add(entries)
	s.grew(used)
	return all
}

func (s *Summaries) add(entries []*Entry) (all bool, used int64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	all = true
	for _, e := range entries {
		e.size = e.measure()
		at := slot{e.Key, e.Pieces[0]}
		if e.size > s.budget/maxShare {
			all = false
			continue
		}
		if slices.ContainsFunc(s.entries[at], func(other *Entry) bool { return slices.Equal(other.Pieces, e.Pieces) && other.has(e.Columns) }) {
			continue
		}
		for _, other := range slices.Clone(s.entries[at]) {
			if slices.Equal(other.Pieces, e.Pieces) && e.has(other.Columns) {
				s.remove(other)
			}
		}
		s.appraise(e)
		s.count(e, e.size)
		if e.segment != nil {
			e.segment.live += e.size
		} else {
			s.unsaved[e] = true
		}
		s.entries[at] = append(s.entries[at], e)
		slices.SortFunc(s.entries[at], func(a, b *Entry) int { return cmp.Compare(len(b.Pieces), len(a.Pieces)) })
	}
	if s.used > s.budget {
		s.evict()
	}
	return all, s.used
}

// evict drops the entries of least worth, and enough of them that it is not needed again at once.
func (s *Summaries) evict() {
	var all []*Entry
	for _, entries := range s.entries {
		all = append(all, entries...)
	}
	slices.SortFunc(all, func(a, b *Entry) int { return cmp.Compare(a.worth, b.worth) })
	for _, e := range all {
		if s.used <= s.budget*7/8 {
			return
		}
		s.remove(e)
		s.floor = e.worth
	}
}

func (s *Summaries) remove(e *Entry) {
	at := slot{e.Key, e.Pieces[0]}
	s.entries[at] = slices.DeleteFunc(s.entries[at], func(other *Entry) bool { return other == e })
	if len(s.entries[at]) == 0 {
		delete(s.entries, at)
	}
	if delete(s.unsaved, e); e.segment != nil {
		e.segment.live -= e.size
	}
	s.count(e, -e.size)
}

func (s *Summaries) count(e *Entry, bytes int64) {
	s.used += bytes
	for _, owner := range []reuse.Hash{e.Key, withColumns(e.Key, e.Columns)} {
		if s.bytes[owner] += bytes; s.bytes[owner] == 0 {
			delete(s.bytes, owner)
		}
	}
}

// withColumns tells apart the summaries that share a key.
func withColumns(key reuse.Hash, columns []reuse.Hash) reuse.Hash {
	return reuse.Sum("summary", key, reuse.SumSet("columns", columns...))
}
