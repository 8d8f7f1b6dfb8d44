package pgtime

import (
	"errors"
	"math"
	"regexp"
	"strconv"
	"strings"
)

// ParseInterval reads an interval and applies its type modifier, whose last field is also the
// unit of a bare number.
func ParseInterval(text string, mod int32) (Interval, error) {
	var buffer [8]token
	var p spanReading
	tokens, err := tokenize(buffer[:0], text)
	if err == nil {
		err = p.readTokens(tokens, mod)
	}
	if errors.Is(err, errSyntax) {
		p = spanReading{}
		err = p.readISO(text)
	}
	if errors.Is(err, errField) || err == nil && p.overflowed {
		err = errIntervalField
	}
	if err != nil || p.infinite != 0 {
		return infiniteInterval(p.infinite), explain(err, "interval", text)
	}
	// Spelled out, the fields of an infinity are that infinity.
	months := p.years*12 + p.months
	v := Interval{Months: int32(months), Days: int32(p.days), Micros: p.micros}
	if int64(v.Months) != months || int64(v.Days) != p.days {
		return Interval{}, errIntervalRange
	}
	return RestrictInterval(v, mod)
}

// spanReading sums the parts of an interval.
type spanReading struct {
	checked
	years, months, days, micros int64
	infinite                    int64
	seen                        uint32 // a bit for each Unit
}

const (
	secondUnits = 1<<Seconds | 1<<Milliseconds | 1<<Microseconds
	clockUnits  = secondUnits | 1<<Minutes | 1<<Hours
)

func (p *spanReading) claim(units uint32) error {
	if p.overflowed {
		return errField
	}
	if p.seen&units != 0 {
		return errSyntax
	}
	p.seen |= units
	return nil
}

// readTokens goes from right to left, since a unit follows its number.
func (p *spanReading) readTokens(tokens []token, mod int32) (err error) {
	unit, pending, ago := lastField(mod), false, false
	for i := len(tokens) - 1; i >= 0 && err == nil; i-- {
		switch t := tokens[i]; {
		case t.shape != wordShape && strings.Contains(t.text, ":"):
			unit, pending, err = Days, false, p.readClock(t.text, mod)
		case t.shape != wordShape:
			pending = false
			unit, err = p.readNumber(t.text, unit)
		case t.text == "ago" && i == len(tokens)-1:
			unit, ago = NoUnit, true
		case keywords[t.text].kind == infinityWord && len(tokens) == 1:
			p.infinite = keywords[t.text].value
			return nil
		case pending || UnitNamed(t.text) == NoUnit:
			err = errSyntax
		default:
			unit, pending = UnitNamed(t.text), true
		}
	}
	if err == nil && (pending || p.seen == 0) {
		return errSyntax
	}
	if ago {
		p.years, p.months, p.days, p.micros = p.narrow(-p.years), p.narrow(-p.months), p.narrow(-p.days), p.mul(p.micros, -1)
	}
	return err
}

func (p *spanReading) readClock(text string, mod int32) error {
	unsigned := strings.TrimLeft(text, "+-")
	c, err := readClock(unsigned, mod >= 0 && mod>>16 == minuteField|secondField)
	if err != nil {
		if unsigned != text {
			return errSyntax
		}
		return err
	}
	p.micros = p.add(p.mul(c.hour, Hour), c.minute*Minute+c.second*Second+c.micros)
	if text[0] == '-' {
		p.micros = -p.micros
	}
	return p.claim(clockUnits)
}

