package engine

import (
	"context"
	"fmt"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"splitql-proxy/internal/memory"
	"splitql-proxy/internal/vector"
)

// DuckDB's limit covers only its buffers. Footers, plans, lists, unread results, other instances and all of Go's
// memory are outside it, so the engine measures the whole process, and gives each instance what the rest leaves.
const (
	// The process is steered to its limit plus programBytes. Past softMargin it sheds what it can, and past hardMargin it stops queries.
	programBytes, softMargin, hardMargin = 135 << 20, 145 << 20, 168 << 20
	// suspectGrowth is how much the process must have grown while a query worked for that to be stopped.
	suspectGrowth = 24 << 20
	// worthCollecting is the unused Go memory that is worth a collection.
	worthCollecting = 16 << 20
	// fastestGrowth, in bytes a millisecond, says how long the process may go unmeasured.
	fastestGrowth                   = 8 << 20
	shortestUnseen, longestUnseen   = 5 * time.Millisecond, 250 * time.Millisecond
	shortestBalance, longestBalance = 20 * time.Millisecond, 500 * time.Millisecond
)

// ErrNoRoom stops a query because the process has passed its memory limit.
var ErrNoRoom = memory.Exhausted("the query")

// mostBuffers is an instance's limit while the rest of the process is small.
func (e *Engine) mostBuffers() int64 { return e.options.MemoryLimit / 8 * 7 }

// leastBuffers is its limit however large the rest is. Where the memory allows, that is enough for two threads to spill a sort.
func (e *Engine) leastBuffers() int64 {
	const toSpillASort = 84 << 20
	return max(e.options.MemoryLimit/4, min(e.options.MemoryLimit/3*2, toSpillASort))
}

// watch measures the process until ctx ends. It never calls DuckDB, which may be slow to answer.
func (e *Engine) watch(ctx context.Context, pressure chan<- struct{}) {
	var relieved time.Time
	for resident := memory.Resident(); resident > 0; resident = memory.Resident() {
		e.resident.Store(resident)
		excess := resident - e.options.MemoryLimit
		// Only balancing again notices that there is room once more.
		constrained := e.shared.Load() || e.Full()
		if excess > softMargin || constrained && time.Since(relieved) > longestBalance {
			select {
			case pressure <- struct{}{}:
				relieved = time.Now()
			default:
			}
		}
		if excess > hardMargin {
			e.stopSuspects(resident)
		}
		unseen := time.Duration((softMargin-excess)/fastestGrowth) * time.Millisecond
		if !sleep(ctx, min(max(unseen, shortestUnseen), longestUnseen)) {
			return
		}
	}
}

func sleep(ctx context.Context, length time.Duration) (whole bool) {
	select {
	case <-time.After(length):
		return true
	case <-ctx.Done():
		return false
	}
}

// stopSuspects stops the queries during which the process has grown. There is no telling which of them took the
// memory, so they start over one at a time. Those that cannot start over are stopped only if there is no other.
func (e *Engine) stopSuspects(resident int64) {
	grew := func(_ *Job, before int64) bool { return resident-before >= suspectGrowth }
	suspects := e.working.matching(func(job *Job, before int64) bool { return grew(job, before) && !job.answering.Load() })
	if suspects == nil {
		suspects = e.working.matching(grew)
	}
	for _, job := range suspects {
		job.stop(ErrNoRoom)
	}
}

// relieve balances whenever there is pressure, but leaves most of the time to queries.
func (e *Engine) relieve(ctx context.Context, pressure <-chan struct{}) {
	for {
		select {
		case <-pressure:
		case <-ctx.Done():
			return
		}
		started := time.Now()
		e.balance()
		sleep(ctx, min(max(2*time.Since(started), shortestBalance), longestBalance))
	}
}

// balance returns freed memory to the system if the process is over its limit, and then sets each instance's.
func (e *Engine) balance() {
	e.balancing.Lock()
	defer e.balancing.Unlock()
	instances := e.retainAll()
	over := func() bool { return memory.Resident() > e.options.MemoryLimit+softMargin }
	if over() {
		collectGarbage()
	}
	several := len(instances) > 1
	shared := several
	for _, in := range instances {
		if several && in.retired.Load() && in.allPaused() {
			in.spillAll()
		} else if over() {
			in.setLimit(in.limit.Load()) // This has the allocator return what was freed.
		}
		// Below the margin, what looks like the rest of the process may be only memory that was freed.
		in.fit(several || over())
		shared = shared || in.limit.Load() < e.mostBuffers()
		in.Release()
	}
	e.shared.Store(shared)
	e.resident.Store(memory.Resident())
}

// fit moves an instance's limit to what the rest of the process leaves.
func (in *Instance) fit(mayLower bool) {
	e := in.engine
	held, _, err := in.usage(context.Background(), "true")
	if err != nil {
		return
	}
	left := e.options.MemoryLimit + programBytes - (memory.Resident() - held)
	room := min(max(left, e.leastBuffers()), e.mostBuffers())
	if limit := in.limit.Load(); room > limit || room < limit && mayLower {
		in.setLimit(room)
	}
	if !in.retired.Load() {
		e.full.Store(left < e.options.MemoryLimit/2 && (mayLower || in.limit.Load() < e.mostBuffers()))
	}
}

// Full reports whether what DuckDB cannot spill has taken half of the memory, so that no more should be set aside.
func (e *Engine) Full() bool { return e.full.Load() }

func collectGarbage() {
	samples := []metrics.Sample{
		{Name: "/gc/heap/live:bytes"}, {Name: "/memory/classes/heap/objects:bytes"}, {Name: "/memory/classes/heap/free:bytes"},
	}
	metrics.Read(samples)
	// What was live at the last collection may be garbage by now, if there was much of it.
	live, objects, free := samples[0].Value.Uint64(), samples[1].Value.Uint64(), samples[2].Value.Uint64()
	if objects+free > live+worthCollecting || live > 4*worthCollecting {
		debug.FreeOSMemory()
	}
}

// spillAll moves to disk all that no statement has in use, if that is much. Asking for a limit that it cannot meet does that.
func (in *Instance) spillAll() {
	const little = 8 << 20
	if held, _, err := in.usage(context.Background(), "tag <> 'IN_MEMORY_TABLE'"); err == nil && held > in.engine.options.MemoryLimit/16 {
		limit := in.limit.Load()
		in.setLimit(little)
		in.setLimit(limit)
	}
}

// setLimit leaves the limit as it is if statements have more than that in use.
func (in *Instance) setLimit(bytes int64) {
	if in.Exec(context.Background(), fmt.Sprintf("SET GLOBAL memory_limit = '%dB'", bytes)) == nil {
		in.limit.Store(bytes)
	}
}

// usage returns the bytes in memory and on disk of the buffers whose tag passes a test.
func (in *Instance) usage(ctx context.Context, test string) (held, spilled int64, err error) {
	conn, err := in.take()
	if err != nil {
		return 0, 0, err
	}
	defer in.giveBack(conn)
	sums, err := conn.Collect(ctx, "SELECT sum(memory_usage_bytes)::BIGINT, sum(temporary_storage_bytes)::BIGINT FROM duckdb_memory() WHERE "+test)
	if err != nil {
		return 0, 0, err
	}
	return vector.Values[int64](&sums.Columns[0])[0], vector.Values[int64](&sums.Columns[1])[0], nil
}
