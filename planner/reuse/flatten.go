package reuse

import (
	"slices"

	"splitql-proxy/planner/tree"
)

// flatten writes an aggregate's expressions over the columns of its tables, with one filter above its joins. Only the
// driver keeps its own conjuncts. It returns nil for grouping sets, and for a source that is more than joined tables.
func flatten(capped tree.Rel, driver *tree.Scan) *tree.Aggregate {
	agg, ok := capped.(*tree.Aggregate)
	if !ok || agg.Sets != nil {
		return nil
	}
	f := &flattener{driver: driver, definitions: map[*tree.Column]tree.Expr{}}
	var conjuncts []tree.Expr
	joins := f.source(agg.In, &conjuncts, false)
	if f.failed {
		return nil
	}
	flat := tree.Mapper{Expr: f.expr}.Map(agg).(*tree.Aggregate)
	flat.In = &tree.Filter{In: joins, Where: conjuncts}
	return flat
}

type flattener struct {
	driver      *tree.Scan
	definitions map[*tree.Column]tree.Expr
	failed      bool
}

func (f *flattener) expr(e tree.Expr) tree.Expr { return tree.Substitute(e, f.definitions) }

func (f *flattener) source(r tree.Rel, lifted *[]tree.Expr, nullable bool) tree.Rel {
	lift := func(conjuncts []tree.Expr) { *lifted = append(*lifted, tree.Each(conjuncts, f.expr)...) }
	switch r := r.(type) {
	case *tree.Scan:
		if r == f.driver {
			return r
		}
		lift(r.Where)
		return &tree.Scan{Table: r.Table, Columns: r.Columns, Indexes: r.Indexes}
	case *tree.Filter:
		in := f.source(r.In, lifted, nullable)
		lift(r.Where)
		return in
	case *tree.Project:
		in := f.source(r.In, lifted, nullable)
		for _, item := range r.Items {
			e := f.expr(item.Expr)
			// Above an outer join, a value that was computed below it would not be NULL in the rows that it makes up.
			_, plain := e.(*tree.Column)
			f.failed = f.failed || !tree.Repeatable(e) || nullable && !plain
			if !f.failed {
				f.definitions[item.Column] = e
			}
		}
		return in
	case *tree.Join:
		f.failed = f.failed || slices.ContainsFunc(r.Inputs, func(in tree.Rel) bool { return !tree.SelfContained(in) })
		join := &tree.Join{Inputs: tree.Each(r.Inputs, func(in tree.Rel) tree.Rel { return f.source(in, lifted, nullable) })}
		lift(r.On)
		return join
	case *tree.OuterJoin:
		f.failed = f.failed || r.Full || !tree.SelfContained(r.Right)
		join := &tree.OuterJoin{Left: f.source(r.Left, lifted, nullable)}
		join.Right = f.source(r.Right, &join.On, true)
		join.On = append(join.On, tree.Each(r.On, f.expr)...)
		return join
	}
	f.failed = true
	return r
}
