package pgtime

import (
	"cmp"
	"regexp"
	"strings"

	"splitql-proxy/internal/pgtypes"
)

// StrictPicture reads text by the SQL standard's rules, under which each character of the format must be there.
type StrictPicture struct {
	picture Picture
	// of is the type that the patterns imply, or 0 if they imply none.
	of pgtypes.OID
}

// Moment is a value of any date or time type.
type Moment struct {
	Type pgtypes.OID
	// Value counts days for a date, and otherwise microseconds.
	Value int64
	// Offset is in seconds east of Greenwich, for the types that have a zone.
	Offset int64
}

var (
	clockPatterns = regexp.MustCompile(`^(?i:[AP]\.?M|HH|MI|SS|MS|US|FF)`)
	zonePatterns  = regexp.MustCompile(`^(?i:TZ|OF)`)
)

// NewStrictPicture compiles a format.
func NewStrictPicture(format string) (StrictPicture, error) {
	p := StrictPicture{picture: NewPicture(format)}
	var dated, timed, zoned bool
	for _, it := range p.picture {
		switch {
		case it.pattern == nil && !it.quoted && !strings.Contains("-./,':; ", it.spelling):
			return p, errFormat(`invalid datetime format separator: "%s"`, it.spelling)
		case it.pattern == nil || strings.EqualFold(it.spelling, "FX"):
		case clockPatterns.MatchString(it.spelling):
			timed = true
		case zonePatterns.MatchString(it.spelling):
			zoned = true
		default:
			dated = true
		}
	}
	p.of = map[[3]bool]pgtypes.OID{
		{true, false, false}: pgtypes.Date, {true, true, false}: pgtypes.Timestamp, {true, true, true}: pgtypes.TimestampTZ,
		{false, true, false}: pgtypes.Time, {false, true, true}: pgtypes.TimeTZ,
	}[[3]bool{dated, timed, zoned}]
	return p, nil
}

// Read returns a value of the type that the format implies.
func (p StrictPicture) Read(text string) (m Moment, err error) {
	in := scanner{input: text, exact: true, strict: true}
	days, clock, err := in.resolve(p.picture)
	if err != nil {
		return m, explain(err, "timestamp", text)
	}
	m = Moment{Type: p.of, Offset: in.offset(UTC, days, clock)}
	precision := cmp.Or(in.precision, 6)
	switch p.of {
	case pgtypes.Date:
		_, err = CheckDate(days)
		m.Value = days
	case pgtypes.Time, pgtypes.TimeTZ:
		m.Value = RoundTime(clock, precision)
	case pgtypes.Timestamp, pgtypes.TimestampTZ:
		m.Value, err = Join(days, clock-m.Offset*Second)
		m.Value = RoundTimestamp(m.Value, precision)
	default:
		err = errFormat("datetime format is neither dated nor timed, or zoned but not timed")
	}
	return m, explain(err, "timestamp", text)
}

// scanStrictly is scan for a StrictPicture.
func (in *scanner) scanStrictly(p Picture) error {
	for i := range p {
		if in.next = nil; i+1 < len(p) {
			in.next = &p[i+1]
		}
		switch it := &p[i]; {
		case in.rest() == "":
			return errFormat("input string is too short for datetime format")
		case it.pattern != nil:
			if err := in.field(it); err != nil {
				return err
			}
		case strings.HasPrefix(in.rest(), it.spelling):
			in.at += len(it.spelling)
		default:
			return errFormat(`unmatched format character "%s"`, it.spelling)
		}
	}
	if in.skipSpaces(); in.rest() != "" {
		return errFormat("trailing characters remain in input string after datetime format")
	}
	return nil
}
