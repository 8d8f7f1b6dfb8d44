package pgtime

import (
	"strings"
)

// parts is a set of the things that input can state, each at most once.
type parts uint16

const (
	yearPart parts = 1 << iota
	monthPart
	dayPart
	yearDayPart
	clockPart
	zonePart
	daylightPart
	meridiemPart
	eraPart
	weekdayPart

	dateParts = yearPart | monthPart | dayPart
)

// label is a letter that says what the next token is.
type label uint8

const (
	noLabel label = iota
	julianLabel
	clockLabel
	unusableLabel
)

// reading is a date or time whose tokens are being given their meanings, from left to right.
type reading struct {
	Reader
	clockOnly bool

	seen  parts
	label label

	year, month, day int64
	clockFields
	offset   int64
	zone     *Zone
	infinite int64

	shortYear, namedMonth, bc, afternoon bool
	computed                             bool // the year is astronomical already
	needsDate                            bool // for the zone to give an offset
}

func (p *reading) has(set parts) bool { return p.seen&set == set }

func (p *reading) claim(set parts) error {
	if p.seen&set != 0 {
		return errSyntax
	}
	p.seen |= set
	return nil
}

func (p *reading) token(tokens []token, i int) error {
	// Before a time of day, a date is only recognised in first place.
	leadsClock := i == 0 && len(tokens) > 1 && (tokens[len(tokens)-1].shape == dateShape || tokens[0].shape == dateShape && tokens[1].shape == clockShape)
	text, label := tokens[i].text, p.label
	switch tokens[i].shape {
	case wordShape:
		return p.word(text)
	case signedShape:
		return p.setOffset(text)
	case clockShape:
		if p.label = noLabel; label != noLabel && label != clockLabel {
			return errSyntax
		}
		return p.setClock(text)
	case dateShape:
		if label == noLabel && (leadsClock || !p.clockOnly && !p.has(monthPart|dayPart)) {
			return p.date(text)
		}
		if label == noLabel && !isDigit(text[0]) {
			return p.setZone(text, errUnknownZone(text))
		}
		number, offset, ok := strings.Cut(text, "-")
		if !ok || p.has(clockPart) || p.clockOnly && label != noLabel {
			return errSyntax
		}
		if err := p.setOffset("-" + offset); err != nil {
			return err
		}
		if label == noLabel {
			return p.packed(number, p.clockOnly)
		}
		text = number
	}
	p.label = noLabel
	return p.number(text, label, leadsClock)
}

func (p *reading) number(text string, label label, leadsClock bool) error {
	point := strings.IndexByte(text, '.')
	switch {
	case label == julianLabel:
		return p.setJulian(text)
	case label == unusableLabel:
		return errSyntax
	case label == clockLabel:
		return p.packed(text, true)
	case point >= 0 && (leadsClock || !p.clockOnly && p.seen&dateParts == 0):
		return p.date(text)
	case point > 2, p.clockOnly && point < 0:
		return p.packed(text, p.clockOnly)
	case p.clockOnly:
		return errSyntax
	case len(text) >= 6 && (p.seen&dateParts == 0 || !p.has(clockPart)):
		return p.packed(text, false)
	}
	return p.dateNumber(text, p.namedMonth)
}

func (p *reading) setClock(text string) (err error) {
	if p.clockFields, err = readClock(text, false); err != nil {
		return err
	}
	if !p.clockOnly && (p.hour > 24 || p.total() > Day) {
		return errField
	}
	return p.claim(clockPart)
}

func (p *reading) setOffset(text string) (err error) {
	if p.offset, err = readOffset(text); err != nil {
		return err
	}
	return p.claim(zonePart)
}

func (p *reading) setZone(name string, unknown error) error {
	if p.zone = namedZone(name); p.zone == nil {
		return unknown
	}
	p.needsDate = !p.zone.IsFixed()
	return p.claim(zonePart)
}

func (p *reading) setDay(days int64) error {
	p.year, p.month, p.day = civil(days)
	p.computed = true
	return p.claim(dateParts)
}

