package rewrite

import (
	"slices"

	"splitql-proxy/planner/tree"
)

// limitBeforeSubqueries runs the many subqueries of a select list only for the rows that a LIMIT keeps, as PostgreSQL does.
// DuckDB would join each of them with all rows. One that the rows are sorted by has to stay.
//
//	SELECT (s1), …, (s9) FROM t ORDER BY a LIMIT 5   →   SELECT (s1), …, (s9) FROM (FROM t ORDER BY a LIMIT 5) ORDER BY a
func limitBeforeSubqueries(r tree.Rel) tree.Rel {
	r = tree.MapChildren(r, limitBeforeSubqueries)
	sort, ok := r.(*tree.Sort)
	if !ok || sort.Limit == nil {
		return r
	}
	project, ok := sort.In.(*tree.Project)
	if !ok {
		return r
	}
	sortedBy := tree.SetOf(tree.Uses(tree.KeyExprs(sort.Keys)...))
	late, early := tree.Partition(project.Items, func(item tree.Item) bool { return !sortedBy[item.Column] && hasSubquery(item.Expr) })
	exprs := tree.Each(late, func(item tree.Item) tree.Expr { return item.Expr })
	if weightOfExprs(exprs...) <= heavyWeight || !tree.SelfContained(r) {
		return r
	}
	needed := slices.DeleteFunc(tree.Uses(exprs...), tree.SetOf(tree.Defined(early)).Has)
	limited := *sort
	limited.In = &tree.Project{In: project.In, Items: slices.Concat(early, tree.Pass(needed))}
	kept := tree.Extend(&limited, late)
	if len(sort.Keys) > 0 {
		kept = &tree.Sort{In: kept, Keys: sort.Keys}
	}
	return tree.Select(kept, r.Outputs())
}
