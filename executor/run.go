package executor

import (
	"context"
	"slices"
	"strconv"
	"time"

	"splitql-proxy/catalog"
	"splitql-proxy/executor/engine"
	"splitql-proxy/executor/explain"
	"splitql-proxy/executor/gather"
	"splitql-proxy/executor/reading"
	"splitql-proxy/executor/sift"
	"splitql-proxy/executor/skip"
	"splitql-proxy/internal/duck"
	"splitql-proxy/internal/vector"
	"splitql-proxy/planner/bind"
	"splitql-proxy/planner/rewrite"
	"splitql-proxy/planner/split"
	"splitql-proxy/planner/tree"
)

// run is one attempt at a request, on one snapshot of each table.
type run struct {
	*Executor
	*request
	ctx      context.Context
	tables   *snapshots
	instance *engine.Instance
	reader   reading.Reader
	pruner   *skip.Pruner
	plan     *split.Plan
	report   *explain.Report

	// relations holds what to put in FROM for each step so far, and results their rows.
	relations map[*tree.Shared]string
	results   map[*tree.Shared]*gather.Result
	// memory holds the loans of tables that have no files.
	memory map[*catalog.Table]*duck.Loan
	pulls  pulls
	// relay is set if the answer needs no statement, and more if its statements come one by one.
	relay func() (*vector.Batch, error)
	more  func() ([]engine.Statement, error)
	// fused holds the steps that are subqueries of the statements that read them, with their pieces.
	fused    map[*tree.Shared]reading.Set
	cleanups []func()
}

func (r *run) start() (rows *Rows, err error) {
	defer func() {
		if rows == nil {
			r.close()
		}
	}()
	columns, err := r.prepare()
	if err != nil {
		return nil, err
	}
	statements, err := r.compute()
	if err != nil {
		return nil, err
	}
	if r.relay == nil && r.more == nil {
		r.pulls.visit.End()
	}
	started := &Rows{Columns: columns, run: r}
	if r.dry {
		r.describeWhole()
		return started, nil
	}
	started.statements = statements
	r.cleanups = append(r.cleanups, started.closeStream)
	// Until the first rows are there, the query can still start over.
	if started.first, err = started.fetch(); err != nil {
		return nil, err
	}
	if started.first != nil && r.reader.Cold.Changed() {
		return nil, reading.ErrChanged
	}
	r.counters.count(r.report)
	return started, nil
}

// prepare binds and splits.
func (r *run) prepare() ([]catalog.Column, error) {
	started := time.Now()
	query, err := r.statement.bound(r.session, r.tables, r.params)
	if err != nil {
		return nil, err
	}
	host := &bind.HostRun{Context: r.ctx, Host: r.session.Host}
	r.cleanups = append(r.cleanups, host.End)
	root, err := query.With(&r.session.Session, r.params, host)
	if err != nil {
		return nil, err
	}
	if r.instance, err = r.engine.Acquire(r.tables.roots()); err != nil {
		return nil, err
	}
	r.cleanups = append(r.cleanups, r.instance.Release)
	if root, err = r.planPulls(root); err != nil {
		return nil, err
	}
	root = rewrite.NullsLast(rewrite.NarrowArithmetic(sift.Sift(root, r.tables.of), r.snapshot), r.snapshot)
	r.plan = r.split(root, split.Options{
		Mode: r.mode, Remember: r.session.remembers(), RemoteRows: r.remoteRows(), Snapshot: r.snapshot, Declined: r.declined, CopiesFetched: r.copies,
	})
	if r.failed {
		r.plan.Reason = splitFailed
	}
	r.report.Reason, r.report.PlanningTime = string(r.plan.Reason), time.Since(started)

	if r.session.keepsColumns() && !r.dry {
		r.reader.Hot = r.hot.Open(r.instance)
		r.cleanups = append(r.cleanups, r.reader.Hot.Close)
	}
	r.relations, r.results, r.memory = map[*tree.Shared]string{}, map[*tree.Shared]*gather.Result{}, map[*catalog.Table]*duck.Loan{}
	r.fused = map[*tree.Shared]reading.Set{}
	r.pruner = &skip.Pruner{Run: r, Context: r.ctx, Session: &r.session.Session, Snapshots: r.tables.of, Explains: r.explains, Dry: r.dry}
	for table, snapshot := range r.tables.of {
		if snapshot.Memory != nil {
			r.memory[table] = duck.Lend(snapshot.Memory.Types(), snapshot.Memory)
			r.cleanups = append(r.cleanups, r.memory[table].End)
		}
	}
	return query.Columns, nil
}

