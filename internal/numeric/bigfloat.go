package numeric

import (
	"math"
	"math/big"
)

// bitsFor is a precision at which rounding errors stay far below so many decimal digits.
func bitsFor(digits int) uint { return uint(max(digits, 0)*10/3 + 64) }

func (n Number) bigFloat(precision uint) *big.Float {
	return new(big.Float).SetPrec(precision).Quo(new(big.Float).SetInt(n.coefficient(0)), new(big.Float).SetInt(bigPow10(n.Scale())))
}

// fromBigFloat rounds twice, so that a result that is exactly a tie is seen as one.
func fromBigFloat(f *big.Float, scale int) Number {
	const guard = 8
	scaled, _ := f.Mul(f, new(big.Float).SetInt(bigPow10(scale+guard+1))).Int(nil)
	return FromBig(scaled, scale+guard+1).Round(scale + guard).Round(scale)
}

// exp halves x until its series converges quickly, and then squares the sum as often. It works in fixed point.
func exp(x *big.Float) *big.Float {
	halvings := max(0, x.MantExp(nil)+int(math.Sqrt(float64(x.Prec()))))
	point := x.Prec() + uint(halvings)
	step, _ := new(big.Float).SetMantExp(x, int(x.Prec())).Int(nil)
	step.Abs(step)
	term := new(big.Int).Lsh(big.NewInt(1), point)
	sum := new(big.Int).Set(term)
	var scratch, divisor, remainder big.Int
	for i := int64(1); term.Sign() != 0; i++ {
		term.QuoRem(scratch.Rsh(scratch.Mul(term, step), point), divisor.SetInt64(i), &remainder)
		sum.Add(sum, term)
	}
	exponent := -int(point)
	for range halvings {
		dropped := scratch.Mul(sum, sum).BitLen() - int(point)
		sum.Rsh(&scratch, uint(dropped))
		exponent = 2*exponent + dropped
	}
	result := new(big.Float).SetPrec(x.Prec()).SetInt(sum)
	if result.SetMantExp(result, exponent); x.Sign() < 0 {
		result.Quo(big.NewFloat(1), result)
	}
	return result
}

// ln improves a double's guess y by 2(x - e^y)/(x + e^y), which triples the correct bits.
func ln(x *big.Float) *big.Float {
	var mantissa big.Float
	exponent := x.MantExp(&mantissa)
	leading, _ := mantissa.Float64()
	y := new(big.Float).SetPrec(x.Prec()).SetFloat64(math.Log(2*leading) + float64(exponent-1)*math.Ln2)
	for correct := uint(45); correct < x.Prec(); correct *= 3 {
		power := exp(y)
		step := new(big.Float).Sub(x, power)
		step.Quo(step, power.Add(x, power))
		y.Add(y, step.SetMantExp(step, 1))
	}
	return y
}
