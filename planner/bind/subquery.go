package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/planner/dialect"
	"splitql-proxy/planner/tree"
)

// subLink binds a subquery in an expression. With truthOnly, NULL and false are alike to the caller.
func (b *binder) subLink(n *pg.SubLink, s *scope, truthOnly bool) (tree.Expr, error) {
	defer b.sizes.ascend(sublinkDepth)
	if err := b.sizes.descend(sublinkDepth); err != nil {
		return nil, err
	}
	r, err := b.query(n.Subselect, s)
	if err != nil {
		return nil, err
	}
	switch n.SubLinkType {
	case pg.SubLinkType_EXISTS_SUBLINK:
		b.subqueryNames[n] = "exists"
		return exists(r.rel), nil
	case pg.SubLinkType_ANY_SUBLINK, pg.SubLinkType_ALL_SUBLINK:
		value, err := b.expr(n.Testexpr, s)
		if err != nil {
			return nil, err
		}
		symbol := "="
		if len(n.OperName) > 0 {
			symbol = lastName(n.OperName)
		}
		return b.quantifiedRows(symbol, value, r.rel, n.SubLinkType == pg.SubLinkType_ALL_SUBLINK, truthOnly)
	}
	if len(r.names) != 1 {
		return nil, pgerr.New(pgerr.SyntaxError, "subquery must return only one column")
	}
	if n.SubLinkType == pg.SubLinkType_ARRAY_SUBLINK {
		b.subqueryNames[n] = "array"
		return arrayOf(r.rel)
	}
	b.subqueryNames[n] = r.names[0]
	return scalarOf(r.rel, r.rel.Outputs()[0]), nil
}

func exists(rel tree.Rel) tree.Expr {
	return &tree.Subquery{Kind: tree.Exists, Rel: tree.Select(rel, nil), Of: tree.Boolean}
}

// scalarOf evaluates e on the only row of rel.
func scalarOf(rel tree.Rel, e tree.Expr) tree.Expr {
	return &tree.Subquery{Kind: tree.Scalar, Rel: projectCells(rel, []tree.Expr{e}), Of: e.Type()}
}

func arrayOf(rel tree.Rel) (tree.Expr, error) {
	element := rel.Outputs()[0]
	t, sql := element.Of.Array(), "$1"
	if element.Of.IsArray() {
		t, sql = element.Of.WithDimensions(element.Of.Dimensions()+1), dialect.Accumulate(element.Of)
	}
	agg, list := listOf(rel, element, t)
	return scalarOf(agg, tree.Raw("coalesce("+sql+", [])", t, list)), pgtypes.CheckDimensions(t.Dimensions())
}

// listOf gathers a value of each row, in the rows' order. With no rows the list is NULL.
func listOf(rel tree.Rel, value tree.Expr, t pgtypes.Type) (agg tree.Rel, list *tree.Column) {
	f := tree.Func{Column: &tree.Column{Of: t}, Name: "list", Args: []tree.Expr{value}}
	return &tree.Aggregate{In: rel, Funcs: []tree.Func{f}}, f.Column
}

// outputOf returns what a subquery's row is compared with value as.
func outputOf(rel tree.Rel, value tree.Expr) (tree.Expr, error) {
	outputs, wanted := tree.Exprs(rel.Outputs()), 1
	if isRow(value) {
		wanted = len(value.(*tree.Call).Args)
	}
	switch {
	case len(outputs) > wanted:
		return nil, pgerr.New(pgerr.SyntaxError, "subquery has too many columns")
	case len(outputs) < wanted:
		return nil, pgerr.New(pgerr.SyntaxError, "subquery has too few columns")
	case isRow(value):
		return rowOf(outputs), nil
	}
	return outputs[0], nil
}

// compareWithRowOf binds (a, b) = (SELECT x, y …).
func (b *binder) compareWithRowOf(symbol string, left *pg.Node, link *pg.SubLink, s *scope) (tree.Expr, error) {
	value, err := b.expr(left, s)
	if err != nil {
		return nil, err
	}
	r, err := b.query(link.Subselect, s)
	if err != nil {
		return nil, err
	}
	output, err := outputOf(r.rel, value)
	if err != nil {
		return nil, err
	}
	test, err := b.Operator(symbol, value, output)
	if err != nil {
		return nil, err
	}
	return scalarOf(r.rel, test), nil
}

// quantifiedRows binds IN, ANY and ALL over a subquery.
func (b *binder) quantifiedRows(symbol string, value tree.Expr, rel tree.Rel, all, truthOnly bool) (tree.Expr, error) {
	output, err := outputOf(rel, value)
	if err != nil {
		return nil, err
	}
	test, err := b.Operator(symbol, value, output)
	if err != nil {
		return nil, err
	}
	if test.Type().OID != pgtypes.Bool {
		return nil, pgerr.New(pgerr.DatatypeMismatch, "row comparison operator must yield type boolean, not type %s", test.Type())
	}
	if !isRow(value) && (symbol == "=" && !all || symbol == "<>" && all) {
		pair, err := b.equatable(value, output)
		if err != nil {
			return nil, err
		}
		return negate(&tree.Subquery{Kind: tree.In, Rel: projectCells(rel, pair[1:]), Test: pair[0], Of: tree.Boolean}, all), nil
	}
	if call, ok := test.(*tree.Call); ok && call.IsNative(symbol) && slices.Contains(tree.Comparisons, symbol) {
		kind := tree.SubqueryKind{Word: "ANY", Operator: symbol}
		if all {
			kind.Word = "ALL"
		}
		return &tree.Subquery{Kind: kind, Rel: projectCells(rel, call.Args[1:]), Test: call.Args[0], Of: tree.Boolean}, nil
	}
	// ALL is true unless ANY of the opposite is.
	test = negate(test, all)
	found := exists(tree.Where(rel, tree.Operands(tree.OpAnd, test)))
	if truthOnly && !all {
		return found, nil
	}
	undecided := tree.Clone(tree.Where(rel, []tree.Expr{tree.Postfix(tree.OpIsNull, test)}))
	return negate(tree.Raw("CASE WHEN $1 THEN true WHEN NOT $2 THEN false END", tree.Boolean, found, exists(undecided)), all), b.spend(undecided)
}
