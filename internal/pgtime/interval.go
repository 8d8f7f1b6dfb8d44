package pgtime

import (
	"math"
	"math/bits"

	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/vector"
)

// Interval is a span of months, days and microseconds. The infinities have every field at its extreme.
type Interval = vector.IntervalValue

// daysPerMonth is the length of a month wherever no calendar applies.
const daysPerMonth = 30

var errIntervalRange = pgerr.New(pgerr.DatetimeFieldOverflow, "interval out of range")

func infiniteInterval(sign int64) Interval {
	if sign < 0 {
		return Interval{Months: math.MinInt32, Days: math.MinInt32, Micros: math.MinInt64}
	}
	return Interval{Months: math.MaxInt32, Days: math.MaxInt32, Micros: math.MaxInt64}
}

// infiniteSign is 0 for a finite interval.
func infiniteSign(v Interval) int64 {
	switch {
	case v.Micros == math.MaxInt64 && v == infiniteInterval(1):
		return 1
	case v.Micros == math.MinInt64 && v == infiniteInterval(-1):
		return -1
	}
	return 0
}

// FiniteInterval reports whether an interval is not one of the infinities.
func FiniteInterval(v Interval) bool { return infiniteSign(v) == 0 }

// Length returns the microseconds by which intervals are compared. The infinities lie so far out
// that no sum of two finite lengths comes near them.
func Length(v Interval) vector.Int128 {
	if sign := infiniteSign(v); sign != 0 {
		return vector.Int128{Hi: sign << 32}
	}
	days := int64(v.Months)*daysPerMonth + int64(v.Days)
	high, low := bits.Mul64(uint64(days), uint64(Day))
	low, carry := bits.Add64(low, uint64(v.Micros), 0)
	// The product and the sum took both numbers as unsigned.
	return vector.Int128{Lo: low, Hi: int64(high+carry) - (days>>63)&Day + (v.Micros >> 63)}
}

func finiteInterval(months, days, micros int64) (Interval, error) {
	v := Interval{Months: int32(months), Days: int32(days), Micros: micros}
	if int64(v.Months) != months || int64(v.Days) != days || !FiniteInterval(v) {
		return Interval{}, errIntervalRange
	}
	return v, nil
}

// checked is integer arithmetic that remembers an overflow.
type checked struct{ overflowed bool }

func (c *checked) add(a, b int64) int64 {
	sum := a + b
	c.overflowed = c.overflowed || (sum > a) != (b > 0)
	return sum
}

func (c *checked) sub(a, b int64) int64 {
	difference := a - b
	c.overflowed = c.overflowed || (difference < a) != (b > 0)
	return difference
}

func (c *checked) mul(a, b int64) int64 {
	high, low := bits.Mul64(magnitude(a), magnitude(b))
	c.overflowed = c.overflowed || high != 0 || low > math.MaxInt64+uint64(a^b)>>63
	return a * b
}

// narrow checks that n fits 32 bits.
func (c *checked) narrow(n int64) int64 {
	c.overflowed = c.overflowed || int64(int32(n)) != n
	return n
}

// whole drops a float's fraction.
func (c *checked) whole(f float64) int64 {
	c.overflowed = c.overflowed || !(f >= math.MinInt64 && f < math.MaxInt64)
	return int64(f)
}

func (c *checked) interval(months, days, micros int64) (Interval, error) {
	if c.overflowed {
		return Interval{}, errIntervalRange
	}
	return finiteInterval(months, days, micros)
}

// An interval's type modifier has these bits in its upper half, and its precision in the lower.
const (
	monthField  = 1 << 1
	yearField   = 1 << 2
	dayField    = 1 << 3
	hourField   = 1 << 10
	minuteField = 1 << 11
	secondField = 1 << 12
)

func lastField(mod int32) Unit {
	switch fields := mod >> 16; {
	case fields&secondField != 0:
		return Seconds
	case fields&minuteField != 0:
		return Minutes
	case fields&hourField != 0:
		return Hours
	case fields&dayField != 0:
		return Days
	case fields&monthField != 0:
		return Months
	case fields&yearField != 0:
		return Years
	}
	return Seconds
}

// RestrictInterval applies a type modifier.
func RestrictInterval(v Interval, mod int32) (Interval, error) {
	if mod < 0 || !FiniteInterval(v) {
		return v, nil
	}
	if unit := lastField(mod); unit != Seconds {
		return TruncateInterval(v, unit), nil
	}
	var c checked
	micros := c.round(v.Micros, mod&0xffff)
	return c.interval(int64(v.Months), int64(v.Days), micros)
}

// round keeps so many digits of a second. A half goes away from zero.
func (c *checked) round(micros int64, precision int32) int64 {
	if precision < 0 || precision >= 6 {
		return micros
	}
	step := [...]int64{1e6, 1e5, 1e4, 1e3, 100, 10}[precision]
	if micros < 0 {
		return c.sub(micros, step/2) / step * step
	}
	return c.add(micros, step/2) / step * step
}

// TruncateInterval drops what is smaller than a unit of length other than Weeks.
func TruncateInterval(v Interval, unit Unit) Interval {
	switch length := unitLengths[unit]; {
	case !FiniteInterval(v):
	case unit >= Months:
		return Interval{Months: v.Months - v.Months%length.Months}
	case unit == Days:
		v.Micros = 0
	default:
		v.Micros -= v.Micros % length.Micros
	}
	return v
}
