package rewrite

import (
	"splitql-proxy/catalog"
	"splitql-proxy/planner/cost"
	"splitql-proxy/planner/interval"
	"splitql-proxy/planner/tree"
)

// Statistics holds the passes that depend on what the files of one run hold. It is not safe for concurrent use.
type Statistics struct {
	snapshot  func(*catalog.Table) *catalog.Snapshot
	params    *cost.Params
	intervals *interval.Analysis
	trace     *Trace
}

// NewStatistics returns the passes for the given snapshots. trace may be nil.
func NewStatistics(snapshot func(*catalog.Table) *catalog.Snapshot, params *cost.Params, trace *Trace) *Statistics {
	return &Statistics{snapshot, params, interval.New(snapshot), trace}
}

const sumWhole = "sum numerics whole"

// A rule rewrites one operator, which is a copy that it may change.
type rule struct {
	name  string
	apply func(*Statistics, tree.Rel) tree.Rel
}

// rules lists the passes of Specialize in their order.
var rules = []rule{
	{"avoid quotients", byBounds(arithmetic.withoutQuotients)},
	{"narrow arithmetic", byBounds(arithmetic.narrow)},
	{"drop needless checks", byBounds(arithmetic.withoutChecks)},
	{"lighten aggregate calls", byBounds(arithmetic.cheaperCalls)},
	{"group before computing", (*Statistics).groupBeforeComputing},
	{"group before joining", (*Statistics).groupBeforeJoining},
	{"expand grouping sets", func(_ *Statistics, r tree.Rel) tree.Rel { return groupOnce(r) }},
	{"parse JSON once", func(_ *Statistics, r tree.Rel) tree.Rel { return parseOnce(r) }},
	{"sort absent NULLs last", func(s *Statistics, r tree.Rel) tree.Rel { return nullFinder{s.snapshot}.relax(r) }},
}

func byBounds(apply func(arithmetic, tree.Rel) tree.Rel) func(*Statistics, tree.Rel) tree.Rel {
	return func(s *Statistics, r tree.Rel) tree.Rel { return apply(arithmetic{s.intervals.In(r)}, r) }
}

// BeforeSplitting runs the one pass that changes which partials an aggregate has. Its outcome
// changes only if a new file's values have far more digits than any before. It takes over the Shared relations of root.
func (s *Statistics) BeforeSplitting(root tree.Rel) tree.Rel {
	var apply func(tree.Rel) tree.Rel
	apply = func(r tree.Rel) tree.Rel { return byBounds(arithmetic.sums)(s, tree.MapChildren(r, apply)) }
	for _, source := range tree.Sources(root) {
		source.Rel = s.trace.run(sumWhole, source.Rel, apply)
	}
	return s.trace.run(sumWhole, root, apply)
}

// Specialize makes one statement cheaper, and keeps the types of its outputs. It comes after
// signatures are taken, so that a new file with a NULL or a larger value leaves those as they were.
func (s *Statistics) Specialize(statement tree.Rel) tree.Rel {
	for _, rule := range rules {
		statement = s.trace.run(rule.name, statement, withCTEs(func(r tree.Rel) tree.Rel { return rule.apply(s, r) }))
	}
	return statement
}

// withCTEs applies a rule from the bottom up to each operator of a relation, and of copies of its CTEs. Steps stay as they are.
func withCTEs(rule func(tree.Rel) tree.Rel) func(tree.Rel) tree.Rel {
	copies := map[*tree.Shared]*tree.Shared{}
	var apply func(tree.Rel) tree.Rel
	apply = func(r tree.Rel) tree.Rel {
		read, ok := r.(*tree.Read)
		if !ok || read.Source.Rel == nil || read.Source.Step {
			return rule(tree.MapChildren(r, apply))
		}
		if copies[read.Source] == nil {
			source := *read.Source
			source.Rel = apply(source.Rel)
			copies[read.Source] = &source
		}
		return &tree.Read{Source: copies[read.Source], Columns: read.Columns, Indexes: read.Indexes}
	}
	return apply
}
