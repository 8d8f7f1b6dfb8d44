package functions

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/unicode/norm"

	"splitql-proxy/internal/pgerr"
)

func init() {
	provide(
		goAppend("pg_encode", sqlTypes(sqlBlob, sqlText), encodeBytes),
		go2("pg_decode", decodeBytes),
		go2("pg_convert_to", convertTo),
		go2("pg_convert_from", convertFrom),
		go2("pg_normalize", normalizeText),
		go1("pg_unistr", unescapeUnicode),
	)
}

const base64Line = 57 // bytes

func encodeBytes(dst []byte, r argRow) ([]byte, error) {
	data := r.args[0].Bytes(r.row)
	switch strings.ToLower(r.text(1)) {
	case "hex":
		return hex.AppendEncode(dst, data), nil
	case "base64":
		for line := range slices.Chunk(data, base64Line) {
			if dst = base64.StdEncoding.AppendEncode(dst, line); len(line) == base64Line {
				dst = append(dst, '\n')
			}
		}
		return dst, nil
	case "escape":
		for _, b := range data {
			switch {
			case b == 0 || b >= utf8.RuneSelf:
				dst = fmt.Appendf(dst, `\%03o`, b)
			case b == '\\':
				dst = append(dst, b, b)
			default:
				dst = append(dst, b)
			}
		}
		return dst, nil
	}
	return nil, invalidParameter("unrecognized encoding: \"%s\"", r.text(1))
}

func decodeBytes(text, format string) (data []byte, err error) {
	words := strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(" \t\r\n", r) })
	switch strings.ToLower(format) {
	case "hex":
		for word := range words {
			if data, err = hex.AppendDecode(data, []byte(word)); err != nil {
				return nil, invalidParameter("invalid hexadecimal data")
			}
		}
		return data, nil
	case "base64":
		if data, err = base64.StdEncoding.DecodeString(strings.Join(slices.Collect(words), "")); err != nil {
			return nil, invalidParameter("invalid base64 data")
		}
		return data, nil
	case "escape":
		return unescapeBytes(text)
	}
	return nil, invalidParameter("unrecognized encoding: \"%s\"", format)
}

func unescapeBytes(text string) (data []byte, err error) {
	for {
		plain, rest, found := strings.Cut(text, `\`)
		data = append(data, plain...)
		code, err := strconv.ParseUint(rest[:min(3, len(rest))], 8, 8)
		switch {
		case !found:
			return data, nil
		case strings.HasPrefix(rest, `\`):
			data, text = append(data, '\\'), rest[1:]
		case err == nil && len(rest) >= 3:
			data, text = append(data, byte(code)), rest[3:]
		default:
			return nil, pgerr.New(pgerr.InvalidTextRepresentation, "invalid input syntax for type bytea")
		}
	}
}

// characterMaps has PostgreSQL's names of encodings without their punctuation. nil leaves bytes as they are.
var characterMaps = map[string]*charmap.Charmap{
	"utf8": nil, "unicode": nil, "sqlascii": nil,
	"latin1": charmap.ISO8859_1, "iso88591": charmap.ISO8859_1, "latin9": charmap.ISO8859_15, "iso885915": charmap.ISO8859_15,
	"win1250": charmap.Windows1250, "win1251": charmap.Windows1251, "win1252": charmap.Windows1252, "windows1252": charmap.Windows1252,
	"koi8r": charmap.KOI8R, "win866": charmap.CodePage866,
}

func characterMap(name string) (*charmap.Charmap, error) {
	m, ok := characterMaps[strings.Map(func(r rune) rune {
		if r == '-' || r == '_' {
			return -1
		}
		return unicode.ToLower(r)
	}, name)]
	if !ok {
		return nil, pgerr.Unsupported("the encoding %q", name)
	}
	return m, nil
}

func convertTo(text, encoding string) ([]byte, error) {
	m, err := characterMap(encoding)
	if m == nil {
		return []byte(text), err
	}
	data, err := m.NewEncoder().Bytes([]byte(text))
	if err != nil {
		return nil, pgerr.New(pgerr.UntranslatableCharacter, "a character in encoding \"UTF8\" has no equivalent in encoding %q", encoding)
	}
	return data, nil
}

func convertFrom(data []byte, encoding string) (string, error) {
	m, err := characterMap(encoding)
	switch {
	case err != nil:
		return "", err
	case bytes.IndexByte(data, 0) >= 0 || m == nil && !utf8.Valid(data):
		return "", pgerr.New(pgerr.CharacterNotInRepertoire, "invalid byte sequence for encoding %q", encoding)
	case m == nil:
		return viewText(data), nil
	}
	text, err := m.NewDecoder().String(viewText(data))
	if err != nil || strings.ContainsRune(text, utf8.RuneError) {
		return "", pgerr.New(pgerr.UntranslatableCharacter, "a character in encoding %q has no equivalent in encoding \"UTF8\"", encoding)
	}
	return text, nil
}

var normalForms = map[string]norm.Form{"NFC": norm.NFC, "NFD": norm.NFD, "NFKC": norm.NFKC, "NFKD": norm.NFKD}

func normalizeText(text, name string) (string, error) {
	form, ok := normalForms[strings.ToUpper(name)]
	if !ok {
		return "", invalidParameter("invalid normalization form: %s", name)
	}
	normal := form.String(text)
	if strings.Count(normal, norm.GraphemeJoiner) != strings.Count(text, norm.GraphemeJoiner) {
		// The library breaks up such a run, and PostgreSQL does not.
		return "", pgerr.Unsupported("normalizing more than 30 combining marks in a row")
	}
	return normal, nil
}

var unicodeEscape = regexp.MustCompile(`^(?:u?([[:xdigit:]]{4})|\+([[:xdigit:]]{6})|U([[:xdigit:]]{8}))`)

func unescapeUnicode(text string) (string, error) {
	var codes []rune
	for {
		plain, rest, found := strings.Cut(text, `\`)
		codes = append(codes, []rune(plain)...)
		m := unicodeEscape.FindStringSubmatch(rest)
		switch {
		case !found:
			return pairSurrogates(codes)
		case strings.HasPrefix(rest, `\`):
			codes, text = append(codes, '\\'), rest[1:]
			continue
		case m == nil:
			return "", pgerr.New(pgerr.SyntaxError, "invalid Unicode escape")
		}
		code, _ := strconv.ParseUint(m[1]+m[2]+m[3], 16, 32)
		if code == 0 || code > unicode.MaxRune {
			return "", invalidParameter("invalid Unicode code point: %04X", code)
		}
		codes, text = append(codes, rune(code)), rest[len(m[0]):]
	}
}

func pairSurrogates(codes []rune) (string, error) {
	var text []byte
	for i := 0; i < len(codes); i++ {
		r := codes[i]
		if utf16.IsSurrogate(r) {
			i++
			if r = utf16.DecodeRune(r, codes[min(i, len(codes)-1)]); r == utf8.RuneError {
				return "", pgerr.New(pgerr.SyntaxError, "invalid Unicode surrogate pair")
			}
		}
		text = utf8.AppendRune(text, r)
	}
	return string(text), nil
}
