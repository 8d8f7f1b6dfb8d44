package collate

import (
	"encoding/binary"
	"fmt"
	"hash/fnv"
	"strings"
	"sync"
	"unicode/utf8"
)

// Spaces says what a collation makes of the spaces at the end of a text.
type Spaces byte

// The ways.
const (
	// SpacesCount tells 'a' from 'a '.
	SpacesCount Spaces = iota
	// SpacesTrimmed leaves them out.
	SpacesTrimmed
	// SpacesPad fills the shorter text with them, which puts 'a' after 'a\t'.
	SpacesPad
)

// Weights is a collation that gives each character a weight, and compares texts by their characters' weights
// in turn. Those of MySQL and SQLite that ignore case are such. It is immutable.
type Weights struct {
	byRune map[rune]string
	spaces Spaces
	// folds gives, for a character that weighs the same as a lower one, the lowest.
	folds map[rune]rune
}

// WeightsMark starts the key of any Weights. They are too large to travel in a query, and exist only in the process that read them.
const WeightsMark = "splitql-weights-"

var weightsByKey sync.Map

// ByWeights returns the collation that has the given weights. A character with none equals only itself, and sorts last.
func ByWeights(name string, byRune map[rune]string, spaces Spaces) string {
	w := &Weights{byRune: byRune, spaces: spaces, folds: map[rune]rune{}}
	lowest, digest := map[string]rune{}, uint64(spaces)
	for r, weight := range byRune {
		hash := fnv.New64a()
		hash.Write(append(utf8.AppendRune(nil, r), weight...))
		digest += hash.Sum64()
		if other, found := lowest[weight]; !isWildcard(r) && (!found || r < other) {
			lowest[weight] = r
		}
	}
	for r, weight := range byRune {
		if !isWildcard(r) && lowest[weight] != r {
			w.folds[r] = lowest[weight]
		}
	}
	key := fmt.Sprintf("%s%x", WeightsMark, digest)
	weightsByKey.LoadOrStore(key, w)
	return Foreign{Kind: Weighted, Name: name, Weights: key}.Collation()
}

func isWildcard(r rune) bool { return r == '%' || r == '_' || r == '\\' }

// WeightsOf returns nil for a collation that ByWeights did not make.
func WeightsOf(collation string) *Weights {
	found, _ := weightsByKey.Load(ForeignOf(collation).Weights)
	w, _ := found.(*Weights)
	return w
}

// Covers reports whether every character of a text has a weight.
func (w *Weights) Covers(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool {
		_, found := w.byRune[r]
		return !found
	})
}

// unweighted is above the start of any weight.
const unweighted = "\xff\xff\xff"

// Key appends bytes that compare as the text does.
func (w *Weights) Key(dst []byte, text string) []byte {
	space := w.byRune[' ']
	for _, r := range text {
		if weight, found := w.byRune[r]; found {
			dst = append(dst, weight...)
		} else {
			dst = binary.BigEndian.AppendUint32(append(dst, unweighted...), uint32(r))
		}
	}
	if w.spaces == SpacesCount {
		return dst
	}
	// The weight of a space may also be the last bytes of another's, so it is the characters that are trimmed.
	for text != "" {
		r, size := utf8.DecodeLastRuneInString(text)
		weight, found := w.byRune[r]
		if !found || weight != space && weight != "" {
			break
		}
		text, dst = text[:len(text)-size], dst[:len(dst)-len(weight)]
	}
	if w.spaces == SpacesPad {
		dst = append(dst, space...)
	}
	return dst
}

// Fold appends a text with one character in place of all that weigh the same. It leaves LIKE's wildcards as they are.
func (w *Weights) Fold(dst []byte, text string) []byte {
	for _, r := range text {
		if lowest, found := w.folds[r]; found {
			r = lowest
		}
		dst = utf8.AppendRune(dst, r)
	}
	return dst
}
