package rewrite

import (
	"slices"

	"splitql-proxy/catalog"
	"splitql-proxy/internal/pgtime"
	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/planner/aggregate"
	"splitql-proxy/planner/cost"
	"splitql-proxy/planner/dialect"
	"splitql-proxy/planner/interval"
	"splitql-proxy/planner/tree"
)

// An aggregate can first group a large input by the few values that its costly parts depend on. Those parts
// then run once for each group, and the aggregate merges the groups.

// groupBeforeComputing does that for costly keys and arguments. They meet the values that they would have met, so fail alike.
//
//	SELECT f(url), sum(n) FROM t GROUP BY 1   →   SELECT f(url), sum(s) FROM (SELECT url, sum(n) s FROM t GROUP BY 1) GROUP BY 1
func (s *Statistics) groupBeforeComputing(r tree.Rel) tree.Rel {
	agg, ok := r.(*tree.Aggregate)
	if !ok || !slices.ContainsFunc(tree.OwnExprs(agg), isCostly) {
		return r
	}
	return s.pregroup(agg, agg.In, func(groups tree.Rel) tree.Rel { return groups })
}

// groupBeforeJoining does it for the largest input of a join, or for rows whose lists are unnested. Either may drop rows,
// so what stays below must never fail.
//
//	SELECT p.kind, sum(n) FROM t JOIN p USING (k) GROUP BY 1   →   … sum(s) FROM (SELECT k, sum(n) s FROM t GROUP BY 1) JOIN p USING (k) …
func (s *Statistics) groupBeforeJoining(r tree.Rel) tree.Rel {
	agg, ok := r.(*tree.Aggregate)
	if !ok {
		return r
	}
	if _, unnests := agg.In.(*tree.Unnest); !unnests && !isJoin(agg.In) {
		return r
	}
	inputs := tree.Inputs(agg.In)
	large := slices.MaxFunc(inputs, func(a, b tree.Rel) int { return int(s.scannedRows(a) - s.scannedRows(b)) })
	if outer, ok := agg.In.(*tree.OuterJoin); ok && (outer.Full || large != outer.Left) {
		return r
	}
	return s.pregroup(agg, large, func(groups tree.Rel) tree.Rel {
		return tree.Mapper{Rel: func(in tree.Rel) tree.Rel {
			if in == large {
				return groups
			}
			return in
		}}.Map(agg.In)
	})
}

func isCostly(e tree.Expr) bool {
	return tree.Contains(func(e tree.Expr) bool {
		call, ok := e.(*tree.Call)
		return ok && call.Effort != tree.Light && !tree.Uniform(call)
	}, e)
}

// scannedRows counts the rows of files that r reads, if it does no more than filter them and compute columns.
func (s *Statistics) scannedRows(r tree.Rel) float64 {
	switch r := r.(type) {
	case *tree.Scan:
		if r.Pieces == nil {
			return float64(s.snapshot(r.Table).Rows)
		}
		return float64(catalog.RowsOf(r.Pieces))
	case *tree.Filter, *tree.Project:
		return s.scannedRows(tree.Inputs(r)[0])
	case *tree.Join, *tree.OuterJoin:
		return slices.Max(tree.Each(tree.Inputs(r), s.scannedRows))
	}
	return 0
}

// pregroup groups large, which is agg's input or is joined there, if that pays. above rebuilds the input over the groups.
func (s *Statistics) pregroup(agg *tree.Aggregate, large tree.Rel, above func(groups tree.Rel) tree.Rel) tree.Rel {
	if s.scannedRows(large)*s.params.Moderate < s.params.Statement {
		return agg
	}
	p := &pregrouping{
		model: cost.New(s.params, 1, s.snapshot), scope: s.intervals.In(agg), joined: large != agg.In,
		own: tree.SetOf(large.Outputs()), hourly: neededByHour(agg), below: &tree.Aggregate{In: large},
	}
	exprs := tree.OwnExprs(agg)
	if p.joined {
		exprs = append(exprs, tree.OwnExprs(agg.In)...)
	}
	if tree.IsVolatile(exprs...) || tree.HasSubquery(exprs...) || slices.ContainsFunc(tree.Inputs(agg.In), isCorrelated) || isCorrelated(agg) {
		return agg
	}
	before := p.model.Estimate(agg)
	p.rows = p.model.Estimate(large).Rows
	// DuckDB skips in the scan the rows that a join would drop, so the other tables must be there nearly whole.
	thins := func(in tree.Rel) bool {
		whole := s.scannedRows(in)
		return in != large && (whole == 0 || p.model.Estimate(in).Rows*s.params.IsolatedMargin < whole)
	}
	if p.joined && (slices.ContainsFunc(tree.Inputs(agg.In), thins) || p.model.Estimate(agg.In).Rows*s.params.IsolatedMargin < p.rows) {
		return agg
	}
	merged := p.merge(agg, above)
	if merged == nil || !p.pays(before, merged) {
		return agg
	}
	return merged
}

