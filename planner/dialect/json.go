package dialect

import (
	"encoding/json"
	"fmt"
	"strings"

	"splitql-proxy/internal/collate"
	"splitql-proxy/internal/functions"
	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/internal/vector"
)

// Reading json and jsonb. The same functions serve both, as a jsonb is stored as its text.

func init() {
	register(family{
		name: "JSON",
		calls: map[string]string{
			"-> json_object_field(json, text)":          "pg_json_field",
			"->> json_object_field_text(json, text)":    "pg_json_field_text",
			"-> jsonb_object_field(jsonb, text)":        "pg_jsonb_field",
			"->> jsonb_object_field_text(jsonb, text)":  "pg_jsonb_field_text",
			"-> json_array_element(json, int4)":         "pg_json_index",
			"->> json_array_element_text(json, int4)":   "pg_json_index_text",
			"-> jsonb_array_element(jsonb, int4)":       "pg_jsonb_index",
			"->> jsonb_array_element_text(jsonb, int4)": "pg_jsonb_index_text",
			"#>(json|jsonb, text[])":                    "pg_json_path",
			"#>>(json|jsonb, text[])":                   "pg_json_path_text",

			"json_typeof jsonb_typeof(*)":             "pg_json_typeof",
			"json_array_length jsonb_array_length(*)": "pg_json_length",
			"@> jsonb_contains(jsonb, jsonb)":         "pg_jsonb_contains",
			"? jsonb_exists(jsonb, text)":             "pg_jsonb_exists",
			"?| jsonb_exists_any(jsonb, text[])":      "pg_jsonb_exists_any",
			"?& jsonb_exists_all(jsonb, text[])":      "pg_jsonb_exists_all",
		},
		templates: map[string]string{"<@ jsonb_contained(jsonb, jsonb)": "pg_jsonb_contains($2, $1)"},
		computed: map[string]func(Call) (Translation, error){
			"subscript(jsonb, text)":                              withTextList("pg_json_path"),
			"json_extract_path jsonb_extract_path(...)":           withTextList("pg_json_path"),
			"json_extract_path_text jsonb_extract_path_text(...)": withTextList("pg_json_path_text"),
			"json_to_record jsonb_to_record(*)": func(c Call) (Translation, error) {
				return fromJSON(c.Args[0].Type, withArraysOf(c.Args[0], c.Result), c.Settings)
			},
		},
		sets: map[string]func(Call) (SetTranslation, error){
			"json_array_elements jsonb_array_elements(*)":           setOfTemplate("pg_json_elements($1)"),
			"json_array_elements_text jsonb_array_elements_text(*)": setOfTemplate("pg_json_elements_text($1)"),
			"json_each jsonb_each(*)":                               setOfTemplate("pg_json_each($1)"),
			"json_each_text jsonb_each_text(*)":                     setOfTemplate("pg_json_each_text($1)"),
			"json_object_keys jsonb_object_keys(*)":                 setOfTemplate("list_transform(pg_json_each($1), lambda item: struct_extract(item, 'f1'))"),
			"json_to_recordset jsonb_to_recordset(*)": setFrom(func(c Call) (Translation, error) {
				row, err := fromJSON(c.Args[0].Type, withArraysOf(c.Args[0], c.Result), c.Settings)
				return Translation{expand(eachElement(row.SQL), "pg_json_elements($1)"), row.Type}, err
			}),
		},
		casts: map[string]string{
			"text|varchar|bpchar|name -> json":       "CASE WHEN pg_json_valid($1) THEN $1 END",
			"text|varchar|bpchar|name|json -> jsonb": "pg_jsonb($1)",
			"json|jsonb -> text|varchar|bpchar|json": identity,
			"jsonb -> bool":                          "pg_jsonb_scalar($1, 'boolean', 'boolean') = 'true'",
		},
		computedCasts: map[string]func(conversion) (Translation, error){"jsonb -> int2|int4|int8|float4|float8|numeric": jsonbToNumber},
		sortKeys: map[string]func(pgtypes.Type, Settings) (string, error){
			"json|jsonpath": func(t pgtypes.Type, _ Settings) (string, error) { return "", noOperator("ordering", t) },
			"jsonb": func(_ pgtypes.Type, s Settings) (string, error) {
				if !collate.ByCodePoint(s.Collation) {
					return "", pgerr.Unsupported("ordering jsonb under the default collation %q", s.Collation)
				}
				return "pg_jsonb_sort_key($1)", nil
			},
		},
		groupKeys: map[string]func(pgtypes.Type) (string, error){
			"json|jsonpath": func(t pgtypes.Type) (string, error) { return "", noOperator("equality", t) },
			"jsonb":         func(pgtypes.Type) (string, error) { return "pg_jsonb_group_key($1)", nil },
		},
	})
}

