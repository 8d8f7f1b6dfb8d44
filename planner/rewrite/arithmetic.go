package rewrite

import (
	"cmp"
	"math"
	"slices"

	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/planner/dialect"
	"splitql-proxy/planner/interval"
	"splitql-proxy/planner/tree"
)

const (
	// narrowDigits is the most digits that DuckDB computes in 64 bits.
	narrowDigits = 18
	// summedDigits leaves room in 128 bits for a sum of 10^10 terms.
	summedDigits = 28
	widestDigits = 38
)

// arithmetic spares the work in one operator that the snapshots' bounds prove needless.
type arithmetic struct{ *interval.Scope }

// magnitude bounds the absolute value of a number.
func (n arithmetic) magnitude(e tree.Expr) float64 {
	if constant, ok := e.(*tree.Const); ok && constant.IsNull() {
		return 0
	}
	return n.Of(e).Magnitude()
}

// narrow computes numerics in 64 bits where they fit: by declared precisions, price * (1 - discount) needs 128, at
// twice the time, and the product of two numeric(38, 2) is unbounded.
func (n arithmetic) narrow(r tree.Rel) tree.Rel {
	if agg, ok := r.(*tree.Aggregate); ok {
		for i, f := range agg.Funcs {
			// A sum's type depends only on its term's scale.
			if f.Name == "sum" {
				agg.Funcs[i].Args = []tree.Expr{n.inAnyStorage(f.Args[0])}
			}
		}
	}
	return tree.Mapper{Expr: n.expr}.Map(r)
}

// sums has DuckDB add the terms of an unbounded numeric whole, where they fit a DECIMAL.
func (n arithmetic) sums(r tree.Rel) tree.Rel {
	return withCalls(r, func(f tree.Func, agg *tree.Aggregate) tree.Expr {
		if arg, ok := first(f.Args).(*tree.Call); ok && dialect.IsPartOfSum(arg) {
			if term := n.term(arg.Args[0]); term != nil {
				return term.part(f, arg.Name, agg)
			}
		}
		agg.Funcs = append(agg.Funcs, f)
		return nil
	})
}

// withCalls passes each call of an aggregate to replace, which adds it or a cheaper form to
// agg, or returns its value if that needs no call of its own.
func withCalls(r tree.Rel, replace func(f tree.Func, agg *tree.Aggregate) tree.Expr) tree.Rel {
	agg, ok := r.(*tree.Aggregate)
	if !ok {
		return r
	}
	var known []tree.Item
	outputs, funcs := agg.Outputs(), agg.Funcs
	agg.Funcs = nil
	for _, f := range funcs {
		if value := replace(f, agg); value != nil {
			known = append(known, tree.Item{Column: f.Column, Expr: value})
		}
	}
	return withValues(agg, outputs, known)
}

// withValues gives r these outputs, of which some are computed from its own.
func withValues(r tree.Rel, outputs []*tree.Column, computed []tree.Item) tree.Rel {
	if len(computed) == 0 {
		return r
	}
	values := tree.Definitions(computed)
	return &tree.Project{In: r, Items: tree.Each(outputs, func(c *tree.Column) tree.Item {
		return tree.Item{Column: c, Expr: cmp.Or(values[c], tree.Expr(c))}
	})}
}

func first(exprs []tree.Expr) tree.Expr {
	if len(exprs) == 0 {
		return nil
	}
	return exprs[0]
}

// expr keeps the storage of e.
func (n arithmetic) expr(e tree.Expr) tree.Expr {
	return tree.Rewrite(e, func(e tree.Expr) tree.Expr {
		call, ok := e.(*tree.Call)
		if !ok {
			return nil
		}
		if narrow := n.inAnyStorage(call); narrow != e {
			return castTo(narrow, call.Of)
		}
		if call.Name == tree.OpCast && isWide(call.Args[0]) {
			if d := n.decimal(call.Args[0], narrowDigits); d != nil && d.castsExactly(call.Of) {
				return castTo(d.expr, call.Of)
			}
		}
		if !call.AnyDecimal {
			return nil
		}
		changed := *call
		changed.Args = tree.Each(call.Args, func(arg tree.Expr) tree.Expr { return n.expr(n.inAnyStorage(arg)) })
		return &changed
	})
}

// isWide reports whether e is computed in 128 bits.
func isWide(e tree.Expr) bool {
	call, ok := e.(*tree.Call)
	return ok && call.Of.OID == pgtypes.Numeric && call.Of.Precision > narrowDigits && (call.Name != tree.OpCast || isWide(call.Args[0]))
}

// inAnyStorage returns e in 64 bits if it fits, and otherwise as it is.
func (n arithmetic) inAnyStorage(e tree.Expr) tree.Expr {
	if isWide(e) {
		if d := n.decimal(e, narrowDigits); d != nil {
			return d.expr
		}
	}
	return e
}

