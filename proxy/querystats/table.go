// Package querystats adds up the calls, times and rows of each kind of statement, for pg_stat_statements.
package querystats

import (
	"math"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// Past either limit, the entry that was used longest ago is dropped.
const (
	maxEntries = 5000
	maxBytes   = 4 << 20
)

// Key identifies an entry.
type Key struct {
	User, Database string
	ID             int64
}

// Call is one successful run of a statement.
type Call struct {
	User, Database string
	// Role differs from User where there is an upstream.
	Role string
	Text
	Elapsed time.Duration
	Rows    int64
}

// Entry sums up the calls of one Key. Its times are in milliseconds.
type Entry struct {
	Key
	// Role and SQL are those of the first call.
	Role, SQL             string
	Calls, Rows           int64
	Total, Min, Max, Mean float64
	// ExtremesSince is later than Since once Min and Max have been reset.
	Since, ExtremesSince time.Time

	// squares sums the squared distances from the mean, by Welford's method.
	squares float64
}

// Deviation returns the population standard deviation of the times.
func (e *Entry) Deviation() float64 { return math.Sqrt(e.squares / float64(e.Calls)) }

func (e *Entry) size() int { return len(e.User) + len(e.Database) + len(e.SQL) }

func (e *Entry) add(call Call) {
	took := float64(call.Elapsed) / float64(time.Millisecond)
	e.Calls++
	e.Rows += call.Rows
	e.Total += took
	if e.Max == 0 {
		e.Min = took
	}
	e.Min, e.Max = min(e.Min, took), max(e.Max, took)
	distance := took - e.Mean
	e.Mean += distance / float64(e.Calls)
	e.squares += distance * (took - e.Mean)
}

// Table holds the entries of all sessions.
type Table struct {
	mu      sync.Mutex
	entries *simplelru.LRU[Key, *Entry]
	bytes   int
	info    Info
}

// Info describes a Table as a whole.
type Info struct {
	// Dropped counts the entries that had to make room since the table was last emptied, at Reset.
	Dropped int64
	Reset   time.Time
}

// New returns an empty table.
func New() *Table {
	t := &Table{info: Info{Reset: time.Now()}}
	t.entries, _ = simplelru.NewLRU(math.MaxInt, func(_ Key, e *Entry) { t.bytes -= e.size() }) // only a bad size fails
	return t
}

// Add counts a call.
func (t *Table) Add(call Call) {
	key := Key{call.User, call.Database, call.ID}
	t.mu.Lock()
	defer t.mu.Unlock()
	e, known := t.entries.Get(key)
	if !known {
		now := time.Now()
		e = &Entry{Key: key, Role: call.Role, SQL: call.SQL, Since: now, ExtremesSince: now}
		t.entries.Add(key, e)
		t.bytes += e.size()
	}
	e.add(call)
	for t.entries.Len() > maxEntries || t.bytes > maxBytes {
		t.entries.RemoveOldest()
		t.info.Dropped++
	}
}

// Entries returns a copy of each entry.
func (t *Table) Entries() []Entry {
	t.mu.Lock()
	defer t.mu.Unlock()
	entries := make([]Entry, t.entries.Len())
	for i, e := range t.entries.Values() {
		entries[i] = *e
	}
	return entries
}

// Info returns the table's own state.
func (t *Table) Info() Info {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.info
}

// Clear drops every entry, and returns when that was.
func (t *Table) Clear() time.Time {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.entries.Purge()
	t.info = Info{Reset: time.Now()}
	return t.info.Reset
}

// Reset drops the entries that match, or with extremesOnly just their Min and Max. It returns when that was.
func (t *Table) Reset(matches func(Key) bool, extremesOnly bool) time.Time {
	t.mu.Lock()
	defer t.mu.Unlock()
	now := time.Now()
	for _, e := range t.entries.Values() {
		switch {
		case !matches(e.Key):
		case extremesOnly:
			e.Min, e.Max, e.ExtremesSince = 0, 0, now
		default:
			t.entries.Remove(e.Key)
		}
	}
	return now
}
