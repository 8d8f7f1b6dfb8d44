package engine

import (
	"iter"
	"sync"
	"time"
)

const (
	// footerShare is the inverse of the share of memory that an instance's cached footers may take.
	footerShare = 8
	// staleAfter is how long a footer goes unread before it is taken for that of a file that is gone.
	staleAfter = 5 * time.Minute
)

// Footers yields the name of each file that a statement reads, and about the bytes that its footer takes once DuckDB has parsed it.
type Footers iter.Seq2[string, int64]

// footerCache keeps account of DuckDB's, which counts a footer at a fraction of its size and cannot be told to drop one.
type footerCache struct {
	mu      sync.Mutex
	entries map[string]*cachedFooter
	bytes   int64
	// swept is when stale entries were last added up.
	swept time.Time
}

type cachedFooter struct {
	bytes int64
	read  time.Time
}

// admit reports whether there is room for all of a statement's footers. If not, it must do without the cache.
func (c *footerCache) admit(footers Footers, budget int64) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	now, added := time.Now(), int64(0)
	for name, bytes := range footers {
		if entry := c.entries[name]; entry != nil {
			entry.read = now
		} else {
			added += bytes
		}
	}
	if added == 0 {
		return true
	}
	if c.bytes+added > budget {
		return false
	}
	for name, bytes := range footers {
		if c.entries[name] == nil {
			c.entries[name] = &cachedFooter{bytes, now}
			c.bytes += bytes
		}
	}
	return true
}

// clogged reports, now and then, whether stale footers take half of the budget.
func (c *footerCache) clogged(budget int64) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Since(c.swept) < staleAfter/10 {
		return false
	}
	c.swept = time.Now()
	stale := int64(0)
	for _, entry := range c.entries {
		if c.swept.Sub(entry.read) > staleAfter {
			stale += entry.bytes
		}
	}
	return stale > budget/2
}

// FooterBudget returns the bytes that cached footers may take.
func (e *Engine) FooterBudget() int64 { return e.options.MemoryLimit / footerShare }

// cachesFooters decides that for a statement. Only a new instance has an empty cache, so one that is clogged is retired.
func (in *Instance) cachesFooters(footers Footers) bool {
	budget := in.engine.FooterBudget()
	if footers == nil || in.footers.admit(footers, budget) {
		return true
	}
	if in.footers.clogged(budget) {
		in.engine.replace(in)
	}
	return false
}
