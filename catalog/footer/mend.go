package footer

import (
	"errors"
	"slices"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

const schemaField = 2

// needsMending reports whether DuckDB would misread a leaf as its file describes it, with no option against that.
// It knows many types only by their older annotations.
func (f *field) needsMending() bool {
	if len(f.children) > 0 {
		return false
	}
	_, isKnownByOlder := f.olderAnnotation()
	return f.isReadBare() || isKnownByOlder && !f.ConvertedType.Valid
}

// isReadBare reports whether a leaf's annotation must be hidden from DuckDB, which would read
// a wide decimal as a double, and refuse a time of day that is really a long duration.
func (f *field) isReadBare() bool {
	return f.isWideDecimal() || f.duration != 0 && f.converted(deprecated.TimeMicros)
}

var unsignedAnnotations = map[int8]deprecated.ConvertedType{8: deprecated.Uint8, 16: deprecated.Uint16, 32: deprecated.Uint32, 64: deprecated.Uint64}

// olderAnnotation returns the counterpart of a logical type that DuckDB does not look at.
func (f *field) olderAnnotation() (older deprecated.ConvertedType, found bool) {
	switch t := f.LogicalType.Value.(type) {
	case *format.StringType, *format.EnumType:
		return deprecated.UTF8, true
	case *format.JsonType:
		return deprecated.Json, true
	case *format.DateType:
		return deprecated.Date, true
	case *format.DecimalType:
		return deprecated.Decimal, true
	case *format.IntType:
		older, found = unsignedAnnotations[t.BitWidth]
		return older, found && !t.IsSigned
	}
	return 0, false
}

// mendedElement has no annotation, or the older one alone, which is shorter.
func (f *field) mendedElement() format.SchemaElement {
	e := format.SchemaElement{Type: f.Type, TypeLength: f.TypeLength, RepetitionType: f.RepetitionType, Name: f.Name, FieldID: f.FieldID}
	if f.isReadBare() {
		return e
	}
	older, _ := f.olderAnnotation()
	e.ConvertedType = thrift.New(older)
	if precision, scale, isDecimal := f.digits(); isDecimal {
		e.Precision, e.Scale = thrift.New(precision), thrift.New(scale)
	}
	return e
}

// mended returns a footer of the same length in which nothing needsMending.
func mended(data []byte, root *field, schema []format.SchemaElement) ([]byte, error) {
	schema = slices.Clone(schema)
	next := 0
	var mend func(f *field)
	mend = func(f *field) {
		if f.needsMending() {
			schema[next] = f.mendedElement()
		}
		next++
		for _, child := range f.children {
			mend(child)
		}
	}
	mend(root)
	start, end, err := schemaSpan(data)
	if err != nil {
		return nil, err
	}
	encoded, err := thrift.Marshal(new(thrift.CompactProtocol), schema)
	if err != nil {
		return nil, err
	}
	if len(encoded) > end-start {
		return nil, errors.New("its schema has grown")
	}
	// A reader stops at the end of the outer struct, so the padding goes after that.
	return slices.Concat(data[:start], encoded, data[end:], make([]byte, end-start-len(encoded))), nil
}

// schemaSpan finds the list of schema elements, which only the format's version precedes.
func schemaSpan(data []byte) (start, end int, err error) {
	reader := new(thrift.CompactProtocol).NewReaderFromBytes(data)
	header, err := reader.ReadField()
	id := header.ID
	if err == nil && header.Type == thrift.I32 {
		if _, err = reader.ReadInt32(); err == nil {
			header, err = reader.ReadField()
		}
		if !header.Delta {
			id = 0
		}
		id += header.ID
	}
	if err != nil || id != schemaField {
		return 0, 0, errors.Join(errors.New("its schema does not come first"), err)
	}
	start = reader.BytesRead()
	err = thrift.NewDecoder(reader).Decode(new([]format.SchemaElement))
	return start, reader.BytesRead(), err
}
