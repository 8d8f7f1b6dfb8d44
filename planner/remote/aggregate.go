package remote

import (
	"cmp"
	"slices"

	"splitql-proxy/catalog"
	"splitql-proxy/planner/aggregate"
	"splitql-proxy/planner/dialect"
	"splitql-proxy/planner/tree"
)

// partials is an aggregate being divided into totals at the source and their merge here.
type partials struct {
	*scan
	// columns holds the keys and then the totals, as they are fetched.
	columns []*tree.Column
	merge   *tree.Aggregate
}

// aggregate has the source group its rows, if it applies every filter and knows every aggregate:
//
//	SELECT k, avg(x) FROM t GROUP BY k   sends   SELECT k, sum(x), count(x) FROM t GROUP BY k
func (p Planner) aggregate(agg *tree.Aggregate) tree.Rel {
	s := p.scanUnder(agg.In)
	if s == nil || len(s.kept) > 0 || agg.Sets != nil {
		return nil
	}
	parts := &partials{scan: s, merge: &tree.Aggregate{}}
	for _, key := range agg.Keys {
		// The source groups text by its bytes, and the merge joins the groups that a collation takes for one.
		grouped := s.lowered(key.Expr)
		column := s.column(cmp.Or(weighed(grouped), grouped))
		if !s.exact(catalog.Group, column) {
			return nil
		}
		fetched := tree.Fresh(key.Column)
		s.Request.Columns, parts.columns = append(s.Request.Columns, column), append(parts.columns, fetched)
		merged := tree.Item{Column: key.Column, Expr: fetched}
		if weighed(grouped) != nil {
			merged.Expr = grouped.(*tree.Call).WithArgs(fetched)
		}
		parts.merge.Keys = append(parts.merge.Keys, merged)
	}
	results := tree.Pass(tree.Defined(agg.Keys))
	for _, f := range agg.Funcs {
		result := parts.divide(f)
		if result == nil {
			return nil
		}
		results = append(results, tree.Item{Column: f.Column, Expr: result})
	}
	if len(agg.Funcs) == 0 {
		parts.total(catalog.Count, catalog.AllRows)
	}
	parts.merge.In = p.step(s.Fetch, parts.columns)
	return &tree.Project{In: parts.merge, Items: results}
}

// divide returns a call's value as an expression over the merge, or nil if the source cannot help.
func (p *partials) divide(f tree.Func) tree.Expr {
	switch {
	case f.Distinct || f.Filter != nil || len(f.Order) > 0:
		return nil
	case f.Name == aggregate.CountRows:
		return p.atSource(f, catalog.AllRows)
	case len(f.Args) == 0:
		return nil
	}
	arg := p.lowered(f.Args[0])
	if key := slices.Index(p.Request.Columns, p.column(arg)); key >= 0 && f.Name == "min" {
		f.Args = []tree.Expr{p.columns[key]} // which picks the spelling that a group shows
		return p.merged(f)
	}
	// The parts of a sum of floats or unbounded numerics can as well be taken of partial sums.
	if call, ok := arg.(*tree.Call); ok && (call.Name == tree.OpIsInfinite || dialect.IsPartOfSum(call)) {
		if aggregate.Of(f).Counts {
			arg = call.Args[0] // A count is of rows, and a part is NULL where the value is.
		} else if column := p.column(call.Args[0]); p.exact(catalog.Sum, column) {
			f.Args = append([]tree.Expr{call.WithArgs(p.total(catalog.Sum, column))}, f.Args[1:]...)
			return p.merged(f)
		}
	}
	return p.atSource(f, p.column(arg))
}

// atSource has the source total a column, and merges those totals. It returns nil if the source cannot.
func (p *partials) atSource(f tree.Func, column int) tree.Expr {
	op := aggregate.Of(f).AtSource
	if op == "" || f.Name != aggregate.CountRows && !p.exact(op, column) {
		return nil
	}
	return tree.Raw(aggregate.Final(f), f.Column.Of, p.merged(aggregate.Merge(f, p.total(op, column))))
}

// total asks the source for a total, once.
func (p *partials) total(op catalog.Operation, column int) *tree.Column {
	total := catalog.Total{Op: op, Column: column}
	i := slices.Index(p.Request.Totals, total)
	if i < 0 {
		i, p.Request.Totals = len(p.Request.Totals), append(p.Request.Totals, total)
		p.columns = append(p.columns, &tree.Column{Name: string(op), Of: total.Type(p.Table)})
	}
	return p.columns[len(p.Request.Columns)+i]
}

func (p *partials) merged(f tree.Func) tree.Expr {
	f.Column = &tree.Column{Name: f.Name}
	p.merge.Funcs = append(p.merge.Funcs, f)
	return f.Column
}
