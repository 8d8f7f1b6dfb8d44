package bind

import (
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/internal/pgvalue"
	"splitql-proxy/internal/vector"
	"splitql-proxy/planner/dialect"
	"splitql-proxy/planner/signature"
	"splitql-proxy/planner/tree"
)

// maxListed is the most constants that are written out one by one. DuckDB takes seconds to plan
// an IN list of 100,000, and milliseconds to join with an array of them.
const maxListed = 32

func (b *binder) inList(value tree.Expr, items []tree.Expr) (tree.Expr, error) {
	all := append([]tree.Expr{value}, items...)
	oid, conflict := signature.Common(oids(all))
	convertible := !slices.ContainsFunc(all, func(e tree.Expr) bool { return !signature.CanCast(e.Type().OID, oid, signature.Implicit) })
	// PostgreSQL gives the list one type only if it has several values that are not of this row.
	if conflict != 0 || !convertible || oid == pgtypes.Record || len(items) == 1 || len(tree.Uses(items...)) > 0 {
		return b.quantifiedList("=", value, items, false)
	}
	written := all
	all, err := each(all, func(e tree.Expr) (tree.Expr, error) { return b.coerce(e, oid) })
	if err != nil {
		return nil, err
	}
	if err := b.refuseOverloaded("=", all[:2], nil, false); err != nil {
		return nil, err
	}
	b.adoptCitext(written, all)
	if len(items) > maxListed && !hasForeignType(value) {
		if array, ok := b.constantArray(all[1:]); ok {
			return b.inArray(all[0], array)
		}
	}
	return b.inValues(all)
}

// inRows binds the condition (a, b) IN ((1, 2), …). A long list of constants becomes a join.
func (b *binder) inRows(n *pg.A_Expr, s *scope) (tree.Expr, error) {
	all, err := b.exprs(append([]*pg.Node{n.Lexpr}, n.Rexpr.GetList().Items...), s)
	if err != nil {
		return nil, err
	}
	value, items := all[0], all[1:]
	fields := value.(*tree.Call).Args
	irregular := func(e tree.Expr) bool {
		return !isRow(e) || len(e.(*tree.Call).Args) != len(fields) || !tree.Uniform(e)
	}
	if len(items) <= maxListed || slices.ContainsFunc(items, irregular) {
		return b.inList(value, items)
	}
	values := &tree.Values{Rows: make([][]tree.Expr, len(items))}
	for i, field := range fields {
		cells, err := each(items, func(item tree.Expr) (tree.Expr, error) {
			c, err := b.resolveOperator("=", field, item.(*tree.Call).Args[i])
			if err != nil {
				return nil, err
			}
			return c.args[1], nil
		})
		if err != nil {
			return nil, err
		}
		if err := b.addColumn(values, cells); err != nil {
			return nil, err
		}
	}
	return b.quantifiedRows("=", value, values, false, true)
}

// inValues tests whether the first of values, which have one type, equals another.
func (b *binder) inValues(values []tree.Expr) (tree.Expr, error) {
	values, err := b.common("IN", values)
	if err != nil {
		return nil, err
	}
	if values, err = each(values, groupKey); err != nil {
		return nil, err
	}
	return &tree.Call{Name: tree.OpIn, SQL: "$1 IN (" + tree.Slots(2, len(values), ", ") + ")", Args: values, Of: tree.Boolean}, nil
}

var arrayEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

// constantArray gathers constants of one type into an array, whose input function finds a storage for all.
func (b *binder) constantArray(items []tree.Expr) (tree.Expr, bool) {
	elements := make([]string, len(items))
	for i, item := range items {
		if cast, ok := item.(*tree.Call); ok && cast.Relabels() {
			item = cast.Args[0]
		}
		value, ok := b.constant(item)
		if elements[i] = "NULL"; !ok || value.Type.IsArray() {
			return nil, false
		}
		if !value.IsNull() {
			elements[i] = `"` + arrayEscapes.Replace(value.String()) + `"`
		}
	}
	array, err := pgvalue.Parse(pgtypes.Of(items[0].Type().OID).Array(), "{"+strings.Join(elements, ",")+"}", pgvalue.Style{}, b.clock)
	return &tree.Const{Value: array}, err == nil
}

// inArray tests for membership in an array of value's type that is not NULL.
func (b *binder) inArray(value, array tree.Expr) (tree.Expr, error) {
	collation, err := b.commonCollation([]tree.Expr{value, array})
	if err != nil {
		return nil, err
	}
	t := collated(dialect.Unify([]pgtypes.Type{value.Type(), array.Type().Element()}), collation)
	element := &tree.Column{Of: t}
	keys, err := each([]tree.Expr{store(value, t), element}, groupKey)
	if err != nil {
		return nil, err
	}
	if array = store(array, t.Array()); keys[1] != element {
		array = tree.Raw("list_transform($1, $2)", array.Type(), array, &tree.Lambda{Element: element, Body: keys[1]})
	}
	return &tree.Call{Name: tree.OpInArray, SQL: "$1 IN (SELECT unnest($2))", Args: []tree.Expr{keys[0], array}, Of: tree.Boolean}, nil
}

