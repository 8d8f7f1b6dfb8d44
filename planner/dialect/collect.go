package dialect

import (
	"fmt"

	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/internal/vector"
)

// The aggregates that keep all their input.

func init() {
	register(family{
		name: "Aggregates",
		aggregates: map[string]func(AggregateCall) (AggregateTranslation, error){
			"array_agg(anynonarray)": func(c AggregateCall) (AggregateTranslation, error) {
				c.Result = storedAs(c.Result, c.Args[0].Type)
				return collect(c, identity)
			},
			"array_agg(anyarray)":    aggregateArrays,
			"string_agg(text, text)": stringAggregate,
			"string_agg(bytea, bytea)": func(c AggregateCall) (AggregateTranslation, error) {
				return collect(c, "pg_concat_bytes("+collectedArg(1, identity)+", "+collectedArg(2, identity)+")")
			},
		},
	})
}

// collect gathers a call's input in a list, and applies a template to it. Several arguments make a
// list of records. DISTINCT sorts the list unless the call has an order, as it does in PostgreSQL.
func collect(c AggregateCall, final string) (AggregateTranslation, error) {
	item, itemType := identity, c.Args[0].Type
	if len(c.Args) == 2 {
		item, itemType = "{'f1': $1, 'f2': $2}", pgtypes.Of(pgtypes.Record)
		itemType.Fields = &pgtypes.Fields{Types: []pgtypes.Type{c.Args[0].Type, c.Args[1].Type}}
	}
	part := Part{Name: "list", Args: []string{item}, Ordered: c.Ordered}
	if !c.Distinct {
		return AggregateTranslation{[]Part{part}, final, c.Result}, nil
	}
	groupKey, err := GroupKey(itemType)
	if err != nil {
		return AggregateTranslation{}, err
	}
	sortKey, err := SortKey(itemType, c.Settings)
	list := identity
	// With DISTINCT, DuckDB compares stored values and orders only by the argument itself.
	if part.Distinct = groupKey == identity && (!c.Ordered || item == identity && sortKey == identity); !part.Distinct {
		list = "list_select($1, pg_first_places(" + eachElement(expand("$1::VARCHAR", groupKey)) + "))"
	}
	switch {
	case c.Ordered:
	case sortKey == identity:
		list = "list_sort(" + list + ", 'ASC', 'NULLS LAST')"
	default:
		list = expand("list_select($1, list_grade_up("+eachElement(sortKey)+", 'ASC', 'NULLS LAST'))", list)
	}
	return AggregateTranslation{[]Part{part}, expand(final, list), c.Result}, err
}

// foldValues is an aggregate that applies a template to the list of its values, if any is not NULL.
func foldValues(template string) aggregateRule {
	return func(c AggregateCall) (AggregateTranslation, error) {
		return collect(c, "CASE WHEN list_count($1) > 0 THEN "+template+" END")
	}
}

// collectedArg lists one of the two arguments that collect gathered, with a template applied to each.
func collectedArg(n int, template string) string {
	return eachElement(expand(template, fmt.Sprintf("struct_extract($1, 'f%d')", n)))
}

func stringAggregate(c AggregateCall) (AggregateTranslation, error) {
	value, ok := c.Args[1].constant()
	if !ok {
		return collect(c, "pg_concat_texts("+collectedArg(1, identity)+", "+collectedArg(2, identity)+")")
	}
	delimiter := vector.Quote(value.Text())
	if c.Distinct {
		c.Args = c.Args[:1]
		return collect(c, "CASE WHEN list_count($1) > 0 THEN pg_join($1, "+delimiter+") END")
	}
	return AggregateTranslation{[]Part{{Name: "string_agg", Args: []string{identity, delimiter}, Ordered: c.Ordered}}, identity, c.Result}, nil
}
