package pgtime

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"
)

// Picture is a compiled format of to_char, to_date and to_timestamp.
type Picture []item

// An item is a pattern with its modifiers, or one character.
type item struct {
	*pattern
	// spelling is the pattern as written, whose case a name follows, or else the character.
	spelling string
	quoted   bool
	fill     bool   // FM: no padding
	ordinal  string // TH or th
}

// calendar says which kind of date a pattern belongs to. Input cannot mix them.
type calendar uint8

const (
	anyCalendar calendar = iota
	gregorian
	isoWeeks
)

// A pattern is written by number or by write, and read into slot or by read.
type pattern struct {
	width int
	// signed numbers get one more place for a minus sign.
	signed bool
	number func(*broken) int64
	write  func(dst []byte, b *broken, it *item) []byte

	slot slot
	read func(*scanner, *item) error

	calendar calendar
	// dated patterns make no sense for an interval.
	dated bool
}

// spellings lists every pattern in each case that it may have, the longest first.
var spellings = func() []string {
	all := []string{"Month", "Mon", "Day", "Dy"}
	for name := range patterns {
		all = append(all, name, strings.ToLower(name))
	}
	slices.SortFunc(all, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	return all
}()

// NewPicture compiles a format. Whatever is not a pattern stands for itself.
func NewPicture(format string) Picture {
	var p Picture
	for format != "" {
		var it item
		var translated bool
		if format, it.fill = cutEither(format, "FM"); !it.fill {
			format, translated = cutEither(format, "TM")
		}
		i := slices.IndexFunc(spellings, func(s string) bool { return strings.HasPrefix(format, s) })
		if i < 0 {
			p, format = p.appendCharacters(format)
			continue
		}
		it.spelling, format = spellings[i], format[len(spellings[i]):]
		it.pattern = patterns[strings.ToUpper(it.spelling)]
		// Under C.UTF-8, translating a name only drops its padding.
		it.fill = it.fill || translated && it.number == nil
		if rest, ok := cutEither(format, "TH"); ok {
			it.ordinal, format = format[:2], rest
		} else {
			format = strings.TrimPrefix(format, "SP")
		}
		p = append(p, it)
	}
	return p
}

// cutEither removes a prefix that is in upper or in lower case.
func cutEither(text, prefix string) (string, bool) {
	if rest, ok := strings.CutPrefix(text, prefix); ok {
		return rest, true
	}
	return strings.CutPrefix(text, strings.ToLower(prefix))
}

// appendCharacters takes one character, or all those between double quotes.
func (p Picture) appendCharacters(format string) (Picture, string) {
	format, quoted := strings.CutPrefix(format, `"`)
	for format != "" {
		if quoted && format[0] == '"' {
			return p, format[1:]
		}
		if format[0] == '\\' && len(format) > 1 && (quoted || format[1] == '"') {
			format = format[1:]
		}
		_, size := utf8.DecodeRuneInString(format)
		if p, format = append(p, item{spelling: format[:size], quoted: quoted}), format[size:]; !quoted {
			break
		}
	}
	return p, format
}

func yearPattern(width int, modulus int64, c calendar) *pattern {
	return &pattern{width: width, signed: true, calendar: c, dated: c == isoWeeks, read: (*scanner).readYear, number: func(b *broken) int64 {
		if c == isoWeeks {
			year, _ := isoWeek(b.days)
			return b.shownYear(year) % modulus
		}
		return b.shownYear(b.year) % modulus
	}}
}

func fractionPattern(width int, unit int64) *pattern {
	return &pattern{width: width, read: (*scanner).readFraction, write: func(dst []byte, b *broken, it *item) []byte {
		return appendNumber(dst, b.micros/unit, width, it.ordinal)
	}}
}

func namePattern(names []string, width int, s slot, c calendar, index func(*broken) int64) *pattern {
	shown := make([]string, len(names))
	for i, name := range names {
		shown[i] = name[:min(width, len(name))]
	}
	return &pattern{
		calendar: c, dated: true,
		write: func(dst []byte, b *broken, it *item) []byte { return it.appendName(dst, shown[index(b)], width) },
		read:  func(in *scanner, it *item) error { return in.readName(it, shown, s, 1) },
	}
}

func pairPattern(first, second string, s slot, isSecond func(*broken) bool) *pattern {
	return &pattern{
		dated: s == eraSlot,
		write: func(dst []byte, b *broken, it *item) []byte {
			if isSecond(b) {
				return it.appendName(dst, second, 0)
			}
			return it.appendName(dst, first, 0)
		},
		read: func(in *scanner, it *item) error { return in.readName(it, []string{first, second}, s, 0) },
	}
}

var (
	romanMonths = []string{"I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX", "X", "XI", "XII"}

	hour12         = &pattern{width: 2, signed: true, slot: hour12Slot, number: func(b *broken) int64 { return cmp.Or(b.hour%12, 12) }}
	daySeconds     = &pattern{slot: daySecondsSlot, number: func(b *broken) int64 { return b.total() / Second }}
	meridiem       = pairPattern("AM", "PM", afternoonSlot, (*broken).afternoon)
	dottedMeridiem = pairPattern("A.M.", "P.M.", afternoonSlot, (*broken).afternoon)
	era            = pairPattern("AD", "BC", eraSlot, (*broken).beforeChrist)
	dottedEra      = pairPattern("A.D.", "B.C.", eraSlot, (*broken).beforeChrist)
)

var patterns = map[string]*pattern{
	"HH": hour12, "HH12": hour12, "SSSS": daySeconds, "SSSSS": daySeconds,
	"HH24": {width: 2, signed: true, slot: hourSlot, number: func(b *broken) int64 { return b.hour }},
	"MI":   {width: 2, signed: true, slot: minuteSlot, number: func(b *broken) int64 { return b.minute }},
	"SS":   {width: 2, signed: true, slot: secondSlot, number: func(b *broken) int64 { return b.second }},
	"FF1":  fractionPattern(1, 1e5), "FF2": fractionPattern(2, 1e4), "FF3": fractionPattern(3, 1e3), "MS": fractionPattern(3, 1e3),
	"FF4": fractionPattern(4, 100), "FF5": fractionPattern(5, 10), "FF6": fractionPattern(6, 1), "US": fractionPattern(6, 1),
	"AM": meridiem, "PM": meridiem, "A.M.": dottedMeridiem, "P.M.": dottedMeridiem,
	"AD": era, "BC": era, "A.D.": dottedEra, "B.C.": dottedEra,

	"YYYY": yearPattern(4, 1e18, gregorian), "YYY": yearPattern(3, 1000, gregorian), "YY": yearPattern(2, 100, gregorian), "Y": yearPattern(1, 10, gregorian),
	"IYYY": yearPattern(4, 1e18, isoWeeks), "IYY": yearPattern(3, 1000, isoWeeks), "IY": yearPattern(2, 100, isoWeeks), "I": yearPattern(1, 10, isoWeeks),
	"Y,YYY": {calendar: gregorian, write: appendGroupedYear, read: (*scanner).readGroupedYear},
	"CC":    {width: 2, signed: true, slot: centurySlot, number: (*broken).century},
	"Q":     {width: 1, slot: ignoredSlot, write: appendQuarter},

	"MM":    {width: 2, signed: true, calendar: gregorian, slot: monthSlot, number: func(b *broken) int64 { return b.month }},
	"MONTH": namePattern(monthNames, 9, monthSlot, gregorian, func(b *broken) int64 { return b.month - 1 }),
	"MON":   namePattern(monthNames, 3, monthSlot, gregorian, func(b *broken) int64 { return b.month - 1 }),
	"RM":    {calendar: gregorian, write: appendRomanMonth, read: func(in *scanner, it *item) error { return in.readName(it, romanMonths, monthSlot, 1) }},
	"WW":    {width: 2, calendar: gregorian, slot: weekSlot, number: func(b *broken) int64 { return (b.yearDay()-1)/7 + 1 }},
	"W":     {width: 1, calendar: gregorian, slot: monthWeekSlot, number: func(b *broken) int64 { return (b.day-1)/7 + 1 }},
	"IW":    {width: 2, calendar: isoWeeks, dated: true, slot: weekSlot, number: func(b *broken) int64 { _, week := isoWeek(b.days); return week }},

	"DDD":  {width: 3, calendar: gregorian, slot: yearDaySlot, number: (*broken).yearDay},
	"IDDD": {width: 3, calendar: isoWeeks, dated: true, slot: yearDaySlot, number: (*broken).isoYearDay},
	"DD":   {width: 2, calendar: gregorian, slot: daySlot, number: func(b *broken) int64 { return b.day }},
	"D":    {width: 1, calendar: gregorian, dated: true, slot: weekdaySlot, number: func(b *broken) int64 { return weekday(b.days) + 1 }},
	"ID":   {width: 1, calendar: isoWeeks, dated: true, slot: isoWeekdaySlot, number: func(b *broken) int64 { return isoWeekday(b.days) }},
	"DAY":  namePattern(dayNames, 9, weekdaySlot, anyCalendar, func(b *broken) int64 { return weekday(b.days) }),
	"DY":   namePattern(dayNames, 3, weekdaySlot, anyCalendar, func(b *broken) int64 { return weekday(b.days) }),
	"J":    {width: 1, dated: true, slot: julianSlot, number: func(b *broken) int64 { return b.days + julianEpoch }},

	"TZ":  {dated: true, write: appendZoneLabel, read: (*scanner).readZone},
	"OF":  {dated: true, write: appendZoneOffset, read: (*scanner).readZone},
	"TZH": {dated: true, write: appendZoneHours, read: (*scanner).readZoneHours},
	"TZM": {width: 2, dated: true, slot: zoneMinuteSlot, write: func(dst []byte, b *broken, _ *item) []byte { return append2(dst, magnitude(b.offset)/60%60) }},
	"FX":  {write: func(dst []byte, _ *broken, _ *item) []byte { return dst }, read: func(in *scanner, _ *item) error { in.exact = true; return nil }},
}
