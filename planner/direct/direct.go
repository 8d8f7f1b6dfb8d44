// Package direct evaluates in Go the conditions that only compare values of the same storage, which spares a
// statement. It applies no function or cast: those stay with DuckDB.
package direct

import (
	"slices"

	"splitql-proxy/internal/vector"
	"splitql-proxy/planner/tree"
)

// Program holds what some compiled expressions read.
type Program struct {
	// Columns names those of Rows.
	Columns []*tree.Column
	// Fixed lists the expressions, such as now() - interval '1 day', that Compile has left for DuckDB to compute once.
	Fixed []tree.Expr
	// Rows and Values, one row of the Fixed values, must be set before anything is evaluated.
	Rows, Values *vector.Batch
}

// Evaluator returns where an expression's value for a row is, or a nil vector for NULL.
type Evaluator func(row int) (*vector.Vector, int)

// Holds reports whether a condition is true of a row.
func (e Evaluator) Holds(row int) bool {
	v, at := e(row)
	return v != nil && isTrue(v, at)
}

// All is the AND of some conditions.
func All(conditions []Evaluator) Evaluator { return connective(conditions, false) }

// AnyNil reports whether some expression could not be compiled.
func AnyNil(evaluators []Evaluator) bool {
	return slices.ContainsFunc(evaluators, func(e Evaluator) bool { return e == nil })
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

// Compile returns nil for an expression that needs DuckDB.
func (p *Program) Compile(e tree.Expr) Evaluator {
	if c, ok := e.(*tree.Const); ok {
		return func(int) (*vector.Vector, int) { return cell(&c.Vector, 0) }
	}
	if c, ok := e.(*tree.Column); ok {
		i := slices.Index(p.Columns, c)
		return func(row int) (*vector.Vector, int) { return cell(&p.Rows.Columns[i], row) }
	}
	if tree.IsFixed(e) {
		i := slices.IndexFunc(p.Fixed, func(known tree.Expr) bool { return tree.Equal(known, e) })
		if i < 0 {
			i, p.Fixed = len(p.Fixed), append(p.Fixed, e)
		}
		return func(int) (*vector.Vector, int) { return cell(&p.Values.Columns[i], 0) }
	}
	call, ok := e.(*tree.Call)
	if !ok {
		return nil
	}
	if args := tree.Each(call.Args, p.Compile); !AnyNil(args) {
		return apply(call, args)
	}
	return nil
}

// orders lists, for each comparison, the results of vector.Compare that make it true.
var orders = map[string][3]bool{
	"<": {true, false, false}, "<=": {true, true, false}, "=": {false, true, false}, ">=": {false, true, true}, ">": {false, false, true},
	"<>": {true, false, true},
}

func apply(call *tree.Call, args []Evaluator) Evaluator {
	switch {
	case call.Name == tree.OpAnd || call.Name == tree.OpOr:
		return connective(args, call.Name == tree.OpOr)
	case call.Form == tree.Identity:
		return args[0]
	case call.Name == tree.OpWhen:
		return func(row int) (*vector.Vector, int) {
			if args[0].Holds(row) {
				return args[1](row)
			}
			return nil, 0
		}
	case len(args) == 1:
		return unary(call.Name, args[0])
	}
	if call.Name == tree.OpIn {
		var equalities []Evaluator
		for i := 1; i < len(args); i++ {
			equalities = append(equalities, compare("=", call.Args[0], call.Args[i], args[0], args[i]))
		}
		if len(equalities) > maxListed || AnyNil(equalities) {
			return nil
		}
		return connective(equalities, true)
	}
	if call.Form != tree.Native {
		return nil
	}
	return compare(call.Name, call.Args[0], call.Args[1], args[0], args[1])
}

// maxListed bounds an IN list, which is searched value by value.
const maxListed = 32

func compare(operator string, x, y tree.Expr, left, right Evaluator) Evaluator {
	holds, ok := orders[operator]
	if !ok || x.Type().OID == 0 || y.Type().OID == 0 || !vector.Comparable(x.Type().Storage(), y.Type().Storage()) {
		return nil
	}
	return func(row int) (*vector.Vector, int) {
		a, i := left(row)
		b, j := right(row)
		if a == nil || b == nil {
			return nil, 0
		}
		return boolean(holds[1+vector.Compare(a, i, b, j)])
	}
}

// connective is OR if decisive is true, and AND if it is false.
func connective(args []Evaluator, decisive bool) Evaluator {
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

func unary(name string, arg Evaluator) Evaluator {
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
