package jsonpath

import (
	"encoding/binary"
	"fmt"
	"slices"
	"unsafe"

	"splitql-proxy/internal/jsonb"
	"splitql-proxy/internal/numeric"
	"splitql-proxy/internal/pgerr"
)

// The id that .keyvalue() gives an object is its offset in PostgreSQL's binary form of the document, plus
// idsPerDocument times the document's number. Each pair that the method makes is a further document.
const idsPerDocument = 10_000_000_000

type document struct {
	text   string
	number int
	// offsets is filled on first need. An item is known by its address, being a part of text.
	offsets map[*byte]int
}

func keysAndValues(e *environment, item string, emit sink) error {
	if jsonb.KindOf(item) != jsonb.Object {
		return pgerr.New(pgerr.SQLJSONObjectNotFound, "jsonpath item method .keyvalue() can only be applied to an object")
	}
	if e.documents == nil {
		e.documents = []*document{{text: e.root}}
	}
	id, err := e.idOf(item)
	if err != nil {
		return err
	}
	outer := e.documents
	defer func() { e.documents = outer }()
	for key, value := range jsonb.Members(item) {
		pair := fmt.Sprintf(`{"id": %d, "key": %s, "value": %s}`, id, key, value)
		e.pairs++
		e.documents = append(outer, &document{text: pair, number: e.variableDocuments() + e.pairs})
		if err := emit(pair); err != nil {
			return err
		}
	}
	return nil
}

func (e *environment) variableDocuments() int {
	if e.Variables != "" {
		return 1
	}
	return len(e.Passed)
}

func (e *environment) idOf(object string) (int, error) {
	for _, d := range slices.Backward(e.documents) {
		if d.offsets == nil {
			d.offsets = map[*byte]int{}
			d.layOut(d.text, 0)
		}
		if offset, found := d.offsets[unsafe.StringData(object)]; found {
			return d.number*idsPerDocument + offset, nil
		}
	}
	return 0, pgerr.Unsupported("the jsonpath method .keyvalue() on a variable")
}

// layOut places a value at an offset, or at the next that suits it, and returns its end.
func (d *document) layOut(value string, at int) int {
	const word = 4
	aligned := (at + word - 1) &^ (word - 1)
	var children []string
	switch jsonb.KindOf(value) {
	case jsonb.Null, jsonb.Boolean:
		return at
	case jsonb.String:
		text, _ := jsonb.Unquote(value)
		return at + len(text)
	case jsonb.Number:
		return aligned + word + numericSize(value)
	case jsonb.Array:
		children = slices.Collect(jsonb.Elements(value))
	default:
		var values []string
		for key, member := range jsonb.Members(value) {
			children, values = append(children, key), append(values, member)
		}
		children = append(children, values...)
	}
	d.offsets[unsafe.StringData(value)] = aligned
	at = aligned + word*(1+len(children))
	for _, child := range children {
		at = d.layOut(child, at)
	}
	return at
}

// numericSize counts a short or a long header, and two bytes for each digit in base 10,000.
func numericSize(text string) int {
	n, _ := numeric.Parse(text)
	wire := n.AppendBinary(nil)
	digits, weight := int(binary.BigEndian.Uint16(wire)), int16(binary.BigEndian.Uint16(wire[2:]))
	if n.Scale() < 64 && -64 <= weight && weight < 64 {
		return 2 + 2*digits
	}
	return 4 + 2*digits
}