func neededByHour(agg *tree.Aggregate) tree.Set {
	hourly := tree.Set{}
	tree.Visitor{Expr: func(e tree.Expr) {
		if call, ok := e.(*tree.Call); ok && dialect.Resolution(call) == pgtime.Hour {
			hourly.Add(tree.PlainColumns(call.Args))
		}
	}}.VisitExpr(tree.OwnExprs(agg)...)
	return hourly
}

func isCorrelated(r tree.Rel) bool { return !tree.SelfContained(r) }

// pregrouping divides an aggregate in two.
type pregrouping struct {
	model  *cost.Model
	scope  *interval.Scope
	joined bool
	// own holds the columns of the large input, and rows estimates its rows.
	own  tree.Set
	rows float64
	// hourly holds the timestamps of which some call needs the hour.
	hourly tree.Set
	// below is the first aggregate, so far.
	below *tree.Aggregate
}

// merge returns the whole, or nil if some call can be made neither below nor above.
func (p *pregrouping) merge(agg *tree.Aggregate, above func(tree.Rel) tree.Rel) tree.Rel {
	if p.joined {
		for _, c := range tree.Uses(tree.OwnExprs(agg.In)...) {
			p.overGroups(c)
		}
	}
	merged := &tree.Aggregate{Sets: agg.Sets}
	for _, key := range agg.Keys {
		if p.staysBelow(key.Expr) && !p.gainsAbove(key.Expr) {
			key.Expr = p.key(key.Expr)
		} else {
			key.Expr = p.overGroups(key.Expr)
		}
		merged.Keys = append(merged.Keys, key)
	}
	results := tree.Pass(tree.Defined(agg.Keys))
	for _, f := range agg.Funcs {
		call, final := p.call(f)
		if final == "" {
			return nil
		}
		call.Column = &tree.Column{Name: call.Name}
		merged.Funcs = append(merged.Funcs, call)
		results = append(results, tree.Item{Column: f.Column, Expr: tree.Instantiate(final, []tree.Expr{call.Column})})
	}
	merged.In = above(p.below)
	return &tree.Project{In: merged, Items: results}
}

func (p *pregrouping) pays(before cost.Estimate, merged tree.Rel) bool {
	keys := tree.Each(p.below.Keys, func(key tree.Item) tree.Expr { return key.Expr })
	if len(keys) == 0 || !p.areFew(keys) {
		return false
	}
	agg := merged.(*tree.Project).In.(*tree.Aggregate)
	// The groups must be told apart as finely as anything above can tell their rows apart.
	for _, key := range p.below.Keys {
		onlyRegrouped := !slices.ContainsFunc(slices.Concat(tree.OwnExprs(agg), tree.OwnExprs(agg.In)), func(e tree.Expr) bool {
			return e != tree.Expr(key.Column) && slices.Contains(tree.Uses(e), key.Column)
		})
		if !tree.EqualMeansSame(key.Expr) && (!onlyRegrouped || p.joined) {
			return false
		}
	}
	work := p.model.Estimate(merged).Work + p.model.Regrouping(p.below)
	return work*p.model.Margin+p.model.Statement < before.Work
}

func (p *pregrouping) areFew(keys []tree.Expr) bool {
	distinct := p.model.Distinct(keys...)
	return !distinct.Guessed && cost.Drawn(distinct.Count, p.rows)*p.model.DenseShare < p.rows
}

// staysBelow reports whether e can be evaluated for the rows of the large input.
func (p *pregrouping) staysBelow(e tree.Expr) bool {
	return p.own.HasAll(tree.Uses(e)) && (!p.joined || p.scope.NeverFails(e))
}

// gainsAbove reports whether e is costly, and depends on few values.
func (p *pregrouping) gainsAbove(e tree.Expr) bool {
	if !isCostly(e) {
		return false
	}
	trial := pregrouping{own: p.own, hourly: p.hourly, below: &tree.Aggregate{}}
	trial.overGroups(e)
	return p.areFew(tree.OwnExprs(trial.below)) && !slices.ContainsFunc(tree.OwnExprs(trial.below), func(key tree.Expr) bool { return !tree.EqualMeansSame(key) })
}

// key makes the first aggregate group by e.
func (p *pregrouping) key(e tree.Expr) *tree.Column {
	if i := slices.IndexFunc(p.below.Keys, func(key tree.Item) bool { return tree.Equal(key.Expr, e) }); i >= 0 {
		return p.below.Keys[i].Column
	}
	item := tree.Define("", e)
	if c, ok := e.(*tree.Column); ok {
		item.Column = c
	}
	p.below.Keys = append(p.below.Keys, item)
	return item.Column
}

// overGroups makes keys of what e takes from the large input, and returns e over those.
func (p *pregrouping) overGroups(e tree.Expr) tree.Expr {
	return tree.Rewrite(e, func(e tree.Expr) tree.Expr {
		switch e := e.(type) {
		case *tree.Column:
			if p.own[e] {
				return p.key(e)
			}
		case *tree.Call:
			return p.overPeriods(e)
		}
		return nil
	})
}

