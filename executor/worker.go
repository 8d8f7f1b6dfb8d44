package executor

import (
	"context"
	"errors"
	"fmt"
	"strings"

	lru "github.com/hashicorp/golang-lru/v2"

	"splitql-proxy/catalog"
	"splitql-proxy/executor/engine"
	"splitql-proxy/executor/explain"
	"splitql-proxy/executor/fragment"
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
	executor *Executor
	name     string
	pinner   Pinner
	shards   *lru.Cache[shardKey, *shard]
}

// NewWorker returns a worker that reads only the executor's Roots.
func NewWorker(e *Executor, name string, pinner Pinner) (*Worker, error) {
	shards, err := lru.NewWithEvict(maxShards, func(_ shardKey, s *shard) { e.hot.Forget(s.snapshot) })
	return &Worker{executor: e, name: name, pinner: pinner, shards: shards}, err
}

// Run implements fragment.Runner.
func (w *Worker) Run(ctx context.Context, f *fragment.Fragment, use func(*vector.Batch) error) (fragment.Outcome, error) {
	outcome, err := w.run(ctx, f, use)
	if err == nil || ctx.Err() != nil {
		return outcome, err
	}
	var raised *pgerr.Error
	if errors.As(clientError(err), &raised) && isQuerysOwn(raised.Code) {
		return fragment.Outcome{}, raised
	}
	w.executor.options.Logger.Warn("declined a fragment", "error", err)
	return fragment.Outcome{}, errors.New(err.Error())
}

// isQuerysOwn reports whether a SQLSTATE follows from the rows, and not from this machine's files or resources.
func isQuerysOwn(code string) bool {
	return strings.HasPrefix(code, "21") || strings.HasPrefix(code, "22") || code == pgerr.FeatureNotSupported
}

func (w *Worker) run(ctx context.Context, f *fragment.Fragment, use func(*vector.Batch) error) (outcome fragment.Outcome, err error) {
	defer guard.Recover(&err)
	defer w.executor.hot.Busy()()
	r := &run{Executor: w.executor, ctx: ctx, report: &explain.Report{}}
	defer r.close()
	// With no roots given, the instance stays confined to those that it started with.
	if r.instance, err = r.engine.Acquire(nil); err != nil {
		return outcome, err
	}
	r.cleanups = append(r.cleanups, r.instance.Release)
	if f.KeepsColumns {
		r.columns = r.hot.Open(r.instance)
		r.cleanups = append(r.cleanups, r.columns.Close)
	}
	statement, pinned, err := w.unpack(r, f)
	if err != nil {
		return outcome, err
	}
	if err := r.instance.CheckReadOnly(ctx, statement.SQL); err != nil {
		return outcome, fmt.Errorf("refusing to run it: %w", err)
	}
	outcome.Worker, outcome.HotFiles = w.name, r.report.HotFiles
	outcome.Types, err = r.instance.Each(ctx, statement, use)
	// Decoded columns count too: the coordinator relies on this check alone.
	if r.read = pinned; r.filesChanged() {
		return outcome, errFilesChanged
	}
	return outcome, err
}

// unpack fills a fragment's holes, and returns the pieces that it reads.
func (w *Worker) unpack(r *run, f *fragment.Fragment) (statement engine.Statement, pinned []piecesOf, err error) {
	relations := make([]string, len(f.Inputs))
	for i, input := range f.Inputs {
		if input.Rows != nil {
			loan := duck.Lend(input.Rows.Types, input.Rows.Batches...)
			relations[i], r.cleanups = loan.SQL(), append(r.cleanups, loan.End)
			continue
		}
		snapshot, err := w.snapshotOf(r.ctx, input.Files)
		if err != nil {
			return statement, nil, err
		}
		request := input.Files.Request(snapshot)
		relations[i], pinned = r.relation(request, true), append(pinned, piecesOf{snapshot, request.Pieces, request.Columns})
		statement.Rows += rowsOf(request.Pieces)
	}
	statement.Fetch = r.fetcher(nil, r.read)
	statement.SQL, err = fragment.Fill(f.SQL, len(relations), func(i int) string { return relations[i] })
	return statement, pinned, err
}
