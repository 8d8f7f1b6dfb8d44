package jsonb

import (
	"strings"

	"splitql-proxy/internal/pgerr"
)

// AppendStripped appends a value without white space and without the members that are null.
func AppendStripped(dst []byte, value string) (_ []byte, err error) {
	for at := skipSpace(value, 0); at < len(value); at = skipSpace(value, at) {
		c, end := value[at], at+1
		if !strings.ContainsRune("[]{},:", rune(c)) {
			end = skipValue(value, at)
		}
		token, after := value[at:end], skipSpace(value, end)
		switch at = end; {
		case c == '"' && after < len(value) && value[after] == ':' && KindOf(value[after+1:]) == Null:
			at = skipSpace(value, after+1) + len("null")
		case c == '"':
			if token, err = Unquote(token); err != nil {
				return nil, err
			}
			dst = AppendQuoted(dst, token)
		case c == ',' && (dst[len(dst)-1] == ',' || dst[len(dst)-1] == '{'):
		case c == '}' && dst[len(dst)-1] == ',':
			dst[len(dst)-1] = c
		default:
			dst = append(dst, token...)
		}
	}
	return dst, nil
}

// AppendPretty appends a jsonb with one item on each line.
func AppendPretty(dst []byte, value string) ([]byte, error) {
	const indent = "    "
	lineStart := "\n"
	for at := 0; at < len(value); at++ {
		switch c := value[at]; c {
		case '"':
			end := skipString(value, at)
			dst, at = append(dst, value[at:end]...), end-1
		case '[', '{':
			dst, lineStart = append(dst, c), lineStart+indent
			if nextItem(value, at) >= 0 {
				dst = append(dst, lineStart...)
			}
		case ']', '}':
			lineStart = lineStart[:len(lineStart)-len(indent)]
			dst = append(append(dst, lineStart...), c)
		case ',':
			dst, at = append(append(dst, c), lineStart...), at+1
		default:
			dst = append(dst, c)
		}
		if len(dst) > maxSize {
			return nil, pgerr.New(pgerr.ProgramLimitExceeded, "indented jsonb exceeds the maximum of %d bytes", maxSize)
		}
	}
	return dst, nil
}

// QuoteNonFinite puts the bare NaN and infinities that DuckDB writes in quotes, as to_json has them.
func QuoteNonFinite(text string) string {
	if !strings.Contains(text, "NaN") && !strings.Contains(text, "Infinity") {
		return text
	}
	var quoted []byte
	for at := 0; at < len(text); {
		end := at + 1
		if strings.ContainsRune(`"NI-`, rune(text[at])) {
			end = skipValue(text, at)
		}
		if token := text[at:end]; token == "NaN" || token == "Infinity" || token == "-Infinity" {
			quoted = AppendQuoted(quoted, token)
		} else {
			quoted = append(quoted, token...)
		}
		at = end
	}
	return string(quoted)
}
