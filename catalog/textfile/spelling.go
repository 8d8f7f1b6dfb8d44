package textfile

import (
	"math/bits"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"splitql-proxy/catalog/footer"
	"splitql-proxy/catalog/tableformat"
)

// spelling is a way to write the values of a type.
type spelling struct {
	t footer.Type
	// pattern sees a value's form, in which only leading zeros differ from other digits. valid, if set, sees the value.
	pattern *regexp.Regexp
	valid   func(string) bool
	// read turns $1 into what DuckDB casts. Empty is $1 itself.
	read string
	// convention is the value of the option that it depends on, if any.
	convention string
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
	clock        = `\d\d?:\d\d(:\d\d(\.\d+)?)?`
	monthName    = `(Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)`
	yearLast     = `\d\d?/\d\d?/\d{4}|\d\d?-\d\d?-\d{4}`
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
)

func reordered(order string) string {
	return `regexp_replace($1, '(\d+)\D(\d+)\D(\d+)', '` + order + `')`
}

// csvSpellings are narrowest first. Only exponents and NaN tell that numbers were doubles.
var csvSpellings = slices.Concat([]*spelling{
	{t: tableformat.Boolean, pattern: whole(`(?i)true|false`), read: "trim($1)"},
	{t: tableformat.BigInt, pattern: whole(`[-+]?(0|[1-9]\d{0,18})`), valid: fitsBigInt},
	{t: footer.Type{Kind: footer.Decimal, Precision: 38}, pattern: whole(`[-+]?(0|[1-9]\d{0,37})`)},
	{t: fixedPoint, convention: decimalPoint, pattern: whole(pointNumber)},
	{t: tableformat.Double, convention: decimalPoint, pattern: whole(`(` + pointNumber + `)` + exponent + notFinite), valid: survivesDouble},
	{t: anyNumber, convention: decimalPoint, pattern: whole(`(` + pointNumber + `)` + anyExponent + notFinite)},
	{t: tableformat.BigInt, convention: decimalPoint, pattern: whole(shortInteger + `|` + grouped(",")), read: withoutCommas},
	{t: fixedPoint, convention: decimalPoint, pattern: whole(`(` + integer + `|` + grouped(",") + `)(\.\d+)?`), read: withoutCommas},
	{t: tableformat.BigInt, convention: decimalComma, pattern: whole(shortInteger + `|` + grouped(".")), read: "replace($1, '.', '')"},
	{t: fixedPoint, convention: decimalComma, pattern: whole(commaNumber), read: withPoint},
	{t: tableformat.Double, convention: decimalComma, pattern: whole(`(` + commaNumber + `)` + exponent + notFinite), read: withPoint, valid: survivesDoubleWithComma},
	{t: anyNumber, convention: decimalComma, pattern: whole(`(` + commaNumber + `)` + anyExponent + notFinite), read: withPoint},
	{t: tableformat.TimestampTZ, pattern: whole(`\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d(\.\d+)?(Z| UTC|[-+]\d\d(:?\d\d)?)`), valid: validAs(0, 1, 2)},
},
	dated(spelling{valid: validAs(0, 1, 2)}, `\d{4}-\d\d?-\d\d?|\d{4}/\d\d?/\d\d?`, `[ T]`+clock),
	dated(spelling{valid: validAs(2, 1, 0), read: reordered(`\3-\2-\1`), convention: dayFirst}, yearLast+`|\d\d?\.\d\d?\.\d{4}`, ` `+clock),
	dated(spelling{valid: validAs(2, 0, 1), read: reordered(`\3-\1-\2`), convention: monthFirst}, yearLast, ` `+clock),
	dated(spelling{valid: validWithName, read: `strptime(replace(trim($1), '-', ' '), ['%d %b %Y', '%d %b %Y %H:%M', '%d %b %Y %H:%M:%S'])`},
		`\d\d?[- ]`+monthName+`[- ]\d{4}`, ` \d\d?:\d\d(:\d\d)?`),
)

