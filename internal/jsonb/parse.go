// Package jsonb works on JSON as PostgreSQL does, without building trees.
//
// A json value is its text as written. A jsonb value is its normal form, the text that PostgreSQL
// prints: keys are unique and sorted by length and then bytes, and numbers have no exponent.
// Only Validate and Normalize accept arbitrary input. The rest expects what they passed.
package jsonb

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"splitql-proxy/internal/pgerr"
)

// maxDepth is about where PostgreSQL runs out of stack.
const maxDepth = 10000

// maxSize is the largest jsonb value.
const maxSize = 1<<28 - 1

// Validate checks that text is one JSON value.
func Validate(text string) error {
	p := parser{text: text}
	return p.document()
}

// ValidateBinary fails as Normalize does. Beyond syntax, that refuses only some escapes, and numbers and values that are too large.
func ValidateBinary(text string) error {
	p := parser{text: text}
	err := p.document()
	if err == nil && (p.hasExponent || len(text) >= maxFractionDigits || strings.Contains(text, `\u`)) {
		_, err = Normalize(nil, text)
	}
	return err
}

// Normalize appends the jsonb form of text.
func Normalize(dst []byte, text string) ([]byte, error) {
	p := writers.Get().(*parser)
	defer writers.Put(p)
	p.text, p.at, p.out, p.members = text, 0, dst, p.members[:0]
	err := p.document()
	return p.out, err
}

// writers keep their room for members.
var writers = sync.Pool{New: func() any { return &parser{write: true} }}

type parser struct {
	text    string
	at      int
	write   bool
	out     []byte
	members []member // of all open objects

	hasExponent bool
}

// member is an object's "key": value in the output.
type member struct {
	key      string
	from, to int
}

func syntaxError(detail string) error {
	err := pgerr.New(pgerr.InvalidTextRepresentation, "invalid input syntax for type json")
	err.Detail = detail
	return err
}

func (p *parser) unexpected() error {
	if p.at >= len(p.text) {
		return syntaxError("The input string ended unexpectedly.")
	}
	return syntaxError(`Unexpected input at "` + strings.ToValidUTF8(p.text[p.at:min(p.at+20, len(p.text))], "") + `".`)
}

func (p *parser) document() error {
	if err := p.value(0); err != nil {
		return err
	}
	if p.at = skipSpace(p.text, p.at); p.at < len(p.text) {
		return p.unexpected()
	}
	return nil
}

// peek returns the next byte that is not white space, or 0.
func (p *parser) peek() byte {
	for ; p.at < len(p.text); p.at++ {
		if c := p.text[p.at]; c > ' ' || !isSpace(c) {
			return c
		}
	}
	return 0
}

func (p *parser) emit(s string) {
	if p.write {
		p.out = append(p.out, s...)
	}
}

func (p *parser) value(depth int) error {
	if depth > maxDepth {
		return pgerr.New(pgerr.StatementTooComplex, "stack depth limit exceeded")
	}
	switch c := p.peek(); {
	case c == '{':
		return p.object(depth)
	case c == '[':
		return p.array(depth)
	case c == '"':
		_, err := p.quoted()
		return err
	case c == '-' || isDigit(c):
		return p.number()
	}
	for _, word := range [...]string{"true", "false", "null"} {
		if strings.HasPrefix(p.text[p.at:], word) {
			p.at += len(word)
			p.emit(word)
			return nil
		}
	}
	return p.unexpected()
}

func (p *parser) array(depth int) error {
	p.at++
	p.emit("[")
	for first := true; p.peek() != ']'; first = false {
		if err := p.separator(first); err != nil {
			return err
		}
		if err := p.value(depth + 1); err != nil {
			return err
		}
	}
	p.at++
	p.emit("]")
	return nil
}

func (p *parser) separator(first bool) error {
	if first {
		return nil
	}
	if p.peek() != ',' {
		return p.unexpected()
	}
	p.at++
	p.emit(", ")
	return nil
}

func (p *parser) object(depth int) error {
	p.at++
	p.emit("{")
	base := len(p.members)
	for first := true; p.peek() != '}'; first = false {
		if err := p.separator(first); err != nil {
			return err
		}
		if p.peek() != '"' {
			return p.unexpected()
		}
		from := len(p.out)
		key, err := p.quoted()
		if err != nil {
			return err
		}
		if p.peek() != ':' {
			return p.unexpected()
		}
		p.at++
		p.emit(": ")
		if err := p.value(depth + 1); err != nil {
			return err
		}
		if p.write {
			p.members = append(p.members, member{key, from, len(p.out)})
		}
	}
	p.at++
	p.sortMembers(p.members[base:])
	p.members = p.members[:base]
	p.emit("}")
	return nil
}

func compareKeys(a, b string) int {
	if len(a) != len(b) {
		return cmp.Compare(len(a), len(b))
	}
	return strings.Compare(a, b)
}

// sortMembers rewrites the members that end the output in key order. Of equal keys the last wins.
func (p *parser) sortMembers(members []member) {
	sorted := true
	for i := 1; i < len(members) && sorted; i++ {
		sorted = compareKeys(members[i-1].key, members[i].key) < 0
	}
	if sorted {
		return
	}
	start, end := members[0].from, len(p.out)
	slices.SortStableFunc(members, func(a, b member) int { return compareKeys(a.key, b.key) })
	for i, m := range members {
		if i+1 == len(members) || members[i+1].key != m.key {
			p.out = append(append(p.out, p.out[m.from:m.to]...), ", "...)
		}
	}
	p.out = append(p.out[:start], p.out[end:len(p.out)-len(", ")]...)
}

// quoted reads a string. It returns its content if the parser writes.
func (p *parser) quoted() (string, error) {
	start, escaped := p.at, false
	for p.at = skipPlain(p.text, p.at+1); p.at == len(p.text) || p.text[p.at] != '"'; p.at = skipPlain(p.text, p.at) {
		n := escapeLen(p.text[p.at:])
		if n == 0 {
			return "", p.unexpected()
		}
		p.at, escaped = p.at+n, true
	}
	p.at++
	token := p.text[start:p.at]
	if !escaped || !p.write {
		p.emit(token)
		return token[1 : len(token)-1], nil
	}
	content, err := Unquote(token)
	p.out = AppendQuoted(p.out, content)
	return content, err
}
