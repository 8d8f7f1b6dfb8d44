package rewrite

import (
	"maps"
	"slices"

	"splitql-proxy/planner/tree"
)

// inlineSingleRows puts the values of a join's one-row inputs into its conjuncts, which can then move
// to the other inputs and prune them.
//
//	FROM t, (SELECT max(day) AS d FROM t) m WHERE day > d - 7   →   FROM t WHERE day > (SELECT max(day) FROM t) - 7
func inlineSingleRows(join *tree.Join) {
	for i, in := range join.Inputs {
		if constants := constantRow(in); len(constants) > 0 {
			join.On = tree.Each(join.On, func(e tree.Expr) tree.Expr { return tree.Substitute(e, constants) })
		} else if own := tree.SetOf(in.Outputs()); isExtremes(in) && own.HasAny(tree.Uses(join.On...)) && tree.SelfContained(in) && !tree.HasVolatile(in) {
			value := func(e tree.Expr) tree.Expr {
				if c, ok := e.(*tree.Column); ok && own[c] {
					return &tree.Subquery{Kind: tree.Scalar, Rel: pushDown(tree.Clone(tree.Select(in, []*tree.Column{c})), nil), Of: c.Of}
				}
				return nil
			}
			join.On = tree.Each(join.On, func(e tree.Expr) tree.Expr { return tree.Rewrite(e, value) })
			join.Inputs[i] = tree.Extend(tree.OneRow(), tree.Each(in.Outputs(), func(c *tree.Column) tree.Item { return tree.Item{Column: c, Expr: value(c)} }))
		}
	}
}

// isExtremes reports whether r is one row made of a whole table's least and greatest values. Statistics
// mostly know those, so they may be asked for several times.
func isExtremes(r tree.Rel) bool {
	switch r := r.(type) {
	case *tree.Project:
		return !tree.HasSubquery(tree.OwnExprs(r)...) && isExtremes(r.In)
	case *tree.Read:
		return r.Source.Rel != nil && isExtremes(r.Source.Rel)
	case *tree.Aggregate:
		return len(r.Keys) == 0 && r.Sets == nil && onlyRenames(r.In) && !slices.ContainsFunc(r.Funcs, func(f tree.Func) bool {
			return f.Name != "min" && f.Name != "max" || f.Filter != nil || !tree.Repeatable(f.Args[0])
		})
	}
	return false
}

// constantRow returns the values of a relation that is one row of constants, and nil for any other.
// Conjuncts that use those can prune: WITH p AS (SELECT current_date - 7 AS since) … WHERE day >= p.since.
func constantRow(r tree.Rel) map[*tree.Column]tree.Expr { return singleRow(r, tree.Uniform) }

// singleRow returns the values of a relation that is one row and reads no table, if all are accepted.
func singleRow(r tree.Rel, accepts func(tree.Expr) bool) map[*tree.Column]tree.Expr {
	var exprs []tree.Expr
	switch r := r.(type) {
	case *tree.Values:
		if len(r.Rows) != 1 {
			return nil
		}
		exprs = r.Rows[0]
	case *tree.Project:
		below := singleRow(r.In, accepts)
		if below == nil {
			return nil
		}
		exprs = tree.Each(r.Items, func(item tree.Item) tree.Expr { return tree.Substitute(item.Expr, below) })
	default:
		return nil
	}
	values := map[*tree.Column]tree.Expr{}
	for i, c := range r.Outputs() {
		if values[c] = exprs[i]; !accepts(exprs[i]) {
			return nil
		}
	}
	return values
}

// lateralValues is constantRow for a row that is computed from the columns of other relations.
func lateralValues(r tree.Rel) map[*tree.Column]tree.Expr {
	if values := singleRow(r, tree.Repeatable); values != nil && len(tree.Correlations(r)) > 0 {
		return values
	}
	return nil
}

// takeLateralValues removes the inputs that only name values of those before them, and returns these values.
// DuckDB would join the rows with their own distinct values.
//
//	FROM t, LATERAL (SELECT t.a + 1 AS b) s WHERE b > 2   →   FROM t WHERE t.a + 1 > 2
func takeLateralValues(join *tree.Join) map[*tree.Column]tree.Expr {
	values, kept := map[*tree.Column]tree.Expr{}, join.Inputs[:1:1]
	for _, in := range join.Inputs[1:] {
		if len(values) > 0 {
			in = tree.SubstituteIn(in, values)
		}
		if own := lateralValues(in); own != nil {
			maps.Copy(values, own)
		} else {
			kept = append(kept, in)
		}
	}
	join.Inputs = kept
	return values
}

// withoutBareRows drops the inputs of a join that are one row of no columns.
func withoutBareRows(join *tree.Join) tree.Rel {
	inputs := slices.DeleteFunc(slices.Clone(join.Inputs), tree.IsOneRow)
	switch len(inputs) {
	case 0:
		return join
	case 1:
		return filter(inputs[0], join.On)
	}
	return &tree.Join{Inputs: inputs, On: join.On}
}
