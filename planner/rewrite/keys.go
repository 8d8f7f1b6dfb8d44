package rewrite

import (
	"slices"

	"splitql-proxy/planner/tree"
)

// guardKeys keeps a risky key of a join from failing on the rows that its input's conjuncts drop.
func guardKeys(r tree.Rel) tree.Rel {
	r = tree.MapChildren(r, guardKeys)
	if !isJoin(r) {
		return r
	}
	inputs := tree.Inputs(r)
	tested, computed := tree.SetOf(tree.Each(knownOfAll(inputs), testedColumn)), riskyColumns(r)
	return tree.Mapper{Expr: func(e tree.Expr) tree.Expr {
		if !tree.IsJoinKey(e) {
			return e
		}
		key := e.(*tree.Call)
		sides := slices.Clone(key.Args)
		for i, side := range key.Args {
			if other := key.Args[1-i]; tested.HasAny(tree.Uses(side)) && (tree.HasRisk(other) || computed.HasAny(tree.Uses(other))) {
				// From d.n > 4 and a bare d.n = t.code::int, DuckDB infers t.code::int > 4, and tests that first.
				sides[i] = tree.Raw("coalesce($1, NULL)", side.Type(), side)
			}
			if guards := guardsWithSubqueries(side, inputs); len(guards) > 0 {
				// DuckDB makes joins of these, which it may put after this one.
				sides[i] = tree.When(tree.CloneExpr(tree.And(guards...)), sides[i])
			}
		}
		return key.WithArgs(sides...)
	}}.Map(r)
}

func riskyColumns(r tree.Rel) tree.Set {
	columns := tree.Set{}
	for _, project := range tree.Find[*tree.Project](r) {
		risky, _ := tree.Partition(project.Items, func(item tree.Item) bool { return tree.HasRisk(item.Expr) })
		columns.Add(tree.Defined(risky))
	}
	return columns
}

// guardsWithSubqueries returns those of the conjuncts on the table that e is computed from, if e is risky.
func guardsWithSubqueries(e tree.Expr, inputs []tree.Rel) (guards []tree.Expr) {
	for _, in := range inputs {
		if scan, ok := in.(*tree.Scan); ok && tree.HasRisk(e) && tree.SetOf(scan.Columns).HasAll(tree.Uses(e)) {
			guards, _ = tree.Partition(scan.Where, func(test tree.Expr) bool { return tree.HasSubquery(test) && tree.Guards(test, e) })
		}
	}
	return guards
}
