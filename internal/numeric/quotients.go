package numeric

import (
	"math"
	"math/bits"

	"splitql-proxy/internal/vector"
)

// words is an operand whose coefficients may all fit a word.
type words struct {
	scale int
	// load reports whether those of a run of rows do.
	load func(out []int64, from int) bool
}

func constantWords(n Number) *words {
	if !n.HasAtMost(sumLimbDigits) {
		return nil
	}
	word := int64(n.Unscaled().Lo)
	return &words{n.Scale(), func(out []int64, _ int) bool { fill(out, word); return true }}
}

func columnWords(v *vector.Vector) *words {
	switch v.Type.Kind {
	case vector.Int16, vector.Int32, vector.Int64, vector.Decimal:
	default:
		return nil
	}
	return &words{int(v.Type.Scale), func(out []int64, from int) bool {
		switch v.Type.Size() {
		case 2:
			widen(out, vector.Values[int16](v)[from:])
		case 4:
			widen(out, vector.Values[int32](v)[from:])
		case 8:
			copy(out, vector.Values[int64](v)[from:])
		default:
			for i, value := range vector.Values[vector.Int128](v)[from : from+len(out)] {
				if out[i] = int64(value.Lo); value.Hi != out[i]>>63 && !v.IsNull(from+i) {
					return false
				}
			}
		}
		return true
	}}
}

func widen[I int16 | int32](out []int64, values []I) {
	for i, value := range values[:len(out)] {
		out[i] = int64(value)
	}
}

// CutQuotients is Cut for all rows of a formula that only divides one word by another, which a sum of ratios mostly is.
// It also writes their scales. If it returns false the formula is another, or some row needs Run, and limbs are zero again.
func (f *Formula) CutQuotients(scales []int32, limbs *[SumLimbs][]int64) bool {
	dividends, divisors := f.root.dividend, f.root.divisor
	if dividends == nil || divisors == nil || max(dividends.scale, divisors.scale) > sumLimbDigits {
		return false
	}
	var as, bs [blockRows]int64
	for from := 0; from < len(scales); from += blockRows {
		n := min(blockRows, len(scales)-from)
		fit := dividends.load(as[:n], from) && divisors.load(bs[:n], from)
		for row := range f.nulls.Nulls(from, from+n) {
			as[row-from], bs[row-from] = 0, 1
		}
		if !fit || !cutQuotients(as[:n], bs[:n], dividends.scale, divisors.scale, scales[from:], limbs, from) {
			for _, limb := range limbs {
				clear(limb)
			}
			return false
		}
	}
	return true
}

// cutQuotients divides limb by limb. Rounding may leave a limb one over its range, which a sum does not mind.
func cutQuotients(as, bs []int64, aScale, bScale int, scales []int32, limbs *[SumLimbs][]int64, from int) bool {
	common := max(aScale, bScale)
	aFactor, bFactor := pow10[common-aScale].lo, pow10[common-bScale].lo
	aLimit, bLimit := math.MaxInt64/aFactor, math.MaxInt64/bFactor
	units, upper, lower := limbs[UnitsLimb][from:][:len(as)], limbs[UnitsLimb-1][from:][:len(as)], limbs[UnitsLimb-2][from:][:len(as)]
	for i := range as {
		a, b := uint64(max(as[i], -as[i])), uint64(max(bs[i], -bs[i]))
		if a > aLimit || b > bLimit || b == 0 {
			return false
		}
		scale := quotientScaleOfWords(a, b, aScale, bScale)
		if scale > 2*sumLimbDigits {
			return false
		}
		a, b = a*aFactor, b*bFactor
		upperDigits := min(scale, sumLimbDigits)
		lowerDigits := scale - upperDigits

		hi, lo := bits.Mul64(a%b, pow10[upperDigits].lo)
		first, rest := bits.Div64(hi, lo, b)
		hi, lo = bits.Mul64(rest, pow10[lowerDigits].lo)
		lo, carry := bits.Add64(lo, b/2, 0)
		second, _ := bits.Div64(hi+carry, lo, b)
		if lowerDigits == 0 {
			first, second = first+second, 0
		}
		sign := (as[i]^bs[i])>>63 | 1
		scales[i], units[i] = int32(scale), sign*int64(a/b)
		upper[i] = sign * int64(first*pow10[sumLimbDigits-upperDigits].lo)
		lower[i] = sign * int64(second*pow10[sumLimbDigits-lowerDigits].lo)
	}
	return true
}
