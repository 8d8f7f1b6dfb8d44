package pgvalue

import (
	"encoding/binary"
	"slices"
	"strings"

	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/internal/vector"
)

var (
	errDimensions = pgerr.Unsupported("an array of more than one dimension in a column or in computed text")
	errLowerBound = pgerr.Unsupported("an array that does not start at 1")
	errArraySize  = pgerr.New(pgerr.ProgramLimitExceeded, "array size exceeds the maximum allowed")
)

// array converts the values of one array type.
type array struct {
	element    codec
	elementOID pgtypes.OID
	dimensions int
	// spaced is set for int2vector and oidvector, which start at 0 and are written without braces.
	spaced bool
}

func arrayCodec(t pgtypes.Type) codec {
	a := &array{codecOf(t.Element()), t.Element().OID, t.Dimensions(), t.OID == pgtypes.Int2Vector || t.OID == pgtypes.OidVector}
	return codec{a.parse, a.decode, a.text, a.binary}
}

func (a *array) lowerBound() int64 {
	if a.spaced {
		return 0
	}
	return 1
}

// listEncoder writes the members of a list.
func listEncoder(opening, separator, closing string, member Encoder) Encoder {
	return func(dst []byte, v *vector.Vector, row int) []byte {
		dst = append(dst, opening...)
		from, to := v.Span(row)
		for i := from; i < to; i++ {
			if i > from {
				dst = append(dst, separator...)
			}
			dst = member(dst, &v.Children[0], i)
		}
		return append(dst, closing...)
	}
}

func (a *array) text(style Style) Encoder {
	element := a.element.text(style)
	encode := func(dst []byte, v *vector.Vector, row int) []byte {
		if v.IsNull(row) {
			return append(dst, "NULL"...)
		}
		return arrayQuoting.apply(element(dst, v, row), len(dst))
	}
	if a.spaced {
		return listEncoder("", " ", "", encode)
	}
	for range a.dimensions {
		encode = listEncoder("{", ",", "}", encode)
	}
	return encode
}

func (a *array) binary(dst []byte, v *vector.Vector, row int) []byte {
	dimensions := a.dimensions
	if from, to := v.Span(row); from == to && !a.spaced {
		dimensions = 0
	}
	flagsAt := len(dst) + 4
	for _, word := range [...]uint32{uint32(dimensions), 0, a.elementOID} {
		dst = binary.BigEndian.AppendUint32(dst, word)
	}
	for level, at, i := v, row, 0; i < dimensions; i++ {
		from, to := level.Span(at)
		dst = binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(dst, uint32(to-from)), uint32(a.lowerBound()))
		level, at = &level.Children[0], from
	}
	return a.appendElements(dst, v, row, a.dimensions, flagsAt)
}

// appendElements sets the header's flag if it meets a NULL.
func (a *array) appendElements(dst []byte, v *vector.Vector, row, dimensions, flagsAt int) []byte {
	members := &v.Children[0]
	for i, to := v.Span(row); i < to; i++ {
		if dimensions > 1 {
			dst = a.appendElements(dst, members, i, dimensions-1, flagsAt)
		} else if dst = appendSized(dst, a.element.binary, members, i); members.IsNull(i) {
			binary.BigEndian.PutUint32(dst[flagsAt:], 1)
		}
	}
	return dst
}

// elementsIn returns the vector below all of an array's lists.
func (a *array) elementsIn(out *vector.Vector) *vector.Vector {
	for range a.dimensions {
		out = &out.Children[0]
	}
	return out
}

// finish adds an array of the elements that were appended last.
func (a *array) finish(out *vector.Vector, shape []int) error {
	switch {
	case len(shape) == 0 || slices.Contains(shape, 0):
		out.EndList(0)
	case len(shape) != a.dimensions:
		return errDimensions
	default:
		appendLists(out, shape, 1)
	}
	return nil
}

// appendLists adds so many lists of one shape.
func appendLists(out *vector.Vector, shape []int, count int) {
	if len(shape) > 1 {
		appendLists(&out.Children[0], shape[1:], count*shape[0])
	}
	first := out.Children[0].Len - count*shape[0]
	for i := range count {
		vector.Append(out, vector.Span{Offset: uint64(first + i*shape[0]), Len: uint64(shape[0])})
	}
}

func (a *array) decode(in *input, data []byte, out *vector.Vector) error {
	var room [pgtypes.MaxDimensions]int
	shape, count, data, err := a.decodeHeader(data, room[:0])
	for i, elements := 0, a.elementsIn(out); i < count && err == nil; i++ {
		data, err = a.decodeElement(in, data, elements)
	}
	if err != nil {
		return err
	}
	if len(data) > 0 {
		return errLongData
	}
	return a.finish(out, shape)
}

func binaryDimensions(data []byte) int {
	if len(data) < 4 {
		return 0
	}
	return int(signed(data[:4]))
}

// decodeHeader appends to shape, and counts the elements.
func (a *array) decodeHeader(data []byte, shape []int) (_ []int, count int, rest []byte, err error) {
	word := func(i int) int64 { return signed(data[4*i : 4*i+4]) }
	dimensions := binaryDimensions(data)
	switch {
	case dimensions < 0:
		err = pgerr.New(pgerr.InvalidBinaryRepresentation, "invalid number of dimensions: %d", dimensions)
	case dimensions > pgtypes.MaxDimensions:
		err = pgtypes.CheckDimensions(dimensions)
	case len(data) < 12+8*dimensions:
		err = errShortData
	case word(1)&^1 != 0:
		err = pgerr.New(pgerr.InvalidBinaryRepresentation, "invalid array flags")
	case pgtypes.OID(word(2)) != a.elementOID:
		err = pgerr.New(pgerr.DatatypeMismatch, "binary data has array element type %d instead of expected %d", word(2), a.elementOID)
	}
	if err != nil {
		return nil, 0, nil, err
	}
	count = min(dimensions, 1)
	for i := range dimensions {
		length, lower := int(word(3+2*i)), word(4+2*i)
		if count *= length; length < 0 || count >= 1<<31 {
			return nil, 0, nil, errArraySize
		}
		if shape = append(shape, length); length > 0 && lower != a.lowerBound() {
			return nil, 0, nil, errLowerBound
		}
	}
	return shape, count, data[12+8*dimensions:], nil
}

func (a *array) decodeElement(in *input, data []byte, out *vector.Vector) (rest []byte, err error) {
	if len(data) < 4 {
		return nil, errShortData
	}
	size, data := signed(data[:4]), data[4:]
	if size == -1 {
		out.AppendNull()
		return data, nil
	}
	if size < 0 || size > int64(len(data)) {
		return nil, pgerr.New(pgerr.InvalidBinaryRepresentation, "insufficient data left in message")
	}
	return data[size:], a.element.decode(in, data[:size], out)
}

func (a *array) parse(in *input, text string, out *vector.Vector) error {
	elements := a.elementsIn(out)
	add := func(element string, null bool) error {
		if null {
			elements.AppendNull()
			return nil
		}
		return a.element.parse(in, element, elements)
	}
	if !a.spaced {
		shape, err := splitArray(text, add)
		if err != nil {
			return err
		}
		return a.finish(out, shape)
	}
	fields := strings.Fields(text)
	for _, element := range fields {
		if err := add(element, false); err != nil {
			return err
		}
	}
	return a.finish(out, []int{len(fields)})
}
