package textfile

import (
	"math/bits"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"splitql-proxy/catalog/footer"
	"splitql-proxy/catalog/tableformat"
)

// spelling is a way to write the values of a type.
type spelling struct {
	t footer.Type
	// pattern sees a value's form, in which only leading zeros differ from other digits. valid may be nil.
	pattern *regexp.Regexp
	valid   *validator
	// read turns $1 into what DuckDB casts. Empty is $1 itself.
	read string
	// convention is the value of the option that it depends on, if any.
	convention string
	// onlyDeclared is set if it needs the column's type to be given, and hasShortYear if it needs the order of dates.
	onlyDeclared, hasShortYear bool
}

var text = &spelling{t: tableformat.Text}

// The conventions, in pairs of which a table follows one.
const (
	dayFirst, monthFirst       = "dmy", "mdy"
	decimalPoint, decimalComma = ".", ","
)

var rivals = map[string]string{dayFirst: monthFirst, monthFirst: dayFirst, decimalPoint: decimalComma, decimalComma: decimalPoint}

func whole(pattern string) *regexp.Regexp { return regexp.MustCompile(`^(?:` + pattern + `)$`) }

const (
	integer     = `[-+]?(0|[1-9]\d*)`
	pointNumber = integer + `|[-+]?(0|[1-9]\d*)?\.\d+`
	// shortInteger surely fits a bigint.
	shortInteger = `[-+]?(0|[1-9]\d{0,14})`
	exponent     = `([eE](-\d{1,3}|\+?\d{1,2}))?`
	anyExponent  = `([eE][-+]?\d{1,4})?`
	notFinite    = `|NaN|nan|[-+]?(inf|Inf|Infinity)`
	// spaces are those that set off thousands.
	spaces = " \u00a0\u202f"
)

func grouped(separators string) string { return `[-+]?[1-9]\d{0,2}([` + separators + `]\d{3}){1,4}` }

var commaNumber = `(` + integer + `|` + grouped(".") + `)(,\d+)?|` + grouped(spaces) + `,\d+`

const (
	withoutCommas = "replace($1, ',', '')"
	withPoint     = "translate($1, ',." + spaces + "', '.')"
)

var (
	// fixedPoint stands for a numeric with as many digits as a column's values need.
	fixedPoint = footer.Type{Kind: footer.Decimal, Precision: 1}
	anyNumber  = footer.Type{Kind: footer.Decimal}
	jsonb      = footer.Type{Kind: footer.JSON}
)

// numberSpellings are narrowest first. Only exponents and NaN tell that numbers were doubles.
var numberSpellings = []*spelling{
	{t: tableformat.BigInt, pattern: whole(`[-+]?(0|[1-9]\d{0,18})`), valid: beyond(bigIntDigits, fitsBigInt)},
	{t: footer.Type{Kind: footer.Decimal, Precision: 38}, pattern: whole(`[-+]?(0|[1-9]\d{0,37})`)},
	{t: fixedPoint, convention: decimalPoint, pattern: whole(pointNumber)},
	{t: tableformat.Double, convention: decimalPoint, pattern: whole(`(` + pointNumber + `)` + exponent + notFinite), valid: beyond(doubleDigits, survivesDouble)},
	{t: anyNumber, convention: decimalPoint, pattern: whole(`(` + pointNumber + `)` + anyExponent + notFinite)},
	{t: tableformat.BigInt, convention: decimalPoint, pattern: whole(shortInteger + `|` + grouped(",")), read: withoutCommas},
	{t: fixedPoint, convention: decimalPoint, pattern: whole(`(` + integer + `|` + grouped(",") + `)(\.\d+)?`), read: withoutCommas},
	amounts(`\$`), amounts("£"), amounts("€"),
	{t: tableformat.BigInt, convention: decimalComma, pattern: whole(shortInteger + `|` + grouped(".")), read: "replace($1, '.', '')"},
	{t: fixedPoint, convention: decimalComma, pattern: whole(commaNumber), read: withPoint},
	{t: tableformat.Double, convention: decimalComma, pattern: whole(`(` + commaNumber + `)` + exponent + notFinite), read: withPoint, valid: beyond(doubleDigits, survivesDoubleWithComma)},
	{t: anyNumber, convention: decimalComma, pattern: whole(`(` + commaNumber + `)` + anyExponent + notFinite), read: withPoint},
	{t: fixedPoint, convention: decimalComma, pattern: whole(`(` + commaNumber + `)([` + spaces + `]?€)?`), read: "replace(" + withPoint + ", '€', '')"},
}

