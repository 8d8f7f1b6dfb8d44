// Package collate names collations, and maps case as each of them does.
package collate

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/language"

	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/regex"
)

// The canonical names of the collations that order by code point. Any other is an ICU locale,
// followed by libcSuffix if it was named as the C library does.
const (
	// C knows only ASCII's letters.
	C = "C"
	// Unicode knows all letters. The empty name means the same.
	Unicode = "C.utf8"
)

const libcSuffix = ".utf8"

var aliases = map[string]string{
	"default": "", "C": C, "POSIX": C, "ucs_basic": C,
	"C.utf8": Unicode, "C.UTF-8": Unicode, "pg_c_utf8": Unicode, "unicode": "und", "und-x-icu": "und",
}

// regional are the locales whose order is not that of their language.
var regional = []string{"fr_CA", "fa_AF", "sr_ME", "zh_HK", "zh_MO", "zh_TW"}

// Canonical returns the one name of a collation that PostgreSQL may know by several.
func Canonical(name string) (string, error) {
	if canonical, ok := aliases[name]; ok {
		return canonical, nil
	}
	locale, isICU := strings.CutSuffix(name, "-x-icu")
	if !isICU {
		locale = strings.TrimSuffix(strings.TrimSuffix(name, libcSuffix), ".UTF-8")
	}
	tag, err := language.Raw.Parse(locale)
	base, script, region := tag.Raw()
	spelled, suffix := tag.String(), ""
	if !isICU {
		spelled, suffix = base.String()+"_"+region.String(), libcSuffix
	}
	if err != nil || spelled != locale || len(tag.Extensions()) > 0 {
		return "", pgerr.New(pgerr.UndefinedObject, "collation %q for encoding \"UTF8\" does not exist", name)
	}
	usual, _ := language.Make(base.String()).Script()
	written, _ := tag.Script()
	switch local := base.String() + "_" + region.String(); {
	case !isICU && (local == "tr_TR" || local == "az_AZ"):
		return base.String(), nil // for their dotted and dotless i
	case written.String() == "Hant":
		return "zh_TW" + suffix, nil
	case len(tag.Variants()) > 0 || script != language.Script{} && script != usual:
		return "", pgerr.Unsupported("collation %q", name)
	case slices.Contains(regional, local):
		return local + suffix, nil
	}
	return base.String() + suffix, nil
}

// Locale returns the ICU locale that orders a canonical collation.
func Locale(collation string) string { return strings.TrimSuffix(collation, libcSuffix) }

// HasSimpleCase reports whether a collation maps case by Unicode's tables, one character for one.
func HasSimpleCase(collation string) bool {
	return collation == "" || strings.HasSuffix(collation, libcSuffix)
}

// ByCodePoint reports whether a canonical collation orders text as its bytes.
func ByCodePoint(collation string) bool {
	return collation == "" || collation == C || collation == Unicode
}

// A Mapper appends text in another case. Only one goroutine may use it.
type Mapper func(dst []byte, text string) []byte

// Upper returns a collation's upper().
func Upper(collation string) Mapper {
	return mapper(collation, cases.Upper, unicode.ToUpper, unicode.ToUpper)
}

// Lower returns a collation's lower().
func Lower(collation string) Mapper {
	return mapper(collation, cases.Lower, unicode.ToLower, unicode.ToLower)
}

// Title returns a collation's initcap().
func Title(collation string) Mapper {
	return mapper(collation, cases.Title, unicode.ToUpper, unicode.ToLower)
}

func mapper(collation string, full func(language.Tag, ...cases.Option) cases.Caser, initial, inner func(rune) rune) Mapper {
	if collation != C && !HasSimpleCase(collation) {
		caser := full(language.Make(collation))
		return func(dst []byte, text string) []byte { return append(dst, caser.String(text)...) }
	}
	return func(dst []byte, text string) []byte {
		inWord := false
		for _, r := range text {
			known := r < utf8.RuneSelf || collation != C
			if known && inWord {
				r = inner(r)
			} else if known {
				r = initial(r)
			}
			dst, inWord = utf8.AppendRune(dst, r), known && regex.IsAlphanumeric(r)
		}
		return dst
	}
}
