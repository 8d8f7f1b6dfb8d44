package collate

import (
	"cmp"
	"encoding/json"
	"strings"
)

// Kind says in what way text from another database compares.
type Kind byte

// The kinds. Those up to Opaque stand for types, which a cast to text leaves behind. The others are collations.
const (
	// Native is any collation that has a canonical name.
	Native Kind = 0
	// Enum is ordered as its labels are listed.
	Enum Kind = 'e'
	// Choice is MySQL's ENUM. It sorts as its labels are listed, and is plain text in any expression.
	Choice Kind = 'm'
	// Citext compares as its lower case does.
	Citext Kind = 'i'
	// Opaque is the text of a type that is not known here. It can only be passed on.
	Opaque Kind = 'o'
	// Weighted is a collation whose Weights are known.
	Weighted Kind = 'w'
	// Unordered is a collation of which only this is known: equal texts have equal bytes.
	Unordered Kind = 'u'
	// Nondeterministic is a collation of which not even that is known.
	Nondeterministic Kind = 'n'
)

// IsType reports whether a kind stands for a type.
func (k Kind) IsType() bool { return k == Enum || k == Choice || k == Citext || k == Opaque }

// Foreign describes values that are read as text and compare by another database's rules. It travels in
// their type as the collation, and so follows them through CASE, arrays, windows and subqueries.
type Foreign struct {
	Kind Kind `json:"-"`
	// Name is the type's or the collation's, for messages.
	Name string
	// Labels are an Enum's or a Choice's, in order. There are none if the order is not known.
	Labels []string `json:",omitempty"`
	// Base is the collation of a value once it is cast to text.
	Base string `json:",omitempty"`
	// Weights is the key of a Weighted collation's.
	Weights string `json:",omitempty"`
	// Upstream is the schema and name of a type of the upstream's, to which a load casts back.
	Upstream []string `json:",omitempty"`
	// Composite is set for an Opaque row, which IS NULL if its fields are.
	Composite bool `json:",omitempty"`
}

// foreignMark starts no canonical name.
const foreignMark = "@"

// Collation returns the name under which f travels.
func (f Foreign) Collation() string {
	described, _ := json.Marshal(f) // it has only strings
	return foreignMark + string(f.Kind) + string(described)
}

// KindOf is ForeignOf(collation).Kind, at no cost.
func KindOf(collation string) Kind {
	if !strings.HasPrefix(collation, foreignMark) {
		return Native
	}
	return Kind(collation[len(foreignMark)])
}

// ForeignOf is the inverse of Collation.
func ForeignOf(collation string) Foreign {
	f := Foreign{Kind: KindOf(collation)}
	if f.Kind != Native {
		_ = json.Unmarshal([]byte(collation[len(foreignMark)+1:]), &f) // Collation wrote it
	}
	return f
}

// Name returns what to call a collation in a message.
func Name(collation string) string { return cmp.Or(ForeignOf(collation).Name, collation) }

// OfText returns the collation that a value has once it is cast to text.
func OfText(collation string) string {
	if KindOf(collation).IsType() {
		return ForeignOf(collation).Base
	}
	return collation
}

// OfLocale returns the canonical collation of an ICU locale, or of one of the C library's in any encoding.
func OfLocale(locale string, isICU bool) (string, error) {
	plain, _, hasEncoding := strings.Cut(locale, ".")
	switch {
	case isICU:
		return Canonical(strings.ReplaceAll(locale, "_", "-") + "-x-icu")
	case plain == C && hasEncoding:
		return Unicode, nil
	}
	return Canonical(plain)
}
