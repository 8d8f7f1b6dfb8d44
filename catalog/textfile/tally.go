package textfile

import (
	"cmp"
	"fmt"

	"splitql-proxy/catalog/footer"
	"splitql-proxy/internal/pgerr"
)

// tally is what a column's values have shown, in one file or in all.
type tally struct {
	// unfit holds the spellings that some value rules out. Strays rule out none.
	unfit spellingSet
	// typed counts the values that look like numbers, dates or booleans, and strays the others.
	typed, strays int64
	// isText is set once no other value can matter.
	isText bool
	// isDeclared is set if the configuration gives the type, so that no value is a stray.
	isDeclared bool
	// hasHeading is set if a value is the column's name.
	hasHeading bool
	// unfitJSON holds the kinds that some value of JSON rules out.
	unfitJSON jsonKind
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

// after returns the sample of a part of a file that has so many rows before it.
func (s sample) after(rows int64) sample {
	if s != (sample{}) {
		s.row += rows
	}
	return s
}

func (t *tally) isBlank() bool { return t.typed+t.strays == 0 && !t.isText }

// merge adds a tally of another file, or of what follows some rows of the same.
func (t *tally) merge(other *tally, rows int64) {
	if t.unfit|other.unfit != t.unfit {
		t.narrowest = other.narrowest.after(rows)
	}
	t.unfitJSON, t.hasHeading = t.unfitJSON|other.unfitJSON, t.hasHeading || other.hasHeading
	t.unfit, t.typed, t.strays = t.unfit|other.unfit, t.typed+other.typed, t.strays+other.strays
	t.hasNanoseconds = t.hasNanoseconds || other.hasNanoseconds
	t.withPoint.widen(other.withPoint)
	t.withComma.widen(other.withComma)
	t.stray, t.hasNullWords = cmp.Or(t.stray, other.stray.after(rows)), t.hasNullWords || other.hasNullWords
	t.isText, t.varied = t.isText || other.isText, t.varied || other.varied || other.strays > 0 && other.stray.value != t.stray.value
}

// strayShare is how many times rarer strays that differ must be to count as dirt in a column of another type.
const strayShare = 100

// settle returns the spelling of every value. Where the choice would be a guess, and a wrong
// one would give wrong sums or orders, it says what to settle.
func (t *tally) settle(name string) (*spelling, error) {
	switch {
	case t.isText, t.typed <= t.strays, t.varied && t.strays*strayShare > t.typed:
		return text, nil
	case t.strays > 0:
		return nil, pgerr.New(pgerr.DatatypeMismatch, "column %q has numbers, dates or booleans, and also %s", name, t.stray).
			WithHint("Mend the file, which may have a row of units or totals, or %s", asText(name))
	case t.fits() == 0:
		return nil, pgerr.New(pgerr.DatatypeMismatch, "column %q has numbers or dates that are spelled in an unknown way, or in several, such as %s", name, t.narrowest).
			WithHint(`Mend the file, set decimal_separator for decimal commas or date_order for years of two digits, or %s`, asText(name))
	}
	return t.narrowestSpelling(name)
}

func asText(column string) string {
	return fmt.Sprintf("add %q to text_columns in the table's configuration.", column)
}

func (t *tally) fits() spellingSet { return ^t.unfit & (1<<len(spellings) - 1) }

func (t *tally) settleDeclared(name string, declared footer.Type) (*spelling, error) {
	switch {
	case t.isText:
		return text, nil
	case t.fits() == 0:
		return nil, pgerr.New(pgerr.DatatypeMismatch, "column %q is declared as %s, and has %s", name, declared.Postgres(), t.narrowest).
			WithHint("All its values must be spelled in one way. Decimal commas may need decimal_separator, and years of two digits date_order.")
	}
	return t.narrowestSpelling(name)
}

func (t *tally) narrowestSpelling(name string) (*spelling, error) {
	chosen := spellings[t.fits().first()]
	if rival := rivals[chosen.convention]; rival != "" && t.fits()&spellingsIf(func(s *spelling) bool { return s.convention == rival }) != 0 {
		key := "decimal_separator"
		if rival == monthFirst {
			key = "date_order"
		}
		return nil, pgerr.New(pgerr.DatatypeMismatch, "column %q can be read in two ways, as can %s", name, t.narrowest).
			WithHint("Set %s to %q or %q, or %s", key, chosen.convention, rival, asText(name))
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
