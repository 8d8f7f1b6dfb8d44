package executor

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"

	"splitql-proxy/executor/engine"
	"splitql-proxy/internal/duck"
	"splitql-proxy/internal/vector"
	"splitql-proxy/planner/print"
	"splitql-proxy/planner/split"
	"splitql-proxy/planner/tree"
)

// gathered is a step's result. It stays in Go memory while it is small. Beyond that its partials
// are merged if that shrinks them, and else moved to a table, which DuckDB spills to disk.
type gathered struct {
	run   *run
	types []vector.Type

	mu sync.Mutex
	// merges is the stage whose partials are still worth merging.
	merges *split.Stage
	parts  []part
	bytes  int64
	rows   int64
	table  string
}

// part is some rows, with the place of their first piece.
type part struct {
	order int
	rows  *vector.Batch
}

var lastTable atomic.Int64

func (r *run) newGathered(step *tree.Shared, stage *split.Stage) *gathered {
	g := &gathered{run: r}
	if stage != nil && stage.Kind != split.Rows {
		g.merges = stage
	}
	r.results[step] = g
	return g
}

// add takes rows that will not change.
func (g *gathered) add(ctx context.Context, order int, rows *vector.Batch) error {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.parts, g.bytes, g.rows = append(g.parts, part{order, rows}), g.bytes+int64(rows.Size()), g.rows+int64(rows.Len)
	if g.bytes <= g.run.gatherLimit() {
		return nil
	}
	if g.merges != nil {
		merged, err := mergePartials(ctx, g.run.instance, g.merges, g.batches(), false)
		if err != nil {
			return err
		}
		before := g.bytes
		if g.parts, g.bytes = []part{{0, merged}}, int64(merged.Size()); g.bytes < before/2 {
			return nil
		}
		g.merges = nil
	}
	return g.spill(ctx)
}

func (g *gathered) batches() []*vector.Batch {
	slices.SortStableFunc(g.parts, func(a, b part) int { return cmp.Compare(a.order, b.order) })
	return tree.Each(g.parts, func(p part) *vector.Batch { return p.rows })
}

func (g *gathered) lend() *duck.Loan {
	if len(g.parts) > 0 {
		g.types = g.parts[0].rows.Types()
	}
	return duck.Lend(g.types, g.batches()...)
}

func (g *gathered) spill(ctx context.Context) error {
	loan := g.lend()
	defer loan.End()
	g.parts, g.bytes = nil, 0
	if g.table != "" {
		return g.run.instance.Exec(ctx, "INSERT INTO "+g.table+" FROM "+loan.SQL())
	}
	g.table = "gathered_" + strconv.FormatInt(lastTable.Add(1), 10)
	g.run.cleanups = append(g.run.cleanups, func() {
		// This fails only if the instance is gone, and the table with it.
		_ = g.run.instance.Exec(context.WithoutCancel(ctx), "DROP TABLE IF EXISTS "+g.table)
	})
	return g.run.instance.Exec(ctx, "CREATE TABLE "+g.table+" AS FROM "+loan.SQL())
}

// relation returns what to put in FROM, once everything has been added.
func (g *gathered) relation() (string, error) {
	if g.table != "" {
		return g.table, g.spill(g.run.ctx)
	}
	loan := g.lend()
	g.run.cleanups = append(g.run.cleanups, loan.End)
	return loan.SQL(), nil
}

// mergePartials merges a stage's partials. With byRun, their last column says which belong together.
func mergePartials(ctx context.Context, instance *engine.Instance, stage *split.Stage, batches []*vector.Batch, byRun bool) (*vector.Batch, error) {
	loan := duck.Lend(batches[0].Types(), batches...)
	defer loan.End()
	return instance.Collect(ctx, engine.Statement{SQL: mergeSQL(stage, loan.SQL(), byRun)})
}

func mergeSQL(stage *split.Stage, partials string, byRun bool) string {
	source := &tree.Shared{Step: true}
	return print.Query(stage.Merge(source, byRun), print.Sources{Computed: map[*tree.Shared]string{source: partials}})
}
