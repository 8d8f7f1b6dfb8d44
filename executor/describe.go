package executor

import (
	"fmt"
	"slices"
	"strings"

	"splitql-proxy/catalog"
	"splitql-proxy/executor/engine"
	"splitql-proxy/executor/explain"
	"splitql-proxy/executor/gather"
	"splitql-proxy/internal/vector"
	"splitql-proxy/planner/physical"
	"splitql-proxy/planner/print"
	"splitql-proxy/planner/split"
	"splitql-proxy/planner/tree"
)

// describe completes the report of a run that has ended, so that EXPLAIN has no say in its plan or its times.
func (r *run) describe() error {
	report := r.report
	report.HotFiles, report.CodedScans = r.reader.HotFiles, r.reader.CodedScans
	if r.portable {
		r.describePortable()
	}
	d := &explain.Describer{Model: r.planner.Model, Steps: map[*tree.Shared]string{}, Scan: r.pruner.Explain}
	for i, step := range report.Steps {
		source := r.logical.Steps[i]
		if stage := r.logical.Stages[source]; stage != nil {
			r.describeStage(stage, step)
		}
		if r.pulls.Of(source) == nil {
			r.describeRelation(d, source.Rel, step)
		}
		d.Steps[source] = step.Name
	}
	r.describeRelation(d, r.logical.Root, &report.Reduce)
	if refused := r.mainRefusal(); refused != nil && !r.portable {
		report.Reduce.Cache = refused.cacheNote()
	}
	if r.trace != nil {
		report.Rules = slices.Concat(r.trace.Fired, report.Rules)
	}
	return d.Err
}

func (r *run) describeStage(stage *split.Stage, step *explain.Step) {
	step.SQL = "FROM " + step.GatherName()
	if stage.Kind != split.Rows {
		step.SQL = gather.MergeSQL(stage, step.GatherName(), false)
	}
	rules := stage.Rules
	if a := r.assessed[stage]; a != nil {
		step.Inline, step.BestFirst, step.Cost = a.plan.Inline, a.plan.Waves != nil, a.plan.Time
		r.planner.SetRows(stage.Shared, a.plan.Rows)
		rules = slices.Concat(rules, a.plan.Rules(a.facts))
		if !r.portable {
			step.Cache = a.cacheNote()
		}
	}
	for _, rule := range rules {
		if !slices.Contains(r.report.Rules, rule) {
			r.report.Rules = append(r.report.Rules, rule)
		}
	}
}

// cacheNote says what the cache supplied, or why it supplied nothing.
func (a *assessment) cacheNote() string {
	switch f := a.facts; {
	case f.Provisional && len(f.Cached) > 0:
		return "expected to have its files, if the steps that it reads give the same rows"
	case len(a.derived) > 0:
		d := a.derived[0]
		note := fmt.Sprintf("%s, %d of them derived from %s of a summary by (%s)", explain.Count(len(f.Cached), "file"), len(d.covered),
			explain.Count(int(countRows(d.rows)), "row"), explain.Identifiers(d.summary.KeyColumns()))
		if len(f.Remainders) > 0 {
			note += fmt.Sprintf(", with %d also scanned for the ends of its window", len(f.Remainders))
		}
		return note
	case len(f.Cached) > 0:
		return fmt.Sprintf("%s from %s of %s", explain.Count(len(f.Cached), "file"), explain.Count(len(a.recalled), "partial"), explain.Count(int(f.CachedRows), "row"))
	case !f.Cacheable:
		return "not used: " + a.whyNot
	case len(f.Missing) == 0:
		return "not needed"
	case a.keeps():
		return "nothing yet: this run's partials are kept"
	case a.plan.Advice == physical.Advice{}:
		return "not used: a summary would save too little"
	case a.history.Queued:
		return "nothing yet: a summary is being built"
	}
	return "nothing yet: a summary is built if the query is repeated"
}

func (a *assessment) keeps() bool {
	if a.run.dry {
		return a.plan.Reason == "" && !a.plan.Inline && a.plan.Ranges == 0
	}
	return a.kept
}

// describeRelation gives a step its operators, and its SQL with the names of tables and steps in place of files and rows.
func (r *run) describeRelation(d *explain.Describer, rel tree.Rel, step *explain.Step) {
	step.Operators = d.Describe(rel)
	for _, read := range tree.Find[*tree.Read](rel) {
		if name := d.Steps[read.Source]; name != "" && !slices.Contains(step.Reads, name) {
			step.Reads = append(step.Reads, name)
		}
	}
	step.Outline = print.Query(r.passes.Specialize(rel), print.Sources{Computed: d.Steps, Scan: func(scan *tree.Scan) string {
		names := tree.Each(scan.Indexes, func(i int) string { return vector.QuoteName(scan.Table.Columns[i].Name) })
		if len(names) == 0 {
			names = []string{"true"}
		}
		return "SELECT " + strings.Join(names, ", ") + " FROM " + vector.QuoteName(scan.Table.Schema) + "." + vector.QuoteName(scan.Table.Name)
	}})
	if step.Kind != "" && step.Sent != nil {
		step.Fragments = tree.Each(step.Sent, func(string) explain.Fragment { return explain.Fragment{SQL: step.Outline} })
	}
}

// describePortable adds what another program needs to run the plan.
func (r *run) describePortable() {
	for _, setting := range engine.Semantics {
		r.report.Settings = append(r.report.Settings, "SET "+setting)
	}
	read := map[string]bool{}
	for _, p := range r.reader.Cold {
		for _, piece := range p.Pieces {
			read[piece.Path] = true
		}
	}
	for _, snapshot := range r.tables.of {
		unread, _ := tree.Partition(snapshot.Pieces, func(piece *catalog.Piece) bool { return !read[piece.Path] })
		r.report.Pruned = append(r.report.Pruned, unread...)
	}
	slices.SortFunc(r.report.Pruned, func(a, b *catalog.Piece) int { return strings.Compare(a.Path, b.Path) })
}
