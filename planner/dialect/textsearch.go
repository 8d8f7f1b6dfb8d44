package dialect

import (
	"cmp"
	"fmt"
	"slices"

	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/internal/pgvalue"
)

func init() {
	register(family{
		name: "Text search",
		calls: map[string]string{
			"@@ @@@(tsvector, tsquery)":   "pg_ts_match",
			"||(tsvector, tsvector)":      "pg_tsvector_concat",
			"strip(tsvector)":             "pg_tsvector_strip",
			"length(tsvector)":            "pg_tsvector_length",
			"setweight(...)":              "pg_tsvector_weigh",
			"ts_filter(...)":              "pg_tsvector_filter",
			"ts_delete(tsvector, text[])": "pg_tsvector_delete",
			"array_to_tsvector(text[])":   "pg_tsvector_of",
			"@>(tsquery, tsquery)":        "pg_tsquery_mentions",
			"numnode(tsquery)":            "pg_tsquery_length",
			"querytree(tsquery)":          "pg_tsquery_tree",
		},
		templates: map[string]string{
			"@@ @@@(tsquery, tsvector)":              "pg_ts_match($2, $1)",
			"ts_delete(tsvector, text)":              "CASE WHEN $2 IS NOT NULL THEN pg_tsvector_delete($1, [$2]) END",
			"tsvector_to_array(tsvector)":            "list_transform(pg_tsvector_rows($1), lambda item: struct_extract(item, 'f1'))",
			"<@(tsquery, tsquery)":                   "pg_tsquery_mentions($2, $1)",
			"&&(tsquery, tsquery)":                   "pg_tsquery_combine($1, '&&', 0, $2)",
			"||(tsquery, tsquery)":                   "pg_tsquery_combine($1, '||', 0, $2)",
			"<->(tsquery, tsquery)":                  "pg_tsquery_combine($1, '<->', 1, $2)",
			"tsquery_phrase(tsquery, tsquery, int4)": "pg_tsquery_combine($1, '<->', $3, $2)",
			"!!(tsquery)":                            "pg_tsquery_combine(''::BLOB, '!!', 0, $1)",
			"ts_lexize(regdictionary, text)":         "pg_ts_lexize($2, $1)",
		},
		computed: map[string]func(Call) (Translation, error){
			"to_tsquery plainto_tsquery phraseto_tsquery websearch_to_tsquery(...)": configured(func(c Call) string { return "pg_" + c.Name + "($2, $1)" }),

			"to_tsvector json_to_tsvector jsonb_to_tsvector(...)": configured(vectorTemplate),
			"ts_headline(...)":        configured(headlineTemplate),
			"get_current_ts_config()": configured(func(Call) string { return identity }),
			"@@(text, tsquery)":       configured(func(Call) string { return "pg_ts_match(pg_to_tsvector($2, $1), $3)" }),
			"@@(text, text)":          configured(func(Call) string { return "pg_ts_match(pg_to_tsvector($2, $1), pg_plainto_tsquery($3, $1))" }),
			"ts_rank ts_rank_cd(...)": translateRank,
		},
		sets: map[string]func(Call) (SetTranslation, error){"unnest(tsvector)": setOfTemplate("pg_tsvector_rows($1)")},
		sortKeys: map[string]func(pgtypes.Type, Settings) (string, error){
			"tsvector": fixedSortKey("pg_tsvector_sort_key($1)"),
			"tsquery":  fixedSortKey("pg_tsquery_sort_key($1)"),
		},
		groupKeys: map[string]func(pgtypes.Type) (string, error){"tsquery": fixedGroupKey("pg_tsquery_group_key($1)")},
	})
}

// configured is for a function whose first argument is a regconfig, which the session supplies if the call
// leaves it out. The template always has it as $1, and is made for the other arguments.
func configured(template func(Call) string) func(Call) (Translation, error) {
	return func(c Call) (Translation, error) {
		args := placeholders(len(c.Args))
		if len(c.Args) > 0 && c.Args[0].Type.OID == pgtypes.Regconfig {
			c.Args = c.Args[1:]
			return c.yields(template(c))
		}
		configuration, err := pgvalue.Parse(pgtypes.Of(pgtypes.Regconfig), cmp.Or(c.Settings.Search.Configuration, "english"), pgvalue.Style{}, nil)
		if err != nil {
			return Translation{}, err
		}
		return c.yields(expand(template(c), slices.Insert(args, 0, configuration.SQL())...))
	}
}

func vectorTemplate(c Call) string {
	switch {
	case c.Args[0].Type.OID == pgtypes.Text:
		return "pg_to_tsvector($2, $1)"
	case len(c.Args) == 1:
		return `pg_json_to_tsvector($2, '"string"', $1)`
	}
	return "pg_json_to_tsvector($2, $3, $1)"
}

func headlineTemplate(c Call) string {
	name, options := "pg_json_ts_headline", "''"
	if c.Result.OID == pgtypes.Text {
		name = "pg_ts_headline"
	}
	if len(c.Args) == 3 {
		options = "$4"
	}
	return c.finishJSON(name + "($2, $3, " + options + ", $1)")
}

// translateRank fills in the optional weights, where a negative one means the usual, and the normalisation.
func translateRank(c Call) (Translation, error) {
	args := append(placeholders(len(c.Args)), "0")
	if !c.Args[0].Type.IsArray() {
		args = slices.Insert(args, 0, "[-1, -1, -1, -1]::FLOAT[]")
	}
	return c.yields(fmt.Sprintf("pg_%s(%s, %s, %s, %s)", c.Name, args[1], args[2], args[0], args[3]))
}
