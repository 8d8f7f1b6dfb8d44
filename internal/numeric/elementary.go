package numeric

import (
	"math"
	"math/big"

	"splitql-proxy/internal/pgerr"
)

// Beyond these, PostgreSQL's exp and power overflow or give zero, and factorial overflows.
const (
	maxExponent  = 6000
	maxFactorial = 32177
)

// Sqrt returns the square root.
func (n Number) Sqrt() (Number, error) {
	if n.negative {
		return Number{}, pgerr.New(pgerr.InvalidArgumentForPowerFunction, "cannot take square root of a negative number")
	}
	if n.class != finite {
		return n, nil
	}
	weight, _ := n.leadingGroup()
	return n.sqrt(inexactScale(weight*groupDigits/2+1, n.Scale())), nil
}

func (n Number) sqrt(scale int) Number {
	if square := n.Trunc(2 * scale); square.isSmall() && square.small.hi < 1<<60 && n.Scale() <= 2*scale {
		return fromSmall(uint128{lo: square.small.nearestRoot()}, scale, false)
	}
	square := n.Trunc(2 * (scale + 1)).coefficient(0)
	return FromBig(square.Sqrt(square), scale+1).Round(scale)
}

// Exp returns e to the power n.
func (n Number) Exp() (Number, error) {
	x := n.Float64()
	switch {
	case n.class != finite:
		return special(math.Exp(x)), nil
	case x >= maxExponent:
		return Number{}, errOverflow()
	case x <= -maxExponent:
		return New(0, maxInexactScale), nil
	}
	magnitude := int(x * math.Log10E)
	scale := inexactScale(magnitude, n.Scale())
	power := n.pair().exp()
	if result, ok := power.number(scale, power.hi*pairSlack); ok {
		return result, nil
	}
	return fromBigFloat(exp(n.bigFloat(bitsFor(magnitude+scale))), scale), nil
}

// Ln returns the natural logarithm.
func (n Number) Ln() (Number, error) {
	if err := CheckLogarithm(n.Sign()); err != nil || n.class != finite {
		return n, err
	}
	magnitude := n.lnMagnitude()
	scale := inexactScale(magnitude, n.Scale())
	if result, ok := n.pair().ln().number(scale, pairSlack); ok {
		return result, nil
	}
	return fromBigFloat(ln(n.bigFloat(bitsFor(scale))), scale), nil
}

// Log returns the logarithm of m to the base n.
func (n Number) Log(m Number) (Number, error) {
	if n.IsNaN() || m.IsNaN() {
		return NaN(), nil
	}
	if err := CheckLogarithm(min(n.Sign(), m.Sign())); err != nil {
		return Number{}, err
	}
	if n.class != finite || m.class != finite {
		return special(m.shape() / n.shape()), nil
	}
	if n.Cmp(one) == 0 {
		return Number{}, errDivisionByZero()
	}
	magnitude := m.lnMagnitude() - n.lnMagnitude()
	scale := inexactScale(magnitude, max(n.Scale(), m.Scale()))
	base := n.pair().ln()
	ratio := m.pair().ln().div(base)
	if result, ok := ratio.number(scale, (1+math.Abs(ratio.hi))/math.Abs(base.hi)*pairSlack); ok {
		return result, nil
	}
	precision := bitsFor(max(magnitude, 0) + scale - min(n.lnMagnitude(), 0))
	result := ln(m.bigFloat(precision))
	return fromBigFloat(result.Quo(result, ln(n.bigFloat(precision))), scale), nil
}

// CheckLogarithm refuses an argument that is not positive, given its sign.
func CheckLogarithm(sign int) error {
	switch sign {
	case 0:
		return pgerr.New(pgerr.InvalidArgumentForLogarithm, "cannot take logarithm of zero")
	case -1:
		return pgerr.New(pgerr.InvalidArgumentForLogarithm, "cannot take logarithm of a negative number")
	}
	return nil
}

// lnMagnitude is PostgreSQL's estimate of the power of ten in ln(n).
func (n Number) lnMagnitude() int {
	distance := n.Sub(one).Abs()
	switch {
	case distance.isZero():
		return 0
	case distance.Cmp(New(1, 1)) <= 0:
		return distance.WholeDigits() - 1
	}
	return int(math.Log10(math.Abs(n.log10() * math.Ln10)))
}

// log10 approximates the logarithm of the magnitude, which may lie outside a double's range.
func (n Number) log10() float64 {
	if distance := n.Abs().Sub(one).Float64(); math.Abs(distance) < 0.5 {
		return math.Log1p(distance) * math.Log10E
	}
	shift := n.WholeDigits() - 1
	return math.Log10(n.Abs().Shift(-shift).Float64()) + float64(shift)
}

