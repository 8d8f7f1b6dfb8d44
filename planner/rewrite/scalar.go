package rewrite

import (
	"slices"

	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/planner/dialect"
	"splitql-proxy/planner/tree"
)

// PostgreSQL runs a scalar subquery when a row asks for its value, and for that row. DuckDB runs it
// beforehand, and may do so for rows and keys that nothing asks about.

var onlyValue = "invoke(lambda rows: CASE WHEN struct_extract(rows, 'count') > 1 THEN " +
	dialect.Raise(pgerr.CardinalityViolation, "more than one row returned by a subquery used as an expression") +
	" ELSE struct_extract(rows, 'value') END, $1)"

// countRowsLate makes the scalar subqueries of e fail for a second row only where their value is used.
//
//	(SELECT x FROM t)   →   the value in (SELECT {count: count(*), value: min(x)} FROM t), if the count is not over 1
func countRowsLate(e tree.Expr) tree.Expr {
	return tree.Rewrite(e, func(e tree.Expr) tree.Expr {
		s, ok := e.(*tree.Subquery)
		if !ok || s.Kind != tree.Scalar || atMostOneRow(s.Rel) {
			return nil
		}
		count, value := &tree.Column{Of: pgtypes.Of(pgtypes.Int8)}, &tree.Column{Of: s.Of}
		rows := &tree.Aggregate{In: s.Rel, Funcs: []tree.Func{
			{Column: count, Name: "count_star"}, {Column: value, Name: "min", Args: tree.Exprs(s.Rel.Outputs())},
		}}
		pair := tree.Define("", tree.Raw("{'count': $1, 'value': $2}", pgtypes.Type{}, count, value))
		return tree.Raw(onlyValue, s.Of, &tree.Subquery{Kind: tree.Scalar, Rel: &tree.Project{In: rows, Items: []tree.Item{pair}}})
	})
}

func atMostOneRow(r tree.Rel) bool {
	switch r := r.(type) {
	case *tree.Values:
		return len(r.Rows) <= 1
	case *tree.Aggregate:
		return r.Sets == nil && (len(r.Keys) == 0 || atMostOneRow(r.In))
	case *tree.Sort:
		limit, ok := r.Limit.(*tree.Const)
		return ok && !limit.IsNull() && limit.Int() <= 1 && !r.WithTies || atMostOneRow(r.In)
	case *tree.Read:
		return r.Source.Rel != nil && atMostOneRow(r.Source.Rel)
	case *tree.Project, *tree.Filter, *tree.Window, *tree.DistinctOn, *tree.Join:
		return !slices.ContainsFunc(tree.Inputs(r), func(in tree.Rel) bool { return !atMostOneRow(in) })
	}
	return false
}

// existsAsScalar lets an uncorrelated EXISTS guard the risky expressions beside it, as a scalar subquery can.
//
//	EXISTS (SELECT FROM u) AND 1 / n > 2   →   (SELECT true FROM u LIMIT 1) IS NOT NULL AND 1 / n > 2
func existsAsScalar(r tree.Rel) tree.Rel {
	r = tree.MapChildren(r, existsAsScalar)
	if !tree.HasRisk(tree.OwnExprs(r)...) {
		return r
	}
	scalar := func(e tree.Expr) tree.Expr {
		s, ok := e.(*tree.Subquery)
		if !ok || s.Kind != tree.Exists || !tree.SelfContained(s.Rel) {
			return nil
		}
		found := &tree.Project{In: &tree.Sort{In: s.Rel, Limit: tree.Int(1)}, Items: []tree.Item{tree.Define("", tree.Bool(true))}}
		return tree.Postfix(tree.OpIsNotNull, &tree.Subquery{Kind: tree.Scalar, Rel: found, Of: tree.Boolean})
	}
	return tree.Mapper{Expr: func(e tree.Expr) tree.Expr { return tree.Rewrite(e, scalar) }}.Map(r)
}

// guardByCorrelation keeps a scalar subquery from failing on rows that match no outer row.
// A test that is no comparison makes DuckDB keep its join with the outer rows, and come after it.
//
//	(SELECT … WHERE u.k = t.k AND 1 / u.n > 2)   →   (SELECT … WHERE u.k = t.k AND CASE WHEN u.k = t.k THEN 1 / u.n > 2 END)
func guardByCorrelation(r tree.Rel) tree.Rel {
	input := func(in tree.Rel) tree.Rel {
		in = guardByCorrelation(in)
		// PostgreSQL runs a LATERAL subquery for each row too, unless it can merge it into the join.
		if isJoin(r) && len(tree.Find[*tree.Aggregate](in))+len(tree.Find[*tree.Sort](in)) > 0 {
			return afterCorrelation(in, false)
		}
		return in
	}
	return tree.Mapper{Rel: input, Expr: func(e tree.Expr) tree.Expr {
		return tree.MapSubqueries(e, func(s *tree.Subquery) tree.Rel {
			rel := guardByCorrelation(s.Rel)
			if s.Kind == tree.Scalar {
				return afterCorrelation(rel, false)
			}
			return rel
		})
	}}.Map(r)
}

// afterCorrelation finds a subquery's WHERE. It is told whether the rows go on to a risky call.
func afterCorrelation(r tree.Rel, risky bool) tree.Rel {
	switch r := r.(type) {
	case *tree.Project, *tree.Aggregate, *tree.Sort:
		if _, groups := r.(*tree.Aggregate); groups {
			// Above it are only groups, which are joined with the outer rows before their value is computed.
			risky = false
		}
		risky = risky || tree.HasRisk(tree.OwnExprs(r)...)
		return tree.Mapper{Rel: func(in tree.Rel) tree.Rel { return afterCorrelation(in, risky) }}.Map(r)
	case *tree.Filter:
		own := tree.SetOf(r.In.Outputs())
		isLocal := func(e tree.Expr) bool { return own.HasAll(tree.Uses(e)) }
		keys, _ := tree.Partition(r.Where, func(e tree.Expr) bool { return !isLocal(e) && tree.Repeatable(e) && !tree.HasRisk(e) })
		late, others := tree.Partition(r.Where, func(e tree.Expr) bool { return isLocal(e) && tree.HasRisk(e) && !tree.HasSubquery(e) })
		if len(keys) > 0 && (risky || len(late) > 0) {
			return &tree.Filter{In: r.In, Where: append(others, tree.When(tree.And(keys...), tree.And(late...)))}
		}
	}
	return r
}
