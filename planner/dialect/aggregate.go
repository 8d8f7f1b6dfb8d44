package dialect

import (
	"strconv"

	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/pgtypes"
)

type aggregateRule = func(AggregateCall) (AggregateTranslation, error)

func init() {
	register(family{
		name: "Aggregates",
		aggregates: map[string]aggregateRule{
			"count()":                  nativeAggregate("count_star", "$1"),
			"count(*)":                 translateCount,
			"approx_count_distinct(*)": translateCount,
			"sum(int2|int4)":           nativeAggregate("sum", "$1::BIGINT"),
			"sum(float4)":              floatTotal("pg_real($1)"),
			"sum(float8)":              floatTotal("$1"),
			"avg(float4|float8)":       floatTotal("$1"),
			"min max(*)":               translateExtreme,
			"any_value(*)":             translateAnyValue,
			"bool_and every(bool)":     nativeAggregate("bool_and", "$1"),
			"bool_or(bool)":            nativeAggregate("bool_or", "$1"),
			"bit_and(int2|int4|int8)":  nativeAggregate("bit_and", "$1"),
			"bit_or(int2|int4|int8)":   nativeAggregate("bit_or", "$1"),
			"bit_xor(int2|int4|int8)":  nativeAggregate("bit_xor", "$1"),
		},
	})
}

// nativeAggregate passes the arguments to one of DuckDB's aggregates or window functions.
func nativeAggregate(name, final string) aggregateRule {
	return func(c AggregateCall) (AggregateTranslation, error) {
		part := Part{Name: name, Args: placeholders(len(c.Args)), Distinct: c.Distinct}
		return AggregateTranslation{[]Part{part}, final, c.Result}, nil
	}
}

// floatTotal is sum or avg of floats, which is infinite only if a term is.
func floatTotal(final string) aggregateRule {
	return func(c AggregateCall) (AggregateTranslation, error) {
		t := AggregateTranslation{Type: c.Result}
		total, infinite := t.part("sum", c.Distinct, identity), t.part("bool_or", false, isInfinite)
		t.Final = expand(final, "CASE WHEN isinf("+total+") AND NOT "+infinite+" THEN "+raise(pgerr.NumericValueOutOfRange, "value out of range: overflow")+" ELSE "+total+" END")
		if c.Name == "avg" {
			t.Final = "(" + t.Final + ") / nullif(" + t.part("count", c.Distinct, identity) + ", 0)"
		}
		return t, nil
	}
}

// isInfinite is the template of tree.OpIsInfinite.
const isInfinite = "isinf($1)"

// part adds a part, and returns its placeholder in Final.
func (t *AggregateTranslation) part(name string, distinct bool, args ...string) string {
	t.Parts = append(t.Parts, Part{Name: name, Args: args, Distinct: distinct})
	return "$" + strconv.Itoa(len(t.Parts))
}

// count adds a part that counts the values of the first argument.
func (t *AggregateTranslation) count(c AggregateCall) string {
	term := exactType(c.Args[0].Type)
	if term.Precision == 0 && !c.Distinct {
		// The sum has cut the value already, which need then not be computed again.
		return t.part("count", false, cutField(identity, "scale"))
	}
	key, _ := numericKey(term)
	return t.part("count", c.Distinct, key)
}

func translateCount(c AggregateCall) (t AggregateTranslation, err error) {
	key := identity
	if c.Distinct || c.Name != "count" {
		key, err = GroupKey(c.Args[0].Type)
	}
	t.Final, t.Type = t.part(c.Name, c.Distinct, key), c.Result
	return t, err
}

func translateExtreme(c AggregateCall) (AggregateTranslation, error) {
	arg := c.Args[0].Type
	t := AggregateTranslation{Type: storedAs(c.Result, arg)}
	key, err := SortKey(arg, c.Settings)
	// A stored numeric starts with its key.
	if key == identity || arg.OID == pgtypes.Numeric {
		t.Final = t.part(c.Name, false, identity)
	} else {
		t.Final = t.part("arg_"+c.Name, false, identity, key)
	}
	return t, err
}

// translateAnyValue takes the least stored value, so that splitting cannot change the choice.
func translateAnyValue(c AggregateCall) (AggregateTranslation, error) {
	t := AggregateTranslation{Type: storedAs(c.Result, c.Args[0].Type)}
	t.Final = t.part("min", false, identity)
	return t, nil
}
