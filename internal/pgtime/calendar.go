// Package pgtime reads, writes and computes dates, times and intervals as PostgreSQL does.
//
// Values are in DuckDB's stored form. A date counts days since 1970 and a timestamp microseconds,
// each with its largest magnitudes as the infinities. Years are astronomical: year 0 is 1 BC.
package pgtime

import (
	"math"

	"splitql-proxy/internal/pgerr"
)

// Lengths in microseconds.
const (
	Second int64 = 1e6
	Minute       = 60 * Second
	Hour         = 60 * Minute
	Day          = 24 * Hour
)

// The stored infinities. Their negations are the infinite past.
const (
	InfiniteDate      int32 = math.MaxInt32
	InfiniteTimestamp int64 = math.MaxInt64
)

// WireEpoch is the date from which PostgreSQL's binary forms count, 2000-01-01.
const WireEpoch = 10957

const (
	secondsPerDay = 86400
	daysPerCycle  = 146097  // the calendar repeats every 400 years
	julianEpoch   = 2440588 // the Julian day of 1970-01-01

	firstDate        = -julianEpoch
	lastDate         = 2145042905 // 5874897-12-31
	lastTimestampDay = 106762939  // 294276-12-31
	lastStoredDay    = math.MaxInt64/Day - 8
)

// ErrTimestampRange reports a result outside PostgreSQL's range of timestamps.
var ErrTimestampRange = pgerr.New(pgerr.DatetimeFieldOverflow, "timestamp out of range")

var (
	errDateRange = pgerr.New(pgerr.DatetimeFieldOverflow, "date out of range")
	// PostgreSQL counts from 2000, so its range ends 30 years after DuckDB's.
	errUnstorable = pgerr.Unsupported("a timestamp after the year 294246")
)

// Finite reports whether a timestamp is not one of the infinities.
func Finite(t int64) bool { return t != InfiniteTimestamp && t != -InfiniteTimestamp }

// FiniteDate reports whether a date is not one of the infinities.
func FiniteDate(d int32) bool { return d != InfiniteDate && d != -InfiniteDate }

// floorDiv and floorMod need a positive divisor.
func floorDiv(a, b int64) int64 { return a/b + (a%b)>>63 }

func floorMod(a, b int64) int64 {
	r := a % b
	return r + b&(r>>63)
}

// split parts a finite timestamp into its date and its time of day.
func split(t int64) (days, clock int64) {
	days = t / Day
	clock = t - days*Day
	return days + clock>>63, clock + Day&(clock>>63)
}

// Join returns the timestamp of a date and any number of microseconds after its start.
func Join(days, micros int64) (int64, error) {
	if uint64(micros) >= uint64(Day) {
		carry, clock := split(micros)
		days, micros = days+carry, clock
	}
	switch {
	case days < firstDate || days > lastTimestampDay:
		return 0, ErrTimestampRange
	case days > lastStoredDay:
		return 0, errUnstorable
	}
	return days*Day + micros, nil
}

// CheckDate returns a count of days as a date, if it is in range.
func CheckDate(days int64) (int32, error) {
	if days < firstDate || days > lastDate {
		return 0, errDateRange
	}
	return int32(days), nil
}

// The calendar arithmetic counts from a 1 March so long ago that nothing is negative.
const (
	shiftCycles = 6_000_000
	shiftDays   = shiftCycles*daysPerCycle + 719468
)

func civil(days int64) (year, month, day int64) {
	quarters := 4*uint64(days+shiftDays) + 3
	century := quarters / daysPerCycle
	inCentury := uint32(quarters%daysPerCycle) | 3
	sinceMarch := inCentury % 1461 / 4
	months := (5*sinceMarch + 2) / 153
	year = int64(100*century) + int64(inCentury/1461) - 400*shiftCycles
	day = int64(sinceMarch-(153*months+2)/5) + 1
	if months >= 10 {
		return year + 1, int64(months) - 9, day
	}
	return year, int64(months) + 3, day
}

// daysOf is the inverse of civil. The day may lie outside the month.
func daysOf(year, month, day int64) int64 {
	if month <= 2 {
		year, month = year-1, month+12
	}
	y := uint64(year + 400*shiftCycles)
	return int64(365*y+y/4-y/100+y/400+uint64(153*(month-3)+2)/5) + day - 1 - shiftDays
}

func daysInMonth(year, month int64) int64 {
	switch {
	case month != 2:
		return 30 + (month+month>>3)&1
	case year%4 == 0 && (year%100 != 0 || year%400 == 0):
		return 29
	}
	return 28
}

// weekday counts from Sunday as 0.
func weekday(days int64) int64 { return floorMod(days+4, 7) }

// isoWeekday counts from Monday as 1.
func isoWeekday(days int64) int64 { return floorMod(days+3, 7) + 1 }

func dayOfYear(days int64) int64 {
	year, _, _ := civil(days)
	return days - daysOf(year, 1, 0)
}

// isoWeek numbers a week by its Thursday.
func isoWeek(days int64) (year, week int64) {
	thursday := days + 4 - isoWeekday(days)
	year, _, _ = civil(thursday)
	return year, (thursday-daysOf(year, 1, 1))/7 + 1
}

func isoWeekStart(year, week int64) int64 {
	fourth := daysOf(year, 1, 4)
	return fourth + 1 - isoWeekday(fourth) + 7*(week-1)
}

var (
	monthNames = []string{"January", "February", "March", "April", "May", "June", "July", "August", "September", "October", "November", "December"}
	dayNames   = []string{"Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"}
)
