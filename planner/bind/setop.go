package bind

import (
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"splitql-proxy/internal/pgerr"
	"splitql-proxy/planner/tree"
)

func (b *binder) setOperation(stmt *pg.SelectStmt, s *scope) (relation, error) {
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
	union := stmt.Op == pg.SetOperation_SETOP_UNION
	op := &tree.SetOp{Op: name}
	if union || stmt.All {
		op.Op += " ALL"
	}
	for i, side := range []relation{left, right} {
		if !union {
			if cells[i], err = each(cells[i], groupKey); err != nil {
				return left, err
			}
		}
		op.Inputs = append(op.Inputs, projectCells(side.rel, cells[i]))
	}
	op.Columns = tree.Each(op.Inputs[0].Outputs(), tree.Fresh)
	result := relation{rel: op, names: left.names}
	if union && !stmt.All {
		result.rel, err = distinctRows(op)
	}
	return result, err
}

// lineUp returns each side's outputs, converted to the types that they have in common.
func (b *binder) lineUp(name string, left, right relation) ([][]tree.Expr, error) {
	if len(left.names) != len(right.names) {
		return nil, pgerr.New(pgerr.SyntaxError, "each %s query must have the same number of columns", name)
	}
	cells := [][]tree.Expr{left.cells(), right.cells()}
	for i := range left.names {
		pair, err := b.common(name, []tree.Expr{cells[0][i], cells[1][i]})
		if err != nil {
			return nil, err
		}
		cells[0][i], cells[1][i] = pair[0], pair[1]
	}
	return cells, nil
}

func (r relation) cells() []tree.Expr {
	cells := tree.Exprs(r.rel.Outputs())
	for i, literal := range r.untyped {
		cells[i] = literal
	}
	return cells
}

func projectCells(rel tree.Rel, cells []tree.Expr) tree.Rel {
	return project(rel, tree.Each(cells, func(e tree.Expr) field { return field{expr: e} }))
}
