package split

import (
	"slices"
	"strconv"

	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/planner/aggregate"
	"splitql-proxy/planner/tree"
)

// Every aggregate splits in one of three ways. Merging gives partials again, so it can be repeated.
//
//	way      partial                        merge           final
//	table    as package aggregate says
//	bitmap   bit_or per 64 values           bit_or          the number of bits
//	values   its arguments, with a count    sum of counts   ranks.go, or else the aggregate over them

func countsRows(f tree.Func) bool { return f.Name == aggregate.CountRows }

var untyped pgtypes.Type

// phases is an aggregate as a partial one and what remains to be done with its rows.
type phases struct {
	agg     *tree.Aggregate
	partial *tree.Aggregate
	// valueSets holds, for each different list of values that calls need, its places in the partial's keys.
	valueSets [][]int
	setID     *tree.Column
	// copies counts the rows that have the same values, if some call needs them all.
	copies *tree.Column
	// collects is set if the reduce must go through as many rows as the input has.
	collects bool
	// bitmaps and ranked are set if some call is answered in that way.
	bitmaps, ranked bool
	// madeUpRows is set if an outer join adds rows of NULLs to the partials, which count(*) counts.
	madeUpRows bool
	// rowCount is the partial's count(*), if it is joined with no key.
	rowCount *tree.Column
	finals   []final
	// keys and windows are those of the reduce, once it is being built.
	keys    []tree.Item
	windows []tree.Func
}

// final finishes one call. It gets the test for the partial rows that it must read.
type final struct {
	set int
	// build returns the calls to make, and a template over their results.
	build func(rows tree.Expr) ([]tree.Func, string)
}

func inPhases(agg *tree.Aggregate, in tree.Rel, keys []tree.Item) *phases {
	p := &phases{agg: agg, partial: &tree.Aggregate{In: in, Keys: slices.Clone(keys)}}
	p.finals = tree.Each(agg.Funcs, p.split)
	if len(p.valueSets) > 1 {
		// Grouping by all lists at once would multiply their sizes.
		shared := tree.Indexes(len(keys))
		p.partial.Sets = tree.Each(p.valueSets, func(set []int) []int { return slices.Concat(shared, set) })
		p.setID = p.add(tree.Func{Name: tree.Grouping, Keys: tree.Each(p.valueSets, func(set []int) int { return set[0] })})
	}
	if len(p.partial.Outputs()) == 0 {
		p.add(tree.Func{Name: aggregate.CountRows})
	}
	return p
}

func (p *phases) add(f tree.Func) *tree.Column {
	if i := slices.IndexFunc(p.partial.Funcs, f.Same); i >= 0 {
		return p.partial.Funcs[i].Column
	}
	if f.Column == nil {
		f.Column = &tree.Column{Name: f.Name}
	}
	p.partial.Funcs = append(p.partial.Funcs, f)
	return f.Column
}

// valueSet makes the partial group by a list of values too.
func (p *phases) valueSet(values []tree.Expr) (set int, columns []*tree.Column) {
	keysOf := func(set []int) []tree.Item { return tree.Each(set, func(i int) tree.Item { return p.partial.Keys[i] }) }
	set = slices.IndexFunc(p.valueSets, func(set []int) bool {
		return slices.EqualFunc(keysOf(set), values, func(key tree.Item, e tree.Expr) bool { return tree.Equal(key.Expr, e) })
	})
	if set < 0 {
		set, p.valueSets = len(p.valueSets), append(p.valueSets, nil)
		for _, e := range values {
			p.valueSets[set] = append(p.valueSets[set], len(p.partial.Keys))
			p.partial.Keys = append(p.partial.Keys, tree.Define("", e))
		}
	}
	return set, tree.Defined(keysOf(p.valueSets[set]))
}

func (p *phases) split(f tree.Func) final {
	if f.Name == tree.Grouping {
		return final{build: func(tree.Expr) ([]tree.Func, string) { return []tree.Func{f}, "$1" }}
	}
	if f.Distinct && f.Name == "count" && isInteger(f.Args[0].Type()) && p.agg.Sets == nil && !tree.IsVolatile(f.Args...) {
		return p.asBitmap(f)
	}
	partial, merges := aggregate.Partial(f)
	if !merges {
		return p.asValues(f)
	}
	results := p.add(partial)
	return final{set: anySet, build: func(rows tree.Expr) ([]tree.Func, string) {
		merge := mergeOf(partial, results, p.madeUpRows)
		merge.Filter = rows
		return []tree.Func{merge}, aggregate.Final(partial)
	}}
}

// anySet marks a call that every set of values has a partial for.
const anySet = -1

// mergeOf returns the call that merges a partial's results. A row that an outer join made up has none, and counts as one.
func mergeOf(partial tree.Func, results tree.Expr, madeUpRows bool) tree.Func {
	if madeUpRows && countsRows(partial) && partial.Filter == nil {
		results = tree.Raw("coalesce($1, 1)", untyped, results)
	}
	return aggregate.Merge(partial, results)
}

func isInteger(t pgtypes.Type) bool {
	return t.OID == pgtypes.Int2 || t.OID == pgtypes.Int4 || t.OID == pgtypes.Int8
}

// asBitmap counts distinct integers as bits, 64 to a row. Ids are mostly dense, so partials
// shrink up to that many times, and they never grow.
func (p *phases) asBitmap(f tree.Func) final {
	value := f.Args[0]
	p.bitmaps = true
	set, _ := p.valueSet([]tree.Expr{&tree.Call{Name: tree.OpBitmapWord, SQL: "$1 >> 6", Args: []tree.Expr{value}, Of: value.Type(), Strict: true}})
	bit := tree.Raw("1::UBIGINT << ($1 & 63)::UBIGINT", untyped, value)
	bits := p.add(tree.Func{Name: "bit_or", Args: []tree.Expr{bit}, Filter: f.Filter})
	return final{set: set, build: func(rows tree.Expr) ([]tree.Func, string) {
		return []tree.Func{{Name: "sum", Args: []tree.Expr{tree.Raw("bit_count($1)", untyped, bits)}, Filter: rows}}, aggregate.Final(f)
	}}
}

