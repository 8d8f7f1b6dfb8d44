package dialect

import (
	"slices"
	"strings"
	"unicode"

	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/internal/pgvalue"
)

// Function translates a call of a function or an operator.
func Function(c Call) (Translation, error) {
	if translate, ok := functionTable.find(c.Name, c.Declared...); ok {
		return translate(c)
	}
	return Translation{}, c.unsupported()
}

// HasFunction reports whether Function knows a signature.
func HasFunction(name string, declared []pgtypes.OID) bool {
	_, ok := functionTable.find(name, declared...)
	return ok
}

// Fold returns a call's value if its family computes it while planning.
func Fold(c Call) (pgvalue.Value, bool, error) {
	if fold, ok := foldTable.find(c.Name, c.Declared...); ok {
		return fold(c)
	}
	return pgvalue.Value{}, false, nil
}

// SetFunction translates a call of a set-returning function.
func SetFunction(c Call) (SetTranslation, error) {
	if translate, ok := setTable.find(c.Name, c.Declared...); ok {
		return translate(c)
	}
	return SetTranslation{}, c.unsupported()
}

// Aggregate translates a call of an aggregate or of a window function.
func Aggregate(c AggregateCall) (AggregateTranslation, error) {
	if t, ok := fromExactMoments(c); ok {
		return t, nil
	}
	if translate, ok := aggregateTable.find(c.Name, c.Declared...); ok {
		return translate(c)
	}
	return AggregateTranslation{}, c.unsupported()
}

// Listing returns the sorted names of the functions and operators of each family.
func Listing() map[string][]string {
	listing := map[string][]string{}
	for family, names := range familyNames {
		if len(names) > 0 {
			listing[family] = slices.Compact(slices.Sorted(slices.Values(names)))
		}
	}
	return listing
}

func (c Call) unsupported() error {
	types := make([]string, len(c.Args))
	for i, arg := range c.Args {
		types[i] = arg.Type.String()
	}
	if strings.ContainsFunc(c.Name, unicode.IsLetter) {
		return pgerr.Unsupported("function %s(%s)", c.Name, strings.Join(types, ", "))
	}
	return pgerr.Unsupported("operator %s", strings.Join(slices.Insert(types, max(0, len(types)-1), c.Name), " "))
}

// yields is a translation whose result needs no choice of storage.
func (c Call) yields(sql string) (Translation, error) { return Translation{sql, c.Result}, nil }

// constant returns an argument's value if it is a constant that is not NULL.
func (a Arg) constant() (pgvalue.Value, bool) {
	if a.Const == nil {
		return pgvalue.Value{}, false
	}
	value, ok := a.Const()
	return value, ok && !value.IsNull()
}

func fixedTemplate(sql string) func(Call) (Translation, error) {
	return func(c Call) (Translation, error) {
		args, result := c.unifyPolymorphic()
		return Translation{expand(sql, args...), result}, nil
	}
}

// unifyPolymorphic returns templates for the arguments that put the polymorphic ones in one
// storage, and the result type, which has that storage too if it is made of the same elements.
func (c Call) unifyPolymorphic() (args []string, result pgtypes.Type) {
	args = placeholders(len(c.Args))
	var members []int
	var elements []pgtypes.Type
	for i, arg := range c.Args {
		element := scalarOf(arg.Type)
		if i < len(c.Declared) && isPolymorphic(c.Declared[i]) && (len(elements) == 0 || elements[0].OID == element.OID) {
			members, elements = append(members, i), append(elements, element)
		}
	}
	if len(members) == 0 {
		return args, c.Result
	}
	common := c.Settings.Common(elements)
	for _, i := range members {
		args[i] = expand(Store(c.Args[i].Type, storedAs(c.Args[i].Type, common)), args[i])
	}
	if scalarOf(c.Result).OID != common.OID {
		return args, c.Result
	}
	return args, storedAs(c.Result, common)
}

func isPolymorphic(oid pgtypes.OID) bool {
	return oid == pgtypes.Record || oid != pgtypes.Any && strings.HasPrefix(pgtypes.ByOID(oid).Name, "any")
}

// scalarOf returns an array's element type, and any other type as it is.
func scalarOf(t pgtypes.Type) pgtypes.Type {
	if t.IsArray() {
		return t.Element()
	}
	return t
}

// storedAs returns t with the storage that model has for its numerics and fields.
func storedAs(t, model pgtypes.Type) pgtypes.Type {
	t.Precision, t.Scale, t.Fields = model.Precision, model.Scale, model.Fields
	return t
}

// setOfTemplate is a set-returning function whose list has a fixed template.
func setOfTemplate(sql string) func(Call) (SetTranslation, error) { return setFrom(fixedTemplate(sql)) }

func setFrom(list func(Call) (Translation, error)) func(Call) (SetTranslation, error) {
	return func(c Call) (SetTranslation, error) {
		t, err := list(c)
		return SetTranslation{List: t.SQL, Type: t.Type}, err
	}
}
