// Package worker runs the fragments that a coordinator has sent.
package worker

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	lru "github.com/hashicorp/golang-lru/v2"

	"splitql-proxy/catalog"
	"splitql-proxy/executor/cache"
	"splitql-proxy/executor/engine"
	"splitql-proxy/executor/fragment"
	"splitql-proxy/executor/reading"
	"splitql-proxy/internal/duck"
	"splitql-proxy/internal/guard"
	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/vector"
)

// Pinner makes another process's snapshot readable, if its pieces may be read here and are as it saw them.
type Pinner interface {
	Pin(context.Context, *catalog.Snapshot) error
}

// Options are what a worker runs on.
type Options struct {
	// Name is how a coordinator's reports call it.
	Name   string
	Engine *engine.Engine
	Cache  *cache.Cache
	Pinner Pinner
	Logger *slog.Logger
}

// Worker is the fragment.Runner that runs fragments here. It keeps nothing but caches.
type Worker struct {
	Options
	shards *lru.Cache[digest, *shard]
}

// New returns a worker that reads only the roots that the engine started with, and those that the pinner adds.
func New(options Options) (*Worker, error) {
	shards, err := lru.NewWithEvict(maxShards, func(_ digest, s *shard) { options.Cache.Hot.Forget(s.snapshot) })
	return &Worker{Options: options, shards: shards}, err
}

// Run implements fragment.Runner.
func (w *Worker) Run(ctx context.Context, f *fragment.Fragment, use func(*vector.Batch) error) (fragment.Outcome, error) {
	run := w.run
	if f.Remembers {
		run = w.runOnce
	}
	outcome, err := run(ctx, f, use)
	if err == nil || ctx.Err() != nil {
		return outcome, err
	}
	var raised *pgerr.Error
	if errors.As(engine.ClientError(err), &raised) && engine.FollowsFromRows(raised.Code) {
		return fragment.Outcome{}, raised
	}
	w.Logger.Warn("declined a fragment", "error", err)
	return fragment.Outcome{}, errors.New(err.Error())
}

func (w *Worker) run(ctx context.Context, f *fragment.Fragment, use func(*vector.Batch) error) (outcome fragment.Outcome, err error) {
	defer guard.Recover(&err)
	defer w.Cache.Busy()()
	pinned, roots, err := w.pin(ctx, f)
	if err != nil {
		return outcome, err
	}
	instance, err := w.Engine.Acquire(roots)
	if err != nil {
		return outcome, err
	}
	defer instance.Release()
	var reader reading.Reader
	if f.KeepsColumns {
		reader.Hot = w.Cache.Hot.Open(instance)
		defer reader.Hot.Close()
	}
	relations, unread := make([]string, len(f.Inputs)), pinned
	for i, input := range f.Inputs {
		if input.Rows == nil {
			relations[i], unread = reader.Relation(unread[0], true), unread[1:]
			continue
		}
		loan := duck.Lend(input.Rows.Types, input.Rows.Batches...)
		defer loan.End()
		relations[i] = loan.SQL()
	}
	sql, err := fragment.Fill(f.SQL, len(relations), func(i int) string { return relations[i] })
	if err == nil {
		err = instance.CheckReadOnly(ctx, sql)
	}
	if err != nil {
		return outcome, fmt.Errorf("refusing to run it: %w", err)
	}
	outcome.Worker, outcome.HotFiles = w.Name, reader.HotFiles
	statement := engine.Statement{SQL: sql, Rows: rowsRead(f), PlainCorrelation: f.PlainCorrelation, Fetch: reader.Cold.Fetcher(), Footers: reader.Cold.Footers()}
	outcome.Types, err = instance.Each(ctx, statement, use)
	// Hot pieces count too: the coordinator relies on this check alone.
	if pinned.Changed() {
		return outcome, reading.ErrChanged
	}
	return outcome, err
}

// pin returns a request for each input of files, and the roots that they need.
func (w *Worker) pin(ctx context.Context, f *fragment.Fragment) (pinned reading.Set, roots []string, err error) {
	for _, input := range f.Inputs {
		if input.Files == nil {
			continue
		}
		snapshot, err := w.snapshotOf(ctx, input.Files)
		if err != nil {
			return nil, nil, err
		}
		pinned, roots = append(pinned, input.Files.Request(snapshot)), append(roots, snapshot.Roots...)
	}
	return pinned, roots, nil
}
