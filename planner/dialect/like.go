package dialect

import (
	"strings"

	"splitql-proxy/internal/collate"
	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/internal/pgvalue"
	"splitql-proxy/internal/regex"
	"splitql-proxy/internal/vector"
)

func init() {
	register(family{
		name: "Patterns",
		templates: map[string]string{
			"similar_to_escape(text)":    `pg_similar($1, '\')`,
			"similar_escape(text, text)": `pg_similar($1, coalesce($2, '\'))`,
			"!~~(bytea, bytea)":          "NOT pg_like_bytes($1, $2)",
		},
		calls: map[string]string{
			"like_escape(text, text)":       "pg_like_escape",
			"similar_to_escape(text, text)": "pg_similar",
			"~~(bytea, bytea)":              "pg_like_bytes",
			"like_escape(bytea, bytea)":     "pg_like_escape_bytes",
		},
		computed: map[string]func(Call) (Translation, error){
			"~~ ~~*(text|bpchar|name, text)":   likeMatch,
			"!~~ !~~*(text|bpchar|name, text)": negation(likeMatch),
		},
		folds: map[string]func(Call) (pgvalue.Value, bool, error){
			"like_escape(text, text)":      foldPattern(regex.LikeEscape),
			"similar_to_escape(text, ...)": foldPattern(regex.Similar),
		},
	})
}

func negation(translate func(Call) (Translation, error)) func(Call) (Translation, error) {
	return func(c Call) (Translation, error) {
		t, err := translate(c)
		return Translation{"NOT (" + t.SQL + ")", t.Type}, err
	}
}

// foldPattern keeps a pattern constant through its ESCAPE clause.
func foldPattern(rewrite func(pattern, escape string) (string, error)) func(Call) (pgvalue.Value, bool, error) {
	return func(c Call) (pgvalue.Value, bool, error) {
		texts := []string{"", `\`}
		for i, arg := range c.Args {
			value, ok := arg.constant()
			if !ok {
				return pgvalue.Value{}, false, nil
			}
			texts[i] = value.Text()
		}
		pattern, err := rewrite(texts[0], texts[1])
		return pgvalue.OfText(pgtypes.Text, pattern), err == nil, err
	}
}

func likeMatch(c Call) (Translation, error) {
	lower, ignoreCase := identity, strings.HasSuffix(c.Name, "*")
	if ignoreCase {
		lower = lowerTemplate(c.collation())
	}
	weights := collate.WeightsOf(c.Args[0].Type.Collation)
	if weights != nil {
		lower = expand("pg_weight_fold($1, "+vector.Quote(c.Args[0].Type.Collation)+")", lower)
	}
	if value, ok := c.Args[1].constant(); ok {
		pattern := value.Text()
		if ignoreCase {
			pattern = string(collate.Lower(c.collation())(nil, pattern))
		}
		if weights != nil {
			pattern = string(weights.Fold(nil, pattern))
		}
		if sql, ok := nativeLike(pattern); ok {
			return c.yields(expand(sql, lower))
		}
	}
	return c.yields(expand("pg_like($1, $2)", lower, expand(lower, "$2")))
}

// maxBacktracked is the longest pattern with a _ that DuckDB matches.
const maxBacktracked = 256

// nativeLike spells a pattern without an escape, which DuckDB needs to optimise it.
func nativeLike(pattern string) (string, bool) {
	var plain []byte
	var wildcards []int
	for i := 0; i < len(pattern); i++ {
		switch pattern[i] {
		case '%', '_':
			wildcards = append(wildcards, len(plain))
		case '\\':
			if i++; i == len(pattern) {
				return "", false
			}
		}
		plain = append(plain, pattern[i])
	}
	text := string(plain)
	if strings.Count(text, "%")+strings.Count(text, "_") == len(wildcards) {
		// With a _ in the pattern DuckDB backtracks at every %, which is exponential in their number.
		// It cannot be stopped within a value, so it gets no long one either.
		return "$1 LIKE " + vector.Quote(text), !strings.Contains(text, "_") || strings.Count(text, "%") <= 2 && len(text) <= maxBacktracked
	}
	atStart, atEnd := true, true
	if len(wildcards) > 0 && wildcards[len(wildcards)-1] == len(text)-1 && text[len(text)-1] == '%' {
		text, wildcards, atEnd = text[:len(text)-1], wildcards[:len(wildcards)-1], false
	}
	if len(wildcards) > 0 && wildcards[0] == 0 && text[0] == '%' {
		text, wildcards, atStart = text[1:], wildcards[1:], false
	}
	return literalMatch(text, atStart, atEnd), len(wildcards) == 0
}

func literalMatch(text string, atStart, atEnd bool) string {
	switch {
	case atStart && atEnd:
		return "$1 = " + vector.Quote(text)
	case atStart:
		return "prefix($1, " + vector.Quote(text) + ")"
	case atEnd:
		return "suffix($1, " + vector.Quote(text) + ")"
	}
	return "contains($1, " + vector.Quote(text) + ")"
}
