package regex

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"splitql-proxy/internal/pgerr"
)

const badEscape = `invalid escape \ sequence`

var (
	constraintEscapes = map[string]kind{"A": textStart, "Z": textEnd, "m": wordStart, "M": wordEnd, "y": wordEdge, "Y": wordEdge}
	classEscapes      = map[string]string{"d": "digit", "s": "space", "w": "word", "D": "digit", "S": "space", "W": "word"}
	characterEscapes  = map[rune]rune{'a': '\a', 'b': '\b', 'B': '\\', 'e': 0x1b, 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t', 'v': '\v'}
)

// escape reads what follows a backslash outside brackets.
func (p *parser) escape() *node {
	if p.rest == "" {
		panic(invalid(badEscape))
	}
	if k, ok := constraintEscapes[p.rest[:1]]; ok {
		return &node{kind: k, negated: p.next() == 'Y'}
	}
	if set, ok := p.classEscape(); ok {
		return &node{set: set}
	}
	if number, ok := p.groupNumber(); ok {
		if p.looking || number >= len(p.groups) || p.groups[number] == nil {
			panic(invalid("invalid backreference number"))
		}
		return &node{kind: backReference, number: number, min: 1, max: 1, traits: backReferences}
	}
	return p.single(p.characterEscape())
}

func (p *parser) classEscape() (charSet, bool) {
	name, ok := classEscapes[p.rest[:min(1, len(p.rest))]]
	if !ok {
		return nil, false
	}
	set := namedClass(name, p.ASCII)
	if unicode.IsUpper(p.next()) {
		set = set.complement()
	}
	return set, true
}

// groupNumber reads a back-reference: one digit, or several that name a group. Others are octal.
func (p *parser) groupNumber() (int, bool) {
	after := strings.TrimLeft(p.rest, "0123456789")
	number, err := strconv.Atoi(p.rest[:len(p.rest)-len(after)])
	if err != nil || p.rest[0] == '0' || number > 9 && number >= len(p.groups) {
		return 0, false
	}
	p.rest = after
	return number, true
}

func (p *parser) characterEscape() rune {
	if startsWithDigit(p.rest) {
		if p.rest[0] > '3' {
			return p.code(8, 1, 2)
		}
		return p.code(8, 1, 3)
	}
	if p.rest == "" || p.rest == "c" {
		panic(invalid(badEscape))
	}
	switch r := p.next(); {
	case r >= utf8.RuneSelf || !unicode.IsLetter(r):
		return r
	case r == 'c':
		return p.next() & 0x1f
	case r == 'u':
		return p.code(16, 4, 4)
	case r == 'U':
		return p.code(16, 8, 8)
	case r == 'x':
		return p.code(16, 1, 255)
	case characterEscapes[r] != 0:
		return characterEscapes[r]
	}
	panic(invalid(badEscape))
}

// code reads a character's number.
func (p *parser) code(base, least, most int) rune {
	n := 0
	for n < min(most, len(p.rest)) && strings.ContainsRune("0123456789abcdef"[:base], unicode.ToLower(rune(p.rest[n]))) {
		n++
	}
	code, err := strconv.ParseInt(p.rest[:n], base, 32)
	if err != nil || n < least || code > maxCode {
		panic(invalid(badEscape))
	}
	p.rest = p.rest[n:]
	return rune(code)
}

// bracket reads what follows an opening bracket.
func (p *parser) bracket() charSet {
	negated := p.accept("^")
	var set charSet
	for first := true; first || !p.accept("]"); first = false {
		if !first && p.atRangeDash() {
			panic(invalid("invalid character range"))
		}
		lo, class := p.bracketItem()
		hi := lo
		if class == nil && p.atRangeDash() {
			p.next()
			if hi, class = p.bracketItem(); class != nil || hi < lo {
				panic(invalid("invalid character range"))
			}
		}
		if class == nil {
			class = p.between(lo, hi)
		}
		if set = append(set, class...); len(set) > 1<<14 {
			set = set.normal()
		}
	}
	if negated {
		return p.allBut(set)
	}
	return set.normal()
}

func (p *parser) atRangeDash() bool {
	return strings.HasPrefix(p.rest, "-") && !strings.HasPrefix(p.rest, "-]")
}

// bracketItem reads a character or a class.
func (p *parser) bracketItem() (rune, charSet) {
	switch {
	case p.rest == "":
		panic(invalid("brackets [] not balanced"))
	case p.accept("[:"):
		name := p.until(":]")
		if p.IgnoreCase && (name == "upper" || name == "lower") {
			name = "alpha"
		}
		return 0, namedClass(name, p.ASCII)
	case p.accept("[."):
		return collatingElement(p.until(".]")), nil
	case p.accept("[="):
		r := collatingElement(p.until("=]"))
		return 0, p.between(r, r)
	case !p.accept(`\`):
		return p.next(), nil
	}
	if set, ok := p.classEscape(); ok {
		return 0, set
	}
	if _, ok := p.groupNumber(); ok {
		panic(invalid(badEscape))
	}
	return p.characterEscape(), nil
}

func (p *parser) until(closer string) string {
	name, rest, ok := strings.Cut(p.rest, closer)
	if !ok {
		panic(invalid("brackets [] not balanced"))
	}
	p.rest = rest
	return name
}

func collatingElement(name string) rune {
	r, size := utf8.DecodeRuneInString(name)
	switch {
	case name == "":
		panic(invalid("invalid collating element"))
	case size < len(name):
		panic(failure{pgerr.Unsupported("the named collating element %q", name)})
	}
	return r
}

// between returns a range of characters, in both cases if case is ignored.
func (p *parser) between(lo, hi rune) charSet {
	set := charSet{{lo, hi}}
	if !p.IgnoreCase {
		return set
	}
	for _, cased := range unicode.CaseRanges {
		for r := max(lo, rune(cased.Lo)); r <= min(hi, rune(cased.Hi)) && (!p.ASCII || r < utf8.RuneSelf); r++ {
			lower, upper := unicode.ToLower(r), unicode.ToUpper(r)
			set = append(set, charRange{lower, lower}, charRange{upper, upper})
		}
	}
	return set
}

func (p *parser) allBut(set charSet) charSet {
	if p.newlineStops {
		set = append(set, charRange{'\n', '\n'})
	}
	return set.normal().complement()
}
