package dialect

import (
	"cmp"
	"slices"
	"strings"

	"splitql-proxy/internal/functions"
	"splitql-proxy/internal/numeric"
	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/planner/tree"
)

func init() {
	register(family{
		name: "Aggregates",
		aggregates: map[string]aggregateRule{
			"sum(int8|numeric)":           translateExactSum,
			"avg(int2|int4|int8|numeric)": translateExactAverage,
		},
	})
}

// sumDigits is what a sum adds to its terms' precision: room for 10^12 rows.
const sumDigits = 12

// exactType describes an integer as the numeric that holds it.
func exactType(t pgtypes.Type) pgtypes.Type {
	if digits, ok := integerDigits[t.OID]; ok {
		return decimalOf(digits, 0)
	}
	return t
}

func translateExactSum(c AggregateCall) (AggregateTranslation, error) {
	term := exactType(c.Args[0].Type)
	t := AggregateTranslation{Type: pgtypes.Of(pgtypes.Numeric)}
	t.Final = t.sum(identity, term, c.Distinct)
	if term.Precision > 0 {
		t.Type = pgtypes.Decimal(min(term.Precision+sumDigits, maxDigits), term.Scale)
		t.Final += "::" + t.Type.Storage().String()
	}
	return t, nil
}

func translateExactAverage(c AggregateCall) (AggregateTranslation, error) {
	t := AggregateTranslation{Type: pgtypes.Of(pgtypes.Numeric)}
	t.Final = expand(quotientTemplate, t.sum(identity, exactType(c.Args[0].Type), c.Distinct), t.count(c))
	return t, nil
}

// sum adds the parts that total a term exactly, and returns the expression for the total.
//
// DuckDB cannot add unbounded numerics, but it can add their limbs. The rare values that limbs
// do not hold are gathered as text.
func (t *AggregateTranslation) sum(term string, termType pgtypes.Type, distinct bool) string {
	switch {
	case termType.Precision > 0:
		return t.part("sum", distinct, term)
	case distinct:
		return t.sumOfKeys(t.part("list", true, expand(numericKeyTemplate, term)), term)
	}
	field := func(name string) string { return cutField(term, name) }
	parts := []string{t.part("max", false, field("scale")), "coalesce(" + t.part("string_agg", false, field("rest"), "' '") + ", '')"}
	t.Parts[len(t.Parts)-1].AnyOrder = true
	for _, limb := range functions.CutType().Names[functions.FirstLimbField:] {
		parts = append(parts, t.part("sum", false, field(limb)))
	}
	return "pg_numeric_join(" + strings.Join(parts, ", ") + ")"
}

// sumOfKeys totals a list of a term's values that have lost their scales, as keys do.
func (t *AggregateTranslation) sumOfKeys(list, term string) string {
	return "pg_numeric_round(pg_numeric_list_sum(" + list + "), coalesce(" + t.part("max", false, "pg_scale("+term+")") + ", 0), 0)"
}

func cutField(term, name string) string {
	return "struct_extract(" + expand(formulaCall("pg_numeric_cut", "_"), term) + ", '" + name + "')"
}

// These name the calls by which the aggregates that total an unbounded numeric each take a part of it.
// UnitsPart may be given a whole DECIMAL instead, if the other limbs are then 0.
const (
	ScalePart = "SCALE OF TERM"
	RestPart  = "REST OF TERM"
	UnitsPart = "UNITS OF TERM"
	LimbPart  = "LIMB OF TERM"
	// OuterLimbPart is the lowest limb or the highest, which few terms reach.
	OuterLimbPart = "OUTER LIMB OF TERM"
)

// sumParts gives those names by template.
var sumParts = func() map[string]string {
	named := map[int]string{functions.ScaleField: ScalePart, functions.RestField: RestPart, functions.FirstLimbField + numeric.UnitsLimb: UnitsPart}
	named[functions.FirstLimbField], named[functions.FirstLimbField+numeric.SumLimbs-1] = OuterLimbPart, OuterLimbPart
	parts := map[string]string{}
	for i, field := range functions.CutType().Names {
		parts[cutField(identity, field)] = cmp.Or(named[i], LimbPart)
	}
	return parts
}()

// IsPartOfSum reports whether a call takes one of those parts of its argument.
func IsPartOfSum(call *tree.Call) bool {
	return slices.Contains([]string{ScalePart, RestPart, UnitsPart, LimbPart, OuterLimbPart}, call.Name)
}

// ScaleOfQuotient is the template of scale($1 / $2).
var ScaleOfQuotient = "pg_scale(" + quotientTemplate + ")"
