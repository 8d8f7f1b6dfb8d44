package tree

import "slices"

// ExposeOrder returns the keys by which PostgreSQL's rows of r are sorted, if they are, and r with
// their columns among its outputs. The elements of a list are sorted by their place in it.
func ExposeOrder(r Rel) (Rel, []SortKey) { return exposeOrder(r, false) }

// ExposeTies is ExposeOrder for rows that something else has brought together, as GROUP BY does
// those of one list. It also gives the places in lists that come in no order themselves.
func ExposeTies(r Rel) (Rel, []SortKey) { return exposeOrder(r, true) }

func exposeOrder(r Rel, ties bool) (Rel, []SortKey) {
	switch r := r.(type) {
	case *Sort:
		return r, r.Keys
	case *Filter:
		in, keys := exposeOrder(r.In, ties)
		return &Filter{In: in, Where: r.Where}, keys
	case *Project:
		in, keys := exposeOrder(r.In, ties)
		available, passed := SetOf(in.Outputs()), SetOf(r.Outputs())
		missing := slices.DeleteFunc(Uses(KeyExprs(keys)...), func(c *Column) bool { return passed[c] || !available[c] })
		return &Project{In: in, Items: slices.Concat(r.Items, Pass(missing))}, keys
	case *Window:
		keys := r.Funcs[0].Over.Order
		if !slices.ContainsFunc(r.Funcs, func(f Func) bool { return len(f.Over.Partition) > 0 || !sameKeys(f.Over.Order, keys) }) &&
			len(PlainColumns(KeyExprs(keys))) == len(keys) {
			return r, keys
		}
	case *Unnest:
		in, keys := exposeOrder(r.In, ties)
		if len(keys) == 0 && !ties && !IsOneRow(in) {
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
