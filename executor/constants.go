package executor

import (
	"slices"

	"splitql-proxy/internal/pgvalue"
	"splitql-proxy/internal/vector"
	"splitql-proxy/planner/tree"
)

// constant is the value of an expression that reads no column.
type constant struct {
	expr  tree.Expr
	value vector.Vector
}

// Constants implements skip.Run. Pruning and deriving ask about the same ends of a window, so a run computes each once.
func (r *run) Constants(exprs []tree.Expr) (*vector.Batch, error) {
	place := func(e tree.Expr) int {
		return slices.IndexFunc(r.constants, func(c constant) bool { return tree.Equal(c.expr, e) })
	}
	if unknown, _ := tree.Partition(exprs, func(e tree.Expr) bool { return place(e) < 0 }); len(unknown) > 0 {
		items := tree.Each(unknown, func(e tree.Expr) tree.Item { return tree.Define("", e) })
		row, err := r.Collect(tree.Extend(tree.OneRow(), items), nil)
		if err != nil {
			return nil, err
		}
		for i, e := range unknown {
			r.constants = append(r.constants, constant{e, row.Columns[i]})
		}
	}
	return &vector.Batch{Len: 1, Columns: tree.Each(exprs, func(e tree.Expr) vector.Vector { return r.constants[place(e)].value })}, nil
}

// evaluate gives up on an expression that fails, which is then left to fail where the query reaches it.
func (r *run) evaluate(e tree.Expr) (pgvalue.Value, bool) {
	row, err := r.Constants([]tree.Expr{e})
	if err != nil {
		return pgvalue.Value{}, false
	}
	return pgvalue.Value{Type: e.Type(), Vector: row.Columns[0]}, true
}
