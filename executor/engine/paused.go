package engine

import (
	"context"
	"maps"
	"slices"
	"time"

	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/vector"
)

// pausedAfter is how long a reader must have been away before its stream can be given up.
const pausedAfter = time.Second

var errReclaimed = pgerr.New(pgerr.OutOfMemory, "the result was given up because it was not being read and other queries needed its memory").
	WithHint("Read results without long pauses, or raise the server's memory limit.")

// pause notes that a stream has rows left and that its reader has gone off with a batch.
func (in *Instance) pause(s *Stream) {
	in.mu.Lock()
	defer in.mu.Unlock()
	in.paused[s] = time.Now()
}

// resume takes a stream back, and reports whether it is still whole.
func (in *Instance) resume(s *Stream) bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	delete(in.paused, s)
	return !s.reclaimed
}

// Reclaim is for a query that ran out of memory or spill space. If idle cursors and stalled clients
// hold much of either, it gives up their results, oldest first, and reports that the query may try again.
// While a long statement runs there is no telling who holds what, and it does nothing.
func (in *Instance) Reclaim(ctx context.Context) (freed bool) {
	for in.engine.turns.noneHeavy() && in.crowded(ctx) && in.giveUpOldest() {
		freed = true
	}
	if freed {
		in.engine.options.Logger.Warn("gave up results that were not being read, to make room for a query")
	}
	return freed
}

// crowded reports whether statements hold over a quarter of the memory or of the spill space. Tables are the caches'.
func (in *Instance) crowded(ctx context.Context) bool {
	held, err := in.Collect(ctx, Statement{Small: true, SQL: `SELECT sum(memory_usage_bytes)::BIGINT, sum(temporary_storage_bytes)::BIGINT
		FROM duckdb_memory() WHERE tag NOT IN ('IN_MEMORY_TABLE', 'OBJECT_CACHE', 'EXTERNAL_FILE_CACHE')`})
	if err != nil {
		return false
	}
	memory, spilled, limits := vector.Values[int64](&held.Columns[0])[0], vector.Values[int64](&held.Columns[1])[0], in.engine.options
	return memory > limits.MemoryLimit/4 || limits.TempLimit > 0 && spilled > limits.TempLimit/4
}

func (in *Instance) giveUpOldest() bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	if len(in.paused) == 0 {
		return false
	}
	s := slices.MinFunc(slices.Collect(maps.Keys(in.paused)), func(a, b *Stream) int { return in.paused[a].Compare(in.paused[b]) })
	if time.Since(in.paused[s]) < pausedAfter {
		return false
	}
	delete(in.paused, s)
	s.rows.Abandon()
	s.conn.Close()
	s.conn, s.reclaimed = nil, true
	return true
}
