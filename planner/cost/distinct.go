package cost

import (
	"math"
	"slices"
	"strings"

	"splitql-proxy/catalog"
	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/internal/vector"
	"splitql-proxy/planner/tree"
)

// Count is a number of different values or groups. It errs on the high side.
type Count struct {
	Count float64
	// Guessed is set if no statistic bears on it, so that it is just the most that there could be.
	Guessed bool
}

// values describes what a column or an expression holds.
type values struct {
	Count
	// span is the distance from the least to the greatest, in seconds for a date or a time, or 0 if unknown.
	span      float64
	clustered bool
}

var unknownValues = values{Count: Count{Count: math.MaxInt64, Guessed: true}}

// Drawn is how many different values come up in so many draws from equally likely ones.
func Drawn(distinct, draws float64) float64 { return -distinct * math.Expm1(-draws/distinct) }

// Distinct estimates the different combinations of some expressions. Their relation must have been estimated.
func (m *Model) Distinct(exprs ...tree.Expr) Count {
	all := Count{Count: 1}
	for _, e := range exprs {
		own := m.valuesOf(e)
		all.Count = min(all.Count*max(1, own.Count.Count), math.MaxInt64)
		all.Guessed = all.Guessed || own.Guessed
	}
	return all
}

// Groups estimates the rows of an aggregate over so many rows of its input.
func (m *Model) Groups(agg *tree.Aggregate, rows float64) (groups Count) {
	m.Estimate(agg.In)
	sets := agg.Sets
	if sets == nil {
		sets = [][]int{tree.Indexes(len(agg.Keys))}
	}
	for _, set := range sets {
		distinct := m.Distinct(tree.Each(set, func(key int) tree.Expr { return agg.Keys[key].Expr })...)
		groups.Count += max(1, Drawn(distinct.Count, rows))
		groups.Guessed = groups.Guessed || distinct.Guessed
	}
	return groups
}

func (m *Model) valuesOf(e tree.Expr) values {
	switch e := e.(type) {
	case *tree.Const:
		return values{Count: Count{Count: 1}}
	case *tree.Column:
		if v, known := m.values[e]; known {
			return v
		}
	case *tree.Call:
		if !e.Volatile || e.Of.OID == pgtypes.Bool {
			return m.valuesOfCall(e)
		}
	}
	return unknownValues
}

func (m *Model) valuesOfCall(call *tree.Call) values {
	if call.Of.OID == pgtypes.Bool {
		return values{Count: Count{Count: 2}}
	}
	if call.Name == tree.OpCase {
		var v values
		for _, result := range call.Args[:len(call.Args)/2+1] {
			own := m.valuesOf(result)
			v.Count = Count{v.Count.Count + own.Count.Count, v.Guessed || own.Guessed}
		}
		return v
	}
	args := tree.Each(call.Args, m.valuesOf)
	v := values{Count: Count{Count: 1}}
	for _, arg := range args {
		v.Count = Count{min(v.Count.Count*arg.Count.Count, math.MaxInt64), v.Guessed || arg.Guessed}
	}
	// The last argument that varies is the one that a call of a date or a number goes by.
	var subject values
	for _, arg := range args {
		if arg.Count.Count > 1 {
			subject = arg
		}
	}
	v.clustered = subject.clustered
	if most := mostValues(call, subject.span); most < v.Count.Count {
		v.Count = Count{Count: most}
	}
	if slices.Contains([]string{tree.OpCast, "date_trunc", "timezone", "+", "-"}, call.Name) {
		v.span = subject.span
	}
	return v
}

const day = 24 * 60 * 60

// units gives the seconds of each field of a date, and how many values it goes through before it repeats.
var units = map[string]struct{ seconds, cycle float64 }{
	"second": {1, math.Inf(1)}, "minute": {60, 60}, "hour": {3600, 24}, "day": {day, 31}, "dow": {day, 7}, "isodow": {day, 7}, "doy": {day, 366},
	"week": {7 * day, 53}, "month": {30 * day, 12}, "quarter": {91 * day, 4}, "year": {365 * day, math.Inf(1)},
}

// mostValues bounds the results of a call that brings values together, given the span of those that it takes.
func mostValues(call *tree.Call, span float64) float64 {
	if span == 0 {
		span = math.Inf(1)
	}
	switch call.Name {
	case tree.OpBitmapWord:
		return span/tree.BitsPerWord + 1
	case tree.OpCast:
		if call.Of.OID == pgtypes.Date {
			return span/day + 1
		}
	case "%", "mod":
		if divisor, ok := call.Args[1].(*tree.Const); ok && !divisor.IsNull() && isInteger(divisor.Vector.Type.Kind) {
			return max(1, math.Abs(float64(divisor.Int())))
		}
	case "date_trunc", "extract", "date_part":
		field, ok := call.Args[0].(*tree.Const)
		if !ok || field.IsNull() {
			break
		}
		if unit, known := units[strings.ToLower(field.Text())]; known && call.Name == "date_trunc" {
			return span/unit.seconds + 1
		} else if known {
			return min(span/unit.seconds+1, unit.cycle)
		}
	}
	return math.Inf(1)
}

func isInteger(kind vector.Kind) bool { return kind >= vector.Int16 && kind <= vector.Int64 }

func (m *Model) width(t pgtypes.Type) float64 {
	const intermediate = 16 // Most such values are 128-bit sums.
	if !t.Supported() {
		return intermediate
	}
	storage := t.Storage()
	if storage.Kind >= vector.Text {
		return m.VariableWidth
	}
	return float64(storage.Size())
}

type storedKey struct {
	snapshot *catalog.Snapshot
	column   int
}

// storedColumn is what a sample of a table's pieces says of a column.
type storedColumn struct {
	catalog.Profile
	bytesPerRow float64
}

func (m *Model) storedColumn(snapshot *catalog.Snapshot, column int) storedColumn {
	key := storedKey{snapshot, column}
	stored, known := m.stored[key]
	if known {
		return stored
	}
	if snapshot.Bounds != nil {
		stored.Profile = snapshot.Bounds(column).Profile(snapshot.Pieces)
	}
	if stored.bytesPerRow = stored.BytesPerRow; !stored.Sized && snapshot.Rows > 0 {
		stored.bytesPerRow = float64(snapshot.Bytes) / float64(snapshot.Rows) / float64(len(snapshot.Table.Visible()))
	}
	m.stored[key] = stored
	return stored
}

// within describes the column in some of its table's rows.
func (c storedColumn) within(rows, all float64) values {
	v := values{Count: Count{Count: max(1, rows), Guessed: true}, span: c.Span, clustered: c.Clustered}
	share := 1.0
	if c.Clustered && all > 0 {
		share = rows / all
		v.span *= share
	}
	if c.Distinct > 0 {
		v.Count = Count{Count: min(v.Count.Count, max(1, c.Distinct*share))}
	}
	if c.Room > 0 && c.Room*share <= v.Count.Count {
		v.Count = Count{Count: max(1, c.Room*share)}
	}
	return v
}
