package executor

import (
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"splitql-proxy/executor/cache"
	"splitql-proxy/executor/engine"
	"splitql-proxy/executor/explain"
	"splitql-proxy/executor/gather"
	"splitql-proxy/executor/reading"
	"splitql-proxy/internal/duck"
	"splitql-proxy/internal/guard"
	"splitql-proxy/internal/vector"
	"splitql-proxy/planner/physical"
	"splitql-proxy/planner/prune"
	"splitql-proxy/planner/reuse"
	"splitql-proxy/planner/split"
	"splitql-proxy/planner/tree"
)

// stageRun carries out the plan of one stage.
type stageRun struct {
	*run
	*assessment
	stage  *split.Stage
	report *explain.Step
	// rel is the stage's relation with its other scans pruned, and others counts their files.
	rel    tree.Rel
	others explain.Files
	// out is nil if the rows are only for the cache.
	out *gather.Result
}

func (r *run) newStageRun(stage *split.Stage, report *explain.Step) (*stageRun, error) {
	a, err := r.assess(stage)
	if err != nil {
		return nil, err
	}
	return r.runOf(a, report)
}

func (r *run) runOf(a *assessment, report *explain.Step) (_ *stageRun, err error) {
	stage := a.facts.Stage
	s := &stageRun{run: r, assessment: a, stage: stage, report: report}
	if s.rel, err = r.pruner.Prune(stage.Rel, &s.others); err != nil {
		return nil, err
	}
	snapshot := s.facts.Snapshot
	report.Kind, report.Table = string(stage.Kind), snapshot.Table.Schema+"."+snapshot.Table.Name
	report.Files = explain.Files{Total: len(snapshot.Pieces), Pruned: len(snapshot.Pieces) - len(s.left)}
	return s, nil
}

// statements returns the fragments of a stage whose rows are streamed.
func (s *stageRun) statements() ([]engine.Statement, error) {
	defer s.countFiles()
	tasks, err := s.tasks()
	return s.overlapped(tasks, 1), err
}

// rehearse fills in the report of a stage that is not run.
func (s *stageRun) rehearse() error {
	defer s.countFiles()
	tasks, err := s.tasks()
	for _, wave := range s.plan.Waves {
		tasks = append(tasks, newTasks(s.planner.Tasks(s.facts, wave))...)
	}
	if len(tasks) == 0 && s.planner.Portable {
		tasks = []*task{{}}
	}
	s.fragments(tasks)
	return err
}

func (s *stageRun) compute() error {
	release, err := s.claim()
	if err != nil {
		return err
	}
	defer release()
	defer s.countFiles()
	s.out = s.newGathered(s.stage.Shared, s.stage)
	if err := s.takeSupplied(); err != nil {
		return err
	}
	tasks, err := s.tasks()
	switch plan, first := s.plan, len(s.reader.Cold); {
	case err != nil:
	case plan.Inline && !s.out.Spilled():
		s.inline(slices.Concat(s.derivedStatements(reuse.Later), s.fragments(tasks)), first)
		return nil
	case len(s.derived) > 0:
		if err = s.gatherDerived(); err == nil {
			err = s.scanAndKeep(tasks)
		}
	case plan.Waves != nil:
		err = s.scanBestFirst(plan.Waves)
	default:
		err = s.scanAndKeep(tasks)
	}
	if err == nil && len(s.out.Batches()) == 0 && s.out.Types == nil {
		// With no piece to read, only a fragment over none tells the types.
		first := len(s.reader.Cold)
		s.inline(s.fragments([]*task{{}}), first)
	}
	return err
}

// takeSupplied gathers the partials that statistics and the cache have given.
func (s *stageRun) takeSupplied() error {
	if len(s.facts.Known) > 0 {
		if err := s.out.Add(s.ctx, 0, s.known); err != nil {
			return err
		}
	}
	s.countHits()
	for _, entry := range s.recalled {
		if err := s.out.Add(s.ctx, 0, entry.Select(s.signature.Columns).Unpack()); err != nil {
			return err
		}
	}
	return nil
}

// countHits shares out the time that the cache has saved, by the pieces that each summary has supplied.
func (s *stageRun) countHits() {
	own := len(s.facts.Cached)
	hit := func(id reuse.Hash, pieces int, entries []*cache.Entry) {
		s.cache.Summaries.Hit(entries...)
		s.cache.Definitions.Hit(s.signature.Source, id, time.Duration(s.plan.Saved*float64(pieces)/float64(len(s.facts.Cached))))
	}
	for _, d := range s.derived {
		hit(d.summary.ID, len(d.covered), d.entries)
		own -= len(d.covered)
	}
	if len(s.recalled) > 0 {
		hit(s.signature.ID(s.common), own, s.recalled)
	}
}

func (s *stageRun) derivedStatements(merging reuse.Merging) []engine.Statement {
	return tree.Each(s.derived, func(d *derived) engine.Statement { return s.derivedStatement(d.selection.Rest, d.rows, merging) })
}

func (s *stageRun) derivedRows() (rows int64) {
	for _, d := range s.derived {
		rows += countRows(d.rows)
	}
	return rows
}

