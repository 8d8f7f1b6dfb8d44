package textsearch

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"splitql-proxy/internal/pgerr"
)

// reader reads the text or the binary form of a vector or a query. It keeps its first error, and from then on sees no more input.
type reader struct {
	whole, rest string
	typeName    string
	err         error
}

func (in *reader) fail(err error) {
	if in.err == nil {
		in.err = err
	}
	in.rest = ""
}

func (in *reader) failSyntax() {
	// The message holds the whole input, and each open parenthesis would build it again.
	if in.err == nil {
		in.fail(pgerr.New(pgerr.SyntaxError, `syntax error in %s: "%s"`, in.typeName, in.whole))
	}
}

func (in *reader) skipSpaces() { in.rest = strings.TrimLeftFunc(in.rest, isSpace) }

func (in *reader) accept(prefix string) (found bool) {
	in.rest, found = strings.CutPrefix(in.rest, prefix)
	return found
}

// takeAny takes the longest run of some ASCII characters.
func (in *reader) takeAny(characters string) string {
	run := in.rest[:len(in.rest)-len(strings.TrimLeft(in.rest, characters))]
	in.rest = in.rest[len(run):]
	return run
}

func (in *reader) peek() rune {
	r, _ := utf8.DecodeRuneInString(in.rest)
	return r
}

// lexeme reads a quoted word, or a bare one up to a space, a colon or one of the operators.
func (in *reader) lexeme(operators string) string {
	var text []byte
	quoted := in.accept("'")
	for closed := false; !closed; {
		r, size := utf8.DecodeRuneInString(in.rest)
		switch {
		case !quoted && (size == 0 || isSpace(r) || r == ':' && text != nil || strings.ContainsRune(operators, r)):
			closed = true
		case size == 0 || in.rest == `\`:
			text, closed = nil, true
		case r == '\\' || quoted && strings.HasPrefix(in.rest, "''"):
			text, in.rest = append(text, in.rest[1]), in.rest[2:]
		case quoted && in.accept("'"):
			closed = true
		default:
			text, in.rest = append(text, in.rest[:size]...), in.rest[size:]
		}
	}
	if text == nil {
		in.failSyntax()
	}
	return string(text)
}

const digits = "0123456789"

func (in *reader) position() Position {
	place, _ := strconv.Atoi(in.takeAny(digits))
	var weight Weight
	for _, letter := range strings.ReplaceAll(in.takeAny("abcdABCD*"+digits), "*", "A") {
		if w, err := WeightOf(string(letter)); err == nil && weight > 0 {
			in.failSyntax()
		} else if err == nil {
			weight = w
		}
	}
	if place == 0 || in.rest != "" && in.peek() != ',' && !isSpace(in.peek()) {
		in.failSyntax()
	}
	return positionAt(place, weight)
}

func (in *reader) failBinary() {
	in.fail(pgerr.New(pgerr.InvalidBinaryRepresentation, "incorrect binary data format for type %s", in.typeName))
}

// integer reads so many bytes, the highest first.
func (in *reader) integer(size int) (n int) {
	if len(in.rest) < size {
		in.failBinary()
		return 0
	}
	for i := range size {
		n = n<<8 | int(in.rest[i])
	}
	in.rest = in.rest[size:]
	return n
}

// terminated reads text up to a zero byte.
func (in *reader) terminated() string {
	text, rest, found := strings.Cut(in.rest, "\x00")
	if in.rest = rest; !found || !utf8.ValidString(text) {
		in.failBinary()
	}
	return text
}

// end returns the error of reading a binary form, which must be used up.
func (in *reader) end() error {
	if in.rest != "" {
		in.failBinary()
	}
	return in.err
}
