package dialect

import (
	"cmp"
	"fmt"
	"strings"

	"splitql-proxy/internal/collate"
	"splitql-proxy/internal/jsonb"
	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/internal/vector"
)

// Reading json and jsonb. The same functions serve both, as a jsonb is stored as its text.

func init() {
	register(family{
		name: "JSON",
		calls: map[string]vector.Function{
			"-> json_object_field(json, text)":          lookupFunction("pg_json_field", sqlText, jsonField, asJSON),
			"->> json_object_field_text(json, text)":    lookupFunction("pg_json_field_text", sqlText, jsonField, asText),
			"-> jsonb_object_field(jsonb, text)":        lookupFunction("pg_jsonb_field", sqlText, jsonbField, asJSON),
			"->> jsonb_object_field_text(jsonb, text)":  lookupFunction("pg_jsonb_field_text", sqlText, jsonbField, asText),
			"-> json_array_element(json, int4)":         lookupFunction("pg_json_index", sqlInteger, jsonIndex, asJSON),
			"->> json_array_element_text(json, int4)":   lookupFunction("pg_json_index_text", sqlInteger, jsonIndex, asText),
			"-> jsonb_array_element(jsonb, int4)":       lookupFunction("pg_jsonb_index", sqlInteger, jsonbIndex, asJSON),
			"->> jsonb_array_element_text(jsonb, int4)": lookupFunction("pg_jsonb_index_text", sqlInteger, jsonbIndex, asText),
			"#>(json|jsonb, text[])":                    lookupFunction("pg_json_path", sqlTextList, jsonPath, asJSON),
			"#>>(json|jsonb, text[])":                   lookupFunction("pg_json_path_text", sqlTextList, jsonPath, asText),

			"json_typeof jsonb_typeof(*)": go1("pg_json_typeof", func(value string) (string, error) { return jsonb.KindOf(value).String(), nil }),
			"json_array_length jsonb_array_length(*)": go1("pg_json_length", func(value string) (int32, error) {
				if err := expectKind(value, jsonb.Array, "get array length of"); err != nil {
					return 0, err
				}
				return int32(jsonb.Len(value)), nil
			}),
			"@> jsonb_contains(jsonb, jsonb)":    go2("pg_jsonb_contains", func(a, b string) (bool, error) { return jsonb.Contains(a, b), nil }),
			"? jsonb_exists(jsonb, text)":        go2("pg_jsonb_exists", func(a, b string) (bool, error) { return jsonb.Exists(a, b), nil }),
			"?| jsonb_exists_any(jsonb, text[])": existsFunction("pg_jsonb_exists_any", true),
			"?& jsonb_exists_all(jsonb, text[])": existsFunction("pg_jsonb_exists_all", false),
		},
		templates: map[string]string{"<@ jsonb_contained(jsonb, jsonb)": "pg_jsonb_contains($2, $1)"},
		computed: map[string]func(Call) (Translation, error){
			"subscript(jsonb, text)":                              withTextList("pg_json_path"),
			"json_extract_path jsonb_extract_path(...)":           withTextList("pg_json_path"),
			"json_extract_path_text jsonb_extract_path_text(...)": withTextList("pg_json_path_text"),
			"json_to_record jsonb_to_record(*)": func(c Call) (Translation, error) {
				return fromJSON(c.Args[0].Type, c.Result, c.Settings)
			},
		},
		sets: map[string]func(Call) (SetTranslation, error){
			"json_array_elements jsonb_array_elements(*)":           setOfTemplate("pg_json_elements($1)"),
			"json_array_elements_text jsonb_array_elements_text(*)": setOfTemplate("pg_json_elements_text($1)"),
			"json_each jsonb_each(*)":                               setOfTemplate("pg_json_each($1)"),
			"json_each_text jsonb_each_text(*)":                     setOfTemplate("pg_json_each_text($1)"),
			"json_object_keys jsonb_object_keys(*)":                 setOfTemplate("list_transform(pg_json_each($1), lambda item: struct_extract(item, 'f1'))"),
			"json_to_recordset jsonb_to_recordset(*)": setFrom(func(c Call) (Translation, error) {
				row, err := fromJSON(c.Args[0].Type, c.Result, c.Settings)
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
		runtime: []vector.Function{
			go1("pg_json_valid", func(text string) (bool, error) { return true, jsonb.Validate(text) }),
			rewriteFunction("pg_jsonb", sqlText, jsonb.Normalize),
			rewriteFunction("pg_jsonb_lenient", sqlText, func(dst []byte, text string) ([]byte, error) {
				return jsonb.Normalize(dst, jsonb.QuoteNonFinite(text))
			}),
			rewriteFunction("pg_jsonb_group_key", sqlText, infallible(jsonb.AppendGroupKey)),
			rewriteFunction("pg_jsonb_sort_key", sqlBlob, infallible(jsonb.AppendSortKey)),
			go3("pg_jsonb_scalar", func(value, kind, target string) (string, error) {
				if found := jsonb.KindOf(value).String(); found != kind {
					return "", invalidParameter("cannot cast jsonb %s to type %s", strings.Replace(found, "number", "numeric", 1), target)
				}
				return value, nil
			}),
			elementsFunction("pg_json_elements", asJSON), elementsFunction("pg_json_elements_text", asText),
			membersFunction("pg_json_each", asJSON), membersFunction("pg_json_each_text", asText),
		},
	})
}

func noOperator(kind string, t pgtypes.Type) error {
	return pgerr.New(pgerr.UndefinedFunction, "could not identify an %s operator for type %s", kind, t)
}

func rewriteFunction(name string, result vector.Type, rewrite func([]byte, string) ([]byte, error)) vector.Function {
	return goWrite(name, sqlTypes(sqlText), result, func() (rowWriter, func()) {
		return buffered(func(dst []byte, r argRow) ([]byte, error) { return rewrite(dst, r.text(0)) }), func() {}
	})
}

func infallible(f func([]byte, string) []byte) func([]byte, string) ([]byte, error) {
	return func(dst []byte, text string) ([]byte, error) { return f(dst, text), nil }
}

// A jsonOutput appends a value that was looked up, which is empty if there was none.
type jsonOutput func(out *vector.Vector, value string) error

func asJSON(out *vector.Vector, value string) error {
	appendNullable(out, value, value != "")
	return nil
}

func asText(out *vector.Vector, value string) error {
	if value == "" || value == "null" {
		out.AppendNull()
		return nil
	}
	text, err := jsonb.Text(value)
	out.AppendText(text)
	return err
}

func lookupFunction(name string, key vector.Type, lookup func(argRow) string, output jsonOutput) vector.Function {
	return goWrite(name, sqlTypes(sqlText, key), sqlText, func() (rowWriter, func()) {
		return func(r argRow, out *vector.Vector) error { return output(out, lookup(r)) }, func() {}
	})
}

func jsonField(r argRow) string  { return jsonb.Field(r.text(0), r.text(1)) }
func jsonbField(r argRow) string { return jsonb.UniqueField(r.text(0), r.text(1)) }
func jsonIndex(r argRow) string  { return jsonb.Index(r.text(0), r.integer(1)) }

// jsonbIndex reads a scalar as an array of itself.
func jsonbIndex(r argRow) string {
	if index := r.integer(1); (index == 0 || index == -1) && jsonb.KindOf(r.text(0)) < jsonb.Array {
		return r.text(0)
	}
	return jsonIndex(r)
}

func jsonPath(r argRow) string {
	value := strings.TrimSpace(r.text(0))
	for step, valid := range r.texts(1) {
		if value = jsonb.Step(value, step); !valid || value == "" {
			return ""
		}
	}
	return value
}

// withTextList passes the arguments after the first as a list.
func withTextList(function string) func(Call) (Translation, error) {
	return func(c Call) (Translation, error) {
		return c.yields(function + "($1, " + textList(placeholders(len(c.Args))[1:]) + ")")
	}
}

// existsFunction answers decisive as soon as the test of one key does.
func existsFunction(name string, decisive bool) vector.Function {
	return goRow(name, sqlTypes(sqlText, sqlTextList), func(r argRow) (bool, error) {
		for key, valid := range r.texts(1) {
			if valid && jsonb.Exists(r.text(0), key) == decisive {
				return decisive, nil
			}
		}
		return !decisive, nil
	})
}

func expectKind(value string, kind jsonb.Kind, action string) error {
	switch found := jsonb.KindOf(value); {
	case found == kind:
		return nil
	case found < jsonb.Array:
		return invalidParameter("cannot %s a scalar", action)
	default:
		return invalidParameter("cannot %s an %s", action, found)
	}
}

func elementsFunction(name string, output jsonOutput) vector.Function {
	return goList(name, sqlTypes(sqlText), sqlText, func(r argRow, elements *vector.Vector) error {
		if err := expectKind(r.text(0), jsonb.Array, "extract elements from"); err != nil {
			return err
		}
		for element := range jsonb.Elements(r.text(0)) {
			if err := output(elements, element); err != nil {
				return err
			}
		}
		return nil
	})
}

func membersFunction(name string, output jsonOutput) vector.Function {
	pair := vector.StructOf([]string{"f1", "f2"}, sqlTypes(sqlText, sqlText))
	return goList(name, sqlTypes(sqlText), pair, func(r argRow, pairs *vector.Vector) error {
		if err := expectKind(r.text(0), jsonb.Object, "extract members from"); err != nil {
			return err
		}
		for key, value := range jsonb.Members(r.text(0)) {
			if err := cmp.Or(asText(&pairs.Children[0], key), output(&pairs.Children[1], value)); err != nil {
				return err
			}
			pairs.EndStruct()
		}
		return nil
	})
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
	parsed, err := Cast(Arg{Type: pgtypes.Of(pgtypes.Text)}, t, false, s)
	parsed.SQL = expand(parsed.SQL, "pg_json_path_text($1, []::VARCHAR[])")
	if err != nil || !t.IsArray() {
		return parsed, err
	}
	element, err := fromJSON(source, t.Element(), s)
	element.SQL = "CASE WHEN prefix($1, '[') THEN " + raise(pgerr.FeatureNotSupported, "an array of more than one dimension is not supported") +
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
