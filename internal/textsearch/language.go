package textsearch

import (
	"iter"
	"strings"

	"github.com/blevesearch/snowballstem"
	"github.com/blevesearch/snowballstem/english"

	"splitql-proxy/internal/pgerr"
)

// Analyzer turns words into lexemes as a text search configuration does. It is for one goroutine.
type Analyzer struct {
	// stemmer is nil for the simple configuration.
	stemmer *snowballstem.Env
	stems   map[string]string
}

// NewAnalyzer takes the name of one of PostgreSQL's configurations.
func NewAnalyzer(configuration string) (*Analyzer, error) {
	switch configuration {
	case "simple":
		return &Analyzer{}, nil
	case "english":
		return &Analyzer{stemmer: snowballstem.NewEnv(""), stems: map[string]string{}}, nil
	}
	return nil, pgerr.Unsupported("text search in %s", configuration).WithHint("Use the configuration simple or english.")
}

var stopWords = func() map[string]bool {
	words := map[string]bool{}
	for word := range strings.FieldsSeq(`a about above after again against all am an and any are as at be because been before being
		below between both but by can did do does doing don down during each few for from further had has have having he her here hers
		herself him himself his how i if in into is it its itself just me more most my myself no nor not now of off on once only or other
		our ours ourselves out over own s same she should so some such t than that the their theirs them themselves then there these they
		this those through to too under until up very was we were what when where which while who whom why will with you your yours
		yourself yourselves`) {
		words[word] = true
	}
	return words
}()

const (
	// maxStemmedBytes is the length past which a word is only put in lower case.
	maxStemmedBytes = 1000
	// maxStems bounds the memory of an Analyzer.
	maxStems = 1 << 16
)

// Stem returns a word's lexeme, or "" for a stop word.
func (a *Analyzer) Stem(word string) string {
	if a.stemmer == nil || len(word) > maxStemmedBytes {
		return strings.ToLower(word)
	}
	stem, known := a.stems[word]
	if known {
		return stem
	}
	if lower := strings.ToLower(word); !stopWords[lower] {
		a.stemmer.SetCurrent(lower)
		english.Stem(a.stemmer)
		stem = a.stemmer.Current()
	}
	if len(a.stems) < maxStems {
		a.stems[word] = stem
	}
	return stem
}

// lexeme returns a token's lexeme, and whether the token takes up a position. A stop word does, and has no lexeme.
func (a *Analyzer) lexeme(token Token) (lexeme string, counts bool) {
	if len(token.Text) > maxLexemeBytes {
		return "", false
	}
	switch token.Kind {
	case blank, tag, protocol, entity:
		return "", false
	case asciiWord, word, asciiPart, wordPart, asciiCompound, compound:
		return a.Stem(token.Text), true
	}
	return strings.ToLower(token.Text), true
}

// lexemes yields a lexeme for each position of a text.
func (a *Analyzer) lexemes(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for token := range Tokens(text) {
			if lexeme, counts := a.lexeme(token); counts && !yield(lexeme) {
				return
			}
		}
	}
}

// Vector is to_tsvector. The texts of a JSON value are kept a position apart, so that no phrase spans two.
func (a *Analyzer) Vector(texts ...string) Vector {
	var v Vector
	place := 0
	for _, text := range texts {
		before := len(v)
		for lexeme := range a.lexemes(text) {
			if place++; lexeme != "" {
				v = append(v, Lexeme{lexeme, []Position{positionAt(place, 0)}})
			}
		}
		if len(v) > before {
			place++
		}
	}
	return v.normalize(maxPositions - 1)
}
