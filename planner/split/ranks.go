package split

import (
	"splitql-proxy/planner/aggregate"
	"splitql-proxy/planner/tree"
)

// byRank reports whether a call can be answered from how often each value occurs: a mode, or one percentile.
func byRank(f tree.Func) bool {
	// A list of percentiles is an array.
	return aggregate.Of(f).ByRank && (len(f.Args) == 1 || f.Column.Of.OID != 0 && !f.Column.Of.IsArray())
}

// fromCounts makes such a call over values and their counts. A value may come in several rows.
func (p *phases) fromCounts(f tree.Func, counts *tree.Column) ([]tree.Func, string) {
	value, counted := f.Args[0], both(f.Filter, tree.Postfix(tree.OpIsNotNull, f.Args[0]))
	total := func(partition []tree.Expr, order []tree.SortKey) *tree.Column {
		for _, key := range p.keys {
			partition = append(partition, key.Expr)
		}
		window := tree.Func{Column: &tree.Column{}, Name: "sum", Args: []tree.Expr{tree.When(counted, counts)}, Over: &tree.Frame{Partition: partition, Order: order}}
		p.windows = append(p.windows, window)
		return window.Column
	}
	if f.Name == "mode" {
		order := append([]tree.SortKey{{Expr: total([]tree.Expr{value}, nil), Descending: true}}, f.Order...)
		return []tree.Func{{Name: "first", Args: []tree.Expr{value}, Order: order, Filter: counted}}, "$1"
	}
	upTo, all := total(nil, []tree.SortKey{{Expr: value}}), total(nil, nil)
	// The n-th value is the least of those that have at least n up to them.
	nth := func(n string) tree.Func {
		reached := tree.Raw("$1 >= "+n, tree.Boolean, upTo, all, f.Args[1])
		return tree.Func{Name: "min", Args: []tree.Expr{value}, Filter: tree.And(counted, reached)}
	}
	if f.Name == "quantile_disc" {
		return []tree.Func{nth("ceil($2::DOUBLE * $3)")}, "$1"
	}
	const place = "(($2 - 1)::DOUBLE * $3)"
	between := tree.Func{Name: "max", Args: []tree.Expr{tree.Raw(place+" - floor"+place, untyped, upTo, all, f.Args[1])}}
	return []tree.Func{nth("1 + floor" + place), nth("1 + ceil" + place), between}, "CASE WHEN $3 = 0 THEN $1 ELSE $1 + $3 * ($2 - $1) END"
}
