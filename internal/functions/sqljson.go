package functions

import (
	"splitql-proxy/internal/jsonb"
	"splitql-proxy/internal/pgerr"
)

// The SQL standard's JSON syntax, which PostgreSQL has no signatures for.

func init() {
	provide(
		go3("pg_is_json", isJSON),
		go1("pg_json_unique_keys", func(value string) (string, error) {
			if !hasUniqueKeys(value) {
				return "", pgerr.New(pgerr.DuplicateJSONObjectKeyValue, "duplicate JSON object key value")
			}
			return value, nil
		}),
	)
}

func isJSON(text, kind string, uniqueKeys bool) (bool, error) {
	valid := jsonb.Validate(text) == nil
	if valid && kind != "any" {
		found := jsonb.KindOf(text)
		valid = found.String() == kind || kind == "scalar" && found < jsonb.Array
	}
	return valid && (!uniqueKeys || hasUniqueKeys(text)), nil
}

func hasUniqueKeys(value string) bool {
	switch jsonb.KindOf(value) {
	case jsonb.Array:
		for element := range jsonb.Elements(value) {
			if !hasUniqueKeys(element) {
				return false
			}
		}
	case jsonb.Object:
		seen := map[string]bool{}
		for token, member := range jsonb.Members(value) {
			key, _ := jsonb.Unquote(token) // The text is valid.
			if seen[key] || !hasUniqueKeys(member) {
				return false
			}
			seen[key] = true
		}
	}
	return true
}
