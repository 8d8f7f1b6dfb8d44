package numeric

import (
	"math"
	"math/bits"

	"splitql-proxy/internal/vector"
)

// Division runs for each row of a scan, and nearly always on coefficients of one 64-bit word.

// Rounding says where a value goes when digits are dropped.
type Rounding int32

// The roundings of round, trunc, floor and ceil.
const (
	HalfAway Rounding = iota
	TowardZero
	Down
	Up
)

// RoundBy rounds to so many digits after the point. Down and Up round to integers.
func (n Number) RoundBy(scale int, mode Rounding) Number {
	switch mode {
	case Down:
		return n.Floor()
	case Up:
		return n.Ceil()
	}
	return n.rescale(scale, mode == HalfAway)
}

// DivideColumns is Div and then RoundBy for each row that nulls does not mark. It writes the
// coefficients, which are below 10^16, or reports that some row needs the general way.
//
// Div keeps 17 digits. If the dividend, as an integer, has no more than 16, a quotient that is not
// exactly on a step of the second rounding stays off it, so that one rounding gives the same.
func DivideColumns(out []int64, dividends, divisors, nulls *vector.Vector, scale int, mode Rounding) bool {
	shift := scale - int(dividends.Type.Scale) + int(divisors.Type.Scale)
	if dividends.Type.Kind == vector.Blob || divisors.Type.Kind == vector.Blob || shift < -significantDigits || shift > significantDigits {
		return false
	}
	as, bs := words(dividends), words(divisors)
	aFactor, bFactor := int64(pow10[max(shift, 0)].lo), int64(pow10[max(-shift, 0)].lo)
	aLimit, bLimit := 1e16/aFactor, 1e18/bFactor
	for row := range out {
		a, b := as[row], bs[row]
		if b == 0 || a <= -aLimit || a >= aLimit || b <= -bLimit || b >= bLimit {
			if nulls.IsNull(row) {
				continue
			}
			return false
		}
		sign := (a ^ b) >> 63
		dividend, divisor := max(a, -a)*aFactor, max(b, -b)*bFactor
		switch mode {
		case HalfAway:
			dividend += divisor / 2
		case Down:
			dividend += (divisor - 1) & sign
		case Up:
			dividend += (divisor - 1) &^ sign
		}
		out[row] = int64(uint64(dividend)/uint64(divisor)) ^ sign - sign
	}
	return true
}

// words returns a vector's coefficients. Those that need more than 64 bits saturate.
func words(v *vector.Vector) []int64 {
	switch v.Type.Size() {
	case 2:
		return widen(vector.Values[int16](v))
	case 4:
		return widen(vector.Values[int32](v))
	case 8:
		return vector.Values[int64](v)
	}
	narrow := make([]int64, v.Len)
	for i, n := range vector.Values[vector.Int128](v) {
		if narrow[i] = int64(n.Lo); n.Hi != narrow[i]>>63 {
			narrow[i] = math.MaxInt64
		}
	}
	return narrow
}

func widen[I int16 | int32](values []I) []int64 {
	wide := make([]int64, len(values))
	for i, value := range values {
		wide[i] = int64(value)
	}
	return wide
}

// divideWords is Div for two magnitudes that are not zero.
func divideWords(a, b uint64, aScale, bScale int) (q uint128, scale int, ok bool) {
	aWeight, aGroup := leadingGroupOfWord(a, aScale)
	bWeight, bGroup := leadingGroupOfWord(b, bScale)
	scale = inexactScale(quotientMagnitude(aWeight-bWeight, aGroup, bGroup), max(aScale, bScale))
	shift := scale - aScale + bScale
	if shift < 0 || shift > maxSmallDigits || scale == maxInexactScale {
		return q, 0, false
	}
	dividend, fits := pow10[shift].mul(uint128{lo: a})
	// Half the divisor, added first, rounds the quotient.
	dividend, stillFits := dividend.add(uint128{lo: b / 2})
	q, _ = dividend.quoRem(b)
	return q, scale, fits && stillFits
}

func leadingGroupOfWord(word uint64, scale int) (weight int, group uint64) {
	weight = (wordDigits(word) - scale - 1) >> 2
	below := scale + weight*groupDigits
	if below <= 0 {
		return weight, word * pow10[-below].lo
	}
	return weight, word / pow10[below].lo
}

// wordDigits counts decimal digits without a branch, which varied values would mispredict.
func wordDigits(word uint64) int {
	guess := bits.Len64(word) * 1233 >> 12 // times log10(2)
	_, below := bits.Sub64(word, pow10[guess].lo, 0)
	return guess + 1 - int(below)
}
