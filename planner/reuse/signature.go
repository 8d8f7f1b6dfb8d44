// Package reuse says when one stage's partials serve another.
//
// A signature describes a stage by hashes of what it computes, not of how it is written: the order of
// conjuncts, keys, aggregates and joined tables makes no difference, nor do names and projections.
// It is taken before any rewrite that a new file's statistics would change.
package reuse

import (
	"fmt"
	"slices"

	"splitql-proxy/catalog"
	"splitql-proxy/planner/prune"
	"splitql-proxy/planner/tree"
)

// Inputs identifies what a stage reads.
type Inputs struct {
	Snapshot func(*catalog.Table) *catalog.Snapshot
	// Step identifies the rows of a step, or returns false if it cannot. If it is nil, no rows
	// are identified: steps count by how they are computed, and tables by their names.
	Step func(*tree.Shared) (Hash, bool)
}

// Signature is a stage apart from its driver's pieces.
type Signature struct {
	// Source is the driver and what it is joined to, and Data the rows of those other tables.
	Source, Data Hash
	// Filters holds the driver's own conjuncts, in their order, and then all others that apply to the source's rows.
	Filters []Term
	// Cap is the keys of an aggregate, or the order and limit of a top-k.
	Cap Hash
	// Columns is parallel to the stage's outputs.
	Columns []Hash

	// own counts the driver's conjuncts.
	own int
	// repeatable is set unless something outside Filters is volatile or reads rows that have no identity.
	repeatable bool
	// flat is the stage as flatten writes it, if it can be and its rows are identified.
	flat   *tree.Aggregate
	hasher *hasher
	hashed map[tree.Expr]Hash
}

// Term is an expression of a stage.
type Term struct {
	Hash Hash
	Expr tree.Expr
	// Repeatable is set unless it is volatile or reads rows that have no identity.
	Repeatable bool
}

// Of returns the signature of a capped relation, given the scan in it that is its driver.
func Of(capped tree.Rel, driver *tree.Scan, inputs Inputs) *Signature {
	h := &hasher{Inputs: inputs, driver: driver, columns: map[*tree.Column]Hash{}, occurrences: map[Hash]int{}, sources: map[*tree.Shared]Term{}}
	h.scans, h.homes = map[*tree.Scan]Hash{}, map[*tree.Column]string{}
	s := &Signature{own: len(driver.Where), hasher: h, hashed: map[tree.Expr]Hash{}}
	if inputs.Step != nil {
		if s.flat = flatten(capped, driver); s.flat != nil {
			capped = s.flat
		}
	}
	conjuncts := slices.Clone(driver.Where)
	s.Source = h.source(tree.Inputs(capped)[0], &conjuncts)
	s.Data = SumSet("data", h.data...)
	s.Cap, s.Columns = h.cap(capped)
	s.repeatable = !h.varies
	s.Filters = tree.Each(conjuncts, h.term)
	return s
}

// Key identifies the partials of pieces that need only some of the driver's conjuncts. Leaving out those that a piece
// wholly satisfies is what lets a sliding window reuse its inner pieces. Partials with one key may differ in their Columns.
// It returns false if computing them again could give other rows.
func (s *Signature) Key(needs prune.Needs) (key Hash, repeatable bool) {
	repeatable = s.repeatable
	var filters []Hash
	for i, filter := range s.Filters {
		if i >= s.own || needs.Has(i) {
			filters, repeatable = append(filters, filter.Hash), repeatable && filter.Repeatable
		}
	}
	return keyOf(s.Source, s.Data, filters, s.Cap), repeatable
}

func keyOf(source, data Hash, filters []Hash, capped Hash) Hash {
	return Sum("key", source, data, SumSet("filters", filters...), capped)
}

// hashOf hashes an expression over the flat stage's tables.
func (s *Signature) hashOf(e tree.Expr) Hash {
	hash, known := s.hashed[e]
	if !known {
		hash = s.hasher.expr(e)
		s.hashed[e] = hash
	}
	return hash
}

// ID is that of the stage's own Definition.
func (s *Signature) ID(needs prune.Needs) Hash {
	apart := *s
	apart.Data = Hash{}
	return apart.Whole(needs)
}

// Whole is Key with the columns too.
func (s *Signature) Whole(needs prune.Needs) Hash {
	key, _ := s.Key(needs)
	return Sum("whole", key, SumSet("columns", s.Columns...))
}

// cap hashes what decides the rows of a cap, and its outputs.
func (h *hasher) cap(r tree.Rel) (Hash, []Hash) {
	switch r := r.(type) {
	case *tree.Sort:
		return Sum(fmt.Sprint("top-k ", r.WithTies), h.order(r.Keys), h.expr(r.Limit)), h.exprs(tree.Exprs(r.Outputs()))
	case *tree.DistinctOn:
		return Sum("distinct on", SumSet("on", h.exprs(r.On)...), h.order(r.Keys)), h.exprs(tree.Exprs(r.Outputs()))
	}
	agg := r.(*tree.Aggregate)
	keys := tree.Each(agg.Keys, func(key tree.Item) Hash { return h.expr(key.Expr) })
	if agg.Sets != nil {
		// Two keys that are the same expression can be NULL in different sets.
		keys = tree.Each(keys, h.occurrence)
	}
	at := func(places []int) []Hash { return tree.Each(places, func(i int) Hash { return keys[i] }) }
	// A key can pass a column through under its own name, which below the aggregate must keep its hash.
	defined := slices.Clone(keys)
	for _, f := range agg.Funcs {
		defined = append(defined, h.measure(f, at(f.Keys)))
	}
	sets := tree.Each(agg.Sets, func(set []int) Hash { return SumSet("set", at(set)...) })
	return groupedBy(keys, sets), defined
}

func groupedBy(keys, sets []Hash) Hash {
	return Sum("group", SumSet("keys", keys...), SumSet("sets", sets...))
}

// measure hashes an aggregate's call, given the keys that it names if it is grouping().
func (h *hasher) measure(f tree.Func, keys []Hash) Hash {
	label := fmt.Sprint(f.Name, " ", f.Distinct, f.State, f.AnyOrder)
	return Sum(label, Sum("arguments", h.exprs(f.Args)...), h.expr(f.Filter), h.order(f.Order), Sum("keys", keys...))
}
