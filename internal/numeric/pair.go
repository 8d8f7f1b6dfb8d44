package numeric

import (
	"math"
	"math/big"
	"sync"
)

// A pair is the sum of two doubles, which has about 30 digits. Logarithms and powers of usual
// numbers need about 20, and are many times faster in pairs than in big floats.
type pair struct{ hi, lo float64 }

// pairSlack bounds the relative error of exp, and the absolute error of ln.
const pairSlack = 1e-24

func exactSum(a, b float64) pair {
	sum := a + b
	moved := sum - a
	return pair{sum, a - (sum - moved) + (b - moved)}
}

func (a pair) add(b pair) pair {
	sum := exactSum(a.hi, b.hi)
	return exactSum(sum.hi, sum.lo+a.lo+b.lo)
}

func (a pair) mul(b pair) pair {
	product := float64(a.hi * b.hi) // The conversion forbids fusing it into a sum.
	return exactSum(product, math.FMA(a.hi, b.hi, -product)+a.hi*b.lo+a.lo*b.hi)
}

func (a pair) div(b pair) pair {
	quotient := a.hi / b.hi
	return exactSum(quotient, a.add(b.mul(pair{hi: -quotient})).hi/b.hi)
}

func (a uint128) pair() pair {
	const low = 1<<42 - 1
	return exactSum(float64(a.hi>>20)*(1<<84), float64(a.shiftRight(42).lo&low)*(1<<42)).add(pair{hi: float64(a.lo & low)})
}

// pair is NaN for a number that needs big floats.
func (n Number) pair() pair {
	if !n.isSmall() || n.scale > maxSmallDigits {
		return pair{hi: math.NaN()}
	}
	return n.small.pair().div(pow10[n.scale].pair()).mul(pair{hi: n.shape()})
}

// number rounds to a scale, unless an error of the given size could change the result.
func (a pair) number(scale int, margin float64) (Number, bool) {
	if scale > maxSmallDigits {
		return Number{}, false
	}
	unit := pow10[scale].pair()
	size := a.mul(unit).mul(pair{hi: math.Copysign(1, a.hi)})
	whole := math.Floor(size.hi)
	rest := size.hi - whole + size.lo
	nearest := math.RoundToEven(rest)
	if !(size.hi < 1e24 && math.Abs(rest-nearest)+margin*unit.hi < 0.499) {
		return Number{}, false
	}
	high := math.Floor(whole / (1 << 64))
	n := fromSmall(uint128{uint64(high), uint64(whole - high*(1<<64))}, scale, false).Add(New(int64(nearest), scale))
	if a.hi < 0 {
		n = n.Neg()
	}
	return n, true
}

// expSteps is the number of tabled powers from 1 up to 2.
const expSteps = 64

// expTable has the logarithm of one step, and then the powers.
var expTable = sync.OnceValues(func() (step pair, powers *[expSteps]pair) {
	pairOf := func(f *big.Float) pair {
		hi, _ := f.Float64()
		lo, _ := new(big.Float).Sub(f, big.NewFloat(hi)).Float64()
		return pair{hi, lo}
	}
	logarithm, powers := ln(New(2, 0).bigFloat(bitsFor(40))), new([expSteps]pair)
	logarithm.Quo(logarithm, big.NewFloat(expSteps))
	for i := range powers {
		powers[i] = pairOf(exp(new(big.Float).Mul(logarithm, big.NewFloat(float64(i)))))
	}
	return pairOf(logarithm), powers
})

func (a pair) exp() pair {
	if !(math.Abs(a.hi) < 100) {
		return pair{hi: math.NaN()}
	}
	step, powers := expTable()
	steps := math.RoundToEven(a.hi / step.hi)
	r := a.add(step.mul(pair{hi: -steps}))
	// From the fourth power on, the series needs only doubles.
	x := r.hi
	tail := x * (1.0/4 + x*(1.0/20+x*(1.0/120+x*(1.0/840+x*(1.0/6720+x/60480)))))
	sum := exactSum(1, tail).mul(r).div(pair{hi: 3}).add(pair{hi: 1}).mul(r).mul(pair{hi: 0.5}).add(pair{hi: 1}).mul(r).add(pair{hi: 1})
	return sum.mul(powers[int(steps)&(expSteps-1)]).mul(pair{hi: math.Ldexp(1, int(math.Floor(steps/expSteps)))})
}

// ln corrects a double's guess by one of Newton's steps.
func (a pair) ln() pair {
	guess := math.Log(a.hi)
	return a.mul(pair{hi: -guess}.exp()).add(pair{hi: -1}).add(pair{hi: guess})
}
