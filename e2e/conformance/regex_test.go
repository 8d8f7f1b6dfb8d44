package conformance

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"splitql-proxy/e2e/harness"
)

type regexGenerator struct{ *rand.Rand }

func (g regexGenerator) oneOf(choices ...string) string { return choices[g.IntN(len(choices))] }

func (g regexGenerator) pattern(depth int) (pattern string) {
	for range 1 + g.IntN(3) {
		switch kind := g.IntN(12); {
		case kind < 6 || depth == 0:
			pattern += g.oneOf("a", "b", "a", "b", ".", "[ab]", "É", `\w`, " ", "[^a]")
		case kind < 8:
			pattern += "(" + g.pattern(depth-1) + ")"
		case kind < 10:
			pattern += g.oneOf("(", "(?:") + g.pattern(depth-1) + "|" + g.pattern(depth-1) + ")"
		default:
			pattern += g.oneOf("^", "$", `\y`, `\Y`, `\m`, `\M`, "(?=a)", "(?!b)", "(?<=a)", "(?<!ab*)", "|")
			continue
		}
		pattern += g.oneOf("", "", "", "", "*", "+", "?", "*?", "+?", "??", "{2}", "{1,2}", "{0,2}?", "{1,1}?")
	}
	return pattern
}

func TestRegexesShareOutMatchesAsPostgresDoes(t *testing.T) {
	c, g := newComparison(t), regexGenerator{rand.New(rand.NewPCG(1, 1))}
	for range 10 {
		rows := make([]string, 200)
		for i := range rows {
			text := ""
			for range g.IntN(8) {
				text += g.oneOf("a", "b", "a", "b", "é", " ", "\n", "-")
			}
			rows[i] = fmt.Sprintf("('%s', '%s', '%s')", text, g.pattern(2), g.oneOf("g", "gi", "gn"))
		}
		got, want := c.ask(t, harness.Text, `SELECT *, regexp_replace(s, p, '<\&:\1,\2,\3>', f) FROM (VALUES `+strings.Join(rows, ", ")+") v(s, p, f)")
		if diff := harness.Diff(got, want, false); diff != "" || want.SQLState() != "" {
			t.Fatal(diff, want.SQLState())
		}
	}
}
