package prune

import (
	"slices"
	"strings"

	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/internal/pgvalue"
	"splitql-proxy/planner/dialect"
	"splitql-proxy/planner/tree"
)

// outcomes says which values a condition may have in a piece. Each is false only where no row
// can give that value. A nil one is unknown everywhere.
type outcomes struct{ isTrue, isFalse, isNull tree.Expr }

// Conjunct returns tests for "some row may match" and "every row matches". Neither is ever NULL,
// and either is nil if statistics cannot tell.
//
//	x > 5 over 1..3        some: false  every: false
//	x > 5 over 4..9        some: true   every: false
//	x > 5 over 7..9        some: true   every: true, unless x has a NULL
func (f *Facts) Conjunct(e tree.Expr) (some, every tree.Expr) {
	f.parsed = nil
	o := f.conjunctOutcomes(e)
	if f.parsed != nil && slices.Contains(f.scan.Where, e) {
		o.isTrue = allOf(o.isTrue, f.inEitherEra(e, slices.Clone(f.parsed)))
	}
	if o.isTrue != nil {
		some = mayHold(o.isTrue)
	}
	if fails := anyOf(o.isFalse, o.isNull); fails != nil {
		every = tree.Postfix(tree.OpIsFalse, fails)
	}
	return some, every
}

func mayHold(test tree.Expr) tree.Expr { return tree.Not(tree.Postfix(tree.OpIsFalse, test)) }

func (f *Facts) conjunctOutcomes(e tree.Expr) outcomes {
	f.branches = 0
	return f.outcomesOf(e)
}

// LooksThroughCalls reports whether any question so far is about more than a column's own values, which DuckDB tests by itself.
func (f *Facts) LooksThroughCalls() bool { return f.transformed }

// allOf joins tests with AND, leaving out unknown ones.
func allOf(tests ...tree.Expr) tree.Expr {
	if tests = slices.DeleteFunc(tests, func(e tree.Expr) bool { return e == nil }); len(tests) == 0 {
		return nil
	}
	return tree.And(tests...)
}

// anyOf joins tests with OR, which is unknown if one of them is.
func anyOf(tests ...tree.Expr) tree.Expr {
	if slices.Contains(tests, nil) {
		return nil
	}
	return tree.Or(tests...)
}

// maxTerms bounds the AND and OR lists that are looked into. Planning more costs more than it saves.
const maxTerms = 200

func (f *Facts) outcomesOf(e tree.Expr) outcomes {
	if call, ok := e.(*tree.Call); ok && !tree.IsFixed(e) && len(call.Args) <= maxTerms {
		if o := f.callOutcomes(call); o != (outcomes{}) {
			return o
		}
		if o := f.choiceOutcomes(call); o != (outcomes{}) {
			return sharpest(o, f.whereConstant(e))
		}
	}
	if r := f.rangeOf(e); r != nil && r.someValue != nil {
		return outcomes{allOf(r.someValue, r.high), allOf(r.someValue, tree.Not(r.low)), r.someNull}
	}
	return f.whereConstant(e)
}

// choiceOutcomes covers a choice, and a test of one.
func (f *Facts) choiceOutcomes(call *tree.Call) outcomes {
	for _, e := range slices.Concat([]tree.Expr{call}, call.Args) {
		if choice := f.choiceUnder(e); choice != nil && !call.Volatile {
			return f.byBranch(call, choice)
		}
	}
	return outcomes{}
}

// sharpest rules out what either does.
func sharpest(a, b outcomes) outcomes {
	return outcomes{allOf(a.isTrue, b.isTrue), allOf(a.isFalse, b.isFalse), allOf(a.isNull, b.isNull)}
}

// whereConstant knows the outcome in the pieces where a condition's columns have one value, as partitions do.
func (f *Facts) whereConstant(e tree.Expr) outcomes {
	holds, value := f.Constant(e)
	if holds == nil {
		return outcomes{}
	}
	is := func(sql string) tree.Expr { return tree.When(holds, tree.Postfix(sql, value)) }
	return outcomes{is(tree.OpIsTrue), is(tree.OpIsFalse), is(tree.OpIsNull)}
}

