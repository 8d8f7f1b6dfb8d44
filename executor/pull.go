package executor

import (
	"context"

	"splitql-proxy/catalog"
	"splitql-proxy/executor/explain"
	"splitql-proxy/internal/guard"
	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/internal/pgvalue"
	"splitql-proxy/internal/vector"
	"splitql-proxy/planner/remote"
	"splitql-proxy/planner/tree"
)

// planPulls turns the scans of remote tables into steps. Their rows are read anew by every run,
// and a remembered partial that used them is found again only if they are the very same.
func (r *run) planPulls(root tree.Rel) (_ tree.Rel, err error) {
	for _, snapshot := range r.tables.of {
		if snapshot.Remote != nil {
			root, r.pulls, err = remote.Planner{Snapshot: r.snapshot, Evaluate: r.evaluate}.Plan(root)
			break
		}
	}
	return root, err
}

// evaluate gives up on an expression that fails, which is then left to fail where the query reaches it.
func (r *run) evaluate(e tree.Expr) (pgvalue.Value, bool) {
	query := tree.Extend(tree.OneRow(), []tree.Item{tree.Define("", e)})
	batch, err := r.Collect(query, nil)
	if err != nil || batch.Columns[0].Type.String() != e.Type().Storage().String() {
		return pgvalue.Value{}, false
	}
	return pgvalue.Value{Type: e.Type(), Vector: batch.Columns[0]}, true
}

// pull reads a remote table's rows: to the end, or in the background if they are the answer as they are.
func (r *run) pull(step *tree.Shared, fetch *remote.Fetch, report *explain.Step) error {
	table := fetch.Snapshot.Table
	reading, err := fetch.Snapshot.Remote.Plan(r.ctx, fetch.Request)
	if err != nil {
		return err
	}
	report.Table, report.Sent = table.Schema+"."+table.Name, reading.Statements()
	if order := passesOn(r.plan.Root, step); order != nil && !r.dry && fetch.Snapshot.Remote.Streams() {
		r.relay, report.Streamed = r.startRelay(reading, order), true
		return nil
	}
	defer reading.Close()
	if r.dry {
		return nil
	}
	result := r.newGathered(step, nil)
	result.Types = tree.Each(fetch.Request.Types(table), pgtypes.Type.Storage)
	return reading.Run(r.ctx, func(batch *vector.Batch) error { return result.Add(r.ctx, 0, batch) })
}

// passesOn returns, if a relation only picks among a step's columns, which one each of its outputs is.
func passesOn(rel tree.Rel, step *tree.Shared) []int {
	switch rel := rel.(type) {
	case *tree.Read:
		if rel.Source == step {
			return rel.Indexes
		}
	case *tree.Project:
		places := map[tree.Expr]int{}
		for i, index := range passesOn(rel.In, step) {
			places[rel.In.Outputs()[i]] = index
		}
		var order []int
		for _, item := range rel.Items {
			index, ok := places[item.Expr]
			if order = append(order, index); !ok {
				return nil
			}
		}
		return order
	}
	return nil
}

// relayedBatches is how far the readers of a remote table may run ahead of the client.
const relayedBatches = 8

// startRelay returns the function that gives each batch in turn.
func (r *run) startRelay(reading catalog.Reading, order []int) func() (*vector.Batch, error) {
	ctx, cancel := context.WithCancel(r.ctx)
	batches := make(chan *vector.Batch, relayedBatches)
	var failure error
	go func() {
		defer close(batches)
		defer reading.Close()
		failure = guard.Run(func() error {
			return reading.Run(ctx, func(batch *vector.Batch) error {
				select {
				case batches <- &vector.Batch{Len: batch.Len, Columns: tree.Each(order, func(i int) vector.Vector { return batch.Columns[i] })}:
					return nil
				case <-ctx.Done():
					return context.Cause(ctx)
				}
			})
		})
	}()
	r.cleanups = append(r.cleanups, func() {
		cancel()
		for range batches {
		}
	})
	return func() (*vector.Batch, error) {
		if batch := <-batches; batch != nil {
			return batch, nil
		}
		return nil, failure
	}
}
