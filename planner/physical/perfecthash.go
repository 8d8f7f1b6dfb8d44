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

// Arrays cannot be spilled, so those of a statement take at most 1/arrayMemoryShare of memory. Some states take stateBytes.
const arrayMemoryShare, stateBytes = 32, 64

// PerfectHashBits returns up to how many bits of range that pays for the aggregates of a pruned relation that reads so many rows,
// or 0 to leave it to DuckDB. It is one number for all of them.
func (p *Planner) PerfectHashBits(rel tree.Rel, rows int64) int {
	slots, states := math.Inf(1), 0
	for _, r := range append(tree.Each(tree.Sources(rel), func(source *tree.Shared) tree.Rel { return source.Rel }), rel) {
		for _, agg := range tree.Find[*tree.Aggregate](r) {
			slots = min(slots, p.slotsFor(agg, float64(rows)))
			// Any aggregate with keys may get an array, even of few groups: DuckDB goes by the range, and makes numbers of short strings.
			if len(agg.Keys) > 0 {
				states += 1 + len(agg.Funcs)
			}
		}
	}
	if math.IsInf(slots, 0) {
		return 0
	}
	slots = min(slots, float64(p.Memory)/arrayMemoryShare/stateBytes/float64(states)/p.Threads)
	if slots < 2<<smallRangeBits {
		return 0
	}
	return int(math.Log2(slots))
}

// slotsFor returns the largest array that an aggregate gains by. It is infinite if the aggregate does not care.
func (p *Planner) slotsFor(agg *tree.Aggregate, read float64) float64 {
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
	return min(groups.Count*p.SlotsPerGroup, rows/p.RowsPerSlot/p.Threads)
}