func (f *Facts) callOutcomes(call *tree.Call) outcomes {
	if call.ByWeights {
		return outcomes{} // statistics go by bytes
	}
	switch call.Name {
	case tree.OpAnd, tree.OpOr:
		var isTrue, isFalse, isNull []tree.Expr
		for _, arg := range call.Args {
			o := f.outcomesOf(arg)
			isTrue, isFalse, isNull = append(isTrue, o.isTrue), append(isFalse, o.isFalse), append(isNull, o.isNull)
		}
		if call.Name == tree.OpAnd {
			return outcomes{allOf(isTrue...), anyOf(isFalse...), anyOf(isNull...)}
		}
		return outcomes{anyOf(isTrue...), allOf(isFalse...), anyOf(isNull...)}
	case tree.OpNot:
		o := f.outcomesOf(call.Args[0])
		return outcomes{o.isFalse, o.isTrue, o.isNull}
	case tree.OpIsTrue:
		o := f.outcomesOf(call.Args[0])
		return outcomes{o.isTrue, anyOf(o.isFalse, o.isNull), tree.Bool(false)}
	case tree.OpIsFalse:
		o := f.outcomesOf(call.Args[0])
		return outcomes{o.isFalse, anyOf(o.isTrue, o.isNull), tree.Bool(false)}
	case tree.OpChecked:
		return f.checked(call)
	case "overlaps":
		return f.overlap(call)
	case "@>", "<@":
		return f.containment(call)
	case tree.OpIsNull, tree.OpIsNotNull:
		if r := f.rangeOf(call.Args[0]); r != nil && call.Name == tree.OpIsNull {
			return outcomes{r.someNull, r.someValue, tree.Bool(false)}
		} else if r != nil {
			return outcomes{r.someValue, r.someNull, tree.Bool(false)}
		}
	case "=", "<>", "<", "<=", ">", ">=":
		return f.comparison(call)
	case tree.OpIn, tree.OpInArray:
		return f.membership(call)
	case "~~", "starts_with", "^@":
		return f.prefix(call)
	}
	return outcomes{}
}

func (f *Facts) comparison(call *tree.Call) outcomes {
	a, b := f.rangeOf(call.Args[0]), f.rangeOf(call.Args[1])
	left, right := call.Args[0].Type(), call.Args[1].Type()
	equality := call.Name == "=" || call.Name == "<>"
	if a == nil || b == nil || isText(left) && !equality && !f.ordersByBytes(left, right) {
		return outcomes{}
	}
	// A timestamp is compared with an instant by converting it in the session's zone.
	if a.someValue != nil && left.OID == pgtypes.Timestamp && right.OID == pgtypes.TimestampTZ {
		a = f.widen(a, f.zoneOf(call), unchanged)
	} else if b.someValue != nil && right.OID == pgtypes.Timestamp && left.OID == pgtypes.TimestampTZ {
		b = f.widen(b, f.zoneOf(call), unchanged)
	}
	if a == nil || b == nil {
		return outcomes{}
	}
	compare := func(x tree.Expr, symbol string, y tree.Expr) tree.Expr {
		if isText(left) && isText(right) {
			return tree.Compare(x, symbol, y)
		}
		if test, err := f.ops.Operator(symbol, x, y); err == nil {
			return test
		}
		return nil
	}
	may := func(symbol string) tree.Expr {
		switch symbol {
		case "<", "<=":
			return compare(a.low, symbol, b.high)
		case ">", ">=":
			return compare(a.high, symbol, b.low)
		case "=":
			return allOf(compare(a.low, "<=", b.high), compare(a.high, ">=", b.low))
		}
		return anyOf(compare(a.low, "<", b.high), compare(a.high, ">", b.low))
	}
	return outcomes{
		allOf(a.someValue, b.someValue, may(call.Name)), allOf(a.someValue, b.someValue, may(opposites[call.Name])),
		tree.Or(slices.Concat(a.mayBeNull(), b.mayBeNull())...),
	}
}

