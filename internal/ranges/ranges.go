// Package ranges computes with the values of range and multirange types.
//
// Both are a Set of spans, of which a range has at most one. A span lies between two cuts, each just
// before or just after a value: [1,2) runs from before 1 to before 2. Inclusive and exclusive bounds then need no cases.
package ranges

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"slices"

	"splitql-proxy/internal/numeric"
	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/pgtime"
	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/internal/vector"
)

// The classes of cut, in order.
const (
	belowAll = iota
	atInteger
	atNumeric
	aboveAll
)

// Cut is a place between the values of an element type.
type Cut struct {
	class byte
	// integer also holds a date or a timestamp.
	integer int64
	// number is a stored numeric.
	number []byte
	// After is set for an exclusive lower bound and an inclusive upper one.
	After bool
}

// The cuts of a missing lower and upper bound.
var (
	Lowest  = Cut{class: belowAll}
	Highest = Cut{class: aboveAll}
)

// CutAt returns the cut before or after a value that is not NULL.
func CutAt(v *vector.Vector, row int, after bool) Cut {
	if v.Type.Kind == vector.Decimal || v.Type.Kind == vector.Blob {
		return Cut{class: atNumeric, number: numeric.At(v, row).AppendStored(nil), After: after}
	}
	return Cut{class: atInteger, integer: int64(v.Integer(row).Lo), After: after}
}

// Bounded reports whether the cut has a value.
func (c Cut) Bounded() bool { return c.class == atInteger || c.class == atNumeric }

// AppendValue appends the cut's value to a vector of the element type, or NULL if it has none.
func (c Cut) AppendValue(out *vector.Vector) {
	switch c.class {
	case atInteger:
		out.AppendInteger(vector.Int128{Lo: uint64(c.integer)})
	case atNumeric:
		out.AppendBytes(c.number)
	default:
		out.AppendNull()
	}
}

func (c Cut) side() byte {
	if c.After {
		return 1
	}
	return 0
}

func compareValues(a, b Cut) int {
	if a.class == atNumeric && b.class == atNumeric {
		return bytes.Compare(numeric.Key(a.number), numeric.Key(b.number))
	}
	return cmp.Or(cmp.Compare(a.class, b.class), cmp.Compare(a.integer, b.integer))
}

// Compare orders two cuts.
func Compare(a, b Cut) int { return cmp.Or(compareValues(a, b), cmp.Compare(a.side(), b.side())) }

// Span is a range that is not empty.
type Span struct{ Low, High Cut }

// IncludesLow reports whether the lower bound is inclusive.
func (s Span) IncludesLow() bool { return s.Low.Bounded() && !s.Low.After }

// IncludesHigh reports whether the upper bound is inclusive.
func (s Span) IncludesHigh() bool { return s.High.After }

// Joined is the smallest span that holds both. Of equal numerics, the other's digits stay.
func (s Span) Joined(other Span) Span {
	if Compare(s.Low, other.Low) < 0 {
		other.Low = s.Low
	}
	if Compare(s.High, other.High) > 0 {
		other.High = s.High
	}
	return other
}

// Set holds spans in order, with gaps between them.
type Set []Span

// New makes a range of an element type. One of whole numbers or days is brought to the form [a,b).
func New(element pgtypes.OID, low, high Cut) (Set, error) {
	if compareValues(low, high) > 0 {
		return nil, pgerr.New(pgerr.DataException, "range lower bound must be less than or equal to range upper bound")
	}
	if Compare(low, high) >= 0 {
		return nil, nil
	}
	low, lowErr := low.canonical(element)
	high, highErr := high.canonical(element)
	return between(low, high), cmp.Or(lowErr, highErr)
}

func between(low, high Cut) Set {
	if Compare(low, high) >= 0 {
		return nil
	}
	return Set{{low, high}}
}

// canonical turns the cut after a discrete value into the one before the next.
func (c Cut) canonical(element pgtypes.OID) (_ Cut, err error) {
	switch {
	case !c.After:
		return c, nil
	case element == pgtypes.Date && pgtime.FiniteDate(int32(c.integer)):
		_, err = pgtime.CheckDate(c.integer + 1)
	case element != pgtypes.Int4 && element != pgtypes.Int8:
		return c, nil
	case c.integer == 1<<63-1 || element == pgtypes.Int4 && c.integer == 1<<31-1:
		err = pgerr.New(pgerr.NumericValueOutOfRange, "%s out of range", pgtypes.Of(element))
	}
	return Cut{class: atInteger, integer: c.integer + 1}, err
}

