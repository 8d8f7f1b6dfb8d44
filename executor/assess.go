package executor

import (
	"cmp"
	"slices"

	"splitql-proxy/planner/aggregate"
	"splitql-proxy/planner/physical"
	"splitql-proxy/planner/prune"
	"splitql-proxy/planner/reuse"
	"splitql-proxy/planner/split"
	"splitql-proxy/planner/tree"
)

// assessment is the facts about a stage's pieces, and the plan that follows from them.
type assessment struct {
	run    *run
	facts  *physical.Stage
	plan   *physical.Plan
	driver *tree.Scan
	links  []prune.Link
	// left holds the pieces that pruning has left, and common is what most of them need.
	left   []prune.Candidate
	common prune.Needs

	statistics
	summaries
}

// choose implements split.Options.Choose.
func (r *run) choose(stage *split.Stage) split.Reason {
	a, err := r.assess(stage)
	if err != nil {
		r.failure = err
		return splitFailed
	}
	return a.plan.Reason
}

// assess gathers the facts and has a plan made, unless that has been done with all that can be known.
func (r *run) assess(stage *split.Stage) (*assessment, error) {
	if a := r.assessed[stage]; a != nil && !a.facts.Provisional {
		return a, nil
	}
	a, err := r.survey(stage)
	if err != nil {
		return nil, err
	}
	// Statistics are asked first where they may answer whole pieces, and otherwise only about those that are not cached.
	agg, _ := stage.Rel.(*tree.Aggregate)
	countable := stage.Kind == split.Partials && stage.Whole == nil && agg.In == tree.Rel(a.driver) && aggregate.FromStatistics(agg)
	if countable {
		err = a.askStatistics(agg, true)
	}
	a.recall()
	if stage.Whole == nil && stage.Kind == split.Partials {
		err = cmp.Or(err, a.derive())
	}
	switch err = cmp.Or(err, a.lookUpValues()); {
	case err != nil, stage.Whole != nil:
	case stage.Kind == split.Partials && !countable:
		err = a.askStatistics(agg, false)
	case stage.Kind == split.TopK:
		err = a.askFirsts(stage.Rel.(*tree.Sort))
	}
	if err != nil {
		return nil, err
	}
	a.plan = r.planner.Plan(a.facts)
	r.assessed[stage] = a
	return a, nil
}

// survey prunes a stage's driver, and finds what the stage is to the cache.
func (r *run) survey(stage *split.Stage) (_ *assessment, err error) {
	a := &assessment{run: r, driver: split.Driver(stage.Rel)}
	a.links = prune.Links(stage.Rel)[a.driver]
	r.pruner.NoteJoins(stage.Rel)
	if a.left, err = r.pruner.Candidates(a.driver, a.links); err != nil {
		return nil, err
	}
	a.common = prune.Commonest(a.left)
	a.facts = &physical.Stage{Stage: stage, Snapshot: r.snapshot(a.driver.Table), Missing: slices.Clone(a.left)}
	a.facts.Provisional = r.readsPendingStep(stage.Rel)
	a.facts.Sendable = r.planner.WorkerRows > 0 && r.isSendable(stage.Rel)
	a.identify(r.assessed[stage])
	return a, nil
}

// lookUpValues prunes by filters only the pieces that are missing, as gaps among the others would make long runs of a summary useless.
func (a *assessment) lookUpValues() error {
	missing, err := a.run.pruner.LookUp(a.driver, a.links, a.facts.Missing)
	if err == nil && len(missing) < len(a.facts.Missing) {
		a.left, a.facts.Missing = without(a.left, without(a.facts.Missing, missing)), missing
	}
	return err
}

func (r *run) readsPendingStep(rel tree.Rel) bool {
	return slices.ContainsFunc(tree.Find[*tree.Read](rel), func(read *tree.Read) bool {
		return read.Source.Rel != nil && (r.dry || r.relations[read.Source] == "")
	})
}

// advise tells the advisor of each index and stage that the query had or could have had.
func (r *run) advise() {
	for _, lookup := range r.pruner.Lookups() {
		lookup.Record(r.engine, r.planner.Params)
	}
	families := map[reuse.Hash]*assessment{}
	for stage, a := range r.assessed {
		// A stage can be tried in several places, and the one that ran knows best.
		if a.facts.Cacheable && (families[a.family] == nil || r.logical.Stages[stage.Shared] != nil) {
			families[a.family] = a
		}
	}
	for _, a := range families {
		use := a.use(r.logical.Stages[a.facts.Shared] != nil)
		r.cache.Advisor.Record(use)
		a.adviseGeneral(use)
	}
}

// mainRefusal returns the largest stage that was legal and did not pay, or nil.
func (r *run) mainRefusal() (main *assessment) {
	for _, a := range r.assessed {
		if a.plan.Reason != "" && (main == nil || a.outweighs(main)) {
			main = a
		}
	}
	return main
}

func (a *assessment) outweighs(other *assessment) bool {
	own, others := prune.Rows(a.left), prune.Rows(other.left)
	return own > others || own == others && a.plan.Reason < other.plan.Reason
}
