package dialect

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"

	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/internal/vector"
)

// unpadded drops the spaces that a character(n) is stored with and that do not count.
const unpadded = "rtrim($1, ' ')"

const maxNameBytes = 63

func init() {
	register(family{
		name: "Strings",
		casts: map[string]string{
			"text|varchar|name|char|unknown|pg_node_tree -> text|varchar|bpchar": identity,

			"bpchar -> text|varchar":           unpadded,
			"text|varchar|char -> name":        "pg_name($1)",
			"bpchar -> name":                   "pg_name(" + unpadded + ")",
			"text|varchar|bpchar|name -> char": "pg_char(pg_char_code($1))",
			"char -> int4":                     "pg_char_code($1)",
			"int4 -> char":                     "pg_char($1)",
		},
		templates: map[string]string{
			"text(bpchar)":                                unpadded,
			"text bpchar varchar(name|char)":              identity,
			"name(text|varchar)":                          "pg_name($1)",
			"length char_length character_length(bpchar)": "length(" + unpadded + ")::INTEGER",
		},
		modifiers: map[string]func(conversion) (Translation, error){"varchar|bpchar": limitLength},
		groupKeys: map[string]func(pgtypes.Type) (string, error){
			"bpchar": func(pgtypes.Type) (string, error) { return unpadded, nil },
		},
		runtime: []vector.Function{
			go1("pg_name", clipName), go1("pg_char", charOfCode), go1("pg_char_code", codeOfChar), go3("pg_fit_length", fitLength),
		},
	})
}

func limitLength(c conversion) (Translation, error) {
	length := c.To.Mod - 4
	sql := fmt.Sprintf("left($1, %d)", length)
	if !c.Explicit {
		sql = fmt.Sprintf("pg_fit_length($1, %d, %s)", length, vector.Quote(c.To.String()))
	}
	if c.To.OID == pgtypes.Bpchar {
		sql = fmt.Sprintf("pg_rpad(%s, %d, ' ')", sql, length)
	}
	return Translation{sql, c.To}, nil
}

// fitLength cuts off nothing but spaces.
func fitLength(text string, length int32, typeName string) (string, error) {
	end := charOffset(text, int(length))
	if strings.TrimLeft(text[end:], " ") != "" {
		return "", pgerr.New(pgerr.StringDataRightTruncation, "value too long for type %s(%d)", typeName, length)
	}
	return text[:end], nil
}

func clipName(text string) (string, error) {
	end := min(len(text), maxNameBytes)
	for end < len(text) && !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end], nil
}

// codeOfChar reads a "char", which is one signed byte: nothing, itself, or an octal escape.
func codeOfChar(text string) (int32, error) {
	if len(text) == 4 && text[0] == '\\' {
		if code, err := strconv.ParseUint(text[1:], 8, 9); err == nil {
			return int32(int8(code)), nil
		}
	}
	if text == "" {
		return 0, nil
	}
	return int32(int8(text[0])), nil
}

func charOfCode(code int32) (string, error) {
	switch {
	case code != int32(int8(code)):
		return "", pgerr.New(pgerr.NumericValueOutOfRange, `"char" out of range`)
	case code == 0:
		return "", nil
	case code < 0:
		return fmt.Sprintf(`\%03o`, byte(code)), nil
	}
	return string(code), nil
}