// compute runs the steps, and returns the statements whose rows, one after another, are the answer.
func (r *run) compute() ([]engine.Statement, error) {
	if !r.explains && rewrite.Empty(r.plan.Root, sift.Empty(r.tables.of)) {
		return nil, nil
	}
	if row := literalRow(r.plan.Root); row != nil && !r.explains {
		r.relay = func() (batch *vector.Batch, _ error) {
			batch, row = row, nil
			return batch, nil
		}
		return nil, nil
	}
	for i, step := range r.plan.Steps {
		started := time.Now()
		report := &explain.Step{Name: "step_" + strconv.Itoa(i+1)}
		r.report.Steps = append(r.report.Steps, report)
		var err error
		if fetch := r.pulls.Of(step); fetch != nil {
			if err = r.pull(step, fetch, report); r.relay != nil {
				return nil, err
			}
		} else if stage := r.plan.Stages[step]; stage == nil {
			err = r.computeOnce(step, report)
		} else if s := r.newStageRun(stage, report); s.fedBy() != nil {
			var first []engine.Statement
			if first, err = s.feedStage(s.fedBy()); r.more != nil {
				return first, err
			}
		} else if r.streams(stage) {
			return s.statements()
		} else {
			err = s.compute()
		}
		if err != nil {
			return nil, err
		}
		if result := r.results[step]; r.dry {
			r.relations[step] = report.Name
		} else if result != nil {
			if r.relations[step], err = result.Relation(r.ctx); err != nil {
				return nil, err
			}
			report.Rows = result.Rows()
		}
		report.Time = time.Since(started)
	}
	reduce, err := r.whole(r.plan.Root, &r.report.Reduce)
	return []engine.Statement{reduce}, err
}

// literalRow returns the answer to a query such as SELECT 1, which pools send before every use, or nil.
func literalRow(root tree.Rel) *vector.Batch {
	project, ok := root.(*tree.Project)
	if !ok || !tree.IsOneRow(project.In) {
		return nil
	}
	row := &vector.Batch{Len: 1}
	for _, item := range project.Items {
		literal, ok := item.Expr.(*tree.Const)
		if !ok {
			return nil
		}
		row.Columns = append(row.Columns, literal.Vector)
	}
	return row
}

// streams reports whether a stage's rows are the answer as they are, so that nothing need hold them.
func (r *run) streams(stage *split.Stage) bool {
	if r.mode == split.Always && r.remoteRows() > 0 {
		return false
	}
	read, ok := r.plan.Root.(*tree.Read)
	return ok && !r.dry && read.Source == stage.Shared && stage.Kind == split.Rows && slices.Equal(read.Indexes, tree.Indexes(len(stage.Rel.Outputs())))
}

func (r *run) computeOnce(step *tree.Shared, report *explain.Step) error {
	statement, err := r.whole(step.Rel, report)
	if err != nil || r.dry {
		return err
	}
	result := r.newGathered(step, nil)
	result.Types, err = r.instance.Each(r.ctx, statement, func(batch *vector.Batch) error {
		return result.Add(r.ctx, 0, batch.Clone())
	})
	return err
}

// whole prunes a relation that runs as one statement.
func (r *run) whole(rel tree.Rel, report *explain.Step) (engine.Statement, error) {
	pruned, err := r.pruner.Prune(rel, &report.Files)
	if err != nil {
		return engine.Statement{}, err
	}
	report.Files.Scanned = report.Files.Total - report.Files.Pruned
	statement := r.statementFor(pruned)
	if r.explains {
		report.SQL = statement.SQL
		r.outline(pruned, report)
	}
	return statement, nil
}

func (r *run) snapshot(table *catalog.Table) *catalog.Snapshot { return r.tables.of[table] }

// newGathered starts a step's result. stage is nil if the step is not one.
func (r *run) newGathered(step *tree.Shared, stage *split.Stage) *gather.Result {
	r.results[step] = gather.New(r.instance, r.gatherLimit(), stage)
	r.cleanups = append(r.cleanups, r.results[step].Close)
	return r.results[step]
}

// Collect implements skip.Run.
func (r *run) Collect(query tree.Rel, lent map[*tree.Shared]*vector.Batch) (*vector.Batch, error) {
	for source, rows := range lent {
		loan := duck.Lend(rows.Types(), rows)
		defer loan.End()
		r.relations[source] = loan.SQL()
		defer delete(r.relations, source)
	}
	return r.instance.Collect(r.ctx, engine.Statement{SQL: r.statementFor(query).SQL, Small: true})
}

// StepRows implements skip.Run.
func (r *run) StepRows(step *tree.Shared) (rows int64, computed bool) {
	if result := r.results[step]; result != nil {
		return result.Rows(), true
	}
	return 0, false
}

func (r *run) blame(cause error) error { return r.reader.Cold.Blame(r.ctx, r.engine, cause) }

func (r *run) close() {
	for _, cleanup := range slices.Backward(r.cleanups) {
		cleanup()
	}
	r.cleanups = nil
}
