package dialect

import (
	"fmt"

	"splitql-proxy/internal/jsonb"
	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/vector"
)

func init() {
	set := editTemplate("$3", fmt.Sprintf("CASE $4 WHEN true THEN %d WHEN false THEN %d END", jsonb.Create, jsonb.Replace))
	remove := editTemplate("''", fmt.Sprint(jsonb.Remove))
	register(family{
		name: "JSON",
		calls: map[string]vector.Function{
			"|| jsonb_concat(jsonb, jsonb)": go2("pg_jsonb_concat", jsonb.Concat),
			"- jsonb_delete(jsonb, text)":   go2("pg_jsonb_delete", func(value, name string) (string, error) { return jsonb.Delete(value, name) }),
			"- jsonb_delete(jsonb, int4)": go2("pg_jsonb_delete_index", func(value string, index int32) (string, error) {
				return jsonb.DeleteIndex(value, int(index))
			}),
			"- jsonb_delete(jsonb, text[])": goRow("pg_jsonb_delete_all", sqlTypes(sqlText, sqlTextList), deleteNames),
			"jsonb_pretty(jsonb)":           rewriteFunction("pg_jsonb_pretty", sqlText, jsonb.AppendPretty),
			"json_strip_nulls(json)":        rewriteFunction("pg_json_strip_nulls", sqlText, jsonb.AppendStripped),
		},
		templates: map[string]string{
			"jsonb_strip_nulls(jsonb)":            "pg_jsonb(pg_json_strip_nulls($1))",
			"#- jsonb_delete_path(jsonb, text[])": remove,
			"jsonb_set(...)":                      set,
			"jsonb_insert(...)": editTemplate("$3",
				fmt.Sprintf("CASE $4 WHEN true THEN %d WHEN false THEN %d END", jsonb.InsertAfter, jsonb.InsertBefore)),
			"jsonb_set_lax(...)": "CASE WHEN $1 IS NULL OR $2 IS NULL OR $4 IS NULL THEN NULL" +
				" WHEN $5 IS NOT NULL AND ($3 IS NOT NULL OR $5 = 'use_json_null') THEN " + expand(set, "$1", "$2", "coalesce($3, 'null')") +
				" WHEN $5 = 'delete_key' THEN " + remove + " WHEN $5 = 'return_target' THEN $1" +
				" WHEN $5 = 'raise_exception' THEN " + raise(pgerr.NullValueNotAllowed, "JSON value must not be null") +
				" ELSE " + raise(pgerr.InvalidParameterValue, `null_value_treatment must be "delete_key", "return_target", "use_json_null", or "raise_exception"`) + " END",
		},
		computed: map[string]func(Call) (Translation, error){
			"jsonb_delete(jsonb, text, text, ...)": withTextList("pg_jsonb_delete_all"),
		},
		runtime: []vector.Function{
			goRow("pg_jsonb_edit", sqlTypes(sqlText, sqlTextList, sqlText, sqlInteger), editJSONB),
		},
	})
}

func editTemplate(value, action string) string {
	return "pg_jsonb_edit($1, $2, " + value + ", " + action + ")"
}

func deleteNames(r argRow) (string, error) {
	var names []string
	for name, valid := range r.texts(1) {
		if valid {
			names = append(names, name)
		}
	}
	return jsonb.Delete(r.text(0), names...)
}

func editJSONB(r argRow) (string, error) {
	edit := jsonb.Edit{Action: jsonb.Action(r.integer(3)), Value: r.text(2), Path: make([]*string, r.count(1))}
	for i := range edit.Path {
		if step, valid := r.element(1, i); valid {
			edit.Path[i] = &step
		}
	}
	return edit.Apply(r.text(0))
}
