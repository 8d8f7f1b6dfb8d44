package pgvalue

import (
	"cmp"
	"encoding/binary"
	"regexp"
	"strconv"
	"strings"

	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/internal/vector"
)

var (
	errDimensions = pgerr.Unsupported("an array of more than one dimension")
	errLowerBound = pgerr.Unsupported("an array that does not start at 1")
)

// array converts the values of one array type.
type array struct {
	element    codec
	elementOID pgtypes.OID
	// spaced is set for int2vector and oidvector, which start at 0 and are written without braces.
	spaced bool
}

func arrayCodec(t pgtypes.Type) codec {
	a := &array{codecOf(t.Element()), t.Element().OID, t.OID == pgtypes.Int2Vector || t.OID == pgtypes.OidVector}
	return codec{a.parse, a.decode, a.text, a.binary}
}

func (a *array) lowerBound() int64 {
	if a.spaced {
		return 0
	}
	return 1
}

func (a *array) text(style Style) Encoder {
	encode, separator := a.element.text(style), byte(',')
	if a.spaced {
		separator = ' '
	}
	elements := func(dst []byte, v *vector.Vector, row int) []byte {
		from, to := v.Span(row)
		for i := from; i < to; i++ {
			if i > from {
				dst = append(dst, separator)
			}
			if v.Children[0].IsNull(i) {
				dst = append(dst, "NULL"...)
			} else {
				dst = arrayQuoting.apply(encode(dst, &v.Children[0], i), len(dst))
			}
		}
		return dst
	}
	if a.spaced {
		return elements
	}
	return func(dst []byte, v *vector.Vector, row int) []byte {
		return append(elements(append(dst, '{'), v, row), '}')
	}
}

func (a *array) binary(dst []byte, v *vector.Vector, row int) []byte {
	from, to := v.Span(row)
	header := []uint32{1, 0, a.elementOID, uint32(to - from), uint32(a.lowerBound())}
	for i := from; i < to && header[1] == 0; i++ {
		if v.Children[0].IsNull(i) {
			header[1] = 1
		}
	}
	if from == to && !a.spaced {
		header[0], header = 0, header[:3]
	}
	for _, word := range header {
		dst = binary.BigEndian.AppendUint32(dst, word)
	}
	for i := from; i < to; i++ {
		dst = appendSized(dst, a.element.binary, &v.Children[0], i)
	}
	return dst
}

func (a *array) decode(in *input, data []byte, out *vector.Vector) error {
	count, data, err := a.decodeHeader(data)
	for i := int64(0); i < count && err == nil; i++ {
		data, err = a.decodeElement(in, data, &out.Children[0])
	}
	if err != nil {
		return err
	}
	if len(data) > 0 {
		return errLongData
	}
	out.EndList(int(count))
	return nil
}

func (a *array) decodeHeader(data []byte) (count int64, rest []byte, err error) {
	if len(data) < 12 {
		return 0, nil, errShortData
	}
	word := func(i int) int64 { return signed(data[4*i : 4*i+4]) }
	switch dimensions := word(0); {
	case dimensions < 0:
		err = pgerr.New(pgerr.InvalidBinaryRepresentation, "invalid number of dimensions: %d", dimensions)
	case word(1)&^1 != 0:
		err = pgerr.New(pgerr.InvalidBinaryRepresentation, "invalid array flags")
	case pgtypes.OID(word(2)) != a.elementOID:
		err = pgerr.New(pgerr.DatatypeMismatch, "binary data has array element type %d instead of expected %d", word(2), a.elementOID)
	case dimensions == 0:
		return 0, data[12:], nil
	case dimensions > 1:
		err = errDimensions
	case len(data) < 20:
		err = errShortData
	case word(3) < 0:
		err = pgerr.New(pgerr.ProgramLimitExceeded, "array size exceeds the maximum allowed")
	case word(3) > 0 && word(4) != a.lowerBound():
		err = errLowerBound
	default:
		return word(3), data[20:], nil
	}
	return 0, nil, err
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

var arrayBounds = regexp.MustCompile(`^\[(?:([-+]?\d+):)?([-+]?\d+)\]\s*(\[|=\s*)`)

func (a *array) parse(in *input, text string, out *vector.Vector) error {
	elements := &out.Children[0]
	first := elements.Len
	add := func(element string, null bool) error {
		if null {
			elements.AppendNull()
			return nil
		}
		return a.element.parse(in, element, elements)
	}
	if a.spaced {
		for element := range strings.FieldsSeq(text) {
			if err := add(element, false); err != nil {
				return err
			}
		}
	} else if err := splitArray(text, add); err != nil {
		return err
	}
	out.EndList(elements.Len - first)
	return nil
}

// splitArray passes each element of an array literal to add.
func splitArray(text string, add func(element string, null bool) error) error {
	malformed := func() error { return pgerr.New(pgerr.InvalidTextRepresentation, `malformed array literal: "%s"`, text) }
	rest, declared := strings.Trim(text, spaces), ""
	if m := arrayBounds.FindStringSubmatch(rest); m != nil {
		if m[3] == "[" {
			return errDimensions
		}
		lower, _ := strconv.Atoi(cmp.Or(m[1], "1"))
		if upper, _ := strconv.Atoi(m[2]); upper < lower {
			return pgerr.New(pgerr.ArraySubscriptError, "upper bound cannot be less than lower bound")
		}
		if lower != 1 {
			return errLowerBound
		}
		rest, declared = rest[len(m[0]):], m[2]
	}
	rest, ok := strings.CutPrefix(rest, "{")
	if rest = strings.TrimLeft(rest, spaces); ok && strings.HasPrefix(rest, "{") {
		return errDimensions
	}
	count := 0
	for more := rest != "}"; ok && more; count++ {
		element, literal, after := nextElement(rest)
		rest, more = strings.CutPrefix(after, ",")
		if ok = (more || rest == "}") && (literal || element != ""); !ok {
			break
		}
		if err := add(element, !literal && strings.EqualFold(element, "null")); err != nil {
			return err
		}
	}
	if !ok || declared != "" && declared != strconv.Itoa(count) {
		return malformed()
	}
	return nil
}

// nextElement reads up to the first character that cannot be part of an element, and past white
// space. literal says that the element has quotes or escapes.
func nextElement(text string) (element string, literal bool, rest string) {
	text, quoted := strings.CutPrefix(strings.TrimLeft(text, spaces), `"`)
	var b []byte
	kept := 0
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\' && i+1 < len(text):
			i++
			b, literal = append(b, text[i]), true
			kept = len(b)
		case quoted && c == '"':
			return string(b), true, strings.TrimLeft(text[i+1:], spaces)
		case !quoted && strings.IndexByte(`,{}"`, c) >= 0:
			return string(b[:kept]), literal, text[i:]
		default:
			if b = append(b, c); strings.IndexByte(spaces, c) < 0 {
				kept = len(b)
			}
		}
	}
	return "", false, ""
}
