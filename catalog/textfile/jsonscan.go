package textfile

import (
	"math/bits"
	"strconv"
	"strings"
	"unsafe"

	"splitql-proxy/catalog/rawtext"
)

// jsonKind is a set of the ways to read a value, narrowest first. The last fits every value.
type jsonKind uint8

const (
	jsonText jsonKind = 1 << iota
	jsonBoolean
	jsonBigInt
	jsonDouble
	jsonAny
	// These two are for values with numbers that DuckDB's parser would round to doubles.
	jsonLongNumber
	jsonAnyAsWritten

	everyKind = jsonAnyAsWritten<<1 - 1
)

// narrowestOther returns the first kind that is not in the set.
func (set jsonKind) narrowestOther() jsonKind { return 1 << bits.TrailingZeros8(uint8(^set)) }

// member is one of a row's.
type member struct {
	// The key and the value are places in the buffer, with their quotes.
	keyStart, keyEnd, valueStart, valueEnd int32
	fits                                   jsonKind
}

// jsonScanner checks one row at a time. It takes what DuckDB's parser does: JSON, NaN and the infinities, and commas at the end.
// Each method is given a place in the buffer, and returns the place after what it has read, or else ^place of the fault.
type jsonScanner struct {
	// buffer ends in zeros, which nothing accepts.
	buffer  []byte
	members []member
	// hasBreak is set if a line ends within a row.
	hasBreak bool
}

const maxDepth = 1000

func (s *jsonScanner) text(start, end int) string { return unsafe.String(&s.buffer[start], end-start) }

func (s *jsonScanner) space(at int) int {
	for ; ; at++ {
		switch b := s.buffer[at]; {
		case b > ' ':
			return at
		case b == '\n', b == '\r':
			s.hasBreak = true
		case b != ' ' && b != '\t':
			return at
		}
	}
}

// object reads one at a depth, and lists the members of a row, whose depth is 0.
func (s *jsonScanner) object(at, depth int) (next int, fits jsonKind) {
	fits = jsonAny
	for at = s.space(at + 1); s.buffer[at] != '}'; {
		if s.buffer[at] != '"' {
			return ^at, 0
		}
		keyStart, keyEnd := at, s.string(at)
		if keyEnd < 0 {
			return keyEnd, 0
		}
		if at = s.space(keyEnd); s.buffer[at] != ':' {
			return ^at, 0
		}
		start := s.space(at + 1)
		end, kinds := s.value(start, depth)
		if end < 0 {
			return end, 0
		}
		if fits &= kinds; depth == 0 {
			s.members = append(s.members, member{int32(keyStart), int32(keyEnd), int32(start), int32(end), kinds})
		}
		if at = s.space(end); s.buffer[at] == ',' {
			at = s.space(at + 1)
		} else if s.buffer[at] != '}' {
			return ^at, 0
		}
	}
	return at + 1, fits
}

func (s *jsonScanner) array(at, depth int) (next int, fits jsonKind) {
	fits = jsonAny
	for at = s.space(at + 1); s.buffer[at] != ']'; {
		end, kinds := s.value(at, depth)
		if fits &= kinds; end < 0 {
			return end, 0
		}
		if at = s.space(end); s.buffer[at] == ',' {
			at = s.space(at + 1)
		} else if s.buffer[at] != ']' {
			return ^at, 0
		}
	}
	return at + 1, fits
}

var jsonWords = []struct {
	word string
	fits jsonKind
}{
	{"null", everyKind}, {"true", jsonBoolean | jsonAny}, {"false", jsonBoolean | jsonAny},
	{"NaN", jsonFraction}, {"Infinity", jsonFraction}, {"-Infinity", jsonFraction}, // as Python writes them
}

const jsonFraction = jsonDouble | jsonAny | jsonLongNumber

func (s *jsonScanner) value(at, depth int) (next int, fits jsonKind) {
	switch b := s.buffer[at]; {
	case b == '"':
		return s.string(at), jsonText | jsonAny
	case isDigit(b), b == '-' && isDigit(s.buffer[at+1]):
		return s.number(at)
	case b == '{' && depth < maxDepth:
		return s.object(at, depth+1)
	case b == '[' && depth < maxDepth:
		return s.array(at, depth+1)
	}
	for _, w := range jsonWords {
		if end := at + len(w.word); s.text(at, end) == w.word {
			return end, w.fits
		}
	}
	return ^at, 0
}

func (s *jsonScanner) string(at int) int {
	for at++; ; {
		word := rawtext.Word(s.buffer, at)
		found := rawtext.Equal(word, '"') | rawtext.Equal(word, '\\') | rawtext.Below(word, ' ')
		if found == 0 {
			at += 8
			continue
		}
		switch at += bits.TrailingZeros64(found) / 8; {
		case s.buffer[at] == '"':
			return at + 1
		case s.buffer[at] != '\\':
			return ^at
		case strings.IndexByte(`"\/bfnrt`, s.buffer[at+1]) >= 0:
			at += 2
		case s.buffer[at+1] == 'u' && strings.Trim(s.text(at+2, at+6), "0123456789abcdefABCDEF") == "":
			at += 6
		default:
			return ^at
		}
	}
}

// digits reads one or more.
func (s *jsonScanner) digits(start int) int {
	for at := start; ; at += 8 {
		if others := rawtext.EachByte &^ digitsIn(rawtext.Word(s.buffer, at)); others != 0 {
			if at += bits.TrailingZeros64(others) / 8; at == start {
				return ^at
			}
			return at
		}
	}
}

// maxExactInteger is the last that a double tells from its neighbours.
const maxExactInteger = 1 << 53

func (s *jsonScanner) number(start int) (next int, fits jsonKind) {
	first := start
	if s.buffer[first] == '-' {
		first++
	}
	whole := s.digits(first)
	if s.buffer[first] == '0' && whole > first+1 {
		return ^first, 0
	}
	end, isShort := whole, true
	if s.buffer[end] == '.' {
		end = s.digits(end + 1)
	}
	if end >= 0 && s.buffer[end]|0x20 == 'e' {
		if end++; s.buffer[end] == '-' || s.buffer[end] == '+' {
			end++
		}
		end, isShort = s.digits(end), false
	}
	switch isShort = isShort && end-first <= doubleDigits; {
	case end < 0:
		return end, 0
	case end == whole && isShort:
		return end, jsonBigInt | jsonFraction
	case end == whole:
		return end, longIntegerKinds(s.text(start, end))
	case isShort, survivesDouble(s.text(start, end)):
		return end, jsonFraction
	}
	return end, jsonLongNumber
}

func longIntegerKinds(value string) jsonKind {
	switch n, err := strconv.ParseInt(value, 10, 64); {
	case err != nil:
		return jsonAny | jsonLongNumber
	case n > maxExactInteger || n < -maxExactInteger:
		return jsonBigInt | jsonAny | jsonLongNumber
	}
	return jsonBigInt | jsonFraction
}
