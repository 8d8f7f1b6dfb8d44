package remote

import (
	"slices"

	"splitql-proxy/catalog"
	"splitql-proxy/internal/collate"
	"splitql-proxy/internal/pgvalue"
	"splitql-proxy/internal/vector"
	"splitql-proxy/planner/tree"
)

// mirrored gives the comparison that holds with its sides swapped.
var mirrored = map[string]catalog.Operation{
	"=": catalog.Equal, "<>": catalog.NotEqual, "<": catalog.Greater, "<=": catalog.GreaterOrEqual, ">": catalog.Less, ">=": catalog.LessOrEqual,
}

// maxValues is the longest list that is sent.
const maxValues = 10_000

// condition translates a conjunct, if all of it is exact at the source.
func (p Planner) condition(s *scan, e tree.Expr) (catalog.Condition, bool) {
	call, ok := e.(*tree.Call)
	if !ok {
		return p.test(s, catalog.Equal, e, tree.Bool(true))
	}
	switch op := catalog.Operation(call.Name); {
	case op == catalog.And || op == catalog.Or || op == catalog.Not:
		connected := catalog.Condition{Op: op}
		for _, arg := range call.Args {
			part, ok := p.condition(s, arg)
			if connected.Parts = append(connected.Parts, part); !ok {
				return connected, false
			}
		}
		return connected, true
	case (op == catalog.In || call.Name == tree.OpInArray) && weighed(call.Args[0]) != nil:
		return p.collatedIn(s, call)
	case (op == catalog.Equal || op == catalog.NotEqual) && call.ByWeights:
		if s.column(call.Args[0]) < 0 {
			return p.collatedTest(s, op, call.Args[1], call.Args[0])
		}
		return p.collatedTest(s, op, call.Args[0], call.Args[1])
	case op == catalog.IsNull || op == catalog.IsNotNull || op == catalog.In:
		return p.test(s, op, call.Args[0], call.Args[1:]...)
	case call.Name == tree.OpInArray:
		return p.test(s, catalog.In, call.Args[0], p.elements(call.Args[1])...)
	case len(call.Args) != 2:
	case call.ByWeights:
	case call.Name == "~~":
		return p.test(s, catalog.Like, call.Args[0], call.Args[1])
	case mirrored[call.Name] == "":
	case isText(call.Args[0].Type()) && call.Form != tree.Native:
		// Its collation is not code point order.
	case s.column(call.Args[0]) >= 0:
		return p.test(s, op, call.Args[0], call.Args[1])
	default:
		return p.test(s, mirrored[call.Name], call.Args[1], call.Args[0])
	}
	return catalog.Condition{}, false
}

// weighed returns the text whose key e is under a Weighted collation, or nil.
func weighed(e tree.Expr) tree.Expr {
	if key, ok := e.(*tree.Call); ok && key.Name == tree.OpWeightKey {
		return key.Args[0]
	}
	return nil
}

// collatedIn translates a test for membership, whose operands the binder has replaced by their keys.
func (p Planner) collatedIn(s *scan, call *tree.Call) (catalog.Condition, bool) {
	operands := tree.Each(call.Args[1:], weighed)
	if keys, ok := call.Args[1].(*tree.Call); ok && call.Name == tree.OpInArray {
		operands = p.elements(keys.Args[0])
	}
	if slices.Contains(operands, nil) {
		return catalog.Condition{}, false
	}
	return p.collatedTest(s, catalog.In, weighed(call.Args[0]), operands...)
}

// collatedTest is test for an equality that is not one of bytes. The source can do that under the column's own collation.
func (p Planner) collatedTest(s *scan, op catalog.Operation, column tree.Expr, operands ...tree.Expr) (catalog.Condition, bool) {
	c, ok := p.test(s, op, column, operands...)
	if !ok {
		return c, false
	}
	own := collate.OfText(s.Table.Columns[c.Column].Type.Collation)
	hasOther := func(e tree.Expr) bool { return e.Type().Collation != "" && collate.OfText(e.Type().Collation) != own }
	c.Collated = true
	return c, collate.KindOf(own) == collate.Weighted && !hasOther(column) && !slices.ContainsFunc(operands, hasOther) &&
		s.exact(catalog.Collated, c.Column, c.Values...)
}

func (p Planner) test(s *scan, op catalog.Operation, column tree.Expr, operands ...tree.Expr) (catalog.Condition, bool) {
	c := catalog.Condition{Op: op, Column: s.column(column)}
	if c.Column < 0 || op == catalog.In && (len(operands) == 0 || len(operands) > maxValues) {
		return c, false
	}
	for _, operand := range operands {
		value, ok := p.value(operand)
		if c.Values = append(c.Values, value); !ok {
			return c, false
		}
	}
	return c, s.exact(op, c.Column, c.Values...)
}

// value computes an operand that is the same for every row and is not NULL.
func (p Planner) value(e tree.Expr) (value pgvalue.Value, ok bool) {
	if constant, isConstant := e.(*tree.Const); isConstant {
		value, ok = constant.Value, true
	} else if e.Type().Supported() && tree.Uniform(e) {
		value, ok = p.Evaluate(e)
	}
	return value, ok && !value.IsNull()
}

func (p Planner) elements(array tree.Expr) (elements []tree.Expr) {
	value, ok := p.value(array)
	if !ok {
		return nil
	}
	for from, to := value.Vector.Span(0); from < to && len(elements) <= maxValues; from++ {
		element := pgvalue.Value{Type: value.Type.Element(), Vector: vector.New(value.Vector.Children[0].Type)}
		element.Vector.AppendRows(&value.Vector.Children[0], from, from+1)
		elements = append(elements, &tree.Const{Value: element})
	}
	return elements
}