func (s *stageRun) gatherDerived() (err error) {
	for _, statement := range s.derivedStatements(reuse.Together) {
		s.out.Types, err = s.instance.Each(s.ctx, statement, func(batch *vector.Batch) error { return s.out.Add(s.ctx, 0, batch.Clone()) })
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *stageRun) tasks() (tasks []*task, err error) {
	if tasks = newTasks(s.plan.Tasks); s.plan.Ranges > 0 {
		tasks, err = s.rangeTasks(s.plan.Ranges)
	}
	for _, d := range s.derived {
		if d.remainder != nil {
			tasks = append(tasks, d.remainder)
		}
	}
	return tasks, err
}

// countFiles adds the pieces that were not scanned, and the files of the tables that fragments join to the driver.
func (s *stageRun) countFiles() {
	files := &s.report.Files
	files.FromStatistics, files.Cached = len(s.facts.Known), files.Cached+len(s.facts.Cached)-len(s.facts.Remainders)
	switch left := s.others.Total - s.others.Pruned; {
	case files.Scanned > 0:
		s.others.Scanned = left
	case files.Cached > 0:
		s.others.Cached = left
	default:
		s.others.Pruned += left
	}
	files.Add(s.others)
}

// inline makes the stage a subquery of those that read it. The statements' reads start at the given place among the run's.
func (s *stageRun) inline(statements []engine.Statement, first int) {
	parts := tree.Each(statements, func(statement engine.Statement) string { return "(" + statement.SQL + ")" })
	if batches := s.out.Batches(); len(batches) > 0 {
		loan := duck.Lend(batches[0].Types(), batches...)
		s.cleanups = append(s.cleanups, loan.End)
		parts = append(parts, "(FROM "+loan.SQL()+")")
	}
	s.report.Rows = s.out.Rows()
	delete(s.results, s.stage.Shared)
	s.relations[s.stage.Shared] = "(" + strings.Join(parts, " UNION ALL ") + ")"
	s.inlined[s.stage.Shared] = inlined{slices.Clone(s.reader.Cold[first:]), s.out.Rows() + prune.Rows(s.facts.Missing) + s.derivedRows()}
}

// inlined is what a stage that is a subquery reads.
type inlined struct {
	reads reading.Set
	rows  int64
}

func (s *stageRun) fragments(tasks []*task) []engine.Statement { return tree.Each(tasks, s.fragment) }

// fragment prints a task, and counts its pieces as scanned.
func (s *stageRun) fragment(t *task) engine.Statement {
	statement := s.statementFor(s.relationOf(t))
	s.note(t, statement.SQL)
	return statement
}

func (s *stageRun) relationOf(t *task) tree.Rel {
	variant := split.Variant{Pieces: prune.Pieces(t.Parts), Where: prune.NeedsOf(t.Parts).Of(split.Driver(s.rel).Where), PerPiece: t.PerPiece}
	if t.only != nil {
		variant.Where = append(variant.Where, t.only)
	}
	if t.KnownKeys {
		variant.Keys = s.keysOf(t.Parts)
	}
	rel := s.rel
	if t.within != nil {
		rel = t.within.restrict(rel)
	}
	return physical.Align(split.Fragment(rel, variant), t.Parts, s.snapshot)
}

// note adds a task to the report.
func (s *stageRun) note(t *task, sql string) {
	s.report.Files.Scanned += t.files()
	if s.explains && (len(t.Parts) > 0 || s.planner.Portable) {
		t.reported = len(s.report.Fragments)
		s.report.Fragments = append(s.report.Fragments, explain.Fragment{Pieces: prune.Pieces(t.Parts), SQL: sql})
	}
}

// overlapped is fragments for tasks that run so many at a time, while the next ones' objects are fetched.
func (s *stageRun) overlapped(tasks []*task, atOnce int) []engine.Statement {
	statements := s.fragments(tasks)
	if s.facts.Snapshot.FetchBytes > 0 {
		s.cleanups = append(s.cleanups, reading.FetchAhead(s.ctx, statements, atOnce))
	}
	return statements
}

func (s *stageRun) scanAndKeep(tasks []*task) error {
	err := s.scan(tasks)
	if err == nil {
		_, err = s.keep(tasks)
	}
	if err != nil {
		s.salvage(tasks)
	}
	return err
}

// scan runs tasks side by side, and gathers their rows.
func (s *stageRun) scan(tasks []*task) error {
	s.session.Progress.add(len(tasks), 0)
	scan := s.scanHere
	if s.planner.Sends(s.facts, slices.Concat(tree.Each(tasks, func(t *task) []prune.Candidate { return t.Parts })...)) {
		scan = s.scanOnWorkers
	}
	if err := scan(tasks); err != nil {
		return err
	}
	for _, t := range tasks {
		if s.out != nil && t.types != nil {
			s.out.Types = t.types
		}
	}
	return nil
}

func (s *stageRun) scanHere(tasks []*task) error {
	group, ctx := errgroup.WithContext(s.ctx)
	group.SetLimit(s.options.Threads)
	for i, statement := range s.overlapped(tasks, s.options.Threads) {
		group.Go(func() error {
			return guard.Run(func() error { return s.runTask(ctx, tasks[i], s.here(ctx, statement), s.out.Add) })
		})
	}
	return group.Wait()
}
