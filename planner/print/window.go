package print

import (
	"fmt"
	"slices"
	"strings"

	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/internal/vector"
	"splitql-proxy/planner/tree"
)

// keyColumns computes the keys of windows and of sorted DISTINCT aggregates ahead of them. DuckDB refuses a key that is
// volatile, and to it so is any that can raise an error of ours. Equal keys are one draw, as in PostgreSQL.
type keyColumns struct{ items []tree.Item }

func (k *keyColumns) column(e tree.Expr) tree.Expr {
	if _, computed := e.(*tree.Call); !computed && !tree.HasSubquery(e) {
		return e
	}
	i := slices.IndexFunc(k.items, func(item tree.Item) bool { return tree.Equal(item.Expr, e) })
	if i < 0 {
		i, k.items = len(k.items), append(k.items, tree.Define("", e))
	}
	return k.items[i].Column
}

func (k *keyColumns) frame(frame tree.Frame) *tree.Frame {
	frame.Partition = tree.Each(frame.Partition, k.column)
	frame.Order = tree.Each(frame.Order, func(key tree.SortKey) tree.SortKey { key.Expr = k.column(key.Expr); return key })
	return &frame
}

// aggregate lets DuckDB find the keys of a DISTINCT aggregate among its arguments.
func (k *keyColumns) aggregate(f tree.Func) tree.Func {
	if !f.Distinct {
		return f
	}
	args := f.Args
	f.Args, f.Order = slices.Clone(args), slices.Clone(f.Order)
	for i, key := range f.Order {
		for j, arg := range args {
			if tree.Equal(unlabelled(key.Expr), unlabelled(arg)) {
				column := k.column(arg)
				f.Order[i].Expr, f.Args[j] = column, column
			}
		}
	}
	return f
}

// unlabelled returns e without the casts around it that print as nothing.
func unlabelled(e tree.Expr) tree.Expr {
	if call, ok := e.(*tree.Call); ok && call.Relabels() {
		return unlabelled(call.Args[0])
	}
	return e
}

// below opens the input with the keys added.
func (p *printer) below(keys keyColumns, in tree.Rel) *block {
	b := p.open(tree.Extend(in, keys.items))
	b.outputs = in.Outputs()
	return b
}

func (p *printer) window(r *tree.Window) *block {
	var keys keyColumns
	funcs := tree.Each(r.Funcs, func(f tree.Func) tree.Func { f.Over = keys.frame(*f.Over); return f })
	b := p.below(keys, p.sorted(r.In, true))
	b.outputs, b.computed = r.Outputs(), map[*tree.Column]string{}
	for _, f := range funcs {
		b.computed[f.Column] = p.call(f)
	}
	return p.nest(b)
}

// asOneKey packs several keys into bytes that sort as they do, unless DuckDB would normalise one of them first.
func asOneKey(keys []tree.SortKey) []tree.SortKey {
	normalised := []vector.Kind{vector.Any, vector.TimeTZ, vector.Interval, vector.List, vector.Struct}
	if len(keys) < 2 || slices.ContainsFunc(keys, func(key tree.SortKey) bool { return slices.Contains(normalised, key.Expr.Type().Storage().Kind) }) {
		return keys
	}
	var args []string
	for i, key := range keys {
		args = append(args, fmt.Sprintf("$%d, '%s'", i+1, direction(key)))
	}
	values := tree.Each(keys, func(key tree.SortKey) tree.Expr { return key.Expr })
	return []tree.SortKey{{Expr: tree.Raw("create_sort_key("+strings.Join(args, ", ")+")", pgtypes.Of(pgtypes.Bytea), values...)}}
}

func (p *printer) distinctOn(r *tree.DistinctOn) *block {
	// With just one key to order by, DuckDB finds each first row by hashing and not by sorting.
	order := slices.DeleteFunc(slices.Clone(r.Keys), func(key tree.SortKey) bool {
		return slices.ContainsFunc(r.On, func(on tree.Expr) bool { return tree.Equal(on, key.Expr) })
	})
	var keys keyColumns
	frame := keys.frame(tree.Frame{Partition: r.On, Order: asOneKey(order)})
	b := p.below(keys, p.sorted(r.In, true))
	b.tail = " QUALIFY row_number() " + p.over(frame) + " = 1"
	return b
}