// log10OfPower approximates the logarithm of the magnitude of n to the power m.
func (n Number) log10OfPower(m Number) float64 {
	// So near 1, the logarithm is the distance. That may be too small for a double, and m too large.
	if distance := n.Abs().Sub(one); math.Abs(distance.Float64()) < 1e-100 {
		return distance.Mul(m).Float64() * math.Log10E
	}
	return n.log10() * m.Float64()
}

// CheckPower refuses the powers that are not real numbers.
func CheckPower(baseSign int, negativeExponent, wholeExponent bool) error {
	switch {
	case baseSign == 0 && negativeExponent:
		return pgerr.New(pgerr.InvalidArgumentForPowerFunction, "zero raised to a negative power is undefined")
	case baseSign < 0 && !wholeExponent:
		return pgerr.New(pgerr.InvalidArgumentForPowerFunction, "a negative number raised to a non-integer power yields a complex result")
	}
	return nil
}

// Pow returns n to the power m.
func (n Number) Pow(m Number) (Number, error) {
	whole := m.Trunc(0).Cmp(m) == 0
	if err := CheckPower(n.Sign(), m.negative, whole); err != nil {
		return Number{}, err
	}
	if n.class != finite || m.class != finite {
		return FromFloat(math.Pow(n.asBase(), m.asExponent()), 1), nil
	}
	exponent, fits := m.Int64()
	modest := whole && fits && exponent == int64(int32(exponent))
	var magnitude float64
	switch {
	case n.isZero() && !modest:
		return New(0, significantDigits), nil
	case !n.isZero() && n.Abs().Cmp(one) != 0:
		magnitude = n.log10OfPower(m)
	}
	switch {
	case magnitude > maxWholeDigits || !modest && magnitude >= maxExponent*math.Log10E:
		return Number{}, errOverflow()
	case magnitude < -maxInexactScale-1:
		return New(0, maxInexactScale), nil
	}
	scale := inexactScale(int(magnitude), max(n.Scale(), m.Scale()))
	if modest {
		return n.wholePower(exponent, int(magnitude), scale), nil
	}
	return n.anyPower(m, int(magnitude), scale), nil
}

func (n Number) anyPower(m Number, magnitude, scale int) Number {
	power := n.pair().ln().mul(m.pair()).exp()
	if result, ok := power.number(scale, power.hi*(1+math.Abs(m.Float64()))*pairSlack); ok {
		return result
	}
	precision := bitsFor(magnitude + scale + max(m.WholeDigits(), 0))
	logarithm := ln(n.Abs().bigFloat(precision))
	result := fromBigFloat(exp(logarithm.Mul(logarithm, m.bigFloat(precision))), scale)
	if n.negative && m.isOdd() {
		result = result.Neg()
	}
	return result
}

// asBase and asExponent are small floats that behave as n does in a power with NaN or an infinity.
func (n Number) asBase() float64 { return math.Ldexp(n.shape(), n.Abs().Cmp(one)) }

func (n Number) asExponent() float64 {
	if n.isOdd() {
		return n.shape()
	}
	return 2 * n.shape()
}

func (n Number) isOdd() bool { return n.Trunc(0).coefficient(0).Bit(0) == 1 }

// wholePower is exact for small exponents, where ties in rounding can occur.
func (n Number) wholePower(exponent int64, magnitude, scale int) Number {
	count := max(exponent, -exponent)
	if count <= 64 && n.Scale() <= maxScale/64 {
		power := repeatedSquares(one, n, count, Number.Mul)
		if exponent < 0 {
			return one.quotient(power, scale, true)
		}
		return power.Round(scale)
	}
	base := n.bigFloat(bitsFor(magnitude + scale + 10))
	power := repeatedSquares(big.NewFloat(1), base, count, func(a, b *big.Float) *big.Float { return new(big.Float).Mul(a, b) })
	if exponent < 0 {
		power.Quo(big.NewFloat(1), power)
	}
	return fromBigFloat(power, scale)
}

func repeatedSquares[T any](result, base T, count int64, multiply func(T, T) T) T {
	for ; count > 0; count >>= 1 {
		if count&1 == 1 {
			result = multiply(result, base)
		}
		if count > 1 {
			base = multiply(base, base)
		}
	}
	return result
}

// Factorial returns n!.
func Factorial(n int64) (Number, error) {
	switch {
	case n < 0:
		return Number{}, pgerr.New(pgerr.NumericValueOutOfRange, "factorial of a negative number is undefined")
	case n > maxFactorial:
		return Number{}, errOverflow()
	}
	return FromBig(new(big.Int).MulRange(1, n), 0), nil
}
