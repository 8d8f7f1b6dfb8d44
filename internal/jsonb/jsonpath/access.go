package jsonpath

import (
	"cmp"
	"math"
	"slices"

	"splitql-proxy/internal/jsonb"
	"splitql-proxy/internal/numeric"
	"splitql-proxy/internal/pgerr"
)

func chain(items producer, access accessor) producer {
	return func(e *environment, emit sink) error {
		return items(e, func(item string) error {
			if err := e.step(); err != nil {
				return err
			}
			return access(e, item, emit)
		})
	}
}

// unwrapping makes an accessor apply, in lax mode, to each element of an array.
func unwrapping(access accessor) accessor {
	return func(e *environment, item string, emit sink) error {
		return e.unwrap(item, func(element string) error { return access(e, element, emit) })
	}
}

func member(key string) accessor {
	return unwrapping(func(e *environment, item string, emit sink) error {
		if value := jsonb.UniqueField(item, key); value != "" {
			return emit(value)
		}
		return e.misfit(pgerr.SQLJSONMemberNotFound, "JSON object does not contain key \"%s\"", key)
	})
}

func everyMember(e *environment, item string, emit sink) error {
	if jsonb.KindOf(item) == jsonb.Object {
		return eachChild(item, emit)
	}
	return e.misfit(pgerr.SQLJSONObjectNotFound, "jsonpath wildcard member accessor can only be applied to an object")
}

// onArray gives an accessor an array's elements. In lax mode anything else is an array of itself.
func onArray(access func(e *environment, elements []string, emit sink) error) accessor {
	return func(e *environment, item string, emit sink) error {
		switch {
		case jsonb.KindOf(item) == jsonb.Array:
			return access(e, slices.Collect(jsonb.Elements(item)), emit)
		case !e.strict:
			return access(e, []string{item}, emit)
		}
		return e.misfit(pgerr.SQLJSONArrayNotFound, "jsonpath array accessor can only be applied to an array")
	}
}

func emitAll(_ *environment, items []string, emit sink) error {
	for _, item := range items {
		if err := emit(item); err != nil {
			return err
		}
	}
	return nil
}

func elementRanges(ranges [][2]producer) accessor {
	return onArray(func(e *environment, elements []string, emit sink) error {
		defer func(outer int) { e.last = outer }(e.last)
		e.last = len(elements) - 1
		for _, bounds := range ranges {
			from, fromErr := e.index(bounds[0])
			to, err := e.index(bounds[1])
			if err = cmp.Or(fromErr, err); err == nil && (from < 0 || from > to || to > e.last) {
				err = e.misfit(pgerr.InvalidSQLJSONSubscript, "jsonpath array subscript is out of bounds")
			}
			if from, to = max(from, 0), min(to, e.last); err == nil && from <= to {
				err = emitAll(e, elements[from:to+1], emit)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
}

func (e *environment) index(items producer) (int, error) {
	n, err := e.number(items, false, pgerr.InvalidSQLJSONSubscript, "jsonpath array subscript")
	if err != nil {
		return 0, err
	}
	if index, ok := n.Trunc(0).Int64(); ok && index == int64(int32(index)) {
		return int(index), nil
	}
	return 0, pgerr.New(pgerr.InvalidSQLJSONSubscript, "jsonpath array subscript is out of integer range")
}

func (e *environment) number(items producer, unwrap bool, code, what string) (numeric.Number, error) {
	found, err := e.collect(items, unwrap)
	if err == nil && (len(found) != 1 || jsonb.KindOf(found[0]) != jsonb.Number) {
		err = pgerr.New(code, "%s is not a single numeric value", what)
	}
	if err != nil {
		return numeric.Number{}, err
	}
	return numeric.Parse(found[0])
}

const lastLevel = math.MaxInt32

// descendants is .**. From the last level on means the scalars.
func descendants(first, last int) accessor {
	return func(e *environment, item string, emit sink) error {
		defer func(outer bool) { e.lenient = outer }(e.lenient)
		e.lenient = true
		var visit func(item string, level int) error
		visit = func(item string, level int) error {
			scalar := jsonb.KindOf(item) < jsonb.Array
			if level >= first || first == lastLevel && last == lastLevel && scalar && level > 0 {
				if err := emit(item); err != nil {
					return err
				}
			}
			if scalar || level >= last {
				return nil
			}
			return eachChild(item, func(child string) error { return visit(child, level+1) })
		}
		return visit(item, 0)
	}
}

func filter(holds test) accessor {
	return unwrapping(func(e *environment, item string, emit sink) error {
		outer := e.current
		e.current = item
		result, err := holds(e)
		if e.current = outer; result != yes {
			return err
		}
		return emit(item)
	})
}

func onNumber(f func(numeric.Number) numeric.Number, code string) accessor {
	return unwrapping(func(_ *environment, item string, emit sink) error {
		if jsonb.KindOf(item) != jsonb.Number {
			return pgerr.New(code, "jsonpath operand is not a numeric value")
		}
		n, err := numeric.Parse(item)
		if err != nil {
			return err
		}
		return emit(f(n).String())
	})
}

func onlyNumbers(_ *environment, item string, emit sink) error {
	if jsonb.KindOf(item) != jsonb.Number {
		return nil
	}
	return emit(item)
}
