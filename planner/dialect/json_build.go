package dialect

import (
	"cmp"
	"fmt"
	"strings"

	"splitql-proxy/internal/functions"
	"splitql-proxy/internal/jsonb"
	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/internal/vector"
)

// Building JSON. A jsonb is built as json, and then normalised.

func init() {
	register(family{
		name: "JSON",
		computed: map[string]func(Call) (Translation, error){
			"to_json to_jsonb array_to_json row_to_json(*)": building(func(c Call) (string, error) { return toJSON(c.Args[0].Type, c.Settings) }),
			"array_to_json row_to_json(*, bool)":            building(toPrettyJSON),
			"json_build_array jsonb_build_array(...)":       building(buildArray),
			"json_build_object jsonb_build_object(...)":     building(buildObject),
			"json_object jsonb_object(...)":                 building(objectOfTexts),
		},
		aggregates: map[string]func(AggregateCall) (AggregateTranslation, error){
			"json_agg jsonb_agg json_agg_strict jsonb_agg_strict(*)":                                                arrayAggregate,
			"json_object_agg json_object_agg_strict json_object_agg_unique json_object_agg_unique_strict(*, *)":     objectAggregate,
			"jsonb_object_agg jsonb_object_agg_strict jsonb_object_agg_unique jsonb_object_agg_unique_strict(*, *)": objectAggregate,
		},
	})
}

func building(build func(Call) (string, error)) func(Call) (Translation, error) {
	return func(c Call) (Translation, error) {
		sql, err := build(c)
		return Translation{c.finishJSON(sql), c.Result}, err
	}
}

func (c Call) finishJSON(sql string) string {
	if c.Result.OID == pgtypes.JSONB {
		return "pg_jsonb(" + sql + ")"
	}
	return sql
}

// toJSON is the template of to_json for a type.
func toJSON(t pgtypes.Type, s Settings) (string, error) {
	if t.IsArray() || t.Fields != nil {
		return containerToJSON(t, s, ",")
	}
	text, err := outputText(t, s)
	switch t.OID {
	case pgtypes.JSON, pgtypes.JSONB:
		return identity, nil
	case pgtypes.Bool, pgtypes.Int2, pgtypes.Int4, pgtypes.Int8:
		return "$1::VARCHAR", nil
	case pgtypes.Float4, pgtypes.Float8, pgtypes.Numeric:
		return "pg_json_number(" + text + ")", err
	case pgtypes.Timestamp, pgtypes.TimestampTZ:
		return "pg_json_instant(" + text + ")", err
	}
	return "pg_json_quote(" + text + ")", err
}

func containerToJSON(t pgtypes.Type, s Settings, separator string) (string, error) {
	if t.IsArray() {
		element, err := toJSON(t.Member(), s)
		return "pg_json_array(" + eachElement(element) + ", " + vector.Quote(separator) + ")", err
	}
	parts, before := []string{"'{'"}, ""
	for i, field := range t.Fields.Types {
		value, err := toJSON(field, s)
		if err != nil {
			return "", err
		}
		key := jsonb.AppendQuoted([]byte(before), t.Fields.Names[i])
		parts = append(parts, vector.Quote(string(key)+":"), "coalesce("+expand(value, fmt.Sprintf("struct_extract($1, 'f%d')", i+1))+", 'null')")
		before = separator
	}
	return "CASE WHEN $1 IS NOT NULL THEN concat(" + strings.Join(parts, ", ") + ", '}') END", nil
}

func toPrettyJSON(c Call) (string, error) {
	pretty, err := containerToJSON(c.Args[0].Type, c.Settings, ",\n ")
	plain, _ := toJSON(c.Args[0].Type, c.Settings)
	return "CASE $2 WHEN true THEN " + pretty + " WHEN false THEN " + plain + " END", err
}

func buildArray(c Call) (string, error) {
	args, err := c.eachArg(toJSON)
	return "pg_json_array(" + textList(args) + ", ', ')", err
}

func arrayAggregate(c AggregateCall) (AggregateTranslation, error) {
	t, separator := c.Args[0].Type, ", "
	if t.IsArray() || t.Fields != nil {
		separator = functions.AggregateBreak
	}
	element, err := toJSON(t, c.Settings)
	if err != nil {
		return AggregateTranslation{}, err
	}
	list := eachElement(element)
	if strings.HasSuffix(c.Name, "_strict") {
		list = "list_filter(" + list + ", lambda item: item IS NOT NULL)"
	}
	return collect(c, c.finishJSON("pg_json_array("+list+", "+vector.Quote(separator)+")"))
}

// keyToJSON is toJSON for an object's key, which is always a string.
func keyToJSON(t pgtypes.Type, s Settings) (string, error) {
	if t.IsArray() || t.Fields != nil || t.OID == pgtypes.JSON || t.OID == pgtypes.JSONB {
		return "CASE WHEN $1 IS NOT NULL THEN " + raise(pgerr.InvalidParameterValue, "key value must be scalar, not array, composite, or json") + " END::VARCHAR", nil
	}
	return toJSON(t, s)
}

func (c Call) objectTemplate(keys, values string) string {
	return "pg_json_object(" + keys + ", " + values + ", " + vector.Quote(c.Name) + ")"
}

func buildObject(c Call) (string, error) {
	if len(c.Args)%2 != 0 {
		return "", pgerr.New(pgerr.InvalidParameterValue, "argument list must have even number of elements")
	}
	var lists [2][]string
	for i, placeholder := range placeholders(len(c.Args)) {
		sql, err := [...]func(pgtypes.Type, Settings) (string, error){keyToJSON, toJSON}[i%2](c.Args[i].Type, c.Settings)
		if err != nil {
			return "", err
		}
		lists[i%2] = append(lists[i%2], expand(sql, placeholder))
	}
	return c.objectTemplate(textList(lists[0]), textList(lists[1])), nil
}

const (
	oddElements  = "list_filter($1, lambda item, place: place % 2 = 1)"
	evenElements = "list_filter($1, lambda item, place: place % 2 = 0)"
)

func objectOfTexts(c Call) (string, error) {
	keys, values := "$1", "$2"
	switch dimensions := max(c.Args[0].Type.Dimensions(), c.Args[len(c.Args)-1].Type.Dimensions()); {
	case len(c.Args)+dimensions > 3:
		return "", pgerr.New(pgerr.ArraySubscriptError, "wrong number of array subscripts")
	case dimensions == 2:
		keys = eachElement("CASE WHEN len($1) = 2 THEN list_extract($1, 1) ELSE " + raise(pgerr.ArraySubscriptError, "array must have two columns") + " END")
		values = eachElement("list_extract($1, 2)")
	case len(c.Args) == 1:
		keys, values = oddElements, evenElements
	}
	quoted := eachElement("pg_json_quote($1)")
	return c.objectTemplate(expand(quoted, keys), expand(quoted, values)), nil
}

func objectAggregate(c AggregateCall) (AggregateTranslation, error) {
	key, keyErr := keyToJSON(c.Args[0].Type, c.Settings)
	value, err := toJSON(c.Args[1].Type, c.Settings)
	if err = cmp.Or(keyErr, err); err != nil {
		return AggregateTranslation{}, err
	}
	return collect(c, c.finishJSON(c.objectTemplate(collectedArg(1, key), collectedArg(2, value))))
}
