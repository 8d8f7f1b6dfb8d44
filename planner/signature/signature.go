// Package signature knows PostgreSQL's functions, operators and casts, and picks among overloads
// by PostgreSQL's rules. Its tables are generated from a real server by generate.sql.
package signature

import (
	_ "embed"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"splitql-proxy/internal/pgtypes"
)

var (
	//go:embed functions.tsv
	functionsTable string
	//go:embed extensions.tsv
	extensionsTable string
	//go:embed operators.tsv
	operatorsTable string
	//go:embed extension_operators.tsv
	extensionOperatorsTable string
	//go:embed casts.tsv
	castsTable string
)

// Kinds of routine.
const (
	Plain        = 'f'
	Aggregate    = 'a'
	OrderedSet   = 'o'
	Hypothetical = 'h'
	Window       = 'w'
)

// Routine is one overload of a function or an operator.
type Routine struct {
	Name       string
	Args       []pgtypes.OID
	Result     pgtypes.OID
	Strict     bool
	Volatile   bool
	Kind       byte
	ReturnsSet bool
	// Variadic is the type of each trailing argument, or 0.
	Variadic pgtypes.OID
	ArgNames []string
	// Defaults holds the SQL of the last arguments' defaults.
	Defaults []string
	OutNames []string
	OutTypes []pgtypes.OID
	// function names the function behind an operator.
	function string
}

func oid(text string) pgtypes.OID {
	n, _ := strconv.Atoi(text)
	return pgtypes.OID(n)
}

func fields(line string) []string { return strings.Split(strings.TrimSuffix(line, "\n"), "\t") }

func readRoutines(table string) map[string][]*Routine {
	byName := map[string][]*Routine{}
	for line := range strings.Lines(table) {
		f := fields(line)
		r := &Routine{Name: f[0], Result: oid(f[2]), Strict: f[3] == "t", Volatile: f[4] == "v", Kind: Plain}
		for arg := range strings.FieldsSeq(f[1]) {
			r.Args = append(r.Args, oid(arg))
		}
		if rest := f[5:]; len(rest) == 1 {
			r.function = rest[0]
		} else {
			r.readFunction(rest)
		}
		byName[r.Name] = append(byName[r.Name], r)
	}
	return byName
}

func (r *Routine) readFunction(f []string) {
	r.Kind, r.ReturnsSet, r.Variadic, r.ArgNames = f[0][0], f[1] == "t", oid(f[2]), strings.Fields(f[3])
	for out := range strings.FieldsSeq(f[4]) {
		name, outType, _ := strings.Cut(out, ":")
		r.OutNames, r.OutTypes = append(r.OutNames, name), append(r.OutTypes, oid(outType))
	}
	if f[5] != "" {
		r.Defaults = strings.Split(f[5], ", ")
	}
}

var (
	functions = sync.OnceValue(func() map[string][]*Routine { return readRoutines(functionsTable + extensionsTable) })
	operators = sync.OnceValue(func() map[string][]*Routine { return readRoutines(operatorsTable + extensionOperatorsTable) })
	casts     = sync.OnceValue(func() map[[2]pgtypes.OID]Context {
		contexts := map[[2]pgtypes.OID]Context{}
		for line := range strings.Lines(castsTable) {
			f := fields(line)
			contexts[[2]pgtypes.OID{oid(f[0]), oid(f[1])}] = Context(strings.Index("iae", f[2]))
		}
		return contexts
	})
)

// Functions lists the overloads of a function.
func Functions(name string) []*Routine { return functions()[name] }

// Operators lists the overloads of an operator, prefix and infix.
func Operators(symbol string) []*Routine { return operators()[symbol] }

// OperatorOf returns the operator that a function is behind, as int4pl is behind +, or nil.
func OperatorOf(function *Routine) *Routine {
	for _, symbol := range slices.Sorted(maps.Keys(operators())) {
		for _, operator := range Operators(symbol) {
			if operator.function == function.Name && slices.Equal(operator.Args, function.Args) {
				return operator
			}
		}
	}
	return nil
}

// Context is how freely a value may change its type.
type Context int

// Each context allows the casts of those before it.
const (
	Implicit Context = iota
	Assignment
	Explicit
)

// CanCast reports whether PostgreSQL converts between two types in a context.
func CanCast(from, to pgtypes.OID, context Context) bool {
	if from == to || from == pgtypes.Unknown {
		return true
	}
	if needed, ok := casts()[[2]pgtypes.OID{from, to}]; ok {
		return context >= needed
	}
	if a, b := pgtypes.ElementOf(from), pgtypes.ElementOf(to); a != 0 && b != 0 {
		return category(to) == pgtypes.ArrayCategory && pgtypes.ByOID(b).Array == to && CanCast(a, b, context)
	}
	// Anything converts through its text form.
	return context >= Assignment && category(to) == pgtypes.StringCategory ||
		context == Explicit && category(from) == pgtypes.StringCategory
}

func category(t pgtypes.OID) byte {
	if info := pgtypes.ByOID(t); info != nil {
		return info.Category
	}
	return 0
}

func preferred(t pgtypes.OID) bool {
	info := pgtypes.ByOID(t)
	return info != nil && info.Preferred
}

// Common picks the type that UNION, CASE and their kin convert all of types to.
// If two are of different categories, it returns those.
func Common(types []pgtypes.OID) (common, conflicting pgtypes.OID) {
	common = pgtypes.Unknown
	for _, t := range types {
		switch {
		case t == pgtypes.Unknown || t == common:
		case common == pgtypes.Unknown:
			common = t
		case category(t) != category(common):
			return common, t
		case !preferred(common) && CanCast(common, t, Implicit) && !CanCast(t, common, Implicit):
			common = t
		}
	}
	if common == pgtypes.Unknown {
		return pgtypes.Text, 0
	}
	return common, 0
}
