package reuse

import (
	"slices"

	"splitql-proxy/planner/tree"
)

// Topic is the latest different questions of one Question.Topic, the newest first. What differs among
// them is likely to differ again, so it becomes the keys of summaries, and what they share is built in.
type Topic []*Question

// maxQuestions is how many are remembered, and maxMeasures bounds the measures that they may add up to.
const maxQuestions, maxMeasures = 16, 24

// Has reports whether a question has been asked.
func (t Topic) Has(q *Question) bool {
	return slices.ContainsFunc(t, func(earlier *Question) bool { return earlier.Whole == q.Whole })
}

// With returns the topic after one more question.
func (t Topic) With(q *Question) Topic {
	others := slices.DeleteFunc(slices.Clone(t), func(earlier *Question) bool { return earlier.Whole == q.Whole })
	return append(Topic{q}, others[:min(len(others), maxQuestions-1)]...)
}

// Proposal is the summaries that could serve a topic. Each is Base with more keys.
type Proposal struct {
	Base *Definition
	// Filters holds, for each filter that comes and goes or changes, the keys that it needs.
	Filters [][]Term
	// Combinations holds those of the filters that have come together.
	Combinations [][]Term
}

// Propose returns nil until there have been two different questions.
func (t Topic) Propose() *Proposal {
	if len(t) < 2 {
		return nil
	}
	base := t[0].Base
	base.Filters, base.Measures = slices.Clone(base.Filters), nil
	p := &Proposal{Base: &base}
	for _, c := range t[0].Conditions {
		if t.alwaysHas(c) {
			base.Filters = append(base.Filters, c.Term)
		}
	}
	for _, q := range t {
		base.Keys = union(base.Keys, q.TimeKeys)
		t.addMeasures(&base, q)
		var together []Term
		for _, c := range q.Conditions {
			if !t.alwaysHas(c) {
				p.Filters, together = addSet(p.Filters, c.Keys), union(together, c.Keys)
			}
		}
		p.Combinations = addSet(p.Combinations, together)
	}
	return p
}

func (t Topic) alwaysHas(c condition) bool {
	return !slices.ContainsFunc(t, func(q *Question) bool {
		return !slices.ContainsFunc(q.Conditions, func(own condition) bool { return own.Hash == c.Hash })
	})
}

// addMeasures takes a conditional measure apart once it has come with other constants in another question.
func (t Topic) addMeasures(d *Definition, q *Question) {
	for _, measure := range q.Base.Measures {
		parts := []Measure{measure}
		if i := slices.IndexFunc(q.Cases, func(c conditional) bool { return c.Hash == measure.Hash }); i >= 0 && t.varies(q.Cases[i]) {
			parts, d.Keys = q.Cases[i].Parts, union(d.Keys, q.Cases[i].Keys)
		}
		for _, part := range parts {
			if !slices.Contains(d.Columns(), part.Hash) && (q == t[0] || len(d.Measures) < maxMeasures) {
				d.Measures = append(d.Measures, part)
			}
		}
	}
}

func (t Topic) varies(c conditional) bool {
	return slices.ContainsFunc(t, func(q *Question) bool {
		return slices.ContainsFunc(q.Cases, func(other conditional) bool { return other.Shape == c.Shape }) &&
			!slices.ContainsFunc(q.Cases, func(other conditional) bool { return other.Hash == c.Hash })
	})
}

// With returns Base with more keys.
func (p *Proposal) With(keys ...[]Term) *Definition {
	d := *p.Base
	for _, more := range keys {
		d.Keys = union(d.Keys, more)
	}
	return &d
}

// ID tells it from any other proposal.
func (p *Proposal) ID() Hash {
	sets := tree.Each(slices.Concat(p.Filters, p.Combinations), setOf)
	return Sum("proposal", p.Base.ID(), SumSet("sets", sets...))
}

func setOf(terms []Term) Hash { return SumSet("terms", hashes(terms)...) }

func union(terms, more []Term) []Term {
	terms = slices.Clip(terms)
	for _, term := range more {
		if !slices.Contains(hashes(terms), term.Hash) {
			terms = append(terms, term)
		}
	}
	return terms
}

func addSet(sets [][]Term, set []Term) [][]Term {
	if len(set) == 0 || slices.Contains(tree.Each(sets, setOf), setOf(set)) {
		return sets
	}
	return append(sets, set)
}
