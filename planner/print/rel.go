package print

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/internal/vector"
	"splitql-proxy/planner/tree"
)

func (p *printer) block(r tree.Rel) *block {
	switch r := r.(type) {
	case *tree.Scan:
		return p.filter(p.relation(p.Scan(r), r.Columns), r.Where, r)
	case *tree.Values:
		return p.values(r)
	case *tree.Filter:
		b := p.open(apart(r.In))
		if _, combines := r.In.(*tree.SetOp); combines && tree.HasRisk(r.Where...) {
			// DuckDB would filter the inputs of EXCEPT too, but moves nothing that can fail into a SELECT.
			b = p.nest(b)
		}
		return p.filter(b, r.Where, r.In)
	case *tree.Project:
		return p.project(r)
	case *tree.Join:
		return p.join(r)
	case *tree.OuterJoin:
		return p.outerJoin(r)
	case *tree.Aggregate:
		return p.aggregate(r)
	case *tree.Window:
		return p.window(r)
	case *tree.Unnest:
		if blocks := inBlocks(r); blocks != nil {
			return p.block(blocks)
		}
		return p.unnest(r)
	case *tree.Series:
		call := r.Call.(*tree.Call)
		return p.relation("SELECT x::"+r.Column.Of.Storage().String()+" FROM "+
			tree.Expand(call.SQL, func(i int) string { return p.expr(call.Args[i]) })+" AS series(x)", r.Outputs())
	case *tree.Sort:
		return p.sort(r)
	case *tree.DistinctOn:
		return p.distinctOn(r)
	case *tree.SetOp:
		inputs := tree.Each(r.Inputs, func(in tree.Rel) string { return "(" + p.query(in) + ")" })
		return p.relation(strings.Join(inputs, " "+r.Op+" "), r.Columns)
	case *tree.Recursion:
		return p.recursion(r)
	case *tree.Read:
		return p.read(r)
	}
	panic(fmt.Sprintf("no SQL for %T", r))
}

// apart makes a DISTINCT ON a CTE. DuckDB would merge a filter above it with its own, and then sort every row.
func apart(r tree.Rel) tree.Rel {
	if _, ok := r.(*tree.DistinctOn); ok && tree.SelfContained(r) {
		return tree.ReadAs(&tree.Shared{Rel: r}, r.Outputs())
	}
	return r
}

// sorted returns the input of a relation that may sort it. See SortsApart.
func (p *printer) sorted(in tree.Rel, sorts bool) tree.Rel {
	if p.SortsApart && sorts && len(in.Outputs()) > 0 && tree.SelfContained(in) {
		return tree.ReadAs(&tree.Shared{Rel: in}, in.Outputs())
	}
	return in
}

func (p *printer) values(r *tree.Values) *block {
	if tree.IsOneRow(r) {
		return &block{}
	}
	if r.IsLongLiteral() {
		lists := tree.Each(tree.Indexes(len(r.Columns)), func(i int) string { return "unnest(" + columnLiteral(r, i) + ")" })
		return p.relation("SELECT "+strings.Join(lists, ", "), r.Columns)
	}
	rows := tree.Each(r.Rows, func(row []tree.Expr) string { return "(" + p.list(row) + ")" })
	return p.relation("VALUES "+strings.Join(rows, ", "), r.Columns)
}

// columnLiteral writes a column of constants as one list, which DuckDB reads far faster than as many literals.
func columnLiteral(r *tree.Values, column int) string {
	storage := r.Columns[column].Of.Storage()
	list := vector.New(vector.ListOf(storage))
	if storage.Kind == vector.Decimal || r.Columns[column].Of.OID == pgtypes.Int8 {
		// These may differ in their storage, and their text is exact.
		list = vector.New(vector.ListOf(vector.Of(vector.Text)))
	}
	elements := &list.Children[0]
	for _, row := range r.Rows {
		cell, ok := tree.Unwidened(row[column]).(*tree.Const)
		switch {
		case !ok || cell.IsNull(): // Only an Outline has parameters.
			elements.AppendNull()
		case elements.Type.Kind != storage.Kind:
			elements.AppendText(cell.String())
		default:
			elements.AppendRows(&cell.Vector, 0, 1)
		}
	}
	list.EndList(len(r.Rows))
	return list.Literal(0) + "::" + storage.String() + "[]"
}

