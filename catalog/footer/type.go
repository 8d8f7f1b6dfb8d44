package footer

import (
	"time"

	"splitql-proxy/internal/pgtypes"
)

// Kind is a family of column types.
type Kind uint8

// The kinds. Numbers, and then instants, are in the order in which they widen.
const (
	Null Kind = iota // a column that can only be NULL
	Bool
	Integer
	Decimal
	Float
	Date
	Timestamp
	Time
	Interval
	UUID
	Binary
	Text
	JSON
	Document // a struct, a map, a variant or a list of lists
)

const maxPrecision = 38

// Type is what a column's values mean.
type Type struct {
	Kind Kind
	// List makes it a list of such values.
	List bool
	// Bits is the size of an Integer or a Float.
	Bits     uint8
	Unsigned bool
	// Precision and Scale belong to a Decimal. With Precision 0 it has any number of digits.
	Precision, Scale uint8
	// Zoned and Unit belong to a Time or a Timestamp. INT96 has no Unit. An Interval has one if it is stored as a count.
	Zoned bool
	Unit  time.Duration
}

var plainTypes = map[Kind]pgtypes.OID{
	Null: pgtypes.Text, Bool: pgtypes.Bool, Date: pgtypes.Date, Time: pgtypes.Time, Timestamp: pgtypes.Timestamp,
	Interval: pgtypes.Interval, UUID: pgtypes.UUID, Binary: pgtypes.Bytea, Text: pgtypes.Text,
	JSON: pgtypes.JSONB, Document: pgtypes.JSONB,
}

// Postgres returns the type that clients see.
func (t Type) Postgres() pgtypes.Type {
	if t.List {
		t.List = false
		return t.Postgres().Array()
	}
	oid := plainTypes[t.Kind]
	switch {
	case t.Kind == Decimal && t.Precision == 0:
		oid = pgtypes.Numeric
	case t.Kind == Decimal, t.Kind == Integer && t.signedBits() > 64:
		return pgtypes.DeclaredDecimal(t.wholeDigits()+t.Scale, t.Scale)
	case t.Kind == Integer && t.signedBits() > 32:
		oid = pgtypes.Int8
	case t.Kind == Integer && t.signedBits() > 16:
		oid = pgtypes.Int4
	case t.Kind == Integer:
		oid = pgtypes.Int2
	case t.Kind == Float && t.Bits > 32:
		oid = pgtypes.Float8
	case t.Kind == Float:
		oid = pgtypes.Float4
	case t.Kind == Time && t.Zoned:
		oid = pgtypes.TimeTZ
	case t.Kind == Timestamp && t.Zoned:
		oid = pgtypes.TimestampTZ
	}
	return pgtypes.Of(oid)
}

// signedBits is the size of the smallest signed integer that holds an Integer.
func (t Type) signedBits() uint8 {
	if t.Unsigned {
		return min(t.Bits, 64) + 1
	}
	return t.Bits
}

// wholeDigits counts an Integer's or a Decimal's digits before the point.
func (t Type) wholeDigits() uint8 {
	switch bits := t.signedBits(); {
	case t.Kind == Decimal:
		return t.Precision - t.Scale
	case bits > 64:
		return 20
	case bits > 32:
		return 19
	case bits > 16:
		return 10
	}
	return 5
}

// Widen returns a type that holds the values of both a and b, if there is one.
func Widen(a, b Type) (Type, bool) {
	if a.Kind > b.Kind {
		a, b = b, a
	}
	switch {
	case a == b, a.Kind == Null && (!a.List || b.List):
		return b, true
	case a.List && b == Type{Kind: Document}: // a list of lists, which was empty in a
		return b, a.Kind == Null
	case b.Kind == Null:
		return a, true
	case a.List != b.List:
		return Type{}, false
	case a.Kind >= Integer && b.Kind <= Float:
		return widenNumbers(a, b), true
	case a.Kind == b.Kind, a.Kind == Date && b.Kind == Timestamp, a.Kind == JSON:
		b.Zoned = a.Zoned || b.Zoned
		return b, true
	case a.Kind == Text && b.Kind == JSON:
		return a, true
	}
	return Type{}, false
}

func widenNumbers(a, b Type) Type {
	unbounded := Type{Kind: Decimal, List: b.List}
	wide := Type{Kind: b.Kind, List: b.List}
	switch {
	case a == unbounded, b == unbounded:
		return unbounded
	case b.Kind == Integer:
		wide.Bits = max(a.signedBits(), b.signedBits())
	case b.Kind == Decimal:
		wide.Scale = max(a.Scale, b.Scale)
		wide.Precision = max(a.wholeDigits(), b.wholeDigits()) + wide.Scale
	case a.Kind == Float:
		wide.Bits = max(a.Bits, b.Bits)
	default:
		wide.Bits = 64
	}
	if wide.Precision > maxPrecision {
		return unbounded
	}
	return wide
}
