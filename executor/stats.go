package executor

import (
	"context"
	"maps"
	"sync"

	"splitql-proxy/executor/engine"
	"splitql-proxy/executor/explain"
	"splitql-proxy/planner/split"
)

// Stats counts what an executor has done since it started.
type Stats struct {
	Split int64
	// Unsplit counts queries by the reason that they were not split.
	Unsplit map[split.Reason]int64
	// Fallbacks counts split plans that failed and were run again unsplit.
	Fallbacks              int64
	Files                  explain.Files
	CacheBytes, CacheLimit int64
	// HotBytes is the part of CacheBytes that decoded columns take. Loading is set while more are due.
	HotBytes int64
	Loading  bool
	Engine   engine.Stats
}

type counters struct {
	mu sync.Mutex
	Stats
}

// Stats returns the present counts.
func (e *Executor) Stats() Stats {
	e.counters.mu.Lock()
	defer e.counters.mu.Unlock()
	stats := e.counters.Stats
	stats.Unsplit = maps.Clone(stats.Unsplit)
	stats.HotBytes, stats.Loading = e.hot.Used()
	stats.CacheBytes, stats.CacheLimit = e.partials.Used()+stats.HotBytes, e.options.CacheBytes
	stats.Engine = e.engine.Stats()
	return stats
}

// Ping reports whether DuckDB answers, however busy it is.
func (e *Executor) Ping(ctx context.Context) error {
	instance, err := e.engine.Acquire(nil)
	if err != nil {
		return err
	}
	defer instance.Release()
	return instance.Exec(ctx, "SELECT 1")
}

func (c *counters) count(report *explain.Report) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.Unsplit == nil {
		c.Unsplit = map[split.Reason]int64{}
	}
	switch reason := split.Reason(report.Reason); reason {
	case "":
		c.Split++
	case splitFailed:
		c.Fallbacks++
	default:
		c.Unsplit[reason]++
	}
	c.Files.Add(report.Files())
}
