package textfile

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"splitql-proxy/catalog/footer"
	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/vector"
)

// tally is what a column's values have shown, in one file or in all.
type tally struct {
	// unfit holds the spellings that some value rules out. Strays rule out none.
	unfit spellingSet
	// typed counts the values that look like numbers, dates or booleans, and strays the others.
	typed, strays int64
	// isText is set once no other value can matter.
	isText bool
	// varied is set if the strays differ.
	varied, hasNullWords bool
	// stray is the first of those, and narrowest the value that last ruled out a spelling.
	stray, narrowest sample
	// hasNanoseconds is set if a time has more than six decimals.
	hasNanoseconds bool
	// withPoint and withComma are the most digits that numbers have under either convention.
	withPoint, withComma digits
}

// sample is a value and where it is.
type sample struct {
	value, path string
	row         int64
}

func (s sample) String() string { return fmt.Sprintf("%.60q in row %d of %q", s.value, s.row, s.path) }

func (t *tally) merge(other *tally) {
	if t.unfit|other.unfit != t.unfit {
		t.narrowest = other.narrowest
	}
	t.unfit, t.typed, t.strays = t.unfit|other.unfit, t.typed+other.typed, t.strays+other.strays
	t.hasNanoseconds = t.hasNanoseconds || other.hasNanoseconds
	t.withPoint.widen(other.withPoint)
	t.withComma.widen(other.withComma)
	t.stray, t.hasNullWords = cmp.Or(t.stray, other.stray), t.hasNullWords || other.hasNullWords
	t.isText, t.varied = t.isText || other.isText, t.varied || other.varied || other.strays > 0 && other.stray.value != t.stray.value
}

// strayShare is how many times rarer strays that differ must be to count as dirt in a column of another type.
const strayShare = 100

// settleCSV returns the spelling of every value. Where the choice would be a guess, and a wrong
// one would give wrong sums or orders, it says what to settle.
func (t *tally) settleCSV(name string) (*spelling, error) {
	asText := fmt.Sprintf("add %q to text_columns in the table's configuration.", name)
	fits := ^t.unfit & (1<<len(csvSpellings) - 1)
	switch {
	case t.isText, t.typed <= t.strays, t.varied && t.strays*strayShare > t.typed:
		return text, nil
	case t.strays > 0:
		return nil, pgerr.New(pgerr.DatatypeMismatch, "column %q has numbers, dates or booleans, and also %s", name, t.stray).
			WithHint("Mend the file, which may have a row of units or totals, or %s", asText)
	case fits == 0:
		return nil, pgerr.New(pgerr.DatatypeMismatch, "column %q has numbers or dates that are spelled in an unknown way, or in several, such as %s", name, t.narrowest).
			WithHint(`Mend the file, set decimal_separator = "," if that is the cause, or %s`, asText)
	}
	chosen := csvSpellings[fits.first()]
	if rival := rivals[chosen.convention]; rival != "" && fits&csvSpellingsIf(func(s *spelling) bool { return s.convention == rival }) != 0 {
		key := "decimal_separator"
		if rival == monthFirst {
			key = "date_order"
		}
		return nil, pgerr.New(pgerr.DatatypeMismatch, "column %q can be read in two ways, as can %s", name, t.narrowest).
			WithHint("Set %s to %q or %q, or %s", key, chosen.convention, rival, asText)
	}
	return chosen, nil
}

// typeOf returns the column's type, given the spelling of its values.
func (t *tally) typeOf(s *spelling) footer.Type {
	switch {
	case s.t != fixedPoint:
		return s.t
	case s.convention == decimalComma:
		return t.withComma.fittingType()
	}
	return t.withPoint.fittingType()
}

// counter fills a tally from a CSV column. Patterns are slow, so it tries them once for each
// form of value: what is left when its digits are made alike.
type counter struct {
	*tally
	path  string
	forms map[string]*form
	// last is the form of the last value, and key a buffer for that of the next.
	last *form
	key  []byte
}

type form struct {
	key                        string
	fits                       spellingSet
	isMissing, isCode, isTyped bool
	withPoint, withComma       digits
}

const (
	// maxTypedLength is more than any number or date takes.
	maxTypedLength = 64
	// enoughStrays that differ make a column text.
	enoughStrays = 1000
)

func newCounter(t *tally, path string) *counter {
	return &counter{tally: t, path: path, forms: map[string]*form{}, last: &form{isMissing: true}}
}

func (c *counter) formOf(value string) *form {
	if len(value) > maxTypedLength {
		return &form{}
	}
	c.key = append(c.key[:0], value...)
	for i, b := range c.key {
		if b-'1' < 9 {
			c.key[i] = '1'
		} else if b == '0' && i > 0 && c.key[i-1] == '1' {
			c.key[i] = '1' // Only a zero that starts a number tells anything.
		}
	}
	if c.last.key == string(c.key) {
		return c.last
	}
	if c.last = c.forms[string(c.key)]; c.last == nil {
		key := string(c.key)
		c.last = &form{key: key, isMissing: slices.Contains(nullWords, key), isCode: code.MatchString(key)}
		c.last.fits = csvSpellingsIf(func(s *spelling) bool { return s.pattern.MatchString(key) })
		c.last.withPoint, c.last.withComma = digitsOf(key, decimalPoint), digitsOf(key, decimalComma)
		c.hasNanoseconds = c.hasNanoseconds || nanoseconds.MatchString(key)
		c.last.isTyped, c.forms[key] = c.last.fits != 0 || lookalike.MatchString(key), c.last
	}
	return c.last
}

// count takes the values that follow the given number of rows, which is -1 if they start with the header.
func (c *counter) count(column *vector.Vector, before int64) {
	for row := int(max(0, -before)); row < column.Len && !c.isText; row++ {
		value := cell(column, row)
		here := func() sample { return sample{strings.Clone(value), c.path, before + int64(row) + 1} }
		switch f := c.formOf(value); {
		case f.isMissing:
			c.hasNullWords = c.hasNullWords || !column.IsNull(row)
		case f.isCode:
			c.isText = true
		case f.isTyped:
			c.typed++
			c.withPoint.widen(f.withPoint)
			c.withComma.widen(f.withComma)
			if unfit := c.unfit | ^validAmong(f.fits&^c.unfit, value); unfit != c.unfit {
				c.unfit, c.narrowest = unfit, here()
			}
		default:
			if c.strays++; c.strays == 1 {
				c.stray = here()
			}
			c.varied = c.varied || value != c.stray.value
			c.isText = c.varied && c.strays >= enoughStrays
		}
	}
}

func validAmong(set spellingSet, value string) spellingSet {
	for rest := set; rest != 0; rest &= rest - 1 {
		if valid := csvSpellings[rest.first()].valid; valid != nil && !valid(value) {
			set &^= 1 << rest.first()
		}
	}
	return set
}