// quantifiedList applies an operator to each of the items.
func (b *binder) quantifiedList(symbol string, value tree.Expr, items []tree.Expr, all bool) (tree.Expr, error) {
	compare := func(value tree.Expr) (tree.Expr, error) {
		tests, err := each(items, func(item tree.Expr) (tree.Expr, error) { return b.Operator(symbol, value, item) })
		if all {
			return tree.And(tests...), err
		}
		return tree.Or(tests...), err
	}
	if isRow(value) {
		return compare(value)
	}
	return once(value, compare)
}

// quantifiedArray binds value op ANY (array) and value op ALL (array).
func (b *binder) quantifiedArray(symbol string, value, array tree.Expr, all bool) (tree.Expr, error) {
	element := array
	if !isUntyped(array) {
		if !array.Type().IsArray() {
			return nil, pgerr.New(pgerr.WrongObjectType, "op ANY/ALL (array) requires array on right side")
		}
		element = &tree.Column{Of: array.Type().Element()}
	}
	m, err := signature.Operator(symbol, oids([]tree.Expr{value, element}))
	if err != nil {
		_, err = b.resolveOperator(symbol, value, element)
		return nil, err
	}
	if m.Result != pgtypes.Bool {
		return nil, pgerr.New(pgerr.WrongObjectType, "op ANY/ALL (array) requires operator to yield boolean")
	}
	written := []tree.Expr{value, array}
	if isUntyped(array) {
		if array, err = b.coerce(array, pgtypes.ByOID(m.Declared[1]).Array); err != nil {
			return nil, err
		}
	}
	if isUntyped(value) {
		if value, err = b.coerce(value, m.Declared[0]); err != nil {
			return nil, err
		}
	}
	converted := []tree.Expr{value, array}
	b.adoptCitext(written, converted)
	value, array = converted[0], converted[1]
	if symbol == "<>" && all {
		e, err := b.quantifiedArray("=", value, array, false)
		return negate(e, true), err
	}
	return b.overElements(symbol, value, flattened(array), all)
}

func (b *binder) overElements(symbol string, value, array tree.Expr, all bool) (tree.Expr, error) {
	items, listed := b.elementsOf(array)
	constant, known := b.constant(array)
	membership := symbol == "=" && !all
	switch {
	case listed && (!membership || len(items) < 2 || len(tree.Uses(items...)) > 0):
		return b.quantifiedList(symbol, value, items, all)
	case membership && (listed || known && !constant.IsNull()):
		pair, err := b.equatable(value, &tree.Column{Of: array.Type().Element()})
		if err != nil {
			return nil, err
		}
		oid := pair[0].Type().OID
		if listed {
			values, err := each(append([]tree.Expr{value}, items...), func(e tree.Expr) (tree.Expr, error) { return b.coerce(e, oid) })
			if err != nil {
				return nil, err
			}
			return b.inValues(values)
		}
		if value, err = b.coerce(value, oid); err != nil {
			return nil, err
		}
		if array, err = b.coerce(array, pgtypes.ByOID(oid).Array); err != nil {
			return nil, err
		}
		return b.inArray(value, array)
	}
	return b.testEachElement(symbol, value, array, all)
}

// elementsOf lists the elements of ARRAY[...] or of a short constant.
func (b *binder) elementsOf(array tree.Expr) ([]tree.Expr, bool) {
	if call, ok := array.(*tree.Call); ok && call.Name == arrayConstructor {
		// Compared as they were written, numerics stay quick.
		return tree.Each(call.Args, func(e tree.Expr) tree.Expr {
			if cast, ok := e.(*tree.Call); ok && cast.Name == tree.OpCast && cast.Of == pgtypes.Of(pgtypes.Numeric) && cast.Args[0].Type().OID == pgtypes.Numeric {
				return cast.Args[0]
			}
			return e
		}), true
	}
	value, ok := b.constant(array)
	if !ok || value.IsNull() {
		return nil, false
	}
	from, to := value.Vector.Span(0)
	if to-from > maxListed {
		return nil, false
	}
	var items []tree.Expr
	for row := from; row < to; row++ {
		element := vector.New(value.Vector.Children[0].Type)
		element.AppendRows(&value.Vector.Children[0], row, row+1)
		items = append(items, &tree.Const{Value: pgvalue.Value{Type: value.Type.Element(), Vector: element}})
	}
	return items, true
}

func (b *binder) testEachElement(symbol string, value, array tree.Expr, all bool) (tree.Expr, error) {
	// The value is bound outside the lambda, where it may hold a subquery.
	bound, element := &tree.Column{Of: value.Type()}, &tree.Column{Of: array.Type().Element()}
	test, err := b.Operator(symbol, bound, element)
	if err != nil {
		return nil, err
	}
	args := []tree.Expr{array, &tree.Lambda{Element: element, Body: negate(test, all)}}
	var tests tree.Expr = &tree.Call{Name: tree.OpEachElement, SQL: "list_transform($1, $2)", Args: args, Of: tree.Boolean.Array()}
	if tree.Repeatable(value) {
		tests = tree.Substitute(tests, map[*tree.Column]tree.Expr{bound: value})
	} else {
		tests = scalarOf(&tree.Project{In: tree.OneRow(), Items: []tree.Item{{Column: bound, Expr: value}}}, tests)
	}
	anyTrue := "CASE WHEN list_contains($1, true) THEN true WHEN list_count($1) = len($1) THEN false END"
	return negate(&tree.Call{Name: tree.OpAnyTrue, SQL: anyTrue, Args: []tree.Expr{tests}, Of: tree.Boolean}, all), nil
}
