package footer

import (
	"errors"
	"fmt"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// These are the parts of parquet.thrift that we use. The library's own structs cannot tell an
// absent null count from zero, and lack the exactness flags.

type fileMetadata struct {
	Schema       []format.SchemaElement `thrift:"2,required"`
	Rows         int64                  `thrift:"3,required"`
	RowGroups    []rowGroup             `thrift:"4,required"`
	Notes        []note                 `thrift:"5,optional"`
	CreatedBy    string                 `thrift:"6,optional"`
	ColumnOrders []columnOrder          `thrift:"7,optional"`
	Encryption   *struct{}              `thrift:"8,optional"`
}

type note struct {
	Key   string `thrift:"1,optional"`
	Value string `thrift:"2,optional"`
}

type columnOrder struct {
	TypeDefined *struct{} `thrift:"1,optional"`
	TotalFloat  *struct{} `thrift:"2,optional"`
}

type rowGroup struct {
	Columns []columnChunk `thrift:"1,required"`
	Rows    int64         `thrift:"3,required"`
}

type columnChunk struct {
	Metadata struct {
		Values         int64      `thrift:"5,optional"`
		Bytes          int64      `thrift:"7,optional"`
		DataPage       int64      `thrift:"9,optional"`
		DictionaryPage int64      `thrift:"11,optional"`
		Statistics     statistics `thrift:"12,optional"`
		BloomFilter    int64      `thrift:"14,optional"`
	} `thrift:"3,optional"`
	OffsetIndex int64 `thrift:"4,optional"`
	ColumnIndex int64 `thrift:"6,optional"`
}

type statistics struct {
	SignedMax thrift.Null[string] `thrift:"1,optional"`
	SignedMin thrift.Null[string] `thrift:"2,optional"`
	Nulls     thrift.Null[int64]  `thrift:"3,optional"`
	Distinct  int64               `thrift:"4,optional"`
	Max       thrift.Null[string] `thrift:"5,optional"`
	Min       thrift.Null[string] `thrift:"6,optional"`
	MaxExact  thrift.Null[bool]   `thrift:"7,optional"`
	MinExact  thrift.Null[bool]   `thrift:"8,optional"`
	NaNs      thrift.Null[int64]  `thrift:"9,optional"`
}

// decode parses a footer. The result's strings share data's memory.
func decode(data []byte) (*fileMetadata, error) {
	meta := new(fileMetadata)
	_, err := decodeInto(meta, data)
	return meta, err
}

// decodeInto parses the struct that data starts with, and returns its length.
func decodeInto(target any, data []byte) (length int, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	reader := &guardedReader{BytesReader: new(thrift.CompactProtocol).NewReaderFromBytes(data), items: len(data)}
	err = thrift.NewDecoder(reader).Decode(target)
	return reader.BytesRead(), err
}

// guardedReader stops a damaged footer from taking all memory or stack: the decoder allocates
// whatever length a list claims, and recurses as deep as the input nests.
type guardedReader struct {
	thrift.BytesReader
	// items is how many more list items there can be, as each takes at least a byte.
	items int
	// unended counts the structs that have begun, or that a list has announced, and not ended.
	unended int
}

// maxUnended is far above the row groups and columns of any real file.
const maxUnended = 1 << 19

var errImplausible = errors.New("it holds a structure that no Parquet file has")

func (r *guardedReader) ReadField() (thrift.Field, error) {
	field, err := r.BytesReader.ReadField()
	switch field.Type {
	case thrift.STOP:
		r.unended--
	case thrift.STRUCT:
		r.unended++
	case thrift.MAP, thrift.SET:
		return field, errImplausible
	default:
	}
	if r.unended > maxUnended {
		return field, errImplausible
	}
	return field, err
}

func (r *guardedReader) ReadList() (thrift.List, error) {
	list, err := r.BytesReader.ReadList()
	r.items -= int(list.Size)
	if list.Type == thrift.STRUCT {
		r.unended += int(list.Size)
	}
	nested := list.Type == thrift.LIST || list.Type == thrift.SET || list.Type == thrift.MAP
	if nested || r.items < 0 || r.unended > maxUnended {
		return list, errImplausible
	}
	return list, err
}

// Discard lets the decoder skip a string in place.
func (r *guardedReader) Discard(n int) (int, error) {
	return r.BytesReader.(interface{ Discard(int) (int, error) }).Discard(n)
}
