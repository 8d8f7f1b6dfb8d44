package prune

import (
	"slices"

	"splitql-proxy/internal/vector"
	"splitql-proxy/planner/tree"
)

// Direct answers Query's questions in Go when they only compare statistics with values of the same
// storage. That is the usual case, and a statement would be a quarter of a refreshed query's time.
// It applies no function or cast: those stay with DuckDB.
type Direct struct {
	// Fixed lists the expressions, such as now() - interval '1 day', whose values Answer needs.
	Fixed []tree.Expr

	facts          *Facts
	tests, answers []evaluator
	types          []vector.Type
	stats, values  *vector.Batch
}

// evaluator returns where an expression's value for a piece is, or a nil vector for NULL.
type evaluator func(row int) (*vector.Vector, int)

// Direct returns nil if some question needs DuckDB. Call it after Query.
func (f *Facts) Direct(tests, answers []tree.Expr) *Direct {
	d := &Direct{facts: f, types: []vector.Type{vector.Of(vector.Int32)}}
	d.tests, d.answers = tree.Each(tests, d.compile), tree.Each(answers, d.compile)
	if hasNil(d.tests) || hasNil(d.answers) {
		return nil
	}
	d.types = append(d.types, tree.Each(answers, func(e tree.Expr) vector.Type { return e.Type().Storage() })...)
	return d
}

// NeedsNoStatement reports whether Go alone can evaluate some questions, of which any may be nil.
func (f *Facts) NeedsNoStatement(questions ...tree.Expr) bool {
	d := &Direct{facts: f}
	return !slices.ContainsFunc(questions, func(e tree.Expr) bool { return e != nil && d.compile(e) == nil }) && len(d.Fixed) == 0
}

func hasNil(evaluators []evaluator) bool {
	return slices.ContainsFunc(evaluators, func(e evaluator) bool { return e == nil })
}

// Answer returns the rows of Query, given the statistics and one row of the Fixed values.
func (d *Direct) Answer(stats, values *vector.Batch) *vector.Batch {
	d.stats, d.values = stats, values
	out := vector.NewBatch(d.types)
	all := connective(d.tests, false)
	for row := range stats.Len {
		if v, at := all(row); v == nil || !isTrue(v, at) {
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

var booleans = vector.Vector{Type: vector.Of(vector.Bool), Len: 2, Data: []byte{0, 1}}

func boolean(b bool) (*vector.Vector, int) {
	if b {
		return &booleans, 1
	}
	return &booleans, 0
}

func isTrue(v *vector.Vector, row int) bool { return v.Data[row] != 0 }

func cell(v *vector.Vector, row int) (*vector.Vector, int) {
	if v.IsNull(row) {
		return nil, 0
	}
	return v, row
}

func (d *Direct) compile(e tree.Expr) evaluator {
	if c, ok := e.(*tree.Const); ok {
		return func(int) (*vector.Vector, int) { return cell(&c.Vector, 0) }
	}
	if c, ok := e.(*tree.Column); ok {
		i := slices.Index(d.facts.columns, c)
		return func(row int) (*vector.Vector, int) { return cell(&d.stats.Columns[i], row) }
	}
	if fixed(e) {
		i := slices.IndexFunc(d.Fixed, func(known tree.Expr) bool { return tree.Equal(known, e) })
		if i < 0 {
			i, d.Fixed = len(d.Fixed), append(d.Fixed, e)
		}
		return func(int) (*vector.Vector, int) { return cell(&d.values.Columns[i], 0) }
	}
	call, ok := e.(*tree.Call)
	if !ok {
		return nil
	}
	if args := tree.Each(call.Args, d.compile); !hasNil(args) {
		return apply(call, args)
	}
	return nil
}

// orders lists, for each comparison, the results of vector.Compare that make it true.
var orders = map[string][3]bool{
	"<": {true, false, false}, "<=": {true, true, false}, "=": {false, true, false}, ">=": {false, true, true}, ">": {false, false, true},
}

func apply(call *tree.Call, args []evaluator) evaluator {
	switch {
	case call.Name == tree.OpAnd || call.Name == tree.OpOr:
		return connective(args, call.Name == tree.OpOr)
	case call.Form == tree.Identity:
		return args[0]
	case call.Name == tree.OpWhen:
		return func(row int) (*vector.Vector, int) {
			if v, at := args[0](row); v != nil && isTrue(v, at) {
				return args[1](row)
			}
			return nil, 0
		}
	case len(args) == 1:
		return unary(call.Name, args[0])
	}
	holds, ok := orders[call.Name]
	if !ok || call.Form != tree.Native {
		return nil
	}
	if left, right := call.Args[0].Type(), call.Args[1].Type(); left.OID == 0 || right.OID == 0 || !vector.Comparable(left.Storage(), right.Storage()) {
		return nil
	}
	return func(row int) (*vector.Vector, int) {
		a, i := args[0](row)
		b, j := args[1](row)
		if a == nil || b == nil {
			return nil, 0
		}
		return boolean(holds[1+vector.Compare(a, i, b, j)])
	}
}

// connective is OR if decisive is true, and AND if it is false.
func connective(args []evaluator, decisive bool) evaluator {
	return func(row int) (*vector.Vector, int) {
		unknown := false
		for _, arg := range args {
			if v, at := arg(row); v == nil {
				unknown = true
			} else if isTrue(v, at) == decisive {
				return boolean(decisive)
			}
		}
		if unknown {
			return nil, 0
		}
		return boolean(!decisive)
	}
}

func unary(name string, arg evaluator) evaluator {
	var test func(v *vector.Vector, at int) bool
	switch name {
	case tree.OpNot:
		return func(row int) (*vector.Vector, int) {
			if v, at := arg(row); v != nil {
				return boolean(!isTrue(v, at))
			}
			return nil, 0
		}
	case tree.OpIsNull:
		test = func(v *vector.Vector, _ int) bool { return v == nil }
	case tree.OpIsNotNull:
		test = func(v *vector.Vector, _ int) bool { return v != nil }
	case tree.OpIsTrue:
		test = func(v *vector.Vector, at int) bool { return v != nil && isTrue(v, at) }
	case tree.OpIsFalse:
		test = func(v *vector.Vector, at int) bool { return v != nil && !isTrue(v, at) }
	default:
		return nil
	}
	return func(row int) (*vector.Vector, int) { return boolean(test(arg(row))) }
}
