package prune

import (
	"slices"

	"splitql-proxy/internal/vector"
	"splitql-proxy/planner/direct"
	"splitql-proxy/planner/tree"
)

// Direct answers Query's questions in Go. That is mostly possible, and a statement would be a quarter of a refreshed query's time.
type Direct struct {
	direct.Program

	tests, answers []direct.Evaluator
	types          []vector.Type
}

// Direct returns nil if some question needs DuckDB. Call it after Query.
func (f *Facts) Direct(tests, answers []tree.Expr) *Direct {
	d := &Direct{Program: direct.Program{Columns: f.columns}, types: []vector.Type{vector.Of(vector.Int32)}}
	d.tests, d.answers = tree.Each(tests, d.Compile), tree.Each(answers, d.Compile)
	if direct.AnyNil(d.tests) || direct.AnyNil(d.answers) {
		return nil
	}
	d.types = append(d.types, tree.Each(answers, func(e tree.Expr) vector.Type { return e.Type().Storage() })...)
	return d
}

// NeedsNoStatement reports whether Go alone can evaluate some questions, of which any may be nil.
func (f *Facts) NeedsNoStatement(questions ...tree.Expr) bool {
	p := &direct.Program{Columns: f.columns}
	return !slices.ContainsFunc(questions, func(e tree.Expr) bool { return e != nil && p.Compile(e) == nil }) && len(p.Fixed) == 0
}

// Answer returns the rows of Query, given the statistics and one row of the Fixed values.
func (d *Direct) Answer(stats, values *vector.Batch) *vector.Batch {
	d.Rows, d.Values = stats, values
	out := vector.NewBatch(d.types)
	all := direct.All(d.tests)
	for row := range stats.Len {
		if !all.Holds(row) {
			continue
		}
		vector.Append(&out.Columns[0], int32(row))
		for i, answer := range d.answers {
			if v, at := answer(row); v == nil {
				out.Columns[i+1].AppendNull()
			} else {
				out.Columns[i+1].AppendRows(v, at, at+1)
			}
		}
		out.Len++
	}
	return out
}
