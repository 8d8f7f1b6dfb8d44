package dialect

import (
	"fmt"
	"strings"

	"splitql-proxy/internal/pgtypes"
)

func init() {
	const spreads = "variance var_samp var_pop stddev stddev_samp stddev_pop"
	register(family{
		name: "Aggregates",
		aggregates: map[string]aggregateRule{
			spreads + "(int2|int4|int8|numeric)": translateExactSpread,
			spreads + "(float4|float8)":          translateFloatSpread,

			"covar_pop(float8, float8)":  nativeAggregate("covar_pop", "$1"),
			"covar_samp(float8, float8)": nativeAggregate("covar_samp", "$1"),
			"regr_count(float8, float8)": nativeAggregate("regr_count", "$1::BIGINT"),
			"regr_avgx(float8, float8)":  nativeAggregate("regr_avgx", "$1"),
			"regr_avgy(float8, float8)":  nativeAggregate("regr_avgy", "$1"),
			"regr_sxx(float8, float8)":   nativeAggregate("regr_sxx", "$1"),
			"regr_syy(float8, float8)":   nativeAggregate("regr_syy", "$1"),
			"regr_sxy(float8, float8)":   nativeAggregate("regr_sxy", "$1"),
			// DuckDB's own give NaN for a constant input, where PostgreSQL gives NULL.
			"corr(float8, float8)":           regression("$1 / sqrt(nullif($2 * $3, 0))", "regr_sxy", "regr_sxx", "regr_syy"),
			"regr_slope(float8, float8)":     regression("$1 / nullif($2, 0)", "regr_sxy", "regr_sxx"),
			"regr_intercept(float8, float8)": regression("$4 - $3 * $1 / nullif($2, 0)", "regr_sxy", "regr_sxx", "regr_avgx", "regr_avgy"),
			"regr_r2(float8, float8)": regression("CASE WHEN $2 = 0 THEN NULL WHEN $3 = 0 THEN 1::DOUBLE ELSE $1 * $1 / ($2 * $3) END",
				"regr_sxy", "regr_sxx", "regr_syy"),
		},
	})
}

func regression(final string, parts ...string) aggregateRule {
	return func(c AggregateCall) (AggregateTranslation, error) {
		t := AggregateTranslation{Final: final, Type: c.Result}
		for _, name := range parts {
			t.part(name, c.Distinct, "$1", "$2")
		}
		return t, nil
	}
}

// correlationFields says where the state of DuckDB's corr holds the values of other aggregates.
var correlationFields = map[string]string{
	"regr_sxy": "['cov_pop']['co_moment']", "regr_sxx": "['dev_pop_x']['dsquared']", "regr_syy": "['dev_pop_y']['dsquared']",
}

// InCorrelation returns the template that takes an aggregate's value from that state, or "" if it is not there.
func InCorrelation(aggregate string) string {
	const state = "($1::STRUCT(cov_pop STRUCT(count UBIGINT, meanx DOUBLE, meany DOUBLE, co_moment DOUBLE), " +
		"dev_pop_x STRUCT(count UBIGINT, mean DOUBLE, dsquared DOUBLE), dev_pop_y STRUCT(count UBIGINT, mean DOUBLE, dsquared DOUBLE)))"
	field := correlationFields[aggregate]
	if field == "" {
		return ""
	}
	return "CASE WHEN " + state + "['cov_pop']['count'] > 0 THEN " + state + field + " END"
}

// spreadOf tells which of the variances and standard deviations a name stands for.
func spreadOf(name string) (root, population bool) {
	return strings.HasPrefix(name, "stddev"), strings.HasSuffix(name, "_pop")
}

func translateFloatSpread(c AggregateCall) (AggregateTranslation, error) {
	root, population := spreadOf(c.Name)
	t := AggregateTranslation{Type: c.Result}
	if population {
		// DuckDB gives 0 for a single value even if that is not finite.
		t.Final = t.part("var_pop", c.Distinct, "$1::DOUBLE") + " + 0 * " + t.part("max", false, "abs($1::DOUBLE)")
	} else {
		t.Final = t.part("var_samp", c.Distinct, "$1::DOUBLE")
	}
	if root {
		t.Final = "sqrt(" + t.Final + ")"
	}
	return t, nil
}

func translateExactSpread(c AggregateCall) (AggregateTranslation, error) {
	root, population := spreadOf(c.Name)
	t := AggregateTranslation{Type: pgtypes.Of(pgtypes.Numeric)}
	sum, squares, count := t.sum(identity, exactType(c.Args[0].Type), c.Distinct), t.sumOfSquares(c), t.count(c)
	function, freedom := "pg_numeric_variance", count+" - 1"
	if root {
		function = "pg_numeric_stddev"
	}
	if population {
		freedom = count
	}
	t.Final = fmt.Sprintf("%s(%s, %s, %s, %s)", function, sum, squares, count, freedom)
	return t, nil
}

func (t *AggregateTranslation) sumOfSquares(c AggregateCall) string {
	// Room for a sum of 10^8 of the largest squares, and so for any count of usual ones.
	const widestNativeTerm = 15
	exactSquare := formula("_ square")
	term := exactType(c.Args[0].Type)
	switch {
	case c.Distinct:
		key, _ := numericKey(term)
		return t.sumOfKeys(expand(eachElement(exactSquare), t.part("list", true, key)), exactSquare)
	case c.Args[0].Type.OID != pgtypes.Numeric:
		m := moments{call: c, parts: t.Parts}
		squares := m.products(0, 0)
		t.Parts = m.parts
		return squares
	case term.Precision == 0 || term.Precision > widestNativeTerm:
		return t.sum(exactSquare, pgtypes.Of(pgtypes.Numeric), false)
	}
	square := numericArithmetic("*", Arg{Type: term}, Arg{Type: term})
	return t.part("sum", false, expand(square.SQL, "$1", "$1"))
}
