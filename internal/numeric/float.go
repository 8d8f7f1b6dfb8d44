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
	return n.parseFloat(64)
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

// RoundDouble casts a double and rounds it. Away from a tie, keeping 15 digits first changes nothing.
func RoundDouble(f float64, scale int, mode Rounding) Number {
	if mode == HalfAway && scale >= 0 && scale <= maxWordDigits {
		shifted := f * float64(pow10[scale].lo)
		if nearest := math.RoundToEven(shifted); math.Abs(shifted-nearest)+math.Abs(shifted)*1e-14 < 0.5 {
			return New(int64(nearest), scale)
		}
	}
	return FromFloat(f, FloatDigits(64)).RoundBy(scale, mode)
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
