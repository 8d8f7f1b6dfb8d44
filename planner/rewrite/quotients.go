package rewrite

import (
	"math"
	"slices"

	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/internal/pgvalue"
	"splitql-proxy/planner/dialect"
	"splitql-proxy/planner/tree"
)

// PostgreSQL rounds a quotient of numerics to 16 digits or more, which takes a function in Go. Many uses need
// none of those digits. If the operands have at most 14, the rounding cannot carry the quotient
// across a whole number, or across a constant that is as short, so the use can go by the operands instead.
const shortDigits = 15

// withoutQuotients rewrites those uses in one operator.
//
//	floor(price / 25) * 25   →   price - price % 25
//	price / quantity > 10    →   price > 10 * quantity
func (n arithmetic) withoutQuotients(r tree.Rel) tree.Rel {
	outputs := r.Outputs()
	var labels []tree.Item
	if agg, ok := r.(*tree.Aggregate); ok {
		labels = n.groupByBins(agg)
	}
	_, scans := r.(*tree.Scan)
	r = tree.Mapper{Expr: func(e tree.Expr) tree.Expr {
		return tree.Rewrite(e, func(e tree.Expr) tree.Expr {
			call, ok := e.(*tree.Call)
			switch {
			case !ok:
				return nil
			case slices.Contains(tree.Comparisons, call.Name):
				return n.crossMultiplied(call)
			case scans:
				// Row groups are pruned by the names of the calls in a scan's conjuncts.
				return nil
			case call.Name == tree.OpCast && call.Of.OID == pgtypes.Float8:
				return n.quotientAsDouble(call)
			case call.Name == "width_bucket":
				return n.bucketOfDouble(call)
			}
			if label := n.binLabel(call); label != nil {
				return label
			}
			return nil
		})
	}}.Map(r)
	return withValues(r, outputs, labels)
}

// groupByBins groups by the starts of bins, and returns the keys that were their labels, to be computed for each group.
func (n arithmetic) groupByBins(agg *tree.Aggregate) (labels []tree.Item) {
	for i, key := range agg.Keys {
		if label := n.binLabel(key.Expr); label != nil && len(tree.Uses(label.Args[1:]...)) == 0 {
			agg.Keys[i] = tree.Define("", label.Args[0])
			label.Args[0] = agg.Keys[i].Column
			labels = append(labels, tree.Item{Column: key.Column, Expr: label})
		}
	}
	return labels
}

func isQuotient(e tree.Expr) (*tree.Call, bool) {
	call, ok := e.(*tree.Call)
	return call, ok && call.Name == "/" && call.Of.OID == pgtypes.Numeric
}

// operands returns those of a quotient whose divisor is positive, or nils.
func (n arithmetic) operands(e tree.Expr) (dividend, divisor *decimal) {
	call, ok := isQuotient(e)
	if !ok || !tree.Repeatable(call) || tree.Uniform(call) || n.Of(call.Args[1]).Low <= 0 {
		return nil, nil
	}
	dividend, divisor = n.decimal(call.Args[0], narrowDigits), n.decimal(call.Args[1], narrowDigits)
	if dividend == nil || divisor == nil || !combined("+", dividend, divisor, narrowDigits).fits(shortDigits) {
		return nil, nil
	}
	return dividend, divisor
}

func (n arithmetic) crossMultiplied(comparison *tree.Call) tree.Expr {
	if len(comparison.Args) != 2 {
		return nil
	}
	constant, ok := comparison.Args[1].(*tree.Const)
	if !ok || constant.IsNull() {
		return nil
	}
	dividend, divisor := n.operands(comparison.Args[0])
	if dividend == nil {
		return nil
	}
	factor := n.decimal(constant, narrowDigits)
	if factor == nil {
		return nil
	}
	product := combined("*", factor, divisor, narrowDigits)
	if !combined("+", dividend, product, narrowDigits).fits(shortDigits) {
		return nil
	}
	return tree.Compare(dividend.expr, comparison.Name, widened(product))
}

// widened computes a product in all the digits of 64 bits, whatever those of its factors.
func widened(product *decimal) tree.Expr {
	call := product.expr.(*tree.Call)
	return call.WithArgs(castTo(call.Args[0], storage(narrowDigits, call.Args[0].Type().Scale)), call.Args[1])
}

