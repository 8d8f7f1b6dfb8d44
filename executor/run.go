package executor

import (
	"context"
	"slices"
	"strconv"
	"time"

	"splitql-proxy/catalog"
	"splitql-proxy/executor/engine"
	"splitql-proxy/executor/explain"
	"splitql-proxy/executor/hot"
	"splitql-proxy/internal/duck"
	"splitql-proxy/internal/vector"
	"splitql-proxy/planner/bind"
	"splitql-proxy/planner/remote"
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
	// columns is nil if the session does without hot columns.
	columns *hot.Reader
	plan    *split.Plan
	report  *explain.Report

	// relations holds what to put in FROM for each step so far, and results their rows.
	relations map[*tree.Shared]string
	results   map[*tree.Shared]*gathered
	// memory holds the loans of tables that have no files.
	memory map[*catalog.Table]*duck.Loan
	// pulls holds the steps that read other databases. relay is set if the answer needs no statement.
	pulls remote.Fetches
	relay func() (*vector.Batch, error)
	// read holds the pieces that statements have been given, to be checked for changes.
	read []piecesOf
	// fused holds the steps that are subqueries of the statements that read them.
	fused    []fusedStep
	cleanups []func()
}

type piecesOf struct {
	snapshot *catalog.Snapshot
	pieces   []*catalog.Piece
	columns  []int
}

func rowsOf(pieces []*catalog.Piece) (rows int64) {
	for _, piece := range pieces {
		rows += piece.Rows
	}
	return rows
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
	if started.first != nil && r.filesChanged() {
		return nil, errFilesChanged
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
	r.plan = split.Split(rewrite.NarrowSums(r.sift(root), r.snapshot), split.Options{
		Mode: r.mode, Remember: r.session.remembers(), RemoteRows: r.remoteRows(), Snapshot: r.snapshot, Declined: r.declined,
	})
	if r.failed {
		r.plan.Reason = splitFailed
	}
	r.report.Reason, r.report.PlanningTime = string(r.plan.Reason), time.Since(started)

	if r.session.keepsColumns() && !r.dry {
		r.columns = r.hot.Open(r.instance)
		r.cleanups = append(r.cleanups, r.columns.Close)
	}
	r.relations, r.results, r.memory = map[*tree.Shared]string{}, map[*tree.Shared]*gathered{}, map[*catalog.Table]*duck.Loan{}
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
	if !r.explains && rewrite.Empty(r.plan.Root, r.hasNoRows) {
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
		} else if s := r.newStageRun(stage, report); r.streams(stage) {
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
			if r.relations[step], err = result.relation(); err != nil {
				return nil, err
			}
			report.Rows = result.rows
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
	result.types, err = r.instance.Each(r.ctx, statement, func(batch *vector.Batch) error {
		return result.add(r.ctx, 0, batch.Clone())
	})
	return err
}

// whole prunes a relation that runs as one statement.
func (r *run) whole(rel tree.Rel, report *explain.Step) (engine.Statement, error) {
	pruned, err := r.prune(rel, &report.Files)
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

// filesChanged reports whether any piece that was read is no longer as its snapshot saw it.
func (r *run) filesChanged() bool {
	return slices.ContainsFunc(r.read, func(p piecesOf) bool { return p.snapshot.Changed != nil && p.snapshot.Changed(p.pieces) })
}

func (r *run) close() {
	for _, cleanup := range slices.Backward(r.cleanups) {
		cleanup()
	}
	r.cleanups = nil
}
