package dialect

import (
	"cmp"
	"strings"

	"splitql-proxy/internal/pgerr"
)

// Spread translates a call whose last argument is an array of one dimension that is marked VARIADIC.
func Spread(c Call) (Translation, error) {
	element := c.Args[len(c.Args)-1].Type.Element()
	switch c.Name {
	case "num_nonnulls":
		return c.yields("list_count($1)::INTEGER")
	case "num_nulls":
		return c.yields("(len($1) - list_count($1))::INTEGER")
	case "format":
		text, err := outputText(element, c.Settings)
		return Translation{"pg_format($1, coalesce(" + expand(eachElement(text), "$2") + ", []))", c.Result}, err
	case "json_build_array", "jsonb_build_array":
		value, err := toJSON(element, c.Settings)
		return Translation{c.finishJSON("pg_json_array(" + eachElement(value) + ", ', ')"), c.Result}, err
	case "json_build_object", "jsonb_build_object":
		key, keyErr := keyToJSON(element, c.Settings)
		value, err := toJSON(element, c.Settings)
		object := c.objectTemplate(expand(eachElement(key), oddElements), expand(eachElement(value), evenElements))
		uneven := raise(pgerr.InvalidParameterValue, "argument list must have even number of elements")
		return Translation{c.finishJSON("CASE WHEN len($1) % 2 = 1 THEN " + uneven + " ELSE " + object + " END"), c.Result}, cmp.Or(keyErr, err)
	}
	if strings.HasSuffix(c.Name, "multirange") {
		return buildMultirange(c)
	}
	return Translation{}, pgerr.Unsupported("%s with a VARIADIC array of unknown length", c.Name)
}
