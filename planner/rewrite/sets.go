package rewrite

import (
	"slices"

	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/planner/aggregate"
	"splitql-proxy/planner/tree"
)

// maxHashTables is the most grouping sets that are left to DuckDB, which takes megabytes for each, however few the rows.
const maxHashTables = 16

// groupOnce computes many grouping sets in one hash table, from a copy of each row for each set.
//
//	FROM t GROUP BY CUBE (a, b)   →   FROM t, sets GROUP BY sets.id, CASE WHEN sets.has_a THEN a END, CASE WHEN sets.has_b THEN b END
func groupOnce(r tree.Rel) tree.Rel {
	agg, ok := r.(*tree.Aggregate)
	if !ok || len(agg.Sets) <= maxHashTables {
		return r
	}
	groupings, funcs := tree.Partition(agg.Funcs, func(f tree.Func) bool { return f.Name == tree.Grouping })
	in, keys := agg.In, tree.Each(agg.Keys, func(key tree.Item) tree.Expr { return key.Expr })
	var finals []tree.Item
	if !slices.ContainsFunc(funcs, func(f tree.Func) bool { partial, ok := aggregate.Partial(f); return !ok || partial.State }) {
		in, keys, funcs, finals = groupByAll(in, keys, funcs)
	}

	// Keys and arguments are computed once for a row, and not for each of its copies.
	isRow := tree.Define("", tree.Bool(true))
	inputs := []tree.Item{isRow}
	computed := func(e tree.Expr) tree.Expr {
		if tree.Uniform(e) {
			return e
		}
		inputs = append(inputs, tree.Define("", e))
		return inputs[len(inputs)-1].Column
	}
	keys, funcs = tree.Each(keys, computed), tree.Each(funcs, func(f tree.Func) tree.Func {
		filter := tree.Expr(isRow.Column)
		// DuckDB finds the keys of a DISTINCT aggregate among its arguments.
		shared := sharing(computed)
		if f = (tree.Mapper{Expr: shared}).Func(f); f.Filter != nil {
			filter = tree.And(filter, f.Filter)
		}
		f.Filter = filter
		return f
	})

	sets := setTable{Values: &tree.Values{Rows: make([][]tree.Expr, len(agg.Sets))}, sets: agg.Sets}
	id := sets.column(func(place int, _ []int) int64 { return int64(place) })
	grouped := &tree.Aggregate{Keys: []tree.Item{{Column: id, Expr: id}}, Funcs: funcs}
	for i, key := range keys {
		has := sets.test(func(set []int) bool { return slices.Contains(set, i) })
		masked := tree.Define("", tree.When(has, key))
		grouped.Keys, finals = append(grouped.Keys, masked), append(finals, tree.Item{Column: agg.Keys[i].Column, Expr: masked.Column})
	}
	for _, f := range groupings {
		mask := sets.column(func(_ int, set []int) int64 { return absent(f.Keys, set) })
		grouped.Keys = append(grouped.Keys, tree.Item{Column: f.Column, Expr: mask})
	}
	wanted := tree.Or(isRow.Column, sets.test(func(set []int) bool { return len(set) == 0 }))
	grouped.In = &tree.Join{Inputs: []tree.Rel{withBlankRow(in, inputs), sets.Values}, On: []tree.Expr{wanted}}

	definitions := tree.Definitions(finals)
	return &tree.Project{In: grouped, Items: tree.Each(agg.Outputs(), func(c *tree.Column) tree.Item {
		return tree.Item{Column: c, Expr: tree.Substitute(c, definitions)}
	})}
}

// sharing makes f give one result for expressions that are written alike.
func sharing(f func(tree.Expr) tree.Expr) func(tree.Expr) tree.Expr {
	var seen, results []tree.Expr
	return func(e tree.Expr) tree.Expr {
		i := slices.IndexFunc(seen, func(earlier tree.Expr) bool { return tree.Equal(earlier, e) })
		if i < 0 {
			i, seen, results = len(seen), append(seen, e), append(results, f(e))
		}
		return results[i]
	}
}

// groupByAll aggregates by all keys first, so that only groups are copied. It returns what merges those, and the funcs' values.
func groupByAll(in tree.Rel, keys []tree.Expr, funcs []tree.Func) (_ tree.Rel, _ []tree.Expr, merges []tree.Func, finals []tree.Item) {
	all := &tree.Aggregate{In: in, Keys: tree.Each(keys, func(key tree.Expr) tree.Item { return tree.Define("", key) })}
	for _, f := range funcs {
		partial, _ := aggregate.Partial(f)
		partial.Column = tree.Fresh(f.Column)
		merge := aggregate.Merge(partial, partial.Column)
		merge.Column = tree.Fresh(f.Column)
		all.Funcs, merges = append(all.Funcs, partial), append(merges, merge)
		finals = append(finals, tree.Item{Column: f.Column, Expr: tree.Raw(aggregate.Final(partial), f.Column.Of, merge.Column)})
	}
	return all, tree.Exprs(tree.Defined(all.Keys)), merges, finals
}

// withBlankRow computes items, and adds a row in which all are NULL. That makes the group which an empty set has even over no rows.
func withBlankRow(in tree.Rel, items []tree.Item) tree.Rel {
	rows := tree.Each(items, func(item tree.Item) tree.Item { return tree.Define("", item.Expr) })
	blank := tree.Each(items, func(item tree.Item) tree.Item { return tree.Define("", tree.Raw("NULL", item.Column.Of)) })
	inputs := []tree.Rel{&tree.Project{In: in, Items: rows}, &tree.Project{In: tree.OneRow(), Items: blank}}
	return &tree.SetOp{Op: tree.UnionAll, Inputs: inputs, Columns: tree.Defined(items)}
}

// setTable has a row for each grouping set.
type setTable struct {
	*tree.Values
	sets [][]int
}

func (t setTable) column(value func(place int, set []int) int64) *tree.Column {
	c := &tree.Column{Of: pgtypes.Of(pgtypes.Int8)}
	t.Columns = append(t.Columns, c)
	for i, set := range t.sets {
		t.Rows[i] = append(t.Rows[i], tree.Int(value(i, set)))
	}
	return c
}

func (t setTable) test(holds func(set []int) bool) tree.Expr {
	c := t.column(func(_ int, set []int) int64 {
		if holds(set) {
			return 1
		}
		return 0
	})
	return tree.Compare(c, "=", tree.Int(1))
}

// absent is the value of GROUPING: a bit for each of the keys that a set leaves out.
func absent(keys, set []int) (bits int64) {
	for _, key := range keys {
		bits <<= 1
		if !slices.Contains(set, key) {
			bits |= 1
		}
	}
	return bits
}
