package reuse

import (
	"slices"

	"splitql-proxy/planner/aggregate"
	"splitql-proxy/planner/prune"
	"splitql-proxy/planner/tree"
)

// Derivation computes a stage's partials from those of another summary.
//
//	summary   sum(x) by day, country, kind
//	stage     sum(x) FILTER (WHERE kind = 'a') by month WHERE country = 'NO' AND ts >= '2026-03-01'
//	becomes   sum(sum_x) FILTER (WHERE kind = 'a') by month of day WHERE country = 'NO' AND day >= '2026-03-01'
type Derivation struct {
	// Columns are those of the summary that it reads.
	Columns []Hash
	// Unmet marks the driver's conjuncts that it cannot apply. It serves only the pieces that need none of them.
	Unmet prune.Needs

	deriver  *deriver
	read     []*tree.Column
	filters  []tree.Expr
	keys     []tree.Expr
	partials []tree.Func
	// shares holds what a row of the summary gives to each of the partials.
	shares []tree.Expr
}

// Derives reports whether the stage is of a kind that can be derived from a summary, and so generalised to one.
func (s *Signature) Derives() bool { return s.flat != nil && s.repeatable }

// Derive returns nil unless the summary has every row that the stage needs, apart by all that the stage tests and groups by.
func (s *Signature) Derive(d *Definition, calendar *Calendar) *Derivation {
	own := hashes(s.Filters)
	// With no key, a partial has its row even where no row has passed its filters.
	if !s.Derives() || d.Source != s.Source || len(d.Keys) == 0 && len(s.flat.Keys) > 0 ||
		slices.ContainsFunc(d.Filters, func(fixed Term) bool { return !slices.Contains(own, fixed.Hash) }) {
		return nil
	}
	r := &deriver{Signature: s, calendar: calendar, keys: hashes(d.Keys), columns: d.Columns(), result: &Derivation{partials: s.flat.Funcs}}
	r.result.deriver = r
	if r.result.keys = tree.Each(keyExprs(s.flat), r.whole); slices.Contains(r.result.keys, nil) {
		return nil
	}
	for _, f := range s.flat.Funcs {
		share, ok := r.shareOf(f)
		if !ok {
			return nil
		}
		r.result.shares = append(r.result.shares, share)
	}
	for i, filter := range s.Filters {
		if slices.Contains(hashes(d.Filters), filter.Hash) {
			continue
		}
		if residual := r.whole(filter.Expr); residual != nil {
			r.result.filters = append(r.result.filters, residual)
		} else if i < min(s.own, prune.MaxNeeds) {
			r.result.Unmet |= 1 << i
		} else {
			return nil
		}
	}
	if len(r.result.Columns) == 0 {
		r.column(r.columns[0], nil)
	}
	return r.result
}

// Merging says how the rows of a summary that fall into one of the stage's groups are merged.
type Merging int

const (
	// Together merges them all.
	Together Merging = iota
	// ByRun keeps them apart by a last column, which the result has too.
	ByRun
	// Later may leave them to the statement that reads the stage, which merges partials anyway.
	Later
)

// Over returns the relation with the stage's outputs, given what stands for the rows of Columns.
func (d *Derivation) Over(rows *tree.Shared, merging Merging) tree.Rel {
	define := func(e tree.Expr) tree.Item { return tree.Define("", e) }
	read, keys := d.read, tree.Each(d.keys, define)
	if merging == Later && len(keys) > 0 {
		return &tree.Project{In: tree.Where(tree.ReadAs(rows, read), d.filters), Items: append(keys, tree.Each(d.shares, define)...)}
	}
	items := tree.Pass(tree.Defined(keys))
	agg := &tree.Aggregate{Keys: keys}
	for i, partial := range d.partials {
		merge := aggregate.Merge(partial, d.shares[i])
		merge.Column = &tree.Column{}
		agg.Funcs = append(agg.Funcs, merge)
		items = append(items, define(tree.Instantiate(aggregate.RollUp(partial), []tree.Expr{merge.Column})))
	}
	if merging == ByRun {
		run := tree.Pass([]*tree.Column{{}})[0]
		read, agg.Keys, items = append(slices.Clip(read), run.Column), append(agg.Keys, run), append(items, run)
	}
	agg.In = tree.Where(tree.ReadAs(rows, read), d.filters)
	return &tree.Project{In: agg, Items: items}
}

