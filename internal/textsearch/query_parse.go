package textsearch

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"splitql-proxy/internal/pgerr"
)

const operatorCharacters = "!&|()<"

// queryParser reads the syntax of tsquery, or that of a web search.
type queryParser struct {
	reader
	// analyzer is nil if operands are lexemes already.
	analyzer *Analyzer
	// nodes counts what has been read, to stop before the tree is too deep.
	nodes int
}

func newQueryParser(text string, a *Analyzer) *queryParser {
	return &queryParser{reader: reader{whole: text, rest: text, typeName: "tsquery"}, analyzer: a}
}

// ParseQuery is the input function of tsquery.
func ParseQuery(text string) (*Query, error) { return (*Analyzer)(nil).Query(text) }

// Query is to_tsquery.
func (a *Analyzer) Query(text string) (*Query, error) {
	p := newQueryParser(text, a)
	if p.skipSpaces(); p.rest == "" {
		return nil, nil
	}
	q := p.expression(0)
	if p.rest != "" {
		p.failSyntax()
	}
	return p.finish(q)
}

// PlainQuery joins the words of a text by And or by FollowedBy.
func (a *Analyzer) PlainQuery(text string, operator Operator) (*Query, error) {
	p := newQueryParser(text, a)
	return p.finish(p.words(Query{text: text}, operator))
}

func (p *queryParser) finish(q *Query) (*Query, error) {
	if p.err != nil {
		return nil, p.err
	}
	q, _, _ = q.withoutStopWords()
	return q, nil
}

func (p *queryParser) count() {
	if p.nodes++; p.nodes > maxNodes {
		p.fail(errTooLarge)
	}
}

// join appends to a chain, which may be empty so far.
func (p *queryParser) join(left *Query, operator Operator, distance int, right *Query) *Query {
	if p.count(); left == nil {
		return right
	}
	if operator != FollowedBy {
		distance = 0
	}
	return &Query{operator: operator, left: left, right: right, distance: distance}
}

var infixPattern = regexp.MustCompile(`^(?:[&|]|<(-|\d+)>)`)

// expression reads operands as long as their operators bind more tightly than the given priority.
func (p *queryParser) expression(above int) *Query {
	q := p.unary()
	for {
		p.skipSpaces()
		match := infixPattern.FindStringSubmatch(p.rest)
		if match == nil {
			return q
		}
		operator, distance := cmp.Or(map[string]Operator{"&": And, "|": Or}[match[0]], FollowedBy), 1
		if priorities[operator] <= above {
			return q
		}
		if p.accept(match[0]); operator == FollowedBy && match[1] != "-" {
			if distance, _ = strconv.Atoi(match[1]); distance > maxDistance {
				p.fail(errDistance)
			}
		}
		q = p.join(q, operator, distance, p.expression(priorities[operator]))
	}
}

func (p *queryParser) unary() *Query {
	p.count()
	switch p.skipSpaces(); {
	case p.accept("!"):
		return &Query{operator: Not, right: p.unary()}
	case p.accept("("):
		q := p.expression(0)
		if !p.accept(")") {
			p.failSyntax()
		}
		return q
	case p.rest == "":
		p.fail(pgerr.New(pgerr.SyntaxError, `no operand in tsquery: "%s"`, p.whole))
	case p.peek() == ':':
		p.failSyntax()
	}
	q := Query{text: p.lexeme(operatorCharacters)}
	if p.accept(":") {
		for _, letter := range p.takeAny("abcdABCD*") {
			if w, err := WeightOf(string(letter)); err == nil {
				q.weights |= 1 << w
			} else {
				q.prefix = true
			}
		}
	}
	if p.analyzer != nil {
		return p.words(q, FollowedBy)
	}
	if len(q.text) > maxLexemeBytes {
		p.fail(pgerr.New(pgerr.ProgramLimitExceeded, `word is too long in tsquery: "%s"`, p.whole))
	}
	return &q
}