var opposites = map[string]string{"=": "<>", "<>": "=", "<": ">=", "<=": ">", ">": "<=", ">=": "<"}

func (r *valueRange) mayBeNull() []tree.Expr {
	if r.someNull != nil {
		return []tree.Expr{r.someNull}
	}
	if _, ok := constantOf(r.low); ok {
		return nil
	}
	return []tree.Expr{tree.Postfix(tree.OpIsNull, r.low)}
}

func (f *Facts) ordersByBytes(types ...pgtypes.Type) bool {
	for _, t := range types {
		if t.Collation != "" {
			return dialect.OrdersByCodePoint(t.Collation)
		}
	}
	return dialect.OrdersByCodePoint(f.settings.Collation)
}

func (f *Facts) membership(call *tree.Call) outcomes {
	r, items := f.rangeOf(call.Args[0]), call.Args[1:]
	if r == nil || r.someValue == nil || slices.ContainsFunc(items, func(e tree.Expr) bool { return !tree.IsFixed(e) }) {
		return outcomes{}
	}
	if call.Name == tree.OpInArray {
		element := &tree.Column{Of: call.Args[0].Type()}
		elements := &tree.Unnest{In: tree.OneRow(), Lists: []tree.Item{{Column: element, Expr: items[0]}}}
		return outcomes{isTrue: r.holdsOneOf(elements, element)}
	}
	within := tree.Or(tree.Each(items, r.encloses)...)
	// A NULL item leaves isTrue unknown, so NOT IN is never taken to hold for every row.
	return outcomes{allOf(r.someValue, within), allOf(r.someValue, tree.Not(tree.And(tree.Compare(r.low, "=", r.high), within))), r.someNull}
}

func (r *valueRange) encloses(value tree.Expr) tree.Expr {
	return tree.And(tree.Compare(r.low, "<=", value), tree.Compare(r.high, ">=", value))
}

func (r *valueRange) holdsOneOf(values tree.Rel, value *tree.Column) tree.Expr {
	within := tree.Where(values, []tree.Expr{r.encloses(value)})
	return allOf(r.someValue, tree.Or(
		tree.Postfix(tree.OpIsNull, r.low), tree.Postfix(tree.OpIsNull, r.high),
		&tree.Subquery{Kind: tree.Exists, Rel: tree.Select(within, nil), Of: tree.Boolean}))
}

// HoldsOneOf tests whether a column may equal any of the values that a relation has in another.
func (f *Facts) HoldsOneOf(c *tree.Column, values tree.Rel, value *tree.Column) tree.Expr {
	return f.columnRange(c).holdsOneOf(values, value)
}

// prefix covers LIKE with a pattern that starts with fixed text, and starts_with.
func (f *Facts) prefix(call *tree.Call) outcomes {
	r := f.rangeOf(call.Args[0])
	pattern, ok := constantOf(call.Args[1])
	if r == nil || r.someValue == nil || !ok || !isText(call.Args[0].Type()) {
		return outcomes{}
	}
	start, rest := pattern.Text(), "%"
	if call.Name == "~~" {
		end := strings.IndexAny(start+"%", `%_\`)
		start, rest = start[:end], start[end:]
	}
	args := []tree.Expr{r.low, r.high, &tree.Const{Value: pgvalue.OfText(pgtypes.Text, start)}}
	o := outcomes{isNull: r.someNull}
	o.isTrue = allOf(r.someValue, tree.Raw("$2 >= $3 AND ($1 < $3 OR starts_with($1, $3))", tree.Boolean, args...))
	if rest == "%" {
		o.isFalse = allOf(r.someValue, tree.Raw("NOT (starts_with($1, $3) AND starts_with($2, $3))", tree.Boolean, args...))
	} else if known := f.whereConstant(call); known.isTrue != nil {
		o.isTrue, o.isFalse = allOf(o.isTrue, known.isTrue), known.isFalse
	}
	return o
}
