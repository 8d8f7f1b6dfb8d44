package rewrite

import (
	"maps"
	"slices"

	"splitql-proxy/planner/tree"
)

// narrower removes unused columns, and the projections that then do nothing.
type narrower struct {
	// read holds the outputs that are used of each Shared.
	read map[*tree.Shared]tree.Set
}

// Narrow returns r with no column that its outputs do not need.
func Narrow(r tree.Rel) tree.Rel {
	n := &narrower{read: map[*tree.Shared]tree.Set{}}
	return n.exactly(r, r.Outputs())
}

func (n *narrower) exactly(r tree.Rel, outputs []*tree.Column) tree.Rel {
	narrowed := n.narrow(r, tree.SetOf(outputs))
	if p, ok := narrowed.(*tree.Project); ok {
		definitions := tree.Definitions(p.Items)
		return &tree.Project{In: p.In, Items: tree.Each(outputs, func(c *tree.Column) tree.Item { return tree.Item{Column: c, Expr: definitions[c]} })}
	}
	return tree.Select(narrowed, outputs)
}

// narrow returns a relation that has the needed ones among r's outputs, and perhaps others.
func (n *narrower) narrow(r tree.Rel, needed tree.Set) tree.Rel {
	r = tree.Mapper{Expr: func(e tree.Expr) tree.Expr {
		return tree.MapSubqueries(e, func(s *tree.Subquery) tree.Rel { return n.exactly(s.Rel, s.Rel.Outputs()) })
	}}.Map(n.trim(r, needed))
	below := maps.Clone(needed)
	below.Add(tree.Uses(tree.OwnExprs(r)...))
	switch r := r.(type) {
	case *tree.Scan:
		r.Columns, r.Indexes = pick(r.Columns, r.Columns, below), pick(r.Indexes, r.Columns, below)
		return r
	case *tree.SetOp, *tree.Recursion:
		return tree.Mapper{Rel: func(in tree.Rel) tree.Rel { return n.exactly(in, in.Outputs()) }}.Map(r)
	case *tree.Join:
		// Later inputs may use earlier ones.
		for i, in := range slices.Backward(r.Inputs) {
			r.Inputs[i] = n.narrow(in, below)
			below.Add(tree.Correlations(r.Inputs[i]))
		}
		return withoutBareRows(r)
	case *tree.OuterJoin:
		r.Right = n.narrow(r.Right, below)
		below.Add(tree.Correlations(r.Right))
		r.Left = n.narrow(r.Left, below)
		return r
	case *tree.Sort, *tree.DistinctOn, *tree.Window:
		// These hold their input's rows, so it must have no column to spare.
		return simplify(tree.Mapper{Rel: func(in tree.Rel) tree.Rel { return n.exactly(in, pick(in.Outputs(), in.Outputs(), below)) }}.Map(r))
	}
	return simplify(tree.Mapper{Rel: func(in tree.Rel) tree.Rel { return n.narrow(in, below) }}.Map(r))
}

// pick keeps the elements whose columns are needed.
func pick[T any](elements []T, columns []*tree.Column, needed tree.Set) []T {
	var kept []T
	for i, c := range columns {
		if needed[c] {
			kept = append(kept, elements[i])
		}
	}
	return kept
}

// trim drops what r defines and nothing needs.
func (n *narrower) trim(r tree.Rel, needed tree.Set) tree.Rel {
	used := func(funcs []tree.Func) []tree.Func {
		return slices.DeleteFunc(slices.Clone(funcs), func(f tree.Func) bool { return !needed[f.Column] })
	}
	switch r := r.(type) {
	case *tree.Project:
		return &tree.Project{In: r.In, Items: pick(r.Items, r.Outputs(), needed)}
	case *tree.Aggregate:
		return &tree.Aggregate{In: r.In, Keys: r.Keys, Sets: r.Sets, Funcs: used(r.Funcs)}
	case *tree.Window:
		return &tree.Window{In: r.In, Funcs: used(r.Funcs)}
	case *tree.Unnest:
		if r.IsParallel() {
			lists := pick(r.Lists, tree.Defined(r.Lists), needed)
			if lists == nil {
				lists = r.Lists[:1]
			}
			return &tree.Unnest{In: r.In, Lists: lists, Ordinal: r.Ordinal}
		}
	case *tree.SetOp:
		if r.Op == tree.UnionAll {
			inputs := tree.Each(r.Inputs, func(in tree.Rel) tree.Rel { return tree.Select(in, pick(in.Outputs(), r.Columns, needed)) })
			return &tree.SetOp{Op: r.Op, Inputs: inputs, Columns: pick(r.Columns, r.Columns, needed)}
		}
	case *tree.Read:
		read := &tree.Read{Source: r.Source, Columns: pick(r.Columns, r.Columns, needed), Indexes: pick(r.Indexes, r.Columns, needed)}
		if r.Source.Rel != nil {
			if n.read[r.Source] == nil {
				n.read[r.Source] = tree.Set{}
			}
			outputs := r.Source.Rel.Outputs()
			n.read[r.Source].Add(tree.Each(read.Indexes, func(i int) *tree.Column { return outputs[i] }))
		}
		return read
	}
	return r
}

// simplify drops an operator that does nothing, and folds a projection into the one or the
// aggregate above it. Chains of subqueries collapse this way.
func simplify(r tree.Rel) tree.Rel {
	switch r := r.(type) {
	case *tree.Window:
		if len(r.Funcs) == 0 {
			return r.In
		}
	case *tree.Project:
		if !slices.ContainsFunc(r.Items, func(item tree.Item) bool { return item.Expr != tree.Expr(item.Column) }) {
			return r.In
		}
		return foldInput(r, r.In)
	case *tree.Aggregate:
		return foldInput(r, r.In)
	}
	return r
}

func foldInput(r, in tree.Rel) tree.Rel {
	p, ok := in.(*tree.Project)
	if !ok || tree.HasSubquery(tree.OwnExprs(r)...) || slices.ContainsFunc(p.Items, func(item tree.Item) bool { return !tree.Repeatable(item.Expr) }) {
		return r
	}
	if _, aggregates := r.(*tree.Aggregate); aggregates && slices.ContainsFunc(p.Items, usesOnlyOuter(p.In)) {
		// An aggregate of nothing but an outer query's columns would belong to that query.
		return r
	}
	definitions := tree.Definitions(p.Items)
	return tree.Mapper{
		Rel:  func(tree.Rel) tree.Rel { return p.In },
		Expr: func(e tree.Expr) tree.Expr { return tree.Substitute(e, definitions) },
	}.Map(guardByFilters(r, definitions))
}

func usesOnlyOuter(in tree.Rel) func(tree.Item) bool {
	own := tree.SetOf(in.Outputs())
	return func(item tree.Item) bool {
		uses := tree.Uses(item.Expr)
		return len(uses) > 0 && !own.HasAny(uses)
	}
}
