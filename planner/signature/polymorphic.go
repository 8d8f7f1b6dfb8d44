package signature

import (
	"slices"
	"strings"

	"splitql-proxy/internal/pgtypes"
)

// Polymorphic reports whether a declared type is one of anyelement and its kin.
func Polymorphic(t pgtypes.OID) bool {
	info := pgtypes.ByOID(t)
	return t != pgtypes.Any && info != nil && info.Kind == 'p' && strings.HasPrefix(info.Name, "any")
}

// IsArrayOfAny reports whether a polymorphic type stands for an array.
func IsArrayOfAny(t pgtypes.OID) bool {
	return t == pgtypes.AnyArray || t == pgtypes.AnyCompatibleArray
}

// rangeOf returns the range or multirange type that a polymorphic one stands for, given the element type.
func rangeOf(declared, element pgtypes.OID) pgtypes.OID {
	for _, family := range pgtypes.RangeFamilies {
		if family.Element == element && declared == pgtypes.AnyRange {
			return family.Range
		} else if family.Element == element {
			return family.Multirange
		}
	}
	return 0
}

func isRangeOfAny(t pgtypes.OID) bool { return t == pgtypes.AnyRange || t == pgtypes.AnyMultirange }

func compatible(t pgtypes.OID) bool { return t >= pgtypes.AnyCompatible }

// Instance holds the element types that a call gives to the two polymorphic families.
type Instance struct {
	element, compatible pgtypes.OID
	// ranged is set if an argument is a range. An element alone does not choose a range type.
	ranged bool
}

// Resolve returns the actual type for a declared one, or 0 if only untyped literals speak for it.
func (in Instance) Resolve(declared pgtypes.OID) pgtypes.OID {
	if !Polymorphic(declared) {
		return declared
	}
	if isRangeOfAny(declared) && in.ranged {
		return rangeOf(declared, in.element)
	} else if isRangeOfAny(declared) {
		return 0
	}
	element := in.element
	if compatible(declared) {
		element = in.compatible
	}
	if element != 0 && IsArrayOfAny(declared) {
		return pgtypes.ByOID(element).Array
	}
	return element
}

// Instantiate checks that a call's polymorphic arguments agree.
func Instantiate(declared, args []pgtypes.OID) (Instance, bool) {
	var in Instance
	var compatibles []pgtypes.OID
	for i, want := range declared {
		if !Polymorphic(want) {
			continue
		}
		element, ok := elementFor(want, args[i])
		switch {
		case !ok:
			return in, false
		case compatible(want):
			compatibles = append(compatibles, element)
		case element == pgtypes.Unknown:
		case in.element != 0 && in.element != element:
			return in, false
		default:
			in.element, in.ranged = element, in.ranged || isRangeOfAny(want)
		}
	}
	if len(compatibles) == 0 {
		return in, true
	}
	common, conflict := Common(compatibles)
	in.compatible = common
	needsArray := slices.Contains(declared, pgtypes.AnyCompatibleArray)
	return in, conflict == 0 && (!needsArray || pgtypes.ByOID(common).Array != 0) &&
		!slices.ContainsFunc(compatibles, func(t pgtypes.OID) bool { return !CanCast(t, common, Implicit) })
}

// elementFor returns what an argument says about its family's element type.
// No value is ever an enum here.
func elementFor(declared, arg pgtypes.OID) (pgtypes.OID, bool) {
	element := pgtypes.ElementOf(arg)
	switch {
	case isRangeOfAny(declared) && arg != pgtypes.Unknown:
		element = pgtypes.RangeFamilyOf(arg).Element
		return element, rangeOf(declared, element) == arg
	case isRangeOfAny(declared):
		return arg, true
	case IsArrayOfAny(declared) && arg != pgtypes.Unknown:
		return element, element != 0
	case declared == pgtypes.AnyNonArray || declared == pgtypes.AnyCompatibleNonArray:
		return arg, element == 0
	}
	return arg, IsArrayOfAny(declared) || declared == pgtypes.AnyElement || declared == pgtypes.AnyCompatible
}
