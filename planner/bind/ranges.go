package bind

import (
	"regexp"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/internal/pgvalue"
	"splitql-proxy/planner/tree"
)

// A range that is built only to be tested becomes comparisons, which can prune files and drive a join.

var rangeElements = map[string]pgtypes.OID{
	"int4range": pgtypes.Int4, "int8range": pgtypes.Int8, "numrange": pgtypes.Numeric,
	"daterange": pgtypes.Date, "tsrange": pgtypes.Timestamp, "tstzrange": pgtypes.TimestampTZ,
}

// span is a range, in which a NULL is no bound.
type span struct {
	low, high         tree.Expr
	withLow, withHigh bool
	// reversed tests for bounds in the wrong order.
	reversed tree.Expr
}

// rangeLiteral matches the text of a range that is not empty, if its bounds need no escapes.
var rangeLiteral = regexp.MustCompile(`^\s*([[(])("[^"\\]+"|[^"\\,()[\]]*),("[^"\\]+"|[^"\\,()[\]]*)([])])\s*$`)

// rangeCallOf returns the call that builds a range, which may be written as a literal, or nil.
func rangeCallOf(n *pg.Node) *pg.FuncCall {
	if call := n.GetFuncCall(); call != nil && rangeElements[functionName(call)] != 0 {
		return call
	}
	cast := n.GetTypeCast()
	parts := rangeLiteral.FindStringSubmatch(cast.GetArg().GetAConst().GetSval().GetSval())
	if parts == nil || rangeElements[lastName(cast.TypeName.Names)] == 0 || len(cast.TypeName.ArrayBounds) > 0 {
		return nil
	}
	at := locationOf(n)
	args := tree.Each([]string{parts[2], parts[3], parts[1] + parts[4]}, func(text string) *pg.Node {
		if text == "" {
			return &pg.Node{Node: &pg.Node_AConst{AConst: &pg.A_Const{Isnull: true, Location: at}}}
		}
		return pg.MakeAConstStrNode(strings.Trim(text, `"`), at)
	})
	return &pg.FuncCall{Funcname: cast.TypeName.Names, Args: args, Location: at}
}

// rangeTest binds range @> value, value <@ range and range && range. It returns nil for anything else.
func (b *binder) rangeTest(symbol string, left, right *pg.Node, s *scope) (tree.Expr, error) {
	if symbol == "<@" {
		symbol, left, right = "@>", right, left
	}
	first, second := rangeCallOf(left), rangeCallOf(right)
	if first == nil || symbol != map[bool]string{false: "@>", true: "&&"}[second != nil] {
		return nil, nil
	}
	outer, err := b.span(first, s)
	if outer == nil {
		return nil, err
	}
	if symbol == "@>" {
		value, err := b.expr(right, s)
		if err != nil || value.Type().OID != outer.low.Type().OID {
			return nil, err
		}
		return once(value, func(value tree.Expr) (tree.Expr, error) {
			test, err := b.meet(outer, &span{value, value, true, true, tree.Bool(false)})
			return tree.When(tree.Postfix(tree.OpIsNotNull, value), test), err
		})
	}
	other, err := b.span(second, s)
	if other == nil || other.low.Type().OID != outer.low.Type().OID {
		return nil, err
	}
	return b.meet(outer, other)
}

// span returns nil if the brackets are not known, or a bound cannot be evaluated twice.
func (b *binder) span(n *pg.FuncCall, s *scope) (*span, error) {
	c, err := b.resolve(n, s)
	if err != nil {
		return nil, err
	}
	ends := "[)"
	if len(c.args) == 3 {
		value, known := b.constant(c.args[2])
		if !known {
			return nil, nil
		}
		ends = value.String()
	}
	if ends != "[)" && ends != "[]" && ends != "(]" && ends != "()" {
		return nil, nil
	}
	r := &span{low: c.args[0], high: c.args[1], withLow: ends[0] == '[', withHigh: ends[1] == ']'}
	if !tree.Repeatable(r.low) || !tree.Repeatable(r.high) {
		return nil, nil
	}
	if r.reversed, err = b.Operator(">", r.low, r.high); err != nil {
		return nil, err
	}
	return r, nil
}

// startsBeforeEnd tests whether a value lies between the start of x and the end of y. It is NULL if a bound is missing.
func (b *binder) startsBeforeEnd(x, y *span) (tree.Expr, error) {
	oid := x.low.Type().OID
	switch discrete := oid == pgtypes.Int4 || oid == pgtypes.Int8 || oid == pgtypes.Date; {
	case x.withLow && y.withHigh:
		return b.Operator("<=", x.low, y.high)
	case x.withLow || y.withHigh || !discrete:
		return b.Operator("<", x.low, y.high)
	}
	// Between whole numbers or days there is nothing, so (1, 2) is empty.
	next, err := b.Operator("+", x.low, &tree.Const{Value: pgvalue.Fixed(pgtypes.Int4, int32(1))})
	if err != nil {
		return nil, err
	}
	return b.Operator("<", next, y.high)
}

// meet tests whether two ranges share a value: each starts before both end.
func (b *binder) meet(x, y *span) (tree.Expr, error) {
	tests, err := each([][2]*span{{x, x}, {y, y}, {x, y}, {y, x}}, func(pair [2]*span) (tree.Expr, error) {
		test, err := b.startsBeforeEnd(pair[0], pair[1])
		return tree.Postfix(tree.OpIsFalse, test), err
	})
	if err != nil {
		return nil, err
	}
	checked := "CASE WHEN $2 OR $3 THEN error('" + pgerr.Tag(pgerr.DataException) +
		"range lower bound must be less than or equal to range upper bound') ELSE $1 END"
	return &tree.Call{Name: tree.OpChecked, SQL: checked, Args: []tree.Expr{tree.Not(tree.Or(tests...)), x.reversed, y.reversed}, Of: tree.Boolean}, nil
}
