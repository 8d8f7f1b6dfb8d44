package regex

import (
	"cmp"
	"slices"
	"sort"
	"sync"
	"unicode"
)

// maxCode is the highest character that an escape may name.
const maxCode = 0x7ffffffe

type charRange struct{ lo, hi rune }

// charSet is a set of characters. In a normal one the ranges are in order and apart.
type charSet []charRange

func (s charSet) normal() charSet {
	slices.SortFunc(s, func(a, b charRange) int { return cmp.Compare(a.lo, b.lo) })
	var merged charSet
	for _, r := range s {
		if last := len(merged) - 1; last >= 0 && r.lo <= merged[last].hi+1 {
			merged[last].hi = max(merged[last].hi, r.hi)
		} else {
			merged = append(merged, r)
		}
	}
	return merged
}

func (s charSet) complement() charSet {
	rest, from := charSet{}, rune(0)
	for _, r := range s {
		if r.lo > from {
			rest = append(rest, charRange{from, r.lo - 1})
		}
		from = r.hi + 1
	}
	if from <= maxCode {
		rest = append(rest, charRange{from, maxCode})
	}
	return rest
}

func (s charSet) contains(r rune) bool {
	i := sort.Search(len(s), func(i int) bool { return s[i].hi >= r })
	return i < len(s) && s[i].lo <= r
}

// The classes are those of the C library under C.UTF-8.

func isDigit(r rune) bool { return '0' <= r && r <= '9' }

// IsAlphanumeric reports whether a character is in [[:alnum:]].
func IsAlphanumeric(r rune) bool {
	if r <= unicode.MaxASCII {
		return isDigit(r) || 'a' <= r|0x20 && r|0x20 <= 'z'
	}
	return unicode.In(r, unicode.L, unicode.Nd, unicode.Nl, unicode.Other_Alphabetic)
}

func isWord(r rune) bool { return r == '_' || IsAlphanumeric(r) }

func isSpace(r rune) bool {
	return unicode.IsSpace(r) && r != 0x85 && r != 0xa0 && r != 0x2007 && r != 0x202f
}

func isPrint(r rune) bool { return unicode.IsGraphic(r) || unicode.In(r, unicode.Cf, unicode.Co) }

func isGraph(r rune) bool { return isPrint(r) && !isSpace(r) }

func isUpper(r rune) bool {
	return unicode.In(r, unicode.Lu, unicode.Other_Uppercase) || unicode.ToLower(r) != r
}

func isLower(r rune) bool {
	return unicode.In(r, unicode.Ll, unicode.Other_Lowercase) || unicode.ToUpper(r) != r
}

var fixedClasses = map[string]charSet{
	"digit": {{'0', '9'}}, "xdigit": {{'0', '9'}, {'A', 'F'}, {'a', 'f'}},
	"blank": {{'\t', '\t'}, {' ', ' '}}, "cntrl": {{0, 0x1f}, {0x7f, 0x9f}}, "ascii": {{0, 0x7f}},
}

var localeClasses = map[string]func(rune) bool{
	"alnum": IsAlphanumeric, "word": isWord, "space": isSpace, "print": isPrint, "graph": isGraph, "upper": isUpper, "lower": isLower,
	"alpha": func(r rune) bool { return IsAlphanumeric(r) && !isDigit(r) },
	"punct": func(r rune) bool { return isGraph(r) && !IsAlphanumeric(r) },
}

type classKey struct {
	name  string
	ascii bool
}

var listedClasses sync.Map // classKey to charSet

func namedClass(name string, ascii bool) charSet {
	if set, ok := fixedClasses[name]; ok {
		return set
	}
	member := localeClasses[name]
	if member == nil {
		panic(invalid("invalid character class"))
	}
	if set, ok := listedClasses.Load(classKey{name, ascii}); ok {
		return set.(charSet)
	}
	var set charSet
	for r := rune(0); r <= unicode.MaxRune && (!ascii || r <= unicode.MaxASCII); r++ {
		if r == firstUnassignedPlane {
			r = lastAssignedPlanes
		}
		switch last := len(set) - 1; {
		case !member(r):
		case last >= 0 && set[last].hi == r-1:
			set[last].hi = r
		default:
			set = append(set, charRange{r, r})
		}
	}
	listedClasses.Store(classKey{name, ascii}, set)
	return set
}

// Planes 4 to 13 hold no characters.
const firstUnassignedPlane, lastAssignedPlanes = 0x40000, 0xe0000
