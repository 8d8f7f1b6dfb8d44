package pgtime

import (
	"slices"
	"strings"

	"splitql-proxy/internal/pgerr"
)

// broken is a timestamp or an interval broken into fields.
type broken struct {
	year, month, day int64
	clockFields
	days, offset int64
	label        string
	isInterval   bool
}

// TimestampWriter returns to_char for a finite timestamptz or, if zone is nil, a timestamp.
// It is for one goroutine.
func (p Picture) TimestampWriter(zone *Zone) func(dst []byte, t int64) []byte {
	var b broken
	return func(dst []byte, t int64) []byte {
		if zone != nil {
			at := zone.at(t)
			b.offset, b.label = at.offset, at.label
		}
		days, clock := split(t + b.offset*Second)
		b.days, b.clockFields = days, clockOf(clock)
		b.year, b.month, b.day = civil(days)
		return p.write(dst, &b)
	}
}

// CheckForInterval refuses the patterns that need a date.
func (p Picture) CheckForInterval() error {
	i := slices.IndexFunc(p, func(it item) bool { return it.pattern != nil && it.dated })
	switch {
	case i < 0:
		return nil
	case p[i].number != nil && p[i].slot != weekdaySlot && p[i].slot != isoWeekdaySlot:
		return pgerr.Unsupported("the pattern %s on an interval", p[i].spelling)
	}
	return pgerr.New(pgerr.InvalidDatetimeFormat, "invalid format specification for an interval value")
}

// AppendInterval is to_char for a finite interval.
func (p Picture) AppendInterval(dst []byte, v Interval) []byte {
	return p.write(dst, &broken{year: int64(v.Months / 12), month: int64(v.Months % 12), day: int64(v.Days), clockFields: clockOf(v.Micros), isInterval: true})
}

func (p Picture) write(dst []byte, b *broken) []byte {
	for i := range p {
		switch it := &p[i]; {
		case it.pattern == nil:
			dst = append(dst, it.spelling...)
		case it.number == nil:
			dst = it.write(dst, b, it)
		default:
			n, width := it.number(b), it.width
			if it.fill {
				width = 0
			} else if n < 0 && it.signed {
				width++
			}
			dst = appendNumber(dst, n, width, it.ordinal)
		}
	}
	return dst
}

// appendNumber counts a minus sign as part of the width.
func appendNumber(dst []byte, n int64, width int, ordinal string) []byte {
	if n < 0 {
		dst, width = append(dst, '-'), width-1
	}
	dst = appendPadded(dst, magnitude(n), width)
	if ordinal == "" {
		return dst
	}
	suffix := "th"
	if last := magnitude(n) % 10; 1 <= last && last <= 3 && magnitude(n)/10%10 != 1 {
		suffix = "stndrd"[2*last-2 : 2*last]
	}
	if ordinal == "TH" {
		suffix = strings.ToUpper(suffix)
	}
	return append(dst, suffix...)
}

// appendName writes a name in the case of the pattern's spelling.
func (it *item) appendName(dst []byte, name string, width int) []byte {
	for i := range len(name) {
		c := name[i]
		switch {
		case !isLetter(c):
		case it.spelling[0] >= 'a':
			c |= 0x20
		case it.spelling[1] < 'a':
			c &^= 0x20
		}
		dst = append(dst, c)
	}
	for n := len(name); n < width && !it.fill; n++ {
		dst = append(dst, ' ')
	}
	return dst
}

func (b *broken) afternoon() bool    { return b.hour%24 >= 12 }
func (b *broken) beforeChrist() bool { return b.year <= 0 }

func (b *broken) shownYear(year int64) int64 {
	if year <= 0 && !b.isInterval {
		return 1 - year
	}
	return year
}

func (b *broken) century() int64 {
	if b.isInterval {
		return b.year / 100
	}
	return withoutYearZero(floorDiv(b.year+99, 100))
}

func (b *broken) yearDay() int64 {
	if b.isInterval {
		return (b.year*12+b.month)*daysPerMonth + b.day
	}
	return dayOfYear(b.days)
}

func (b *broken) isoYearDay() int64 {
	_, week := isoWeek(b.days)
	return 7*(week-1) + isoWeekday(b.days)
}

func appendGroupedYear(dst []byte, b *broken, it *item) []byte {
	year := b.shownYear(b.year)
	return appendNumber(append(appendNumber(dst, year/1000, 0, ""), ','), year%1000, 3, it.ordinal)
}

func appendQuarter(dst []byte, b *broken, it *item) []byte {
	if b.month == 0 {
		return dst
	}
	return appendNumber(dst, (b.month-1)/3+1, 0, it.ordinal)
}

// appendRomanMonth counts an interval's negative months back from December.
func appendRomanMonth(dst []byte, b *broken, it *item) []byte {
	switch {
	case b.month == 0 && b.year == 0:
		return dst
	case b.month < 0 || b.month == 0 && b.year < 0:
		return it.appendName(dst, romanMonths[floorMod(b.month, 12)], 4)
	}
	return it.appendName(dst, romanMonths[floorMod(b.month-1, 12)], 4)
}

func appendZoneLabel(dst []byte, b *broken, it *item) []byte {
	if it.spelling == "tz" {
		return append(dst, strings.ToLower(b.label)...)
	}
	return append(dst, b.label...)
}

func appendZoneHours(dst []byte, b *broken, it *item) []byte {
	sign, width := byte('+'), 2
	if b.offset < 0 {
		sign = '-'
	}
	if it.fill && len(it.spelling) == len("OF") {
		width = 0
	}
	return appendPadded(append(dst, sign), magnitude(b.offset)/3600, width)
}

func appendZoneOffset(dst []byte, b *broken, it *item) []byte {
	if dst = appendZoneHours(dst, b, it); b.offset%3600 == 0 {
		return dst
	}
	return append2(append(dst, ':'), magnitude(b.offset)/60%60)
}
