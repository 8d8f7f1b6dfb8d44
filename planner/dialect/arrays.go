package dialect

import (
	"fmt"

	"splitql-proxy/internal/pgerr"
)

func init() {
	const shuffled = "list_select($1, list_grade_up(list_transform($1, lambda item: random())))"
	register(family{
		name: "Arrays",
		templates: map[string]string{
			"cardinality(anyarray)":   "len($1)::INTEGER",
			"array_shuffle(anyarray)": shuffled,

			"|| array_append(anycompatiblearray, anycompatible)":  "list_concat($1, [$2])",
			"|| array_prepend(anycompatible, anycompatiblearray)": "list_concat([$1], $2)",

			"trim_array(anyarray, int4)": "CASE WHEN ($2 < 0 OR $2 > len($1)) AND $1 IS NOT NULL THEN " +
				raise(pgerr.ArraySubscriptError, "number of elements to trim must be between 0 and the array's length") +
				" ELSE list_slice($1, 1, len($1) - $2) END",
			"array_sample(anyarray, int4)": "CASE WHEN ($2 < 0 OR $2 > len($1)) AND $1 IS NOT NULL THEN " +
				raise(pgerr.InvalidParameterValue, "sample size must be between 0 and the array's length") +
				" ELSE list_slice(" + shuffled + ", 1, $2) END",
		},
		computed: map[string]func(Call) (Translation, error){
			"subscript(anyarray, ...)":                             subscript,
			"slice(anyarray, ...)":                                 slice,
			"array_fill(anyelement, int4[])":                       fill,
			"|| array_cat(anycompatiblearray, anycompatiblearray)": concatenate,
			"string_to_array(...)":                                 stringToArray,
			"array_to_string(...)":                                 arrayToString,

			"@>(anyarray, anyarray)": searching(containsAll),
			"<@(anyarray, anyarray)": searching(expand(containsAll, "$2", "$1")),
			"&&(anyarray, anyarray)": searching(countShared + " > 0"),
			"array_position(*, *)":   searching("list_position($1, $2)::INTEGER"),
			"array_position(*, *, int4)": searching("CASE WHEN $3 IS NULL AND len($1) > 0 AND ($2 IS NOT NULL OR list_count($1) < len($1)) THEN " +
				raise(pgerr.NullValueNotAllowed, "initial position must not be null") +
				" ELSE (list_position(list_slice($1, greatest($3, 1), len($1)), $2) + greatest($3, 1) - 1)::INTEGER END"),
			"array_positions(*, *)": searching("list_filter(list_transform($1, lambda item, place: " +
				"CASE WHEN item IS NOT DISTINCT FROM $2 THEN place::INTEGER END), lambda place: place IS NOT NULL)"),
			"array_remove(*, *)":     editing("list_filter($1, lambda item: NOT (%s))"),
			"array_replace(*, *, *)": editing("list_transform($1, lambda item: CASE WHEN %s THEN $3 ELSE item END)"),
		},
		sets: map[string]func(Call) (SetTranslation, error){
			"string_to_table(...)": setFrom(stringToArray),
			"unnest(anyarray)":     setOfTemplate(identity),
		},
	})
}

// DuckDB's list_has_all and list_has_any pass over NULLs, and tell '1 day' from '24 hours'.
const (
	countShared = "CASE WHEN $1 IS NOT NULL THEN len(list_filter($2, lambda item: list_contains($1, item))) END"
	containsAll = countShared + " = len($2)"
)

// elementKey is the GroupKey of the elements of a call's first argument, once they are unified with the others.
func (c Call) elementKey() (string, error) {
	c.Result = c.Args[0].Type
	_, array := c.unifyPolymorphic()
	return GroupKey(array.Element())
}

// searching applies a template to the keys of the first two arguments.
func searching(template string) func(Call) (Translation, error) {
	return func(c Call) (Translation, error) {
		key, err := c.elementKey()
		args, _ := c.unifyPolymorphic()
		for i, arg := range c.Args[:2] {
			if arg.Type.IsArray() {
				args[i] = expand(eachElement(key), args[i])
			} else {
				args[i] = expand(key, args[i])
			}
		}
		return Translation{expand(template, args...), c.Result}, err
	}
}

// editing fills a template with the test that an array's item equals the second argument.
func editing(template string) func(Call) (Translation, error) {
	return func(c Call) (Translation, error) {
		key, err := c.elementKey()
		if err != nil {
			return Translation{}, err
		}
		return fixedTemplate(fmt.Sprintf(template, expand("$1 IS NOT DISTINCT FROM $2", expand(key, "item"), expand(key, "$2"))))(c)
	}
}

func arrayToString(c Call) (Translation, error) {
	text, err := outputText(c.Args[0].Type.Element(), c.Settings)
	list := eachElement(text)
	if len(c.Args) == 3 {
		list = "list_transform(" + list + ", lambda item: coalesce(item, $3))"
	}
	return Translation{"pg_join(" + list + ", $2)", c.Result}, err
}

// stringToArray splits at a delimiter, or into characters if that is NULL.
func stringToArray(c Call) (Translation, error) {
	parts := "pg_split($1, coalesce($2, ''), $2 IS NULL)"
	if isPlainDelimiter(c.Args[1]) {
		parts = "CASE WHEN $1 = '' THEN []::VARCHAR[] ELSE string_split($1, $2) END"
	}
	if len(c.Args) == 3 {
		parts = "list_transform(" + parts + ", lambda item: nullif(item, $3))"
	}
	return c.yields(parts)
}
