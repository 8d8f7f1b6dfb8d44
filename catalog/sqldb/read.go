package sqldb

import (
	"context"

	"golang.org/x/sync/errgroup"

	"splitql-proxy/catalog"
	"splitql-proxy/internal/guard"
	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/internal/vector"
)

// source is a table as it was last described. It implements catalog.Remote.
type source struct {
	*table
	*Relation
	// key is the column to cut by, or -1.
	key int
}

func (*source) Streams() bool { return true }

func (s *source) Plan(ctx context.Context, request catalog.Request) (catalog.Reading, error) {
	leader, err := s.db.begin(ctx, "")
	if err != nil {
		return nil, s.failure(ctx, err)
	}
	ranges, err := s.ranges(ctx, leader, request)
	if err != nil {
		leader.close()
		return nil, s.failure(ctx, err)
	}
	r := &reading{source: s, leader: leader, types: request.Types(s.Table)}
	for _, condition := range ranges {
		r.statements = append(r.statements, s.Select(request, condition))
	}
	if ranges == nil {
		r.statements = []string{s.Select(request)}
	}
	return r, nil
}

type reading struct {
	*source
	// leader has the snapshot that the other readers take on.
	leader     reader
	statements []string
	types      []pgtypes.Type
}

func (r *reading) Statements() []string { return r.statements }

func (r *reading) Close() { r.leader.close() }

// Run has readers take ranges in turn. The leader alone can finish them, so a database that has
// no more connections to give makes the read slower and no worse.
func (r *reading) Run(ctx context.Context, emit func(*vector.Batch) error) (err error) {
	waiting := make(chan string, len(r.statements))
	for _, sql := range r.statements {
		waiting <- sql
	}
	close(waiting)
	snapshot := ""
	if len(r.statements) > 1 {
		if snapshot, err = r.leader.share(ctx); err != nil {
			return r.failure(ctx, err)
		}
	}
	group, running := errgroup.WithContext(ctx)
	drain := func(from reader) error {
		return guard.Run(func() error {
			for sql := range waiting {
				if err := from.rows(running, sql, r.types, emit); err != nil {
					return err
				}
			}
			return nil
		})
	}
	joining, tooLate := context.WithCancel(running)
	defer tooLate()
	group.Go(func() error {
		defer tooLate()
		return drain(r.leader)
	})
	for range min(len(r.statements), maxReaders) - 1 {
		group.Go(func() error {
			if follower, err := r.db.begin(joining, snapshot); err == nil {
				defer follower.close()
				return drain(follower)
			}
			return nil
		})
	}
	return r.failure(ctx, group.Wait())
}
