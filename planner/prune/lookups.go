package prune

import (
	"slices"

	"splitql-proxy/internal/vector"
	"splitql-proxy/planner/tree"
)

// Lookup is a test that a column has one of some values.
type Lookup struct {
	Column *tree.Column
	// Values are the same for every row. Each is a value, or an array of them.
	Values []tree.Expr
}

// Lookups returns tests of which a row must pass one for a conjunct to hold, or nil if there are none.
//
//	a = 1 OR b = 2 AND c > 3 OR a IN (4, 5)   →   a: 1, 4, 5   b: 2
func Lookups(scan *tree.Scan, conjunct tree.Expr) []Lookup {
	call, ok := conjunct.(*tree.Call)
	switch {
	case !ok || call.ByWeights:
	case call.Name == tree.OpOr:
		return lookupsOfAny(scan, call.Args)
	case call.Name == tree.OpAnd || call.Name == tree.OpIsTrue:
		for _, arg := range call.Args {
			if lookups := Lookups(scan, arg); lookups != nil {
				return lookups
			}
		}
	case call.IsNative("=") && tree.IsFixed(call.Args[0]):
		return lookupOf(scan, call.Args[1], call.Args[:1])
	case call.IsNative("="), call.Name == tree.OpIn, call.Name == tree.OpInArray:
		return lookupOf(scan, call.Args[0], call.Args[1:])
	case call.Name == tree.OpAnyTrue:
		return lookupOfElements(scan, call.Args[0])
	}
	return nil
}

// lookupOfElements covers = ANY of an array that is computed.
func lookupOfElements(scan *tree.Scan, tests tree.Expr) []Lookup {
	each, ok := tests.(*tree.Call)
	if !ok || each.Name != tree.OpEachElement {
		return nil
	}
	test := each.Args[1].(*tree.Lambda)
	if column, element := tree.Equated(test.Body); column != nil && element == test.Element {
		return lookupOf(scan, column, each.Args[:1])
	}
	return nil
}

func lookupsOfAny(scan *tree.Scan, arms []tree.Expr) (all []Lookup) {
	for _, arm := range arms {
		lookups := Lookups(scan, arm)
		if lookups == nil {
			return nil
		}
		for _, lookup := range lookups {
			if i := slices.IndexFunc(all, func(known Lookup) bool { return known.Column == lookup.Column }); i >= 0 {
				all[i].Values = append(all[i].Values, lookup.Values...)
			} else {
				all = append(all, lookup)
			}
		}
	}
	return all
}

func lookupOf(scan *tree.Scan, tested tree.Expr, values []tree.Expr) []Lookup {
	column := tree.SameValue(tested)
	if !slices.Contains(scan.Columns, column) {
		return nil
	}
	for _, value := range values {
		if !tree.IsFixed(value) || !value.Type().Supported() {
			return nil
		}
		storage := value.Type().Storage()
		if storage.Kind == vector.List {
			storage = storage.Children[0]
		}
		if !EqualsExactly(column.Of.Storage(), storage) {
			return nil
		}
	}
	return []Lookup{{column, slices.Clone(values)}}
}

// EqualsExactly reports whether values of two storages are equal just when they are the same whole number or the same bytes.
// Floats are not, as 0 equals -0, and nor are decimals of different scales.
func EqualsExactly(a, b vector.Type) bool {
	whole := func(t vector.Type) bool {
		return t.Kind >= vector.Int8 && t.Kind <= vector.HugeInt || t.Kind == vector.Decimal && t.Scale == 0
	}
	exact := []vector.Kind{vector.Decimal, vector.Date, vector.Time, vector.Timestamp, vector.TimestampTZ, vector.UUID, vector.Text, vector.Blob}
	return whole(a) && whole(b) || a.Kind == b.Kind && a.Scale == b.Scale && slices.Contains(exact, a.Kind)
}