func (p *printer) project(r *tree.Project) *block {
	b := p.block(r.In)
	computes := slices.ContainsFunc(r.Items, func(item tree.Item) bool { return item.Expr != tree.Expr(item.Column) })
	// Dropping columns needs no new block, unless GROUP BY goes by their positions.
	if b.grouped || computes && (b.tail != "" || len(b.computed) > 0) {
		b = p.nest(b)
	}
	b.outputs = r.Outputs()
	if computes {
		b.computed = p.items(r.Items)
	}
	return b
}

func (p *printer) items(items []tree.Item) map[*tree.Column]string {
	computed := map[*tree.Column]string{}
	for _, item := range items {
		if item.Expr != tree.Expr(item.Column) {
			computed[item.Column] = p.expr(item.Expr)
		}
	}
	return computed
}

// table returns r as one element of FROM.
func (p *printer) table(r tree.Rel) string {
	b := p.open(r)
	if len(b.where) > 0 || b.from == "" || isJoinUnder(r) {
		b = p.nest(b)
	}
	return b.from
}

func isJoinUnder(r tree.Rel) bool {
	switch r := r.(type) {
	case *tree.Join, *tree.OuterJoin:
		return true
	case *tree.Project:
		return isJoinUnder(r.In)
	}
	return false
}

// closeBeforeLateral nests the inputs before a LATERAL one, if a risky key joins them. DuckDB would
// leave that key above the lateral join, and so pair every row with every other.
func closeBeforeLateral(r *tree.Join) *tree.Join {
	if len(r.Inputs) < 3 || !tree.HasRisk(r.On...) {
		return r
	}
	for i := 2; i < len(r.Inputs); i++ {
		before := &tree.Join{Inputs: r.Inputs[:i]}
		available := tree.SetOf(before.Outputs())
		if !available.HasAny(tree.Correlations(r.Inputs[i])) {
			continue
		}
		keys, others := tree.Partition(r.On, func(e tree.Expr) bool { return tree.IsJoinKey(e) && available.HasAll(tree.Uses(e)) })
		if before.On = keys; tree.HasRisk(keys...) {
			return closeBeforeLateral(&tree.Join{Inputs: append([]tree.Rel{before}, r.Inputs[i:]...), On: others})
		}
	}
	return r
}

func (p *printer) join(r *tree.Join) *block {
	r = closeBeforeLateral(r)
	return p.filter(&block{outputs: r.Outputs(), from: strings.Join(tree.Each(r.Inputs, p.table), ", ")}, r.On, r.Inputs...)
}

func (p *printer) outerJoin(r *tree.OuterJoin) *block {
	kind := " LEFT JOIN "
	if r.Full {
		kind = " FULL JOIN "
	}
	from, on := p.table(r.Left)+kind+p.table(r.Right), "true"
	if len(r.On) > 0 {
		on = strings.Join(p.conjuncts(r.On, tree.Inputs(r)), " AND ")
	}
	return &block{outputs: r.Outputs(), from: from + " ON " + on}
}

