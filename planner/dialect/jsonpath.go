package dialect

func init() {
	register(family{
		name: "JSON",
		templates: map[string]string{
			"@?(jsonb, jsonpath)":         "pg_jsonpath_exists($1, $2, '{}', true)",
			"@@(jsonb, jsonpath)":         "pg_jsonpath_match($1, $2, '{}', true)",
			"jsonb_path_query_array(...)": "pg_json_array(pg_jsonpath_query($1, $2, $3, $4), ', ')",
			"jsonb_path_query_first(...)": "list_extract(pg_jsonpath_query($1, $2, $3, $4), 1)",
		},
		calls: map[string]string{
			"jsonb_path_exists(...)": "pg_jsonpath_exists",
			"jsonb_path_match(...)":  "pg_jsonpath_match",
		},
		sets:  map[string]func(Call) (SetTranslation, error){"jsonb_path_query(...)": setOfTemplate("pg_jsonpath_query($1, $2, $3, $4)")},
		casts: map[string]string{"jsonpath -> text|varchar|bpchar": identity, "text|varchar|bpchar -> jsonpath": "pg_jsonpath($1)"},
	})
}
