package dialect

import (
	"slices"
	"strconv"
	"strings"

	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/planner/tree"
)

// PostgreSQL finds a variance or a regression of doubles from running sums, which are exact for
// whole numbers. DuckDB keeps a running mean, which is not: of the variance of 1700000001 and its
// neighbours it gets 8 digits right. So for integers that were cast to doubles, exact sums are used.

// momentFinals are templates over the count $1, the sums of squared deviations of Y $2 and of X $3, the
// sum of their products $4, and the means of Y $5 and of X $6. Y is the first argument, or the only one.
var momentFinals = map[string]string{
	"var_pop": "$2 / $1", "var_samp": "$2 / nullif($1 - 1, 0)", "variance": "$2 / nullif($1 - 1, 0)",
	"stddev_pop": "sqrt($2 / $1)", "stddev_samp": "sqrt($2 / nullif($1 - 1, 0))", "stddev": "sqrt($2 / nullif($1 - 1, 0))",
	"covar_pop": "$4 / $1", "covar_samp": "$4 / nullif($1 - 1, 0)",
	"regr_syy": "$2", "regr_sxx": "$3", "regr_sxy": "$4",

	"corr":           "$4 / sqrt(nullif($2 * $3, 0))",
	"regr_slope":     "$4 / nullif($3, 0)",
	"regr_intercept": "$5 - $6 * $4 / nullif($3, 0)",
	"regr_r2":        "CASE WHEN $3 = 0 THEN NULL WHEN $2 = 0 THEN 1::DOUBLE ELSE $4 * $4 / ($2 * $3) END",
}

// fromExactMoments translates the calls that momentFinals lists, if all their arguments were integers.
func fromExactMoments(c AggregateCall) (AggregateTranslation, bool) {
	final, listed := momentFinals[c.Name]
	if !listed || c.Distinct || slices.ContainsFunc(c.Args, func(arg Arg) bool { return !wasInteger(arg) }) {
		return AggregateTranslation{}, false
	}
	m := moments{call: c, wasCast: true}
	y, x := 0, len(c.Args)-1
	values := []func() string{
		m.count,
		func() string { return m.deviations(y, y) }, func() string { return m.deviations(x, x) }, func() string { return m.deviations(y, x) },
		func() string { return m.mean(y) }, func() string { return m.mean(x) },
	}
	sql := tree.Expand(final, func(slot int) string { return values[slot]() })
	return AggregateTranslation{Parts: m.parts, Final: sql, Type: c.Result}, true
}

func wasInteger(arg Arg) bool {
	return arg.Type.OID == pgtypes.Float8 && arg.Operator == tree.OpCast && integerDigits[arg.Operands[0].OID] > 0
}

// moments collects the parts that a final template asks for. Its methods return templates over them.
type moments struct {
	call AggregateCall
	// wasCast is set if the integers were cast to doubles.
	wasCast bool
	parts   []Part
}

// These name the calls by which the exact sums take bigints apart, so that bounds can spare them.
const (
	// OpLowHalf and OpHighHalf cut a bigint into signed terms of 32 bits. The high one counts 2^32 times.
	OpLowHalf  = "LOW HALF"
	OpHighHalf = "HIGH HALF"
	// OpHalvesProduct multiplies one or two such terms.
	OpHalvesProduct = "PRODUCT OF HALVES"
)

// A factor makes a bigint from the call's arguments.
type factor = func(args []tree.Expr) tree.Expr

// value is an argument, or NULL in the rows where the other one is.
func (m *moments) value(arg int) factor {
	return func(args []tree.Expr) tree.Expr {
		if len(args) == 1 {
			return &tree.Call{Name: tree.OpCast, SQL: "$1::BIGINT", Args: args, Of: bigint, Strict: true}
		}
		// DuckDB computes this once for all parts, as it would not a CASE.
		return &tree.Call{Name: tree.OpUnlessNull, SQL: "$1::BIGINT | ($2::BIGINT & 0)", Args: []tree.Expr{args[arg], args[1-arg]}, Of: bigint, Strict: true}
	}
}

func (m *moments) part(name string, term factor) string {
	m.parts = append(m.parts, Part{Name: name, Term: term, Uncast: m.wasCast})
	return "$" + strconv.Itoa(len(m.parts))
}

func (m *moments) count() string { return m.part("count", m.value(0)) }

func (m *moments) mean(arg int) string {
	return expand(formulaCall("pg_numeric_double", "_ _ /"), m.total(m.limbs(arg)), m.count())
}

// deviations is the sum of the products of two arguments' distances from their means.
func (m *moments) deviations(a, b int) string {
	n := m.count()
	return expand(formulaCall("pg_numeric_double", "_ _ * _ _ * - _ /"), n, m.products(a, b), m.total(m.limbs(a)), m.total(m.limbs(b)), n)
}

// products is the sum of the products of two arguments.
func (m *moments) products(a, b int) string {
	var products []limb
	// In one order, the same product is the same part.
	for _, left := range m.limbs(min(a, b)) {
		for _, right := range m.limbs(max(a, b)) {
			factors := slices.Concat(left.factors, right.factors)
			if a == b && left.place > right.place {
				slices.Reverse(factors)
			}
			products = append(products, limb{factors, left.place + right.place})
		}
	}
	return m.total(products)
}

// A limb is a product that counts 2^32 times as much for each place.
type limb struct {
	factors []factor
	place   int
}

func (l limb) term(args []tree.Expr) tree.Expr {
	factors := tree.Each(l.factors, func(f factor) tree.Expr { return f(args) })
	return &tree.Call{Name: OpHalvesProduct, SQL: tree.Slots(1, len(factors), " * "), Args: factors, Of: bigint, Strict: true}
}

// limbs cuts an argument into signed terms of 32 bits, whose products fit a BIGINT.
func (m *moments) limbs(arg int) []limb {
	value, t := m.value(arg), m.call.Args[arg].Type
	if m.wasCast {
		t = m.call.Args[arg].Operands[0]
	}
	if t.OID != pgtypes.Int8 {
		return []limb{{[]factor{value}, 0}}
	}
	half := func(name, template string) []factor {
		return []factor{func(args []tree.Expr) tree.Expr {
			return &tree.Call{Name: name, SQL: template, Args: []tree.Expr{value(args)}, Of: bigint, Strict: true}
		}}
	}
	return []limb{
		{half(OpLowHalf, "xor($1 & 4294967295, 2147483648) - 2147483648"), 0},
		{half(OpHighHalf, "($1 >> 32) + (($1 >> 31) & 1)"), 1},
	}
}

// total sums limbs over the rows, and puts them together.
func (m *moments) total(limbs []limb) string {
	sums := tree.Each(limbs, func(l limb) string { return m.part("sum", l.term) })
	if len(limbs) == 1 {
		return sums[0]
	}
	text := "0"
	for _, l := range limbs {
		text += " _" + strings.Repeat(" 4294967296 *", l.place) + " +"
	}
	return expand(formula(text), sums...)
}
