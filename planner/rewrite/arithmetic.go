package rewrite

import (
	"math"
	"slices"

	"splitql-proxy/catalog"
	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/internal/vector"
	"splitql-proxy/planner/dialect"
	"splitql-proxy/planner/tree"
)

// narrowDigits is the most digits that DuckDB computes in 64 bits.
const narrowDigits = 18

// NarrowSums spares sums the work that the snapshots' bounds prove needless. Numeric terms are
// computed in 64 bits where they fit: by declared precisions, price * (1 - discount) needs 128, at
// twice the time. A sum's type depends only on its term's scale. Floats are not searched for infinities.
func NarrowSums(root tree.Rel, snapshot func(*catalog.Table) *catalog.Snapshot) tree.Rel {
	n := &sumNarrower{snapshot: snapshot}
	for _, source := range tree.Sources(root) {
		source.Rel = n.rel(source.Rel)
	}
	return n.rel(root)
}

type sumNarrower struct {
	snapshot func(*catalog.Table) *catalog.Snapshot
	scans    []*tree.Scan
}

func (n *sumNarrower) rel(r tree.Rel) tree.Rel {
	r = tree.MapChildren(r, n.rel)
	switch r := r.(type) {
	case *tree.Scan:
		n.scans = append(n.scans, r)
	case *tree.Aggregate:
		for _, f := range r.Funcs {
			if f.Name == "sum" && f.Args[0].Type().Precision > narrowDigits {
				if narrow, _ := n.expr(f.Args[0]); narrow != nil {
					f.Args[0] = narrow
				}
			}
		}
		return n.withoutInfinityChecks(r)
	}
	return r
}

func (n *sumNarrower) withoutInfinityChecks(agg *tree.Aggregate) tree.Rel {
	needless, funcs := tree.Partition(agg.Funcs, func(f tree.Func) bool {
		if len(f.Args) != 1 || f.Name != "bool_or" {
			return false
		}
		test, ok := f.Args[0].(*tree.Call)
		return ok && test.SQL == dialect.IsInfinite && !math.IsInf(n.magnitude(test.Args[0]), 0)
	})
	agg.Funcs = funcs
	return tree.Extend(agg, tree.Each(needless, func(f tree.Func) tree.Item { return tree.Item{Column: f.Column, Expr: tree.Bool(false)} }))
}

// expr returns e in DuckDB's own arithmetic and a bound on its magnitude, or nil if it may not fit.
func (n *sumNarrower) expr(e tree.Expr) (narrow tree.Expr, bound float64) {
	t := e.Type()
	if t.OID != pgtypes.Numeric || t.Precision == 0 || t.Scale >= narrowDigits {
		return nil, 0
	}
	call, ok := e.(*tree.Call)
	if !ok || len(call.Args) != 2 || !slices.Contains([]string{"+", "-", "*"}, call.Name) {
		if t.Precision > narrowDigits {
			return nil, 0
		}
		return e, min(math.Pow10(int(t.Precision-t.Scale)), n.magnitude(e))
	}
	left, a := n.expr(call.Args[0])
	right, b := n.expr(call.Args[1])
	if left == nil || right == nil {
		return nil, 0
	}
	bound, scale := a+b, max(left.Type().Scale, right.Type().Scale)
	if call.Name == "*" {
		bound, scale = a*b, left.Type().Scale+right.Type().Scale
	}
	// One digit is to spare, for the rounding in these floats.
	if scale != t.Scale || bound >= math.Pow10(narrowDigits-1-int(scale)) {
		return nil, 0
	}
	return &tree.Call{SQL: "$1 " + call.Name + " $2", Args: []tree.Expr{left, right}, Of: t, Strict: true}, bound
}

// magnitude bounds a column's absolute value by its statistics.
func (n *sumNarrower) magnitude(e tree.Expr) float64 {
	if cast, ok := e.(*tree.Call); ok && cast.Name == tree.OpCast && cast.Of.Mod == pgtypes.NoMod {
		e = cast.Args[0]
	}
	for _, scan := range n.scans {
		i := slices.IndexFunc(scan.Columns, func(c *tree.Column) bool { return tree.Expr(c) == e })
		if snapshot := n.snapshot(scan.Table); i >= 0 && snapshot.Bounds != nil {
			return largest(snapshot.Bounds(scan.Indexes[i]))
		}
	}
	return math.Inf(1)
}

func largest(b *catalog.Bounds) float64 {
	var at func(v *vector.Vector, piece int) float64
	switch t := b.Min.Type; {
	case t.Kind == vector.Float32:
		at = func(v *vector.Vector, piece int) float64 { return float64(vector.Values[float32](v)[piece]) }
	case t.Kind == vector.Float64:
		at = func(v *vector.Vector, piece int) float64 { return vector.Values[float64](v)[piece] }
	case t.Size() <= 8 && slices.Contains([]vector.Kind{vector.Int16, vector.Int32, vector.Int64, vector.Decimal}, t.Kind):
		unit := math.Pow10(-int(t.Scale))
		at = func(v *vector.Vector, piece int) float64 { return float64(int64(v.Integer(piece).Lo)) * unit }
	}
	bound := 0.0
	for piece := range b.Min.Len {
		if at == nil || !b.Known(piece) {
			return math.Inf(1)
		}
		bound = max(bound, -at(&b.Min, piece), at(&b.Max, piece))
	}
	return bound
}