// amounts are numbers as accounts have them, in one currency at most. Brackets and a sign after the number
// count only with decimals or a currency, since (1) may be a label.
func amounts(currency string) *spelling {
	const units, cents = `(0|[1-9]\d*|[1-9]\d{0,2}(,\d{3}){1,4})`, `\.\d+`
	const number = units + `(` + cents + `)?`
	surely := `(` + currency + number + `|` + units + cents + `)`
	return &spelling{
		t: fixedPoint, convention: decimalPoint,
		pattern: whole(`[-−]?(` + currency + ` ?)?` + number + `|` + currency + `[-−]` + number + `|\(` + surely + `\)|` + surely + `-`),
		read:    `CASE WHEN regexp_matches($1, '[-−(]') THEN '-' ELSE '' END || regexp_replace($1, '[^0-9.]', '', 'g')`,
	}
}

// declaredSpellings would be guesses, unless the column's type is given.
var declaredSpellings = []*spelling{
	{t: tableformat.Boolean, pattern: whole(`(?i)true|false|t|f|yes|no|y|n`), read: "trim($1)", onlyDeclared: true},
	{t: tableformat.Boolean, pattern: whole(`\d`), read: "trim($1)", valid: beyond(0, isFlag), onlyDeclared: true},
	{t: tableformat.BigInt, pattern: whole(`[-+]?\d{1,18}(\.\d+)?`), valid: beyond(0, isWhole), onlyDeclared: true},
	{t: anyNumber, convention: decimalPoint, pattern: whole(`[-+]?(\d+\.?\d*|\.\d+)` + anyExponent + notFinite), onlyDeclared: true},
}

// spellings are narrowest first.
var spellings = slices.Concat(
	[]*spelling{{t: tableformat.Boolean, pattern: whole(`(?i)true|false`), read: "trim($1)"}}, numberSpellings, timeSpellings, declaredSpellings,
)

var (
	// nullWords are what R, MySQL and others write for NULL. In a text column they are text.
	nullWords   = []string{"", "NA", "N/A", "n/a", "#N/A", "NULL", "null", "None", `\N`}
	nanoseconds = regexp.MustCompile(`:\d\d\.\d{7}`)
	// code is digits that would lose something as a number: a postcode, a telephone number.
	code = whole(`0\d+(\.\d+)?|\+\d{7,}|\d{39,}`)
	// lookalike is a number or a date that no spelling may read, and that would sort wrongly as text.
	lookalike = whole(`\(?[-+−]?\p{Sc}? ?[-−]?(\p{Nd}+|\p{Nd}{1,3}([,.'` + spaces + `]\p{Nd}{3})+)([,.．]\p{Nd}+)?[` + spaces + `]?[-)%\p{Sc}]?` +
		`|(\d\d?/\d\d?/\d\d|\d\d?[-./]\d\d?[-./]\d{4}|\d{4}[-./]\d\d[-./]\d\d|\d\d?[- ]` + monthName + `[- ]\d{2,4}|` + monthName + ` \d\d?, \d{4})` +
		`(,?[ T]` + clock + ` ?([AaPp][Mm]|Z|[-+]\d\d(:?\d\d)?)?)?`)
)

// spellingSet has a bit for each of a list of spellings.
type spellingSet uint64

func (set spellingSet) first() int { return bits.TrailingZeros64(uint64(set)) }

func spellingsIf(test func(*spelling) bool) (set spellingSet) {
	for i, s := range spellings {
		if test(s) {
			set |= 1 << i
		}
	}
	return set
}

// validator returns a test of the values of a form, or nil if all are valid.
type validator func(form string) func(value string) bool

// beyond tests only the forms that are longer than a length, or have a long exponent.
func beyond(length int, valid func(string) bool) *validator {
	return new(validator(func(form string) func(string) bool {
		if len(form) <= length && !hasLongExponent(form) {
			return nil
		}
		return valid
	}))
}

func fitsBigInt(value string) bool {
	_, err := strconv.ParseInt(value, 10, 64)
	return err == nil
}

func isWhole(value string) bool {
	_, fraction, _ := strings.Cut(value, ".")
	return strings.Trim(fraction, "0") == ""
}

func isFlag(value string) bool { return value == "0" || value == "1" }
