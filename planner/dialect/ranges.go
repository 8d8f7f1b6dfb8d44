package dialect

import (
	"fmt"
	"strings"

	"splitql-proxy/internal/functions"
	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/pgtypes"
)

func init() {
	const (
		either = "(anyrange|anymultirange)"
		pair   = "(anyrange|anymultirange, anyrange|anymultirange)"
	)
	register(family{
		name: "Ranges",
		calls: map[string]string{
			"@>" + pair:  "pg_range_contains",
			"&&" + pair:  "pg_range_overlaps",
			"<<" + pair:  "pg_range_before",
			"&<" + pair:  "pg_range_ends_by",
			"&>" + pair:  "pg_range_starts_from",
			"-|-" + pair: "pg_range_adjacent",
			"*" + pair:   "pg_range_intersection",

			"lower_inc" + either: "pg_range_lower_inc",
			"upper_inc" + either: "pg_range_upper_inc",
			"lower_inf" + either: "pg_range_lower_inf",
			"upper_inf" + either: "pg_range_upper_inf",

			"@>(anyrange|anymultirange, anyelement)": "pg_range_holds",
			"+(anymultirange, anymultirange)":        "pg_range_union",
			"-(anymultirange, anymultirange)":        "pg_range_difference",
			"range_merge(anymultirange)":             "pg_range_hull",
		},
		templates: map[string]string{
			"<@" + pair:        "pg_range_contains($2, $1)",
			">>" + pair:        "pg_range_before($2, $1)",
			"isempty" + either: "octet_length($1) = 0",

			"<@(anyelement, anyrange|anymultirange)": "pg_range_holds($2, $1)",
			"+(anyrange, anyrange)":                  "CASE WHEN pg_range_contiguous(pg_range_union($1, $2), 'union') IS NOT NULL THEN pg_range_merge($1, $2) END",
			"-(anyrange, anyrange)":                  "pg_range_contiguous(pg_range_difference($1, $2), 'difference')",
			"range_merge(anyrange, anyrange)":        "pg_range_merge($1, $2)",
			"multirange(anyrange)":                   identity,
		},
		computed: map[string]func(Call) (Translation, error){
			"int4range int8range numrange daterange tsrange tstzrange(...)":                               buildRange,
			"int4multirange int8multirange nummultirange datemultirange tsmultirange tstzmultirange(...)": buildMultirange,
			"lower upper" + either: func(c Call) (Translation, error) {
				return c.yields(fmt.Sprintf("%s($1, %t)", functions.RangeBoundName(c.Result), c.Name == "upper"))
			},
		},
		sets: map[string]func(Call) (SetTranslation, error){"unnest(anymultirange)": setOfTemplate("pg_range_spans($1)")},
		aggregates: map[string]aggregateRule{
			"range_agg" + either:           foldValues("pg_range_union_of($1)"),
			"range_intersect_agg" + either: foldValues("pg_range_intersection_of($1)"),
		},
		casts: map[string]string{
			"int4range|int8range|numrange|daterange|tsrange|tstzrange -> " +
				"int4multirange|int8multirange|nummultirange|datemultirange|tsmultirange|tstzmultirange": identity,
		},
		sortKeys:  map[string]func(pgtypes.Type, Settings) (string, error){"numrange|nummultirange": fixedSortKey("pg_range_sort_key($1)")},
		groupKeys: map[string]func(pgtypes.Type) (string, error){"numrange|nummultirange": fixedGroupKey("pg_range_group_key($1)")},
	})
}

func buildRange(c Call) (Translation, error) {
	brackets := "'[)'"
	if len(c.Args) == 3 {
		brackets = "$3"
	}
	return c.yields(fmt.Sprintf("pg_range($1, $2, %s, %d)", brackets, pgtypes.RangeFamilyOf(c.Result.OID).Element))
}

func buildMultirange(c Call) (Translation, error) {
	members := "[" + strings.Join(placeholders(len(c.Args)), ", ") + "]::BLOB[]"
	if len(c.Args) == 1 && c.Args[0].Type.IsArray() {
		members = identity
	}
	return c.yields(expand("CASE WHEN list_count($1) < len($1) THEN "+
		raise(pgerr.NullValueNotAllowed, "multirange values cannot contain null members")+" ELSE pg_range_union_of($1) END", members))
}
