// Package pgvalue converts between stored values and PostgreSQL's text and binary forms.
package pgvalue

import (
	"time"

	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/internal/vector"
)

// Value is one constant: a literal, a parameter or a setting.
type Value struct {
	// Type is exact: a numeric has the Precision and Scale of this very value.
	Type pgtypes.Type
	// Vector holds one row, in Type's storage.
	Vector vector.Vector
}

// Null returns the NULL of a supported type.
func Null(t pgtypes.Type) Value {
	v := Value{Type: t, Vector: vector.New(t.Storage())}
	v.Vector.AppendNull()
	return v
}

// Fixed returns a value of a fixed-size type from its stored form.
func Fixed[T any](oid pgtypes.OID, stored T) Value {
	t := pgtypes.Of(oid)
	v := Value{Type: t, Vector: vector.New(t.Storage())}
	vector.Append(&v.Vector, stored)
	return v
}

// OfText returns a value of a type that is stored as text.
func OfText(oid pgtypes.OID, text string) Value {
	v := Value{Type: pgtypes.Of(oid), Vector: vector.New(vector.Of(vector.Text))}
	v.Vector.AppendText(text)
	return v
}

// IsNull reports whether the value is NULL.
func (v Value) IsNull() bool { return v.Vector.IsNull(0) }

// Text returns a value that is stored as text and is not NULL.
func (v Value) Text() string { return v.Vector.Text(0) }

// Int returns an integer that is not NULL.
func (v Value) Int() int64 { return int64(v.Vector.Integer(0).Lo) }

// SQL spells the value for DuckDB.
func (v Value) SQL() string { return v.Vector.Literal(0) }

// Style holds the session's settings that decide how text is read and written. It is comparable.
type Style struct {
	// TimeZone is the setting as PostgreSQL shows it. Empty means UTC.
	TimeZone string
	// DateOrder is "DMY" or "YMD". Empty means MDY.
	DateOrder string
	// IntervalStyle is "iso_8601". Empty means postgres.
	IntervalStyle string
	// RoundFloats is set when extra_float_digits is 0 or less, and ExtraFloatDigits then holds it.
	RoundFloats      bool
	ExtraFloatDigits int8
	// ByteaEscape is set when bytea_output is escape.
	ByteaEscape bool
	// Names is set only where values meet the client. Plans are shared, and hold none.
	Names Names `json:"-"`
}

// Names gives the values of regclass and its kin their text forms.
type Names interface {
	NameOf(t pgtypes.OID, object int64) string
	Find(t pgtypes.OID, name string) (object int64, err error)
}

// Clock gives the transaction's start, for input such as 'now' and 'today'.
// It is called only when needed, so that a caller can tell that a value depends on it.
type Clock func() time.Time

// Encoder appends the text or binary form of a row that is not NULL.
type Encoder func(dst []byte, v *vector.Vector, row int) []byte
