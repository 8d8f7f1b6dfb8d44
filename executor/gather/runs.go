package gather

import (
	"context"
	"maps"
	"slices"

	"splitql-proxy/executor/engine"
	"splitql-proxy/executor/partials"
	"splitql-proxy/internal/vector"
	"splitql-proxy/planner/split"
)

// FanIn is how many neighbouring partials are merged into one.
const FanIn = 8

// Mergeable finds the places at which FanIn neighbours of like length start. Merging only those
// keeps a few partials of each length, as the digits of a count do, so a query gathers about
// log(pieces) of them and a window that slides still finds short ones at its edge.
func Mergeable(entries []*partials.Entry) []int {
	level := func(e *partials.Entry) (level int) {
		for n := len(e.Pieces); n >= FanIn; n /= FanIn {
			level++
		}
		return level
	}
	var starts []int
	for i := 0; i+FanIn <= len(entries); i++ {
		if !slices.ContainsFunc(entries[i:i+FanIn], func(e *partials.Entry) bool { return level(e) != level(entries[i]) }) {
			starts = append(starts, i)
			i += FanIn - 1
		}
	}
	return starts
}

// MergeRuns adds the merges of neighbouring entries to the cache, level by level. The entries stay too.
func MergeRuns(ctx context.Context, instance *engine.Instance, stage *split.Stage, cache *partials.Cache, entries []*partials.Entry) error {
	for starts := Mergeable(entries); len(starts) > 0; starts = Mergeable(entries) {
		var numbered []*vector.Batch
		merged := map[int]*partials.Entry{}
		targets := make([]*vector.Batch, len(starts))
		for run, start := range starts {
			targets[run] = vector.NewBatch(entries[0].Rows.Types())
			merged[start] = &partials.Entry{Key: entries[0].Key, Rows: targets[run]}
			for _, e := range entries[start : start+FanIn] {
				numbered = append(numbered, withNumber(e.Rows, int32(run)))
				merged[start].Pieces, merged[start].Cost = append(merged[start].Pieces, e.Pieces...), merged[start].Cost+e.Cost
			}
		}
		rows, err := Merge(ctx, instance, stage, numbered, true)
		if err != nil {
			return err
		}
		Distribute(rows, targets, true)
		cache.Keep(slices.Collect(maps.Values(merged))...)
		for _, start := range slices.Backward(starts) {
			entries = slices.Replace(entries, start, start+FanIn, merged[start])
		}
	}
	return nil
}

// withNumber returns rows, sharing their memory, with one more column that holds n.
func withNumber(rows *vector.Batch, n int32) *vector.Batch {
	column := vector.New(vector.Of(vector.Int32))
	numbers := vector.Extend[int32](&column, rows.Len)
	for i := range numbers {
		numbers[i] = n
	}
	return &vector.Batch{Len: rows.Len, Columns: append(slices.Clip(rows.Columns), column)}
}
