package numeric

import (
	"math"

	"splitql-proxy/internal/vector"
)

// An estimate is a double, and a bound on how far the exact result lies from it, relative to its
// size. That is nearly always enough to compare or round a quotient, at a fraction of the cost.
//
// The value is NaN where nothing is known, and wherever the exact operation would fail.
type estimate struct{ value, slack float64 }

// Each operation adds slack for its own rounding, and for that of PostgreSQL's result.
const (
	arithmeticSlack = 1e-15
	elementarySlack = 1e-13
	// maxSlack is so small that products of slacks are covered by doubling the last one.
	maxSlack = 1e-6
)

// bounded gives up on values whose products might leave the range of doubles.
func bounded(value, slack float64) estimate {
	if size := math.Abs(value); slack < maxSlack && size < 1e150 && (size > 1e-150 || size == 0) {
		return estimate{value, slack}
	}
	return estimate{value: math.NaN()}
}

// nonzero is bounded for a result that can be 0 only by underflow.
func nonzero(value, slack float64) estimate {
	if value == 0 {
		value = math.NaN()
	}
	return bounded(value, slack)
}

func estimateOf(n Number) estimate {
	if n.isZero() {
		return estimate{}
	}
	return nonzero(n.Float64(), arithmeticSlack)
}

// loadEstimates reads a run of integers, DECIMALs, stored numbers or doubles.
func loadEstimates(out []estimate, v *vector.Vector, from int) {
	unit := math.Pow10(-int(v.Type.Scale))
	switch {
	case v.Type.Kind == vector.Blob:
		for i := range out {
			out[i] = estimate{value: math.NaN()}
			if !v.IsNull(from + i) {
				out[i] = estimateOf(At(v, from+i))
			}
		}
	case v.Type.Kind == vector.Float64:
		for i, value := range vector.Values[float64](v)[from : from+len(out)] {
			out[i] = bounded(value, 10*arithmeticSlack) // The cast keeps 15 digits.
		}
	case v.Type.Size() == 2:
		estimateWords(out, vector.Values[int16](v)[from:], unit)
	case v.Type.Size() == 4:
		estimateWords(out, vector.Values[int32](v)[from:], unit)
	case v.Type.Size() == 8:
		estimateWords(out, vector.Values[int64](v)[from:], unit)
	default:
		for i, value := range vector.Values[vector.Int128](v)[from : from+len(out)] {
			// With a signed low word, the two parts of a small negative number do not cancel.
			low := int64(value.Lo)
			out[i] = estimate{(float64(value.Hi-low>>63)*(1<<64) + float64(low)) * unit, arithmeticSlack}
		}
	}
}

func estimateWords[I int16 | int32 | int64](out []estimate, values []I, unit float64) {
	for i, value := range values[:len(out)] {
		out[i] = estimate{float64(value) * unit, arithmeticSlack}
	}
}

func addEstimates(as, bs []estimate) { combineEstimates(as, bs, 1) }

func subtractEstimates(as, bs []estimate) { combineEstimates(as, bs, -1) }

func combineEstimates(as, bs []estimate, sign float64) {
	for i, b := range bs[:len(as)] {
		a := as[i]
		sum := a.value + sign*b.value
		as[i] = bounded(sum, (a.margin()+b.margin())/math.Abs(sum)+arithmeticSlack)
	}
}

func (a estimate) margin() float64 { return math.Abs(a.value) * a.slack }

func multiplyEstimates(as, bs []estimate) {
	for i, b := range bs[:len(as)] {
		as[i] = bounded(as[i].value*b.value, as[i].slack+b.slack+arithmeticSlack)
	}
}

func divideEstimates(as, bs []estimate) {
	for i, b := range bs[:len(as)] {
		as[i] = bounded(as[i].value/b.value, as[i].slack+b.slack+arithmeticSlack)
	}
}

func eachEstimate(f func(a, b estimate) estimate) func(as, bs []estimate) {
	return func(as, bs []estimate) {
		for i := range as {
			as[i] = f(as[i], bs[i])
		}
	}
}

func (a estimate) negate(estimate) estimate { return estimate{-a.value, a.slack} }

func (a estimate) abs(estimate) estimate { return estimate{math.Abs(a.value), a.slack} }

func (a estimate) sqrt(estimate) estimate {
	return bounded(math.Sqrt(a.value), a.slack+elementarySlack)
}

func (a estimate) exp(estimate) estimate {
	return nonzero(math.Exp(a.value), a.margin()+elementarySlack)
}

func (a estimate) ln(estimate) estimate {
	logarithm := math.Log(a.value)
	return nonzero(logarithm, a.slack/math.Abs(logarithm)+elementarySlack)
}

func (a estimate) log(b estimate) estimate {
	a, b = a.ln(a), b.ln(b)
	return nonzero(b.value/a.value, a.slack+b.slack+elementarySlack)
}

func (a estimate) power(b estimate) estimate {
	const largestLogarithm = 350
	if !(a.value > 0) || math.IsNaN(b.value) {
		return estimate{value: math.NaN()}
	}
	return nonzero(math.Pow(a.value, b.value), math.Abs(b.value)*a.slack+largestLogarithm*b.margin()+elementarySlack)
}

func compareEstimates(as, bs []estimate) {
	for i, b := range bs[:len(as)] {
		gap, margin := as[i].value-b.value, 2*(as[i].margin()+b.margin())
		switch {
		case math.Abs(gap) > margin:
			as[i].value = math.Copysign(1, gap)
		case margin != 0:
			as[i].value = math.NaN()
		}
	}
}

// roundEstimates gives coefficients.
func roundEstimates(as []estimate, scale int, mode Rounding) {
	factor := math.Pow10(scale)
	for i, a := range as {
		value := a.value * factor
		margin := math.Abs(value) * 2 * (a.slack + arithmeticSlack)
		low, high := value-margin, value+margin
		switch mode {
		case HalfAway:
			low, high = math.RoundToEven(low), math.RoundToEven(high)
		case TowardZero:
			low, high = math.Trunc(low), math.Trunc(high)
		case Down:
			low, high = math.Floor(low), math.Floor(high)
		case Up:
			low, high = math.Ceil(low), math.Ceil(high)
		}
		if as[i].value = low; low != high {
			as[i].value = math.NaN()
		}
	}
}
