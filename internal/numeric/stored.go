package numeric

import (
	"math/big"
	"strconv"
)

// The stored form is a key whose bytes sort as the numbers do, and then the scale.
//
// The key starts with a byte for the class or the count of whole digits, which takes three more
// bytes if it is extreme. The digits follow in limbs, each with a low bit that says whether another
// follows. A negative number has the key of its magnitude, inverted. Two limbs hold a usual
// quotient, which then has 12 bytes and so needs no memory outside its vector.
const (
	zeroHeader  = 0x80
	tinyHeader  = 0x81
	unitHeader  = 0xbf // of a number from 0.1 up to 1
	hugeHeader  = 0xfd
	infHeader   = 0xfe
	nanHeader   = 0xff
	extremeBias = 1 << 23

	limbDigits = 11
	limbBytes  = 5
	limbBase   = 1e11
)

// AppendStored appends the stored form.
func (n Number) AppendStored(dst []byte) []byte { return n.appendScale(n.AppendKey(dst)) }

func (n Number) appendScale(dst []byte) []byte {
	if n.scale > 0xff {
		dst = append(dst, byte(n.scale>>8))
	}
	return append(dst, byte(n.scale))
}

// AppendKey appends bytes that are equal and ordered as the numbers are. No key is a prefix of another.
// A key is also a stored number, which shows no needless zeros.
func (n Number) AppendKey(dst []byte) []byte {
	start := len(dst)
	switch {
	case n.class == notANumber:
		return append(dst, nanHeader)
	case n.class == infinite:
		dst = append(dst, infHeader)
	case n.isZero():
		return append(dst, zeroHeader)
	case n.large != nil:
		digits := n.large.Text(10)
		dst = appendLargeLimbs(appendHeader(dst, len(digits)-n.Scale()), digits)
	default:
		digits := n.small.digits()
		dst = appendSmallLimbs(appendHeader(dst, digits-n.Scale()), n.small, digits)
	}
	if n.negative {
		for i := start; i < len(dst); i++ {
			dst[i] = ^dst[i]
		}
	}
	return dst
}

func appendHeader(dst []byte, whole int) []byte {
	header := min(max(unitHeader+whole, tinyHeader), hugeHeader)
	if header != tinyHeader && header != hugeHeader {
		return append(dst, byte(header))
	}
	whole += extremeBias
	return append(dst, byte(header), byte(whole>>16), byte(whole>>8), byte(whole))
}

func appendSmallLimbs(dst []byte, rest uint128, digits int) []byte {
	for digits > limbDigits {
		var limb uint128
		digits -= limbDigits
		limb, rest = rest.cut(digits)
		if rest.isZero() {
			return appendLimb(dst, limb.lo<<1)
		}
		dst = appendLimb(dst, limb.lo<<1|1)
	}
	return appendLimb(dst, rest.lo*pow10[limbDigits-digits].lo<<1)
}

func appendLargeLimbs(dst []byte, digits string) []byte {
	for digits[len(digits)-1] == '0' {
		digits = digits[:len(digits)-1]
	}
	for ; len(digits) > limbDigits; digits = digits[limbDigits:] {
		limb, _ := strconv.ParseUint(digits[:limbDigits], 10, 64)
		dst = appendLimb(dst, limb<<1|1)
	}
	limb, _ := strconv.ParseUint(digits, 10, 64)
	return appendSmallLimbs(dst, uint128{lo: limb}, len(digits))
}

func appendLimb(dst []byte, limb uint64) []byte {
	return append(dst, byte(limb>>32), byte(limb>>24), byte(limb>>16), byte(limb>>8), byte(limb))
}

// Key returns the key at the start of a stored number.
func Key(stored []byte) []byte {
	// What is left over after whole limbs is the scale.
	header := 1
	if h := max(stored[0], ^stored[0]); h == tinyHeader || h == hugeHeader {
		header = 4
	}
	return stored[:len(stored)-(len(stored)-header)%limbBytes]
}

// FromStored reads a stored number or a key.
func FromStored(stored []byte) Number {
	if header := max(stored[0], ^stored[0]); header > tinyHeader && header < hugeHeader && (len(stored) == 2+limbBytes || len(stored) == 2+2*limbBytes) {
		scale, invert := int(stored[len(stored)-1]), uint64(stored[0]>>7^1)*(1<<(8*limbBytes)-1)
		return fromLimbs(stored[1:len(stored)-1], invert, int(header)-unitHeader, scale)
	}
	return fromUnusual(stored)
}

func fromUnusual(stored []byte) Number {
	key := Key(stored)
	scale := 0
	for _, b := range stored[len(key):] {
		scale = scale<<8 | int(b)
	}
	negative := key[0] < zeroHeader
	var invert uint64
	if negative {
		invert = 1<<(8*limbBytes) - 1
	}
	header := key[0] ^ byte(invert)
	whole, limbs := int(header)-unitHeader, key[1:]
	switch header {
	case zeroHeader:
		return New(0, scale)
	case nanHeader:
		return NaN()
	case infHeader:
		return Number{form: form{class: infinite, negative: negative}}
	case tinyHeader, hugeHeader:
		whole = int((uint64(key[1])<<16|uint64(key[2])<<8|uint64(key[3]))^invert>>16) - extremeBias
		limbs = key[4:]
	}
	if len(key) == len(stored) {
		return fromLimbs(limbs, invert, whole, max(0, len(limbs)/limbBytes*limbDigits-whole)).Trim()
	}
	return fromLimbs(limbs, invert, whole, scale)
}

func fromLimbs(limbs []byte, invert uint64, whole, scale int) Number {
	missing := whole + scale
	if missing > maxSmallDigits {
		return fromManyLimbs(limbs, invert, missing, scale)
	}
	var magnitude uint128
	for ; len(limbs) > 0; limbs = limbs[limbBytes:] {
		limb := readLimb(limbs, invert)
		if missing < limbDigits {
			return fromSmall(magnitude.mulAdd(pow10[missing].lo, limb/pow10[limbDigits-missing].lo), scale, invert != 0)
		}
		magnitude, missing = magnitude.mulAdd(limbBase, limb), missing-limbDigits
	}
	magnitude, _ = magnitude.shifted(missing)
	return fromSmall(magnitude, scale, invert != 0)
}

func fromManyLimbs(limbs []byte, invert uint64, missing, scale int) Number {
	c, limb := new(big.Int), new(big.Int)
	for ; len(limbs) > 0; limbs = limbs[limbBytes:] {
		c.Mul(c, bigPow10(limbDigits)).Add(c, limb.SetUint64(readLimb(limbs, invert)))
		missing -= limbDigits
	}
	if invert != 0 {
		c.Neg(c)
	}
	if missing < 0 {
		return FromBig(c.Quo(c, bigPow10(-missing)), scale)
	}
	return FromBig(c.Mul(c, bigPow10(missing)), scale)
}

func readLimb(b []byte, invert uint64) uint64 {
	return ((uint64(b[4]) | uint64(b[3])<<8 | uint64(b[2])<<16 | uint64(b[1])<<24 | uint64(b[0])<<32) ^ invert) >> 1
}