// dated returns a spelling of dates, and one of timestamps whose time may be left out.
func dated(s spelling, date, time string) []*spelling {
	withTime := s
	s.t, s.pattern = tableformat.Date, whole(date)
	withTime.t, withTime.pattern = tableformat.Timestamp, whole(`(`+date+`)(`+time+`)?`)
	return []*spelling{&s, &withTime}
}

var (
	// nullWords are what R, MySQL and others write for NULL. In a text column they are text.
	nullWords   = []string{"", "NA", "N/A", "n/a", "#N/A", "NULL", "null", "None", `\N`}
	nanoseconds = regexp.MustCompile(`:\d\d\.\d{7}`)
	// code is digits that would lose something as a number: a postcode, a telephone number.
	code = whole(`0\d+(\.\d+)?|\+\d{7,}|\d{39,}`)
	// lookalike is a number or a date that no spelling may read, and that would sort wrongly as text.
	lookalike = whole(`\(?[-+−]?\p{Sc}? ?[-−]?(\p{Nd}+|\p{Nd}{1,3}([,.'` + spaces + `]\p{Nd}{3})+)([,.．]\p{Nd}+)?[` + spaces + `]?[-)%\p{Sc}]?` +
		`|(\d\d?/\d\d?/\d\d|\d\d?[-./]\d\d?[-./]\d{4}|\d{4}[-./]\d\d[-./]\d\d|\d\d?[- ]` + monthName + `[a-z]*[- ]\d{2,4}|` + monthName + `[a-z]* \d\d?, \d{4})` +
		`(,?[ T]` + clock + ` ?([AaPp][Mm]|Z|[-+]\d\d(:?\d\d)?)?)?`)
)

// spellingSet has a bit for each of a list of spellings.
type spellingSet uint32

const everySpelling = ^spellingSet(0)

func (set spellingSet) first() int { return bits.TrailingZeros32(uint32(set)) }

func csvSpellingsIf(test func(*spelling) bool) (set spellingSet) {
	for i, s := range csvSpellings {
		if test(s) {
			set |= 1 << i
		}
	}
	return set
}

// ruledOut returns the spellings that cannot be meant. Decimal commas go with semicolons.
func (o *CSVOptions) ruledOut(delimiter string) spellingSet {
	separator := o.DecimalSeparator
	if separator == "" && delimiter != ";" {
		separator = decimalPoint
	}
	return csvSpellingsIf(func(s *spelling) bool {
		return s.convention != "" && (s.convention == rivals[separator] || s.convention == rivals[o.DateOrder])
	})
}

func fitsBigInt(value string) bool {
	const safeLength = 18
	if len(value) <= safeLength {
		return true
	}
	_, err := strconv.ParseInt(value, 10, 64)
	return err == nil
}

// validAs checks a date whose year, month and day are at the given places among its numbers, and any time after it.
func validAs(year, month, day int) func(string) bool {
	return func(value string) bool {
		var n [6]int
		at := 0
		for i := 0; i < len(value) && at < len(n); i++ {
			if digit := value[i] - '0'; digit <= 9 {
				n[at] = n[at]*10 + int(digit)
			} else {
				at++
			}
		}
		return n[year] > 0 && n[month] >= 1 && n[month] <= 12 && n[day] >= 1 && n[3] < 24 && n[4] < 60 && n[5] < 60 &&
			(n[day] <= 28 || time.Date(n[year], time.Month(n[month]), n[day], 0, 0, 0, 0, time.UTC).Day() == n[day])
	}
}

func validWithName(value string) bool {
	at := strings.IndexAny(value, "- ") + 1
	month, err := time.Parse("Jan", value[at:at+3])
	return err == nil && validAs(2, 1, 0)(value[:at]+strconv.Itoa(int(month.Month()))+value[at+3:])
}
