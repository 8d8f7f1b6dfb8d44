package rewrite

import (
	"math"
	"slices"

	"splitql-proxy/catalog"
	"splitql-proxy/internal/numeric"
	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/internal/vector"
	"splitql-proxy/planner/tree"
)

// magnitudes bounds numbers by the statistics of the scans that have been seen.
type magnitudes struct {
	snapshot func(*catalog.Table) *catalog.Snapshot
	scans    []*tree.Scan
	known    map[*tree.Column]float64
}

// magnitude bounds the absolute value of a constant or a column, and is infinite for anything else.
func (m *magnitudes) magnitude(e tree.Expr) float64 {
	if cast, ok := e.(*tree.Call); ok && cast.Name == tree.OpCast && cast.Of.Mod == pgtypes.NoMod {
		e = cast.Args[0]
	}
	switch e := e.(type) {
	case *tree.Const:
		if e.IsNull() {
			return 0
		}
		return size(&e.Vector, 0)
	case *tree.Column:
		if _, ok := m.known[e]; !ok {
			m.known[e] = m.largest(e)
		}
		return m.known[e]
	}
	return math.Inf(1)
}

func (m *magnitudes) largest(c *tree.Column) float64 {
	scan := slices.IndexFunc(m.scans, func(scan *tree.Scan) bool { return slices.Contains(scan.Columns, c) })
	if scan < 0 || m.snapshot(m.scans[scan].Table).Bounds == nil {
		return math.Inf(1)
	}
	snapshot := m.snapshot(m.scans[scan].Table)
	b := snapshot.Bounds(m.scans[scan].Indexes[slices.Index(m.scans[scan].Columns, c)])
	bound := 0.0
	for piece := range b.Min.Len {
		if b.Nulls[piece] == snapshot.Pieces[piece].Rows {
			continue
		}
		if !b.Known(piece) {
			return math.Inf(1)
		}
		bound = max(bound, size(&b.Min, piece), size(&b.Max, piece))
	}
	return bound
}

// size is infinite for NaN and for what is no number.
func size(v *vector.Vector, row int) float64 {
	value := math.NaN()
	switch v.Type.Kind {
	case vector.Float32:
		value = float64(vector.Values[float32](v)[row])
	case vector.Float64:
		value = vector.Values[float64](v)[row]
	case vector.Int16, vector.Int32, vector.Int64, vector.Decimal:
		value = numeric.At(v, row).Float64()
	}
	if math.IsNaN(value) {
		return math.Inf(1)
	}
	return math.Abs(value)
}

// staysFinite lists the calls that fail rather than make an infinity of finite arguments.
var staysFinite = []string{
	"+", "-", "*", "/", "^", "abs", "sqrt", "exp", "ln", "log", "log10", "pow", "power", "round", "floor", "ceil", "ceiling",
	tree.OpCast, tree.OpCase, tree.OpCoalesce, tree.OpWhen, tree.OpNullIf,
}

// finite reports whether e is never infinite.
func (m *magnitudes) finite(e tree.Expr) bool {
	t := e.Type()
	if t.Precision > 0 || slices.Contains([]pgtypes.OID{pgtypes.Bool, pgtypes.Int2, pgtypes.Int4, pgtypes.Int8}, t.OID) {
		return true
	}
	call, ok := e.(*tree.Call)
	if !ok {
		return !math.IsInf(m.magnitude(e), 0)
	}
	return slices.Contains(staysFinite, call.Name) && !slices.ContainsFunc(call.Args, func(arg tree.Expr) bool { return !m.finite(arg) })
}
