package executor

import (
	"context"

	"splitql-proxy/executor/engine"
	"splitql-proxy/executor/gather"
	"splitql-proxy/internal/vector"
	"splitql-proxy/planner/physical"
	"splitql-proxy/planner/prune"
	"splitql-proxy/planner/tree"
)

// task is a planned fragment, and what came of running it.
type task struct {
	physical.Task
	// within, if set, restricts it to a range of its pieces' rows.
	within *valueRange
	// only, if set, is one more conjunct of its driver.
	only tree.Expr

	// held is its result: a batch for each part if PerPiece, else one for all. It is nil if that was too large.
	held  []*vector.Batch
	rows  int64
	types []vector.Type
	// reported is its place among the report's fragments.
	reported int
}

func newTasks(planned []physical.Task) []*task {
	return tree.Each(planned, func(t physical.Task) *task { return &task{Task: t} })
}

// readsAll reports whether it takes every row of its parts that the stage does.
func (t *task) readsAll() bool { return t.within == nil && t.only == nil }

// files counts those that the task is reported under: a file that was cut goes with its first part.
func (t *task) files() (count int) {
	for _, part := range t.Parts {
		if part.Piece.FirstRow == 0 && !part.Repeated {
			count++
		}
	}
	return count
}

// sample says how many groups came of how many rows, unless the task saw only some of its pieces' rows.
func (t *task) sample() (_ physical.Sample, telling bool) {
	sample := physical.Sample{Rows: float64(prune.Rows(t.Parts)), Groups: float64(t.rows)}
	if t.PerPiece || t.KnownKeys {
		sample.Rows, sample.Groups = sample.Rows/float64(len(t.Parts)), sample.Groups/float64(len(t.Parts))
	}
	return sample, t.readsAll()
}

// order places a result among those of its stage, so that rows come out in the order of their files.
func (t *task) order() int {
	if len(t.Parts) == 0 {
		return 0
	}
	return t.Parts[0].Index<<32 | int(t.Parts[0].Piece.FirstRow>>8)
}

// source passes a fragment's batches to use, and returns their types.
type source func(use func(*vector.Batch) error) ([]vector.Type, error)

func (r *run) here(ctx context.Context, statement engine.Statement) source {
	return func(use func(*vector.Batch) error) ([]vector.Type, error) {
		return r.instance.Each(ctx, statement, use)
	}
}

// runTask passes a task's rows to take, unless they are only for the cache.
func (s *stageRun) runTask(ctx context.Context, t *task, each source, take func(context.Context, int, *vector.Batch) error) error {
	var held []*vector.Batch
	hold := func(types []vector.Type) {
		if t.types = types; t.PerPiece {
			t.types = types[:len(types)-1]
		}
		held = []*vector.Batch{vector.NewBatch(t.types)}
		for t.PerPiece && len(held) < len(t.Parts) {
			held = append(held, vector.NewBatch(t.types))
		}
	}
	flush := func() error {
		if s.out == nil || held[0].Len == 0 {
			return nil
		}
		return take(ctx, t.order(), held[0])
	}
	// Fragments run side by side, and together hold no more than a step does.
	bytes, limit, whole := 0, int(s.gatherLimit())/s.options.Threads, true
	types, err := each(func(batch *vector.Batch) error {
		if held == nil {
			hold(batch.Types())
		}
		t.rows += int64(batch.Len)
		if bytes += gather.Distribute(batch, held, t.PerPiece); bytes < limit {
			return nil
		}
		err := flush()
		whole, held, bytes = false, nil, 0
		return err
	})
	if err != nil {
		return err
	}
	if held == nil {
		hold(types)
	}
	if whole && s.signature != nil && (s.out == nil || s.out.Retain(int64(bytes))) {
		t.held = held
	}
	s.session.Progress.add(0, 1)
	return flush()
}
