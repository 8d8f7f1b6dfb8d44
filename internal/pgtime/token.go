package pgtime

import (
	"errors"
	"math"
	"strconv"
	"strings"

	"splitql-proxy/internal/pgerr"
)

// Faults in input. explain turns them into errors that quote the text.
var (
	errSyntax        = errors.New("bad syntax")
	errField         = errors.New("field out of range")
	errIntervalField = errors.New("interval field out of range")
	errDisplacement  = errors.New("zone displacement out of range")
)

func explain(err error, typeName, text string) error {
	switch {
	case errors.Is(err, errSyntax):
		return pgerr.New(pgerr.InvalidDatetimeFormat, `invalid input syntax for type %s: "%s"`, typeName, text)
	case errors.Is(err, errField):
		return pgerr.New(pgerr.DatetimeFieldOverflow, `date/time field value out of range: "%s"`, text)
	case errors.Is(err, errIntervalField):
		return pgerr.New(pgerr.IntervalFieldOverflow, `interval field value out of range: "%s"`, text)
	case errors.Is(err, errDisplacement):
		return pgerr.New(pgerr.InvalidTimeZoneDisplacementValue, `time zone displacement out of range: "%s"`, text)
	case errors.Is(err, ErrTimestampRange), errors.Is(err, errDateRange):
		return pgerr.New(pgerr.DatetimeFieldOverflow, `%s: "%s"`, err, text)
	}
	return err
}

// shape is what a token looks like. What it means depends on its neighbours.
type shape uint8

const (
	numberShape shape = iota // 12, 12.5
	wordShape                // jan, -infinity
	dateShape                // 2024-01-02, europe/paris
	clockShape               // 12:30:00.5
	signedShape              // +05:30, -3
)

type token struct {
	shape shape
	text  string
}

const (
	maxTokens = 25
	digits    = "0123456789"
	letters   = "abcdefghijklmnopqrstuvwxyz"
	spaces    = " \t\n\r\v\f"
)

func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }

// peek returns the byte at i, or 0 past the end.
func peek(text string, i int) byte {
	if i < len(text) {
		return text[i]
	}
	return 0
}

// skip returns the first position from i whose byte is not in set.
func skip(text string, i int, set string) int {
	for i < len(text) && strings.IndexByte(set, text[i]) >= 0 {
		i++
	}
	return i
}

func skipDigits(text string, i int) int {
	for isDigit(peek(text, i)) {
		i++
	}
	return i
}

// tokenize appends the lower-case tokens of text to dst.
func tokenize(dst []token, text string) ([]token, error) {
	for text = strings.ToLower(text); text != ""; {
		var kind shape
		var end int
		switch c := text[0]; {
		case isDigit(c):
			kind, end = scanDigits(text)
		case c == '.':
			kind, end = numberShape, skipDigits(text, 1)
		case isLetter(c):
			kind, end = scanLetters(text)
		case c == '+' || c == '-':
			if rest := strings.TrimLeft(text[1:], spaces); len(rest) < len(text)-1 {
				text = text[:1] + rest
			}
			if kind, end = wordShape, skip(text, 1, letters); isDigit(peek(text, 1)) {
				kind, end = signedShape, skip(text, 1, digits+":.-")
			} else if end == 1 {
				return nil, errSyntax
			}
		case ' ' <= c && c <= '~' || '\t' <= c && c <= '\r':
			text = text[1:]
			continue
		default:
			return nil, errSyntax
		}
		if len(dst) == maxTokens {
			return nil, errSyntax
		}
		dst, text = append(dst, token{kind, text[:end]}), text[end:]
	}
	return dst, nil
}

func scanDigits(text string) (shape, int) {
	end := skipDigits(text, 0)
	switch separator := peek(text, end); {
	case separator == ':':
		return clockShape, skip(text, end, digits+":.")
	case separator != '-' && separator != '/' && separator != '.':
		return numberShape, end
	case !isDigit(peek(text, end+1)):
		return dateShape, skip(text, end, digits+letters+text[end:end+1])
	default:
		end = skipDigits(text, end+1)
		if separator == '.' && peek(text, end) != '.' {
			return numberShape, end
		}
		for peek(text, end) == separator {
			end = skipDigits(text, end+1)
		}
		return dateShape, end
	}
}

func scanLetters(text string) (shape, int) {
	end := skip(text, 0, letters)
	next := peek(text, end)
	_, reserved := keywords[text[:end]]
	if next == '-' || next == '/' || next == '.' || !reserved && (next == '+' || isDigit(next)) {
		return dateShape, skip(text, end, digits+letters+"+-/_.:")
	}
	return wordShape, end
}

// leadingInt reads an optionally signed integer. Without digits it is 0 and nothing is consumed.
func leadingInt(text string, bits int) (n int64, rest string, err error) {
	start := 0
	if c := peek(text, 0); c == '+' || c == '-' {
		start = 1
	}
	end := skipDigits(text, start)
	if end == start {
		return 0, text, nil
	}
	if n, err = strconv.ParseInt(text[:end], 10, bits); err != nil {
		return 0, "", errField
	}
	return n, text[end:], nil
}

// fraction reads nothing, or a point and its digits.
func fraction(text string) (float64, error) {
	if text == "" || text == "." {
		return 0, nil
	}
	if text[0] != '.' || skipDigits(text, 1) < len(text) {
		return 0, errSyntax
	}
	return strconv.ParseFloat(text, 64)
}

func fractionMicros(text string) (int64, error) {
	f, err := fraction(text)
	return int64(math.RoundToEven(f * 1e6)), err
}

type clockFields struct{ hour, minute, second, micros int64 }

func (c clockFields) total() int64 { return c.hour*Hour + c.minute*Minute + c.second*Second + c.micros }

// readClock reads h:m, h:m:s.f or m:s.f. With minutesFirst, two plain numbers are m:s.
func readClock(text string, minutesFirst bool) (c clockFields, err error) {
	if c.hour, text, err = leadingInt(text, 64); err != nil {
		return c, err
	}
	if peek(text, 0) != ':' {
		return c, errSyntax
	}
	if c.minute, text, err = leadingInt(text[1:], 32); err != nil {
		return c, err
	}
	if peek(text, 0) == ':' {
		if c.second, text, err = leadingInt(text[1:], 32); err != nil {
			return c, err
		}
	} else if text != "" || minutesFirst {
		c = clockFields{minute: c.hour, second: c.minute}
	}
	if c.micros, err = fractionMicros(text); err != nil {
		return c, err
	}
	if min(c.hour, c.minute, c.second) < 0 || c.minute > 59 || c.second > 60 {
		return c, errField
	}
	return c, nil
}

// readOffset reads +h, +hhmm or +h:m:s as seconds east of Greenwich.
func readOffset(text string) (int64, error) {
	var parts [3]int64
	rest, count := text, 0
	for ; count == 0 || count < 3 && peek(rest, 0) == ':'; count++ {
		var err error
		if parts[count], rest, err = leadingInt(rest[1:], 32); err != nil {
			return 0, errDisplacement
		}
	}
	if count == 1 && rest == "" && len(text) > 3 {
		parts[0], parts[1] = parts[0]/100, parts[0]%100
	}
	east := parts[0]*3600 + parts[1]*60 + parts[2]
	switch {
	case min(parts[0], parts[1], parts[2]) < 0 || parts[0] > 15 || max(parts[1], parts[2]) > 59:
		return 0, errDisplacement
	case rest != "":
		return 0, errSyntax
	case text[0] == '-':
		return -east, nil
	}
	return east, nil
}
