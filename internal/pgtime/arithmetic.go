package pgtime

import (
	"cmp"
	"math"

	"splitql-proxy/internal/pgerr"
)

// A method of Zone works on timestamptz in that zone. Called on UTC, it works on timestamp.

func timestampSign(t int64) int64 {
	if Finite(t) {
		return 0
	}
	return int64(cmp.Compare(t, 0))
}

// Add moves a timestamp by an interval's months and then its days on the local calendar, and
// then by its time.
func (z *Zone) Add(t int64, v Interval) (_ int64, err error) {
	if sign := infiniteSign(v); sign != 0 {
		if timestampSign(t) == -sign {
			return 0, ErrTimestampRange
		}
		return sign * InfiniteTimestamp, nil
	}
	if !Finite(t) {
		return t, nil
	}
	if v.Months != 0 {
		days, clock := z.local(t)
		year, month, day := civil(days)
		months := year*12 + month - 1 + int64(v.Months)
		year, month = floorDiv(months, 12), floorMod(months, 12)+1
		if t, err = z.instant(daysOf(year, month, min(day, daysInMonth(year, month))), clock); err != nil {
			return 0, err
		}
	}
	switch {
	case v.Days == 0:
	case z.IsFixed() && magnitude(int64(v.Days)) <= uint64(lastStoredDay):
		t, err = shift(t, int64(v.Days)*Day)
	default:
		days, clock := z.local(t)
		t, err = z.instant(days+int64(v.Days), clock)
	}
	if err != nil {
		return 0, err
	}
	return shift(t, v.Micros)
}

// shift moves a finite timestamp by a number of microseconds.
func shift(t, micros int64) (int64, error) {
	if sum := t + micros; (sum > t) == (micros > 0) && firstDate*Day <= sum && sum < lastStoredDay*Day {
		return sum, nil
	}
	days, clock := split(t)
	return Join(days+micros/Day, clock+micros%Day)
}

// Subtract is Add with the interval negated.
func (z *Zone) Subtract(t int64, v Interval) (int64, error) {
	v, err := Negate(v)
	if err != nil {
		return 0, err
	}
	return z.Add(t, v)
}

// infiniteSum adds two values of which at least one is infinite, given their signs of infinity.
func infiniteSum(a, b int64) (Interval, error) {
	if a+b == 0 {
		return Interval{}, errIntervalRange
	}
	return infiniteInterval(a + b), nil
}

// Difference subtracts two timestamps, giving days and less than a day.
func Difference(a, b int64) (Interval, error) {
	if !Finite(a) || !Finite(b) {
		return infiniteSum(timestampSign(a), -timestampSign(b))
	}
	var c checked
	micros := c.sub(a, b)
	return c.interval(0, micros/Day, micros%Day)
}

// Age subtracts field by field, borrowing days from the month of the earlier timestamp.
func (z *Zone) Age(a, b int64) (Interval, error) {
	if !Finite(a) || !Finite(b) {
		return Difference(a, b)
	}
	sign := int64(1)
	if a < b {
		sign, a, b = -1, b, a
	}
	lateDays, lateClock := z.local(a)
	earlyDays, earlyClock := z.local(b)
	lateYear, lateMonth, lateDay := civil(lateDays)
	year, month, day := civil(earlyDays)
	borrowed, micros := split(lateClock - earlyClock)
	months, days := (lateYear-year)*12+lateMonth-month, lateDay-day+borrowed
	for ; days < 0; months-- {
		days += daysInMonth(year, month)
	}
	return finiteInterval(sign*months, sign*days, sign*micros)
}

// AddDays moves a date.
func AddDays(d int32, days int64) (int32, error) {
	if !FiniteDate(d) {
		return d, nil
	}
	return CheckDate(int64(d) + days)
}

// DaysBetween subtracts two dates.
func DaysBetween(a, b int32) (int32, error) {
	if !FiniteDate(a) || !FiniteDate(b) {
		return 0, pgerr.New(pgerr.DatetimeFieldOverflow, "cannot subtract infinite dates")
	}
	return a - b, nil
}

// AddToTime moves a time of day around the clock.
func AddToTime(clock int64, v Interval) (int64, error) {
	if !FiniteInterval(v) {
		return 0, pgerr.New(pgerr.DatetimeFieldOverflow, "cannot add infinite interval to time")
	}
	return floorMod(clock+v.Micros%Day, Day), nil
}

// AddToTimeTZ is AddToTime for a timetz, which keeps its offset.
func AddToTimeTZ(packed int64, v Interval) (int64, error) {
	clock, offset := SplitTimeTZ(packed)
	clock, err := AddToTime(clock, v)
	return TimeTZ(clock, offset), err
}

// Negate changes the sign of each field.
func Negate(v Interval) (Interval, error) { return SubtractIntervals(Interval{}, v) }

// AddIntervals adds field by field.
func AddIntervals(a, b Interval) (Interval, error) {
	if !FiniteInterval(a) || !FiniteInterval(b) {
		return infiniteSum(infiniteSign(a), infiniteSign(b))
	}
	var c checked
	return c.interval(int64(a.Months)+int64(b.Months), int64(a.Days)+int64(b.Days), c.add(a.Micros, b.Micros))
}

// SubtractIntervals subtracts field by field.
func SubtractIntervals(a, b Interval) (Interval, error) {
	if !FiniteInterval(a) || !FiniteInterval(b) {
		return infiniteSum(infiniteSign(a), -infiniteSign(b))
	}
	var c checked
	return c.interval(int64(a.Months)-int64(b.Months), int64(a.Days)-int64(b.Days), c.sub(a.Micros, b.Micros))
}

