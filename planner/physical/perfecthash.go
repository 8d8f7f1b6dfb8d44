package physical

import (
	"math"
	"slices"

	"splitql-proxy/internal/vector"
	"splitql-proxy/planner/tree"
)

// DuckDB groups by keys of a known range without hashing, in an array with a slot for each value. That takes half the time,
// but each thread must first clear its own array, so DuckDB does it only for ranges of up to smallRangeBits.
const smallRangeBits = 12

// PerfectHashBits returns up to how many bits of range that pays for the aggregates of a pruned relation that reads so many rows,
// or 0 to leave it to DuckDB. It is one number for all of them.
func (p *Planner) PerfectHashBits(rel tree.Rel, rows int64) int {
	slots := math.Inf(1)
	for _, r := range append(tree.Each(tree.Sources(rel), func(source *tree.Shared) tree.Rel { return source.Rel }), rel) {
		for _, agg := range tree.Find[*tree.Aggregate](r) {
			slots = min(slots, p.slotsFor(agg, float64(rows)))
		}
	}
	if math.IsInf(slots, 0) || slots < 2<<smallRangeBits {
		return 0
	}
	return int(math.Log2(slots))
}

// slotsFor returns the largest array that an aggregate gains by. It is infinite if the aggregate does not care.
func (p *Planner) slotsFor(agg *tree.Aggregate, read float64) float64 {
	// An array cannot be spilled, and some states take this many bytes.
	const memoryShare, stateBytes = 32, 64
	isWhole := func(key tree.Item) bool {
		t := key.Expr.Type()
		return t.Supported() && slices.Contains([]vector.Kind{vector.Bool, vector.Int16, vector.Int32, vector.Int64, vector.Decimal, vector.Date}, t.Storage().Kind)
	}
	if _, others := tree.Partition(agg.Keys, isWhole); len(agg.Keys) == 0 || len(others) > 0 || agg.Sets != nil {
		return math.Inf(1)
	}
	rows := min(read, p.Estimate(agg.In).Rows)
	groups := p.Groups(agg, math.MaxInt64)
	if !groups.Guessed && groups.Count*2 < 1<<smallRangeBits {
		return math.Inf(1)
	}
	fitting := float64(p.Memory) / memoryShare / stateBytes / float64(1+len(agg.Funcs))
	return min(groups.Count*p.SlotsPerGroup, rows/p.RowsPerSlot/p.Threads, fitting/p.Threads)
}
