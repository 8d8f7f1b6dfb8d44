package remote

import (
	"slices"

	"splitql-proxy/catalog"
	"splitql-proxy/internal/pgtypes"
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
		column := s.column(s.lowered(key.Expr))
		if !s.exact(catalog.Group, column) {
			return nil
		}
		fetched := tree.Fresh(key.Column)
		s.Request.Columns, parts.columns = append(s.Request.Columns, column), append(parts.columns, fetched)
		parts.merge.Keys = append(parts.merge.Keys, tree.Item{Column: key.Column, Expr: fetched})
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
	case f.Name == "count_star":
		return p.count(catalog.AllRows)
	case len(f.Args) == 0:
		return nil
	}
	arg := p.lowered(f.Args[0])
	// The parts of a sum of floats or unbounded numerics can as well be taken of partial sums.
	if call, ok := arg.(*tree.Call); ok && call.Name == "" && len(call.Args) == 1 && (call.SQL == dialect.IsInfinite || dialect.PartOfSum(call.SQL) != dialect.NoPart) {
		if f.Name == "count" {
			arg = call.Args[0] // A count is of rows, and a part is NULL where the value is.
		} else if column := p.column(call.Args[0]); p.exact(catalog.Sum, column) {
			f.Args = append([]tree.Expr{tree.Raw(call.SQL, call.Of, p.total(catalog.Sum, column))}, f.Args[1:]...)
			return p.merged(f)
		}
	}
	switch op, column := catalog.Operation(f.Name), p.column(arg); {
	case op == catalog.Count && p.exact(op, column):
		return p.count(column)
	case (op == catalog.Sum || op == catalog.Min || op == catalog.Max) && p.exact(op, column):
		return p.merged(tree.Func{Name: f.Name, Args: []tree.Expr{p.total(op, column)}})
	}
	return nil
}

func (p *partials) count(column int) tree.Expr {
	sum := p.merged(tree.Func{Name: "sum", Args: []tree.Expr{p.total(catalog.Count, column)}})
	return tree.Raw("coalesce($1, 0)::BIGINT", pgtypes.Of(pgtypes.Int8), sum)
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