// Multiply scales an interval.
func Multiply(v Interval, factor float64) (Interval, error) {
	if math.IsNaN(factor) {
		return Interval{}, errIntervalRange
	}
	if !FiniteInterval(v) || math.IsInf(factor, 0) {
		length := (float64(v.Months)*daysPerMonth+float64(v.Days))*float64(Day) + float64(v.Micros)
		return infiniteSum(int64(cmp.Compare(length, 0)*cmp.Compare(factor, 0)), 0)
	}
	return spill(float64(float64(v.Months)*factor), float64(float64(v.Days)*factor), float64(float64(v.Micros)*factor))
}

// Divide scales an interval down.
func Divide(v Interval, divisor float64) (Interval, error) {
	switch {
	case divisor == 0:
		return Interval{}, pgerr.New(pgerr.DivisionByZero, "division by zero")
	case math.IsNaN(divisor), !FiniteInterval(v) && math.IsInf(divisor, 0):
		return Interval{}, errIntervalRange
	case !FiniteInterval(v):
		return Multiply(v, divisor)
	}
	return spill(float64(v.Months)/divisor, float64(v.Days)/divisor, float64(v.Micros)/divisor)
}

// spill passes the fractions of months and of days down. Each step is rounded to six places, as
// in PostgreSQL; the conversions to float64 stop the compiler from fusing steps.
func spill(months, days, micros float64) (Interval, error) {
	var c checked
	wholeMonths, wholeDays := c.whole(months), c.narrow(c.whole(days))
	if float64(wholeMonths) != months || float64(wholeDays) != days {
		round := func(f float64) float64 { return math.RoundToEven(f*1e6) / 1e6 }
		extraDays := round((months - float64(wholeMonths)) * daysPerMonth)
		seconds := round((days - float64(wholeDays) + extraDays - math.Trunc(extraDays)) * secondsPerDay)
		carry := math.Trunc(seconds / secondsPerDay)
		wholeDays += int64(carry) + int64(extraDays)
		micros += float64((seconds - carry*secondsPerDay) * 1e6)
	}
	return c.interval(wholeMonths, wholeDays, c.whole(math.RoundToEven(micros)))
}

// carry moves whole units from small to large, and leaves both with one sign.
func carry(large, small, unit int64) (int64, int64) {
	large, small = large+small/unit, small%unit
	switch {
	case large > 0 && small < 0:
		return large - 1, small + unit
	case large < 0 && small > 0:
		return large + 1, small - unit
	}
	return large, small
}

// JustifyHours turns each 24 hours into a day.
func JustifyHours(v Interval) (Interval, error) {
	if !FiniteInterval(v) {
		return v, nil
	}
	days, micros := carry(int64(v.Days), v.Micros, Day)
	return finiteInterval(int64(v.Months), days, micros)
}

// JustifyDays turns each 30 days into a month.
func JustifyDays(v Interval) (Interval, error) {
	if !FiniteInterval(v) {
		return v, nil
	}
	months, days := carry(int64(v.Months), int64(v.Days), daysPerMonth)
	return finiteInterval(months, days, v.Micros)
}

// Justify does both, and gives all fields one sign.
func Justify(v Interval) (Interval, error) {
	if !FiniteInterval(v) {
		return v, nil
	}
	days, micros := carry(int64(v.Months)*daysPerMonth+int64(v.Days), v.Micros, Day)
	return finiteInterval(days/daysPerMonth, days%daysPerMonth, micros)
}

// Bin returns the start of the stride, counted from origin, that holds a timestamp.
func Bin(stride Interval, t, origin int64) (int64, error) {
	var c checked
	width, distance := c.add(c.mul(int64(stride.Days), Day), stride.Micros), c.sub(t, origin)
	switch {
	case !Finite(t):
		return t, nil
	case !Finite(origin):
		return 0, pgerr.New(pgerr.DatetimeFieldOverflow, "origin out of range")
	case !FiniteInterval(stride):
		return 0, pgerr.New(pgerr.DatetimeFieldOverflow, "timestamps cannot be binned into infinite intervals")
	case stride.Months != 0:
		return 0, pgerr.New(pgerr.FeatureNotSupported, "timestamps cannot be binned into intervals containing months or years")
	case c.overflowed:
		return 0, errIntervalRange
	case width <= 0:
		return 0, pgerr.New(pgerr.DatetimeFieldOverflow, "stride must be greater than zero")
	}
	return shift(t, -floorMod(distance, width))
}

// Series passes start, and each further step that does not pass stop, to yield.
func (z *Zone) Series(start, stop int64, step Interval, yield func(int64) error) error {
	if !FiniteInterval(step) {
		return pgerr.New(pgerr.InvalidParameterValue, "step size cannot be infinite")
	}
	days, micros := carry(int64(step.Months)*daysPerMonth+int64(step.Days), step.Micros, Day)
	direction := cmp.Or(cmp.Compare(days, 0), cmp.Compare(micros, 0))
	if direction == 0 {
		return pgerr.New(pgerr.InvalidParameterValue, "step size cannot equal zero")
	}
	var err error
	for t := start; err == nil && cmp.Compare(t, stop) != direction; {
		if err = yield(t); err == nil {
			t, err = z.Add(t, step)
		}
	}
	return err
}
