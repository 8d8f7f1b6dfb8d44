package regex

import (
	"strings"
	"unicode/utf8"

	"splitql-proxy/internal/interrupt"
	"splitql-proxy/internal/pgerr"
)

// Like matches a LIKE pattern whose escape is a backslash. With bytes set, _ takes a byte, not a character.
func Like(text, pattern string, bytes bool, stop *interrupt.Flag) (bool, error) {
	width := func(at int) int {
		if bytes {
			return 1
		}
		_, size := utf8.DecodeRuneInString(text[at:])
		return size
	}
	// On a mismatch only the latest % need take more.
	t, p, retryText, retryPattern := 0, 0, 0, -1
	for t < len(text) {
		switch {
		case p == len(pattern):
		case pattern[p] == '%':
			p++
			retryText, retryPattern = t, p
			continue
		case pattern[p] == '_':
			t, p = t+width(t), p+1
			continue
		case pattern[p:] == `\`:
			return false, pgerr.New(pgerr.InvalidEscapeSequence, "LIKE pattern must not end with escape character")
		default:
			if pattern[p] == '\\' {
				p++
			}
			if pattern[p] == text[t] {
				t, p = t+1, p+1
				continue
			}
		}
		if retryPattern < 0 {
			return false, nil
		}
		if stop.Raised() {
			return false, interrupt.ErrStopped
		}
		retryText += width(retryText)
		t, p = retryText, retryPattern
	}
	return strings.TrimLeft(pattern[p:], "%") == "", nil
}

func checkEscape(length int) error {
	if length > 1 {
		return pgerr.New(pgerr.InvalidEscapeSequence, "invalid escape string").WithHint("Escape string must be empty or one character.")
	}
	return nil
}

// LikeEscape rewrites a LIKE pattern so that its escape is a backslash.
func LikeEscape(pattern, escape string) (string, error) {
	if err := checkEscape(utf8.RuneCountInString(escape)); err != nil || escape == `\` {
		return pattern, err
	}
	var out []byte
	for escaped := false; pattern != ""; {
		if escape != "" && !escaped && strings.HasPrefix(pattern, escape) {
			out, pattern, escaped = append(out, '\\'), pattern[len(escape):], true
			continue
		}
		if pattern[0] == '\\' && !escaped {
			out = append(out, '\\')
		}
		out, pattern, escaped = append(out, pattern[0]), pattern[1:], false
	}
	return string(out), nil
}

// Similar turns a SIMILAR TO pattern into a regular expression. What lies between two escaped
// double quotes becomes its only group.
func Similar(pattern, escape string) (string, error) {
	if err := checkEscape(utf8.RuneCountInString(escape)); err != nil {
		return "", err
	}
	out := []byte("^(?:")
	separators := []string{"){1,1}?(", "){1,1}(?:"}
	var class bracketState
	escaped := false
	for _, r := range pattern {
		switch c := string(r); {
		case escaped && r == '"' && class.depth == 0:
			if len(separators) == 0 {
				return "", pgerr.New(pgerr.InvalidUseOfEscapeCharacter, "SQL regular expression may not contain more than two escape-double-quote separators")
			}
			out, separators, escaped = append(out, separators[0]...), separators[1:], false
		case escaped:
			out, escaped, class.members = append(out, `\`+c...), false, true
		case c == escape:
			escaped = true
		case class.depth > 0 || r == '[':
			class.read(r)
			out = append(out, strings.ReplaceAll(c, `\`, `\\`)...)
		case similarSyntax[r] != "":
			out = append(out, similarSyntax[r]...)
		default:
			out = append(out, c...)
		}
	}
	return string(out) + ")$", nil
}

var similarSyntax = map[rune]string{'%': ".*", '_': ".", '(': "(?:", '\\': `\\`, '.': `\.`, '^': `\^`, '$': `\$`}

// bracketState follows a bracket expression, in which ] is a member if it comes first.
type bracketState struct {
	depth            int
	negated, members bool
}

func (b *bracketState) read(r rune) {
	switch {
	case b.depth == 0:
		*b = bracketState{depth: 1}
		return
	case r == '^' && !b.negated && !b.members:
		b.negated = true
		return
	case r == '[':
		b.depth++
	case r == ']' && b.members:
		b.depth--
	}
	b.members = true
}
