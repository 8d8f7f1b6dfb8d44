package executor

import (
	"context"
	"errors"
	"slices"
	"time"

	"splitql-proxy/executor/cache"
	"splitql-proxy/executor/engine"
	"splitql-proxy/executor/explain"
	"splitql-proxy/executor/gather"
	"splitql-proxy/internal/vector"
	"splitql-proxy/planner"
	"splitql-proxy/planner/physical"
	"splitql-proxy/planner/prune"
	"splitql-proxy/planner/reuse"
	"splitql-proxy/planner/split"
	"splitql-proxy/planner/tree"
)

var (
	errNotWorthBuilding = errors.New("its partials would save too little")
	errNoRoom           = errors.New("its partials do not fit")
)

// inBackground returns a job for the builder. After the query has gone, it gives work a run on the same snapshots and settings.
func (r *run) inBackground(work func(b *run, edges bool) error) func(ctx context.Context, edges bool) error {
	settings, cached, seed := r.session.Settings, r.session.Cache, r.session.CostSeed
	e, tables := r.Executor, &snapshots{of: r.tables.of}
	return func(ctx context.Context, edges bool) error {
		session := &Session{Session: *planner.NewSession(time.Time{}), Cache: cached, CostSeed: seed}
		session.Settings = settings
		ctx, job := e.engine.NewJob(ctx)
		defer job.End()
		defer job.Work()()
		b := e.newRun(ctx, &request{session: session, mode: split.Auto, builds: true}, tables)
		defer b.close()
		err := b.open()
		if err == nil {
			err = work(b, edges)
		}
		b.noteFault(err)
		return err
	}
}

// noteFault logs a build's error if it is a fault of ours. Others, such as a row that fails, only leave the summary unbuilt.
func (r *run) noteFault(err error) {
	if engine.RejectedSQL(engine.ClientError(err)) || errors.Is(err, engine.ErrTypes) {
		r.options.Logger.Warn("split plan failed while building a summary", "error", err)
	}
}

// build makes the summaries of one of a query's stages. It plans the query again, and runs only the steps that the stage reads.
func (r *run) build(root tree.Rel, family reuse.Hash, edges bool) error {
	var target *split.Stage
	options := r.splitOptions()
	options.Choose = func(stage *split.Stage) split.Reason {
		reason := r.choose(stage)
		if a := r.assessed[stage]; target == nil && a != nil && a.family == family {
			target, reason = stage, ""
		}
		return reason
	}
	r.logical = split.Split(root, options)
	if r.failure != nil {
		return r.failure
	}
	if target == nil || r.logical.Stages[target.Shared] == nil {
		return errNotWorthBuilding
	}
	for _, step := range tree.Sources(target.Rel) {
		if err := r.computeStep(step, &explain.Step{}); err != nil {
			return err
		}
	}
	s, err := r.newStageRun(target, &explain.Step{})
	if err != nil {
		return err
	}
	return s.buildSummaries(edges)
}

// buildSummaries builds the tree over the pieces that need the same conjuncts and, with edges, one partial for each other kind.
func (s *stageRun) buildSummaries(edges bool) error {
	if s.signature == nil {
		return errNotWorthBuilding
	}
	known := map[int]bool{}
	for _, c := range s.facts.Known {
		known[c.Index] = true
	}
	pieces := slices.DeleteFunc(slices.Clone(s.left), func(c prune.Candidate) bool { return known[c.Index] })
	if inner := s.inner(pieces); len(inner) > 0 {
		if err := s.buildTree(inner); err != nil {
			return err
		}
	}
	for _, alike := range prune.ByNeeds(pieces) {
		if _, lacking := s.lookUp(alike[0].Needs, alike); edges && len(lacking) > 0 && alike[0].Needs != s.common {
			if err := s.summarize(physical.Task{Parts: lacking}); err != nil {
				return err
			}
		}
	}
	return nil
}

// probe counts the groups of a sample, unless that has been done.
func (s *stageRun) probe() error {
	if probe, needed := s.planner.Probe(s.facts); needed {
		if err := s.summarize(probe); !errors.Is(err, errNoRoom) {
			return err
		}
	}
	return nil
}

func (s *stageRun) buildTree(pieces []prune.Candidate) error {
	f := s.facts
	*f = physical.Stage{Stage: s.stage, Snapshot: f.Snapshot, Missing: pieces, Sendable: f.Sendable, General: f.General, Feedback: f.Feedback}
	if err := s.probe(); err != nil {
		return err
	}
	// What each statement finds of the number of groups can change the plan.
	var build *physical.Build
	var lacking [][]prune.Candidate
	for {
		planned := s.planner.Build(s.facts)
		if planned == nil {
			return errNotWorthBuilding
		}
		if build == nil || planned.Level > build.Level {
			build = planned
			s.define()
			var err error
			if lacking, err = s.leavesToScan(build, pieces); err != nil {
				return err
			}
		}
		if len(lacking) == 0 {
			break
		}
		tasks, done := build.Next(lacking)
		if err := s.summarize(tasks...); err != nil {
			return err
		}
		lacking = lacking[:len(lacking)-done]
	}
	for level := build.Level; level <= physical.TopLevel(pieces); level++ {
		if err := s.mergeRuns(build, physical.Runs(pieces, level)); err != nil {
			return err
		}
	}
	return nil
}

// define lists the stage's summary as one that others may be derived from.
func (s *stageRun) define() {
	if definition := s.signature.Definition(s.common.Has); definition != nil {
		s.cache.Definitions.Add(definition, s.signature.Data)
		s.defined = true
	}
}

// leavesToScan derives what it can of a build's shortest runs, and returns what each still lacks.
func (s *stageRun) leavesToScan(build *physical.Build, pieces []prune.Candidate) ([][]prune.Candidate, error) {
	lacking := s.lacking(physical.Runs(pieces, build.Level))
	some, err := s.deriveRuns(build, lacking)
	if some {
		lacking = s.lacking(physical.Runs(pieces, build.Level))
	}
	return lacking, err
}

// lacking lists, for each run that the cache does not cover, the pieces that it lacks.
func (s *stageRun) lacking(runs [][]prune.Candidate) (lacking [][]prune.Candidate) {
	for _, run := range runs {
		if _, pieces := s.lookUp(s.common, run); len(pieces) > 0 {
			lacking = append(lacking, pieces)
		}
	}
	return lacking
}

// summarize runs tasks for the cache alone.
func (s *stageRun) summarize(planned ...physical.Task) error {
	tasks := newTasks(planned)
	s.reader.Cold = nil // or each check for changed files would go through those of all earlier tasks
	if err := s.scan(tasks); err != nil {
		return err
	}
	all, err := s.keep(tasks)
	if err == nil && !all {
		return errNoRoom
	}
	return err
}

// mergeRuns gives each run that has several entries one of its own, where that is worth it. Those entries stay too.
func (s *stageRun) mergeRuns(build *physical.Build, runs [][]prune.Candidate) error {
	var due []coveredRun
	for _, run := range runs {
		found, lacking := s.lookUp(s.common, run)
		var rows int64
		for _, entry := range found {
			rows += int64(entry.Rows.Len())
		}
		if len(found) > 1 && len(lacking) == 0 && build.Merges(run, rows) {
			due = append(due, coveredRun{run, tree.Each(found, func(e *cache.Entry) *vector.Packed { return e.Select(s.signature.Columns) })})
		}
	}
	return s.keepEach(build, due, func(numbered []*vector.Packed) (*vector.Batch, error) {
		return gather.Merge(s.ctx, s.instance, s.stage, numbered, true)
	})
}
