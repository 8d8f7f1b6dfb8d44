package numeric

import (
	"encoding/binary"
	"math"
	"math/big"
	"math/bits"
)

// The most decimal digits that always fit 64 and 128 bits.
const (
	maxWordDigits  = 19
	maxSmallDigits = 38
)

type uint128 struct{ hi, lo uint64 }

var pow10 = func() (powers [maxSmallDigits + 1]uint128) {
	powers[0].lo = 1
	for i := 1; i < len(powers); i++ {
		powers[i], _ = powers[i-1].mul(uint128{lo: 10})
	}
	return powers
}()

var bigPowers = func() (powers [256]*big.Int) {
	powers[0] = big.NewInt(1)
	for i := 1; i < len(powers); i++ {
		powers[i] = new(big.Int).Mul(powers[i-1], big.NewInt(10))
	}
	return powers
}()

// bigPow10 returns 10^n, which must not be changed.
func bigPow10(n int) *big.Int {
	if n < len(bigPowers) {
		return bigPowers[n]
	}
	return new(big.Int).Exp(bigPowers[1], big.NewInt(int64(n)), nil)
}

func uint128Of(b *big.Int) uint128 {
	var bytes [16]byte
	b.FillBytes(bytes[:])
	return uint128{binary.BigEndian.Uint64(bytes[:]), binary.BigEndian.Uint64(bytes[8:])}
}

func (a uint128) setBig(b *big.Int) {
	var bytes [16]byte
	binary.BigEndian.PutUint64(bytes[:], a.hi)
	binary.BigEndian.PutUint64(bytes[8:], a.lo)
	b.SetBytes(bytes[:])
}

func (a uint128) isZero() bool { return a.hi|a.lo == 0 }

func (a uint128) less(b uint128) bool { return a.borrow(b) != 0 }

// borrow is 1 if a is less than b, and otherwise 0.
func (a uint128) borrow(b uint128) int {
	_, borrow := bits.Sub64(a.lo, b.lo, 0)
	_, borrow = bits.Sub64(a.hi, b.hi, borrow)
	return int(borrow)
}

func (a uint128) add(b uint128) (sum uint128, fits bool) {
	lo, carry := bits.Add64(a.lo, b.lo, 0)
	hi, carry := bits.Add64(a.hi, b.hi, carry)
	return uint128{hi, lo}, carry == 0
}

func (a uint128) sub(b uint128) uint128 {
	lo, borrow := bits.Sub64(a.lo, b.lo, 0)
	return uint128{a.hi - b.hi - borrow, lo}
}

func (a uint128) mul(b uint128) (product uint128, fits bool) {
	if b.hi != 0 {
		a, b = b, a
	}
	hi, lo := bits.Mul64(a.lo, b.lo)
	over, middle := bits.Mul64(a.hi, b.lo)
	hi, carry := bits.Add64(hi, middle, 0)
	return uint128{hi, lo}, b.hi|over|carry == 0
}

func (a uint128) bitLen() int {
	if a.hi != 0 {
		return 64 + bits.Len64(a.hi)
	}
	return bits.Len64(a.lo)
}

// shiftLeft and shiftRight count on a shift by 64 or more giving 0.
func (a uint128) shiftLeft(n int) uint128 {
	return uint128{a.hi<<uint(n) | a.lo>>uint(64-n) | a.lo<<uint(n-64), a.lo << uint(n)}
}

func (a uint128) shiftRight(n int) uint128 {
	return uint128{a.hi >> uint(n), a.lo>>uint(n) | a.hi<<uint(64-n) | a.hi>>uint(n-64)}
}

// mulAdd returns a*factor + term, which must fit.
func (a uint128) mulAdd(factor, term uint64) uint128 {
	hi, lo := bits.Mul64(a.lo, factor)
	lo, carry := bits.Add64(lo, term, 0)
	return uint128{hi + a.hi*factor + carry, lo}
}

// shifted returns a * 10^digits.
func (a uint128) shifted(digits int) (product uint128, fits bool) {
	if digits == 0 {
		return a, true
	}
	if digits > maxSmallDigits {
		return a, a.isZero()
	}
	return a.mul(pow10[digits])
}

func (a uint128) quoRem(divisor uint64) (quotient uint128, remainder uint64) {
	if a.hi >= divisor {
		quotient.hi, a.hi = a.hi/divisor, a.hi%divisor
	}
	quotient.lo, remainder = bits.Div64(a.hi, a.lo, divisor)
	return quotient, remainder
}

// cut splits off the last digits.
func (a uint128) cut(digits int) (head, tail uint128) {
	if digits <= maxWordDigits {
		head, tail.lo = a.quoRem(pow10[digits].lo)
		return head, tail
	}
	if digits > maxSmallDigits {
		return uint128{}, a
	}
	head, low := a.quoRem(pow10[maxWordDigits].lo)
	head, high := head.quoRem(pow10[digits-maxWordDigits].lo)
	return head, uint128{lo: high}.mulAdd(pow10[maxWordDigits].lo, low)
}

// nearestRoot returns the integer nearest to the square root of a, which is below 2^124.
func (a uint128) nearestRoot() uint64 {
	if a.isZero() {
		return 0
	}
	// One of Newton's steps from a double's guess lands on the floor of the root, or just above.
	root := uint64(math.Sqrt(float64(a.hi)*(1<<64) + float64(a.lo)))
	quotient, _ := bits.Div64(a.hi, a.lo, root)
	root = (root + quotient) / 2
	// The nearest is the root for which root * (root - 1) < a <= root * (root + 1).
	if hi, lo := bits.Mul64(root, root+1); (uint128{hi, lo}).less(a) {
		root++
	}
	return root
}

// digits counts decimal digits. Zero has none.
func (a uint128) digits() int {
	if a.hi == 0 {
		return wordDigits(a.lo)
	}
	guess := (64 + bits.Len64(a.hi)) * 1233 >> 12
	if a.less(pow10[guess]) {
		return guess
	}
	return guess + 1
}
