package jsonb

import (
	"encoding/binary"
	"iter"
	"math/bits"
	"strconv"
	"strings"
)

// Kind is the type of a JSON value. Kinds are in jsonb's sort order.
type Kind uint8

// The kinds.
const (
	Null Kind = iota
	String
	Number
	Boolean
	Array
	Object
)

// String names the kind as json_typeof does.
func (k Kind) String() string {
	return [...]string{"null", "string", "number", "boolean", "array", "object"}[k]
}

// KindOf returns a value's kind.
func KindOf(value string) Kind {
	switch value[skipSpace(value, 0)] {
	case '{':
		return Object
	case '[':
		return Array
	case '"':
		return String
	case 'n':
		return Null
	case 't', 'f':
		return Boolean
	}
	return Number
}

func isSpace(c byte) bool { return c <= ' ' && (c == ' ' || c == '\n' || c == '\t' || c == '\r') }

func skipSpace(text string, at int) int {
	for at < len(text) && isSpace(text[at]) {
		at++
	}
	return at
}

func skipString(text string, at int) int {
	for at = skipPlain(text, at+1); text[at] != '"'; {
		at = skipPlain(text, at+2)
	}
	return at + 1
}

// skipPlain finds the next quote, backslash or control character, eight bytes at a time.
func skipPlain(text string, at int) int {
	const ones = 0x0101010101010101
	for ; at+8 <= len(text); at += 8 {
		word := binary.LittleEndian.Uint64([]byte(text[at : at+8]))
		// Subtracting from a byte that is too small sets its top bit.
		if found := (((word ^ ones*'"') - ones) | ((word ^ ones*'\\') - ones) | (word - ones*' ')) &^ word & (ones << 7); found != 0 {
			return at + bits.TrailingZeros64(found)/8
		}
	}
	for at < len(text) && text[at] >= ' ' && text[at] != '"' && text[at] != '\\' {
		at++
	}
	return at
}

// skipValue returns the end of the value that starts at an offset.
func skipValue(text string, at int) int {
	switch text[at] {
	case '"':
		return skipString(text, at)
	case '{', '[':
		for depth := 0; ; at++ {
			switch text[at] {
			case '"':
				at = skipString(text, at) - 1
			case '{', '[':
				depth++
			case '}', ']':
				if depth--; depth == 0 {
					return at + 1
				}
			}
		}
	}
	for at < len(text) && text[at] > ' ' && text[at] != ',' && text[at] != '}' && text[at] != ']' {
		at++
	}
	return at
}

// nextItem steps from a container's opening bracket, or from the end of a key or value in it, to
// the start of the next one. It returns -1 at the container's end.
func nextItem(text string, at int) int {
	if at = skipSpace(text, at); text[at] != '}' && text[at] != ']' {
		at = skipSpace(text, at+1)
	}
	if text[at] == '}' || text[at] == ']' {
		return -1
	}
	return at
}

// Elements yields an array's values, or an object's keys and values in turn.
func Elements(array string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for at := nextItem(array, 0); at >= 0; {
			end := skipValue(array, at)
			if !yield(array[at:end]) {
				return
			}
			at = nextItem(array, end)
		}
	}
}

// Members yields an object's keys, still quoted, and values.
func Members(object string) iter.Seq2[string, string] {
	return func(yield func(string, string) bool) {
		for at := nextItem(object, 0); at >= 0; {
			keyEnd := skipString(object, at)
			from := nextItem(object, keyEnd)
			end := skipValue(object, from)
			if !yield(object[at:keyEnd], object[from:end]) {
				return
			}
			at = nextItem(object, end)
		}
	}
}

// Len counts an array's elements or an object's members.
func Len(container string) int {
	n := 0
	for range Elements(container) {
		n++
	}
	if KindOf(container) == Object {
		return n / 2
	}
	return n
}

// spells reports whether a quoted string has the given content.
func spells(token, content string) bool {
	if len(token)-2 < len(content) {
		return false
	}
	if strings.IndexByte(token, '\\') < 0 {
		return token[1:len(token)-1] == content
	}
	unquoted, err := Unquote(token)
	return err == nil && unquoted == content
}

// Field returns the last value of a key. Like every lookup, it returns "" if there is none.
func Field(value, key string) (found string) {
	if KindOf(value) == Object {
		for token, member := range Members(value) {
			if spells(token, key) {
				found = member
			}
		}
	}
	return found
}

// Fields is Field for several keys in one pass. It sets found, which is parallel to them.
func Fields(value string, keys, found []string) {
	if clear(found); KindOf(value) != Object {
		return
	}
	for token, member := range Members(value) {
		for i, key := range keys {
			if spells(token, key) {
				found[i] = member
			}
		}
	}
}

// UniqueField is Field for a jsonb, where the search can stop at the first.
func UniqueField(value, key string) string {
	if value[0] == '{' {
		for token, member := range Members(value) {
			if spells(token, key) {
				return member
			}
		}
	}
	return ""
}

// Index returns an array's element. A negative index counts from the end.
func Index(value string, index int) string {
	if KindOf(value) != Array {
		return ""
	}
	if index < 0 {
		index += Len(value)
	}
	for element := range Elements(value) {
		if index == 0 {
			return element
		}
		index--
	}
	return ""
}

// Step follows one element of a path: a key, or an index if the value is an array.
func Step(value, step string) string {
	if KindOf(value) != Array {
		return Field(value, step)
	}
	if index, ok := parseIndex(step); ok {
		return Index(value, index)
	}
	return ""
}

func parseIndex(step string) (int, bool) {
	index, err := strconv.ParseInt(strings.TrimLeft(step, " \t\n\r\f\v"), 10, 32)
	return int(index), err == nil
}

// Text returns a value as ->> does, except that it leaves JSON's null to the caller.
func Text(value string) (string, error) {
	if value[0] == '"' {
		return Unquote(value)
	}
	return value, nil
}
