package prune

import (
	"slices"

	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/planner/bind"
	"splitql-proxy/planner/tree"
)

// A spine is a series of days that a report joins its rows to, so that no day is left out.

// spine is a column whose values, apart from NULL, are all among those of an expression over a list's elements.
type spine struct {
	list    tree.Expr
	element *tree.Column
	value   tree.Expr
}

// BoundBySpines adds, to each condition that compares a time with a spine, what follows from the spine's two ends.
// Those are conjuncts like any other, which go down to the scan. It takes over the Shared relations of root.
//
//	ts::date = days.day   →   ts::date = days.day AND ts::date >= <first day> AND ts::date <= <last day>
func BoundBySpines(root tree.Rel, session *bind.Session) tree.Rel {
	s := &spines{ops: bind.OperatorsFor(session), of: map[*tree.Column]spine{}}
	for _, source := range tree.Sources(root) {
		source.Rel = s.bound(source.Rel)
	}
	return s.bound(root)
}

type spines struct {
	ops bind.Operators
	of  map[*tree.Column]spine
}

func (s *spines) bound(r tree.Rel) tree.Rel {
	hasSeries := len(s.of) > 0
	tree.Visitor{Rel: func(r tree.Rel) { _, list := seriesOf(r); hasSeries = hasSeries || list != nil }}.Visit(r)
	if !hasSeries {
		return r
	}
	return s.rel(r)
}

// maxSpine is the longest series of integers that is worth listing.
const maxSpine = 100_000

// seriesOf returns the column and the list of a generate_series that is the same for all rows, or nils.
func seriesOf(r tree.Rel) (*tree.Column, tree.Expr) {
	switch r := r.(type) {
	case *tree.Unnest:
		if call, ok := r.Lists[0].Expr.(*tree.Call); ok && call.Name == "generate_series" && tree.Uniform(call) && (isInstant(r.Lists[0].Column.Of) || isShort(call)) {
			return r.Lists[0].Column, call
		}
	case *tree.Series:
		if call := r.Call.(*tree.Call); isShort(call) && tree.Uniform(call) {
			return r.Column, tree.Raw("$1::"+r.Column.Of.Array().Storage().String(), r.Column.Of.Array(), call)
		}
	}
	return nil, nil
}

func isShort(series *tree.Call) bool {
	first, hasFirst := numberOf(series.Args[0])
	last, hasLast := numberOf(series.Args[1])
	return hasFirst && hasLast && integerUnder(series.Args[0]) != nil && max(last-first, first-last) <= maxSpine
}

func (s *spines) rel(r tree.Rel) tree.Rel {
	r = tree.MapChildren(r, s.rel)
	if c, list := seriesOf(r); list != nil {
		element := tree.Fresh(c)
		s.of[c] = spine{list, element, element}
	}
	switch r := r.(type) {
	case *tree.Project:
		s.define(r.Items)
	case *tree.Aggregate:
		s.define(r.Keys)
	case *tree.Read:
		for i, index := range r.Indexes {
			if r.Source.Rel != nil {
				s.define([]tree.Item{{Column: r.Columns[i], Expr: r.Source.Rel.Outputs()[index]}})
			}
		}
	case *tree.Filter:
		r.Where = s.withImplied(r.Where)
	case *tree.Join:
		r.On = s.withImplied(r.On)
	case *tree.OuterJoin:
		if !r.Full {
			r.On = s.withImplied(r.On)
		}
	}
	return r
}

func (s *spines) define(items []tree.Item) {
	for _, item := range items {
		if found, ok := s.spineOf(item.Expr); ok {
			s.of[item.Column] = found
		}
	}
}

func (s *spines) spineOf(e tree.Expr) (spine, bool) {
	uses := tree.Uses(e)
	if len(uses) != 1 || s.of[uses[0]].list == nil || !tree.NullWith(e, tree.SetOf(uses)) || tree.HasRisk(e) {
		return spine{}, false
	}
	found := s.of[uses[0]]
	found.value = tree.Substitute(e, map[*tree.Column]tree.Expr{uses[0]: found.value})
	return found, tree.Repeatable(found.value)
}

// implied lists, for a comparison with a spine on its right, those that follow with the spine's least or greatest value.
var implied = map[string][]string{"=": {">=", "<="}, ">": {">"}, ">=": {">="}, "<": {"<"}, "<=": {"<="}}

var mirrored = map[string]string{"=": "=", ">": "<", ">=": "<=", "<": ">", "<=": ">="}

func (s *spines) withImplied(conjuncts []tree.Expr) []tree.Expr {
	all := slices.Clip(conjuncts)
	for _, conjunct := range conjuncts {
		if call, ok := conjunct.(*tree.Call); ok && implied[call.Name] != nil && len(call.Args) == 2 {
			all = slices.Concat(all, s.follows(call.Args[0], call.Name, call.Args[1]), s.follows(call.Args[1], mirrored[call.Name], call.Args[0]))
		}
	}
	return all
}

func (s *spines) follows(time tree.Expr, symbol string, other tree.Expr) (tests []tree.Expr) {
	found, isSpine := s.spineOf(other)
	isOwn := func(c *tree.Column) bool { return s.of[c].list != nil }
	if uses := tree.Uses(time); !isSpine || len(uses) == 0 || slices.ContainsFunc(uses, isOwn) ||
		!isInstant(time.Type()) || !isInstant(other.Type()) || !tree.Repeatable(time) || tree.HasRisk(time) {
		return nil
	}
	// Local times are not in the order of the instants that they are compared as.
	if time.Type().OID == pgtypes.TimestampTZ && other.Type().OID == pgtypes.Timestamp {
		instant, err := s.ops.Function("timestamptz", found.value)
		if err != nil {
			return nil
		}
		found.value = instant
	}
	for _, symbol := range implied[symbol] {
		pick := "list_max"
		if symbol[0] == '>' {
			pick = "list_min"
		}
		end := tree.Raw(pick+"(list_transform($1, $2))", found.value.Type(), found.list, &tree.Lambda{Element: found.element, Body: found.value})
		if test, err := s.ops.Operator(symbol, time, end); err == nil && tree.Uniform(end) {
			tests = append(tests, test)
		}
	}
	return tests
}