func castTo(e tree.Expr, t pgtypes.Type) tree.Expr {
	return &tree.Call{Name: tree.OpCast, SQL: "$1::" + t.Storage().String(), Args: []tree.Expr{e}, Of: t, Strict: true}
}

// decimal is a numeric in DuckDB's own arithmetic, with a bound on its magnitude.
type decimal struct {
	expr  tree.Expr
	bound float64
}

func (d *decimal) scale() uint8 { return d.expr.Type().Scale }

// fits leaves one digit to spare, for the rounding in these floats.
func (d *decimal) fits(digits uint8) bool {
	return d.scale() < digits && d.bound < math.Pow10(int(digits)-1-int(d.scale()))
}

func (d *decimal) castsExactly(to pgtypes.Type) bool {
	const doubleDigits = 16
	return to.OID == pgtypes.Float8 && d.fits(doubleDigits) || to.OID == pgtypes.Numeric && to.Precision > 0 && to.Precision < widestDigits ||
		to.OID == pgtypes.Int4 || to.OID == pgtypes.Int8
}

// storage is the DECIMAL in which values of so many digits are computed.
func storage(digits, scale uint8) pgtypes.Type {
	if digits > narrowDigits {
		digits = widestDigits
	}
	return pgtypes.Decimal(digits, scale)
}

// decimal returns e as a DECIMAL of its scale, or nil if it may have more digits or its scale varies.
func (n arithmetic) decimal(e tree.Expr, digits uint8) *decimal {
	t := e.Type()
	if t.OID != pgtypes.Numeric {
		return nil
	}
	if call, ok := e.(*tree.Call); ok {
		if d := n.decimalCall(call, digits); d != nil && d.fits(digits) {
			return d
		}
	}
	d := &decimal{e, min(math.Pow10(int(t.Precision-t.Scale)), n.magnitude(e))}
	switch {
	case t.Precision > 0 && t.Precision <= storage(digits, 0).Precision:
		return d
	case t.Precision == 0 || !d.fits(digits):
		return nil
	}
	if cast, ok := e.(*tree.Call); ok && cast.Name == tree.OpCast && cast.Args[0].Type().OID == pgtypes.Int8 {
		e = cast.Args[0]
	}
	return &decimal{castTo(e, storage(digits, t.Scale)), d.bound}
}

func (n arithmetic) decimalCall(call *tree.Call, digits uint8) *decimal {
	values, isChoice := choices(call)
	operands := make([]*decimal, 0, len(values))
	for _, i := range values {
		operand := n.decimal(call.Args[i], digits)
		if operand == nil {
			return nil
		}
		operands = append(operands, operand)
	}
	switch {
	case isChoice:
		return chosen(call, values, operands, digits)
	case len(operands) == 2:
		return combined(call.Name, operands[0], operands[1], digits)
	case len(operands) == 1 && call.Name == tree.OpCast && call.Of.Precision == 0:
		return operands[0]
	case len(operands) == 1 && call.Of.Precision > 0 && call.Of.Scale < digits:
		// A cast rounds half away from zero.
		if call.Of.Scale < operands[0].scale() {
			operands[0].bound++
		}
		return &decimal{castTo(operands[0].expr, storage(digits, call.Of.Scale)), operands[0].bound}
	}
	return nil
}

// choices lists the arguments from which a call makes its value, and says whether it only picks one of them.
func choices(call *tree.Call) (values []int, isChoice bool) {
	switch picked := interval.Choices(call); {
	case picked != nil:
		return picked, true
	case len(call.Args) == 2 && slices.Contains([]string{"+", "-", "*"}, call.Name):
		return []int{0, 1}, false
	case call.Name == "round" || call.Name == tree.OpCast && call.Of.Mod == pgtypes.NoMod:
		return []int{0}, false
	}
	return nil, false
}

func chosen(call *tree.Call, values []int, operands []*decimal, digits uint8) *decimal {
	choice, bound := *call, 0.0
	choice.Args, choice.Of = slices.Clone(call.Args), storage(digits, operands[0].scale())
	for i, operand := range operands {
		if operand.scale() != choice.Of.Scale {
			return nil
		}
		choice.Args[values[i]], bound = operand.expr, max(bound, operand.bound)
	}
	return &decimal{&choice, bound}
}

func combined(operator string, a, b *decimal, digits uint8) *decimal {
	bound, scale := a.bound+b.bound, max(a.scale(), b.scale())
	if operator == "*" {
		bound, scale = a.bound*b.bound, a.scale()+b.scale()
	}
	if digits > narrowDigits {
		a = &decimal{castTo(a.expr, storage(digits, a.scale())), a.bound}
	}
	return &decimal{&tree.Call{Name: operator, SQL: "$1 " + operator + " $2", Args: []tree.Expr{a.expr, b.expr}, Of: storage(digits, scale), Strict: true, Form: tree.Native}, bound}
}
