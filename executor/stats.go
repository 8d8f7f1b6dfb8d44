package executor

import (
	"context"
	"maps"
	"sync"

	"splitql-proxy/executor/cache"
	"splitql-proxy/executor/engine"
	"splitql-proxy/executor/explain"
	"splitql-proxy/internal/pgerr"
	"splitql-proxy/planner/split"
)

// Stats counts what an executor has done since it started.
type Stats struct {
	Split int64
	// Unsplit counts queries by the reason that they were not split.
	Unsplit map[split.Reason]int64
	// Fallbacks counts split plans that failed and were run again unsplit.
	Fallbacks int64
	// PruningErrors counts the times that statistics could not be used, so that more files were read.
	PruningErrors int64
	Files         explain.Files
	Cache         cache.Usage
	Engine        engine.Stats
	// Abandoned counts the statements that were stopped, and are still in the planner or DuckDB.
	Abandoned int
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
	stats.Cache, stats.Engine = e.cache.Usage(), e.engine.Stats()
	stats.Abandoned = e.detached.Abandoned()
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

// PruningFailed implements skip.Run. A bound can fail where no row does, as in a cast, which is no fault.
func (r *run) PruningFailed(err error) {
	r.counters.mu.Lock()
	r.counters.PruningErrors++
	r.counters.mu.Unlock()
	if engine.FollowsFromRows(pgerr.From(err).Code) {
		r.options.Logger.Info("a condition cannot be evaluated on the files' bounds, so all are read", "error", err)
	} else {
		r.options.Logger.Warn("pruning failed, reading more files", "error", err)
	}
}
