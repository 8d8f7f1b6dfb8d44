package dialect

import (
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"splitql-proxy/internal/functions"
	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/internal/vector"
)

func init() {
	register(family{
		name: "Aggregates",
		aggregates: map[string]aggregateRule{
			"percentile_cont(float8|float8[], float8|interval)": translatePercentile,
			"percentile_disc(float8|float8[], *)":               translatePercentile,
			"mode(*)":                                           translateMode,
			"rank dense_rank percent_rank cume_dist(*, ...)":    translateHypothetical,
		},
	})
}

func translatePercentile(c AggregateCall) (AggregateTranslation, error) {
	t := AggregateTranslation{Type: storedAs(c.Result, c.Args[1].Type)}
	if !t.Type.Supported() {
		return t, c.unsupported()
	}
	key, err := SortKey(c.Args[1].Type, c.Settings)
	if err != nil {
		return t, err
	}
	continuous := c.Name == "percentile_cont"
	if fractions, ok := c.Args[0].constant(); ok && key == identity && !c.WithinGroup[0].Descending &&
		c.Args[1].Type.OID != pgtypes.Interval && !c.Args[1].Type.IsArray() && quantilesAgree(&fractions.Vector, continuous) {
		t.Final = t.part("quantile"+strings.TrimPrefix(c.Name, "percentile"), false, "$2", fractions.SQL())
		return t, nil
	}
	pick, err := percentileOfList(c, continuous)
	if c.Args[0].Type.IsArray() {
		pick = "list_transform($2, lambda fraction: " + expand(pick, "$1", "fraction") + ")"
	}
	t.Parts = []Part{{Name: "list", Args: []string{"$2"}, Ordered: true}}
	t.Final = "invoke(lambda sorted: CASE WHEN len(sorted) > 0 THEN " + expand(pick, "sorted") + " END, list_filter($1, lambda element: element IS NOT NULL))"
	return t, err
}

// percentileOfList is a template for the percentile $2 of the sorted list $1.
func percentileOfList(c AggregateCall, continuous bool) (string, error) {
	if !continuous {
		return "list_extract($1, ceil(pg_percentile($2) * len($1))::BIGINT + ($2 = 0)::BIGINT)", nil
	}
	const position = "(pg_percentile($2) * (len($1) - 1))"
	low, high := "list_extract($1, floor("+position+")::BIGINT + 1)", "list_extract($1, ceil("+position+")::BIGINT + 1)"
	// low + (high - low) * share, with the type's own operators.
	value, between := c.Args[1].Type, high
	for _, step := range []struct {
		operator, operand string
		operandType       pgtypes.Type
	}{{"-", low, value}, {"*", position + " - floor(" + position + ")", pgtypes.Of(pgtypes.Float8)}, {"+", low, value}} {
		operation, err := Function(Call{
			Name: step.operator, Declared: []pgtypes.OID{value.OID, step.operandType.OID},
			Args: []Arg{{Type: value}, {Type: step.operandType}}, Result: value, Settings: c.Settings,
		})
		if err != nil {
			return "", err
		}
		between = expand(operation.SQL, between, step.operand)
	}
	return "CASE WHEN " + position + " = floor(" + position + ") THEN " + low + " ELSE " + between + " END", nil
}

// quantilesAgree reports whether DuckDB's quantiles pick the rows that PostgreSQL picks.
//
// For a discrete one PostgreSQL takes row ceil(n * fraction), and DuckDB rounds differently. That
// shows only if the product can land just above an integer, as 100 * 0.07 does.
func quantilesAgree(fractions *vector.Vector, continuous bool) bool {
	if fractions.Type.Kind == vector.List {
		fractions = &fractions.Children[0]
	}
	for i, fraction := range vector.Values[float64](fractions) {
		if _, err := functions.CheckPercentile(fraction); err != nil || fractions.IsNull(i) {
			return false
		}
		written := strconv.FormatFloat(fraction, 'f', -1, 64)
		exact, _ := new(big.Rat).SetString(written)
		excess, _ := exact.Sub(new(big.Rat).SetFloat64(fraction), exact).Float64()
		if !continuous && (len(written) > len("0.9999") || excess > math.Ldexp(fraction, -54)) {
			return false
		}
	}
	return fractions.Len > 0
}

