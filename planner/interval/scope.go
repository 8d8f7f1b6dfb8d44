package interval

import (
	"math"
	"slices"

	"splitql-proxy/catalog"
	"splitql-proxy/internal/numeric"
	"splitql-proxy/internal/pgtime"
	"splitql-proxy/internal/vector"
	"splitql-proxy/planner/tree"
)

// Analysis remembers what it has found in the trees of one query. It is not safe for concurrent use.
type Analysis struct {
	snapshot func(*catalog.Table) *catalog.Snapshot
	scopes   map[tree.Rel]*Scope
	tables   map[tableColumn]Interval
}

type tableColumn struct {
	table *catalog.Table
	index int
}

// New returns an analysis. A scan whose Pieces are nil is taken to read its whole snapshot.
func New(snapshot func(*catalog.Table) *catalog.Snapshot) *Analysis {
	return &Analysis{snapshot, map[tree.Rel]*Scope{}, map[tableColumn]Interval{}}
}

// Scope encloses the expressions of one operator.
type Scope struct {
	analysis *Analysis
	operator tree.Rel
	known    map[tree.Expr]Interval
}

// In returns the scope of an operator, whose inputs must not change afterwards.
func (a *Analysis) In(r tree.Rel) *Scope {
	if a.scopes[r] == nil {
		a.scopes[r] = &Scope{a, r, map[tree.Expr]Interval{}}
	}
	return a.scopes[r]
}

// Of encloses the values that an expression has wherever it does not fail.
func (s *Scope) Of(e tree.Expr) Interval {
	found, ok := s.known[e]
	if ok {
		return found
	}
	found = Unknown
	switch e := e.(type) {
	case *tree.Const:
		if !e.IsNull() {
			found = stored(&e.Vector, &e.Vector, 0)
		}
	case *tree.Column:
		found, _ = s.input(e)
	case *tree.Call:
		found = s.call(e)
	}
	s.known[e] = found.intersection(OfType(e.Type()))
	return s.known[e]
}

// input finds a column among those that the operator reads. One of an outer query is not there.
func (s *Scope) input(c *tree.Column) (_ Interval, found bool) {
	if scan, ok := s.operator.(*tree.Scan); ok {
		return s.analysis.output(scan, c)
	}
	for _, in := range tree.Inputs(s.operator) {
		if values, found := s.analysis.output(in, c); found {
			return values, true
		}
	}
	return Unknown, false
}

func (a *Analysis) output(r tree.Rel, c *tree.Column) (_ Interval, found bool) {
	switch r.(type) {
	case *tree.Filter, *tree.Join, *tree.OuterJoin, *tree.Sort, *tree.DistinctOn, *tree.Window, *tree.Unnest:
		return a.In(r).input(c)
	}
	place := slices.Index(r.Outputs(), c)
	if place < 0 {
		return Unknown, false
	}
	switch r := r.(type) {
	case *tree.Scan:
		return a.scanned(r, r.Indexes[place]), true
	case *tree.Project:
		return a.In(r).Of(r.Items[place].Expr), true
	case *tree.Aggregate:
		if place < len(r.Keys) {
			return a.In(r).Of(r.Keys[place].Expr), true
		}
		if f := r.Funcs[place-len(r.Keys)]; (f.Name == "min" || f.Name == "max") && !f.State {
			return a.In(r).Of(f.Args[0]), true
		}
	}
	return Unknown, true
}

// searchedPerRead is how many pieces' bounds are read in the time that it takes to find one piece.
const searchedPerRead = 16

func (a *Analysis) scanned(scan *tree.Scan, index int) Interval {
	snapshot := a.snapshot(scan.Table)
	if index < 0 || snapshot.Bounds == nil || snapshot.Remote != nil || snapshot.Memory != nil {
		return Unknown
	}
	if scan.Pieces != nil && len(scan.Pieces)*searchedPerRead < len(snapshot.Pieces) {
		return ofPieces(snapshot, index, tree.Each(scan.Pieces, snapshot.Index))
	}
	key := tableColumn{scan.Table, index}
	if _, ok := a.tables[key]; !ok {
		a.tables[key] = ofPieces(snapshot, index, tree.Indexes(len(snapshot.Pieces)))
	}
	return a.tables[key]
}

func ofPieces(snapshot *catalog.Snapshot, column int, places []int) Interval {
	bounds, all := snapshot.Bounds(column), Interval{}
	first := true
	for _, place := range places {
		if bounds.Nulls[place] == snapshot.Pieces[place].Rows {
			continue
		}
		if !bounds.Known(place) {
			return Unknown
		}
		own := stored(&bounds.Min, &bounds.Max, place)
		if first {
			all, first = own, false
		}
		all = all.union(own)
	}
	return all
}

// stored encloses the values from a row of low to that of high.
func stored(low, high *vector.Vector, row int) Interval {
	if low.Type.Kind == vector.Interval {
		const longestMonth = 31
		v := vector.Values[vector.IntervalValue](low)[row]
		days := longestMonth*math.Abs(float64(v.Months)) + math.Abs(float64(v.Days)) + math.Abs(float64(v.Micros))/float64(pgtime.Day)
		if low != high {
			return Unknown
		}
		// Its parts are added one after another, and may differ in sign.
		return between(-days, days, 0)
	}
	from, fromExact := number(low, row)
	to, toExact := number(high, row)
	if fromExact && toExact {
		return exactly(from, to, 0)
	}
	return between(from, to, 0)
}

// number is NaN for a value of any other type.
func number(v *vector.Vector, row int) (value float64, exact bool) {
	const wholeInDouble = 1 << 53
	switch v.Type.Kind {
	case vector.Float32:
		return float64(vector.Values[float32](v)[row]), true
	case vector.Float64:
		return vector.Values[float64](v)[row], true
	case vector.Int16, vector.Int32, vector.Int64, vector.Date:
		value = float64(int64(v.Integer(row).Lo))
		return value, math.Abs(value) < wholeInDouble
	case vector.Decimal:
		return numeric.At(v, row).Float64(), false
	case vector.Timestamp, vector.TimestampTZ:
		return float64(vector.Values[int64](v)[row]) / float64(pgtime.Day), false
	}
	return math.NaN(), false
}
