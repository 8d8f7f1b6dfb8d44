// Package numeric is PostgreSQL's numeric type: its exact arithmetic, its text and binary forms,
// and the BLOB in which DuckDB holds a value that no DECIMAL can.
//
// Values of up to 38 digits are computed without allocating.
package numeric

import (
	"cmp"
	"math"
	"math/big"

	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/vector"
)

// PostgreSQL's limits on the digits before and after the point.
const (
	maxWholeDigits = 131072
	maxScale       = 16383
)

// Number is an immutable value: a coefficient, and the number of its digits that follow the point.
// The zero value is 0.
type Number struct {
	// small is the coefficient's magnitude unless large is set, which it is only from 2^128 on.
	small uint128
	large *big.Int
	form
}

type form struct {
	scale    int32
	negative bool
	class    class
}

type class uint8

const (
	finite class = iota
	infinite
	notANumber
)

var one = New(1, 0)

// NaN returns the value that equals itself and sorts after all others.
func NaN() Number { return Number{form: form{class: notANumber}} }

// Inf returns the infinity with the given sign.
func Inf(sign int) Number { return Number{form: form{class: infinite, negative: sign < 0}} }

// New returns unscaled / 10^scale. The scale is not negative.
func New(unscaled int64, scale int) (n Number) {
	n.setWord(unscaled, int32(scale))
	return n
}

func (n *Number) setWord(unscaled int64, scale int32) {
	n.small, n.large, n.form = uint128{lo: uint64(max(unscaled, -unscaled))}, nil, form{scale: scale, negative: unscaled < 0}
}

// FromInt128 is New for a wider coefficient.
func FromInt128(unscaled vector.Int128, scale int) Number {
	magnitude := uint128{uint64(unscaled.Hi), unscaled.Lo}
	if unscaled.Hi < 0 {
		magnitude = uint128{}.sub(magnitude)
	}
	return fromSmall(magnitude, scale, unscaled.Hi < 0)
}

func fromSmall(magnitude uint128, scale int, negative bool) Number {
	return Number{small: magnitude, form: form{scale: int32(scale), negative: negative && !magnitude.isZero()}}
}

// FromBig is New for any coefficient, which it takes over.
func FromBig(unscaled *big.Int, scale int) Number {
	negative := unscaled.Sign() < 0
	if unscaled.Abs(unscaled).BitLen() <= 128 {
		return fromSmall(uint128Of(unscaled), scale, negative)
	}
	return Number{large: unscaled, form: form{scale: int32(scale), negative: negative}}
}

// coefficient returns a copy of the signed coefficient, for a scale that is not below n's own.
func (n Number) coefficient(scale int) *big.Int {
	c := new(big.Int)
	if n.large != nil {
		c.Set(n.large)
	} else {
		n.small.setBig(c)
	}
	if n.negative {
		c.Neg(c)
	}
	if scale > n.Scale() {
		c.Mul(c, bigPow10(scale-n.Scale()))
	}
	return c
}

// Scale is the number of digits shown after the point.
func (n Number) Scale() int { return int(n.scale) }

// IsNaN reports whether n is NaN.
func (n Number) IsNaN() bool { return n.class == notANumber }

// IsFinite reports whether n is neither NaN nor an infinity.
func (n Number) IsFinite() bool { return n.class == finite }

func (n Number) isZero() bool { return n.isSmall() && n.small.isZero() }

func (n Number) isSmall() bool { return n.class == finite && n.large == nil }

// Sign returns -1, 0 or 1. NaN counts as positive.
func (n Number) Sign() int {
	switch {
	case n.negative:
		return -1
	case n.isZero():
		return 0
	}
	return 1
}

func (n Number) signum() Number {
	if n.IsNaN() {
		return n
	}
	return New(int64(n.Sign()), 0)
}

// Neg returns -n.
func (n Number) Neg() Number {
	n.negative = n.Sign() > 0 && !n.IsNaN()
	return n
}

// Abs returns n without its sign.
func (n Number) Abs() Number {
	n.negative = false
	return n
}

// WholeDigits is the e for which 10^(e-1) <= |n| < 10^e. It is negative below 0.1. n is finite and not 0.
func (n Number) WholeDigits() int {
	if n.large == nil {
		return n.small.digits() - n.Scale()
	}
	digits := int(float64(n.large.BitLen()) * math.Log10(2))
	if n.large.Cmp(bigPow10(digits)) >= 0 {
		digits++
	}
	return digits - n.Scale()
}

// Digits returns the smallest DECIMAL that holds n as it is shown, or zeros if none does.
func (n Number) Digits() (precision, scale uint8) {
	digits := max(n.small.digits(), n.Scale(), 1)
	if !n.isSmall() || digits > maxSmallDigits {
		return 0, 0
	}
	return uint8(digits), uint8(n.scale)
}

// HasAtMost reports whether n's coefficient fits a DECIMAL of that precision.
func (n *Number) HasAtMost(precision int) bool {
	return n.class == finite && n.large == nil && n.small.less(pow10[precision])
}

// Checked returns n, or an error if PostgreSQL's numeric cannot hold it.
func (n Number) Checked() (Number, error) {
	if n.large != nil && n.large.BitLen() > 3*maxWholeDigits && n.WholeDigits() > maxWholeDigits {
		return Number{}, errOverflow()
	}
	return n, nil
}

func errOverflow() error {
	return pgerr.New(pgerr.NumericValueOutOfRange, "value overflows numeric format")
}

// Int64 returns n rounded to an integer, if that fits.
func (n Number) Int64() (int64, bool) {
	n = n.Round(0)
	if !n.isSmall() || n.small.hi != 0 {
		return 0, false
	}
	if n.negative {
		return -int64(n.small.lo), n.small.lo <= 1<<63
	}
	return int64(n.small.lo), n.small.lo < 1<<63
}

// Int is PostgreSQL's cast to an integer of 16, 32 or 64 bits.
func (n Number) Int(size int) (int64, error) {
	value, fits := n.Int64()
	switch {
	case fits && value>>(size-1) == value>>63:
		return value, nil
	case n.IsNaN():
		return 0, pgerr.New(pgerr.FeatureNotSupported, "cannot convert NaN to %s", integerNames[size])
	case n.class == infinite:
		return 0, pgerr.New(pgerr.FeatureNotSupported, "cannot convert infinity to %s", integerNames[size])
	}
	return 0, pgerr.New(pgerr.NumericValueOutOfRange, "%s out of range", integerNames[size])
}

var integerNames = map[int]string{16: "smallint", 32: "integer", 64: "bigint"}

// Cmp orders numbers as PostgreSQL does.
func (n Number) Cmp(m Number) int {
	if n.class != finite || m.class != finite {
		return cmp.Compare(int(n.class)*n.Sign(), int(m.class)*m.Sign())
	}
	if n.negative != m.negative {
		return cmp.Compare(n.Sign(), m.Sign())
	}
	if a, b, ok := align(&n, &m); ok {
		return (b.borrow(a) - a.borrow(b)) * cmp.Or(n.Sign(), 1)
	}
	scale := max(n.Scale(), m.Scale())
	return n.coefficient(scale).Cmp(m.coefficient(scale))
}
