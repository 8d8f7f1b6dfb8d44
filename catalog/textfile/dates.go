package textfile

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"splitql-proxy/catalog/tableformat"
)

const (
	monthNames = "January|February|March|April|May|June|July|August|September|October|November|December|" +
		"Jan|Feb|Mar|Apr|Jun|Jul|Aug|Sept|Sep|Oct|Nov|Dec"
	monthName = `(?i:` + monthNames + `)`
	clock     = `\d\d?:\d\d(:\d\d(\.\d+)?)?`
	meridiem  = `[` + spaces + `]?[AaPp][Mm]`
)

// dateStyle is a way to write a date.
type dateStyle struct {
	pattern string
	// order has y, m and d in the order of its numbers. Without m, the month has a name.
	order string
	// toISO turns $1 into the same with its date as year-month-day.
	toISO, convention string
	hasShortYear      bool
}

func reordered(order string) string {
	return `regexp_replace($1, '(\d+)\D(\d+)\D(\d+)', '` + order + `')`
}

// named is toISO for a date with a month's name, given a pattern for it and where that has the day, month and year.
func named(pattern, parts string) string {
	return `(regexp_replace($1, '` + pattern + `.*', '` + parts + `').strptime('%d %b %Y').strftime('%Y-%m-%d') || regexp_replace($1, '` + pattern + `', ''))`
}

// withCentury takes a year of two digits to lie from 1970 to 2069, as PostgreSQL does.
func withCentury(style dateStyle) dateStyle {
	const date = `^( *\w+\W\w+\W)`
	full := `regexp_replace(regexp_replace($1, '` + date + `([0-6]\d)\b', '\120\2'), '` + date + `(\d\d)\b', '\119\2')`
	style.pattern, style.toISO = strings.ReplaceAll(style.pattern, `\d{4}`, `\d\d`), strings.ReplaceAll(style.toISO, "$1", full)
	style.hasShortYear = true
	return style
}

const yearLast = `\d\d?/\d\d?/\d{4}|\d\d?-\d\d?-\d{4}`

var (
	isoDate      = dateStyle{pattern: `\d{4}-\d\d?-\d\d?|\d{4}/\d\d?/\d\d?`, order: "ymd", toISO: "$1"}
	dayMonthYear = dateStyle{pattern: yearLast + `|\d\d?\.\d\d?\.\d{4}`, order: "dmy", toISO: reordered(`\3-\2-\1`), convention: dayFirst}
	monthDayYear = dateStyle{pattern: yearLast, order: "mdy", toISO: reordered(`\3-\1-\2`), convention: monthFirst}
	dayNameYear  = dateStyle{pattern: `\d\d?[- ]` + monthName + `[- ]\d{4}`, order: "dy", toISO: named(`^ *(\d+).(\w{3})\w*.(\d+)`, `\1 \2 \3`)}
	nameDayYear  = dateStyle{pattern: monthName + ` \d\d?,? \d{4}`, order: "dy", toISO: named(`^ *(\w{3})\w* (\d+),? (\d+)`, `\2 \1 \3`)}
)

var timeSpellings = slices.Concat(
	[]*spelling{{t: tableformat.TimestampTZ, pattern: whole(`\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d(\.\d+)?(Z| UTC|[-+]\d\d(:?\d\d)?)`), valid: withValidOffset(validTime("ymd"))}},
	isoDate.spellings(), dayMonthYear.spellings(), monthDayYear.spellings(), dayNameYear.spellings(), nameDayYear.spellings(),
	withCentury(dayMonthYear).spellings(), withCentury(monthDayYear).spellings(), withCentury(dayNameYear).spellings(),
	[]*spelling{
		{t: tableformat.Time, pattern: whole(clock + meridiem), valid: validTime(""), read: fromTwelveHours("$1", "TIME")},
		{t: tableformat.Time, pattern: whole(clock), valid: validTime(""), onlyDeclared: true},
		{t: tableformat.Date, pattern: whole(`\d{8}`), valid: beyond(0, isCompactDate), read: "strptime(trim($1), '%Y%m%d')", onlyDeclared: true},
	},
)

