package dialect

import (
	"fmt"
	"strings"

	"splitql-proxy/internal/vector"
)

func init() {
	register(family{
		name: "JSON",
		computed: map[string]func(Call) (Translation, error){
			"@?(jsonb, jsonpath)": runPath("pg_jsonpath_exists", identity),
			"@@(jsonb, jsonpath)": runPath("pg_jsonpath_match", identity),

			"jsonb_path_exists jsonb_path_exists_tz(...)":           runPath("pg_jsonpath_exists", identity),
			"jsonb_path_match jsonb_path_match_tz(...)":             runPath("pg_jsonpath_match", identity),
			"jsonb_path_query_array jsonb_path_query_array_tz(...)": runPath("pg_jsonpath_query", "pg_json_array($1, ', ')"),
			"jsonb_path_query_first jsonb_path_query_first_tz(...)": runPath("pg_jsonpath_query", "list_extract($1, 1)"),
		},
		sets:  map[string]func(Call) (SetTranslation, error){"jsonb_path_query jsonb_path_query_tz(...)": setFrom(runPath("pg_jsonpath_query", identity))},
		casts: map[string]string{"jsonpath -> text|varchar|bpchar": identity, "text|varchar|bpchar -> jsonpath": "pg_jsonpath($1)"},
	})
}

// runPath applies a template to the result of a function that runs a path. An operator has no variables, and is silent.
func runPath(function, template string) func(Call) (Translation, error) {
	return func(c Call) (Translation, error) {
		options := "$3, $4"
		if len(c.Args) == 2 {
			options = "'', true"
		}
		run := fmt.Sprintf("%s($1, $2, %s, %s, %t)", function, options, vector.Quote(c.Settings.TimeZone), strings.HasSuffix(c.Name, "_tz"))
		return c.yields(expand(template, run))
	}
}
