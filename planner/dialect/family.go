package dialect

import (
	"slices"
	"strings"

	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/internal/pgvalue"
)

// A family is a group of related translations. Each file registers its own.
//
// Keys are patterns over PostgreSQL's declared signatures, with types named as in pg_type:
//
//	"length(text|bpchar)"        either type
//	"ceil ceiling(float8)"       either name
//	"array_to_string(anyarray, text)", "json_object(text[])"
//	"=(*, *)"                    any type
//	"concat(...)"                any further arguments
//	"int2|int4 -> int8"          a cast
//	"bpchar"                     a type
//
// Where several patterns match, the one with the fewest wildcards wins.
type family struct {
	// name heads the family's part of the documentation.
	name string

	// templates are the functions and operators whose translation is fixed. Polymorphic arguments
	// arrive in one storage, which a polymorphic result shares. Any other numeric result is unbounded.
	templates map[string]string
	// calls name the function of internal/functions that computes each from the same arguments.
	calls map[string]string
	// computed are those whose translation depends on types, constants or settings.
	computed map[string]func(Call) (Translation, error)
	// folds replace a call by a constant, when they can.
	folds      map[string]func(Call) (pgvalue.Value, bool, error)
	sets       map[string]func(Call) (SetTranslation, error)
	aggregates map[string]func(AggregateCall) (AggregateTranslation, error)

	// casts and computedCasts change a value's type. Cast itself sees to equal types, arrays and modifiers.
	casts         map[string]string
	computedCasts map[string]func(conversion) (Translation, error)
	// modifiers apply To.Mod to a value that has the right type already.
	modifiers map[string]func(conversion) (Translation, error)

	// sortKeys and groupKeys are for the types whose stored form does not compare as they do.
	// Arrays and records follow from their members.
	sortKeys  map[string]func(pgtypes.Type, Settings) (string, error)
	groupKeys map[string]func(pgtypes.Type) (string, error)
}

// The tables of all families together.
var (
	functionTable  = table[func(Call) (Translation, error)]{}
	foldTable      = table[func(Call) (pgvalue.Value, bool, error)]{}
	setTable       = table[func(Call) (SetTranslation, error)]{}
	aggregateTable = table[func(AggregateCall) (AggregateTranslation, error)]{}
	castTable      = table[func(conversion) (Translation, error)]{}
	modifierTable  = table[func(conversion) (Translation, error)]{}
	sortKeyTable   = table[func(pgtypes.Type, Settings) (string, error)]{}
	groupKeyTable  = table[func(pgtypes.Type) (string, error)]{}

	familyNames = map[string][]string{}
)

func register(f family) {
	for pattern, sql := range f.templates {
		functionTable.add(pattern, fixedTemplate(sql))
	}
	for pattern, name := range f.calls {
		functionTable.add(pattern, func(c Call) (Translation, error) { return fixedTemplate(callTemplate(name, len(c.Args)))(c) })
	}
	for pattern, sql := range f.casts {
		castTable.add(pattern, func(c conversion) (Translation, error) { return Translation{sql, c.To}, nil })
	}
	functionTable.addAll(f.computed)
	foldTable.addAll(f.folds)
	setTable.addAll(f.sets)
	aggregateTable.addAll(f.aggregates)
	castTable.addAll(f.computedCasts)
	modifierTable.addAll(f.modifiers)
	sortKeyTable.addAll(f.sortKeys)
	groupKeyTable.addAll(f.groupKeys)
	familyNames[f.name] = slices.Concat(familyNames[f.name],
		namesIn(f.templates), namesIn(f.calls), namesIn(f.computed), namesIn(f.sets), namesIn(f.aggregates))
}

func namesIn[T any](entries map[string]T) []string {
	var all []string
	for pattern := range entries {
		names, _ := splitPattern(pattern)
		all = append(all, names...)
	}
	return all
}

// A table finds entries by name and argument types. Casts and types have the empty name.
type table[T any] map[string][]tableEntry[T]

type tableEntry[T any] struct {
	// params has the types that each argument may have, or nil for any.
	params [][]pgtypes.OID
	// open allows further arguments.
	open      bool
	wildcards int
	value     T
}

func (t table[T]) addAll(entries map[string]T) {
	for pattern, value := range entries {
		t.add(pattern, value)
	}
}

func (t table[T]) add(pattern string, value T) {
	names, params := splitPattern(pattern)
	entry := tableEntry[T]{value: value}
	for _, param := range params {
		switch param {
		case "...":
			entry.open = true
			entry.wildcards += 100
		case "*":
			entry.params = append(entry.params, nil)
			entry.wildcards++
		default:
			entry.params = append(entry.params, patternTypes(param))
		}
	}
	for _, name := range names {
		t[name] = append(t[name], entry)
	}
}

func splitPattern(pattern string) (names, params []string) {
	head, list, isCall := strings.Cut(strings.TrimSuffix(pattern, ")"), "(")
	if !isCall {
		return []string{""}, strings.Split(pattern, " -> ")
	}
	return strings.Fields(head), strings.Fields(strings.ReplaceAll(list, ",", " "))
}

func patternTypes(alternatives string) []pgtypes.OID {
	var oids []pgtypes.OID
	for name := range strings.SplitSeq(alternatives, "|") {
		if element, isArray := strings.CutSuffix(name, "[]"); isArray {
			name = "_" + element
		}
		info := pgtypes.ByName(name)
		if info == nil {
			panic("dialect: a pattern names the unknown type " + name)
		}
		oids = append(oids, info.OID)
	}
	return oids
}

func (t table[T]) find(name string, types ...pgtypes.OID) (value T, ok bool) {
	fewest := 0
	for _, entry := range t[name] {
		if entry.matches(types) && (!ok || entry.wildcards < fewest) {
			value, ok, fewest = entry.value, true, entry.wildcards
		}
	}
	return value, ok
}

func (e *tableEntry[T]) matches(types []pgtypes.OID) bool {
	if len(types) < len(e.params) || len(types) > len(e.params) && !e.open {
		return false
	}
	for i, allowed := range e.params {
		if allowed != nil && !slices.Contains(allowed, types[i]) {
			return false
		}
	}
	return true
}
