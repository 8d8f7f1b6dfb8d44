package print

import (
	"slices"

	"splitql-proxy/planner/tree"
)

// windowKeys computes the keys of windows ahead of them. DuckDB refuses a key that is volatile,
// and to it so is any that can raise an error of ours. Equal keys are one draw, as in PostgreSQL.
type windowKeys struct{ items []tree.Item }

func (k *windowKeys) column(e tree.Expr) tree.Expr {
	if _, computed := e.(*tree.Call); !computed && !tree.HasSubquery(e) {
		return e
	}
	i := slices.IndexFunc(k.items, func(item tree.Item) bool { return tree.Equal(item.Expr, e) })
	if i < 0 {
		i, k.items = len(k.items), append(k.items, tree.Define("", e))
	}
	return k.items[i].Column
}

func (k *windowKeys) frame(frame tree.Frame) *tree.Frame {
	frame.Partition = tree.Each(frame.Partition, k.column)
	frame.Order = tree.Each(frame.Order, func(key tree.SortKey) tree.SortKey { key.Expr = k.column(key.Expr); return key })
	return &frame
}

// below opens the input of the windows.
func (p *printer) below(keys windowKeys, in tree.Rel) *block {
	b := p.open(tree.Extend(in, keys.items))
	b.outputs = in.Outputs()
	return b
}

func (p *printer) window(r *tree.Window) *block {
	var keys windowKeys
	funcs := tree.Each(r.Funcs, func(f tree.Func) tree.Func { f.Over = keys.frame(*f.Over); return f })
	b := p.below(keys, r.In)
	b.outputs, b.computed = r.Outputs(), map[*tree.Column]string{}
	for _, f := range funcs {
		b.computed[f.Column] = p.call(f)
	}
	return p.nest(b)
}

func (p *printer) distinctOn(r *tree.DistinctOn) *block {
	// With just one key to order by, DuckDB finds each first row by hashing and not by sorting.
	order := slices.DeleteFunc(slices.Clone(r.Keys), func(key tree.SortKey) bool {
		return slices.ContainsFunc(r.On, func(on tree.Expr) bool { return tree.Equal(on, key.Expr) })
	})
	var keys windowKeys
	frame := keys.frame(tree.Frame{Partition: r.On, Order: order})
	b := p.below(keys, r.In)
	b.tail = " QUALIFY row_number() " + p.over(frame) + " = 1"
	return b
}