// Templates for what subcolumns hold.
const (
	// TextOfJSON gives a whole value as ->> does.
	TextOfJSON = "pg_json_path_text($1, []::VARCHAR[])"
	// PlaceOfKey finds a key among those of a map.
	PlaceOfKey = "pg_map_place($1, $2)"
)

// PickFields is the template that lists fields of a text.
func PickFields(picks functions.JSONPicks) string {
	option, _ := json.Marshal(picks) // It holds only plain values.
	return "pg_json_picks($1, " + vector.Quote(string(option)) + ")"
}

func noOperator(kind string, t pgtypes.Type) error {
	return pgerr.New(pgerr.UndefinedFunction, "could not identify an %s operator for type %s", kind, t)
}

// withTextList passes the arguments after the first as a list.
func withTextList(function string) func(Call) (Translation, error) {
	return func(c Call) (Translation, error) {
		return c.yields(function + "($1, " + textList(placeholders(len(c.Args))[1:]) + ")")
	}
}

func jsonbToNumber(c conversion) (Translation, error) {
	text := "pg_jsonb_scalar($1, 'number', " + vector.Quote(c.To.String()) + ")"
	number, err := Cast(Arg{Type: pgtypes.Of(pgtypes.Text)}, pgtypes.Of(pgtypes.Numeric), true, c.Settings)
	if err != nil {
		return Translation{}, err
	}
	result, err := Cast(Arg{Type: number.Type}, c.To, true, c.Settings)
	return Translation{expand(result.SQL, expand(number.SQL, text)), result.Type}, err
}

// fromJSON reads a value of any type out of a JSON one, as json_to_record does.
func fromJSON(source, t pgtypes.Type, s Settings) (Translation, error) {
	switch t.OID {
	case pgtypes.JSON, pgtypes.JSONB:
		value, err := Cast(Arg{Type: source}, t, false, s)
		return Translation{expand(value.SQL, "nullif($1, 'null')"), t}, err
	case pgtypes.Record:
		return recordFromJSON(source, t, s)
	}
	if t.Dimensions() > 1 {
		return arraysFromJSON(source, t, s)
	}
	parsed, err := Cast(Arg{Type: pgtypes.Of(pgtypes.Text)}, t, false, s)
	parsed.SQL = expand(parsed.SQL, TextOfJSON)
	if err != nil || !t.IsArray() {
		return parsed, err
	}
	element, err := fromJSON(source, t.Element(), s)
	element.SQL = "CASE WHEN prefix($1, '[') THEN " + raise(pgerr.FeatureNotSupported, "an array of more than one dimension in computed JSON is not supported") +
		" ELSE " + element.SQL + " END"
	elements := expand(eachElement(element.SQL), "pg_json_elements($1)")
	return Translation{"CASE WHEN prefix($1, '[') THEN " + elements + " ELSE " + parsed.SQL + " END", parsed.Type}, err
}

func recordFromJSON(source, t pgtypes.Type, s Settings) (Translation, error) {
	if t.Fields == nil {
		return Translation{}, pgerr.New(pgerr.SyntaxError, `a column definition list is required for functions returning "record"`)
	}
	stored := &pgtypes.Fields{Names: t.Fields.Names}
	var fields []string
	for i, name := range t.Fields.Names {
		field, err := fromJSON(source, t.Fields.Types[i], s)
		if err != nil {
			return Translation{}, err
		}
		stored.Types = append(stored.Types, field.Type)
		fields = append(fields, fmt.Sprintf("'f%d': %s", i+1, expand(field.SQL, "pg_json_field($1, "+vector.Quote(name)+")")))
	}
	t.Fields = stored
	return Translation{"CASE WHEN pg_json_typeof($1) <> 'object' THEN " + raise(pgerr.InvalidParameterValue, "cannot populate a record from JSON that is not an object") +
		" ELSE {" + strings.Join(fields, ", ") + "} END", t}, nil
}
