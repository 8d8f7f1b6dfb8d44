package textsearch

import (
	"strings"
	"testing"
)

// Work that grew with the square of these inputs would outlast the test's timeout.
func TestUnfinishedInputIsReadOnce(t *testing.T) {
	const repeats = 2_000_000
	for _, opening := range []string{"/.", "<!--"} {
		var last Token
		for last = range Tokens(strings.Repeat(opening, repeats) + " cat") {
		}
		if want := (Token{asciiWord, "cat"}); last != want {
			t.Errorf("after %q: got %v, want %v", opening, last, want)
		}
	}
	if _, err := ParseQuery(strings.Repeat("(", 10*repeats)); err == nil {
		t.Error("open parentheses were accepted")
	}
}
