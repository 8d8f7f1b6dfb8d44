package executor

import (
	"context"

	"splitql-proxy/executor/engine"
	"splitql-proxy/executor/gather"
	"splitql-proxy/executor/skip"
	"splitql-proxy/internal/vector"
)

// task is one fragment: a statement over some of the driver's pieces.
type task struct {
	parts []skip.Candidate
	// within, if set, restricts it to a range of their rows.
	within *valueRange
	// keeps asks for the result to be held for the cache: one for each part if perPiece, else one for all.
	keeps, perPiece bool
	// trial marks a task that only measures, and whose rows are not part of the answer.
	trial bool

	kept  []*vector.Batch
	types []vector.Type
	// reported is its place among the report's fragments.
	reported int
}

// files counts those that the task is reported under: a file that was cut goes with its first part.
func (t *task) files() (count int) {
	for _, part := range t.parts {
		if part.Piece.FirstRow == 0 && !part.Repeated && !t.trial {
			count++
		}
	}
	return count
}

// shareOf returns the parts that the i-th kept result covers.
func (t *task) shareOf(i int) []skip.Candidate {
	if t.perPiece {
		return t.parts[i : i+1]
	}
	return t.parts
}

// source passes a fragment's batches to use, and returns their types.
type source func(use func(*vector.Batch) error) ([]vector.Type, error)

func (r *run) here(ctx context.Context, statement engine.Statement) source {
	return func(use func(*vector.Batch) error) ([]vector.Type, error) {
		return r.instance.Each(ctx, statement, use)
	}
}

func (s *stageRun) runTask(ctx context.Context, t *task, each source, take func(context.Context, int, *vector.Batch) error) error {
	width := len(s.rel.Outputs())
	var held []*vector.Batch
	hold := func(types []vector.Type) {
		if t.types = types; t.perPiece {
			t.types = types[:width]
		}
		held = []*vector.Batch{vector.NewBatch(t.types)}
		for t.perPiece && len(held) < len(t.parts) {
			held = append(held, vector.NewBatch(t.types))
		}
	}
	flush := func() error {
		for i, rows := range held {
			if rows.Len > 0 && !t.trial {
				if err := take(ctx, t.order(i), rows); err != nil {
					return err
				}
			}
		}
		return nil
	}
	// Fragments run side by side, and together hold no more than a step does.
	bytes, limit := 0, int(s.gatherLimit())/s.options.Threads
	types, err := each(func(batch *vector.Batch) error {
		if held == nil {
			hold(batch.Types())
		}
		if bytes += gather.Distribute(batch, held, t.perPiece); bytes < limit {
			return nil
		}
		err := flush()
		t.keeps, held, bytes = false, nil, 0
		return err
	})
	if err != nil {
		return err
	}
	if held == nil {
		hold(types)
	}
	if t.keeps {
		t.kept = held
	}
	s.session.Progress.add(0, 1)
	return flush()
}

// order places a result among those of its stage, so that rows come out in the order of their files.
func (t *task) order(share int) int {
	if len(t.parts) == 0 {
		return 0
	}
	first := t.shareOf(share)[0]
	return first.Index<<32 | int(first.Piece.FirstRow>>8)
}
