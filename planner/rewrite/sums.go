package rewrite

import (
	"splitql-proxy/internal/numeric"
	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/internal/pgvalue"
	"splitql-proxy/planner/dialect"
	"splitql-proxy/planner/tree"
)

// A term is an unbounded numeric that proves to fit a DECIMAL, so that DuckDB can add it whole.
type term struct {
	*decimal
	// dividend and divisor are set for a quotient, whose scale varies.
	dividend, divisor tree.Expr
}

func (n arithmetic) term(e tree.Expr) *term {
	for _, digits := range []uint8{narrowDigits, summedDigits} {
		if d := n.decimal(e, digits); d != nil && d.fits(digits) {
			return &term{decimal: d}
		}
	}
	if call, ok := e.(*tree.Call); ok && call.Name == "/" {
		return n.quotient(call.Args[0], call.Args[1])
	}
	return nil
}

// quotient makes cents / 100.0 a product. That is exact if it has no more than 17 digits, which any quotient keeps.
func (n arithmetic) quotient(dividend, divisor tree.Expr) *term {
	constant, ok := divisor.(*tree.Const)
	if !ok || constant.IsNull() {
		return nil
	}
	one, c := numeric.New(1, 0), numeric.At(&constant.Vector, 0)
	reciprocal, err := one.Div(c)
	if err != nil || reciprocal.Mul(c).Cmp(one) != 0 {
		return nil
	}
	a, b := n.decimal(dividend, narrowDigits), n.decimal(&tree.Const{Value: pgvalue.OfNumeric(reciprocal.Trim())}, narrowDigits)
	if a == nil || b == nil {
		return nil
	}
	if product := combined("*", a, b, narrowDigits); product.fits(narrowDigits) && !tree.IsVolatile(dividend) {
		return &term{product, a.expr, divisor}
	}
	return nil
}

// part stands in for a call that takes one part of the term. It adds to agg what that needs, and returns its value unless that is the call's own.
func (t *term) part(f tree.Func, part string, agg *tree.Aggregate) tree.Expr {
	integer := pgtypes.Of(pgtypes.Int4)
	switch {
	case part == dialect.UnitsPart || f.Name == "count":
		f.Args = []tree.Expr{t.expr}
		agg.Funcs = append(agg.Funcs, f)
		return nil
	case part == dialect.RestPart:
		return tree.Null(pgtypes.Of(pgtypes.Text))
	case part == dialect.LimbPart || part == dialect.OuterLimbPart:
		return tree.Int(0)
	case t.divisor == nil:
		return &tree.Const{Value: pgvalue.Fixed(integer.OID, int32(t.scale()))}
	}
	// The least dividend gives the greatest scale, and 0 gives the same as 1.
	f.Name, f.Column = "min", &tree.Column{Name: "min"}
	f.Args = []tree.Expr{tree.Raw("CASE WHEN $1 = 0 THEN 1::TINYINT ELSE abs($1) END", pgtypes.Type{}, t.dividend)}
	agg.Funcs = append(agg.Funcs, f)
	return tree.Raw(dialect.ScaleOfQuotient, integer, f.Column, t.divisor)
}
