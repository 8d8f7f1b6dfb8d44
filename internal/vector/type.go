// Package vector holds columns of values in DuckDB's memory layout.
//
// A Vector either borrows DuckDB's memory, and lives until the next chunk or the end of the
// callback, or owns Go memory and is built by appending. Results, Go scalar functions, file
// statistics and remembered partials all use it, so values are never boxed.
package vector

import (
	"fmt"
	"slices"
	"strings"
)

// Kind is a DuckDB storage type.
type Kind uint8

// The kinds, with the Go type that Values reads them as.
const (
	Any         Kind = iota // only for parameters of scalar functions
	Bool                    // bool
	Int8                    // int8
	Int16                   // int16
	Int32                   // int32
	Int64                   // int64
	HugeInt                 // Int128
	Uint8                   // uint8
	Uint16                  // uint16
	Uint32                  // uint32
	Uint64                  // uint64
	Float32                 // float32
	Float64                 // float64
	Decimal                 // int16, int32, int64 or Int128 by width; see Vector.Integer
	Date                    // int32 days since 1970; ±MaxInt32 are the infinities
	Time                    // int64 microseconds
	TimeTZ                  // uint64, packed by DuckDB
	Timestamp               // int64 microseconds since 1970; ±MaxInt64 are the infinities
	TimestampTZ             // as Timestamp, in UTC
	Interval                // IntervalValue
	UUID                    // Int128 with the top bit flipped
	Text                    // see Vector.Bytes
	Blob                    // see Vector.Bytes
	List                    // Span into Children[0]
	Struct                  // one child per field
)

var kinds = [...]struct {
	name string
	size int
}{
	Any: {"ANY", 0}, Bool: {"BOOLEAN", 1},
	Int8: {"TINYINT", 1}, Int16: {"SMALLINT", 2}, Int32: {"INTEGER", 4}, Int64: {"BIGINT", 8}, HugeInt: {"HUGEINT", 16},
	Uint8: {"UTINYINT", 1}, Uint16: {"USMALLINT", 2}, Uint32: {"UINTEGER", 4}, Uint64: {"UBIGINT", 8},
	Float32: {"FLOAT", 4}, Float64: {"DOUBLE", 8}, Decimal: {"DECIMAL", 16},
	Date: {"DATE", 4}, Time: {"TIME", 8}, TimeTZ: {"TIMETZ", 8},
	Timestamp: {"TIMESTAMP", 8}, TimestampTZ: {"TIMESTAMPTZ", 8}, Interval: {"INTERVAL", 16},
	UUID: {"UUID", 16}, Text: {"VARCHAR", 16}, Blob: {"BLOB", 16}, List: {"LIST", 16}, Struct: {"STRUCT", 0},
}

// Type is a DuckDB type.
type Type struct {
	Kind         Kind
	Width, Scale uint8    // of a Decimal
	Children     []Type   // a List's element or a Struct's fields
	Names        []string // of a Struct's fields
}

// Int128 is a two's complement 128-bit integer.
type Int128 struct {
	Lo uint64
	Hi int64
}

// IntervalValue is an interval, with the same three fields as in PostgreSQL.
type IntervalValue struct {
	Months, Days int32
	Micros       int64
}

// Span is the range of a list's elements in its child vector.
type Span struct{ Offset, Len uint64 }

// Of returns the type of a kind that has no parameters.
func Of(kind Kind) Type { return Type{Kind: kind} }

// DecimalOf returns DECIMAL(width, scale).
func DecimalOf(width, scale uint8) Type { return Type{Kind: Decimal, Width: width, Scale: scale} }

// ListOf returns the type of lists of element.
func ListOf(element Type) Type { return Type{Kind: List, Children: []Type{element}} }

// StructOf returns a struct type.
func StructOf(names []string, fields []Type) Type {
	return Type{Kind: Struct, Names: names, Children: fields}
}

// Size is the number of bytes that one value takes in Vector.Data.
func (t *Type) Size() int {
	switch {
	case t.Kind != Decimal || t.Width > 18:
		return kinds[t.Kind].size
	case t.Width > 9:
		return 8
	case t.Width > 4:
		return 4
	}
	return 2
}

// String spells the type in DuckDB's SQL.
func (t Type) String() string {
	switch t.Kind {
	case Decimal:
		return fmt.Sprintf("DECIMAL(%d,%d)", t.Width, t.Scale)
	case List:
		return t.Children[0].String() + "[]"
	case Struct:
		fields := make([]string, len(t.Children))
		for i, child := range t.Children {
			fields[i] = QuoteName(t.Names[i]) + " " + child.String()
		}
		return "STRUCT(" + strings.Join(fields, ", ") + ")"
	}
	return kinds[t.Kind].name
}

// SameLayout reports whether the bytes of each type in a mean the same as those of its fellow in b.
func SameLayout(a, b []Type) bool {
	return slices.EqualFunc(a, b, func(x, y Type) bool {
		return x.Kind == y.Kind && x.Scale == y.Scale && x.Size() == y.Size() && SameLayout(x.Children, y.Children)
	})
}
