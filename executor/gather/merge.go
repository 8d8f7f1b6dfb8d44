package gather

import (
	"context"
	"fmt"
	"slices"

	"splitql-proxy/executor/engine"
	"splitql-proxy/internal/duck"
	"splitql-proxy/internal/vector"
	"splitql-proxy/planner/print"
	"splitql-proxy/planner/split"
	"splitql-proxy/planner/tree"
)

// Merge merges a stage's partials. With byRun, their last column says which belong together.
func Merge(ctx context.Context, instance *engine.Instance, stage *split.Stage, batches []*vector.Packed, byRun bool) (*vector.Batch, error) {
	types := batches[0].Types()
	if slices.ContainsFunc(batches, func(b *vector.Packed) bool { return !vector.SameLayout(b.Types(), types) }) {
		return nil, fmt.Errorf("%w: not all are %v", engine.ErrTypes, types)
	}
	loan := duck.LendPacked(types, batches...)
	defer loan.End()
	return instance.Collect(ctx, engine.Statement{SQL: MergeSQL(stage, loan.SQL(), byRun), Types: types})
}

// MergeSQL is the statement of Merge, over the given relation.
func MergeSQL(stage *split.Stage, partials string, byRun bool) string {
	source := &tree.Shared{Step: true}
	return print.Query(stage.Merge(source, byRun), print.Sources{Computed: map[*tree.Shared]string{source: partials}})
}

// Distribute copies a batch's rows, with byLast each to the one of targets that its last column
// names, and estimates their bytes.
func Distribute(batch *vector.Batch, targets []*vector.Batch, byLast bool) int {
	if !byLast {
		before := targets[0].Size()
		targets[0].AppendRows(batch, 0, batch.Len)
		return targets[0].Size() - before
	}
	bytes := 0
	places := vector.Values[int32](&batch.Columns[len(batch.Columns)-1])
	for from, to := 0, 1; from < batch.Len; to++ {
		if to < batch.Len && places[to] == places[from] {
			continue
		}
		target := targets[places[from]]
		bytes -= target.Size()
		target.AppendRows(batch, from, to)
		bytes, from = bytes+target.Size(), to
	}
	return bytes
}
