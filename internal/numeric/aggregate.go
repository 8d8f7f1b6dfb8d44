package numeric

import (
	"math/big"
	"math/bits"

	"splitql-proxy/internal/pgerr"
)

// A sum of numbers is kept as sums of their limbs, which DuckDB can add by itself.
const (
	sumLimbDigits = 18
	fractionLimbs = 3
	// UnitsLimb is the limb that counts ones. Its sum may have any size and a fraction.
	UnitsLimb = fractionLimbs
	// SumLimbs is how many limbs Cut writes.
	SumLimbs = fractionLimbs + 2
)

// Cut writes n to a zeroed row as signed limbs of 18 digits, the lowest first, if they can hold it.
func (n *Number) Cut(limbs *[SumLimbs][]int64, row int) bool {
	position := fractionLimbs*sumLimbDigits - int(n.scale)
	if n.class != finite || position < 0 {
		return false
	}
	sign := int64(1)
	if n.negative {
		sign = -1
	}
	first, padding := uint(position)/sumLimbDigits, uint(position)%sumLimbDigits
	if base := pow10[sumLimbDigits-padding].lo; n.large == nil && n.small.hi < base {
		// Nearly every quotient needs two limbs.
		if high, low := bits.Div64(n.small.hi, n.small.lo, base); high < 1e18 {
			limbs[first][row], limbs[first+1][row] = sign*int64(low*pow10[padding].lo), sign*int64(high)
			return true
		}
	}
	if n.WholeDigits() > (SumLimbs-fractionLimbs)*sumLimbDigits {
		return false
	}
	if n.large != nil {
		rest, limb := n.Abs().coefficient(fractionLimbs*sumLimbDigits), new(big.Int)
		for i := range limbs {
			rest.QuoRem(rest, bigPow10(sumLimbDigits), limb)
			limbs[i][row] = sign * limb.Int64()
		}
		return true
	}
	for rest, i := n.small, first; !rest.isZero(); i++ {
		var limb uint64
		rest, limb = rest.quoRem(pow10[sumLimbDigits-padding].lo)
		limbs[i][row], padding = sign*int64(limb*pow10[padding].lo), 0
	}
	return true
}

// Join undoes Cut for sums of limbs.
func Join(sums [SumLimbs]Number) Number {
	var total Number
	for i, sum := range sums {
		if !sum.isZero() {
			total = total.Add(sum.Shift((i - fractionLimbs) * sumLimbDigits))
		}
	}
	return total
}

// exactSquare is for a sum of squares. PostgreSQL keeps those with more digits than a numeric has room for.
func (n Number) exactSquare() (Number, error) {
	// A sum needs a few more whole digits than its terms.
	const roomToAdd = 20
	if n.class == finite && (2*n.Scale() > maxScale || 2*n.WholeDigits()+roomToAdd > maxWholeDigits) {
		return Number{}, pgerr.Unsupported("the variance of numerics whose squares have more digits than a numeric")
	}
	return n.Mul(n), nil
}

// Variance computes a variance, or with root a standard deviation, from exact sums.
// freedom is count for a population and count-1 for a sample.
func Variance(sum, squares Number, count, freedom int64, root bool) Number {
	if sum.class != finite {
		return NaN()
	}
	spread := squares.Mul(New(count, 0)).Sub(sum.Mul(sum))
	if spread.Sign() <= 0 {
		return Number{}
	}
	variance, _ := spread.Div(New(count, 0).Mul(New(freedom, 0)))
	if root {
		return variance.sqrt(variance.Scale())
	}
	return variance
}
