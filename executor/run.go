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
	"splitql-proxy/executor/scan"
	"splitql-proxy/internal/duck"
	"splitql-proxy/internal/vector"
	"splitql-proxy/planner/bind"
	"splitql-proxy/planner/print"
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
	// pulls holds the steps that read other databases. relay is set if the rows of one are the answer.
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

// statementFor prints a pruned relation, and notes the pieces that it reads.
func (r *run) statementFor(rel tree.Rel) engine.Statement {
	var statement engine.Statement
	first := len(r.read)
	for _, read := range tree.Find[*tree.Read](rel) {
		if result := r.results[read.Source]; result != nil {
			statement.Rows += result.rows
		}
	}
	statement.SQL = print.Query(rel, print.Sources{Computed: r.relations, Scan: func(s *tree.Scan) string {
		if loan := r.memory[s.Table]; loan != nil {
			return selectFrom(loan.SQL(), s.Indexes)
		}
		statement.Rows += rowsOf(s.Pieces)
		return r.relation(r.scanRequest(s), !copiesOut(rel))
	}})
	statement.Fetch = r.fetcher(rel, r.read[first:])
	statement.Small = r.mostRows(rel) <= smallResult
	return statement
}

func (r *run) scanRequest(s *tree.Scan) scan.Request {
	request := scan.Request{Snapshot: r.snapshot(s.Table), Pieces: s.Pieces, Columns: s.Indexes}
	if request.Ordinal = slices.Contains(s.Indexes, tree.PieceIndex); request.Ordinal {
		request.Columns = s.Indexes[:len(s.Indexes)-1]
	}
	return request
}

// relation returns the SELECT that reads pieces, from memory where they are hot. With counts, this use can make them so.
func (r *run) relation(request scan.Request, counts bool) (sql string) {
	cold := request.Pieces
	if r.columns != nil {
		sql, cold = r.columns.Relation(request, counts)
	} else {
		sql = scan.Relation(request)
	}
	r.read, r.report.HotFiles = append(r.read, piecesOf{request.Snapshot, cold, request.Columns}), r.report.HotFiles+len(request.Pieces)-len(cold)
	return sql
}

// copiesOut reports whether a relation returns every row that it reads. Sending them then takes
// longer than decoding, and an export should not fill the cache.
func copiesOut(rel tree.Rel) bool {
	switch rel := rel.(type) {
	case *tree.Scan:
		return len(rel.Where) == 0
	case *tree.Project:
		return copiesOut(rel.In)
	case *tree.SetOp:
		return slices.ContainsFunc(rel.Inputs, copiesOut)
	}
	return false
}

// smallResult is the most rows of a result that is not worth streaming.
const smallResult = 100_000

// mostRows bounds the rows of a pruned relation, where that is easy. A piece's raw rows can be of any width.
func (r *run) mostRows(rel tree.Rel) int64 {
	switch rel := rel.(type) {
	case *tree.Read:
		if result := r.results[rel.Source]; result != nil && result.bytes < smallResult {
			return result.rows
		}
	case *tree.Values:
		return int64(len(rel.Rows))
	case *tree.Scan:
		if r.memory[rel.Table] != nil {
			return r.snapshot(rel.Table).Rows
		}
	case *tree.Join, *tree.OuterJoin:
		// An outer join can add a row for each of either side's.
		rows := int64(1)
		for _, in := range tree.Inputs(rel) {
			rows = min(smallResult+1, rows*(r.mostRows(in)+1))
		}
		return rows
	case *tree.Aggregate:
		if len(rel.Keys) == 0 && rel.Sets == nil {
			return 1
		}
		if scan, ok := rel.In.(*tree.Scan); ok && rel.Sets == nil && r.memory[scan.Table] == nil {
			return rowsOf(scan.Pieces)
		}
		return min(smallResult+1, r.mostRows(rel.In)*int64(max(1, len(rel.Sets))))
	case *tree.Project, *tree.Filter, *tree.Sort, *tree.Window, *tree.DistinctOn:
		return r.mostRows(tree.Inputs(rel)[0])
	}
	return smallResult + 1
}

func selectFrom(loan string, indexes []int) string {
	list := ""
	for _, index := range indexes {
		list += "c" + strconv.Itoa(index) + ", "
	}
	return "SELECT " + list + "true FROM " + loan
}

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
