package bind

import (
	"fmt"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"splitql-proxy/planner/tree"
)

// ORMs spell a list of keys as a chain of comparisons. A long one becomes a lookup, as a long IN list does.
//
//	a = 1 OR a = 2 OR …                          →   a = ANY ('{1,2,…}')
//	a <> 1 AND a <> 2 AND …                      →   a <> ALL ('{1,2,…}')
//	(a = 1 AND b = 2) OR (a = 3 AND b = 4) OR …  →   a = ANY ('{1,3,…}') AND b = ANY ('{2,4,…}') AND (a, b) IN (VALUES …)

// keyList holds the operands of one AND or OR that compare the same columns with constants of the same types.
type keyList struct {
	columns  []tree.Expr
	operands []*pg.Node
	// values holds a list for each column.
	values [][]tree.Expr
}

// connective binds an AND or OR of which only matters whether it is true.
func (b *binder) connective(n *pg.BoolExpr, s *scope) (tree.Expr, error) {
	operands := operandsOf(n.Boolop, n.Args)
	// DuckDB allows a subquery in only some conditions of joins.
	if len(operands) <= maxListed || s.block.clause != "WHERE" {
		return b.boolExpr(n, s, b.condition)
	}
	var tests []tree.Expr
	replaced := map[*pg.Node]bool{}
	for _, list := range b.keyLists(n.Boolop, operands, s) {
		test, err := b.lookUp(list, n.Boolop == pg.BoolExprType_AND_EXPR)
		if err != nil {
			return nil, err
		}
		if test == nil {
			continue
		}
		tests = append(tests, test)
		for _, operand := range list.operands {
			replaced[operand] = true
		}
	}
	if rest := slices.DeleteFunc(operands, func(n *pg.Node) bool { return replaced[n] }); len(rest) > 0 {
		others, err := b.boolExpr(&pg.BoolExpr{Boolop: n.Boolop, Args: rest}, s, b.condition)
		if err != nil {
			return nil, err
		}
		tests = append(tests, others)
	}
	if n.Boolop == pg.BoolExprType_OR_EXPR {
		return tree.Or(tests...), nil
	}
	return tree.And(tests...), nil
}

// operandsOf flattens nested uses of one connective.
func operandsOf(connective pg.BoolExprType, nodes []*pg.Node) (operands []*pg.Node) {
	for _, n := range nodes {
		if inner := n.GetBoolExpr(); inner.GetBoolop() == connective {
			operands = append(operands, operandsOf(connective, inner.Args)...)
		} else {
			operands = append(operands, n)
		}
	}
	return operands
}

func (b *binder) keyLists(connective pg.BoolExprType, operands []*pg.Node, s *scope) (lists []*keyList) {
	byShape := map[string]*keyList{}
	for _, operand := range operands {
		symbol, comparisons := "<>", []*pg.Node{operand}
		if connective == pg.BoolExprType_OR_EXPR {
			symbol, comparisons = "=", operandsOf(pg.BoolExprType_AND_EXPR, comparisons)
		}
		var shape string
		var columns, values []tree.Expr
		for _, comparison := range comparisons {
			column, value := b.comparedWithConstant(symbol, comparison.GetAExpr(), s)
			if column == nil {
				break
			}
			shape += fmt.Sprintf("%p %d ", column, value.Type().OID)
			columns, values = append(columns, column), append(values, value)
		}
		if len(columns) < len(comparisons) {
			continue
		}
		list := byShape[shape]
		if list == nil {
			list = &keyList{columns: columns, values: make([][]tree.Expr, len(columns))}
			byShape[shape], lists = list, append(lists, list)
		}
		list.operands = append(list.operands, operand)
		for i, value := range values {
			list.values[i] = append(list.values[i], value)
		}
	}
	return lists
}

// comparedWithConstant returns the sides of `column symbol constant`, or nils. It leaves errors for the usual binding to report.
func (b *binder) comparedWithConstant(symbol string, n *pg.A_Expr, s *scope) (*tree.Column, tree.Expr) {
	if n.GetKind() != pg.A_Expr_Kind_AEXPR_OP || !slices.Equal(strs(n.Name), []string{symbol}) || n.Lexpr.GetColumnRef() == nil || !isLiteral(n.Rexpr) {
		return nil, nil
	}
	sides, err := b.exprs([]*pg.Node{n.Lexpr, n.Rexpr}, s)
	if err != nil {
		return nil, nil
	}
	column, ok := sides[0].(*tree.Column)
	if !ok || column.Of.Collation != "" || column.Of.IsArray() || column.Of.Fields != nil {
		return nil, nil
	}
	resolved, err := b.resolveOperator(symbol, column, sides[1])
	switch {
	case err != nil:
		return nil, nil
	case isUntyped(sides[1]):
		return column, resolved.args[1]
	}
	return column, sides[1]
}

func isLiteral(n *pg.Node) bool {
	if cast := n.GetTypeCast(); cast != nil {
		return isLiteral(cast.Arg)
	}
	return n.GetAConst() != nil || n.GetParamRef() != nil
}

// lookUp returns the one test that stands for a list, or nil if the list is short or its values are not known.
func (b *binder) lookUp(list *keyList, excludes bool) (tree.Expr, error) {
	if len(list.operands) <= maxListed {
		return nil, nil
	}
	var tests []tree.Expr
	for i, column := range list.columns {
		array, ok := b.constantArray(list.values[i])
		if !ok {
			return nil, nil
		}
		test, err := b.quantifiedArray("=", column, array, false)
		if err != nil {
			return nil, err
		}
		tests = append(tests, test)
	}
	if len(list.columns) == 1 {
		return negate(tests[0], excludes), nil
	}
	rows := &tree.Values{Rows: make([][]tree.Expr, len(list.operands))}
	for _, values := range list.values {
		if err := b.addColumn(rows, values); err != nil {
			return nil, err
		}
	}
	found, err := b.quantifiedRows("=", rowOf(list.columns), rows, false, true)
	return tree.And(append(tests, found)...), err
}
