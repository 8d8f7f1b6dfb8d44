package regex

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"splitql-proxy/internal/pgerr"
)

const (
	maxNesting = 1000
	maxRepeat  = 255
	tooComplex = "regular expression is too complex"
)

type parser struct {
	*Regex
	rest    string
	depth   int
	looking bool // inside a look-ahead or look-behind
}

func (p *parser) accept(prefix string) (ok bool) {
	p.rest, ok = strings.CutPrefix(p.rest, prefix)
	return ok
}

func (p *parser) next() rune {
	r, size := utf8.DecodeRuneInString(p.rest)
	p.rest = p.rest[size:]
	return r
}

func startsWithDigit(s string) bool { return s != "" && '0' <= s[0] && s[0] <= '9' }

func (p *parser) pattern() *node {
	if len(p.rest) > maxInstructions {
		panic(invalid(tooComplex))
	}
	if p.literal && (p.expanded || p.newlineStops || p.newlineAnchors) {
		panic(invalid("invalid argument to regex function"))
	}
	if !p.literal {
		p.prefixes()
	}
	if p.posix {
		panic(failure{pgerr.Unsupported("the regular expression option b or e")})
	}
	if p.literal {
		var atoms []*node
		for _, r := range p.rest {
			atoms = append(atoms, p.single(r))
		}
		return sequenceOf(atoms...)
	}
	root := p.branches()
	if p.rest != "" {
		panic(invalid("parentheses () not balanced"))
	}
	return root
}

// prefixes reads a director and embedded options.
func (p *parser) prefixes() {
	if p.literal = p.accept("***="); p.literal {
		return
	}
	p.accept("***:")
	if len(p.rest) < 3 || p.rest[:2] != "(?" || !unicode.IsLetter(rune(p.rest[2])) {
		return
	}
	for p.rest = p.rest[2:]; !p.accept(")"); {
		if !p.set(p.next()) {
			panic(invalid("invalid embedded option"))
		}
	}
}

// skipSpace skips what the expanded syntax ignores.
func (p *parser) skipSpace() {
	for p.expanded {
		if p.rest = strings.TrimLeftFunc(p.rest, isSpace); !p.accept("#") {
			return
		}
		_, p.rest, _ = strings.Cut(p.rest, "\n")
	}
}

func (p *parser) skipComments() {
	for p.skipSpace(); p.accept("(?#"); p.skipSpace() {
		_, p.rest, _ = strings.Cut(p.rest, ")")
	}
}

func (p *parser) branches() *node {
	n := &node{kind: choice, traits: longest}
	for more := true; more; more = p.accept("|") {
		var atoms []*node
		for p.skipComments(); p.rest != "" && p.rest[0] != '|' && p.rest[0] != ')'; p.skipComments() {
			atoms = append(atoms, p.quantified())
		}
		branch := branchOf(atoms)
		n.children, n.traits = append(n.children, branch), n.traits.then(branch.traits)
	}
	if len(n.children) == 1 {
		return n.children[0]
	}
	return n
}

func (p *parser) quantified() *node {
	bare := !strings.HasPrefix(p.rest, "(")
	atom := p.atom()
	if atom.kind >= textStart {
		return atom
	}
	p.skipComments()
	least, most, prefer := 0, unbounded, longest
	switch {
	case p.accept("*"):
	case p.accept("+"):
		least = 1
	case p.accept("?"):
		most = 1
	case p.acceptBound():
		least, most, prefer = p.bound()
	default:
		return atom
	}
	if p.accept("?") && prefer != 0 {
		prefer = shortest
	}
	if atom.kind == backReference && bare && most > 0 {
		atom.min, atom.max, atom.traits = least, most, prefer.then(atom.traits)
		return atom
	}
	return repeat(atom, least, most, prefer)
}

// acceptBound takes a brace that opens a bound. One that no digit follows is an ordinary character.
func (p *parser) acceptBound() bool {
	start := p.rest
	if p.accept("{") {
		if p.skipSpace(); startsWithDigit(p.rest) {
			return true
		}
	}
	p.rest = start
	return false
}

func (p *parser) bound() (least, most int, prefer traits) {
	least = p.count()
	most = least
	if p.accept(",") {
		most, prefer = unbounded, longest
		if p.skipSpace(); startsWithDigit(p.rest) {
			most = p.count()
		}
	}
	if p.rest == "" {
		panic(invalid("braces {} not balanced"))
	}
	if !p.accept("}") || least > most {
		panic(invalid("invalid repetition count(s)"))
	}
	return least, most, prefer
}

func (p *parser) count() (n int) {
	for ; startsWithDigit(p.rest); p.skipSpace() {
		if n = 10*n + int(p.next()-'0'); n > maxRepeat {
			panic(invalid("invalid repetition count(s)"))
		}
	}
	return n
}

func (p *parser) atom() *node {
	switch {
	case p.accept("[[:<:]]"):
		return &node{kind: wordStart}
	case p.accept("[[:>:]]"):
		return &node{kind: wordEnd}
	case p.acceptBound():
		panic(invalid("quantifier operand invalid"))
	}
	switch r := p.next(); r {
	case '*', '+', '?':
		panic(invalid("quantifier operand invalid"))
	case '^':
		return p.anchor(textStart, lineStart)
	case '$':
		return p.anchor(textEnd, lineEnd)
	case '.':
		return &node{set: p.allBut(nil)}
	case '[':
		return &node{set: p.bracket()}
	case '(':
		return p.group()
	case '\\':
		return p.escape()
	default:
		return p.single(r)
	}
}

func (p *parser) anchor(ofText, ofLine kind) *node {
	if p.newlineAnchors {
		return &node{kind: ofLine}
	}
	return &node{kind: ofText}
}

func (p *parser) single(r rune) *node { return &node{set: p.between(r, r).normal()} }

func (p *parser) group() *node {
	for _, opener := range [...]string{"?=", "?!", "?<=", "?<!"} {
		if p.accept(opener) {
			n := &node{kind: lookAhead, negated: strings.HasSuffix(opener, "!")}
			if opener[1] == '<' {
				n.kind = lookBehind
			}
			outer := p.looking
			p.looking = true
			n.children = []*node{p.enclosed()}
			p.looking = outer
			return n
		}
	}
	if p.accept("?:") || p.looking {
		return p.enclosed()
	}
	n := &node{kind: capture, number: len(p.groups)}
	p.groups = append(p.groups, nil)
	n.children = []*node{p.enclosed()}
	n.traits = n.children[0].traits | captures
	p.groups[n.number] = n
	return n
}

func (p *parser) enclosed() *node {
	if p.depth++; p.depth > maxNesting {
		panic(invalid(tooComplex))
	}
	n := p.branches()
	if !p.accept(")") {
		panic(invalid("parentheses () not balanced"))
	}
	p.depth--
	return n
}
