package pgtime

import (
	"strings"
	"unicode/utf8"

	"splitql-proxy/internal/pgerr"
)

// A slot holds one number that input gave. As in PostgreSQL, 0 also means that it gave none.
type slot uint8

const (
	ignoredSlot slot = iota
	yearSlot
	centurySlot
	eraSlot
	monthSlot
	weekSlot
	monthWeekSlot
	yearDaySlot
	daySlot
	weekdaySlot
	isoWeekdaySlot
	julianSlot
	hourSlot
	hour12Slot
	afternoonSlot
	minuteSlot
	secondSlot
	daySecondsSlot
	millisSlot
	microsSlot
	zoneHourSlot
	zoneMinuteSlot
	slotCount
)

// scanner reads text by a Picture.
type scanner struct {
	input  string
	at     int
	next   *item // nil at the picture's end
	exact  bool  // FX
	strict bool
	// surplus is how many more spaces were skipped than the picture has accounted for.
	surplus int

	slots      [slotCount]int64
	calendar   calendar
	twelveHour bool
	yearDigits int
	precision  int32
	zoneSign   int64
	zone       *Zone
}

func errFormat(format string, args ...any) error {
	return pgerr.New(pgerr.InvalidDatetimeFormat, format, args...)
}

func isSeparator(c byte) bool { return ' ' < c && c <= '~' && !isLetter(c) && !isDigit(c) }
func isSpace(c byte) bool     { return c == ' ' || '\t' <= c && c <= '\r' }

func (in *scanner) rest() string { return in.input[in.at:] }

func (in *scanner) skipSpaces() int {
	from := in.at
	in.at = skip(in.input, from, spaces)
	return in.at - from
}

func (in *scanner) skipCharacter() {
	_, size := utf8.DecodeRuneInString(in.rest())
	in.at += size
}

func (in *scanner) scan(p Picture) error {
	if in.strict {
		return in.scanStrictly(p)
	}
	for i := 0; i < len(p) && in.at < len(in.input); i++ {
		it := &p[i]
		if in.next = nil; i+1 < len(p) {
			in.next = &p[i+1]
		}
		if !in.exact && !strings.EqualFold(it.spelling, "FX") && (it.pattern != nil || i == 0) {
			in.surplus += in.skipSpaces()
		}
		if it.pattern == nil {
			in.character(it)
			continue
		}
		if err := in.field(it); err != nil {
			return err
		}
		if !in.exact {
			in.surplus = in.skipSpaces()
		}
	}
	return nil
}

// character passes over whatever stands where the picture has a character.
func (in *scanner) character(it *item) {
	switch c, found := it.spelling[0], peek(in.input, in.at); {
	case in.exact:
		in.skipCharacter()
	case !it.quoted && (isSpace(c) || isSeparator(c)):
		if isSpace(found) || isSeparator(found) {
			in.at++
		} else {
			in.surplus--
		}
	case in.surplus > 0:
		in.surplus--
	default:
		in.skipCharacter()
	}
}

func (in *scanner) field(it *item) (err error) {
	if it.calendar != anyCalendar {
		if in.calendar != anyCalendar && in.calendar != it.calendar {
			return errFormat("invalid combination of date conventions")
		}
		in.calendar = it.calendar
	}
	if it.read != nil {
		err = it.read(in, it)
	} else {
		width := it.width
		if width == 0 {
			width = len(it.spelling)
		}
		_, err = in.readNumber(it, it.slot, width)
	}
	if it.ordinal != "" && (it.width > 0 || it.number != nil || len(it.spelling) == len("Y,YYY") && !it.dated) {
		in.skipCharacter()
		in.skipCharacter()
	}
	return err
}

func (in *scanner) set(it *item, s slot, n int64) error {
	switch s {
	case ignoredSlot:
		return nil
	case hour12Slot:
		s, in.twelveHour = hourSlot, true
	case afternoonSlot:
		in.twelveHour = true
	case isoWeekdaySlot:
		if s, n = weekdaySlot, n+1; n > 7 {
			n = 1
		}
	}
	if in.slots[s] != 0 && in.slots[s] != n {
		return errFormat(`conflicting values for "%s" field in formatting string`, it.spelling)
	}
	in.slots[s] = n
	return nil
}

