// Package textsearch is PostgreSQL's full text search: documents become vectors of lexemes, which
// queries match, rank and highlight.
package textsearch

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Kind is a class of token. The values are those of PostgreSQL's default parser.
type Kind uint8

const (
	asciiWord Kind = iota + 1
	word
	numberedWord
	email
	url
	host
	scientific
	version
	numberedPart
	wordPart
	asciiPart
	blank
	tag
	protocol
	numberedCompound
	asciiCompound
	compound
	urlPath
	file
	decimal
	signedInteger
	unsignedInteger
	entity
)

// Token is a piece of a document. A URL or a hyphenated word is followed by its parts, which repeat its text.
type Token struct {
	Kind Kind
	Text string
}

// A spelling says which characters a word has. That of a compound is the greatest of its parts'.
type spelling uint8

const (
	asciiLetters spelling = iota
	anyLetters
	withDigits
)

var (
	wordKinds     = [...]Kind{asciiWord, word, numberedWord}
	partKinds     = [...]Kind{asciiPart, wordPart, numberedPart}
	compoundKinds = [...]Kind{asciiCompound, compound, numberedCompound}
)

// tokenizer reads a document. Its scanning methods take an offset and return where a match ends, or 0.
type tokenizer struct {
	text string
	// inParts is set while the parts of a hyphenated word are read.
	inParts bool
	// inScript is set inside the script and style elements of HTML, whose text is blank.
	inScript bool
	// noHostUntil is where the last fruitless search for a host ended. No search before it need be repeated.
	noHostUntil int
	// noFileUntil is the same for a path that starts with a slash.
	noFileUntil int
	// noCommentEnds is set once a comment was found open until the end.
	noCommentEnds bool
	// hostEnd is where the host of the last URL ends.
	hostEnd int
}

// Tokens divides a document.
func Tokens(text string) iter.Seq[Token] {
	return func(yield func(Token) bool) {
		t := tokenizer{text: text}
		for at := 0; at < len(text); {
			kind, end := t.next(at)
			if !yield(Token{kind, text[at:end]}) {
				return
			}
			if kind == url && (!yield(Token{host, text[at:t.hostEnd]}) || !yield(Token{urlPath, text[t.hostEnd:end]})) {
				return
			}
			if kind.isCompound() {
				t.inParts = true
			} else {
				at = end
			}
		}
	}
}

func (k Kind) isCompound() bool { return k == asciiCompound || k == compound || k == numberedCompound }

func isDigit(r rune) bool       { return '0' <= r && r <= '9' }
func isASCIILetter(r rune) bool { return 'a' <= r|0x20 && r|0x20 <= 'z' }
func isASCIIAlnum(r rune) bool  { return isASCIILetter(r) || isDigit(r) }

// isLetter follows the C library, for which the digits of other scripts are letters.
func isLetter(r rune) bool {
	if r < utf8.RuneSelf {
		return isASCIILetter(r)
	}
	return unicode.In(r, unicode.L, unicode.Nl, unicode.Nd, unicode.Other_Alphabetic)
}

// IsAlnum reports whether the C library takes a character for a letter or a digit.
func IsAlnum(r rune) bool { return isDigit(r) || isLetter(r) }

// isMark is true of the characters that continue a word but start none.
func isMark(r rune) bool { return r >= utf8.RuneSelf && unicode.In(r, unicode.M, unicode.Cf) }

func isSpace(r rune) bool {
	return unicode.IsSpace(r) && !strings.ContainsRune("\u0085\u00a0\u2007\u202f", r)
}

// char returns the character at an offset, or 0 at the end.
func (t *tokenizer) char(at int) rune {
	if at >= len(t.text) {
		return 0
	}
	r, _ := utf8.DecodeRuneInString(t.text[at:])
	return r
}

func (t *tokenizer) skip(at int, class func(rune) bool) int {
	for at < len(t.text) {
		r, size := utf8.DecodeRuneInString(t.text[at:])
		if !class(r) {
			break
		}
		at += size
	}
	return at
}

func (t *tokenizer) next(at int) (Kind, int) {
	if t.inParts {
		if end, s := t.part(at); end > 0 {
			return partKinds[s], end
		}
		if after := t.char(at + 1); t.text[at] == '-' && (IsAlnum(after) || isMark(after)) {
			return blank, at + 1
		}
		t.inParts = false
	}
	var kind Kind
	var end int
	switch r := t.char(at); {
	case r == '<':
		kind, end = tag, t.tag(at)
	case t.inScript:
	case isLetter(r):
		return t.word(at)
	case isDigit(r):
		return t.unsigned(at)
	case (r == '-' || r == '+') && isDigit(t.char(at+1)):
		return t.signed(at)
	case r == '&':
		kind, end = entity, matchAt(entityPattern, t.text, at)
	case r == '~':
		kind, end = file, t.file(at+1, afterTilde)
	case r == '/':
		kind, end = file, t.file(at+1, afterSlash)
	case r == '.':
		kind, end = file, t.file(at+1, afterFirstDot)
	}
	if end > 0 {
		return kind, end
	}
	_, size := utf8.DecodeRuneInString(t.text[at:])
	return blank, t.skip(at+size, t.continuesBlank)
}

