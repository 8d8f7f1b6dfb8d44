package pgvalue

import (
	"bytes"
	"encoding/binary"
	"slices"

	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/internal/vector"
)

var errRecordInput = pgerr.New(pgerr.FeatureNotSupported, "input of anonymous composite types is not implemented")

func recordCodec(types []pgtypes.Type) codec {
	fields := make([]codec, len(types))
	for i, t := range types {
		fields[i] = codecOf(t)
	}
	return codec{
		parse:  func(*input, string, *vector.Vector) error { return errRecordInput },
		decode: func(*input, []byte, *vector.Vector) error { return errRecordInput },
		text:   func(style Style) Encoder { return recordEncoder(fields, style) },
		binary: func(dst []byte, v *vector.Vector, row int) []byte {
			dst = binary.BigEndian.AppendUint32(dst, uint32(len(fields)))
			for i := range fields {
				dst = appendSized(binary.BigEndian.AppendUint32(dst, types[i].OID), fields[i].binary, &v.Children[i], row)
			}
			return dst
		},
	}
}

func recordEncoder(fields []codec, style Style) Encoder {
	encoders := make([]Encoder, len(fields))
	for i, field := range fields {
		encoders[i] = field.text(style)
	}
	return func(dst []byte, v *vector.Vector, row int) []byte {
		dst = append(dst, '(')
		for i, encode := range encoders {
			if i > 0 {
				dst = append(dst, ',')
			}
			if !v.Children[i].IsNull(row) {
				dst = recordQuoting.apply(encode(dst, &v.Children[i], row), len(dst))
			}
		}
		return append(dst, ')')
	}
}

// appendSized writes a member of an array or record after its length, which is -1 for NULL.
func appendSized(dst []byte, encode Encoder, v *vector.Vector, row int) []byte {
	start := len(dst)
	if dst = append(dst, 0xff, 0xff, 0xff, 0xff); !v.IsNull(row) {
		dst = encode(dst, v, row)
		binary.BigEndian.PutUint32(dst[start:], uint32(len(dst)-start-4))
	}
	return dst
}

// quoting is how the text of a member is set apart inside an array or a record.
type quoting struct {
	special     string
	quotesNull  bool
	beforeQuote byte
}

var (
	arrayQuoting  = quoting{`{},"\` + spaces, true, '\\'}
	recordQuoting = quoting{`(),"\` + spaces, false, '"'}
)

// apply quotes dst[start:] in place, if it needs it.
func (q *quoting) apply(dst []byte, start int) []byte {
	member := dst[start:]
	if len(member) > 0 && !bytes.ContainsAny(member, q.special) && (!q.quotesNull || !bytes.EqualFold(member, []byte("null"))) {
		return dst
	}
	added := 2 + bytes.Count(member, []byte{'"'}) + bytes.Count(member, []byte{'\\'})
	from := len(dst)
	dst = slices.Grow(dst, added)[:from+added]
	to := len(dst) - 1
	for dst[to] = '"'; from > start; {
		from, to = from-1, to-1
		c := dst[from]
		switch dst[to] = c; c {
		case '"':
			to--
			dst[to] = q.beforeQuote
		case '\\':
			to--
			dst[to] = c
		}
	}
	dst[start] = '"'
	return dst
}
