package conformance

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"splitql-proxy/e2e/harness"
)

// documentPieces run together into hosts, paths, numbers, compounds and markup, and into near misses of each.
var documentPieces = []string{
	"a", "cat", "the", "Running", "com", "e", "é", "Ж", "e\u0301", "1", "23", " ", " ", " ", "-", "-", ".", ".", "..", "/", "@", "_", ":", "://", "+",
	"~", "&", ";", "#", "<", ">", "<b", "</b>", "<script>", "</script>", "<!--", "-->", `"`, "=", "?", "or", "(", "!",
}

func (g regexGenerator) document(pieces []string, most int) (text string) {
	for range g.IntN(most) {
		text += g.oneOf(pieces...)
	}
	return text
}

func (g regexGenerator) searchQuery(depth int) string {
	if depth == 0 || g.IntN(4) == 0 {
		return g.oneOf("", "", "", "!") + g.oneOf("cat", "dog", "the", "bird", "ca:*", "dog:A", "cat-dog")
	}
	return g.oneOf("(", "(", "!(") + g.searchQuery(depth-1) + g.oneOf("&", "|", "<->", "<2>") + g.searchQuery(depth-1) + ")"
}

// compareOverRows compares a select list over 500 generated rows of the columns a, b and c.
func compareOverRows(t *testing.T, c comparison, selected string, row func() (a, b, c string)) {
	for range *generatorScale {
		rows := make([]string, 500)
		for i := range rows {
			a, b, c := row()
			rows[i] = fmt.Sprintf("('%s', '%s', '%s')", a, b, c)
		}
		got, want := c.ask(t, harness.Text, "SELECT *, "+selected+" FROM (VALUES "+strings.Join(rows, ", ")+") v(a, b, c)")
		if diff := harness.Diff(got, want, false); diff != "" || want.SQLState() != "" {
			t.Fatal(diff, want.SQLState())
		}
	}
}

func TestGeneratedTextSearch(t *testing.T) {
	c, g := newComparison(t), regexGenerator{rand.New(rand.NewPCG(*generatorSeed, 2))}
	t.Run("tokens", func(t *testing.T) {
		compareOverRows(t, c, "to_tsvector(a), ts_headline(a, 'cat'), websearch_to_tsquery(b), word_similarity(c, a)::text", func() (a, b, c string) {
			return g.document(documentPieces, 16), g.document(documentPieces, 12), g.document(documentPieces, 4)
		})
	})
	t.Run("queries", func(t *testing.T) {
		const v, q = "(setweight(to_tsvector(left(a, 20)), 'A') || to_tsvector(substr(a, 21)))", "to_tsquery(b)"
		selected := strings.NewReplacer("$v", v, "$q", q).Replace("$q, $v @@ $q, ts_rank($v, $q, 1)::text, ts_rank_cd($v, $q, 4)::text, ts_headline(a, $q, c)")
		compareOverRows(t, c, selected, func() (a, b, c string) {
			words := []string{"cat ", "dog ", "the ", "bird, ", "castle ", "horse ", "horse ", "12 ", "cat-dog ", "<p>"}
			least := 1 + g.IntN(5)
			return g.document(words, 30), g.searchQuery(3), fmt.Sprintf("MinWords=%d, MaxWords=%d, MaxFragments=%d", least, least+1+g.IntN(6), g.IntN(3))
		})
	})
}

func TestSearchSettings(t *testing.T) {
	c := newComparison(t)
	for _, setting := range []string{"pg_trgm.similarity_threshold = 0.3", "pg_trgm.similarity_threshold = 0.7", "default_text_search_config = simple"} {
		c.proxy.Must(t, "SET "+setting)
		c.postgres.Must(t, "SET "+setting)
		c.check(t, harness.Text, "UTC", "SELECT to_tsvector('The ' || name), name % 'kettles' FROM products")
	}
}
