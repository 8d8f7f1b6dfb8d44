package dialect

import "splitql-proxy/internal/pgerr"

func init() {
	register(family{
		name: "Mathematics",
		calls: map[string]string{
			"width_bucket(float8, float8, float8, int4)":    "pg_float_bucket",
			"width_bucket(numeric, numeric, numeric, int4)": "pg_numeric_bucket",
		},
		computed: map[string]func(Call) (Translation, error){
			"width_bucket(anycompatible, anycompatiblearray)": translateThresholds,
		},
	})
}

// NudgedBucket is the template of width_bucket in doubles, with $5 added to the value.
const NudgedBucket = "pg_float_bucket($1::DOUBLE + $5, $2::DOUBLE, $3::DOUBLE, $4)"

// translateThresholds counts the thresholds that the value has reached. They must be sorted.
func translateThresholds(c Call) (Translation, error) {
	keys, err := comparisonKeys(c.Args[0].Type, c.Args[1].Type.Element(), true, c.Settings)
	if err != nil {
		return Translation{}, err
	}
	return c.yields("CASE WHEN $1 IS NULL THEN NULL WHEN list_count($2) < len($2) THEN " +
		raise(pgerr.NullValueNotAllowed, "thresholds array must not contain NULLs") +
		" ELSE len(list_filter($2, lambda threshold: " + expand(keys[1], "threshold") + " <= (" + keys[0] + ")))::INTEGER END")
}
