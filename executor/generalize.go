package executor

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"splitql-proxy/executor/cache"
	"splitql-proxy/executor/explain"
	"splitql-proxy/executor/gather"
	"splitql-proxy/internal/vector"
	"splitql-proxy/planner/physical"
	"splitql-proxy/planner/prune"
	"splitql-proxy/planner/reuse"
	"splitql-proxy/planner/rewrite"
	"splitql-proxy/planner/split"
	"splitql-proxy/planner/tree"
)

// adviseGeneral asks for the summaries that would serve the stage under other filters too, and for those
// that it was derived from to be extended to new pieces.
func (a *assessment) adviseGeneral(own cache.Use) {
	r, f := a.run, a.facts
	if a.signature == nil || !a.signature.Derives() || len(r.pulls.Fetches) > 0 {
		return
	}
	// A question that its own summary answers has nothing to teach.
	if own.Recalled && len(a.derived) == 0 {
		return
	}
	signature, advice := a.signature, r.planner.AdviseGeneral(f)
	if advice == (physical.Advice{}) {
		return
	}
	for _, d := range a.derived {
		if slices.ContainsFunc(f.Missing, func(c prune.Candidate) bool { return c.Needs&d.Unmet == 0 }) {
			r.cache.Advisor.Record(cache.Use{
				Family: reuse.Sum("extension", d.summary.ID), Pieces: r.sizes(), Recalled: true, Advice: advice, Params: own.Params, AtOnce: true,
				Subject: d.summary.Definition,
				Build:   r.inBackground(func(b *run, _ bool) error { return b.buildDefinitions(signature, d.summary.Definition) }),
			})
		}
	}
	// A summary by a key that an index finds as quickly would be nearly as large as the table.
	if slices.ContainsFunc(r.pruner.Lookups(), func(l *cache.Lookup) bool { return l.Snapshot == f.Snapshot && l.Suffices() }) {
		return
	}
	question := signature.Question(r.calendar())
	if question == nil {
		return
	}
	if proposal := r.cache.Advisor.Ask(question).Propose(); proposal != nil {
		r.cache.Advisor.Record(cache.Use{
			Family: question.Topic, Pieces: reuse.Sum("state", proposal.ID(), signature.Data), Recalled: true, Lacked: len(f.Cached) == 0,
			Advice: advice, Params: own.Params, AtOnce: true, Subject: proposal.With(proposal.Filters...),
			Build: r.inBackground(func(b *run, _ bool) error { return b.buildProposal(signature, proposal) }),
		})
	}
}

// buildProposal builds a summary for each filter and each combination that has been seen, and some for as many filters
// together as will fit. Those come first, so that the others can be derived from it with no scan.
func (r *run) buildProposal(source *reuse.Signature, proposal *reuse.Proposal) error {
	type filter struct {
		keys   []reuse.Term
		groups float64
	}
	if err := r.checkFanOut(source, proposal.Base); err != nil {
		return err
	}
	var filters []filter
	for _, keys := range proposal.Filters {
		groups, pays, err := r.appraise(source, proposal.With(keys))
		if err != nil {
			return err
		}
		if pays {
			filters = append(filters, filter{keys, groups})
		}
	}
	slices.SortStableFunc(filters, func(a, b filter) int { return cmp.Compare(a.groups, b.groups) })
	sets := tree.Each(filters, func(f filter) []reuse.Term { return f.keys })
	definitions := []*reuse.Definition{proposal.Base}
	for _, keys := range slices.Concat(sets, proposal.Combinations) {
		definitions = append(definitions, proposal.With(keys))
	}
	wide, err := r.combine(source, proposal, sets)
	if err != nil {
		return err
	}
	definitions = append(definitions, wide...)
	slices.SortStableFunc(definitions, func(a, b *reuse.Definition) int { return len(b.Keys) - len(a.Keys) })
	return r.buildDefinitions(source, definitions...)
}

// combine returns a few summaries that each take as many filters as pay, so that any two filters are together in one if they can be.
func (r *run) combine(source *reuse.Signature, proposal *reuse.Proposal, filters [][]reuse.Term) (wide []*reuse.Definition, err error) {
	var made [][]int
	define := func(places []int) *reuse.Definition {
		return proposal.With(tree.Each(places, func(i int) []reuse.Term { return filters[i] })...)
	}
	pays := func(places []int) (pays bool) {
		if err == nil {
			_, pays, err = r.appraise(source, define(places))
		}
		return pays
	}
	for second := range filters {
		for first := range second {
			chosen := []int{first, second}
			haveMet := slices.ContainsFunc(made, func(places []int) bool { return slices.Contains(places, first) && slices.Contains(places, second) })
			if haveMet || len(made) == len(filters) || !pays(chosen) {
				continue
			}
			for other := range filters {
				if more := append(slices.Clip(chosen), other); !slices.Contains(chosen, other) && pays(more) {
					chosen = more
				}
			}
			made = append(made, chosen)
		}
	}
	return tree.Each(made, define), err
}

// maxFanOut bounds the rows that a summary's joins may make of each of the driver's.
const maxFanOut = 16

var errFansOut = errors.New("without its filters, its joins multiply the rows")

