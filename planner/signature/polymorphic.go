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

func isRangeOfAny(t pgtypes.OID) bool { return strings.HasSuffix(pgtypes.ByOID(t).Name, "range") }

func compatible(t pgtypes.OID) bool { return t >= pgtypes.AnyCompatible }

// Instance holds the element types that a call gives to the two polymorphic families.
type Instance struct{ element, compatible pgtypes.OID }

// Resolve returns the actual type for a declared one, or 0 if only untyped literals speak for it.
func (in Instance) Resolve(declared pgtypes.OID) pgtypes.OID {
	if !Polymorphic(declared) {
		return declared
	}
	if isRangeOfAny(declared) {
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
			in.element = element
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
// No value is ever an enum or a range here.
func elementFor(declared, arg pgtypes.OID) (pgtypes.OID, bool) {
	element := pgtypes.ElementOf(arg)
	switch {
	case isRangeOfAny(declared):
		return arg, arg == pgtypes.Unknown
	case IsArrayOfAny(declared) && arg != pgtypes.Unknown:
		return element, element != 0
	case declared == pgtypes.AnyNonArray || declared == pgtypes.AnyCompatibleNonArray:
		return arg, element == 0
	}
	return arg, IsArrayOfAny(declared) || declared == pgtypes.AnyElement || declared == pgtypes.AnyCompatible
}
