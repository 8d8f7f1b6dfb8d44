package dialect

import (
	"cmp"
	"fmt"
	"strconv"

	"splitql-proxy/internal/pgerr"
)

// What is built in of the extensions pg_trgm, fuzzystrmatch, unaccent, pgcrypto and tablefunc.

func init() {
	const (
		whole      = "pg_similarity($1, $2)"
		word       = "pg_word_similarity($1, $2, false)"
		strictWord = "pg_word_similarity($1, $2, true)"
	)
	swapped := func(template string) string { return expand(template, "$2", "$1") }
	distance := func(similarity string) string { return "1::FLOAT - " + similarity }
	wordThreshold := func(s SearchSettings) string { return cmp.Or(s.WordSimilarity, "0.6") }
	strictThreshold := func(s SearchSettings) string { return cmp.Or(s.StrictWordSimilarity, "0.5") }
	register(family{
		name: "Extensions",
		calls: map[string]string{
			"unaccent(text)":                            "pg_unaccent",
			"show_trgm(text)":                           "pg_trigrams",
			"digest(bytea, *)":                          "pg_digest",
			"hmac(bytea, *, *)":                         "pg_hmac",
			"levenshtein(text, text, int4, int4, int4)": "pg_levenshtein",
		},
		templates: map[string]string{
			"levenshtein(text, text)": "pg_levenshtein($1, $2, 1, 1, 1)",
			"digest(text, *)":         "pg_digest(encode($1), $2)",
			"hmac(text, *, *)":        "pg_hmac(encode($1), encode($2), $3)",

			"similarity(text, text)":             whole,
			"word_similarity(text, text)":        word,
			"strict_word_similarity(text, text)": strictWord,
			"<->(text, text)":                    distance(whole),
			"<<->(text, text)":                   distance(word),
			"<->>(text, text)":                   distance(swapped(word)),
			"<<<->(text, text)":                  distance(strictWord),
			"<->>>(text, text)":                  distance(swapped(strictWord)),
		},
		computed: map[string]func(Call) (Translation, error){
			"%(text, text)":   similarEnough(whole, func(s SearchSettings) string { return cmp.Or(s.Similarity, "0.3") }),
			"<%(text, text)":  similarEnough(word, wordThreshold),
			"%>(text, text)":  similarEnough(swapped(word), wordThreshold),
			"<<%(text, text)": similarEnough(strictWord, strictThreshold),
			"%>>(text, text)": similarEnough(swapped(strictWord), strictThreshold),
		},
	})
}

// similarEnough compares a similarity with a setting.
func similarEnough(similarity string, setting func(SearchSettings) string) func(Call) (Translation, error) {
	return func(c Call) (Translation, error) {
		text := setting(c.Settings.Search)
		threshold, err := strconv.ParseFloat(text, 64)
		if inRange := threshold >= 0 && threshold <= 1; err != nil || !inRange {
			return Translation{}, pgerr.New(pgerr.InvalidParameterValue, `the threshold of pg_trgm must be between 0 and 1, not "%s"`, text)
		}
		return c.yields(fmt.Sprintf("%s::DOUBLE >= '%g'::DOUBLE", similarity, threshold))
	}
}

// Crosstab is the template that pivots the rows $1, each a list of texts, into such rows of a width. $2 has those of the categories.
func Crosstab(byCategory bool, width int) string {
	if byCategory {
		return fmt.Sprintf("pg_crosstab($1, %d, $2)", width)
	}
	return fmt.Sprintf("pg_crosstab($1, %d)", width)
}
