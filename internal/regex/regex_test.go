package regex

import (
	"strings"
	"testing"

	"splitql-proxy/internal/pgerr"
)

// marked puts each match and its first groups in brackets, or returns a SQLSTATE.
func marked(text, pattern, flags string) string {
	options, _ := ParseFlags(flags)
	re, err := Compile(pattern, options)
	var out []byte
	copied := 0
	if err == nil {
		err = re.Each(text, 0, true, func() bool {
			from, to := re.Span(0)
			out, copied = re.AppendExpanded(append(out, text[copied:from]...), `<\&:\1,\2,\3>`), to
			return true
		})
	}
	if err != nil {
		return pgerr.From(err).Code
	}
	return string(out) + text[copied:]
}

func TestMatches(t *testing.T) {
	for _, c := range []struct{ text, pattern, flags, want string }{
		{"shipped", "ship|shipped", "", "<shipped:,,>"},
		{"abcd", "(a|ab)(c|bcd)(d*)", "", "<abcd:ab,c,d>"},
		{"XY1234Z", "Y*?([0-9]{1,3})", "", "X<Y1:1,,><2:2,,><3:3,,><4:4,,>Z"},
		{"abab", "(a|b)*", "", "<abab:b,,><:,,>"},
		{"ça été", `\m\w`, "", "<ç:,,>a <é:,,>té"},
		{"aAbc", `(.)\1`, "i", "<aA:a,,>bc"},
		{"a@b.c", `(?<=@)[^.]+(?=\.)`, "", "a@<b:,,>.c"},
		{"a\nb", "^.$", "n", "<a:,,>\n<b:,,>"},
		{"a.b", "***=.", "", "a<.:,,>b"},
		{"ab", "a b # comment", "x", "<ab:,,>"},
		{"", "a**", "", "2201B"},
		{"", "[b-a]", "", "2201B"},
		{"", `\1`, "", "2201B"},
		{"", "(((a{255}){255}){255}){255}", "", "2201B"},
		{"", strings.Repeat("(", 5000), "", "2201B"},
		{strings.Repeat("a", 2000) + "baaa", `^(a+)(a+)(a+)b\1\2\3|b(a)\4`, "", "54000"},
	} {
		if got := marked(c.text, c.pattern, c.flags); got != c.want {
			t.Errorf("%.40q on %.40q = %q; want %q", c.pattern, c.text, got, c.want)
		}
	}
}

func TestAutomatonOutgrowsItsCache(t *testing.T) {
	var text []byte
	for n := range 1 << 12 {
		for bit := range 14 {
			text = append(text, "ab"[n*7919>>bit&1])
		}
	}
	re, err := Compile("a[ab]{14}c", Options{})
	if err != nil {
		t.Fatal(err)
	}
	for suffix, want := range map[string]bool{"abbbbbbbbbbbbbbc": true, "bbbbbbbbbbbbbbbc": false} {
		if got, err := re.Matches(string(text) + suffix); got != want || err != nil {
			t.Errorf("ending in %s: %v, %v", suffix, got, err)
		}
	}
}

func TestLike(t *testing.T) {
	for pattern, want := range map[string]bool{`h_llo 5\%`: true, `%l%\%`: true, `%`: true, `h__llo%`: false, `%5`: false, ``: false, `x\`: false} {
		if got, err := Like("héllo 5%", pattern, false, nil); got != want || err != nil {
			t.Errorf("LIKE %q = %v, %v", pattern, got, err)
		}
	}
}
