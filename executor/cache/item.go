package cache

import (
	"time"

	"splitql-proxy/catalog"
	"splitql-proxy/planner/reuse"
)

// Kind is a kind of derived data, as users see it.
type Kind string

// The kinds.
const (
	// KindSummary is partial aggregates.
	KindSummary Kind = "summary"
	// KindIndex is filters of the values that a column has.
	KindIndex Kind = "index"
	// KindColumn is a hot column.
	KindColumn Kind = "column"
)

// Item describes one thing that is cached, or that the builder is to make.
type Item struct {
	Kind Kind
	// Tables names all that it is derived from, its own table first.
	Tables []catalog.Name
	// Columns names those that it is kept by.
	Columns []string
	// Definition is set for a summary.
	Definition *reuse.Definition
	Bytes      int64
	Hits       int64
	// Saved estimates the time that it has saved queries.
	Saved    time.Duration
	LastUsed time.Time
	// Building is set while the builder has work on it.
	Building bool
}

// Items lists what is cached and what is being built.
func (c *Cache) Items() (items []Item) {
	listed := map[reuse.Hash]bool{}
	for _, summary := range c.withEntries(c.Definitions.all()) {
		// One that a query kept is listed again once the builder has taken it on.
		if listed[summary.WithColumns] {
			continue
		}
		listed[summary.WithColumns] = true
		item := summaryItem(summary.Definition)
		item.Bytes, item.Hits, item.Saved, item.LastUsed = summary.Bytes, summary.Hits, summary.Saved, summary.LastUsed
		items = append(items, item)
	}
	for _, definition := range c.Advisor.subjects() {
		item := summaryItem(definition)
		item.Building = true
		items = append(items, item)
	}
	for _, column := range c.Hot.Columns() {
		items = append(items, Item{
			Kind: KindColumn, Tables: []catalog.Name{column.Table}, Columns: []string{column.Name},
			Bytes: column.Bytes, Hits: column.Hits, Saved: column.Saved, LastUsed: column.LastUsed, Building: column.Loading,
		})
	}
	return append(items, c.Indexes.items()...)
}

func summaryItem(definition *reuse.Definition) Item {
	return Item{Kind: KindSummary, Tables: definition.Tables, Columns: definition.KeyColumns(), Definition: definition}
}
