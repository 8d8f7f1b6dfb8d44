package executor

import (
	"cmp"
	"context"
	"time"

	"splitql-proxy/executor/engine"
	"splitql-proxy/executor/explain"
	"splitql-proxy/executor/reading"
	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/pgvalue"
	"splitql-proxy/planner"
	"splitql-proxy/planner/physical"
	"splitql-proxy/planner/rewrite"
	"splitql-proxy/planner/split"
)

// request is one execution of a statement, which may take several runs.
type request struct {
	session   *Session
	statement *Statement
	params    []pgvalue.Value
	// explains asks for a full report, and dry for nothing else. Neither changes the plan.
	explains, dry bool
	trace         *rewrite.Trace
	// portable asks for a plan that uses no cache and no statistic but to prune, and reads no data to do so.
	portable bool
	grouping physical.Grouping
	// builds is set for the builder, whose reading makes no column hot.
	builds bool

	mode string
	// fallback says why an earlier run's split plan was given up.
	fallback split.Reason
	// copies is set once a statement has needed more than the disk cache holds.
	copies bool
}

// maxAttempts is how often a query starts over because files changed, or DuckDB was replaced, under it.
const maxAttempts = 5

const (
	splitFailed  split.Reason = "the split plan failed"
	rowNotNeeded split.Reason = "a step failed on a row that the query may not need"
)

// Run starts a statement and returns once its first rows are ready. ctx governs the rows until Close.
func (e *Executor) Run(ctx context.Context, s *Session, st *Statement, params []pgvalue.Value) (*Rows, error) {
	return e.start(ctx, &request{session: s, statement: st, params: params})
}

// Explain describes how a statement runs. With Analyze, it runs it.
func (e *Executor) Explain(ctx context.Context, s *Session, st *Statement, params []pgvalue.Value, options explain.Options) (*explain.Report, error) {
	req := &request{session: s, statement: st, params: params, explains: true, dry: !options.Analyze}
	if options.Verbose {
		req.trace = planner.NewTrace()
	}
	return e.report(ctx, req, options)
}

// Plan describes a plan that any DuckDB can run, with fragments formed as the caller asks. It reads no data file.
func (e *Executor) Plan(ctx context.Context, s *Session, st *Statement, grouping physical.Grouping) (*explain.Report, error) {
	req := &request{session: s, statement: st, explains: true, dry: true, portable: true, grouping: grouping}
	return e.report(ctx, req, explain.Options{Costs: true, Verbose: true})
}

func (e *Executor) report(ctx context.Context, req *request, options explain.Options) (*explain.Report, error) {
	started := time.Now()
	rows, err := e.start(ctx, req)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	report := rows.run.report
	for {
		batch, err := rows.Next()
		if err != nil {
			return nil, err
		}
		if batch == nil {
			break
		}
		report.Reduce.Rows += int64(batch.Len)
	}
	report.Options, report.ExecutionTime = options, time.Since(started)-report.PlanningTime
	return report, rows.run.describe()
}

func (e *Executor) start(ctx context.Context, req *request) (*Rows, error) {
	req.mode = cmp.Or(req.session.Split, split.Auto)
	for attempts := 1; ; {
		r := e.newRun(ctx, req, newSnapshots(ctx, req.session))
		rows, err := r.start()
		if err == nil {
			return rows, nil
		}
		err = engine.ClientError(err)
		switch code := pgerr.From(err).Code; {
		case ctx.Err() != nil:
			return nil, context.Cause(ctx)
		case r.reader.Cold.Changed():
			if attempts++; attempts > maxAttempts {
				return nil, reading.ErrChanged
			}
		case engine.Lost(err) && attempts < maxAttempts:
			attempts++
		case (code == pgerr.OutOfMemory || code == pgerr.DiskFull) && attempts < maxAttempts && e.reclaim(ctx):
			attempts++
		case code == pgerr.DiskFull && !req.copies && r.reader.Cold.UsesDiskCache():
			req.mode, req.copies = split.Off, true
		case engine.FollowsFromRows(code) && req.fallback != rowNotNeeded && r.ranAhead():
			req.mode, req.fallback = split.Off, rowNotNeeded
		case code != pgerr.InternalError:
			return nil, err
		default:
			if damaged := r.blame(err); damaged != nil {
				return nil, damaged
			}
			if r.logical == nil || req.mode == split.Off || len(r.logical.Stages) == 0 && r.failure == nil {
				return nil, err
			}
			e.options.Logger.Warn("split plan failed, running the query unsplit", "error", err)
			req.mode, req.fallback = split.Off, splitFailed
		}
	}
}

// ranAhead reports whether a step has evaluated rows that one statement might never have come to, because
// of a join, a CASE or a limit above them. Only that statement can then tell whether the query fails.
func (r *run) ranAhead() bool {
	if r.logical == nil {
		return false
	}
	for _, step := range r.logical.Steps {
		if stage := r.logical.Stages[step]; r.pulls.Of(step) == nil && (stage == nil || !stage.Alone || stage.Kind != split.Partials || r.derives(stage)) {
			return true
		}
	}
	return false
}

func (r *run) derives(stage *split.Stage) bool {
	return r.assessed[stage] != nil && len(r.assessed[stage].derived) > 0
}

// reclaim reports whether room was made at the cost of results that nobody is reading.
func (e *Executor) reclaim(ctx context.Context) bool {
	instance, err := e.engine.Acquire(nil)
	if err != nil {
		return false
	}
	defer instance.Release()
	return instance.Reclaim(ctx)
}
