package collate

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// The GNU C library compares letters and digits first, and looks at spaces, punctuation and symbols
// only to break ties: "de la Cruz" comes after "Dean". ICU sorts them before all letters.

// IgnoresPunctuation reports whether a canonical collation is one of the C library's.
func IgnoresPunctuation(collation string) bool {
	return !ByCodePoint(collation) && strings.HasSuffix(collation, libcSuffix)
}

func isPunctuation(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && unicode.In(r, unicode.P, unicode.Z, unicode.Sm, unicode.Sk, unicode.So, unicode.Cc, unicode.Cf)
}

// WithoutPunctuation keeps what a collation of the C library compares first.
func WithoutPunctuation(collation string) Mapper {
	spaceCounts := Locale(collation) == "es" || Locale(collation) == "pl"
	return func(dst []byte, text string) []byte {
		for _, r := range text {
			if !isPunctuation(r) || r == ' ' && spaceCounts {
				dst = utf8.AppendRune(dst, r)
			}
		}
		return dst
	}
}

// AppendPunctuationKey appends a text whose bytes break the ties of WithoutPunctuation. At each place the
// end comes first, then punctuation by code point, then any letter. What still ties goes by its own bytes.
func AppendPunctuationKey(dst []byte, text string) []byte {
	const end, punctuation, letter = '0', '1', '2'
	for _, r := range text {
		if isPunctuation(r) {
			dst = utf8.AppendRune(append(dst, punctuation), r)
		} else {
			dst = append(dst, letter)
		}
	}
	return append(append(dst, end), text...)
}
