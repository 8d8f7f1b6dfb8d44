package reuse

import (
	"slices"

	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/planner/dialect"
	"splitql-proxy/planner/tree"
)

// Question is what one stage asks of its source, in the terms that other stages may share. It is plain data.
type Question struct {
	// Topic is the source, its joins, and the keys other than time. The questions of one topic are,
	// as a rule, one chart of a dashboard under different filters.
	Topic Hash

	// Base has what is left without its Conditions and TimeKeys, and Whole tells it from any other question.
	Base       Definition
	Whole      Hash
	Conditions []condition
	// TimeKeys are the days that it groups by or has a range of.
	TimeKeys []Term
	Cases    []conditional
}

// condition is a filter, with the keys of a summary that could apply it. It has none if no summary could.
type condition struct {
	Term
	Keys []Term
}

// conditional is a measure with a FILTER or a CASE, with the keys and the plain measures that it can be derived from.
type conditional struct {
	Measure
	Shape Hash
	Keys  []Term
	Parts []Measure
}

// Question returns nil for a stage that no summary can be defined for.
func (s *Signature) Question(calendar *Calendar) *Question {
	if !s.Derives() {
		return nil
	}
	g := generalizer{Signature: s, calendar: calendar}
	q := &Question{Base: Definition{Source: s.Source, Tables: s.tables()}}
	var joins, keys, days []tree.Expr
	for _, filter := range s.Filters {
		switch needed := g.keysOf(filter.Expr); {
		case g.joinsTables(filter.Expr):
			joins = append(joins, filter.Expr)
		case g.isWindow(filter.Expr):
			days = append(days, needed...)
		default:
			terms, ok := s.terms([]tree.Expr{filter.Expr})
			keyTerms, hasKeys := s.terms(needed)
			if !ok {
				return nil
			}
			if !hasKeys {
				keyTerms = nil
			}
			q.Conditions = append(q.Conditions, condition{terms[0], keyTerms})
		}
	}
	for _, key := range keyExprs(s.flat) {
		if day := g.dayOf(key); day != nil {
			days = append(days, day)
		} else if !tree.IsFixed(key) {
			keys = append(keys, key)
		}
	}
	var ok [4]bool
	q.Base.Filters, ok[0] = s.terms(joins)
	q.Base.Keys, ok[1] = s.terms(keys)
	q.TimeKeys, ok[2] = s.terms(days)
	q.Base.Measures, ok[3] = s.measures(s.flat.Funcs)
	if slices.Contains(ok[:], false) {
		return nil
	}
	for i, f := range s.flat.Funcs {
		if c, isConditional := g.conditional(f); isConditional {
			c.Measure = q.Base.Measures[i]
			q.Cases = append(q.Cases, c)
		}
	}
	q.Topic, q.Whole = Sum("topic", q.Base.Key(Hash{})), Sum("question", SumSet("filters", hashes(s.Filters)...), SumSet("columns", s.Columns...))
	return q
}

type generalizer struct {
	*Signature
	calendar *Calendar
}

func (g generalizer) joinsTables(e tree.Expr) bool {
	scans := map[string]bool{}
	for _, c := range tree.Uses(e) {
		scans[g.hasher.homes[c][:2*len(Hash{})]] = true
	}
	return len(scans) > 1 && tree.IsJoinKey(e)
}

// isWindow reports whether a filter is a range of days or times. Those always move, so they are never built into a summary.
func (g generalizer) isWindow(e tree.Expr) bool {
	call, ok := e.(*tree.Call)
	return ok && slices.Contains(inequalities, call.Name) && g.dayOf(call) != nil
}

// dayOf returns the date that decides e, or the start of the day of the time that does. It returns nil if there is none.
func (g generalizer) dayOf(e tree.Expr) tree.Expr {
	if uses := tree.Uses(e); len(uses) != 1 {
		return nil
	} else if uses[0].Of.OID == pgtypes.Date {
		return uses[0]
	}
	call, ok := e.(*tree.Call)
	if !ok {
		return nil
	}
	if periods := g.calendar.periodsOf(call); len(periods) > 0 {
		if dialect.Resolution(call) == 0 || dialect.Resolution(call) == grains[0].micros {
			return periods[0].start
		}
		return nil
	}
	_, varying := tree.Partition(call.Args, tree.IsFixed)
	if len(varying) != 1 {
		return nil
	}
	return g.dayOf(varying[0])
}

// keysOf returns what a test compares with constants. With those as keys, a summary can apply it for any constants.
func (g generalizer) keysOf(test tree.Expr) (keys []tree.Expr) {
	if tree.IsFixed(test) {
		return nil
	}
	if day := g.dayOf(test); day != nil {
		return []tree.Expr{day}
	}
	call, ok := test.(*tree.Call)
	// A cast is left out, since a column is compared with constants of several types.
	if !ok || call.Of.OID != pgtypes.Bool && (call.Name != tree.OpCast || !tree.EqualMeansSame(call.Args[0])) {
		return []tree.Expr{test}
	}
	for _, arg := range call.Args {
		keys = append(keys, g.keysOf(arg)...)
	}
	return keys
}

func (g generalizer) conditional(f tree.Func) (c conditional, ok bool) {
	var keys []tree.Expr
	var parts []tree.Func
	pending := []tree.Func{f}
	for budget := maxCases; len(pending) > 0; pending = pending[1:] {
		conditions, cases := casesOf(pending[0])
		if budget -= len(cases); budget < 0 {
			return c, false
		}
		for _, test := range conditions {
			keys = append(keys, g.keysOf(test)...)
		}
		if pending = append(pending, cases...); cases == nil && !isAlwaysNull(pending[0]) {
			parts = append(parts, pending[0])
		}
	}
	var keysOK, partsOK bool
	c.Keys, keysOK = g.terms(keys)
	c.Parts, partsOK = g.measures(parts)
	c.Shape = (&Definition{Keys: c.Keys, Measures: c.Parts}).ID()
	return c, keysOK && partsOK && len(keys) > 0
}