// towardMultiple holds, for each rounding, templates that move $1 to a multiple of $2: for any $1, and for one that is not negative.
var towardMultiple = map[string]struct{ any, positive string }{
	"floor":   {"$1 - ($1 % $2 + $2) % $2", "$1 - $1 % $2"},
	"trunc":   {"$1 - $1 % $2", "$1 - $1 % $2"},
	"ceil":    {"$1 + ($2 - $1 % $2) % $2", "$1 + ($2 - $1 % $2) % $2"},
	"ceiling": {"$1 + ($2 - $1 % $2) % $2", "$1 + ($2 - $1 % $2) % $2"},
}

// multiple returns the dividend of a rounded quotient as that multiple of its divisor, and the divisor, or nils.
func (n arithmetic) multiple(e tree.Expr) (multiple, divisor tree.Expr) {
	rounding, ok := e.(*tree.Call)
	if !ok || len(rounding.Args) != 1 || rounding.Of.Precision == 0 || towardMultiple[rounding.Name].any == "" {
		return nil, nil
	}
	a, b := n.operands(rounding.Args[0])
	if a == nil {
		return nil, nil
	}
	template := towardMultiple[rounding.Name].any
	if n.Of(rounding.Args[0].(*tree.Call).Args[0]).Low >= 0 {
		template = towardMultiple[rounding.Name].positive
	}
	// DuckDB adds a digit for each sum, and must stay within 64 bits.
	common := pgtypes.Decimal(shortDigits, max(a.scale(), b.scale()))
	return tree.Raw(template, storage(narrowDigits, common.Scale), castTo(a.expr, common), castTo(b.expr, common)), b.expr
}

// binLabel returns a rounded quotient, or that times its divisor, as a call whose first argument is that multiple.
// It returns nil for anything else.
func (n arithmetic) binLabel(e tree.Expr) *tree.Call {
	call, ok := e.(*tree.Call)
	if !ok || call.Of.Precision == 0 {
		return nil
	}
	if multiple, divisor := n.multiple(call); multiple != nil {
		// The doubles come within a tenth of the whole number, to which the cast then rounds.
		sql := "($1::DOUBLE / $2::DOUBLE)::" + call.Of.Storage().String()
		return &tree.Call{SQL: sql, Args: []tree.Expr{multiple, divisor}, Of: call.Of}
	}
	if call.Name != "*" {
		return nil
	}
	for i, factor := range call.Args {
		if multiple, divisor := n.multiple(factor); multiple != nil && tree.Equal(divisor, call.Args[1-i]) {
			return castTo(multiple, call.Of).(*tree.Call)
		}
	}
	return nil
}

// bucketOfDouble finds the bucket of a short numeric in doubles. It first moves the value
// off the edges of buckets, by less than the least distance that a value can have from one.
func (n arithmetic) bucketOfDouble(call *tree.Call) tree.Expr {
	if len(call.Args) != 4 || call.Args[0].Type().OID != pgtypes.Numeric || tree.Uniform(call) {
		return nil
	}
	low, high, count := n.Of(call.Args[1]), n.Of(call.Args[2]), n.Of(call.Args[3])
	if low.High >= high.Low || count.Low != count.High || count.Low < 1 {
		return nil
	}
	var scale uint8
	var sum float64
	for _, arg := range call.Args[:3] {
		if arg.Type().Precision == 0 {
			return nil
		}
		scale, sum = max(scale, arg.Type().Scale), sum+n.magnitude(arg)
	}
	nudge := math.Pow10(-int(scale)) / count.Low / 2
	if sum/nudge > math.Pow10(shortDigits-1) {
		return nil
	}
	args := append(slices.Clip(call.Args), &tree.Const{Value: pgvalue.Fixed(pgtypes.Float8, nudge)})
	return tree.Raw(dialect.NudgedBucket, call.Of, args...)
}

// quotientAsDouble is for the likes of bytes / 1000.0, which are short and exact.
func (n arithmetic) quotientAsDouble(cast *tree.Call) tree.Expr {
	quotient, ok := isQuotient(cast.Args[0])
	if !ok || tree.Uniform(quotient) {
		return nil
	}
	if exact := n.quotient(quotient.Args[0], quotient.Args[1]); exact != nil && exact.castsExactly(cast.Of) {
		return castTo(exact.expr, cast.Of)
	}
	return nil
}
