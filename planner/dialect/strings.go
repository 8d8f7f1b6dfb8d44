package dialect

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/vector"
)

func init() {
	register(family{
		name: "Strings",
		templates: map[string]string{
			"|| textcat(text, text)":                    "$1 || $2",
			"length char_length character_length(text)": "length($1)::INTEGER",
			"octet_length(text|bpchar)":                 "strlen($1)::INTEGER",
			"bit_length(text)":                          "(strlen($1) * 8)::INTEGER",
			"ascii(text)":                               "ascii($1)",
			"left(text, int4)":                          "left($1, $2)",
			"right(text, int4)":                         "right($1, $2)",
			"strpos position(text, text)":               "strpos($1, $2)::INTEGER",
			"starts_with ^@(text, text)":                "starts_with($1, $2)",
			"translate(text, text, text)":               "translate($1, $2, $3)",
			"md5(text|bytea)":                           "md5($1)",
			"btrim(text, text)":                         "trim($1, $2)",
			"ltrim(text, text)":                         "ltrim($1, $2)",
			"rtrim(text, text)":                         "rtrim($1, $2)",
			"lpad(text, int4)":                          "pg_lpad($1, $2, ' ')",
			"rpad(text, int4)":                          "pg_rpad($1, $2, ' ')",
			"overlay(text, text, int4)":                 "pg_overlay($1, $2, $3, length($2)::INTEGER)",
			"to_hex(int4)":                              "pg_to_base($1::BIGINT & 4294967295, 16)",
			"to_oct(int4)":                              "pg_to_base($1::BIGINT & 4294967295, 8)",
			"to_bin(int4)":                              "pg_to_base($1::BIGINT & 4294967295, 2)",
			"to_hex(int8)":                              "pg_to_base($1, 16)",
			"to_oct(int8)":                              "pg_to_base($1, 8)",
			"to_bin(int8)":                              "pg_to_base($1, 2)",
			"~<~(text, text)":                           "$1 < $2",
			"~<=~(text, text)":                          "$1 <= $2",
			"~>~(text, text)":                           "$1 > $2",
			"~>=~(text, text)":                          "$1 >= $2",
		},
		calls: map[string]vector.Function{
			"btrim(text)":                     trimFunction("pg_btrim", strings.Trim),
			"ltrim(text)":                     trimFunction("pg_ltrim", strings.TrimLeft),
			"rtrim(text)":                     trimFunction("pg_rtrim", strings.TrimRight),
			"lpad(text, int4, text)":          padFunction("pg_lpad", true),
			"rpad(text, int4, text)":          padFunction("pg_rpad", false),
			"repeat(text, int4)":              sized(goAppend("pg_repeat", sqlTypes(sqlText, sqlInteger), repeatText), repeatedSize),
			"reverse(text)":                   goAppend("pg_reverse", sqlTypes(sqlText), reverseText),
			"chr(int4)":                       go1("pg_chr", characterOf),
			"overlay(text, text, int4, int4)": go4("pg_overlay", overlayText),
		},
		computed: map[string]func(Call) (Translation, error){
			"substr substring(text, int4)":       substring,
			"substr substring(text, int4, int4)": substring,
			"||(text, anynonarray)":              onText("$1 || $2"),
			"||(anynonarray, text)":              onText("$1 || $2"),
			"split_part(text, text, int4)": func(c Call) (Translation, error) {
				if n, ok := c.Args[2].constant(); ok && n.Int() > 0 && isPlainDelimiter(c.Args[1]) {
					return c.yields("split_part($1, $2, $3)")
				}
				return c.yields("pg_split_part($1, $2, $3)")
			},
			"replace(text, text, text)": replaceText,
			"concat concat_ws(...)":     concatenateOutputs,
		},
		runtime: []vector.Function{
			go2("pg_to_base", func(n int64, base int32) (string, error) { return strconv.FormatUint(uint64(n), int(base)), nil }),
			go3("pg_split_part", splitPart),
			sized(goAppend("pg_replace", sqlTypes(sqlText, sqlText, sqlText), appendReplaced), replacedSize),
			go3("pg_substr", substringText),
			go2("pg_substr", func(text string, start int32) (string, error) { return text[charOffset(text, int(start)-1):], nil }),
		},
	})
}

// trimFunction trims spaces. DuckDB's own trims either other white space too, or slowly.
func trimFunction(name string, trim func(text, cutset string) string) vector.Function {
	return go1(name, func(text string) (string, error) { return trim(text, " "), nil })
}

func concatenateOutputs(c Call) (Translation, error) {
	args, err := c.eachArg(outputText)
	return Translation{c.Name + "(" + strings.Join(args, ", ") + ")", c.Result}, err
}

// substring is DuckDB's own for positive constants. That one reads others from the end.
func substring(c Call) (Translation, error) {
	for _, arg := range c.Args[1:] {
		if n, ok := arg.constant(); !ok || n.Int() < 1 {
			return c.yields(callTemplate("pg_substr", len(c.Args)))
		}
	}
	return c.yields(callTemplate("substr", len(c.Args)))
}