// asValues gathers each different list of a call's arguments once, and makes the call in the reduce.
func (p *phases) asValues(f tree.Func) final {
	args := f.Args
	if last := len(args) - 1; aggregate.Of(f).ConstantLast && last > 0 && len(tree.Uses(args[last])) == 0 {
		args = args[:last]
	}
	values := slices.Concat(args, tree.KeyExprs(f.Order))
	if f.Filter != nil {
		values = append(values, f.Filter)
	}
	set, columns := p.valueSet(values)
	var counts *tree.Column
	if !f.Distinct && !aggregate.Of(f).IgnoresDuplicates {
		counts = p.add(tree.Func{Name: aggregate.CountRows})
	}
	ranked := counts != nil && p.agg.Sets == nil && byRank(f)
	p.ranked = p.ranked || ranked
	if counts != nil && !ranked {
		p.copies, p.collects = counts, true
	}
	f.Args = slices.Concat(tree.Exprs(columns[:len(args)]), f.Args[len(args):])
	f.Order = slices.Clone(f.Order)
	for i := range f.Order {
		f.Order[i].Expr = columns[slices.IndexFunc(values, func(e tree.Expr) bool { return tree.Equal(unlabelled(e), unlabelled(f.Order[i].Expr)) })]
	}
	return final{set: set, build: func(rows tree.Expr) ([]tree.Func, string) {
		if f.Filter != nil {
			rows = both(rows, columns[len(columns)-1])
		}
		if f.Filter = rows; ranked {
			return p.fromCounts(f, counts)
		}
		return []tree.Func{f}, "$1"
	}}
}

// unlabelled drops the casts that change only a type's name. Under DISTINCT, a sort key must stay the very argument.
func unlabelled(e tree.Expr) tree.Expr {
	if call, ok := e.(*tree.Call); ok && call.Form == tree.Identity {
		return unlabelled(call.Args[0])
	}
	return e
}

func both(a, b tree.Expr) tree.Expr {
	if a == nil {
		return b
	}
	return tree.And(a, b)
}

// finish returns the whole aggregate, given its partials and its keys written over them.
func (p *phases) finish(partials tree.Rel, keys []tree.Item) tree.Rel {
	if p.bitmaps {
		// Bits can be counted only once those of one word have come together.
		valueKeys := slices.Concat(p.valueSets...)
		grouped := slices.Concat(keys, tree.Pass(tree.Each(valueKeys, func(i int) *tree.Column { return p.partial.Keys[i].Column })))
		partials, keys = merge(p.partial, partials, grouped, p.madeUpRows), tree.Pass(tree.Defined(keys))
	}
	copyNumber := &tree.Column{}
	p.keys = keys
	merged, results := &tree.Aggregate{Keys: keys, Sets: p.agg.Sets}, tree.Pass(tree.Defined(keys))
	for i, final := range p.finals {
		rows, original := p.rowsOf(max(final.set, 0)), p.agg.Funcs[i]
		if p.copies != nil && (final.set == anySet || original.Distinct) {
			rows = both(rows, tree.Raw("$1 = 0", tree.Boolean, copyNumber))
		}
		calls, sql := final.build(rows)
		var columns []tree.Expr
		for _, f := range calls {
			f.Column = &tree.Column{Name: f.Name}
			merged.Funcs, columns = append(merged.Funcs, f), append(columns, f.Column)
		}
		results = append(results, tree.Item{Column: original.Column, Expr: tree.Instantiate(sql, columns)})
	}
	if len(p.windows) > 0 {
		partials = &tree.Window{In: partials, Funcs: p.windows}
	}
	if p.copies != nil {
		partials = &tree.Unnest{In: partials, Lists: []tree.Item{{Column: copyNumber, Expr: tree.Raw("range($1)", untyped, p.copies)}}}
	}
	merged.In = partials
	return &tree.Project{In: merged, Items: results}
}

// rowsOf returns the test for the partial rows of one set of values, or nil if there is just one.
func (p *phases) rowsOf(set int) tree.Expr {
	if p.setID == nil {
		return nil
	}
	// grouping() has a bit for each set, cleared for the row's own. A row that a join made up has none.
	n := len(p.valueSets)
	id := strconv.Itoa(1<<n - 1 - 1<<(n-1-set))
	return tree.Raw("coalesce($1 = "+id+", true)", tree.Boolean, p.setID)
}

// merge groups rows that have partial's outputs by keys, and returns the keys and then partial's calls.
func merge(partial *tree.Aggregate, rows tree.Rel, keys []tree.Item, madeUpRows bool) tree.Rel {
	merged, items := &tree.Aggregate{In: rows, Keys: slices.Clone(keys)}, tree.Pass(tree.Defined(keys))
	for _, f := range partial.Funcs {
		if f.Name == tree.Grouping {
			key := tree.Define("", f.Column)
			merged.Keys, items = append(merged.Keys, key), append(items, tree.Item{Column: f.Column, Expr: key.Column})
			continue
		}
		call := mergeOf(f, f.Column, madeUpRows)
		call.Column = &tree.Column{}
		merged.Funcs = append(merged.Funcs, call)
		items = append(items, tree.Item{Column: f.Column, Expr: tree.Instantiate(aggregate.RollUp(f), []tree.Expr{call.Column})})
	}
	return &tree.Project{In: merged, Items: items}
}
