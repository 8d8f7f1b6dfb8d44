// Package regex matches PostgreSQL's patterns: regular expressions, SIMILAR TO and LIKE.
//
// PostgreSQL prefers the longest or shortest match as a whole, and then shares it out among the
// groups by the same rule. No Perl-style or RE2 engine does that: on "abcd", (a|ab)(c|bcd)(d*)
// captures ab, c and d. So an automaton finds the whole match (automaton.go), and a walk down the
// tree divides it and checks back-references (divide.go).
package regex

import (
	"strings"
	"unicode/utf8"

	"splitql-proxy/internal/interrupt"
	"splitql-proxy/internal/pgerr"
)

// Options are a pattern's flags.
type Options struct {
	IgnoreCase bool
	// Global asks for every match. It is for the caller to obey.
	Global bool
	// ASCII limits classes and case to ASCII, as the collation "C" does.
	ASCII bool

	newlineStops, newlineAnchors bool
	expanded, literal, posix     bool
}

// ParseFlags reads the flags argument of the regexp functions.
func ParseFlags(flags string) (Options, error) {
	var o Options
	for _, flag := range flags {
		if flag == 'g' {
			o.Global = true
		} else if !o.set(flag) {
			return o, pgerr.New(pgerr.InvalidParameterValue, "invalid regular expression option: \"%c\"", flag)
		}
	}
	return o, nil
}

func (o *Options) set(flag rune) bool {
	switch flag {
	case 'i', 'c':
		o.IgnoreCase = flag == 'i'
	case 'm', 'n', 'p', 'w', 's':
		o.newlineStops = flag != 'w' && flag != 's'
		o.newlineAnchors = flag != 'p' && flag != 's'
	case 'x', 't':
		o.expanded = flag == 'x'
	case 'q':
		o.literal = true
	case 'b', 'e':
		o.posix = true
	default:
		return false
	}
	return true
}

// A search may take baseSteps, and stepsPerByte for each byte of its text: about a second's work
// beyond reading the text a few times.
const (
	baseSteps    = 200_000_000
	stepsPerByte = 50
)

// Regex is a compiled pattern. It learns as it runs, so only one goroutine may use it at a time.
type Regex struct {
	Options
	// Stop, if set, ends a search early.
	Stop *interrupt.Flag

	root   *node
	groups []*node // by number; 0 is unused
	size   int     // instructions in all programs
	cached int     // bytes held by all automata

	automata []*automaton
	text     string
	steps    int
	spans    []int // the start and end of each group, or -1
	behind   map[*node][]bool
}

// Compile parses an advanced regular expression.
func Compile(pattern string, o Options) (re *Regex, err error) {
	defer catch(&err)
	re = &Regex{Options: o, groups: []*node{nil}, behind: map[*node][]bool{}}
	re.root = (&parser{Regex: re, rest: pattern}).pattern()
	re.spans = make([]int, 2*len(re.groups))
	re.searcher(re.root)
	return re, nil
}

// failure unwinds the recursion of parsing or matching.
type failure struct{ err error }

func catch(err *error) {
	if r := recover(); r != nil {
		f, ok := r.(failure)
		if !ok {
			panic(r)
		}
		*err = f.err
	}
}

func invalid(reason string) failure {
	return failure{pgerr.New(pgerr.InvalidRegularExpression, "invalid regular expression: %s", reason)}
}

func (re *Regex) spend(steps int) {
	if re.steps -= steps; re.steps < 0 {
		panic(failure{pgerr.New(pgerr.ProgramLimitExceeded, "regular expression takes too long to match")})
	}
	if re.Stop.Raised() {
		panic(failure{interrupt.ErrStopped})
	}
}

func (re *Regex) begin(text string) {
	re.text, re.steps = text, baseSteps+stepsPerByte*len(text)
	if len(re.behind) > 0 {
		clear(re.behind)
	}
}

// Groups is the number of capturing groups.
func (re *Regex) Groups() int { return len(re.groups) - 1 }

// Matches reports whether the pattern occurs in text.
func (re *Regex) Matches(text string) (found bool, err error) {
	defer catch(&err)
	re.begin(text)
	if re.root.has(backReferences) {
		return re.find(0, false), nil
	}
	return re.searcher(re.root).end(0, 0, len(text), true) >= 0, nil
}

// Each calls visit for each match from a byte offset on, until it returns false.
// Span and Group describe the match during the call; they know of groups only if asked to.
func (re *Regex) Each(text string, from int, groups bool, visit func() bool) (err error) {
	defer catch(&err)
	re.begin(text)
	for from <= len(text) && re.find(from, groups) && visit() {
		if from = re.spans[1]; from == re.spans[0] {
			from = re.after(from)
		}
	}
	return nil
}

// Span returns a group's byte offsets, which are -1 if it took no part. Group 0 is the whole match.
func (re *Regex) Span(group int) (from, to int) {
	if group >= len(re.groups) {
		return -1, -1
	}
	return re.spans[2*group], re.spans[2*group+1]
}

// Group returns what a group captured.
func (re *Regex) Group(group int) (string, bool) {
	from, to := re.Span(group)
	if from < 0 {
		return "", false
	}
	return re.text[from:to], true
}

// after returns the offset of the next character.
func (re *Regex) after(at int) int {
	for at++; at < len(re.text) && !utf8.RuneStart(re.text[at]); {
		at++
	}
	return at
}

func (re *Regex) find(from int, groups bool) bool {
	for from <= len(re.text) {
		// No match can be first that starts after the earliest end of any.
		last := re.searcher(re.root).end(from, from, len(re.text), true)
		if last < 0 {
			return false
		}
		for ; from <= last; from = re.after(from) {
			for to := range re.ends(re.root, from, len(re.text)) {
				for i := range re.spans {
					re.spans[i] = -1
				}
				re.spans[0], re.spans[1] = from, to
				if !groups && !re.root.has(backReferences) || re.divide(re.root, from, to) {
					return true
				}
			}
		}
		if from == len(re.text) {
			// Once back-references have failed, PostgreSQL does not search again at the very end.
			break
		}
	}
	return false
}

// AppendExpanded appends a replacement, in which \1 to \9 and \& stand for parts of the match.
func (re *Regex) AppendExpanded(dst []byte, replacement string) []byte {
	for {
		before, rest, _ := strings.Cut(replacement, `\`)
		if rest == "" {
			return append(dst, replacement...)
		}
		dst, replacement = append(dst, before...), rest[1:]
		if group := strings.IndexByte("&123456789", rest[0]); group >= 0 {
			text, _ := re.Group(group)
			dst = append(dst, text...)
			continue
		}
		if dst = append(dst, '\\'); rest[0] != '\\' {
			replacement = rest
		}
	}
}

// Literal returns the text that a pattern stands for, if it is only that and perhaps anchors at its ends.
func (re *Regex) Literal() (text string, atStart, atEnd, ok bool) {
	if re.root.kind != sequence {
		return "", false, false, false
	}
	var literal []rune
	for i, n := range re.root.children {
		switch {
		case n.kind == textStart && i == 0:
			atStart = true
		case n.kind == textEnd && i == len(re.root.children)-1:
			atEnd = true
		case n.kind == character && len(n.set) == 1 && n.set[0].lo == n.set[0].hi && n.set[0].lo > 0 && utf8.ValidRune(n.set[0].lo):
			literal = append(literal, n.set[0].lo)
		default:
			return "", false, false, false
		}
	}
	return string(literal), atStart, atEnd, true
}
