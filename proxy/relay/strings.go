package relay

import (
	"bytes"
	"iter"
)

// outsideStrings yields the parts of a text between its strings and comments. It is for texts that
// the real scanner cannot take. backslashes is set if those escape a quote in every string.
func outsideStrings(sql []byte, backslashes bool) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		start := 0
		for i := 0; i < len(sql); {
			length, skipped := nextToken(sql[i:], backslashes)
			if skipped {
				if !yield(sql[start:i]) {
					return
				}
				start = i + length
			}
			i += length
		}
		yield(sql[start:])
	}
}

// nextToken measures the token that a text starts with, and reports whether it is a string or a comment.
func nextToken(text []byte, backslashes bool) (length int, skipped bool) {
	switch first := text[0]; {
	case first == '\'':
		return stringLength(text, backslashes), true
	case (first == 'e' || first == 'E') && bytes.HasPrefix(text[1:], []byte("'")):
		return 1 + stringLength(text[1:], true), true
	case bytes.HasPrefix(text, []byte("--")):
		return through(text, 2, []byte("\n")), true
	case bytes.HasPrefix(text, []byte("/*")):
		return commentLength(text), true
	case first == '"':
		return through(text, 1, text[:1]), false
	case first == '$':
		end := 1
		for end < len(text) && inWord(text[end]) {
			end++
		}
		if end == len(text) || text[end] != '$' {
			return end, false // a parameter
		}
		return through(text, end+1, text[:end+1]), true
	case inWord(first):
		for length < len(text) && (inWord(text[length]) || text[length] == '$') {
			length++
		}
		return length, false
	}
	return 1, false
}

// through measures a text up to the end of the first closer from start on, or to its own end.
func through(text []byte, start int, closer []byte) int {
	if i := bytes.Index(text[start:], closer); i >= 0 {
		return start + i + len(closer)
	}
	return len(text)
}

func stringLength(text []byte, backslashes bool) int {
	for i := 1; i < len(text); i++ {
		switch {
		case text[i] == '\\' && backslashes:
			i++
		case text[i] == '\'':
			// It goes on after a doubled quote, and in a string on the next line.
			rest := bytes.TrimLeft(text[i+1:], " \t\r\n")
			if !bytes.HasPrefix(rest, text[:1]) {
				return i + 1
			}
			i = len(text) - len(rest)
		}
	}
	return len(text)
}

func commentLength(text []byte) int {
	depth := 0
	for i := 0; i+1 < len(text); i++ {
		switch string(text[i : i+2]) {
		case "/*":
			depth++
			i++
		case "*/":
			i++
			if depth--; depth == 0 {
				return i + 1
			}
		}
	}
	return len(text)
}