// withValidOffset also refuses an offset from UTC that PostgreSQL would.
func withValidOffset(time *validator) *validator {
	return new(validator(func(form string) func(string) bool {
		valid := (*time)(form)
		return func(value string) bool { return hasValidOffset(value) && (valid == nil || valid(value)) }
	}))
}

func hasValidOffset(value string) bool {
	value = strings.TrimSpace(value)
	sign := strings.LastIndexAny(value, "+-")
	return sign < len("2006-01-02") || value[sign+1:sign+3] <= "15" && strings.TrimPrefix(value[sign+3:], ":") <= "59"
}

// spellings returns one of dates, one of timestamps whose time may be left out, and one in which that may have AM or PM.
func (d dateStyle) spellings() []*spelling {
	date := spelling{t: tableformat.Date, pattern: whole(d.pattern), valid: validTime(d.order), read: d.toISO, convention: d.convention, hasShortYear: d.hasShortYear}
	timed, spoken := date, date
	timed.t, timed.pattern = tableformat.Timestamp, whole(`(`+d.pattern+`)([ T]`+clock+`)?`)
	spoken.t, spoken.pattern = tableformat.Timestamp, whole(`(`+d.pattern+`)(,? `+clock+`(`+meridiem+`)?)?`)
	spoken.read = fromTwelveHours(d.toISO, "TIMESTAMP")
	return []*spelling{&date, &timed, &spoken}
}

func fromTwelveHours(text, duckType string) string {
	value := `CAST(regexp_replace(` + text + `, ',|` + meridiem + `', '', 'g') AS ` + duckType + `)`
	return value +
		` + to_hours(CASE WHEN $1 ILIKE '%pm%' THEN 12 ELSE 0 END - CASE WHEN regexp_matches($1, '(^| )12:.*[Mm]') THEN 12 ELSE 0 END)`
}

func isCompactDate(value string) bool {
	day, err := time.Parse("20060102", value)
	return err == nil && day.Year() > 0
}

// numeral is where a form has a number.
type numeral struct{ start, end int }

func (n numeral) in(value string) (number uint) {
	for _, b := range []byte(value[n.start:n.end]) {
		number = number*10 + uint(b-'0')
	}
	return number
}

var (
	numerals     = regexp.MustCompile(`\d+`)
	anyMonthName = regexp.MustCompile(monthName)
	anyMeridiem  = regexp.MustCompile(meridiem + `$`)
)

// validTime checks a date whose numbers have the given order, if that is not empty, and any time after it.
func validTime(order string) *validator {
	return new(validator(func(form string) func(string) bool {
		// What a form lacks stays empty, and reads as 0.
		var at [128]numeral
		for i, place := range numerals.FindAllStringIndex(form, len(order)+3) {
			at[(order + "HMS")[i]] = numeral{place[0], place[1]}
		}
		date := dateLayout{year: at['y'], month: at['m'], day: at['d']}
		if name := anyMonthName.FindString(form); name != "" {
			parsed, _ := time.Parse("Jan", name[:3]) // The pattern has only months.
			date.named = uint(parsed.Month())
		}
		hour, minute, second := at['H'], at['M'], at['S']
		if hour.end == 0 {
			return date.valid
		}
		firstHour, hours := uint(0), uint(24)
		if anyMeridiem.MatchString(form) {
			firstHour, hours = 1, 12
		}
		return func(value string) bool {
			return hour.in(value)-firstHour < hours && minute.in(value) < 60 && second.in(value) < 60 && (order == "" || date.valid(value))
		}
	}))
}

type dateLayout struct {
	year, month, day numeral
	// named is the month, if the form has its name.
	named uint
}

var daysInMonth = [...]uint{0, 31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31}

func (d *dateLayout) valid(value string) bool {
	month, day := cmp.Or(d.named, d.month.in(value)), d.day.in(value)
	if month >= uint(len(daysInMonth)) || day-1 >= daysInMonth[month] {
		return false
	}
	year := value[d.year.start:d.year.end]
	if month != 2 || day != 29 {
		return year != "0000"
	}
	number := d.year.in(value)
	return year != "0000" && number%4 == 0 && (number%100 != 0 || number%400 == 0)
}
