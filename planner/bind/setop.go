package bind

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"splitql-proxy/internal/pgerr"
	"splitql-proxy/planner/tree"
)

func (b *binder) setOperation(stmt *pg.SelectStmt, s *scope) (relation, error) {
	if len(stmt.Larg.LockingClause)+len(stmt.Rarg.LockingClause) > 0 {
		return relation{}, pgerr.New(pgerr.FeatureNotSupported, "FOR UPDATE/SHARE is not allowed with UNION/INTERSECT/EXCEPT")
	}
	left, err := b.selectStmt(stmt.Larg, s, true)
	if err != nil {
		return left, err
	}
	right, err := b.selectStmt(stmt.Rarg, s, true)
	if err != nil {
		return right, err
	}
	return b.combine(stmt, left, right)
}

func (b *binder) combine(stmt *pg.SelectStmt, left, right relation) (relation, error) {
	name := strings.TrimPrefix(stmt.Op.String(), "SETOP_")
	cells, err := b.lineUp(name, left, right)
	if err != nil {
		return left, err
	}
	sides := []tree.Rel{left.rel, right.rel}
	result := relation{names: left.names}
	if stmt.Op == pg.SetOperation_SETOP_UNION {
		if stmt.All {
			result.rel = setOp(tree.UnionAll, sides, cells)
			return result, nil
		}
		// A chain of UNIONs removes duplicates once, unless a conversion comes between.
		if left.withDuplicates != nil && slices.Equal(cells[0], tree.Exprs(left.rel.Outputs())) {
			sides[0], cells[0] = left.withDuplicates, tree.Exprs(left.withDuplicates.Outputs())
		}
		result.withDuplicates = setOp(tree.UnionAll, sides, cells)
		result.rel, err = distinctRows(result.withDuplicates)
		return result, err
	}
	keys, err := each(cells[0], groupKey)
	switch {
	case err != nil:
	case slices.Equal(keys, cells[0]):
		result.rel = setOp(name+suffix(stmt.All, " ALL"), sides, cells)
	default:
		result.rel, err = matchByKeys(name+suffix(stmt.All, " ALL"), sides, cells)
	}
	return result, err
}

func setOp(name string, sides []tree.Rel, cells [][]tree.Expr) *tree.SetOp {
	op := &tree.SetOp{Op: name, Inputs: []tree.Rel{projectCells(sides[0], cells[0]), projectCells(sides[1], cells[1])}}
	op.Columns = tree.Each(op.Inputs[0].Outputs(), tree.Fresh)
	return op
}

// keptRows tests a left row, given its place among its equals and the count of those on the right.
var keptRows = map[string]string{
	"INTERSECT": "$1 = 1 AND $2 > 0", "INTERSECT ALL": "$1 <= $2", "EXCEPT": "$1 = 1 AND $2 = 0", "EXCEPT ALL": "$1 > $2",
}

// matchByKeys is INTERSECT or EXCEPT for values that can be equal but written differently, as 1.0 and 1.00 are.
func matchByKeys(name string, sides []tree.Rel, cells [][]tree.Expr) (tree.Rel, error) {
	both := setOp("UNION ALL", sides, [][]tree.Expr{append(cells[0], tree.Bool(false)), append(cells[1], tree.Bool(true))})
	columns, onRight := both.Columns[:len(cells[0])], both.Columns[len(cells[0])]
	keys, err := each(tree.Exprs(columns), groupKey)
	if err != nil {
		return nil, err
	}
	place := tree.Func{Column: &tree.Column{}, Name: "row_number", Over: &tree.Frame{Partition: keys, Order: []tree.SortKey{{Expr: onRight}}}}
	matches := tree.Func{Column: &tree.Column{}, Name: "count_star", Filter: onRight, Over: &tree.Frame{Partition: keys}}
	kept := []tree.Expr{tree.Not(onRight), tree.Raw(keptRows[name], tree.Boolean, place.Column, matches.Column)}
	return tree.Select(tree.Where(&tree.Window{In: both, Funcs: []tree.Func{place, matches}}, kept), columns), nil
}

// lineUp returns each side's outputs, converted to the types that they have in common.
func (b *binder) lineUp(name string, left, right relation) ([][]tree.Expr, error) {
	if len(left.names) != len(right.names) {
		return nil, pgerr.New(pgerr.SyntaxError, "each %s query must have the same number of columns", name)
	}
	cells := [][]tree.Expr{b.cells(left), b.cells(right)}
	for i := range left.names {
		pair, err := b.common(name, []tree.Expr{cells[0][i], cells[1][i]})
		if err != nil {
			return nil, err
		}
		cells[0][i], cells[1][i] = pair[0], pair[1]
	}
	return cells, nil
}

func (b *binder) cells(r relation) []tree.Expr {
	cells := tree.Exprs(r.rel.Outputs())
	for i, name := range r.collations {
		if name != "" {
			cells[i] = b.explicit(cells[i], name)
		}
	}
	for i, literal := range r.untyped {
		cells[i] = literal
	}
	return cells
}

func projectCells(rel tree.Rel, cells []tree.Expr) tree.Rel {
	return project(rel, tree.Each(cells, func(e tree.Expr) field { return field{expr: e} }))
}