// checkFanOut tries a definition's joins on a sample. The filter that it leaves out may be all that
// picks one row of another table, such as one day's exchange rate.
func (r *run) checkFanOut(source *reuse.Signature, definition *reuse.Definition) error {
	if len(definition.Tables) == 1 {
		return nil
	}
	s, err := r.stageOf(source, definition)
	if err != nil {
		return err
	}
	sample, _ := s.planner.Probe(&physical.Stage{Stage: s.stage, Missing: s.left})
	most := maxFanOut * prune.Rows(sample.Parts)
	joined := tree.Find[*tree.Aggregate](s.relationOf(&task{Task: sample}))[0].In
	beyond := &tree.Sort{In: joined, Limit: tree.Int(1), Offset: tree.Int(most)}
	found, err := s.instance.Collect(s.ctx, s.statementFor(rewrite.Narrow(&tree.Project{In: beyond, Items: []tree.Item{tree.Define("", tree.Bool(true))}})))
	if err == nil && found.Len > 0 {
		return errFansOut
	}
	return err
}

// buildDefinitions fails only if none can be built, since one may be too large or meet a row that its filters let through.
func (r *run) buildDefinitions(source *reuse.Signature, definitions ...*reuse.Definition) error {
	built := false
	for _, definition := range definitions {
		s, err := r.stageOf(source, definition)
		if err == nil {
			err = s.buildTree(s.left)
		}
		r.noteFault(err)
		built = built || err == nil
		if r.ctx.Err() != nil {
			return context.Cause(r.ctx)
		}
	}
	if !built {
		return errNotWorthBuilding
	}
	return nil
}

// appraise estimates the groups of a definition from a sample, and says whether it is worth building.
func (r *run) appraise(source *reuse.Signature, definition *reuse.Definition) (groups float64, pays bool, err error) {
	s, err := r.stageOf(source, definition)
	if err == nil {
		err = s.probe()
	}
	if err != nil {
		return 0, false, context.Cause(r.ctx)
	}
	return s.facts.Feedback.Small.Groups, s.planner.Build(s.facts) != nil, nil
}

var errColumnsChanged = errors.New("its tables no longer have its columns")

// stageOf makes a stage of a definition, over all of its driver's pieces.
func (r *run) stageOf(source *reuse.Signature, definition *reuse.Definition) (*stageRun, error) {
	if len(definition.Columns()) == 0 {
		return nil, errNotWorthBuilding
	}
	agg := source.Compute(definition)
	if agg == nil {
		return nil, errColumnsChanged
	}
	rel := rewrite.Narrow(agg)
	stage := &split.Stage{Shared: &tree.Shared{Rel: rel, Step: true}, Kind: split.Partials, Written: rel, WrittenDriver: split.Driver(rel)}
	a, err := r.survey(stage)
	if err != nil {
		return nil, err
	}
	if len(a.left) == 0 || a.signature == nil {
		return nil, errNotWorthBuilding
	}
	// Equal hashes show that the tables still read as they did when it was defined.
	if key, _ := a.signature.Key(a.common); key != definition.Key(a.signature.Data) || !slices.Equal(a.signature.Columns, definition.Columns()) {
		return nil, errColumnsChanged
	}
	a.facts.General = true
	return r.runOf(a, &explain.Step{})
}

// deriveRuns computes from finer summaries what it can of the runs that are lacking, and reports whether there was any.
func (s *stageRun) deriveRuns(build *physical.Build, lacking [][]prune.Candidate) (some bool, err error) {
	if !s.signature.Derives() {
		return false, nil
	}
	// A general summary can have keys and filters from sessions in other zones, whose days are not this one's.
	var calendar *reuse.Calendar
	if !s.facts.General {
		calendar = s.calendar()
	}
	for _, summary := range s.cache.SummariesOf(s.signature) {
		derivation := s.signature.Derive(summary.Definition, calendar)
		if derivation == nil || derivation.Unmet&s.common != 0 {
			continue
		}
		var covered []coveredRun
		d := &derived{Derivation: derivation, summary: summary}
		lacking = slices.DeleteFunc(slices.Clone(lacking), func(run []prune.Candidate) bool {
			if d.cover = s.coverOf(d, run, nil); len(d.covered) < len(run) {
				return false
			}
			covered = append(covered, coveredRun{run, s.selectRows(d)})
			return true
		})
		some = some || len(covered) > 0
		err := s.keepEach(build, covered, func(numbered []*vector.Packed) (*vector.Batch, error) {
			return s.instance.Collect(s.ctx, s.derivedStatement(d.selection.Rest, numbered, reuse.ByRun))
		})
		if err != nil {
			return some, err
		}
	}
	return some, nil
}

// coveredRun is a run of pieces, with rows from which its partial can be computed.
type coveredRun struct {
	pieces []prune.Candidate
	rows   []*vector.Packed
}

// keepEach keeps a partial for each run. compute is given the rows of several, with their run's number as a last column, and keeps that.
func (s *stageRun) keepEach(build *physical.Build, runs []coveredRun, compute func([]*vector.Packed) (*vector.Batch, error)) error {
	for len(runs) > 0 {
		var numbered []*vector.Packed
		var tasks []*task
		for rows := int64(0); len(runs) > 0 && rows <= build.MergedAtOnce(); runs = runs[1:] {
			for _, batch := range runs[0].rows {
				numbered, rows = append(numbered, batch.WithNumber(int32(len(tasks)))), rows+int64(batch.Len())
			}
			tasks = append(tasks, &task{Task: physical.Task{Parts: runs[0].pieces}})
		}
		result, err := compute(numbered)
		if err != nil {
			return err
		}
		partials := tree.Each(tasks, func(*task) *vector.Batch { return vector.NewBatch(result.Types()[:len(result.Columns)-1]) })
		gather.Distribute(result, partials, true)
		for i, t := range tasks {
			t.held, t.rows = partials[i:], int64(partials[i].Len)
		}
		if _, err := s.keep(tasks); err != nil {
			return err
		}
	}
	return nil
}
