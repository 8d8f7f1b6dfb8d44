package dialect

import (
	"fmt"

	"splitql-proxy/internal/jsonb"
	"splitql-proxy/internal/pgerr"
)

func init() {
	set := editTemplate("$3", fmt.Sprintf("CASE $4 WHEN true THEN %d WHEN false THEN %d END", jsonb.Create, jsonb.Replace))
	remove := editTemplate("''", fmt.Sprint(jsonb.Remove))
	register(family{
		name: "JSON",
		calls: map[string]string{
			"|| jsonb_concat(jsonb, jsonb)": "pg_jsonb_concat",
			"- jsonb_delete(jsonb, text)":   "pg_jsonb_delete",
			"- jsonb_delete(jsonb, int4)":   "pg_jsonb_delete_index",
			"- jsonb_delete(jsonb, text[])": "pg_jsonb_delete_all",
			"jsonb_pretty(jsonb)":           "pg_jsonb_pretty",
			"json_strip_nulls(json)":        "pg_json_strip_nulls",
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
	})
}

func editTemplate(value, action string) string {
	return "pg_jsonb_edit($1, $2, " + value + ", " + action + ")"
}
