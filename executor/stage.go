package executor

import (
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"splitql-proxy/catalog"
	"splitql-proxy/executor/engine"
	"splitql-proxy/executor/explain"
	"splitql-proxy/executor/gather"
	"splitql-proxy/executor/partials"
	"splitql-proxy/executor/reading"
	"splitql-proxy/executor/skip"
	"splitql-proxy/internal/duck"
	"splitql-proxy/internal/guard"
	"splitql-proxy/internal/vector"
	"splitql-proxy/planner/aggregate"
	"splitql-proxy/planner/prune"
	"splitql-proxy/planner/split"
	"splitql-proxy/planner/tree"
)

// stageRun computes one stage. Each piece's share is skipped, known, remembered or, last, scanned.
type stageRun struct {
	*run
	stage  *split.Stage
	report *explain.Step

	// rel is the stage's relation with its other scans pruned.
	rel    tree.Rel
	driver *tree.Scan
	snap   *catalog.Snapshot
	others explain.Files
	// missing holds the pieces whose share is still to be found.
	missing []skip.Candidate
	// firsts holds, for a top-k, the first value that each piece can have.
	firsts *vector.Vector
	// knownKeys holds the values of group keys for the pieces in which they are constant.
	knownKeys []knownKey
	out       *gather.Result
	memo      *memo
}

func (r *run) newStageRun(stage *split.Stage, report *explain.Step) *stageRun {
	report.Kind = string(stage.Kind)
	return &stageRun{run: r, stage: stage, report: report}
}

// prune fills in the pieces of the driver and of the other scans.
func (s *stageRun) prune() (err error) {
	driver := split.Driver(s.stage.Rel)
	s.snap = s.snapshot(driver.Table)
	var key *tree.SortKey
	if sort, ok := s.stage.Rel.(*tree.Sort); ok && s.stage.Kind == split.TopK && len(sort.Keys) > 0 {
		key = &tree.SortKey{Expr: split.OverDriver(sort, sort.Keys[0].Expr), Descending: sort.Keys[0].Descending, NullsFirst: sort.Keys[0].NullsFirst}
	}
	if s.missing, s.firsts, err = s.pruner.Candidates(driver, prune.Links(s.stage.Rel)[driver], key); err != nil {
		return err
	}
	if s.rel, err = s.pruner.Prune(s.stage.Rel, &s.others); err != nil {
		return err
	}
	s.driver = split.Driver(s.rel)
	s.report.Table = s.snap.Table.Schema + "." + s.snap.Table.Name
	s.report.Files = explain.Files{Total: len(s.snap.Pieces), Pruned: len(s.snap.Pieces) - len(s.missing)}
	if s.explains {
		s.describe()
	}
	return nil
}

// statements returns the fragments of a stage whose rows are streamed.
func (s *stageRun) statements() ([]engine.Statement, error) {
	if err := s.prune(); err != nil {
		return nil, err
	}
	defer s.countOthers()
	s.report.Streamed = true
	tasks, err := s.allTasks()
	return s.overlapped(tasks, 1), err
}

func (s *stageRun) compute() error {
	if err := s.prune(); err != nil {
		return err
	}
	defer s.countOthers()
	if s.dry {
		if known, ok := s.profiles.Get(s.profileKey()); ok && known.declined && s.mode == split.Auto {
			return &declinedError{s.stage.Origin}
		}
		tasks, err := s.allTasks()
		s.fragments(tasks)
		return err
	}
	s.out = s.newGathered(s.stage.Shared, s.stage)
	agg, _ := s.rel.(*tree.Aggregate)
	countable := s.stage.Kind == split.Partials && s.stage.Whole == nil && agg.In == tree.Rel(s.driver) && aggregate.FromStatistics(agg)
	if countable {
		if err := s.know(agg, true); err != nil {
			return err
		}
	}
	if tasks, err := s.rangeTasks(); err != nil {
		return err
	} else if tasks != nil {
		return s.scan(tasks)
	}
	release, err := s.recall()
	if err != nil {
		return err
	}
	defer release()
	switch {
	case s.stage.Kind == split.TopK && s.stage.Whole == nil:
		err = s.scanBestFirst()
	case s.stage.Kind == split.Rows || s.stage.Whole != nil:
		err = s.scan(s.tasks(s.missing))
	default:
		err = s.scanGroups(!countable)
	}
	if err != nil {
		return err
	}
	if len(s.out.Batches()) == 0 && s.out.Types == nil && s.results[s.stage.Shared] != nil {
		// With no piece to read, only a fragment over none tells the types.
		s.fuse([]*task{{}})
	}
	return s.remember()
}

// countOthers adds the files of the tables that fragments join to the driver.
func (s *stageRun) countOthers() {
	left := s.others.Total - s.others.Pruned
	switch files := s.report.Files; {
	case files.Scanned > 0:
		s.others.Scanned = left
	case files.Cached > 0:
		s.others.Cached = left
	default:
		s.others.Pruned += left
	}
	s.report.Files.Add(s.others)
}

