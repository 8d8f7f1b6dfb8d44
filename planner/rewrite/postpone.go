package rewrite

import (
	"slices"

	"splitql-proxy/planner/tree"
)

// postponeRisks lets a risky column of a subquery in FROM fail only on the rows that reach its use.
// PostgreSQL merges such a subquery into the query around it, and computes the column after all joins.
//
// A join may multiply rows, so below one the value is tried, and computed again only where that gave NULL.
//
//	SELECT r FROM (SELECT 1 / n AS r, k FROM t) s JOIN u USING (k)
//	→   SELECT coalesce(tried, 1 / n) FROM (SELECT try(1 / n) AS tried, n, k FROM t) s JOIN u USING (k)
func postponeRisks(r tree.Rel) tree.Rel { return postpone(r, tree.Set{}) }

// postpone adds to moved the columns that it moves, which may then go on past any operator.
func postpone(r tree.Rel, moved tree.Set) tree.Rel {
	r = tree.MapChildren(r, func(in tree.Rel) tree.Rel { return postpone(in, moved) })
	switch r.(type) {
	case *tree.Project, *tree.Aggregate, *tree.Filter, *tree.Window, *tree.Join, *tree.OuterJoin:
	default:
		return r
	}
	p := postponer{reader: r, moved: moved, later: map[*tree.Column]tree.Expr{}}
	changed := tree.Mapper{Rel: p.input}.Map(r)
	if len(p.later) == 0 {
		return r
	}
	compute := func(e tree.Expr) tree.Expr { return tree.Substitute(e, p.later) }
	changed = tree.Mapper{Expr: compute}.Map(guardByFilters(changed, p.later))
	switch changed.(type) {
	case *tree.Project, *tree.Aggregate:
		return changed
	}
	return &tree.Project{In: changed, Items: tree.Each(r.Outputs(), func(c *tree.Column) tree.Item {
		return tree.Item{Column: c, Expr: compute(c)}
	})}
}

// postponer takes the risky columns out of one operator's inputs.
type postponer struct {
	reader tree.Rel
	moved  tree.Set
	// later holds their definitions.
	later map[*tree.Column]tree.Expr
}

func (p postponer) input(in tree.Rel) tree.Rel {
	project, ok := in.(*tree.Project)
	if !ok || !tree.HasRisk(tree.OwnExprs(project)...) {
		return in
	}
	if _, aggregates := p.reader.(*tree.Aggregate); aggregates && slices.ContainsFunc(project.Items, usesOnlyOuter(project.In)) {
		return in
	}
	early, below := p.neededEarly(), tree.SetOf(project.In.Outputs())
	outer, _ := p.reader.(*tree.OuterJoin)
	nullable := outer != nil && (outer.Full || in == outer.Right)
	moving, items := tree.Partition(project.Items, func(item tree.Item) bool {
		movable := !early[item.Column] && (p.moved[item.Column] || mergesUpwards(project.In)) && (!nullable || tree.NullWith(item.Expr, below))
		return movable && tree.HasRisk(item.Expr) && tree.Repeatable(item.Expr)
	})
	p.moved.Add(tree.Defined(moving))
	for _, item := range moving {
		for _, c := range tree.Uses(item.Expr) {
			if below[c] && !slices.Contains(tree.Defined(items), c) {
				items = append(items, tree.Item{Column: c, Expr: c})
			}
		}
		if isJoin(p.reader) && !isRetry(item.Expr) {
			tried := tree.Define("", tree.Try(item.Expr))
			items = append(items, tried)
			item.Expr = retry(tried.Column, item.Expr)
		}
		p.later[item.Column] = item.Expr
	}
	return &tree.Project{In: project.In, Items: items}
}

// neededEarly returns the columns that join keys, subqueries and LATERAL inputs use.
func (p postponer) neededEarly() tree.Set {
	needed := tree.SetOf(slices.Concat(tree.Each(tree.Inputs(p.reader), tree.Correlations)...))
	for _, e := range tree.OwnExprs(p.reader) {
		tree.Rewrite(e, func(part tree.Expr) tree.Expr {
			if becomesJoin(part) || part == e && isJoin(p.reader) && tree.IsJoinKey(e) {
				needed.Add(tree.Uses(part))
				return part
			}
			return nil
		})
	}
	return needed
}

func isJoin(r tree.Rel) bool {
	_, inner := r.(*tree.Join)
	_, outer := r.(*tree.OuterJoin)
	return inner || outer
}

// guardByFilters applies the FILTER of r's functions to the risky columns that are about to be
// replaced by their definitions. DuckDB evaluates arguments first.
func guardByFilters(r tree.Rel, definitions map[*tree.Column]tree.Expr) tree.Rel {
	guarded := func(f tree.Func) tree.Func {
		if f.Filter == nil || !tree.Copyable(f.Filter) {
			return f
		}
		filtered := map[*tree.Column]tree.Expr{}
		for _, c := range tree.Uses(f.Args...) {
			if definitions[c] != nil && tree.HasRisk(definitions[c]) {
				filtered[c] = tree.When(tree.CloneExpr(f.Filter), c)
			}
		}
		f.Args = tree.Each(f.Args, func(arg tree.Expr) tree.Expr { return tree.Substitute(arg, filtered) })
		return f
	}
	switch r := r.(type) {
	case *tree.Aggregate:
		return &tree.Aggregate{In: r.In, Keys: r.Keys, Sets: r.Sets, Funcs: tree.Each(r.Funcs, guarded)}
	case *tree.Window:
		return &tree.Window{In: r.In, Funcs: tree.Each(r.Funcs, guarded)}
	}
	return r
}

// opRetry has a value that was tried, and the expression to evaluate where that is NULL.
const opRetry = "RETRY"

func retry(tried, e tree.Expr) tree.Expr {
	// Without the CASE, DuckDB could compute ahead what two of these have in common.
	return &tree.Call{Name: opRetry, SQL: "coalesce($1, CASE WHEN $1 IS NULL THEN $2 END)", Args: []tree.Expr{tried, e}, Of: e.Type()}
}

func isRetry(e tree.Expr) bool {
	call, ok := e.(*tree.Call)
	return ok && call.Name == opRetry
}

// mergesUpwards reports whether PostgreSQL would merge a subquery with these rows. One that groups or sorts runs on its own.
func mergesUpwards(r tree.Rel) bool {
	switch r := r.(type) {
	case *tree.Aggregate, *tree.Window, *tree.DistinctOn:
		return false
	case *tree.Filter:
		return mergesUpwards(r.In)
	}
	return true
}