func (t *tokenizer) continuesBlank(r rune) bool {
	return r != '<' && (t.inScript || !IsAlnum(r) && !strings.ContainsRune("-+&/", r))
}

// letters passes over letters, digits and marks.
func (t *tokenizer) letters(at int) (end int, s spelling) {
	end = t.skip(at, func(r rune) bool {
		switch {
		case isASCIILetter(r):
		case isDigit(r):
			s = withDigits
		case isLetter(r) || isMark(r):
			s = max(s, anyLetters)
		default:
			return false
		}
		return true
	})
	return end, s
}

// part scans one part of a hyphenated word. Digits alone are none.
func (t *tokenizer) part(at int) (int, spelling) {
	digitsEnd := t.skip(at, isDigit)
	if r := t.char(digitsEnd); isLetter(r) || digitsEnd > at && isMark(r) {
		return t.letters(at)
	}
	return 0, 0
}

func (t *tokenizer) word(at int) (Kind, int) {
	if asciiEnd := t.skip(at, isASCIILetter); asciiEnd > at {
		if kind, end := t.address(asciiEnd); end > 0 {
			return kind, end
		}
		if strings.HasPrefix(t.text[asciiEnd:], "://") {
			return protocol, asciiEnd + len("://")
		}
	}
	return t.afterWord(t.letters(at))
}

// afterWord looks for the longer token that a word may be the start of.
func (t *tokenizer) afterWord(end int, s spelling) (Kind, int) {
	kind, longer := file, 0
	switch r := t.char(end); {
	case r == '-':
		kind, longer = t.compound(end, s)
	case s == anyLetters:
	case r == '@':
		kind, longer = email, t.mailHost(end+1)
	case r == '/':
		longer = t.file(end+1, afterSlash)
	case r == '.':
		longer = t.file(end+1, afterNameDot)
	}
	if longer > 0 {
		return kind, longer
	}
	return wordKinds[s], end
}

func (t *tokenizer) compound(at int, s spelling) (kind Kind, end int) {
	for t.char(at) == '-' {
		partEnd, partSpelling := t.part(at + 1)
		if partEnd == 0 {
			break
		}
		at, end, s = partEnd, partEnd, max(s, partSpelling)
	}
	return compoundKinds[s], end
}

func (t *tokenizer) unsigned(at int) (Kind, int) {
	digitsEnd := t.skip(at, isDigit)
	if end := t.exponent(digitsEnd); end > 0 {
		return scientific, end
	}
	if kind, end := t.address(digitsEnd); end > 0 {
		return kind, end
	}
	if end := t.fraction(digitsEnd); end > 0 {
		return t.afterFraction(end)
	}
	if r := t.char(digitsEnd); isLetter(r) || isMark(r) {
		return t.afterWord(t.letters(at))
	}
	if t.char(digitsEnd) == '/' {
		if end := t.file(digitsEnd+1, afterSlash); end > 0 {
			return file, end
		}
	}
	return unsignedInteger, digitsEnd
}

func (t *tokenizer) signed(at int) (Kind, int) {
	digitsEnd := t.skip(at+1, isDigit)
	if end := t.exponent(digitsEnd); end > 0 {
		return scientific, end
	}
	end := t.fraction(digitsEnd)
	if end == 0 {
		return signedInteger, digitsEnd
	}
	kind, end := t.afterFraction(end)
	if kind == version {
		return blank, at + 1 // A version has no sign.
	}
	return kind, end
}

func (t *tokenizer) afterFraction(at int) (Kind, int) {
	if end := t.exponent(at); end > 0 {
		return scientific, end
	}
	kind := decimal
	for end := t.fraction(at); end > 0; end = t.fraction(at) {
		kind, at = version, end
	}
	return kind, at
}

func (t *tokenizer) fraction(at int) int {
	if t.char(at) != '.' {
		return 0
	}
	return t.digits(at + 1)
}

func (t *tokenizer) exponent(at int) int {
	if t.char(at)|0x20 != 'e' {
		return 0
	}
	if sign := t.char(at + 1); sign == '+' || sign == '-' {
		at++
	}
	return t.digits(at + 1)
}

func (t *tokenizer) digits(at int) int {
	if !isDigit(t.char(at)) {
		return 0
	}
	return t.skip(at, isDigit)
}
