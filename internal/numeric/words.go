package numeric

import "math/bits"

// The quick forms of the operations that run for each row of a scan. Each works in place on
// coefficients of one or two words, or reports that the general form is needed. They avoid
// branches, which varied values would mispredict.

func (n *Number) subtractSmall(m *Number) bool { return n.addSigned(m, !m.negative) }

func (n *Number) addSmall(m *Number) bool { return n.addSigned(m, m.negative) }

func (n *Number) addSigned(m *Number, negative bool) bool {
	a, b, ok := align(n, m)
	if !ok {
		return false
	}
	if n.negative == negative {
		if a, ok = a.add(b); !ok {
			return false
		}
	} else if a.less(b) {
		a = b.sub(a)
	} else {
		a, negative = a.sub(b), n.negative
	}
	n.small, n.scale, n.negative = a, max(n.scale, m.scale), negative && !a.isZero()
	return true
}

// align returns two magnitudes at their common scale, if both are small there.
func align(n, m *Number) (a, b uint128, ok bool) {
	a, b, ok = n.small, m.small, true
	if n.scale < m.scale {
		a, ok = a.shifted(int(m.scale - n.scale))
	} else if n.scale > m.scale {
		b, ok = b.shifted(int(n.scale - m.scale))
	}
	return a, b, ok && bothSmall(n, m)
}

func bothSmall(n, m *Number) bool {
	return n.class|m.class == finite && n.large == nil && m.large == nil
}

func (n *Number) multiplySmall(m *Number) bool {
	product, fits := n.small.mul(m.small)
	if !fits || !bothSmall(n, m) || n.scale+m.scale > maxScale {
		return false
	}
	n.small, n.scale, n.negative = product, n.scale+m.scale, n.negative != m.negative && !product.isZero()
	return true
}

func (n *Number) divideWords(m *Number) bool {
	a, b := n.small.lo, m.small.lo
	if !bothSmall(n, m) || n.small.hi|m.small.hi|(a|b)>>63 != 0 || b == 0 {
		return false
	}
	scale := quotientScaleOfWords(a, b, int(n.scale), int(m.scale))
	shift := scale - int(n.scale) + int(m.scale)
	if uint(shift) > maxSmallDigits || scale == maxInexactScale {
		return false
	}
	hi, lo := bits.Mul64(pow10[shift].lo, a)
	over, middle := bits.Mul64(pow10[shift].hi, a)
	// Half the divisor, added first, rounds the quotient.
	lo, carry := bits.Add64(lo, b/2, 0)
	if hi, carry = bits.Add64(hi, middle, carry); over|carry != 0 {
		return false
	}
	n.small, _ = uint128{hi, lo}.quoRem(b)
	n.scale, n.negative = int32(scale), n.negative != m.negative && !n.small.isZero()
	return true
}

func quotientScaleOfWords(a, b uint64, aScale, bScale int) int {
	aWeight, aGroup := leadingGroupOfWord(a, aScale)
	bWeight, bGroup := leadingGroupOfWord(b, bScale)
	if a == 0 {
		aWeight = 0
	}
	return inexactScale(quotientMagnitude(aWeight-bWeight, aGroup, bGroup), max(aScale, bScale))
}

// groupFactors divide four digits by 1000, 100, 10 and 1, as multiples of 2^-32.
var groupFactors = [groupDigits]uint64{1<<32/1000 + 1, 1<<32/100 + 1, 1<<32/10 + 1, 1 << 32}

// leadingGroupOfWord is leadingGroup for a word of up to 19 digits.
func leadingGroupOfWord(word uint64, scale int) (weight int, group uint64) {
	digits := wordDigits(word)
	power, firstFour := digits-scale-1, word*pow10[maxWordDigits-digits].lo/1e15
	return power >> 2, firstFour * groupFactors[power&3] >> 32
}

// wordDigits counts decimal digits.
func wordDigits(word uint64) int {
	guess := bits.Len64(word) * 1233 >> 12 // times log10(2)
	_, below := bits.Sub64(word, pow10[guess].lo, 0)
	return guess + 1 - int(below)
}
