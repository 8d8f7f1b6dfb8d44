package pgvalue

import (
	"encoding/binary"
	"strings"

	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/internal/ranges"
	"splitql-proxy/internal/vector"
)

// The flags that start a range's binary form. Those of the upper bound are twice the lower's.
const (
	emptyFlag     = 1
	inclusiveFlag = 2
	unboundedFlag = 8
)

var rangeQuoting = quoting{`()[],"\` + spaces, false, '"'}

// rangeType converts the values of a range type or a multirange type.
type rangeType struct {
	elementType pgtypes.Type
	element     codec
	isMulti     bool
}

func rangeCodec(oid pgtypes.OID) codec {
	family := pgtypes.RangeFamilyOf(oid)
	element := pgtypes.Of(family.Element)
	r := &rangeType{element, codecOf(element), oid == family.Multirange}
	return codec{r.parse, r.decode, r.text, r.binary}
}

// readBound makes a cut of the value that read appends.
func (r *rangeType) readBound(in *input, after bool, read func(*input, *vector.Vector) error) (ranges.Cut, error) {
	// With its own input, a bound has no say in which DECIMAL is chosen.
	value, own := vector.New(r.elementType.Storage()), *in
	if err := read(&own, &value); err != nil {
		return ranges.Cut{}, err
	}
	return ranges.CutAt(&value, 0, after), nil
}

func (r *rangeType) valueOf(c ranges.Cut) *vector.Vector {
	value := vector.New(r.elementType.Storage())
	c.AppendValue(&value)
	return &value
}

// rangeText is a range as it was written.
type rangeText struct {
	empty              bool
	bounds             [2]string
	bounded, inclusive [2]bool
}

// cutRange reads one range, with the white space around it.
func cutRange(text string) (r rangeText, rest string, ok bool) {
	rest = strings.TrimLeft(text, spaces)
	if n := len("empty"); len(rest) >= n && strings.EqualFold(rest[:n], "empty") {
		return rangeText{empty: true}, strings.TrimLeft(rest[n:], spaces), true
	}
	if rest == "" || rest[0] != '[' && rest[0] != '(' {
		return r, "", false
	}
	r.inclusive[0] = rest[0] == '['
	for i, ends := range []string{",", ")]"} {
		written := rest[1:]
		r.bounds[i], rest = cutBound(written)
		if r.bounded[i] = len(rest) < len(written); rest == "" || strings.IndexByte(ends, rest[0]) < 0 {
			return r, "", false
		}
	}
	r.inclusive[1] = rest[0] == ']'
	return r, strings.TrimLeft(rest[1:], spaces), true
}

func cutBound(text string) (bound, rest string) {
	var b []byte
	quoted := false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\' && i+1 < len(text), quoted && strings.HasPrefix(text[i:], `""`):
			i++
			b = append(b, text[i])
		case c == '"':
			quoted = !quoted
		case !quoted && strings.IndexByte(",)]", c) >= 0:
			return string(b), text[i:]
		default:
			b = append(b, c)
		}
	}
	return "", ""
}

// split divides a literal into its ranges.
func (r *rangeType) split(text string) (all []rangeText, ok bool) {
	if !r.isMulti {
		only, rest, ok := cutRange(text)
		return []rangeText{only}, ok && rest == ""
	}
	rest, ok := strings.CutPrefix(strings.Trim(text, spaces), "{")
	rest = strings.TrimLeft(rest, spaces)
	for more := rest != "}"; ok && more; rest, more = strings.CutPrefix(rest, ",") {
		var next rangeText
		next, rest, ok = cutRange(rest)
		all = append(all, next)
	}
	return all, ok && rest == "}"
}

func (r *rangeType) parse(in *input, text string, out *vector.Vector) error {
	all, ok := r.split(text)
	if !ok && r.isMulti {
		return pgerr.New(pgerr.InvalidTextRepresentation, `malformed multirange literal: "%s"`, text)
	} else if !ok {
		return pgerr.New(pgerr.InvalidTextRepresentation, `malformed range literal: "%s"`, text)
	}
	var set ranges.Set
	for _, written := range all {
		spans, err := r.parseRange(in, written)
		if err != nil {
			return err
		}
		set = append(set, spans...)
	}
	out.AppendBytes(set.Merged().AppendStored(nil))
	return nil
}

func (r *rangeType) parseRange(in *input, written rangeText) (_ ranges.Set, err error) {
	if written.empty {
		return nil, nil
	}
	cuts := [2]ranges.Cut{ranges.Lowest, ranges.Highest}
	for i, text := range written.bounds {
		if !written.bounded[i] {
			continue
		}
		parse := func(in *input, out *vector.Vector) error { return r.element.parse(in, text, out) }
		if cuts[i], err = r.readBound(in, written.inclusive[i] == (i == 1), parse); err != nil {
			return nil, err
		}
	}
	return ranges.New(r.elementType.OID, cuts[0], cuts[1])
}

// cutSized takes data that follows its length.
func cutSized(data []byte) (member, rest []byte, err error) {
	if len(data) < 4 || int(binary.BigEndian.Uint32(data)) > len(data)-4 {
		return nil, nil, errShortData
	}
	end := 4 + int(binary.BigEndian.Uint32(data))
	return data[4:end], data[end:], nil
}

func (r *rangeType) decode(in *input, data []byte, out *vector.Vector) error {
	decode := r.decodeRange
	if r.isMulti {
		decode = r.decodeMultirange
	}
	set, err := decode(in, data)
	out.AppendBytes(set.AppendStored(nil))
	return err
}

func (r *rangeType) decodeMultirange(in *input, data []byte) (set ranges.Set, err error) {
	if len(data) < 4 {
		return nil, errShortData
	}
	count, data := binary.BigEndian.Uint32(data), data[4:]
	for range count {
		var member []byte
		if member, data, err = cutSized(data); err != nil {
			return nil, err
		}
		spans, err := r.decodeRange(in, member)
		if err != nil {
			return nil, err
		}
		set = append(set, spans...)
	}
	if len(data) > 0 {
		return nil, errLongData
	}
	return set.Merged(), nil
}

func (r *rangeType) decodeRange(in *input, data []byte) (_ ranges.Set, err error) {
	if len(data) == 0 {
		return nil, errShortData
	}
	flags, data := data[0], data[1:]
	cuts := [2]ranges.Cut{ranges.Lowest, ranges.Highest}
	for i := range cuts {
		if flags&(emptyFlag|unboundedFlag<<i) != 0 {
			continue
		}
		decode := func(in *input, out *vector.Vector) error {
			bound, rest, err := cutSized(data)
			if data = rest; err != nil {
				return err
			}
			return r.element.decode(in, bound, out)
		}
		if cuts[i], err = r.readBound(in, (flags&(inclusiveFlag<<i) != 0) == (i == 1), decode); err != nil {
			return nil, err
		}
	}
	if len(data) > 0 {
		return nil, errLongData
	}
	if flags&emptyFlag != 0 {
		return nil, nil
	}
	return ranges.New(r.elementType.OID, cuts[0], cuts[1])
}

func (r *rangeType) text(style Style) Encoder {
	encode := r.element.text(style)
	appendBound := func(dst []byte, c ranges.Cut) []byte {
		if !c.Bounded() {
			return dst
		}
		return rangeQuoting.apply(encode(dst, r.valueOf(c), 0), len(dst))
	}
	appendSpans := func(dst []byte, v *vector.Vector, row int) []byte {
		for i, span := range ranges.Stored(v.Bytes(row)) {
			if i > 0 {
				dst = append(dst, ',')
			}
			opening, closing := byte('('), byte(')')
			if span.IncludesLow() {
				opening = '['
			}
			if span.IncludesHigh() {
				closing = ']'
			}
			dst = appendBound(append(dst, opening), span.Low)
			dst = append(appendBound(append(dst, ','), span.High), closing)
		}
		return dst
	}
	return func(dst []byte, v *vector.Vector, row int) []byte {
		switch {
		case r.isMulti:
			return append(appendSpans(append(dst, '{'), v, row), '}')
		case len(v.Bytes(row)) == 0:
			return append(dst, "empty"...)
		}
		return appendSpans(dst, v, row)
	}
}

func (r *rangeType) binary(dst []byte, v *vector.Vector, row int) []byte {
	set := ranges.Stored(v.Bytes(row))
	if !r.isMulti {
		return r.appendBinaryRange(dst, set)
	}
	dst = binary.BigEndian.AppendUint32(dst, uint32(len(set)))
	for i := range set {
		dst = appendSized(dst, func(dst []byte, _ *vector.Vector, _ int) []byte { return r.appendBinaryRange(dst, set[i:i+1]) }, v, row)
	}
	return dst
}

func (r *rangeType) appendBinaryRange(dst []byte, set ranges.Set) []byte {
	if len(set) == 0 {
		return append(dst, emptyFlag)
	}
	flagsAt, inclusive := len(dst), [2]bool{set[0].IncludesLow(), set[0].IncludesHigh()}
	dst = append(dst, 0)
	for i, c := range [2]ranges.Cut{set[0].Low, set[0].High} {
		if !c.Bounded() {
			dst[flagsAt] |= unboundedFlag << i
			continue
		}
		if dst = appendSized(dst, r.element.binary, r.valueOf(c), 0); inclusive[i] {
			dst[flagsAt] |= inclusiveFlag << i
		}
	}
	return dst
}
