package tree

import (
	"slices"
	"strconv"
	"strings"

	"splitql-proxy/internal/pgtypes"
)

// Call is a function, operator or construct. Passes go by its name and properties.
type Call struct {
	// Name is PostgreSQL's name for a function or operator, one of the constants below, or
	// empty for a helper that no pass looks into.
	Name string
	// SQL is the DuckDB translation, a template in which $1, $2 and so on stand for Args.
	// It is for the printer. Elsewhere it only tells whether two calls are the same.
	SQL  string
	Args []Expr
	Of   pgtypes.Type
	// Strict is set if any NULL argument makes the result NULL.
	Strict   bool
	Volatile bool
	Form     Form
	Effort   Effort
	// AnyDecimal is set if the result is the same for operands in DECIMALs of another precision.
	AnyDecimal bool
	// ByWeights is set if it goes by a collate.Weighted collation, under which texts that differ can be equal or match.
	ByWeights bool
}

// Form says what a call does with its arguments as DuckDB stores them.
type Form uint8

// The forms.
const (
	// Opaque promises nothing.
	Opaque Form = iota
	// Identity returns the first argument unchanged.
	Identity
	// Native applies DuckDB's operator of the same name, with no collation or conversion.
	Native
)

// Effort classes calls by the time that they take for each row. The cost model gives each its time.
type Effort uint8

// The efforts.
const (
	// Light is arithmetic, logic and comparison.
	Light Effort = iota
	// Moderate goes through the bytes of a string, or the fields of a date.
	Moderate
	// Heavy runs a regular expression, a lambda or a function written in Go.
	Heavy
)

// Names of the constructs that passes look for.
const (
	OpAnd       = "AND"
	OpOr        = "OR"
	OpNot       = "NOT"
	OpIsNull    = "IS NULL"
	OpIsNotNull = "IS NOT NULL"
	OpIsTrue    = "IS TRUE"
	OpIsFalse   = "IS FALSE"
	// OpIn is true if the first argument equals one of the others, which have its storage.
	OpIn = "IN"
	// OpInArray is true if the first argument equals an element of the second.
	OpInArray = "IN ARRAY"
	// OpAnyTrue is OR over the elements of an array.
	OpAnyTrue = "ANY TRUE"
	// OpEachElement has an array, and a Lambda that it applies to each element.
	OpEachElement = "EACH ELEMENT"
	OpCast        = "CAST"
	// OpCase has the value of ELSE, then those of the arms, and then their conditions.
	OpCase     = "CASE"
	OpCoalesce = "COALESCE"
	// OpWhen has a condition and then a value. See When.
	OpWhen = "WHEN"
	// OpNullIf has a condition and then the value that it makes NULL.
	OpNullIf = "NULLIF"
	// OpUnlessNull is its first argument, or NULL where the second is.
	OpUnlessNull = "UNLESS NULL"
	// OpChecked has a value, and then conditions under which it fails instead.
	OpChecked = "CHECKED"
	// OpExtreme is GREATEST or LEAST.
	OpExtreme = "EXTREME"
	// OpIsInfinite is the test by which a float total looks for infinite terms.
	OpIsInfinite = "IS INFINITE"
	// OpTry has a value that is only worth trying. See Try.
	OpTry = "TRY"
	// OpBitmapWord is the number of the word that has an integer's bit, in a bitmap of BitsPerWord to the word.
	OpBitmapWord = "BITMAP WORD"
	// OpWeightKey is the key by which a text compares under its type's collation, which is collate.Weighted.
	OpWeightKey = "WEIGHT KEY"
	// OpHost is a call that the session answers. See bind.Host.
	OpHost = "HOST"
)

// BitsPerWord goes with OpBitmapWord.
const BitsPerWord = 64

// Comparisons lists the operators that order or equate two values.
var Comparisons = []string{"=", "<>", "<", "<=", ">", ">="}

// Type implements Expr.
func (c *Call) Type() pgtypes.Type { return c.Of }

// Relabels reports whether the call is a cast that changes only the name of a type.
func (c *Call) Relabels() bool { return c.Name == OpCast && c.Form == Identity }

// IsNative reports whether the call is DuckDB's own operator of that name.
func (c *Call) IsNative(operator string) bool { return c.Name == operator && c.Form == Native }

// WithArgs returns the same call on other arguments.
func (c *Call) WithArgs(args ...Expr) *Call {
	changed := *c
	changed.Args = args
	return &changed
}

// Raw applies a template that no pass looks into.
func Raw(sql string, t pgtypes.Type, args ...Expr) Expr {
	if sql != "$1" {
		return &Call{SQL: sql, Args: args, Of: t}
	}
	if args[0].Type() == t {
		return args[0]
	}
	return &Call{SQL: sql, Args: args, Of: t, Form: Identity}
}

// Slots returns "$from<sep>…<sep>$to".
func Slots(from, to int, separator string) string {
	var b strings.Builder
	for i := from; i <= to; i++ {
		if i > from {
			b.WriteString(separator)
		}
		b.WriteString("$" + strconv.Itoa(i))
	}
	return b.String()
}

// And is true if every condition is.
func And(conditions ...Expr) Expr { return connect(OpAnd, true, conditions) }

// Or is true if any condition is.
func Or(conditions ...Expr) Expr { return connect(OpOr, false, conditions) }

func connect(op string, empty bool, conditions []Expr) Expr {
	var args []Expr
	for _, condition := range conditions {
		args = append(args, Operands(op, condition)...)
	}
	switch len(args) {
	case 0:
		return Bool(empty)
	case 1:
		return args[0]
	}
	return &Call{Name: op, SQL: Slots(1, len(args), " "+op+" "), Args: args, Of: Boolean}
}

// Operands returns the arguments of e if it is a call of op, and e alone if not.
func Operands(op string, e Expr) []Expr {
	if call, ok := e.(*Call); ok && call.Name == op {
		return slices.Clone(call.Args)
	}
	return []Expr{e}
}

// Not negates a condition.
func Not(e Expr) Expr {
	return &Call{Name: OpNot, SQL: "NOT $1", Args: []Expr{e}, Of: Boolean, Strict: true}
}

// Postfix applies a test such as OpIsNull.
func Postfix(test string, e Expr) Expr {
	return &Call{Name: test, SQL: "$1 " + test, Args: []Expr{e}, Of: Boolean}
}

// Compare applies one of Comparisons to two values of one storage, in that storage's own order.
func Compare(a Expr, operator string, b Expr) Expr {
	return &Call{Name: operator, SQL: "$1 " + operator + " $2", Args: []Expr{a, b}, Of: Boolean, Strict: true, Form: Native, AnyDecimal: true}
}

// When is value where the condition holds and NULL elsewhere, where it is not evaluated.
func When(condition, value Expr) Expr {
	return &Call{Name: OpWhen, SQL: "CASE WHEN $1 THEN $2 END", Args: []Expr{condition, value}, Of: value.Type()}
}

// Try is either the value or NULL, and never fails.
func Try(value Expr) Expr {
	return &Call{Name: OpTry, SQL: "TRY($1)", Args: []Expr{value}, Of: value.Type()}
}

// NullIf is NULL where the condition holds, and value elsewhere.
func NullIf(condition, value Expr) Expr {
	return &Call{Name: OpNullIf, SQL: "CASE WHEN $1 THEN NULL ELSE $2 END", Args: []Expr{condition, value}, Of: value.Type()}
}
