package textfile

import (
	"bytes"
	"strings"
	"unsafe"

	"splitql-proxy/catalog/rawtext"
)

// counter fills a tally from a column's values. Nearly all are of a form that has been tallied already,
// which it finds out a word at a time.
type counter struct {
	tally
	path string
	// heading is what the header has above the column.
	heading string
	// slots is a hash table of positions in known, counted from 1.
	slots [slotCount]uint8
	known []knownShape
}

const (
	slotBits  = 6
	slotCount = 1 << slotBits
	// maxShapeLength is what a shape has words for.
	maxShapeLength = 32
	// enoughStrays that differ make a column text.
	enoughStrays = 1000
)

// knownShape stands for a form: its words have each digit as 0, and tag has the length and whether the first digit is 0.
type knownShape struct {
	a, b, c, d, tag uint64
	// valid is what a value must pass to tell nothing new. It is nil if all do.
	valid func(string) bool
}

// digitsIn returns the low bit of each byte that is a digit.
func digitsIn(word uint64) uint64 {
	value := word ^ rawtext.EachByte*'0'
	return (^((value&^rawtext.HighBits + rawtext.EachByte*(0x80-10)) | value) & rawtext.HighBits) >> 7
}

// wordAt loads a value's bytes from a place on, with zeros past its end.
func wordAt(value []byte, at int) uint64 {
	return rawtext.Word(value, at) & (1<<(8*uint(len(value)-at)) - 1)
}

func withDigitsAlike(word uint64) uint64 { return word &^ (digitsIn(word) * 0x0f) }

// count takes a value that is not empty, and lies in a window's buffer.
func (c *counter) count(value []byte, row int64) {
	text := unsafe.String(unsafe.SliceData(value), len(value))
	if len(value) > maxShapeLength {
		c.countNew(text, row)
		return
	}
	first := wordAt(value, 0)
	digits := digitsIn(first)
	if digits == 0 && value[0] == ' ' { // Its shape would not tell whether it starts with a zero.
		c.countNew(text, row)
		return
	}
	shape := knownShape{a: first &^ (digits * 0x0f), tag: uint64(len(value)) << 1}
	if first&((digits&-digits)*0x0f) == 0 {
		shape.tag++
	}
	if len(value) > 8 {
		shape.b = withDigitsAlike(wordAt(value, 8))
		if len(value) > 16 {
			shape.c = withDigitsAlike(wordAt(value, 16))
			if len(value) > 24 {
				shape.d = withDigitsAlike(wordAt(value, 24))
			}
		}
	}
	const mixer = 0x9e3779b97f4a7c15
	slot := (shape.a + shape.b + shape.tag) * mixer >> (64 - slotBits)
	for ; c.slots[slot] != 0; slot = (slot + 1) % slotCount {
		k := &c.known[c.slots[slot]-1]
		if (k.a^shape.a)|(k.b^shape.b)|(k.c^shape.c)|(k.d^shape.d)|(k.tag^shape.tag) != 0 {
			continue
		}
		if k.valid == nil || k.valid(text) {
			c.typed++
		} else {
			c.countNew(text, row)
		}
		return
	}
	before := c.unfit
	if f := c.countNew(text, row); f != nil && c.unfit == before && len(c.known) < slotCount*3/4 {
		shape.valid = c.stillValid(f, value)
		c.known = append(c.known, shape)
		c.slots[slot] = uint8(len(c.known))
	}
}

// stillValid returns a test that values of an example's shape keep the spellings that are left, or nil if all do.
func (c *counter) stillValid(f *form, example []byte) func(string) bool {
	var needed []check
	for _, check := range f.checks {
		if check.spellings&^c.unfit != 0 {
			needed = append(needed, check)
		}
	}
	switch isPadded := len(bytes.Trim(example, " ")) < len(example); {
	case len(needed) == 0:
		return nil
	case len(needed) == 1 && !isPadded:
		return needed[0].valid
	}
	left := ^c.unfit
	return func(value string) bool { return f.fitting(left, strings.Trim(value, " ")) == left }
}

// countNew takes any value, and returns its form if it has counted as typed.
func (c *counter) countNew(value string, row int64) *form {
	value = strings.Trim(value, " ")
	if c.strays > 0 && value == c.stray.value {
		c.strays++
		return nil
	}
	here := func() sample { return sample{strings.Clone(value), c.path, row} }
	switch f := formOf(value); {
	case f.isMissing:
		c.hasNullWords = true
	case f.isCode && !c.isDeclared:
		c.isText = true
	case f.isTyped, c.isDeclared:
		c.typed++
		c.hasNanoseconds = c.hasNanoseconds || f.hasNanoseconds
		c.withPoint.widen(f.withPoint)
		c.withComma.widen(f.withComma)
		if unfit := ^f.fitting(^c.unfit, value); unfit != c.unfit {
			c.unfit, c.narrowest = unfit, here()
			c.slots, c.known = [slotCount]uint8{}, c.known[:0]
		}
		return f
	default:
		if c.strays++; c.strays == 1 {
			c.stray = here()
		}
		c.varied = c.varied || value != c.stray.value
		c.hasHeading = c.hasHeading || value == c.heading
		c.isText = c.varied && c.strays >= enoughStrays
	}
	return nil
}
