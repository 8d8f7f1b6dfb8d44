// Package cache holds what is derived from pieces: summaries, indexes and hot columns, within one budget.
//
// Nothing in it is ever invalidated. Keys and piece IDs cover all that went into an entry, so after
// any change it is simply not asked for, and ages out. Queries only read it, or keep what they have computed
// anyway. The advisor notes what they would have gained from, and the builder makes that between them.
package cache

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"splitql-proxy/executor/cache/hot"
	"splitql-proxy/internal/guard"
)

// Cache is shared by all queries.
type Cache struct {
	Summaries   *Summaries
	Definitions *Definitions
	Indexes     *Indexes
	Hot         *hot.Store
	Advisor     *Advisor
	budget      int64
	logger      *slog.Logger
	// store is nil without a Disk, and saving is set until writing to it fails.
	store  *store
	saving atomic.Bool
	// unsavedSince is when the builder first found something unsaved.
	unsavedSince time.Time
	// loaded is closed once what an earlier process left has been read.
	loaded  chan struct{}
	traffic traffic
	// wake tells the builder that there may be work.
	wake chan struct{}
}

// SummaryShare is the most of a budget that summaries take. They are in Go's memory, which DuckDB's limit must leave free.
func SummaryShare(budget int64) int64 { return min(budget/4, 1<<30) }

// New returns an empty cache. Run Build to fill it. disk may be nil.
func New(budget int64, disk *Disk, logger *slog.Logger) *Cache {
	c := &Cache{budget: budget, logger: logger, wake: make(chan struct{}, 1), loaded: make(chan struct{})}
	if disk != nil {
		c.store = &store{Disk: *disk, segments: map[*segment]bool{}}
		c.saving.Store(true)
	}
	c.Summaries = newSummaries(SummaryShare(budget), c.makeRoom)
	c.Hot = hot.New(c.roomForColumns, c.nudge)
	c.Definitions = newDefinitions()
	c.Advisor = newAdvisor(c.nudge)
	c.Indexes = newIndexes(c.Summaries, c.Advisor)
	return c
}

// roomForColumns leaves summaries as much again as they have, so that their growth seldom costs a table its columns.
func (c *Cache) roomForColumns() int64 {
	return c.budget - min(c.Summaries.budget, max(2*c.Summaries.Used(), c.Summaries.budget/4))
}

// makeRoom has hot columns give way to summaries, which save far more for their bytes.
func (c *Cache) makeRoom(summaries int64) {
	c.Hot.Shrink(c.budget - summaries)
	c.nudge()
}

func (c *Cache) nudge() {
	select {
	case c.wake <- struct{}{}:
	default:
	}
}

// Usage says how full a cache is.
type Usage struct {
	Limit, SummaryBytes, HotBytes int64
	// Building is set while the builder has work.
	Building bool
}

// Usage returns the present counts.
func (c *Cache) Usage() Usage {
	return Usage{Limit: c.budget, SummaryBytes: c.Summaries.Used(), HotBytes: c.Hot.Used(), Building: c.hasWork()}
}

func (c *Cache) hasWork() bool {
	select {
	case <-c.loaded:
		return c.Advisor.hasJobs() || c.hasUnsaved() || c.Hot.HasWork()
	default:
		return true
	}
}

// Loaded is closed once Build has read what an earlier process left.
func (c *Cache) Loaded() <-chan struct{} { return c.loaded }

// Busy notes that a query works until the returned function is called. The builder stops at once.
func (c *Cache) Busy() (done func()) { return c.traffic.enter() }

// Build makes what the advisor asks for, saves it, and then loads hot columns, until ctx ends.
func (c *Cache) Build(ctx context.Context) {
	defer c.Hot.Clear()
	if c.store != nil {
		if err := guard.Do(func() { c.load(ctx) }); err != nil {
			c.logger.Warn("cannot read the summaries on disk", "error", err)
		}
	}
	close(c.loaded)
	for {
		select {
		case <-ctx.Done():
			for c.hasUnsaved() {
				c.saveNext()
			}
			return
		case <-c.wake:
		}
		for ctx.Err() == nil && c.hasWork() {
			c.takeTurn(ctx)
		}
	}
}
