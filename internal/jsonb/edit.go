package jsonb

import (
	"slices"
	"strings"

	"splitql-proxy/internal/pgerr"
)

// ArrayOf returns the array of some values.
func ArrayOf(elements []string) string { return "[" + strings.Join(elements, ", ") + "]" }

func invalidOperation(message string) error {
	return pgerr.New(pgerr.InvalidParameterValue, "%s", message)
}

// inside returns a container without its brackets.
func inside(container string) string { return container[1 : len(container)-1] }

func joinItems(a, b string) string {
	if a == "" || b == "" {
		return a + b
	}
	return a + ", " + b
}

// Concat is ||.
func Concat(a, b string) (string, error) {
	if KindOf(a) == Object && KindOf(b) == Object {
		merged, err := Normalize(nil, "{"+joinItems(inside(a), inside(b))+"}")
		return string(merged), err
	}
	if KindOf(a) == Array {
		a = inside(a)
	}
	if KindOf(b) == Array {
		b = inside(b)
	}
	return "[" + joinItems(a, b) + "]", nil
}

// Delete drops the members, or the string elements, that have one of the names.
func Delete(value string, names ...string) (string, error) {
	named := func(item string) bool {
		return item[0] == '"' && slices.ContainsFunc(names, func(name string) bool { return spells(item, name) })
	}
	switch KindOf(value) {
	case Array:
		return ArrayOf(slices.DeleteFunc(slices.Collect(Elements(value)), named)), nil
	case Object:
		var kept []string
		for key, member := range Members(value) {
			if !named(key) {
				kept = append(kept, key+": "+member)
			}
		}
		return "{" + strings.Join(kept, ", ") + "}", nil
	}
	return "", invalidOperation("cannot delete from scalar")
}

// DeleteIndex drops an array's element.
func DeleteIndex(value string, index int) (string, error) {
	switch KindOf(value) {
	case Array:
		return Edit{Action: Remove}.arrayAt(value, index, 0)
	case Object:
		return "", invalidOperation("cannot delete from object using integer index")
	}
	return "", invalidOperation("cannot delete from scalar")
}

// Action is what an Edit does at the end of its path.
type Action uint8

// The actions. Those from Create on add a value that is missing.
const (
	Remove Action = iota
	Replace
	Create
	InsertBefore
	InsertAfter
)

// Edit is a change to one place in a value.
type Edit struct {
	Action Action
	// Path has nil for a NULL.
	Path  []*string
	Value string
}

// Apply returns the changed value.
func (e Edit) Apply(value string) (string, error) {
	switch {
	case KindOf(value) < Array && e.Action == Remove:
		return "", invalidOperation("cannot delete path in scalar")
	case KindOf(value) < Array:
		return "", invalidOperation("cannot set path in scalar")
	case len(e.Path) == 0 || inside(value) == "" && e.Action < Create:
		return value, nil
	}
	return e.apply(value, 0)
}

func (e Edit) apply(value string, level int) (string, error) {
	step := e.Path[level]
	switch {
	case step == nil:
		return "", pgerr.New(pgerr.NullValueNotAllowed, "path element at position %d is null", level+1)
	case KindOf(value) == Object:
		return e.objectAt(value, *step, level)
	case KindOf(value) != Array:
		return value, nil
	}
	index, ok := parseIndex(*step)
	if !ok {
		return "", pgerr.New(pgerr.InvalidTextRepresentation, "path element at position %d is not an integer: \"%s\"", level+1, *step)
	}
	return e.arrayAt(value, index, level)
}

func (e Edit) objectAt(object, key string, level int) (_ string, err error) {
	member, last := Field(object, key), level+1 == len(e.Path)
	switch {
	case member == "" && (!last || e.Action < Create):
		return object, nil
	case !last:
		if member, err = e.apply(member, level+1); err != nil {
			return "", err
		}
	case e.Action == Remove:
		return Delete(object, key)
	case e.Action > Create && member != "":
		return "", invalidOperation("cannot replace existing key")
	default:
		member = e.Value
	}
	return Concat(object, "{"+string(AppendQuoted(nil, key))+": "+member+"}")
}

func (e Edit) arrayAt(array string, index, level int) (_ string, err error) {
	elements, last := slices.Collect(Elements(array)), level+1 >= len(e.Path)
	if index < 0 {
		index += len(elements)
	}
	missing := index < 0 || index >= len(elements)
	switch {
	case missing && (!last || e.Action < Create):
	case !last:
		elements[index], err = e.apply(elements[index], level+1)
	case missing || e.Action == InsertBefore:
		elements = slices.Insert(elements, min(max(index, 0), len(elements)), e.Value)
	case e.Action == InsertAfter:
		elements = slices.Insert(elements, index+1, e.Value)
	case e.Action == Remove:
		elements = slices.Delete(elements, index, index+1)
	default:
		elements[index] = e.Value
	}
	return ArrayOf(elements), err
}
