package bind

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/planner/tree"
)

func (b *binder) operatorExpr(n *pg.A_Expr, s *scope) (tree.Expr, error) {
	symbol, ok := builtin(n.Name)
	if !ok {
		return nil, pgerr.New(pgerr.UndefinedFunction, "operator does not exist: %s", strings.Join(strs(n.Name), "."))
	}
	if link := n.Rexpr.GetSubLink(); n.Lexpr.GetRowExpr() != nil && link.GetSubLinkType() == pg.SubLinkType_EXPR_SUBLINK {
		return b.compareWithRowOf(symbol, n.Lexpr, link, s)
	}
	if n.Kind == pg.A_Expr_Kind_AEXPR_OP {
		if e, err := b.rangeTest(symbol, n.Lexpr, n.Rexpr, s); e != nil || err != nil {
			return e, err
		}
	}
	if e, err := b.pageRange(n, symbol, s); e != nil || err != nil {
		return e, err
	}
	nodes := []*pg.Node{n.Lexpr, n.Rexpr}
	if list := n.Rexpr.GetList(); list != nil {
		nodes = append(nodes[:1], list.Items...)
	} else if n.Lexpr == nil {
		nodes = nodes[1:]
	}
	args, err := b.exprs(nodes, s)
	if err != nil {
		return nil, err
	}
	switch n.Kind {
	case pg.A_Expr_Kind_AEXPR_IN:
		e, err := b.inList(args[0], args[1:])
		return negate(e, symbol == "<>"), err
	case pg.A_Expr_Kind_AEXPR_OP_ANY, pg.A_Expr_Kind_AEXPR_OP_ALL:
		return b.quantifiedArray(symbol, args[0], args[1], n.Kind == pg.A_Expr_Kind_AEXPR_OP_ALL)
	case pg.A_Expr_Kind_AEXPR_DISTINCT, pg.A_Expr_Kind_AEXPR_NOT_DISTINCT:
		e, err := b.notDistinct(args[0], args[1])
		return negate(e, n.Kind == pg.A_Expr_Kind_AEXPR_DISTINCT), err
	case pg.A_Expr_Kind_AEXPR_NULLIF:
		return b.nullIf(args[0], args[1])
	case pg.A_Expr_Kind_AEXPR_BETWEEN, pg.A_Expr_Kind_AEXPR_NOT_BETWEEN, pg.A_Expr_Kind_AEXPR_BETWEEN_SYM, pg.A_Expr_Kind_AEXPR_NOT_BETWEEN_SYM:
		e, err := once(args[0], func(value tree.Expr) (tree.Expr, error) {
			return b.between(value, args[1], args[2], strings.HasSuffix(symbol, "SYMMETRIC"))
		})
		return negate(e, strings.HasPrefix(symbol, "NOT")), err
	}
	if len(args) == 2 {
		return b.Operator(symbol, args[0], args[1])
	}
	c, err := b.resolveOperator(symbol, args...)
	if err != nil {
		return nil, err
	}
	return b.translate(c)
}

func (b *binder) between(value, low, high tree.Expr, symmetric bool) (tree.Expr, error) {
	above, err := b.Operator(">=", value, low)
	if err != nil {
		return nil, err
	}
	below, err := b.Operator("<=", value, high)
	if err != nil || !symmetric {
		return tree.And(above, below), err
	}
	reversed, err := b.between(value, high, low, false)
	return tree.Or(tree.And(above, below), reversed), err
}

// equatable converts two values so that PostgreSQL's = is DuckDB's.
func (b *binder) equatable(left, right tree.Expr) ([]tree.Expr, error) {
	c, err := b.resolveOperator("=", left, right)
	if err != nil {
		return nil, err
	}
	pair, err := b.common("=", c.args)
	if err != nil {
		return nil, err
	}
	return each(pair, groupKey)
}

func (b *binder) notDistinct(left, right tree.Expr) (tree.Expr, error) {
	switch {
	case isRow(left) && isRow(right):
		fields, err := pairwise(left, right, b.notDistinct)
		return tree.And(fields...), err
	case isNull(right) && right.Type().OID == pgtypes.Unknown:
		return tree.Postfix(tree.OpIsNull, left), nil
	case isNull(left) && left.Type().OID == pgtypes.Unknown:
		return tree.Postfix(tree.OpIsNull, right), nil
	}
	pair, err := b.equatable(left, right)
	if err != nil {
		return nil, err
	}
	return tree.Raw("$1 IS NOT DISTINCT FROM $2", tree.Boolean, pair...), nil
}

// pairwise applies f to the matching fields of two row constructors.
func pairwise(left, right tree.Expr, f func(l, r tree.Expr) (tree.Expr, error)) ([]tree.Expr, error) {
	l, r := left.(*tree.Call).Args, right.(*tree.Call).Args
	if len(l) != len(r) {
		return nil, pgerr.New(pgerr.SyntaxError, "unequal number of entries in row expressions")
	}
	return each(tree.Indexes(len(l)), func(i int) (tree.Expr, error) { return f(l[i], r[i]) })
}

// compareRows compares field by field, so that a NULL matters only until the order is decided.
func (b *binder) compareRows(symbol string, left, right tree.Expr) (tree.Expr, error) {
	compare := func(symbol string) ([]tree.Expr, error) {
		return pairwise(left, right, func(l, r tree.Expr) (tree.Expr, error) { return b.Operator(symbol, l, r) })
	}
	fields, err := compare(symbol)
	switch {
	case err != nil:
		return nil, err
	case len(fields) == 0 || !slices.Contains([]string{"=", "<>", "<", "<=", ">", ">="}, symbol):
		return nil, pgerr.New(pgerr.FeatureNotSupported, "could not determine interpretation of row comparison operator %s", symbol)
	case symbol == "=":
		return tree.And(fields...), nil
	case symbol == "<>":
		return tree.Or(fields...), nil
	}
	decided, err := compare(symbol[:1])
	if err != nil {
		return nil, err
	}
	equal, err := compare("=")
	if err != nil {
		return nil, err
	}
	result := fields[len(fields)-1]
	for i := len(fields) - 2; i >= 0; i-- {
		result = tree.Or(decided[i], tree.And(equal[i], result))
	}
	return result, nil
}
