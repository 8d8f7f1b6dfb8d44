// Package worker runs the fragments that a coordinator has sent.
package worker

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"

	"splitql-proxy/catalog"
	"splitql-proxy/executor/engine"
	"splitql-proxy/executor/fragment"
	"splitql-proxy/executor/hot"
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

// Worker is the fragment.Runner that runs fragments here. It keeps nothing but caches.
type Worker struct {
	engine *engine.Engine
	hot    *hot.Store
	logger *slog.Logger
	name   string
	pinner Pinner
	shards *lru.Cache[shardKey, *shard]
}

// New returns a worker that reads only the roots that the engine started with.
func New(e *engine.Engine, columns *hot.Store, logger *slog.Logger, name string, pinner Pinner) (*Worker, error) {
	shards, err := lru.NewWithEvict(maxShards, func(_ shardKey, s *shard) { columns.Forget(s.snapshot) })
	return &Worker{engine: e, hot: columns, logger: logger, name: name, pinner: pinner, shards: shards}, err
}

// Run implements fragment.Runner.
func (w *Worker) Run(ctx context.Context, f *fragment.Fragment, use func(*vector.Batch) error) (fragment.Outcome, error) {
	outcome, err := w.run(ctx, f, use)
	if err == nil || ctx.Err() != nil {
		return outcome, err
	}
	var raised *pgerr.Error
	if errors.As(engine.ClientError(err), &raised) && isQuerysOwn(raised.Code) {
		return fragment.Outcome{}, raised
	}
	w.logger.Warn("declined a fragment", "error", err)
	return fragment.Outcome{}, errors.New(err.Error())
}

// isQuerysOwn reports whether a SQLSTATE follows from the rows, and not from this machine's files or resources.
func isQuerysOwn(code string) bool {
	return strings.HasPrefix(code, "21") || strings.HasPrefix(code, "22") || code == pgerr.FeatureNotSupported
}

func (w *Worker) run(ctx context.Context, f *fragment.Fragment, use func(*vector.Batch) error) (outcome fragment.Outcome, err error) {
	defer guard.Recover(&err)
	defer w.hot.Busy()()
	// With no roots given, the instance stays confined to those that it started with.
	instance, err := w.engine.Acquire(nil)
	if err != nil {
		return outcome, err
	}
	defer instance.Release()
	var in inputs
	defer in.close()
	if f.KeepsColumns {
		in.reader.Hot = w.hot.Open(instance)
		defer in.reader.Hot.Close()
	}
	statement, err := w.unpack(ctx, f, &in)
	if err != nil {
		return outcome, err
	}
	if err := instance.CheckReadOnly(ctx, statement.SQL); err != nil {
		return outcome, fmt.Errorf("refusing to run it: %w", err)
	}
	outcome.Worker, outcome.HotFiles = w.name, in.reader.HotFiles
	outcome.Types, err = instance.Each(ctx, statement, use)
	if in.pinned.Changed() {
		return outcome, reading.ErrChanged
	}
	return outcome, err
}

// inputs is what one fragment reads.
type inputs struct {
	reader reading.Reader
	// pinned has the hot pieces too: the coordinator relies on the worker's check for changes alone.
	pinned reading.Set
	loans  []*duck.Loan
}

func (in *inputs) close() {
	for _, loan := range in.loans {
		loan.End()
	}
}

// unpack fills a fragment's holes.
func (w *Worker) unpack(ctx context.Context, f *fragment.Fragment, in *inputs) (statement engine.Statement, err error) {
	relations := make([]string, len(f.Inputs))
	for i, input := range f.Inputs {
		if input.Rows != nil {
			loan := duck.Lend(input.Rows.Types, input.Rows.Batches...)
			relations[i], in.loans = loan.SQL(), append(in.loans, loan)
			continue
		}
		snapshot, err := w.snapshotOf(ctx, input.Files)
		if err != nil {
			return statement, err
		}
		request := input.Files.Request(snapshot)
		relations[i], in.pinned = in.reader.Relation(request, true), append(in.pinned, request)
		statement.Rows += catalog.RowsOf(request.Pieces)
	}
	statement.Fetch = in.reader.Cold.Fetcher()
	statement.SQL, err = fragment.Fill(f.SQL, len(relations), func(i int) string { return relations[i] })
	return statement, err
}