// deriver writes a stage's expressions over the columns of one summary.
type deriver struct {
	*Signature
	calendar      *Calendar
	keys, columns []Hash
	result        *Derivation
}

// column returns the column of the summary that has a hash, and the value of e unless that is nil.
func (r *deriver) column(hash Hash, e tree.Expr) *tree.Column {
	i := slices.Index(r.result.Columns, hash)
	if i < 0 {
		i = len(r.result.Columns)
		r.result.Columns, r.result.read = append(r.result.Columns, hash), append(r.result.read, &tree.Column{})
		if e != nil {
			r.result.read[i].Of = e.Type()
		}
	}
	return r.result.read[i]
}

// whole returns e as a function of the summary's keys, or nil if it is none.
func (r *deriver) whole(e tree.Expr) tree.Expr { return r.overKeys(e, true) }

// overKeys is whole for a part of an expression. byValue is set where values that are equal cannot be told apart.
func (r *deriver) overKeys(e tree.Expr, byValue bool) tree.Expr {
	if tree.IsFixed(e) {
		return e
	}
	if hash := r.hashOf(e); slices.Contains(r.keys, hash) && (byValue || tree.EqualMeansSame(e)) {
		return r.column(hash, e)
	}
	call, ok := e.(*tree.Call)
	if !ok || call.Volatile {
		return nil
	}
	for _, period := range r.calendar.periodsOf(call) {
		if hash := r.hashOf(period.start); slices.Contains(r.keys, hash) && period.decides() {
			return withArg(call, period.subject, r.column(hash, period.start))
		}
	}
	compares := call.Name == tree.OpIn || call.Name == tree.OpIsNull || call.Name == tree.OpIsNotNull ||
		call.Form == tree.Native && slices.Contains(tree.Comparisons, call.Name) || call.Form == tree.Identity && byValue
	args := tree.Each(call.Args, func(arg tree.Expr) tree.Expr { return r.overKeys(arg, compares) })
	if slices.Contains(args, nil) {
		return nil
	}
	return call.WithArgs(args...)
}

func withArg(call *tree.Call, i int, arg tree.Expr) tree.Expr {
	args := slices.Clone(call.Args)
	args[i] = arg
	return call.WithArgs(args...)
}

// shareOf is partialsOf for one of the stage's calls.
func (r *deriver) shareOf(f tree.Func) (tree.Expr, bool) {
	budget := maxCases
	partials := r.partialsOf(f, &budget)
	// With only NULLs for its cases, nothing would give the call its type.
	isMeasure := func(c *tree.Column) bool {
		return !slices.Contains(r.keys, r.result.Columns[slices.Index(r.result.read, c)])
	}
	return partials, partials != nil && slices.ContainsFunc(tree.Uses(partials), isMeasure)
}

// partialsOf returns, for a row of the summary, the partial of f over the rows of its group. Where f has a condition on
// the keys, that is the partial of one of its cases. It returns nil if the summary cannot tell.
func (r *deriver) partialsOf(f tree.Func, budget *int) tree.Expr {
	if hash := r.hasher.measure(f, nil); slices.Contains(r.columns[len(r.keys):], hash) {
		return r.column(hash, nil)
	}
	if isAlwaysNull(f) {
		return tree.Raw("NULL", f.Args[0].Type())
	}
	conditions, cases := casesOf(f)
	if *budget -= len(cases); cases == nil || *budget < 0 {
		return nil
	}
	conditions = tree.Each(conditions, r.whole)
	values := tree.Each(cases, func(f tree.Func) tree.Expr { return r.partialsOf(f, budget) })
	if slices.Contains(conditions, nil) || slices.Contains(values, nil) {
		return nil
	}
	if len(values) == len(conditions) {
		return tree.When(conditions[0], values[0])
	}
	value := values[len(conditions)]
	for i, condition := range slices.Backward(conditions) {
		value = tree.Raw("CASE WHEN $1 THEN $2 ELSE $3 END", value.Type(), condition, values[i], value)
	}
	return value
}