// overPeriods is overGroups for a call that a timestamp's day or hour decides, and nil for any other.
func (p *pregrouping) overPeriods(call *tree.Call) tree.Expr {
	place := slices.IndexFunc(call.Args, func(arg tree.Expr) bool {
		c, ok := arg.(*tree.Column)
		return ok && p.own[c] && c.Of.OID == pgtypes.Timestamp
	})
	if place < 0 {
		return nil
	}
	args := slices.Clone(call.Args)
	switch resolution := dialect.Resolution(call); {
	case resolution < pgtime.Hour:
		return nil
	case p.hourly[args[place].(*tree.Column)]:
		args[place] = p.key(dialect.HourOf(args[place]))
	default:
		args[place] = dialect.Midnight(p.key(dialect.DayOf(args[place])))
	}
	return call.WithArgs(args...)
}

// call returns what the second aggregate computes for f, and the template of f's value, which is empty if f cannot be divided.
func (p *pregrouping) call(f tree.Func) (call tree.Func, final string) {
	if f.Name == tree.Grouping {
		return f, "$1"
	}
	if quotient := p.extremeQuotient(f); quotient != nil {
		f.Args = []tree.Expr{quotient}
		return f, "$1"
	}
	exprs := tree.OwnExprs(&tree.Aggregate{Funcs: []tree.Func{f}})
	partial, merges := aggregate.Partial(f)
	below := merges && !f.State && !slices.ContainsFunc(exprs, func(e tree.Expr) bool { return !p.staysBelow(e) })
	if !below || slices.ContainsFunc(exprs, p.gainsAbove) && !slices.ContainsFunc(exprs, p.hasManyValues) {
		if weigh, final := p.weighting(f); weigh != nil {
			return weigh(tree.Mapper{Expr: p.overGroups}.Func(f)), final
		}
	}
	if !below {
		return f, ""
	}
	return aggregate.Merge(partial, addCall(p.below, partial)), aggregate.Final(partial)
}

// extremeQuotient returns what the least or greatest quotient is in a group, or nil if f is another call.
// Among the rows with one positive divisor, that is the quotient of the least or greatest dividend.
//
//	max(price / n)   →   max(m / n) FROM (SELECT n, max(price) m … GROUP BY 1)
func (p *pregrouping) extremeQuotient(f tree.Func) tree.Expr {
	if f.Name != "min" && f.Name != "max" || f.Filter != nil {
		return nil
	}
	// Quotients of longer operands could be rounded out of their order.
	if short, _ := (arithmetic{p.scope}).operands(f.Args[0]); short == nil {
		return nil
	}
	quotient := f.Args[0].(*tree.Call)
	dividend, divisor := quotient.Args[0], quotient.Args[1]
	if !p.staysBelow(dividend) || !p.areFew(tree.Exprs(tree.Uses(divisor))) {
		return nil
	}
	extreme := addCall(p.below, tree.Func{Name: f.Name, Args: []tree.Expr{dividend}})
	return quotient.WithArgs(extreme, p.overGroups(divisor))
}

func (p *pregrouping) hasManyValues(e tree.Expr) bool {
	return !p.gainsAbove(e) && !p.areFew(tree.Exprs(tree.Uses(e))) && !tree.Uniform(e)
}

// weighting returns the function that makes a call count each group as often as it has rows, or nil if there is none.
func (p *pregrouping) weighting(f tree.Func) (weigh func(tree.Func) tree.Func, final string) {
	weighted := func(name, template string) func(tree.Func) tree.Func {
		return func(f tree.Func) tree.Func {
			rows := addCall(p.below, tree.Func{Name: aggregate.CountRows})
			term := tree.Instantiate(template, append([]tree.Expr{rows}, f.Args...))
			f.Name, f.Args = name, append([]tree.Expr{term}, f.Args[min(1, len(f.Args)):]...)
			return f
		}
	}
	switch {
	case f.State || len(f.Order) > 0:
	case f.Distinct || aggregate.Of(f).IgnoresDuplicates:
		return func(f tree.Func) tree.Func { return f }, "$1"
	case f.Name == aggregate.CountRows:
		return weighted("sum", "$1"), aggregate.Final(f)
	case f.Name == "count":
		return weighted("sum", "CASE WHEN $2 IS NOT NULL THEN $1 END"), aggregate.Final(f)
	case f.AnyOrder:
		return weighted(f.Name, "repeat($2 || $3, $1)"), "$1"
	case f.Name == "sum":
		if total := p.totalOf(f.Args[0]); total != "" {
			return weighted(f.Name, "$2::"+total+" * $1"), "$1"
		}
	}
	return nil, ""
}

// totalOf returns the type in which DuckDB sums a term, or "" if multiples of the term may not fit that.
func (p *pregrouping) totalOf(term tree.Expr) string {
	call, _ := term.(*tree.Call)
	switch t := term.Type(); {
	case interval.IsInteger(t), call != nil && dialect.IsPartOfSum(call):
		return "HUGEINT"
	case t.OID == pgtypes.Numeric && t.Precision > 0 && t.Precision <= summedDigits:
		return pgtypes.Decimal(widestDigits, t.Scale).Storage().String()
	case t.OID == pgtypes.Float8 && p.scope.Of(term).Known():
		return "DOUBLE"
	}
	return ""
}
