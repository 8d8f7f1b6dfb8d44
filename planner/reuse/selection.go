package reuse

import (
	"slices"

	"splitql-proxy/internal/pgvalue"
	"splitql-proxy/internal/vector"
	"splitql-proxy/planner/direct"
	"splitql-proxy/planner/tree"
)

// Selection applies in Go those of a derivation's filters that compare one key with constants. Each is evaluated once for
// each value of the key, and DuckDB sees only the rows that pass. What is left for it has none of those constants, and
// so is the same text for every click.
type Selection struct {
	// Rest derives the partials from what Rows returns.
	Rest  *Derivation
	tests []keyTest
	// kept holds the places of the columns that Rest reads.
	kept []int
}

type keyTest struct {
	column    int
	program   *direct.Program
	condition direct.Evaluator
}

// Selection plans for rows of the given types. evaluate is as in Calendar.
func (d *Derivation) Selection(types []vector.Type, evaluate func(tree.Expr) (pgvalue.Value, bool)) *Selection {
	s := &Selection{Rest: &Derivation{keys: d.keys, partials: d.partials, shares: d.shares}}
	for _, filter := range d.filters {
		if test, ok := d.compile(filter, types, evaluate); ok {
			s.tests = append(s.tests, test)
		} else {
			s.Rest.filters = append(s.Rest.filters, filter)
		}
	}
	used := tree.Uses(slices.Concat(d.keys, d.shares, s.Rest.filters)...)
	for i, column := range d.read {
		if slices.Contains(used, column) || i == 0 && len(used) == 0 {
			s.kept, s.Rest.read = append(s.kept, i), append(s.Rest.read, column)
		}
	}
	return s
}

func (d *Derivation) compile(filter tree.Expr, types []vector.Type, evaluate func(tree.Expr) (pgvalue.Value, bool)) (test keyTest, ok bool) {
	keys := tree.Uses(filter)
	if len(keys) != 1 || !keys[0].Of.Supported() {
		return test, false
	}
	test = keyTest{column: slices.Index(d.read, keys[0]), program: &direct.Program{Columns: keys, Values: &vector.Batch{Len: 1}}}
	if !vector.SameLayout(types[test.column:test.column+1], []vector.Type{keys[0].Of.Storage()}) {
		return test, false
	}
	if test.condition = test.program.Compile(filter); test.condition == nil {
		return test, false
	}
	for _, e := range test.program.Fixed {
		value, ok := evaluate(e)
		if !ok {
			return test, false
		}
		test.program.Values.Columns = append(test.program.Values.Columns, value.Vector)
	}
	return test, true
}

// Rows takes the Derivation's Columns of some of a summary's rows.
func (s *Selection) Rows(rows *vector.Packed) *vector.Packed {
	verdicts := tree.Each(s.tests, func(test keyTest) vector.Verdict {
		values := rows.Columns[test.column].Values
		test.program.Rows = &vector.Batch{Len: values.Len, Columns: []vector.Vector{values}}
		passes := make([]bool, values.Len)
		for i := range passes {
			passes[i] = test.condition.Holds(i)
		}
		return vector.Verdict{Column: test.column, Passes: passes}
	})
	return rows.Where(verdicts).Project(s.kept)
}