// readNumber takes exactly width characters if digits follow in the picture, and otherwise all digits.
// It returns how many characters it took.
func (in *scanner) readNumber(it *item, s slot, width int) (int, error) {
	start := in.at
	in.skipSpaces()
	text := in.rest()
	sample := text[:min(width, len(text))]
	fixed := !it.fill && it.ordinal == "" && in.next != nil && in.next.startsWithDigit()
	if fixed {
		if text = sample; len(text) < width {
			return 0, errFormat(`source string too short for "%s" formatting field`, it.spelling)
		}
	}
	n, rest, err := leadingInt(text, 32)
	if err != nil {
		return 0, pgerr.New(pgerr.DatetimeFieldOverflow, `value for "%s" in source string is out of range`, it.spelling)
	}
	if in.at += len(text) - len(rest); in.at == start || fixed && rest != "" && rest != text {
		return 0, errFormat(`invalid value "%s" for "%s"`, strings.ToValidUTF8(sample, ""), it.spelling)
	}
	return in.at - start, in.set(it, s, n)
}

func (it *item) startsWithDigit() bool {
	if it.pattern == nil {
		return isDigit(it.spelling[0])
	}
	return it.width > 0 || it.number != nil || strings.EqualFold(it.spelling, "Y,YYY")
}

// readName stores the index, plus base, of the longest name that the input starts with.
func (in *scanner) readName(it *item, names []string, s slot, base int64) error {
	text, found := in.rest(), -1
	for i, name := range names {
		if len(text) >= len(name) && strings.EqualFold(text[:len(name)], name) && (found < 0 || len(name) > len(names[found])) {
			found = i
		}
	}
	if found < 0 {
		word, _, _ := strings.Cut(text, " ")
		return errFormat(`invalid value "%s" for "%s"`, word, it.spelling)
	}
	in.at += len(names[found])
	return in.set(it, s, int64(found)+base)
}

// readYear takes a short year as the one nearest to 2020.
func (in *scanner) readYear(it *item) error {
	taken, err := in.readNumber(it, yearSlot, it.width)
	if in.yearDigits = it.width; it.width < 4 && taken < 4 {
		switch year := &in.slots[yearSlot]; {
		case *year < 70, 100 <= *year && *year < 520:
			*year += 2000
		case *year < 100:
			*year += 1900
		case *year < 1000:
			*year += 1000
		}
	}
	return err
}

func (in *scanner) readGroupedYear(it *item) error {
	thousands, rest, err := leadingInt(in.rest(), 16)
	units := rest[min(1, len(rest)):min(4, len(rest))]
	if units = units[:skipDigits(units, 0)]; err != nil || rest == in.rest() || peek(rest, 0) != ',' || units == "" {
		return errFormat(`invalid input string for "Y,YYY"`)
	}
	n, _, _ := leadingInt(units, 32)
	in.at, in.yearDigits = len(in.input)-len(rest)+1+len(units), 4
	return in.set(it, yearSlot, thousands*1000+n)
}

// readFraction pads the digits on the right: 5 is half a second.
func (in *scanner) readFraction(it *item) error {
	s, places := microsSlot, 6
	switch it.spelling[0] | 0x20 {
	case 'm':
		s, places = millisSlot, 3
	case 'f':
		in.precision = int32(it.width)
	}
	taken, err := in.readNumber(it, s, it.width)
	for ; taken < places; taken++ {
		in.slots[s] *= 10
	}
	return err
}

func (in *scanner) readZoneHours(it *item) error {
	in.zoneSign = 1
	switch c := peek(in.input, in.at); {
	case c == '+' || c == ' ':
		in.at++
	case c == '-':
		in.zoneSign = -1
		in.at++
	case in.surplus > 0 && in.input[in.at-1] == '-':
		// The sign was taken for a separator.
		in.zoneSign = -1
	}
	_, err := in.readNumber(it, zoneHourSlot, 2)
	return err
}

func (in *scanner) readZone(it *item) error {
	if text := strings.ToLower(in.rest()); strings.EqualFold(it.spelling, "TZ") && isLetter(peek(text, 0)) {
		for end := min(skip(text, 0, letters), significantLetters); end > 0; end-- {
			if a, ok := abbreviations()[text[:end]]; ok {
				in.at, in.zone, in.zoneSign = in.at+end, a.load(), 0
				return nil
			}
		}
		return errFormat(`invalid value "%s" for "%s"`, in.rest(), it.spelling)
	}
	err := in.readZoneHours(it)
	if err == nil && peek(in.input, in.at) == ':' {
		in.at++
		_, err = in.readNumber(it, zoneMinuteSlot, 2)
	}
	return err
}
