package engine

import (
	"context"
	"maps"
	"slices"
	"time"

	"splitql-proxy/internal/pgerr"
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

// allPaused reports whether no statement is at work.
func (in *Instance) allPaused() bool {
	in.mu.Lock()
	defer in.mu.Unlock()
	return in.busy.Load() == int64(len(in.paused))
}

// Reclaim is for a query that ran out of memory or spill space. If idle cursors and stalled clients
// hold much of either, it gives up their results, oldest first, and reports that the query may try again.
// While a long statement runs there is no telling who holds what, and it does nothing.
func (e *Engine) Reclaim(ctx context.Context) (freed bool) {
	noneLong := func() bool {
		_, long := e.turns.counts()
		return long == 0
	}
	for _, in := range e.retainAll() {
		for noneLong() && in.crowded(ctx) && in.giveUpOldest() {
			freed = true
			e.balance()
		}
		in.Release()
	}
	if freed {
		e.options.Logger.Warn("gave up results that were not being read, to make room for a query")
	}
	return freed
}

// crowded reports whether statements hold over a quarter of the memory or of the spill space. Tables are the caches'.
func (in *Instance) crowded(ctx context.Context) bool {
	held, spilled, err := in.usage(ctx, "tag NOT IN ('IN_MEMORY_TABLE', 'OBJECT_CACHE', 'EXTERNAL_FILE_CACHE')")
	temp := in.engine.options.TempLimit
	// A process can also be full of what the failed query has left, and a cursor that holds little is then not to blame.
	fill := in.engine.Full() && held+in.countPaused()*in.streamBuffer() > in.engine.options.MemoryLimit/16
	return err == nil && (held > in.limit.Load()/4 || fill || temp > 0 && spilled > temp/4)
}

func (in *Instance) countPaused() int64 {
	in.mu.Lock()
	defer in.mu.Unlock()
	return int64(len(in.paused))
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
	in.busy.Add(-1)
	s.conn, s.reclaimed = nil, true
	return true
}
