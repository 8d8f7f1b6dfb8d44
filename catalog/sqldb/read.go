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

func (s *source) Plan(ctx context.Context, visit *catalog.Visit, request catalog.Request) (catalog.Reading, error) {
	leader, err := catalog.Hold(visit, s.db, func() (reader, error) { return s.db.begin(ctx, "") })
	if err != nil {
		return nil, s.failure(ctx, err)
	}
	ranges, err := s.ranges(ctx, leader, request)
	if err != nil {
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
	// leader has the snapshot of all that the query reads in its database. The other readers take it on.
	leader     reader
	statements []string
	types      []pgtypes.Type
}

func (r *reading) Statements() []string { return r.statements }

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
		if !r.db.followers.TryAcquire(1) {
			break
		}
		group.Go(func() error {
			defer r.db.followers.Release(1)
			if follower := r.follow(joining, snapshot); follower != nil {
				defer follower.Close()
				return drain(follower)
			}
			return nil
		})
	}
	return r.failure(ctx, group.Wait())
}

// follow returns another reader once it has the table's locks, or nil. One that took a range first could
// queue behind an ALTER TABLE, which waits for the leader, which waits for that range.
func (r *reading) follow(ctx context.Context, snapshot string) reader {
	follower, err := r.db.begin(ctx, snapshot)
	if err != nil {
		return nil
	}
	if _, err := follower.texts(ctx, "SELECT 1 FROM "+r.From+" LIMIT 0"); err != nil {
		follower.Close()
		return nil
	}
	return follower
}