// fuses reports whether tasks had best be part of the last statement, with nothing held in between.
func (s *stageRun) fuses(tasks []*task) bool {
	reads := func(r tree.Rel) int {
		return len(slices.DeleteFunc(tree.Find[*tree.Read](r), func(read *tree.Read) bool { return read.Source != s.stage.Shared }))
	}
	return s.mode == split.Auto && s.session.Fragments == 0 && s.memo == nil && len(tasks) <= 2 && !s.explains && !s.sendsTasks(tasks) &&
		reads(s.plan.Root) == 1 && !slices.ContainsFunc(tree.Sources(s.plan.Root), func(other *tree.Shared) bool { return reads(other.Rel) > 0 })
}

// fuse makes the stage a subquery of those that read it.
func (s *stageRun) fuse(tasks []*task) {
	first := len(s.reader.Cold)
	parts := tree.Each(s.fragments(tasks), func(statement engine.Statement) string { return "(" + statement.SQL + ")" })
	if batches := s.out.Batches(); len(batches) > 0 {
		loan := duck.Lend(batches[0].Types(), batches...)
		s.cleanups = append(s.cleanups, loan.End)
		parts = append(parts, "(FROM "+loan.SQL()+")")
	}
	delete(s.results, s.stage.Shared)
	s.relations[s.stage.Shared] = "(" + strings.Join(parts, " UNION ALL ") + ")"
	s.fused[s.stage.Shared] = s.reader.Cold[first:]
}

func (s *stageRun) fragments(tasks []*task) []engine.Statement { return tree.Each(tasks, s.fragment) }

// fragment prints a task, and counts its pieces as scanned.
func (s *stageRun) fragment(t *task) engine.Statement {
	statement := s.statementFor(s.relationOf(t))
	s.note(t, statement.SQL)
	return statement
}

func (s *stageRun) relationOf(t *task) tree.Rel {
	variant := split.Variant{Pieces: skip.Pieces(t.parts), Where: skip.NeedsOf(t.parts).Of(s.driver.Where), PerPiece: t.perPiece, Keys: s.keysOf(t.parts)}
	rel := s.rel
	if t.within != nil {
		rel = t.within.restrict(rel)
	}
	return s.align(split.Fragment(rel, variant), t.parts)
}

// note adds a task to the report.
func (s *stageRun) note(t *task, sql string) {
	s.report.Files.Scanned += t.files()
	if s.explains && !t.trial && (len(t.parts) > 0 || s.dry) {
		t.reported = len(s.report.Fragments)
		s.report.Fragments = append(s.report.Fragments, explain.Fragment{Pieces: skip.Pieces(t.parts), SQL: sql})
	}
}

// overlapped is fragments for tasks that run so many at a time, while the next ones' objects are fetched.
func (s *stageRun) overlapped(tasks []*task, atOnce int) []engine.Statement {
	statements := s.fragments(tasks)
	if s.snap.FetchBytes > 0 {
		s.cleanups = append(s.cleanups, reading.FetchAhead(s.ctx, statements, atOnce))
	}
	return statements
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

// scan runs tasks side by side, and gathers their rows.
func (s *stageRun) scan(tasks []*task) error {
	s.session.Progress.add(len(tasks), 0)
	scan := s.scanHere
	if s.sendsTasks(tasks) {
		scan = s.scanOnWorkers
	}
	if err := scan(tasks); err != nil {
		return err
	}
	for _, t := range tasks {
		if t.types != nil {
			s.out.Types = t.types
		}
	}
	if s.memo != nil {
		s.memo.fresh = append(s.memo.fresh, s.entriesOf(tasks)...)
	}
	return nil
}

// entriesOf turns what tasks have kept into cache entries. A piece that was cut has its parts in several tasks.
func (s *stageRun) entriesOf(tasks []*task) []*partials.Entry {
	var entries []*partials.Entry
	cut := map[uint64]*partials.Entry{}
	for _, t := range tasks {
		for i, rows := range t.kept {
			parts := t.shareOf(i)
			key, identified := s.memo.keys[parts[0].Needs]
			if !identified || t.trial {
				continue
			}
			entry := &partials.Entry{Key: key, Rows: rows, Cost: skip.Rows(parts)}
			entry.Pieces = skip.IDs(parts)
			if !parts[0].Piece.Partial {
				entries = append(entries, entry)
				continue
			}
			whole := cut[entry.Pieces[0]]
			if whole == nil {
				whole, cut[entry.Pieces[0]] = entry, entry
				whole.Rows = rows.Clone()
			} else {
				whole.Rows.AppendRows(rows, 0, rows.Len)
				whole.Cost += entry.Cost
			}
			if whole.Cost == s.snap.Pieces[parts[0].Index].Rows {
				entries = append(entries, whole)
			}
		}
	}
	return entries
}
