package dialect

import (
	"fmt"
	"slices"

	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/internal/vector"
)

// The SQL standard's JSON syntax, which PostgreSQL has no signatures for.

func init() {
	register(family{
		name: "JSON",
	})
}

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

// JSONQuery translates json_exists, json_value, json_query or "json_query wrapped" of a jsonb and
// a path. An error in the path or in the conversion gives NULL, or false.
func JSONQuery(name string, to pgtypes.Type, s Settings) (Translation, error) {
	const items = "pg_jsonpath_items($1, $2, '{}', true)"
	only := "list_extract(list_transform([" + items + "], lambda items: CASE WHEN len(items) = 1 THEN items[1] END), 1)"
	isText := to.OID == pgtypes.Text || to.OID == pgtypes.Varchar
	switch {
	case name == "json_exists":
		return Translation{"CASE WHEN $1 IS NOT NULL AND $2 IS NOT NULL THEN coalesce(pg_jsonpath_exists($1, $2, '{}', true), false) END", to}, nil
	case name != "json_value" && (isText || to.OID == pgtypes.JSON || to.OID == pgtypes.JSONB):
		if name == "json_query" {
			return Translation{only, to}, nil
		}
		return Translation{"nullif(pg_json_array(" + items + ", ', '), '[]')", to}, nil
	case name != "json_value" || !isText && !slices.Contains(plainInput, to.OID) || to.Mod != pgtypes.NoMod:
		return Translation{}, pgerr.Unsupported("%s returning %s", name, to)
	}
	// PostgreSQL writes a boolean as its own output function does.
	text := "list_extract(list_transform([" + only + "], lambda item: CASE WHEN item IN ('true', 'false') THEN item[1]" +
		" WHEN item[1] NOT IN ('[', '{') THEN pg_json_path_text(item, []::VARCHAR[]) END), 1)"
	if isText {
		return Translation{text, to}, nil
	}
	value, err := Cast(Arg{Type: pgtypes.Of(pgtypes.Text)}, to, true, s)
	return Translation{expand(value.SQL, fmt.Sprintf("pg_valid_input(%s, %d)", text, to.OID)), value.Type}, err
}

// plainInput lists the types whose input depends on no setting or clock.
var plainInput = []pgtypes.OID{pgtypes.Bool, pgtypes.Int2, pgtypes.Int4, pgtypes.Int8, pgtypes.Float4, pgtypes.Float8, pgtypes.Numeric, pgtypes.UUID}