func (p *reading) setJulian(text string) error {
	day, rest, err := leadingInt(text, 32)
	if err != nil {
		return err
	}
	if rest != "" {
		part, err := fraction(rest)
		if err != nil {
			return err
		}
		p.clockFields = clockOf(int64(part * float64(Day)))
		if err := p.claim(clockPart); err != nil {
			return err
		}
	}
	return p.setDay(day - julianEpoch)
}

func clockOf(micros int64) clockFields {
	return clockFields{micros / Hour, micros / Minute % 60, micros / Second % 60, micros % Second}
}

// date reads a whole date with separators. A month's name is placed before any number.
func (p *reading) date(text string) error {
	var buffer [4]string
	numbers, named := buffer[:0], false
	for text != "" {
		if text = strings.TrimLeft(text, "+-/_.:"); text == "" {
			return errSyntax
		}
		end := skipDigits(text, 0)
		if end > 0 {
			numbers = append(numbers, text[:end])
		} else {
			end = skip(text, 0, letters)
			k := keywords[text[:end]]
			if k.kind != monthWord || p.claim(monthPart) != nil {
				return errSyntax
			}
			p.month, named = k.value, true
		}
		text = text[min(end+1, len(text)):]
	}
	for _, number := range numbers {
		if err := p.dateNumber(number, named); err != nil {
			return err
		}
	}
	if p.seen&^(yearDayPart|zonePart) != dateParts {
		return errSyntax
	}
	return nil
}

// dateNumber takes a lone number as the next part of the date that is missing.
func (p *reading) dateNumber(text string, namedMonth bool) error {
	n, rest, err := leadingInt(text, 32)
	if err != nil {
		return err
	}
	if rest == text {
		return errSyntax
	}
	if rest != "" {
		if p.micros, err = fractionMicros(rest); err != nil {
			return err
		}
	}
	if len(text) == 3 && p.seen&dateParts == yearPart && 1 <= n && n <= 366 {
		p.day = n
		return p.claim(yearDayPart | monthPart | dayPart)
	}
	long := len(text) >= 3
	if p.seen&dateParts == yearPart|monthPart && namedMonth && long && p.shortYear {
		// What looked like a year was the day.
		p.day, p.year, p.shortYear = p.year, n, false
		return p.claim(dayPart)
	}
	next := p.nextDatePart(long, namedMonth)
	switch next {
	case yearPart:
		p.year, p.shortYear = n, !long
	case monthPart:
		p.month = n
	case dayPart:
		p.day = n
	case clockPart:
		return p.packed(text, true)
	default:
		return errSyntax
	}
	return p.claim(next)
}

func (p *reading) nextDatePart(long, namedMonth bool) parts {
	yearFirst := long || p.DateOrder == "YMD"
	switch known := p.seen & dateParts; {
	case known == 0 && yearFirst, known == monthPart && namedMonth && yearFirst, known == monthPart|dayPart:
		return yearPart
	case known == 0 && p.DateOrder == "DMY", known == monthPart, known == yearPart|monthPart:
		return dayPart
	case known == dateParts:
		return clockPart
	case known == yearPart|dayPart:
		return 0
	}
	return monthPart
}

// packed reads digits without separators: yyyymmdd, hhmmss.f or hhmm.
func (p *reading) packed(text string, clockOnly bool) (err error) {
	pair := func(at int) int64 { return int64(text[at]-'0')*10 + int64(text[at+1]-'0') }
	if point := strings.IndexByte(text, '.'); point >= 0 {
		if p.micros, err = fractionMicros(text[point:]); err != nil {
			return err
		}
		text, clockOnly = text[:point], true
	}
	switch n := len(text); {
	case skipDigits(text, 0) < n:
		return errSyntax
	case n >= 6 && !clockOnly && !p.has(dateParts):
		p.month, p.day, p.shortYear = pair(n-4), pair(n-2), n == 6
		if p.year, _, err = leadingInt(text[:n-4], 32); err != nil {
			return err
		}
		return p.claim(dateParts)
	case n == 6:
		p.second = pair(4)
	case n != 4:
		return errSyntax
	}
	p.hour, p.minute = pair(0), pair(2)
	return p.claim(clockPart)
}
