package jsonb

import (
	"encoding/binary"
	"strings"

	"splitql-proxy/internal/interrupt"
)

// Contains is @>.
func Contains(value, part string, stop *interrupt.Flag) (bool, error) {
	test := contains
	if KindOf(value) == Array && KindOf(part) < Array {
		test = hasElement
	}
	found := test(value, part, stop)
	if stop.Raised() {
		return false, interrupt.ErrStopped
	}
	return found, nil
}

func contains(value, part string, stop *interrupt.Flag) bool {
	switch kind := KindOf(part); {
	case KindOf(value) != kind:
		return false
	case kind == Number:
		return trimNumber(value) == trimNumber(part)
	case kind == Array:
		return containsElements(value, part, stop)
	case kind == Object:
		return containsMembers(value, part, stop)
	}
	return value == part
}

func hasElement(array, part string, stop *interrupt.Flag) bool {
	for element := range Elements(array) {
		if contains(element, part, stop) {
			return true
		}
	}
	return false
}

func containsElements(array, parts string, stop *interrupt.Flag) bool {
	for part := range Elements(parts) {
		if stop.Raised() || !hasElement(array, part, stop) {
			return false
		}
	}
	return true
}

// containsMembers walks both objects once, since their keys are in the same order.
func containsMembers(object, parts string, stop *interrupt.Flag) bool {
	at := nextItem(object, 0)
	for key, part := range Members(parts) {
		for found := false; !found; {
			if at < 0 {
				return false
			}
			keyEnd := skipString(object, at)
			from := nextItem(object, keyEnd)
			end := skipValue(object, from)
			if found = object[at:keyEnd] == key; found && !contains(object[from:end], part, stop) {
				return false
			}
			at = nextItem(object, end)
		}
	}
	return true
}

// Exists is ?: whether text is a key, an element or the value itself.
func Exists(value, text string) bool {
	switch KindOf(value) {
	case Object:
		return UniqueField(value, text) != ""
	case Array:
		for element := range Elements(value) {
			if element[0] == '"' && spells(element, text) {
				return true
			}
		}
	case String:
		return spells(value, text)
	}
	return false
}

// AppendGroupKey appends the jsonb that stands for all that equal value.
func AppendGroupKey(dst []byte, value string) []byte {
	for at := 0; at < len(value); {
		end := at + 1
		if value[at] == '"' || isDigit(value[at]) {
			end = skipValue(value, at)
		}
		if isDigit(value[at]) {
			dst = append(dst, trimNumber(value[at:end])...)
		} else {
			dst = append(dst, value[at:end]...)
		}
		at = end
	}
	return dst
}

// AppendSortKey appends bytes that sort as jsonb does.
func AppendSortKey(dst []byte, value string) []byte {
	if value == "[]" {
		// At the top, and only there, an empty array comes before every scalar.
		return dst
	}
	return appendSortKey(dst, value)
}

func appendSortKey(dst []byte, value string) []byte {
	kind := KindOf(value)
	dst = append(dst, byte(kind))
	switch kind {
	case String:
		text, _ := Unquote(value)
		return append(append(dst, text...), 0)
	case Number:
		return appendNumberKey(dst, value)
	case Array, Object:
		dst = binary.BigEndian.AppendUint32(dst, uint32(Len(value)))
		for item := range Elements(value) {
			dst = appendSortKey(dst, item)
		}
		return dst
	}
	return append(dst, value[0])
}

func appendNumberKey(dst []byte, number string) []byte {
	digits, negative := strings.CutPrefix(trimNumber(number), "-")
	whole, fraction, _ := strings.Cut(digits, ".")
	start := len(dst)
	dst = binary.BigEndian.AppendUint32(dst, 1<<31|uint32(len(whole)))
	dst = append(append(append(dst, whole...), fraction...), 0)
	for i := start; negative && i < len(dst); i++ {
		dst[i] = ^dst[i]
	}
	return dst
}
