package functions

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
	provide(
		trimFunction("pg_btrim", strings.Trim),
		trimFunction("pg_ltrim", strings.TrimLeft),
		trimFunction("pg_rtrim", strings.TrimRight),
		padFunction("pg_lpad", true),
		padFunction("pg_rpad", false),
		sized(goAppend("pg_repeat", sqlTypes(sqlText, sqlInteger), repeatText), repeatedSize),
		goAppend("pg_reverse", sqlTypes(sqlText), reverseText),
		go1("pg_chr", characterOf),
		go4("pg_overlay", overlayText),
		go2("pg_to_base", func(n int64, base int32) (string, error) { return strconv.FormatUint(uint64(n), int(base)), nil }),
		go3("pg_split_part", splitPart),
		sized(goAppend("pg_replace", sqlTypes(sqlText, sqlText, sqlText), appendReplaced), replacedSize),
		go3("pg_substr", substringText),
		go2("pg_substr", func(text string, start int32) (string, error) { return text[charOffset(text, int(start)-1):], nil }),
	)
}

// trimFunction trims spaces. DuckDB's own trims either other white space too, or slowly.
func trimFunction(name string, trim func(text, cutset string) string) vector.Function {
	return go1(name, func(text string) (string, error) { return trim(text, " "), nil })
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
		if last := text[len(text)-1]; last < utf8.RuneSelf {
			dst, text = append(dst, last), text[:len(text)-1]
			continue
		}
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
