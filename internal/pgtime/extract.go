package pgtime

import (
	"math"

	"splitql-proxy/internal/pgtypes"
)

// Field is what extract and date_part read from a value. Its values are integers with Scale
// implied decimals, and all but extreme ones have at most Precision digits.
type Field struct {
	Precision, Scale uint8
	// Grows says that the field of an infinite value is infinite. Otherwise it is NULL.
	Grows bool

	ofMoment   func(days, clock, offset int64) int64
	ofInterval func(Interval) int64
}

// withoutYearZero turns an astronomical count into one where -1 comes just before 1.
func withoutYearZero(n int64) int64 {
	if n <= 0 {
		return n - 1
	}
	return n
}

func dateField(precision uint8, of func(days int64) int64) Field {
	return Field{Precision: precision, ofMoment: func(days, _, _ int64) int64 { return of(days) }}
}

func yearsField(precision uint8, of func(year int64) int64) Field {
	return Field{Precision: precision, Grows: true, ofMoment: func(days, _, _ int64) int64 {
		year, _, _ := civil(days)
		return of(year)
	}}
}

func secondsField(scale uint8) Field {
	return Field{Precision: 8, Scale: scale, ofMoment: func(_, clock, _ int64) int64 { return clock % Minute }, ofInterval: func(v Interval) int64 { return v.Micros % Minute }}
}

var momentFields = [...]Field{
	Microseconds: secondsField(0), Milliseconds: secondsField(3), Seconds: secondsField(6),
	Minutes:     {Precision: 2, ofMoment: func(_, clock, _ int64) int64 { return clock / Minute % 60 }},
	Hours:       {Precision: 2, ofMoment: func(_, clock, _ int64) int64 { return clock / Hour }},
	Days:        {Precision: 2, ofMoment: func(days, _, _ int64) int64 { _, _, day := civil(days); return day }},
	Weeks:       dateField(2, func(days int64) int64 { _, week := isoWeek(days); return week }),
	Months:      {Precision: 2, ofMoment: func(days, _, _ int64) int64 { _, month, _ := civil(days); return month }},
	Quarters:    dateField(1, func(days int64) int64 { _, month, _ := civil(days); return (month + 2) / 3 }),
	Years:       yearsField(7, withoutYearZero),
	Decades:     yearsField(6, func(year int64) int64 { return floorDiv(year, 10) }),
	Centuries:   yearsField(5, func(year int64) int64 { return withoutYearZero(floorDiv(year+99, 100)) }),
	Millennia:   yearsField(4, func(year int64) int64 { return withoutYearZero(floorDiv(year+999, 1000)) }),
	ZoneSeconds: {Precision: 6, ofMoment: func(_, _, offset int64) int64 { return offset }},
	ZoneMinutes: {Precision: 2, ofMoment: func(_, _, offset int64) int64 { return offset / 60 % 60 }},
	ZoneHours:   {Precision: 3, ofMoment: func(_, _, offset int64) int64 { return offset / 3600 }},
	Epoch:       {Precision: 18, Scale: 6, Grows: true, ofMoment: func(days, clock, offset int64) int64 { return days*Day + clock - offset*Second }},
	Julian: {Precision: 18, Scale: 9, Grows: true, ofMoment: func(days, clock, _ int64) int64 {
		return (days+julianEpoch)*1e9 + clock*10/864
	}},
	Weekday: dateField(1, weekday), ISOWeekday: dateField(1, isoWeekday), YearDay: dateField(3, dayOfYear),
	ISOYear: {Precision: 7, Grows: true, ofMoment: func(days, _, _ int64) int64 { year, _ := isoWeek(days); return withoutYearZero(year) }},
}

// A date's epoch and Julian day are whole.
var wholeDateFields = map[Unit]Field{
	Epoch:  {Precision: 15, Grows: true, ofMoment: func(days, _, _ int64) int64 { return days * secondsPerDay }},
	Julian: {Precision: 10, Grows: true, ofMoment: func(days, _, _ int64) int64 { return days + julianEpoch }},
}

func monthsField(months int64) Field {
	return Field{Precision: 9, Grows: true, ofInterval: func(v Interval) int64 { return int64(v.Months) / months }}
}

var intervalFields = map[Unit]Field{
	Microseconds: secondsField(0), Milliseconds: secondsField(3), Seconds: secondsField(6),
	Minutes:  {Precision: 2, ofInterval: func(v Interval) int64 { return v.Micros / Minute % 60 }},
	Hours:    {Precision: 10, Grows: true, ofInterval: func(v Interval) int64 { return v.Micros / Hour }},
	Days:     {Precision: 10, Grows: true, ofInterval: func(v Interval) int64 { return int64(v.Days) }},
	Months:   {Precision: 2, ofInterval: func(v Interval) int64 { return int64(v.Months % 12) }},
	Quarters: {Precision: 1, ofInterval: func(v Interval) int64 { return int64(v.Months%12/3 + 1) }},
	Years:    monthsField(12), Decades: monthsField(120), Centuries: monthsField(1200), Millennia: monthsField(12000),
	Epoch: {Precision: 18, Scale: 6, Grows: true, ofInterval: intervalEpoch},
}

// intervalEpoch counts a year as 365.25 days. It gives the largest integer if the length does not fit.
func intervalEpoch(v Interval) int64 {
	var c checked
	hours := int64(v.Months/12)*8766 + (int64(v.Months%12)*daysPerMonth+int64(v.Days))*24
	if micros := c.add(c.mul(hours, Hour), v.Micros); !c.overflowed {
		return micros
	}
	return math.MaxInt64
}

// IntervalSeconds is an interval's epoch as date_part sums it, in floats.
func IntervalSeconds(v Interval) float64 {
	if sign := infiniteSign(v); sign != 0 {
		return math.Inf(int(sign))
	}
	return float64(v.Micros)/1e6 + float64(int64(v.Months/12)*8766*3600) + float64(v.Months%12*daysPerMonth*secondsPerDay) + float64(int64(v.Days)*secondsPerDay)
}

// FieldNamed returns a field of a date or time type.
func FieldNamed(name string, of pgtypes.OID) (Field, error) {
	unit := UnitNamed(name)
	field, ok := momentFields[unit], unit != NoUnit
	zonal := ZoneSeconds <= unit && unit <= ZoneHours
	switch of {
	case pgtypes.Interval:
		field, ok = intervalFields[unit]
	case pgtypes.Date:
		if whole, found := wholeDateFields[unit]; found {
			field = whole
		}
		ok = unit >= Days && !zonal
	case pgtypes.Timestamp:
		ok = ok && !zonal
	case pgtypes.Time, pgtypes.TimeTZ:
		ok = ok && (unit <= Hours || unit == Epoch || zonal && of == pgtypes.TimeTZ)
	}
	if !ok {
		return Field{}, errUnit(name, unit != NoUnit, pgtypes.Of(of).String())
	}
	return field, nil
}

// OfDate reads the field of a finite date.
func (f *Field) OfDate(d int32) int64 { return f.ofMoment(int64(d), 0, 0) }

// OfTime reads the field of a time of day at some seconds east of Greenwich.
func (f *Field) OfTime(clock, offset int64) int64 { return f.ofMoment(0, clock, offset) }

// OfTimestamp reads the field of a finite timestamp.
func (f *Field) OfTimestamp(t int64, z *Zone) int64 {
	offset := z.Offset(t)
	days, clock := split(t + offset*Second)
	return f.ofMoment(days, clock, offset)
}

// OfInterval reads the field of a finite interval.
func (f *Field) OfInterval(v Interval) int64 { return f.ofInterval(v) }
