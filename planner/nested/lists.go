package nested

import (
	"slices"

	"splitql-proxy/catalog"
	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/planner/dialect"
	"splitql-proxy/planner/tree"
)

// unnest takes a list of structs apart as lists of their fields, side by side.
func (w *rewriter) unnest(r *tree.Unnest) tree.Rel {
	u := tree.Mapper{Rel: w.rel, Expr: w.expr}.Map(r).(*tree.Unnest)
	call, ok := r.Lists[0].Expr.(*tree.Call)
	if !ok || len(r.Lists) > 1 || !slices.Contains([]string{"unnest", "jsonb_array_elements", "jsonb_array_elements_text"}, call.Name) {
		return u
	}
	elements := w.elementsOf(call)
	if elements == nil {
		return u
	}
	whole := u.Lists[0]
	u.Lists, w.changed = nil, true
	unnested := elements.through(func(list tree.Expr) tree.Expr {
		element := &tree.Column{Name: nameOf(list), Of: list.Type().Element()}
		u.Lists = append(u.Lists, tree.Item{Column: element, Expr: tree.Parallel(list)})
		return element
	})
	unnested("", catalog.Presence) // The first list is kept if only the rows are wanted.
	u.Lists = append(u.Lists, tree.Item{Column: whole.Column, Expr: tree.Parallel(whole.Expr)})
	w.columns[whole.Column] = reference{unnested, call.Name == "jsonb_array_elements_text"}
	return u
}

// elementsOf returns the lists of the subcolumns of the list that a call takes, or nil if that is not known to be one.
// They fail as the call does on JSON's null.
func (w *rewriter) elementsOf(call *tree.Call) document {
	list := w.resolve(call.Args[0])
	if list.document == nil || list.asText || list.document(catalog.Elements, catalog.Presence) == nil {
		return nil
	}
	if call.Args[0].Type().IsArray() {
		return list.at(catalog.Elements)
	}
	message := "cannot extract elements from a scalar"
	if call.Name == "jsonb_array_length" {
		message = "cannot get array length of a scalar"
	}
	checked := "CASE WHEN $1 IS NULL AND $2 THEN " + dialect.Raise(pgerr.InvalidParameterValue, message) + " ELSE $1 END"
	return list.at(catalog.Elements).through(func(e tree.Expr) tree.Expr {
		return &tree.Call{Name: call.Name, SQL: checked, Args: []tree.Expr{e, list.document("", catalog.Presence)}, Of: e.Type()}
	})
}

// length rewrites a call that counts a list's elements.
func (w *rewriter) length(call *tree.Call) tree.Expr {
	elements := w.elementsOf(call)
	switch {
	case elements == nil:
		return nil
	case call.Args[0].Type().IsArray():
		return call.WithArgs(slices.Concat([]tree.Expr{elements("", catalog.Presence)}, tree.Each(call.Args[1:], w.expr))...)
	}
	return tree.Raw("len($1)::INTEGER", pgtypes.Of(pgtypes.Int4), elements("", catalog.Presence))
}

// join makes the inputs before a lateral unnesting its input. DuckDB would otherwise join on the lists.
func (w *rewriter) join(r *tree.Join) tree.Rel {
	var inputs []tree.Rel
	for _, in := range r.Inputs {
		in = w.rel(in)
		if u, ok := in.(*tree.Unnest); ok && len(inputs) > 0 && tree.IsOneRow(u.In) && u.IsParallel() {
			u.In, inputs = joined(inputs, nil), nil
		}
		inputs = append(inputs, in)
	}
	return joined(inputs, w.conjuncts(r.On))
}

func joined(inputs []tree.Rel, on []tree.Expr) tree.Rel {
	if len(inputs) == 1 {
		return tree.Where(inputs[0], on)
	}
	return &tree.Join{Inputs: inputs, On: on}
}