// words replaces an operand by the chain of its lexemes. Stop words at either end leave no trace.
func (p *queryParser) words(written Query, operator Operator) (chain *Query) {
	skipped := 0
	for lexeme := range p.analyzer.lexemes(written.text) {
		if p.err != nil {
			break
		}
		if lexeme == "" {
			skipped++
			continue
		}
		if chain != nil && operator == FollowedBy && skipped >= maxPlace-1 {
			p.fail(pgerr.Unsupported("a phrase with %d stop words in a row", skipped))
			break
		}
		node := written
		node.text = lexeme
		chain, skipped = p.join(chain, operator, 1+skipped, &node), 0
	}
	return cmp.Or(chain, &Query{operator: stopWord})
}

// WebQuery is websearch_to_tsquery, for which no text is an error.
func (a *Analyzer) WebQuery(text string) (*Query, error) {
	p := newQueryParser(text, a)
	var alternatives, all *Query
	for more := true; more; more = p.rest != "" {
		all = p.join(all, And, 0, p.webOperand())
		if p.skipWebNoise(); p.acceptOr() {
			alternatives, all = p.join(alternatives, Or, 0, all), nil
		}
	}
	return p.finish(p.join(alternatives, Or, 0, all))
}

func isWebNoise(r rune) bool { return isSpace(r) || strings.ContainsRune(operatorCharacters, r) }

func (p *queryParser) skipWebNoise() { p.rest = strings.TrimLeftFunc(p.rest, isWebNoise) }

func (p *queryParser) webOperand() *Query {
	p.count()
	var text string
	switch p.skipWebNoise(); {
	case p.accept("-"):
		return &Query{operator: Not, right: p.webOperand()}
	case p.accept(`"`):
		text, p.rest, _ = strings.Cut(p.rest, `"`)
	case p.rest != "":
		_, end := utf8.DecodeRuneInString(p.rest)
		if i := strings.IndexFunc(p.rest[end:], func(r rune) bool { return isWebNoise(r) || r == '"' || r == ':' }); i >= 0 {
			end += i
		} else {
			end = len(p.rest)
		}
		text, p.rest = p.rest[:end], p.rest[end:]
	}
	return p.words(Query{text: text}, FollowedBy)
}

// acceptOr takes the word "or" if something follows it.
func (p *queryParser) acceptOr() bool {
	if len(p.rest) < len("or x") || !strings.EqualFold(p.rest[:2], "or") {
		return false
	}
	next, size := utf8.DecodeRuneInString(p.rest[2:])
	if IsAlnum(next) || next == '-' || next == '_' || strings.TrimLeftFunc(p.rest[2+size:], isSpace) == "" {
		return false
	}
	p.rest = p.rest[2:]
	return true
}

// withoutStopWords removes them in place. A phrase around the result must widen by the returned gaps on its
// left and right: 'a <-> the <-> b' becomes 'a <2> b'.
func (q *Query) withoutStopWords() (kept *Query, before, after int) {
	switch q.operator {
	case operand:
		return q, 0, 0
	case stopWord:
		return nil, 0, 0
	case Not:
		if q.right, before, after = q.right.withoutStopWords(); q.right == nil {
			q = nil
		}
		return q, before, after
	}
	left, beforeLeft, afterLeft := q.left.withoutStopWords()
	right, beforeRight, afterRight := q.right.withoutStopWords()
	q.left, q.right = left, right
	gap := afterLeft + q.distance + beforeRight
	switch isPhrase := q.operator == FollowedBy; {
	case left == nil && right == nil && isPhrase:
		return nil, gap, gap
	case left == nil && right == nil:
		return nil, max(beforeLeft, beforeRight), max(beforeLeft, beforeRight)
	case left == nil && isPhrase:
		return right, gap, afterRight
	case left == nil:
		return right, beforeRight, afterRight
	case right == nil && isPhrase:
		return left, beforeLeft, gap
	case right == nil:
		return left, beforeLeft, afterLeft
	case isPhrase:
		q.distance = gap
		return q, beforeLeft, afterRight
	}
	return q, 0, 0
}
