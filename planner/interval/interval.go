// Package interval encloses the values of expressions, starting from the bounds of the files that a statement reads.
//
// What it proves is relied on for answers: a check is dropped where no value of an interval could fail it.
package interval

import "math"

// Interval encloses numbers, or dates and timestamps as days since 1970. A float may also be NaN, which bounds leave out.
type Interval struct {
	Low, High float64
	// Least is at most the size of any value other than 0. It is 0 if values may be as small as they like.
	Least float64
}

// Unknown encloses everything.
var Unknown = Interval{Low: math.Inf(-1), High: math.Inf(1)}

// Ends are 0 or of a size between these, so that no product or quotient of two leaves the range of doubles.
const (
	Tiny = 1e-100
	huge = 1e100
)

// between returns the interval of two ends that were computed in doubles, widened for their rounding.
func between(low, high, least float64) Interval {
	const rounding = 1e-14
	return exactly(low-math.Abs(low)*rounding, high+math.Abs(high)*rounding, least*(1-rounding))
}

func exactly(low, high, least float64) Interval {
	usual := func(end float64) bool { return end == 0 || math.Abs(end) > Tiny && math.Abs(end) < huge }
	if !usual(low) || !usual(high) {
		return Unknown
	}
	if least = max(least, low, -high); least < Tiny {
		least = 0
	}
	return Interval{low, high, least}
}

// Known reports whether both ends are finite.
func (a Interval) Known() bool { return !math.IsInf(a.Magnitude(), 0) }

// Magnitude bounds the absolute value.
func (a Interval) Magnitude() float64 { return max(-a.Low, a.High) }

// Inside reports whether every value lies strictly between the ends of b.
func (a Interval) Inside(b Interval) bool { return a.Low > b.Low && a.High < b.High }

// HasZero reports whether a value may be 0.
func (a Interval) HasZero() bool { return a.Low <= 0 && a.High >= 0 }

func (a Interval) union(b Interval) Interval {
	return Interval{min(a.Low, b.Low), max(a.High, b.High), min(a.Least, b.Least)}
}

func (a Interval) intersection(b Interval) Interval {
	both := Interval{max(a.Low, b.Low), min(a.High, b.High), max(a.Least, b.Least)}
	if both.Low > both.High {
		return b
	}
	return both
}

func (a Interval) negated() Interval { return Interval{-a.High, -a.Low, a.Least} }

func (a Interval) absolute() Interval {
	return Interval{max(0, a.Low, -a.High), a.Magnitude(), a.Least}
}

// rounded encloses the values after any rounding to whole numbers, or to finer ones.
func (a Interval) rounded() Interval { return exactly(math.Floor(a.Low), math.Ceil(a.High), 0) }

func (a Interval) plus(b Interval) Interval { return between(a.Low+b.Low, a.High+b.High, 0) }

// plusAsDoubles also knows that two doubles cancel to 0, or to no less than the last digit of either.
func (a Interval) plusAsDoubles(b Interval) Interval {
	const lastDigit = 0x1p-54
	least := min(a.Least, b.Least)
	for _, term := range []Interval{a, b} {
		if !term.HasZero() {
			least = max(least, term.Least)
		}
	}
	return between(a.Low+b.Low, a.High+b.High, least*lastDigit)
}

func (a Interval) times(b Interval) Interval {
	return corners(a, b, a.Least*b.Least, func(x, y float64) float64 { return x * y })
}

func (a Interval) over(b Interval) Interval {
	switch {
	case !b.HasZero():
		return corners(a, b, a.Least/b.Magnitude(), func(x, y float64) float64 { return x / y })
	case b.Least == 0 || b.Magnitude() == 0:
		return Unknown
	}
	// Dividing by 0 gives no value.
	quotients := a.over(Interval{b.Least, b.Magnitude(), b.Least})
	if b.Low < 0 {
		return quotients.union(quotients.negated())
	}
	return quotients
}

// corners is for an operation that is greatest and least where both its operands are at an end.
func corners(a, b Interval, least float64, f func(x, y float64) float64) Interval {
	if !a.Known() || !b.Known() {
		return Unknown
	}
	w, x, y, z := f(a.Low, b.Low), f(a.Low, b.High), f(a.High, b.Low), f(a.High, b.High)
	return between(min(w, x, y, z), max(w, x, y, z), least)
}

// rising applies a function that never falls. The margin is for a library that rounds it otherwise than Go's does.
func (a Interval) rising(f func(float64) float64) Interval {
	const margin = 1e-9
	low, high := f(a.Low), f(a.High)
	return exactly(low-math.Abs(low)*margin, high+math.Abs(high)*margin, 0)
}
