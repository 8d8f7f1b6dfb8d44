package dialect

import (
	"encoding/json"
	"fmt"
	"strings"

	"splitql-proxy/internal/vector"
)

// The SQL standard's JSON syntax, which PostgreSQL has no signatures for.

// IsJSON is the template of IS JSON. The kind is any, object, array or scalar.
func IsJSON(kind string, uniqueKeys bool) string {
	return fmt.Sprintf("pg_is_json($1, %s, %t)", vector.Quote(kind), uniqueKeys)
}

// JSONObject translates JSON_OBJECT, given keys and values in turn.
func JSONObject(absentOnNull, uniqueKeys bool) func(Call) (Translation, error) {
	return func(c Call) (Translation, error) {
		// appendJSONObject goes by the name.
		c.Name = c.Result.Info().Name + "_build_object" + map[bool]string{true: "_unique"}[uniqueKeys] + map[bool]string{true: "_strict"}[absentOnNull]
		return building(buildObject)(c)
	}
}

// JSONArray translates JSON_ARRAY.
func JSONArray(absentOnNull bool) func(Call) (Translation, error) {
	if !absentOnNull {
		return building(buildArray)
	}
	return building(func(c Call) (string, error) {
		args, err := c.eachArg(toJSON)
		return "pg_json_array(list_filter(" + textList(args) + ", lambda item: item IS NOT NULL), ', ')", err
	})
}

// WithUniqueKeys is the template that passes on a json, or fails if an object in it repeats a key.
const WithUniqueKeys = "pg_json_unique_keys($1)"

// SQLJSONCall is the template of a function that takes a document, a path, its clauses, and so many values of PASSING.
func SQLJSONCall(function string, clauses any, passed int) (string, error) {
	encoded, err := json.Marshal(clauses)
	args := []string{"$1", "$2", vector.Quote(string(encoded))}
	for _, value := range placeholders(2 + passed)[2:] {
		args = append(args, "coalesce("+value+", 'null')")
	}
	return function + "(" + strings.Join(args, ", ") + ")", err
}
