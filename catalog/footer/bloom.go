package footer

import (
	"encoding/binary"
	"io"

	"github.com/parquet-go/parquet-go/bloom"
	"github.com/parquet-go/parquet-go/bloom/xxhash"
	"github.com/parquet-go/parquet-go/format"

	"splitql-proxy/catalog"
	"splitql-proxy/internal/vector"
)

// Blooms says where the Bloom filters of a column are.
type Blooms struct {
	// Spans has one for each row group that has a filter.
	Spans []Span
	// size is that of an integer as it is hashed, and 0 for bytes.
	size int
}

// bloomsOf lists the filters only of a column whose values are read just as they are stored. spans are all of its own.
func bloomsOf(f *field, c Column, groups []rowGroup, spans []Span) (b Blooms) {
	if f.scalar() != f || f.repeated() || c.Quirk != (catalog.Quirk{}) {
		return b
	}
	switch kind, physical := c.Type.Kind, f.Type.V; {
	case (kind == Integer && !c.Type.Unsigned || kind == Date) && physical == format.Int32:
		b.size = 4
	case kind == Integer && !c.Type.Unsigned && physical == format.Int64:
		b.size = 8
	case (kind == Text || kind == Binary) && physical == format.ByteArray, kind == UUID:
	default:
		return b
	}
	ends := map[int64]int64{}
	for _, span := range spans {
		ends[span.Offset] = span.End
	}
	for i, group := range groups {
		if offset := group.Columns[f.leaf].Metadata.BloomFilter; ends[offset] > 0 {
			b.Spans = append(b.Spans, Span{offset, ends[offset], i})
		}
	}
	return b
}

// Hashes returns what the filters hold for values, none of which is NULL: the xxHash of each as the file would store it.
func (b Blooms) Hashes(values *vector.Vector) []uint64 {
	hashes := make([]uint64, values.Len)
	var plain [16]byte
	for row := range hashes {
		switch {
		case b.size > 0:
			binary.LittleEndian.PutUint64(plain[:], values.Integer(row).Lo)
			hashes[row] = xxhash.Sum64(plain[:b.size])
		case values.Type.Kind == vector.UUID:
			n := values.Integer(row)
			binary.BigEndian.PutUint64(plain[:], uint64(n.Hi)^1<<63)
			binary.BigEndian.PutUint64(plain[8:], n.Lo)
			hashes[row] = xxhash.Sum64(plain[:])
		default:
			hashes[row] = xxhash.Sum64(values.Bytes(row))
		}
	}
	return hashes
}

// bloomHeader has, of each of the format's unions, the one member that we know.
type bloomHeader struct {
	Bytes       int32       `thrift:"1,required"`
	Algorithm   firstMember `thrift:"2,required"`
	Hash        firstMember `thrift:"3,required"`
	Compression firstMember `thrift:"4,required"`
}

type firstMember struct {
	Chosen *struct{} `thrift:"1,optional"`
}

// maxBloomHeader is several times the length of any header.
const maxBloomHeader = 64

// MayHold reports whether the filter at a span may have one of the hashes. One that is not understood may.
func MayHold(file io.ReaderAt, span Span, hashes []uint64) (bool, error) {
	head := make([]byte, min(maxBloomHeader, span.End-span.Offset))
	if _, err := file.ReadAt(head, span.Offset); err != nil {
		return true, err
	}
	var header bloomHeader
	length, err := decodeInto(&header, head)
	start, size := span.Offset+int64(length), int64(header.Bytes)
	known := header.Algorithm.Chosen != nil && header.Hash.Chosen != nil && header.Compression.Chosen != nil
	if err != nil || !known || size <= 0 || size%bloom.BlockSize != 0 || start+size > span.End {
		return true, nil //nolint:nilerr // Without the filter, the rows can still be read.
	}
	bits := io.NewSectionReader(file, start, size)
	for _, hash := range hashes {
		if held, err := bloom.CheckSplitBlock(bits, size, hash); held || err != nil {
			return true, err
		}
	}
	return false, nil
}
