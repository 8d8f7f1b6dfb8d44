package pgtime

import "strings"

// Unit is a field of a date, a time or an interval.
type Unit uint8

// The units. Those up to Millennia are lengths, from the shortest.
const (
	NoUnit Unit = iota
	Microseconds
	Milliseconds
	Seconds
	Minutes
	Hours
	Days
	Weeks
	Months
	Quarters
	Years
	Decades
	Centuries
	Millennia
	ZoneSeconds
	ZoneMinutes
	ZoneHours
	// Only extract knows the rest.
	Epoch
	Julian
	Weekday
	ISOWeekday
	YearDay
	ISOYear
)

// Only so many letters of a unit's name count.
const significantLetters = 10

var unitsByName = func() map[string]Unit {
	all := map[string]Unit{}
	for unit, names := range [...]string{
		Microseconds: "us usec usecs usecond useconds microsecon", Milliseconds: "ms msec msecs msecond mseconds millisecon",
		Seconds: "s sec secs second seconds", Minutes: "m min mins minute minutes", Hours: "h hr hrs hour hours",
		Days: "d day days", Weeks: "w week weeks", Months: "mon mons month months", Quarters: "qtr quarter",
		Years: "y yr yrs year years", Decades: "dec decs decade decades", Centuries: "c cent century centuries",
		Millennia: "mil mils millennium millennia", ZoneSeconds: "timezone", ZoneMinutes: "timezone_m", ZoneHours: "timezone_h",
		Epoch: "epoch", Julian: "j jd julian", Weekday: "dow", ISOWeekday: "isodow", YearDay: "doy", ISOYear: "isoyear",
	} {
		for name := range strings.FieldsSeq(names) {
			all[name] = Unit(unit)
		}
	}
	return all
}()

// UnitNamed returns the unit with a name in any case, or NoUnit.
func UnitNamed(name string) Unit {
	return unitsByName[strings.ToLower(name[:min(len(name), significantLetters)])]
}

// unitLengths gives each length in one of an interval's fields.
var unitLengths = [Millennia + 1]Interval{
	Microseconds: {Micros: 1}, Milliseconds: {Micros: 1000}, Seconds: {Micros: Second}, Minutes: {Micros: Minute},
	Hours: {Micros: Hour}, Days: {Days: 1}, Weeks: {Days: 7}, Months: {Months: 1}, Quarters: {Months: 3},
	Years: {Months: 12}, Decades: {Months: 120}, Centuries: {Months: 1200}, Millennia: {Months: 12000},
}
