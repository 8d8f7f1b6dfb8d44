package functions

import (
	"splitql-proxy/internal/jsonb"
	"splitql-proxy/internal/jsonb/jsonpath"
	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/internal/pgvalue"
	"splitql-proxy/internal/vector"
)

// The SQL standard's JSON syntax, which PostgreSQL has no signatures for.

func init() {
	provide(
		go3("pg_is_json", isJSON),
		go2("pg_valid_input", func(text string, oid int32) (string, error) {
			if _, err := pgvalue.Parse(pgtypes.Of(pgtypes.OID(oid)), text, pgvalue.Style{}, nil); err != nil {
				return "", errNull
			}
			return text, nil
		}),
		pathFunction("pg_jsonpath_items", sqlTextList, func(path *jsonpath.Path, r argRow, out *vector.Vector) error {
			items, err := path.Query(r.text(0), r.text(2))
			if err == nil {
				appendItems(out, items)
			}
			return err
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
