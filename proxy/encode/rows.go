// Package encode writes rows from vectors straight into wire messages, allocating nothing.
package encode

import (
	"encoding/binary"

	"splitql-proxy/catalog"
	"splitql-proxy/internal/pgvalue"
	"splitql-proxy/internal/vector"
)

// Row appends the message for one row of a batch. It may keep scratch memory, so it serves one goroutine.
type Row func(dst []byte, columns []vector.Vector, row int) []byte

// Formats holds a client's format codes: none for text, one for all values, or one for each.
type Formats []int16

// The format codes.
const (
	Text   = 0
	Binary = 1
)

// At returns the format of the i-th value.
func (f Formats) At(i int) int16 {
	switch len(f) {
	case 0:
		return Text
	case 1:
		return f[0]
	}
	return f[i]
}

func encoders(columns []catalog.Column, formats Formats, style pgvalue.Style) []pgvalue.Encoder {
	all := make([]pgvalue.Encoder, len(columns))
	for i, column := range columns {
		if formats.At(i) == Binary {
			all[i] = pgvalue.BinaryEncoder(column.Type)
		} else {
			all[i] = pgvalue.TextEncoder(column.Type, style)
		}
	}
	return all
}

// DataRow returns the encoder of a query's rows.
func DataRow(columns []catalog.Column, formats Formats, style pgvalue.Style) Row {
	values := encoders(columns, formats, style)
	return func(dst []byte, columns []vector.Vector, row int) []byte {
		start := len(dst)
		return endMessage(appendTuple(append(dst, 'D', 0, 0, 0, 0), values, columns, row), start)
	}
}

// appendTuple appends a count of values, and each with its length.
func appendTuple(dst []byte, values []pgvalue.Encoder, columns []vector.Vector, row int) []byte {
	dst = binary.BigEndian.AppendUint16(dst, uint16(len(values)))
	for i, encode := range values {
		dst = append(dst, 0xff, 0xff, 0xff, 0xff) // NULL
		if v := &columns[i]; !v.IsNull(row) {
			start := len(dst)
			dst = encode(dst, v, row)
			binary.BigEndian.PutUint32(dst[start-4:], uint32(len(dst)-start))
		}
	}
	return dst
}

// endMessage fills in the length of the message that begins at start.
func endMessage(dst []byte, start int) []byte {
	binary.BigEndian.PutUint32(dst[start+1:], uint32(len(dst)-start-1))
	return dst
}
