package dialect

import (
	"strconv"
	"strings"

	"splitql-proxy/internal/collate"
	"splitql-proxy/internal/regex"
)

func init() {
	split := regexpCall("split", "$1, $2, $3", "$1", "$2", "''")
	register(family{
		name: "Patterns",
		computed: map[string]func(Call) (Translation, error){
			"~ ~*(text|bpchar|name, text)":   regexpOperator,
			"!~ !~*(text|bpchar|name, text)": negation(regexpOperator),

			"regexp_like(...)":            regexpCall("like", "$1, $2, $3", "$1", "$2", "''"),
			"regexp_match(...)":           regexpCall("match", "$1, $2, $3", "$1", "$2", "''"),
			"regexp_split_to_array(...)":  split,
			"regexp_count(...)":           regexpCall("count", "$1, $2, $4, $3", "$1", "$2", "1", "''"),
			"regexp_instr(...)":           regexpCall("instr", "$1, $2, $6, $3, $4, $7, $5", "$1", "$2", "1", "1", "0", "''", "0"),
			"regexp_substr(...)":          regexpCall("substr", "$1, $2, $5, $3, $4, $6", "$1", "$2", "1", "1", "''", "0"),
			"substring(text, text)":       regexpCall("substring", "$1, $2, ''"),
			"substring(text, text, text)": regexpCall("substring", "$1, pg_similar($2, $3), ''"),

			"regexp_replace(text, text, text)":            regexpCall("replace", "$1, $2, '', $3"),
			"regexp_replace(text, text, text, text)":      regexpCall("replace", "$1, $2, $4, $3"),
			"regexp_replace(text, text, text, int4, ...)": regexpCall("replace_at", "$1, $2, $6, $4, $5, $3", "$1", "$2", "$3", "$4", "1", "''"),
		},
		sets: map[string]func(Call) (SetTranslation, error){
			"regexp_matches(...)":        setFrom(regexpCall("matches", "$1, $2, $3", "$1", "$2", "''")),
			"regexp_split_to_table(...)": setFrom(split),
		},
	})
}

// regexpCall calls a regexpFunction. defaults has an expression for each of PostgreSQL's parameters.
func regexpCall(name, arguments string, defaults ...string) func(Call) (Translation, error) {
	return func(c Call) (Translation, error) {
		args := append(placeholders(len(c.Args)), defaults[min(len(c.Args), len(defaults)):]...)
		return c.yields("pg_regexp_" + name + "(" + expand(arguments, args...) + ", " + strconv.FormatBool(c.collation() == collate.C) + ")")
	}
}

func regexpOperator(c Call) (Translation, error) {
	if strings.HasSuffix(c.Name, "*") {
		return regexpCall("like", "$1, $2, 'i'")(c)
	}
	if pattern, ok := c.Args[1].constant(); ok {
		if re, err := regex.Compile(pattern.Text(), regex.Options{}); err == nil && !re.IgnoreCase {
			if text, atStart, atEnd, ok := re.Literal(); ok {
				return c.yields(literalMatch(text, atStart, atEnd))
			}
		}
	}
	return regexpCall("like", "$1, $2, ''")(c)
}