// readNumber adds a number or years-months, and returns the unit of a bare number before it.
func (p *spanReading) readNumber(text string, unit Unit) (Unit, error) {
	whole, rest, err := leadingInt(text, 64)
	if err != nil {
		return unit, err
	}
	sign := int64(1)
	if text[0] == '-' {
		sign = -1
	}
	if peek(rest, 0) == '-' {
		var months int64
		if months, rest, err = leadingInt(rest[1:], 32); err != nil || months < 0 || months > 11 {
			return unit, errField
		}
		if rest != "" {
			return unit, errSyntax
		}
		unit, whole = Months, p.add(p.mul(whole, 12), sign*months)
	}
	part, err := fraction(rest)
	if err != nil || unit == NoUnit || unit == Quarters || unit > Millennia {
		return unit, errSyntax
	}
	p.addUnits(unit, whole, float64(sign)*part)
	switch {
	case unit == Seconds && part != 0:
		return unit, p.claim(secondUnits)
	case unit == Hours:
		return Days, p.claim(1 << unit)
	}
	return unit, p.claim(1 << unit)
}

// addUnits spills a fraction into the smaller fields, except that years round to whole months.
func (p *spanReading) addUnits(unit Unit, whole int64, part float64) {
	length := unitLengths[unit]
	switch {
	case unit >= Years:
		years := int64(length.Months / 12)
		p.years = p.narrow(p.years + p.narrow(p.mul(whole, years)))
		p.months = p.narrow(p.months + int64(math.RoundToEven(part*float64(years)*12)))
		return
	case unit == Months:
		p.months = p.narrow(p.months + p.narrow(whole))
		part *= daysPerMonth
	case unit >= Days:
		p.days = p.narrow(p.days + p.narrow(p.mul(whole, int64(length.Days))))
		part *= float64(length.Days)
	default:
		p.micros = p.add(p.micros, p.mul(whole, length.Micros))
	}
	if unit >= Days {
		p.days = p.narrow(p.days + int64(part))
		part, length.Micros = part-math.Trunc(part), Day
	}
	micros, rest := math.Modf(part * float64(length.Micros))
	if math.Abs(rest) > 0.5 {
		micros += math.Copysign(1, rest)
	}
	p.micros = p.add(p.micros, int64(micros))
}

var isoNumber = regexp.MustCompile(`^-?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?`)

// isoHalf describes the part of an ISO 8601 duration before or after its T.
type isoHalf struct {
	designators string
	designated  []Unit
	separator   string
	positions   []Unit
	packedWidth int
}

var isoHalves = [2]isoHalf{
	{"YMWD", []Unit{Years, Months, Weeks, Days}, "-", []Unit{Years, Months, Days}, 8},
	{"HMS", []Unit{Hours, Minutes, Seconds}, ":", []Unit{Hours, Minutes, Seconds}, 6},
}

// readISO reads P1Y2M3DT4H5M6S, P0001-02-03T04:05:06 or P00010203T040506.
func (p *spanReading) readISO(text string) error {
	body, ok := strings.CutPrefix(text, "P")
	if !ok || body == "" {
		return errSyntax
	}
	for i, half := range strings.Split(body, "T") {
		if err := p.readISOHalf(half, isoHalves[min(i, 1)]); err != nil {
			return err
		}
	}
	return nil
}

func (p *spanReading) readISOHalf(text string, half isoHalf) error {
	designated := false
	for position := 0; text != ""; {
		number := isoNumber.FindString(text)
		f, err := strconv.ParseFloat(number, 64)
		if err != nil {
			return errSyntax
		}
		if math.Abs(f) > 1e15 {
			return errField
		}
		text = text[len(number):]
		whole, part := int64(f), f-math.Trunc(f)
		next, more := strings.CutPrefix(text, half.separator)
		switch which := strings.IndexByte(half.designators, peek(text, 0)); {
		case which >= 0 && position == 0:
			p.addUnits(half.designated[which], whole, part)
			text, designated = text[1:], true
		case designated || text != "" && (!more || next == "" || position == 2):
			return errSyntax
		case position == 0 && text == "" && skipDigits(strings.TrimPrefix(number, "-"), 0) == half.packedWidth:
			p.addUnits(half.positions[0], whole/10000, 0)
			p.addUnits(half.positions[1], whole/100%100, 0)
			p.addUnits(half.positions[2], whole%100, part)
		default:
			p.addUnits(half.positions[position], whole, part)
			text, position = next, position+1
		}
	}
	return nil
}