// AppendStored appends the stored form. Unless the elements are numerics, it is also the sort key.
func (s Set) AppendStored(dst []byte) []byte {
	return s.appendCuts(dst, func(dst, number []byte) []byte {
		return append(binary.AppendUvarint(dst, uint64(len(number))), number...)
	})
}

// AppendGroupKey appends the stored form of an equal set in which numerics have no needless zeros.
func (s Set) AppendGroupKey(dst []byte) []byte {
	return s.appendCuts(dst, func(dst, number []byte) []byte {
		key := numeric.Key(number)
		return append(binary.AppendUvarint(dst, uint64(len(key))), key...)
	})
}

// AppendSortKey appends bytes that sort as the sets do.
func (s Set) AppendSortKey(dst []byte) []byte {
	return s.appendCuts(dst, func(dst, number []byte) []byte { return append(dst, numeric.Key(number)...) })
}

const signBit = 1 << 63

func (s Set) appendCuts(dst []byte, appendNumber func(dst, number []byte) []byte) []byte {
	for _, span := range s {
		for _, c := range [2]Cut{span.Low, span.High} {
			switch dst = append(dst, c.class); c.class {
			case atInteger:
				dst = binary.BigEndian.AppendUint64(dst, uint64(c.integer)^signBit)
			case atNumeric:
				dst = appendNumber(dst, c.number)
			}
			dst = append(dst, c.side())
		}
	}
	return dst
}

// AppendSpans appends to s the spans of a stored set, which share its memory.
func (s Set) AppendSpans(stored []byte) Set {
	for len(stored) > 0 {
		var span Span
		span.Low, stored = readCut(stored)
		span.High, stored = readCut(stored)
		s = append(s, span)
	}
	return s
}

// Stored reads the stored form.
func Stored(stored []byte) Set { return Set(nil).AppendSpans(stored) }

func readCut(stored []byte) (c Cut, rest []byte) {
	switch c.class, rest = stored[0], stored[1:]; c.class {
	case atInteger:
		c.integer, rest = int64(binary.BigEndian.Uint64(rest)^signBit), rest[8:]
	case atNumeric:
		size, n := binary.Uvarint(rest)
		c.number, rest = rest[n:n+int(size)], rest[n+int(size):]
	}
	c.After = rest[0] == 1
	return c, rest[1:]
}

// Merged sorts any spans in place, and joins those that touch.
func (s Set) Merged() Set {
	slices.SortStableFunc(s, func(a, b Span) int { return cmp.Or(Compare(a.Low, b.Low), Compare(a.High, b.High)) })
	merged := s[:0]
	for _, span := range s {
		if last := len(merged) - 1; last >= 0 && Compare(span.Low, merged[last].High) <= 0 {
			merged[last] = merged[last].Joined(span)
		} else {
			merged = append(merged, span)
		}
	}
	return merged
}

// Hull is the smallest range that holds the set.
func (s Set) Hull() Set {
	if len(s) == 0 {
		return nil
	}
	return Set{{s[0].Low, s[len(s)-1].High}}
}

// Union is the operator +.
func Union(a, b Set) Set { return slices.Concat(a, b).Merged() }

// Intersection is the operator *.
func Intersection(a, b Set) (shared Set) {
	for len(a) > 0 && len(b) > 0 {
		span := a[0]
		if Compare(b[0].Low, span.Low) > 0 {
			span.Low = b[0].Low
		}
		if Compare(b[0].High, span.High) < 0 {
			span.High, b = b[0].High, b[1:]
		} else {
			a = a[1:]
		}
		if Compare(span.Low, span.High) < 0 {
			shared = append(shared, span)
		}
	}
	return shared
}

// Difference is the operator -.
func Difference(a, b Set) Set {
	var gaps Set
	from := Lowest
	for _, span := range b {
		gaps, from = append(gaps, between(from, span.Low)...), span.High
	}
	return Intersection(a, append(gaps, between(from, Highest)...))
}

// Overlap is the operator &&.
func Overlap(a, b Set) bool {
	for len(a) > 0 && len(b) > 0 {
		switch {
		case Compare(a[0].High, b[0].Low) <= 0:
			a = a[1:]
		case Compare(b[0].High, a[0].Low) <= 0:
			b = b[1:]
		default:
			return true
		}
	}
	return false
}

// Contains is the operator @>.
func Contains(outer, inner Set) bool {
	for _, span := range inner {
		i, _ := slices.BinarySearchFunc(outer, span.High, func(s Span, high Cut) int { return Compare(s.High, high) })
		if i == len(outer) || Compare(outer[i].Low, span.Low) > 0 {
			return false
		}
	}
	return true
}
