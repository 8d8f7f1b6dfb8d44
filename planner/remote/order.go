package remote

import (
	"slices"
	"strings"

	"splitql-proxy/catalog"
	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/planner/tree"
)

// checkOrder refuses a query that may depend on the order of a column that has another here, such as an enum.
func (p Planner) checkOrder(root tree.Rel) error {
	var rels []tree.Rel
	var ordered []tree.Expr
	visitor := tree.Visitor{
		Rel: func(r tree.Rel) { rels, ordered = append(rels, r), append(ordered, orderedBy(r)...) },
		Expr: func(e tree.Expr) {
			ordered = append(ordered, comparedBy(e)...)
		},
	}
	for _, source := range tree.Sources(root) {
		visitor.Visit(source.Rel)
	}
	visitor.Visit(root)
	unranked := tree.Set{}
	for before := -1; len(unranked) > before; {
		before = len(unranked)
		for _, r := range rels {
			p.markUnranked(r, unranked)
		}
	}
	if slices.ContainsFunc(ordered, func(e tree.Expr) bool { return carries(e, unranked) }) {
		return pgerr.Unsupported("ordering by an enum in a query that reads mapped tables").WithHint("Order by its text: status || ''.")
	}
	return nil
}

// comparedBy lists the operands that an expression puts in order.
func comparedBy(e tree.Expr) []tree.Expr {
	switch e := e.(type) {
	case *tree.Call:
		if slices.Contains([]string{"<", "<=", ">", ">="}, e.Name) || e.Name == tree.OpExtreme {
			return e.Args
		}
	case *tree.Subquery:
		if slices.Contains([]string{"<", "<=", ">", ">="}, e.Kind.Operator) {
			return append(tree.Exprs(e.Rel.Outputs()), e.Test)
		}
	}
	return nil
}

func isContainer(t pgtypes.Type) bool { return t.IsArray() || t.OID == pgtypes.Record }

// carries reports whether an expression may pass on the value of one of some columns. Named functions and
// operators compute new values, except into and out of arrays and rows; casts, keys, CASE and subqueries need not.
func carries(e tree.Expr, columns tree.Set) bool {
	switch e := e.(type) {
	case *tree.Column:
		return columns[e]
	case *tree.Subquery:
		return e.Kind == tree.Scalar && columns.HasAny(e.Rel.Outputs())
	case *tree.Call:
		return (e.Of.OID == 0 || isText(e.Of) || isContainer(e.Of)) && slices.ContainsFunc(e.Args, func(arg tree.Expr) bool {
			return (slices.Contains([]string{"", tree.OpCast, tree.OpWhen, tree.OpNullIf, tree.OpExtreme}, e.Name) || isContainer(e.Of) || isContainer(arg.Type())) && carries(arg, columns)
		})
	}
	return false
}

// markUnranked adds those of an operator's columns that hold values whose order is lost.
func (p Planner) markUnranked(r tree.Rel, unranked tree.Set) {
	var items []tree.Item
	var funcs []tree.Func
	switch r := r.(type) {
	case *tree.Scan:
		for i, column := range r.Indexes {
			if remote := p.Snapshot(r.Table).Remote; remote != nil && !remote.Exact(catalog.Rank, column, nil) {
				unranked[r.Columns[i]] = true
			}
		}
	case *tree.Project:
		items = r.Items
	case *tree.Aggregate:
		items, funcs = slices.Clone(r.Keys), r.Funcs
	case *tree.Window:
		funcs = r.Funcs
	case *tree.Unnest:
		items = r.Lists
	case *tree.Values:
		for _, row := range r.Rows {
			for i, cell := range row {
				items = append(items, tree.Item{Column: r.Columns[i], Expr: cell})
			}
		}
	case *tree.SetOp:
		for _, in := range r.Inputs {
			items = append(items, tree.Rename(in, r.Columns).(*tree.Project).Items...)
		}
	case *tree.Recursion:
		items = slices.Concat(tree.Rename(r.Base, r.Columns).(*tree.Project).Items, tree.Rename(r.Step, r.Columns).(*tree.Project).Items)
	case *tree.Read:
		for i := 0; r.Source.Rel != nil && i < len(r.Indexes); i++ {
			items = append(items, tree.Item{Column: r.Columns[i], Expr: r.Source.Rel.Outputs()[r.Indexes[i]]})
		}
	}
	for _, f := range funcs {
		if len(f.Args) > 0 && !strings.Contains(f.Name, "count") {
			items = append(items, tree.Item{Column: f.Column, Expr: f.Args[0]})
		}
	}
	for _, item := range items {
		if carries(item.Expr, unranked) {
			unranked[item.Column] = true
		}
	}
}

// orderedBy lists the expressions that an operator puts in order.
func orderedBy(r tree.Rel) (exprs []tree.Expr) {
	var funcs []tree.Func
	switch r := r.(type) {
	case *tree.Sort:
		return tree.KeyExprs(r.Keys)
	case *tree.DistinctOn:
		return tree.KeyExprs(r.Keys)
	case *tree.Aggregate:
		funcs = r.Funcs
	case *tree.Window:
		funcs = r.Funcs
	}
	for _, f := range funcs {
		if exprs = append(exprs, tree.KeyExprs(f.Order)...); f.Over != nil {
			exprs = append(exprs, tree.KeyExprs(f.Over.Order)...)
		}
		if strings.HasSuffix(f.Name, "min") || strings.HasSuffix(f.Name, "max") || f.Name == "quantile_disc" || f.Distinct && f.Name != "count" {
			exprs = append(exprs, f.Args...)
		}
	}
	return exprs
}
