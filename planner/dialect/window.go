package dialect

import "splitql-proxy/internal/pgerr"

func init() {
	register(family{
		name: "Window functions",
		aggregates: map[string]aggregateRule{
			"row_number()":                         nativeAggregate("row_number", "$1"),
			"rank()":                               nativeAggregate("rank", "$1"),
			"dense_rank()":                         nativeAggregate("dense_rank", "$1"),
			"percent_rank()":                       nativeAggregate("percent_rank", "$1"),
			"cume_dist()":                          nativeAggregate("cume_dist", "$1"),
			"ntile(int4)":                          translateNtile,
			"lag lead first_value last_value(...)": translateWindowValue,
			"nth_value(*, int4)":                   translateWindowValue,
		},
	})
}

func translateNtile(c AggregateCall) (AggregateTranslation, error) {
	t := AggregateTranslation{Type: c.Result}
	t.Final = t.part("ntile", false, positiveArgument("$1", c.Name, pgerr.InvalidArgumentForNtileFunction)) + "::INTEGER"
	return t, nil
}

func translateWindowValue(c AggregateCall) (AggregateTranslation, error) {
	args, result := c.unifyPolymorphic()
	if c.Name == "nth_value" {
		args[1] = positiveArgument(args[1], c.Name, pgerr.InvalidArgumentForNthValueFunction)
	}
	t := AggregateTranslation{Type: result}
	t.Final = t.part(c.Name, false, args...)
	return t, nil
}

func positiveArgument(arg, function, code string) string {
	return expand("CASE WHEN $1 <= 0 THEN "+raise(code, "argument of "+function+" must be greater than zero")+" ELSE $1 END", arg)
}
