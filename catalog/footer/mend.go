package footer

import (
	"errors"
	"slices"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

const schemaField = 2

// mended returns a footer of the same length in which wide decimals are plain bytes. DuckDB would
// read them as doubles, and has no option against that.
func mended(data []byte, schema []format.SchemaElement) ([]byte, error) {
	schema = slices.Clone(schema)
	for i := range schema {
		if e := &schema[i]; (&field{SchemaElement: e}).isWideDecimal() {
			*e = format.SchemaElement{Type: e.Type, TypeLength: e.TypeLength, RepetitionType: e.RepetitionType, Name: e.Name, FieldID: e.FieldID}
		}
	}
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
