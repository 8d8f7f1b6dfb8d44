package tree

import "slices"

// ExposeOrder returns the keys by which PostgreSQL's rows of r are sorted, if they are, and r with
// their columns among its outputs. The elements of a list are sorted by their place in it.
func ExposeOrder(r Rel) (Rel, []SortKey) { return Exposure{}.Order(r) }

// ExposeTies is ExposeOrder with Exposure.Ties.
func ExposeTies(r Rel) (Rel, []SortKey) { return Exposure{Ties: true}.Order(r) }

// Exposure asks for orders that cost a sort, and that only some operators can observe.
type Exposure struct {
	// Ties is for rows that something else has brought together, as GROUP BY does those of one
	// list. It also gives the places in lists that come in no order themselves.
	Ties bool
	// Partitions gives the order in which a partitioned window leaves its rows.
	Partitions bool
}

// Order is ExposeOrder with what x asks for.
func (x Exposure) Order(r Rel) (Rel, []SortKey) {
	switch r := r.(type) {
	case *Sort:
		return r, r.Keys
	case *Filter:
		in, keys := x.Order(r.In)
		return &Filter{In: in, Where: r.Where}, keys
	case *Project:
		in, keys := x.Order(r.In)
		available, passed := SetOf(in.Outputs()), SetOf(r.Outputs())
		missing := slices.DeleteFunc(Uses(KeyExprs(keys)...), func(c *Column) bool { return passed[c] || !available[c] })
		return &Project{In: in, Items: slices.Concat(r.Items, Pass(missing))}, keys
	case *Window:
		keys := r.Funcs[0].Over.Order
		if !slices.ContainsFunc(r.Funcs, func(f Func) bool { return len(f.Over.Partition) > 0 || !sameKeys(f.Over.Order, keys) }) &&
			len(PlainColumns(KeyExprs(keys))) == len(keys) {
			return r, keys
		}
		if x.Partitions {
			return x.windowOrder(r)
		}
	case *Unnest:
		in, keys := x.Order(r.In)
		if len(keys) == 0 && !x.Ties && !IsOneRow(in) {
			return r, nil
		}
		numbered := &Unnest{In: in, Lists: r.Lists, Ordinal: r.Ordinal}
		if numbered.Ordinal == nil {
			numbered.Ordinal = &Column{Of: Int(0).Type()}
		}
		return numbered, append(slices.Clip(keys), SortKey{Expr: numbered.Ordinal})
	}
	return r, nil
}

// windowOrder is for functions that one sort serves: they have the same partitions, and each one's order starts the longest.
func (x Exposure) windowOrder(w *Window) (Rel, []SortKey) {
	longest := slices.MaxFunc(w.Funcs, func(a, b Func) int { return len(a.Over.Order) - len(b.Over.Order) }).Over
	for _, f := range w.Funcs {
		if !slices.EqualFunc(f.Over.Partition, longest.Partition, Equal) || !sameKeys(f.Over.Order, longest.Order[:len(f.Over.Order)]) {
			return w, nil
		}
	}
	keys := slices.Concat(Each(longest.Partition, func(e Expr) SortKey { return SortKey{Expr: e} }), longest.Order)
	if slices.ContainsFunc(keys, func(key SortKey) bool { return !Repeatable(key.Expr) }) {
		return w, nil
	}
	in, ties := x.Order(w.In)
	return &Window{In: in, Funcs: w.Funcs}, slices.Concat(keys, ties)
}
