package executor

import (
	"context"
	"errors"
	"time"

	"splitql-proxy/executor/engine"
	"splitql-proxy/executor/explain"
	"splitql-proxy/executor/reading"
	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/pgvalue"
	"splitql-proxy/planner/split"
	"splitql-proxy/planner/tree"
)

// request is one execution of a statement, which may take several runs.
type request struct {
	session   *Session
	statement *Statement
	params    []pgvalue.Value
	// explains asks for the report's SQL, and dry for nothing but the report.
	explains, dry bool
	grouping      Grouping

	mode     string
	declined tree.Set
	failed   bool
	// copies is set once a statement has needed more than the disk cache holds.
	copies bool
}

const (
	// maxAttempts is how often a query starts over because files changed, or DuckDB was replaced, under it.
	maxAttempts = 5

	splitFailed split.Reason = "the split plan failed"
)

// Run starts a statement and returns once its first rows are ready. ctx governs the rows until Close.
func (e *Executor) Run(ctx context.Context, s *Session, st *Statement, params []pgvalue.Value) (*Rows, error) {
	return e.start(ctx, &request{session: s, statement: st, params: params})
}

// Explain describes how a statement runs. With analyze, it runs it.
func (e *Executor) Explain(ctx context.Context, s *Session, st *Statement, params []pgvalue.Value, analyze bool) (*explain.Report, error) {
	return e.report(ctx, &request{session: s, statement: st, params: params, explains: true, dry: !analyze})
}

// Plan is Explain without analysis, with fragments formed as the caller asks. It reads no data file.
func (e *Executor) Plan(ctx context.Context, s *Session, st *Statement, grouping Grouping) (*explain.Report, error) {
	return e.report(ctx, &request{session: s, statement: st, explains: true, dry: true, grouping: grouping})
}

func (e *Executor) report(ctx context.Context, req *request) (*explain.Report, error) {
	started := time.Now()
	rows, err := e.start(ctx, req)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	report := rows.run.report
	for {
		batch, err := rows.Next()
		if batch == nil {
			report.HotFiles = rows.run.reader.HotFiles
			report.Analyzed, report.ExecutionTime = !req.dry, time.Since(started)-report.PlanningTime
			return report, err
		}
		report.Reduce.Rows += int64(batch.Len)
	}
}

func (e *Executor) start(ctx context.Context, req *request) (*Rows, error) {
	defer e.hot.Busy()()
	req.mode, req.declined = req.session.Split, tree.Set{}
	if req.mode == "" {
		req.mode = split.Auto
	}
	for attempts := 1; ; {
		r := &run{Executor: e, request: req, ctx: ctx, tables: newSnapshots(ctx, req.session), report: &explain.Report{}}
		rows, err := r.start()
		if err == nil {
			return rows, nil
		}
		var declined *declinedError
		switch err = engine.ClientError(err); {
		case ctx.Err() != nil:
			return nil, context.Cause(ctx)
		case errors.As(err, &declined):
			req.declined.Add(declined.origin)
		case r.reader.Cold.Changed():
			if attempts++; attempts > maxAttempts {
				return nil, reading.ErrChanged
			}
		case engine.Lost(err) && attempts < maxAttempts:
			attempts++
		case lacksRoom(err) && attempts < maxAttempts && e.reclaim(ctx):
			attempts++
		case pgerr.From(err).Code == pgerr.DiskFull && !req.copies && r.reader.Cold.UsesDiskCache():
			req.mode, req.copies = split.Off, true
		case pgerr.From(err).Code != pgerr.InternalError:
			return nil, err
		default:
			if damaged := r.blame(err); damaged != nil {
				return nil, damaged
			}
			if !r.report.Split() {
				return nil, err
			}
			e.options.Logger.Warn("split plan failed, running the query unsplit", "error", err)
			req.mode, req.failed = split.Off, true
		}
	}
}

func lacksRoom(err error) bool {
	code := pgerr.From(err).Code
	return code == pgerr.OutOfMemory || code == pgerr.DiskFull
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
