// Package tree is the bound form of a query: relational operators over typed expressions.
//
// Names are gone from it. A column is a pointer, defined by one operator and used by any above it
// or, in a subquery, inside it. Trees are never changed in place: rewrites make copies.
package tree

import (
	"slices"
	"strconv"
	"strings"

	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/internal/pgvalue"
)

// Expr is a typed expression.
type Expr interface {
	Type() pgtypes.Type
}

// Column is a column, and also the expression that reads it.
type Column struct {
	// Name is only for people who read plans.
	Name string
	// Of is zero for intermediate values that have no PostgreSQL type.
	Of pgtypes.Type
}

// Const is a literal.
type Const struct{ pgvalue.Value }

// Param is a value that is known when the query starts: $1, or the likes of now() and current_user.
type Param struct {
	// Index counts from 0. It is unused when Session is set.
	Index int
	// Session names a value of the session.
	Session string
	Of      pgtypes.Type
}

// Call is a function, operator or construct together with its DuckDB translation.
type Call struct {
	// Name is PostgreSQL's name for a function or operator, or one of the constants below.
	Name string
	// SQL is a template in which $1, $2 and so on stand for Args.
	SQL  string
	Args []Expr
	Of   pgtypes.Type
	// Strict is set if any NULL argument makes the result NULL.
	Strict   bool
	Volatile bool
}

// Names of the constructs that rewrites look for.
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
	OpCast    = "CAST"
	// OpCase has the value of ELSE, then those of the arms, and then their conditions.
	OpCase     = "CASE"
	OpCoalesce = "COALESCE"
	// OpHost is a call that the session answers. See bind.Host.
	OpHost = "HOST"
)

// Lambda is an argument that a list function evaluates once per element.
type Lambda struct {
	Element *Column
	Body    Expr
}

// Subquery is a relation used as a value.
type Subquery struct {
	// SQL is a template in which $1 stands for the relation, and $2 for Test.
	SQL string
	Rel Rel
	// Test is the left side of IN, ANY or ALL.
	Test Expr
	Of   pgtypes.Type
}

// Templates of the subqueries that rewrites look for.
const (
	Scalar = "$1"
	Exists = "EXISTS $1"
	In     = "$2 IN $1"
)

// Type implements Expr.
func (c *Column) Type() pgtypes.Type { return c.Of }

// Type implements Expr.
func (c *Const) Type() pgtypes.Type { return c.Value.Type }

// Type implements Expr.
func (p *Param) Type() pgtypes.Type { return p.Of }

// Type implements Expr.
func (c *Call) Type() pgtypes.Type { return c.Of }

// Type implements Expr.
func (l *Lambda) Type() pgtypes.Type { return l.Body.Type() }

// Type implements Expr.
func (s *Subquery) Type() pgtypes.Type { return s.Of }

// Boolean is the type of conditions.
var Boolean = pgtypes.Of(pgtypes.Bool)

// Bool returns true or false.
func Bool(value bool) Expr { return &Const{pgvalue.Fixed(pgtypes.Bool, value)} }

// Int returns a bigint.
func Int(value int64) Expr { return &Const{pgvalue.Fixed(pgtypes.Int8, value)} }

// Null returns the NULL of a type.
func Null(t pgtypes.Type) Expr { return &Const{pgvalue.Null(t)} }

// Raw applies a template that rewrites know nothing about.
func Raw(sql string, t pgtypes.Type, args ...Expr) Expr {
	if sql == "$1" && args[0].Type() == t {
		return args[0]
	}
	return &Call{SQL: sql, Args: args, Of: t}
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

// NullIfSQL is the template of NULLIF, over the comparison and the value.
const NullIfSQL = "CASE WHEN $1 THEN NULL ELSE $2 END"

// WhenSQL is the template of When.
const WhenSQL = "CASE WHEN $1 THEN $2 END"

// When is value where the condition holds and NULL elsewhere, where it is not evaluated.
func When(condition, value Expr) Expr {
	return Raw(WhenSQL, value.Type(), condition, value)
}

// Equal reports whether two expressions are written alike.
func Equal(a, b Expr) bool {
	switch a := a.(type) {
	case *Const:
		b, ok := b.(*Const)
		return ok && a.Type().OID == b.Type().OID && a.SQL() == b.SQL()
	case *Param:
		b, ok := b.(*Param)
		return ok && a.Index == b.Index && a.Session == b.Session
	case *Call:
		b, ok := b.(*Call)
		return ok && a.SQL == b.SQL && a.Of.OID == b.Of.OID && a.Of.Collation == b.Of.Collation && slices.EqualFunc(a.Args, b.Args, Equal)
	case *Lambda:
		b, ok := b.(*Lambda)
		return ok && Equal(a.Body, Substitute(b.Body, map[*Column]Expr{b.Element: a.Element}))
	case *Subquery:
		b, ok := b.(*Subquery)
		return ok && a.SQL == b.SQL && sameRel(a.Rel, b.Rel) && Equal(a.Test, b.Test)
	}
	return a == b
}

// Same reports whether two calls compute the same value.
func (f Func) Same(g Func) bool {
	if f.Name != g.Name || f.Distinct != g.Distinct || f.State != g.State || !slices.Equal(f.Keys, g.Keys) || (f.Over == nil) != (g.Over == nil) ||
		!slices.EqualFunc(f.Args, g.Args, Equal) || !Equal(f.Filter, g.Filter) || !sameKeys(f.Order, g.Order) {
		return false
	}
	return f.Over == nil || f.Over.SQL == g.Over.SQL && sameKeys(f.Over.Order, g.Over.Order) &&
		slices.EqualFunc(f.Over.Partition, g.Over.Partition, Equal) && slices.EqualFunc(f.Over.Offsets, g.Over.Offsets, Equal)
}

func sameKeys(a, b []SortKey) bool {
	return slices.EqualFunc(a, b, func(a, b SortKey) bool {
		return a.Descending == b.Descending && a.NullsFirst == b.NullsFirst && Equal(a.Expr, b.Expr)
	})
}
