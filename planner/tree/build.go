package tree

import "slices"

// Each maps a slice. Nil stays nil.
func Each[A, B any](in []A, f func(A) B) []B {
	if in == nil {
		return nil
	}
	out := make([]B, len(in))
	for i, a := range in {
		out[i] = f(a)
	}
	return out
}

// Exprs returns columns as expressions.
func Exprs(columns []*Column) []Expr { return Each(columns, func(c *Column) Expr { return c }) }

// Defined lists the columns of items.
func Defined(items []Item) []*Column { return Each(items, func(i Item) *Column { return i.Column }) }

// Pass returns items that pass columns through.
func Pass(columns []*Column) []Item { return Each(columns, func(c *Column) Item { return Item{c, c} }) }

// Define returns an item that gives e a new column.
func Define(name string, e Expr) Item { return Item{&Column{Name: name, Of: e.Type()}, e} }

// Fresh returns a new column like c.
func Fresh(c *Column) *Column { return &Column{Name: c.Name, Of: c.Of} }

// Indexes returns 0 to n-1.
func Indexes(n int) []int {
	indexes := make([]int, n)
	for i := range indexes {
		indexes[i] = i
	}
	return indexes
}

// OneRow returns the input of a SELECT without FROM.
func OneRow() Rel { return &Values{Rows: [][]Expr{nil}} }

// IsOneRow reports whether r is OneRow.
func IsOneRow(r Rel) bool {
	values, ok := r.(*Values)
	return ok && len(values.Columns) == 0 && len(values.Rows) == 1
}

// Where filters r, if there are conjuncts.
func Where(r Rel, conjuncts []Expr) Rel {
	if len(conjuncts) == 0 {
		return r
	}
	return &Filter{In: r, Where: conjuncts}
}

// Select gives r exactly these outputs, in this order.
func Select(r Rel, columns []*Column) Rel {
	if slices.Equal(r.Outputs(), columns) {
		return r
	}
	return &Project{In: r, Items: Pass(columns)}
}

// Extend adds items to r's outputs.
func Extend(r Rel, items []Item) Rel {
	if len(items) == 0 {
		return r
	}
	return &Project{In: r, Items: append(Pass(r.Outputs()), items...)}
}

// ReadAs reads all of a Shared under the given columns.
func ReadAs(source *Shared, columns []*Column) *Read {
	return &Read{Source: source, Columns: columns, Indexes: Indexes(len(columns))}
}

// Definitions maps the columns of items to their expressions.
func Definitions(items []Item) map[*Column]Expr {
	definitions := make(map[*Column]Expr, len(items))
	for _, item := range items {
		definitions[item.Column] = item.Expr
	}
	return definitions
}

// KeyExprs lists the expressions of sort keys.
func KeyExprs(keys []SortKey) []Expr { return Each(keys, func(k SortKey) Expr { return k.Expr }) }

// Rename gives r's outputs other columns.
func Rename(r Rel, columns []*Column) Rel {
	items := make([]Item, len(columns))
	for i, c := range r.Outputs() {
		items[i] = Item{columns[i], c}
	}
	return &Project{In: r, Items: items}
}

// Partition separates the elements that pass a test from the others.
func Partition[T any](all []T, test func(T) bool) (passed, failed []T) {
	for _, element := range all {
		if test(element) {
			passed = append(passed, element)
		} else {
			failed = append(failed, element)
		}
	}
	return passed, failed
}
