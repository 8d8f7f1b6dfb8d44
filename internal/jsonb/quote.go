package jsonb

import (
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"splitql-proxy/internal/pgerr"
)

// escapeLetters are what may follow a backslash, and escapedBytes what they stand for.
const (
	escapeLetters = `"\bfnrt/`
	escapedBytes  = "\"\\\b\f\n\r\t/"
)

// AppendQuoted appends text as a JSON string.
func AppendQuoted(dst []byte, text string) []byte {
	const hex = "0123456789abcdef"
	dst = append(dst, '"')
	start := 0
	for i := range len(text) {
		c := text[i]
		if c >= ' ' && c != '"' && c != '\\' {
			continue
		}
		dst = append(dst, text[start:i]...)
		start = i + 1
		if at := strings.IndexByte(escapedBytes, c); at >= 0 {
			dst = append(dst, '\\', escapeLetters[at])
		} else {
			dst = append(dst, '\\', 'u', '0', '0', hex[c>>4], hex[c&15])
		}
	}
	return append(append(dst, text[start:]...), '"')
}

// escapeLen measures the escape that starts text. It is 0 for an invalid one.
func escapeLen(text string) int {
	switch {
	case len(text) >= 2 && text[0] == '\\' && strings.IndexByte(escapeLetters, text[1]) >= 0:
		return 2
	case codeUnit(text) >= 0:
		return 6
	}
	return 0
}

// codeUnit reads the \uXXXX that starts text, or returns -1.
func codeUnit(text string) rune {
	if len(text) >= 6 && text[:2] == `\u` {
		if unit, err := strconv.ParseUint(text[2:6], 16, 16); err == nil {
			return rune(unit)
		}
	}
	return -1
}

// Unquote returns the content of a JSON string. It fails on escapes that text cannot hold.
func Unquote(token string) (string, error) {
	rest := token[1 : len(token)-1]
	var content []byte
	for {
		at := strings.IndexByte(rest, '\\')
		switch {
		case at < 0 && content == nil:
			return rest, nil
		case at < 0:
			return string(append(content, rest...)), nil
		}
		content, rest = append(content, rest[:at]...), rest[at:]
		r := codeUnit(rest)
		switch {
		case r < 0:
			content, rest = append(content, escapedBytes[strings.IndexByte(escapeLetters, rest[1])]), rest[2:]
			continue
		case r == 0:
			return "", pgerr.New(pgerr.UntranslatableCharacter, "unsupported Unicode escape sequence")
		case utf16.IsSurrogate(r):
			rest = rest[6:]
			if r = utf16.DecodeRune(r, codeUnit(rest)); r == utf8.RuneError {
				return "", syntaxError("Unicode surrogates must come in pairs.")
			}
		}
		content, rest = utf8.AppendRune(content, r), rest[6:]
	}
}
