package executor

import (
	"context"
	"errors"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"splitql-proxy/executor/cluster"
	"splitql-proxy/executor/fragment"
	"splitql-proxy/executor/gather"
	"splitql-proxy/internal/vector"
)

// mergeTree has workers merge a large gather while it comes in: partials in groups, then groups of
// those results, and so on. The coordinator passes the bytes along and reduces only what is left.
type mergeTree struct {
	stage *stageRun
	ctx   context.Context
	fail  context.CancelCauseFunc
	group errgroup.Group

	mu sync.Mutex
	// levels holds the partials that wait, by how often they have been merged.
	levels []level
	// stopped is set if merging is impossible, or has not shrunk its input.
	stopped bool
}

// part is some rows, with the place of their first piece.
type part struct {
	order int
	rows  *vector.Batch
}

type level struct {
	parts []part
	bytes int64
}

// maxMerges bounds the merges that are out at once, since their inputs are held meanwhile.
const maxMerges = 8

func (s *stageRun) newMergeTree(ctx context.Context, fail context.CancelCauseFunc) *mergeTree {
	m := &mergeTree{stage: s, ctx: ctx, fail: fail, stopped: s.out == nil || !s.out.Merges()}
	m.group.SetLimit(maxMerges)
	return m
}

// add is gather.Result.Add by way of the tree.
func (m *mergeTree) add(_ context.Context, order int, rows *vector.Batch) error {
	due, err := m.place(0, part{order, rows})
	if due != nil {
		spawn(&m.group, m.fail, func() error { return m.climb(due) })
	}
	return err
}

// place adds a partial to a level, and takes the level's partials if they are due to be merged.
func (m *mergeTree) place(height int, p part) ([]part, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	params := m.stage.planner.Params
	if m.stopped || int64(p.rows.Size()) > params.MaxSentMerge {
		return nil, m.gather(p)
	}
	if height == len(m.levels) {
		m.levels = append(m.levels, level{})
	}
	l := &m.levels[height]
	l.parts, l.bytes = append(l.parts, p), l.bytes+int64(p.rows.Size())
	if l.bytes < params.MaxSentMerge && (l.bytes < params.MinSentMerge || int64(len(l.parts)) < params.MergeFanIn) {
		return nil, nil
	}
	due := l.parts
	*l = level{}
	return due, nil
}

// climb merges partials of the lowest level, and then each level that this fills.
func (m *mergeTree) climb(due []part) error {
	for height := 1; due != nil; height++ {
		merged, err := m.merge(due)
		if errors.Is(err, cluster.ErrNotRun) {
			return m.gather(due...)
		}
		if err == nil {
			due, err = m.place(height, part{due[0].order, merged})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (m *mergeTree) merge(parts []part) (*vector.Batch, error) {
	slices.SortStableFunc(parts, func(a, b part) int { return a.order - b.order })
	input, rows := &fragment.Rows{Types: parts[0].rows.Types()}, 0
	for _, p := range parts {
		input.Batches, rows = append(input.Batches, p.rows), rows+p.rows.Len
	}
	f := fragment.New(gather.MergeSQL(m.stage.stage, fragment.Hole(0), false), []fragment.Input{{Rows: input}})
	f.Hint = uint64(parts[0].order >> 32)
	result, err := m.stage.options.Cluster.NewWave(1).Run(m.ctx, f)
	if err != nil {
		return nil, err
	}
	defer result.Close()
	merged := vector.NewBatch(result.Types)
	err = result.Each(func(batch *vector.Batch) error {
		merged.AppendRows(batch, 0, batch.Len)
		return nil
	})
	m.mu.Lock()
	defer m.mu.Unlock()
	m.stage.report.Merges++
	m.stopped = m.stopped || merged.Len > rows/4*3
	return merged, err
}

func (m *mergeTree) gather(parts ...part) error {
	for _, p := range parts {
		if err := m.stage.out.Add(m.ctx, p.order, p.rows); err != nil {
			return err
		}
	}
	return nil
}

// finish waits for the merges that are out, and gathers the rest.
func (m *mergeTree) finish() error {
	_ = m.group.Wait() // Failures are ctx's cause.
	if m.ctx.Err() != nil {
		return context.Cause(m.ctx)
	}
	for _, l := range m.levels {
		if err := m.gather(l.parts...); err != nil {
			return err
		}
	}
	return nil
}
