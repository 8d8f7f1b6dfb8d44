// Package partials remembers the partial results of fragments, per piece or run of pieces.
//
// An entry is never invalidated. Its key and its pieces' IDs cover everything that went into it,
// so after any change it is simply not asked for, and ages out.
package partials

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"splitql-proxy/internal/vector"
)

// Key identifies a fragment apart from its driver's pieces.
type Key [32]byte

// Entry is a fragment's result over some pieces. It must not change once it is kept.
type Entry struct {
	Key Key
	// Pieces holds IDs in the order of their paths.
	Pieces []uint64
	Rows   *vector.Batch
	// Cost is the number of rows that computing it again would read.
	Cost int64

	size  int64
	hits  int
	worth float64
}

type slot struct {
	key   Key
	first uint64
}

// Cache holds entries within a byte budget.
type Cache struct {
	budget int64

	mu   sync.Mutex
	used int64
	// entries holds those that start with the same piece, longest first.
	entries map[slot][]*Entry
	// floor is the worth of the last entry evicted. Adding it to each new worth ages the others.
	floor float64
	scans map[Key]chan struct{}
}

// New returns an empty cache.
func New(budget int64) *Cache {
	return &Cache{budget: budget, entries: map[slot][]*Entry{}, scans: map[Key]chan struct{}{}}
}

// Used returns the bytes held.
func (c *Cache) Used() int64 {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.used
}

// Claim makes identical queries take turns, so that one scans and the others find its partials.
func (c *Cache) Claim(ctx context.Context, key Key) (release func(), err error) {
	for {
		c.mu.Lock()
		running, busy := c.scans[key]
		if !busy {
			done := make(chan struct{})
			c.scans[key] = done
			c.mu.Unlock()
			return func() {
				c.mu.Lock()
				defer c.mu.Unlock()
				delete(c.scans, key)
				close(done)
			}, nil
		}
		c.mu.Unlock()
		select {
		case <-running:
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

// Recall finds entries that cover as many as they can of the wanted pieces, each at most once and
// no others. It returns them in order, and marks the pieces that they cover.
func (c *Cache) Recall(key Key, wanted []uint64) (found []*Entry, covered []bool) {
	covered = make([]bool, len(wanted))
	var places map[uint64]int
	// claim marks an entry's pieces if all are still wanted.
	claim := func(e *Entry, at int) bool {
		end := at + len(e.Pieces)
		if end <= len(wanted) && slices.Equal(wanted[at:end], e.Pieces) && !slices.Contains(covered[at:end], true) {
			for i := at; i < end; i++ {
				covered[i] = true
			}
			return true
		}
		if places == nil {
			places = make(map[uint64]int, len(wanted))
			for i, id := range wanted {
				places[id] = i
			}
		}
		if slices.ContainsFunc(e.Pieces, func(id uint64) bool { i, ok := places[id]; return !ok || covered[i] }) {
			return false
		}
		for _, id := range e.Pieces {
			covered[places[id]] = true
		}
		return true
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	for i, id := range wanted {
		if covered[i] {
			continue
		}
		for _, e := range c.entries[slot{key, id}] {
			if claim(e, i) {
				e.hits++
				c.appraise(e)
				found = append(found, e)
				break
			}
		}
	}
	return found, covered
}

const (
	entryOverhead = 256
	// maxShare is the inverse of the largest share of the budget that one entry may take.
	maxShare = 8
	// smallRows is the size up to which a partial is kept however little it saves.
	smallRows = 1024
	maxHits   = 8
)

func (c *Cache) appraise(e *Entry) {
	e.worth = c.floor + float64(1+min(e.hits, maxHits))*float64(e.Cost)/float64(e.size)
}

// Keep adds entries, but none that is nearly as large as what it was computed from.
func (c *Cache) Keep(entries ...*Entry) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, e := range entries {
		e.size = int64(entryOverhead + e.Rows.Size() + 8*len(e.Pieces))
		at := slot{e.Key, e.Pieces[0]}
		if e.size > c.budget/maxShare || e.Rows.Len > smallRows && int64(e.Rows.Len) > e.Cost/2 ||
			slices.ContainsFunc(c.entries[at], func(other *Entry) bool { return slices.Equal(other.Pieces, e.Pieces) }) {
			continue
		}
		c.appraise(e)
		c.used += e.size
		c.entries[at] = append(c.entries[at], e)
		slices.SortFunc(c.entries[at], func(a, b *Entry) int { return cmp.Compare(len(b.Pieces), len(a.Pieces)) })
	}
	if c.used > c.budget {
		c.evict()
	}
}

// evict drops the entries of least worth, and enough of them that it is not needed again at once.
func (c *Cache) evict() {
	var all []*Entry
	for _, entries := range c.entries {
		all = append(all, entries...)
	}
	slices.SortFunc(all, func(a, b *Entry) int { return cmp.Compare(a.worth, b.worth) })
	for _, e := range all {
		if c.used <= c.budget*7/8 {
			return
		}
		at := slot{e.Key, e.Pieces[0]}
		if c.entries[at] = slices.DeleteFunc(c.entries[at], func(other *Entry) bool { return other == e }); len(c.entries[at]) == 0 {
			delete(c.entries, at)
		}
		c.used, c.floor = c.used-e.size, e.worth
	}
}
