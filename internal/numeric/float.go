package numeric

import (
	"math"
	"math/bits"
	"strconv"
)

// shape is a float with n's sign and class, from which IEEE arithmetic gives the results for NaN and the infinities.
func (n Number) shape() float64 {
	switch n.class {
	case notANumber:
		return math.NaN()
	case infinite:
		return math.Inf(n.Sign())
	}
	return float64(n.Sign())
}

// special converts NaN, an infinity or zero.
func special(f float64) Number {
	switch {
	case math.IsNaN(f):
		return NaN()
	case f == 0:
		return Number{}
	}
	return Inf(int(math.Copysign(1, f)))
}

// Float64 returns the nearest double. It is infinite or zero if n is out of range.
func (n Number) Float64() float64 {
	// Both operands are exact, so that the one division rounds correctly.
	if n.isSmall() && n.small.hi == 0 && n.small.lo <= 1<<53 && n.scale <= 22 {
		return float64(n.small.lo) / math.Pow10(n.Scale()) * float64(n.Sign())
	}
	if n.isSmall() && !n.isZero() && n.Scale() < len(pow5) {
		return math.Copysign(nearestDouble(n.small, n.Scale()), n.shape())
	}
	return n.parseFloat(64)
}

// pow5 has the powers of five that fit a word.
var pow5 = func() (powers [28]uint64) {
	powers[0] = 1
	for i := 1; i < len(powers); i++ {
		powers[i] = 5 * powers[i-1]
	}
	return powers
}()

// nearestDouble divides by a power of ten. The quotient has 62 or 63 bits, of which the last says
// whether any that follow are set, so that converting it rounds as the exact one would.
func nearestDouble(a uint128, scale int) float64 {
	up := 128 - a.bitLen()
	a = a.shiftLeft(up)
	down := 128 - 62 - bits.Len64(pow5[scale])
	dividend := a.shiftRight(down)
	quotient, remainder := bits.Div64(dividend.hi, dividend.lo, pow5[scale])
	if remainder != 0 || dividend.shiftLeft(down) != a {
		quotient |= 1
	}
	return float64(int64(quotient)) * math.Float64frombits(uint64(1023+down-up-scale)<<52)
}

// Float32 is Float64 for a real.
func (n Number) Float32() float32 { return float32(n.parseFloat(32)) }

func (n Number) parseFloat(size int) float64 {
	var buffer [48]byte
	f, _ := strconv.ParseFloat(string(n.AppendText(buffer[:0])), size)
	return f
}

// FloatDigits is how many decimal digits PostgreSQL takes from a float of 32 or 64 bits.
func FloatDigits(size int) int {
	if size == 32 {
		return 6
	}
	return 15
}

// FromFloat rounds f to at most 17 significant digits.
func FromFloat(f float64, digits int) Number {
	if f == 0 || math.IsNaN(f) || math.IsInf(f, 0) {
		return special(f)
	}
	if n, ok := fromModerateFloat(f, digits); ok {
		return n.Trim()
	}
	n, _ := Parse(strconv.FormatFloat(f, 'e', digits-1, 64))
	return n.Trim()
}

// fromModerateFloat multiplies the mantissa by a power of ten exactly, and rounds half to even as printf does.
func fromModerateFloat(f float64, digits int) (Number, bool) {
	raw := math.Float64bits(f)
	exponent := int(raw>>52&0x7ff) - 1023
	mantissa, shift := raw&(1<<52-1)|1<<52, 52-exponent
	// The estimate of the whole digits is exact or one too low.
	for scale := digits - 1 - exponent*1233>>12; scale >= 0 && scale <= maxWordDigits && shift > 0 && shift < 64; scale-- {
		hi, lo := bits.Mul64(mantissa, pow10[scale].lo)
		whole, fraction := hi<<(64-shift)|lo>>shift, lo<<(64-shift)
		if whole >= pow10[digits].lo {
			continue
		}
		if fraction > 1<<63 || fraction == 1<<63 && whole&1 == 1 {
			whole++
		}
		return fromSmall(uint128{lo: whole}, scale, f < 0), true
	}
	return Number{}, false
}