// charOffset returns where the character after the first n starts, or the end.
func charOffset(text string, n int) int {
	if n >= len(text) {
		return len(text)
	}
	for at := range text {
		if n <= 0 {
			return at
		}
		n--
	}
	return len(text)
}

var errNegativeLength = pgerr.New(pgerr.SubstringError, "negative substring length not allowed")

func substringText(text string, start, count int32) (string, error) {
	if count < 0 {
		return "", errNegativeLength
	}
	text = text[charOffset(text, int(start)-1):]
	return text[:charOffset(text, int(count)+min(int(start), 1)-1)], nil
}

func overlayText(text, placed string, start, count int32) (string, error) {
	err := checkOverlay(start, count)
	return text[:charOffset(text, int(start)-1)] + placed + text[charOffset(text, int(start)+int(count)-1):], err
}

func checkOverlay(start, count int32) error {
	switch {
	case start <= 0:
		return errNegativeLength
	case int(start)+int(count) > math.MaxInt32:
		return pgerr.New(pgerr.NumericValueOutOfRange, "integer out of range")
	}
	return nil
}

func padFunction(name string, left bool) vector.Function {
	return sized(goAppend(name, sqlTypes(sqlText, sqlInteger, sqlText), func(dst []byte, r argRow) ([]byte, error) {
		text, length, fill := r.text(0), r.integer(1), r.text(2)
		text = text[:charOffset(text, length)]
		missing := length - utf8.RuneCountInString(text)
		if fill == "" || missing <= 0 {
			return append(dst, text...), nil
		}
		if !left {
			dst, text = append(dst, text...), ""
		}
		width := utf8.RuneCountInString(fill)
		dst = appendRepeated(dst, fill, missing/width)
		return append(append(dst, fill[:charOffset(fill, missing%width)]...), text...), nil
	}), func(r argRow) int { return min(len(r.text(2)), 1) * r.integer(1) * utf8.UTFMax })
}

func appendRepeated(dst []byte, text string, times int) []byte {
	if times <= 0 {
		return dst
	}
	start, size := len(dst), times*len(text)
	for dst = append(slices.Grow(dst, size), text...); len(dst) < start+size; {
		dst = append(dst, dst[start:min(len(dst), 2*start+size-len(dst))]...)
	}
	return dst
}

// replaceText is DuckDB's own if the text cannot grow much. That one does not check a result's size.
func replaceText(c Call) (Translation, error) {
	const maxGrowth = 4
	if to, ok := c.Args[2].constant(); ok {
		from, ok := c.Args[1].constant()
		if len(to.Text()) <= maxGrowth || ok && len(to.Text()) <= maxGrowth*len(from.Text()) {
			return c.yields("replace($1, $2, $3)")
		}
	}
	return c.yields("pg_replace($1, $2, $3)")
}

func replacedSize(r argRow) int {
	if r.text(1) == "" {
		return len(r.text(0))
	}
	return len(r.text(0)) + strings.Count(r.text(0), r.text(1))*(len(r.text(2))-len(r.text(1)))
}

func appendReplaced(dst []byte, r argRow) ([]byte, error) {
	for rest := r.text(0); ; {
		before, after, found := strings.Cut(rest, r.text(1))
		if !found || r.text(1) == "" {
			return append(dst, rest...), nil
		}
		dst, rest = append(append(dst, before...), r.text(2)...), after
	}
}

func repeatedSize(r argRow) int { return len(r.text(0)) * r.integer(1) }

func repeatText(dst []byte, r argRow) ([]byte, error) {
	return appendRepeated(dst, r.text(0), r.integer(1)), nil
}

func reverseText(dst []byte, r argRow) ([]byte, error) {
	for text := r.text(0); text != ""; {
		last, size := utf8.DecodeLastRuneInString(text)
		dst, text = utf8.AppendRune(dst, last), text[:len(text)-size]
	}
	return dst, nil
}

func characterOf(code int32) (string, error) {
	switch {
	case code < 0:
		return "", invalidParameter("character number must be positive")
	case code == 0:
		return "", pgerr.New(pgerr.ProgramLimitExceeded, "null character not permitted")
	case code > utf8.MaxRune:
		return "", pgerr.New(pgerr.ProgramLimitExceeded, "requested character too large for encoding: %d", code)
	case !utf8.ValidRune(code):
		return "", pgerr.New(pgerr.ProgramLimitExceeded, "requested character not valid for encoding: %d", code)
	}
	return string(code), nil
}

// isPlainDelimiter reports whether DuckDB is sure to split at an argument as PostgreSQL does.
func isPlainDelimiter(arg Arg) bool {
	delimiter, ok := arg.constant()
	return ok && delimiter.Text() != ""
}

func splitPart(text, delimiter string, n int32) (string, error) {
	switch {
	case n == 0:
		return "", invalidParameter("field position must not be zero")
	case delimiter == "" && (n == 1 || n == -1):
		return text, nil
	case delimiter == "":
		return "", nil
	case n < 0:
		n += int32(strings.Count(text, delimiter)) + 2
	}
	for more := true; more && n > 0; n-- {
		var part string
		if part, text, more = strings.Cut(text, delimiter); n == 1 {
			return part, nil
		}
	}
	return "", nil
}
