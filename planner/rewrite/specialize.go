package rewrite

import (
	"splitql-proxy/catalog"
	"splitql-proxy/planner/tree"
)

// Statistics holds the passes that depend on what the files of one run hold. It is not safe for concurrent use.
type Statistics struct {
	arithmetic arithmetic
	nulls      nullFinder
	trace      *Trace
}

// NewStatistics returns the passes for the given snapshots. trace may be nil.
func NewStatistics(snapshot func(*catalog.Table) *catalog.Snapshot, trace *Trace) *Statistics {
	return &Statistics{arithmetic{magnitudes{snapshot: snapshot, known: map[*tree.Column]float64{}}}, nullFinder{snapshot}, trace}
}

// The names of those passes.
const (
	sumWhole         = "sum numerics whole"
	expandSets       = "expand grouping sets"
	narrowArithmetic = "narrow arithmetic"
	nullsLast        = "sort absent NULLs last"
)

// BeforeSplitting runs the one pass that changes which partials an aggregate has. Its outcome
// changes only if a new file's values have far more digits than any before. It takes over the Shared relations of root.
func (s *Statistics) BeforeSplitting(root tree.Rel) tree.Rel {
	var apply func(tree.Rel) tree.Rel
	apply = func(r tree.Rel) tree.Rel { return s.arithmetic.sums(tree.MapChildren(r, apply)) }
	for _, source := range tree.Sources(root) {
		source.Rel = s.trace.run(sumWhole, source.Rel, apply)
	}
	return s.trace.run(sumWhole, root, apply)
}

// Specialize makes one statement cheaper, and keeps the types of its outputs. It comes after
// signatures are taken, so that a new file with a NULL or a larger value leaves those as they were.
func (s *Statistics) Specialize(statement tree.Rel) tree.Rel {
	statement = s.trace.run(narrowArithmetic, statement, withCTEs(s.arithmetic.narrow))
	statement = s.trace.run(expandSets, statement, withCTEs(groupOnce))
	return s.trace.run(nullsLast, statement, withCTEs(s.nulls.relax))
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