// translateMode relies on DuckDB's mode keeping the first of equally frequent values.
func translateMode(c AggregateCall) (AggregateTranslation, error) {
	arg := c.Args[0].Type
	key, err := GroupKey(arg)
	t := AggregateTranslation{[]Part{{Name: "mode", Args: []string{key}, Ordered: true}}, identity, storedAs(c.Result, arg)}
	if key != identity {
		t.Final = "list_extract(list_filter(" + t.part("list", true, identity) + ", lambda candidate: " + expand(key, "candidate") + " = $1), 1)"
	}
	return t, err
}

// translateHypothetical counts the rows that sort before a given one.
func translateHypothetical(c AggregateCall) (AggregateTranslation, error) {
	count := len(c.WithinGroup)
	args := placeholders(2 * count)
	given, sorted := args[:count], args[count:]
	t := AggregateTranslation{Type: c.Result}
	var preceding string
	var rows func() string
	if slices.ContainsFunc(c.Args[:count], func(arg Arg) bool { return !arg.Uniform }) {
		// A given value that is a group's key is known only afterwards: grouping sets can make it NULL.
		list := "coalesce(" + t.part("list", false, packFields(sorted)) + ", [])"
		given = placeholders(1 + count)[1:]
		for i := range sorted {
			sorted[i] = fmt.Sprintf("struct_extract(member, 'f%d')", i+1)
		}
		counted, err := countedIfBefore(c, sorted, given)
		if err != nil {
			return t, err
		}
		total := "list_count"
		if c.Name == "dense_rank" {
			total = "list_unique"
		}
		preceding = total + "(list_transform(" + list + ", lambda member: " + counted + "))::BIGINT"
		rows = func() string { return "len(" + list + ")" }
	} else {
		counted, err := countedIfBefore(c, sorted, given)
		if err != nil {
			return t, err
		}
		preceding = t.part("count", c.Name == "dense_rank", counted)
		rows = func() string { return t.part("count_star", false) }
	}
	switch c.Name {
	case "percent_rank":
		t.Final = preceding + "::DOUBLE / greatest(" + rows() + ", 1)"
	case "cume_dist":
		t.Final = "(" + preceding + " + 1)::DOUBLE / (" + rows() + " + 1)"
	default:
		t.Final = preceding + " + 1"
	}
	return t, nil
}

// countedIfBefore is NULL unless a row sorts before the given one. For dense_rank it is then the row's keys.
func countedIfBefore(c AggregateCall, sorted, given []string) (string, error) {
	before, rowKeys := strconv.FormatBool(c.Name == "cume_dist"), make([]string, len(sorted))
	for i := range slices.Backward(sorted) {
		keys, err := comparisonKeys(c.Args[len(given)+i].Type, c.Args[i].Type, true, c.Settings)
		if err != nil {
			return "", err
		}
		rowKeys[i] = expand(keys[0], sorted[i])
		decide := "CASE WHEN $1 IS NOT DISTINCT FROM $2 THEN $3 ELSE " + sortsBefore(c.WithinGroup[i]) + " END"
		before = expand(decide, rowKeys[i], expand(keys[1], given[i]), before)
	}
	if c.Name == "dense_rank" {
		return "CASE WHEN " + before + " THEN " + packFields(rowKeys) + " END", nil
	}
	return "CASE WHEN " + before + " THEN 1 END", nil
}

// sortsBefore is a template for two keys that differ.
func sortsBefore(d Direction) string {
	order, nulls := "$1 < $2", "$2 IS NULL"
	if d.Descending {
		order = "$1 > $2"
	}
	if d.NullsFirst {
		nulls = "$1 IS NULL"
	}
	return "coalesce(" + order + ", " + nulls + ")"
}