func (p *printer) aggregate(r *tree.Aggregate) *block {
	in, keys := r.In, r.Keys
	if r.Sets != nil {
		// Sets need keys that can be told apart by name, even if two are the same expression.
		named := tree.Each(keys, func(key tree.Item) tree.Item { return tree.Define("", key.Expr) })
		in, keys = tree.Extend(in, named), slices.Clone(keys)
		for i := range keys {
			keys[i].Expr = named[i].Column
		}
	}
	var sorted keyColumns
	funcs := tree.Each(r.Funcs, sorted.aggregate)
	if risky := slices.IndexFunc(funcs, func(f tree.Func) bool { return tree.HasRisk(f.Args...) }); risky >= 0 && len(keys) > 0 && isJoinUnder(in) {
		// Unless some call has a FILTER, DuckDB may aggregate before the join, and so fail on rows that the join drops.
		funcs[risky].Filter = cmp.Or(funcs[risky].Filter, tree.Bool(true))
	}
	b := p.below(sorted, in)
	b.outputs, b.computed, b.grouped = r.Outputs(), p.items(keys), true
	keyList := func(indexes []int) string {
		return "(" + p.list(tree.Each(indexes, func(i int) tree.Expr { return keys[i].Expr })) + ")"
	}
	for _, f := range funcs {
		switch {
		case f.Name != tree.Grouping:
			b.computed[f.Column] = p.call(f)
		case r.Sets == nil:
			b.computed[f.Column] = "0"
		default:
			b.computed[f.Column] = "grouping" + keyList(f.Keys)
		}
	}
	switch {
	case r.Sets != nil:
		b.tail = " GROUP BY GROUPING SETS (" + strings.Join(tree.Each(r.Sets, keyList), ", ") + ")"
	case len(keys) > 0:
		b.tail = " GROUP BY " + strings.Join(tree.Each(tree.Indexes(len(keys)), func(i int) string { return strconv.Itoa(i + 1) }), ", ")
	default:
		b.tail = " GROUP BY ()"
	}
	return b
}

func (p *printer) unnest(r *tree.Unnest) *block {
	lists := tree.Each(r.Lists, func(list tree.Item) tree.Item { return tree.Define("", list.Expr) })
	b := p.open(tree.Extend(r.In, lists))
	b.outputs, b.computed = r.Outputs(), map[*tree.Column]string{}
	var lengths []string
	for i, list := range lists {
		b.computed[r.Lists[i].Column] = "unnest(" + p.name(list.Column) + ")"
		lengths = append(lengths, "len("+p.name(list.Column)+")")
	}
	if r.Ordinal != nil {
		b.computed[r.Ordinal] = "unnest(generate_series(1, greatest(" + strings.Join(lengths, ", ") + ")))"
	}
	return p.nest(b)
}

func (p *printer) sort(r *tree.Sort) *block {
	var keys keyColumns
	order := &tree.Frame{Order: r.Keys}
	if r.WithTies {
		order = keys.frame(*order)
	}
	b := p.below(keys, p.sorted(r.In, len(r.Keys) > 0))
	limit, offset := r.Limit, r.Offset
	if r.WithTies && limit != nil {
		last := p.expr(limit)
		if offset != nil {
			last += " + coalesce(" + p.expr(offset) + ", 0) AND " + last + " > 0"
		}
		b.tail, limit = " QUALIFY rank() "+p.over(order)+" <= "+last, nil
	}
	b.tail += p.orderBy(order.Order)
	if limit != nil {
		b.tail += " LIMIT " + p.rowCount(limit)
	}
	if offset != nil {
		b.tail += " OFFSET " + p.rowCount(offset)
	}
	return b
}

func (p *printer) rowCount(e tree.Expr) string {
	if c, ok := e.(*tree.Const); ok {
		return strconv.FormatInt(c.Int(), 10)
	}
	return "(SELECT " + p.expr(e) + ")"
}

func (p *printer) recursion(r *tree.Recursion) *block {
	name, union := p.fresh("w"), " UNION "
	if r.All {
		union = " UNION ALL "
	}
	p.shared[r.Work] = name
	return p.relation("WITH RECURSIVE "+name+" AS (("+p.query(r.Base)+")"+union+"("+p.query(r.Step)+")) FROM "+name, r.Columns)
}

func (p *printer) read(r *tree.Read) *block {
	source, ok := p.Computed[r.Source]
	if !ok {
		if p.shared[r.Source] == "" {
			body := p.query(r.Source.Rel)
			p.shared[r.Source] = p.fresh("w")
			p.ctes = append(p.ctes, p.shared[r.Source]+" AS MATERIALIZED ("+body+")")
		}
		source = p.shared[r.Source]
	}
	var names []string
	for i, index := range r.Indexes {
		for len(names) <= index {
			names = append(names, p.fresh("u"))
		}
		names[index] = p.name(r.Columns[i])
	}
	return &block{outputs: r.Columns, from: p.aliased(source, names)}
}
