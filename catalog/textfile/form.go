package textfile

import (
	"slices"
	"strings"
	"sync"
	"sync/atomic"
)

// form is what all values have in common that differ only in their digits. Patterns are slow, so they are
// tried once for each. Of the digits, only a zero that comes first tells anything.
type form struct {
	fits spellingSet
	// checks are what values must pass to keep some of those spellings.
	checks                     []check
	isMissing, isCode, isTyped bool
	hasNanoseconds             bool
	withPoint, withComma       digits
}

type check struct {
	spellings spellingSet
	valid     func(value string) bool
}

func (f *form) isValue() bool { return f.isTyped || f.isCode }

// fitting returns those of some spellings that a value of the form is valid in.
func (f *form) fitting(among spellingSet, value string) spellingSet {
	among &= f.fits
	for _, c := range f.checks {
		if among&c.spellings != 0 && !c.valid(value) {
			among &^= c.spellings
		}
	}
	return among
}

const (
	// maxTypedLength is more than any number or date takes.
	maxTypedLength = 64
	// leadLength is how far into a value a leading zero is looked for.
	leadLength = 8
	maxForms   = 1 << 16
)

var (
	// forms holds a *form by its key, for all files.
	forms     sync.Map
	formCount atomic.Int64
	prose     = &form{}
)

func formOf(value string) *form {
	if isProse(value) {
		return prose
	}
	key, first := []byte(value), true
	for i, b := range key {
		if !isDigit(b) {
			continue
		}
		if b != '0' || !first || i >= leadLength {
			key[i] = '1'
		}
		first = false
	}
	if known, ok := forms.Load(string(key)); ok {
		return known.(*form)
	}
	if formCount.Add(1)%maxForms == 0 {
		forms.Clear()
	}
	f := newForm(string(key))
	forms.Store(string(key), f)
	return f
}

// isProse spares most text the patterns. The few words that values have are listed.
func isProse(value string) bool {
	if len(value) > maxTypedLength {
		return true
	}
	const longestWord, mostWords = len("september"), 3
	words := 0
	for i := 0; i < len(value); i++ {
		start := i
		for i < len(value) && (value[i]|0x20)-'a' < 26 {
			i++
		}
		if i == start {
			continue
		}
		if words++; words > mostWords || i-start > longestWord {
			return true
		}
		var lower [longestWord]byte
		for at := start; at < i; at++ {
			lower[at-start] = value[at] | 0x20
		}
		if !valueWords[string(lower[:i-start])] {
			return true
		}
	}
	return false
}

var valueWords = func() map[string]bool {
	const words = "true false t f yes no y n on off e nan inf infinity z utc am pm na a null none"
	set := map[string]bool{}
	for _, word := range slices.Concat(strings.Fields(words), strings.Split(strings.ToLower(monthNames), "|")) {
		set[word] = true
	}
	return set
}()

func newForm(key string) *form {
	f := &form{
		isMissing: slices.Contains(nullWords, key), isCode: code.MatchString(key), hasNanoseconds: nanoseconds.MatchString(key),
		withPoint: digitsOf(key, decimalPoint), withComma: digitsOf(key, decimalComma), isTyped: lookalike.MatchString(key),
	}
	checked := map[*validator]spellingSet{}
	for i, s := range spellings {
		if s.pattern.MatchString(key) {
			f.fits, f.isTyped, checked[s.valid] = f.fits|1<<i, f.isTyped || !s.onlyDeclared, checked[s.valid]|1<<i
		}
	}
	delete(checked, nil)
	for validator, set := range checked {
		if valid := (*validator)(key); valid != nil {
			f.checks = append(f.checks, check{set, valid})
		}
	}
	return f
}
