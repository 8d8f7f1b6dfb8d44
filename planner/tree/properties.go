package tree

import "slices"

// Set is a set of columns.
type Set map[*Column]bool

// SetOf returns the set of the given columns.
func SetOf(columns []*Column) Set {
	set := make(Set, len(columns))
	set.Add(columns)
	return set
}

// Add adds columns.
func (s Set) Add(columns []*Column) {
	for _, c := range columns {
		s[c] = true
	}
}

// Has reports whether c is in the set.
func (s Set) Has(c *Column) bool { return s[c] }

// HasAll reports whether every column is in the set.
func (s Set) HasAll(columns []*Column) bool {
	return !slices.ContainsFunc(columns, func(c *Column) bool { return !s[c] })
}

// HasAny reports whether some column is in the set.
func (s Set) HasAny(columns []*Column) bool { return slices.ContainsFunc(columns, s.Has) }

// Uses lists, in order of appearance, the columns that expressions take from outside themselves.
func Uses(exprs ...Expr) []*Column { return free(func(v Visitor) { v.VisitExpr(exprs...) }) }

// Correlations lists the columns that r takes from outside itself.
func Correlations(r Rel) []*Column { return free(func(v Visitor) { v.Visit(r) }) }

func free(walk func(Visitor)) []*Column {
	var used []*Column
	seen, defined := Set{}, Set{}
	walk(Visitor{
		Column: func(c *Column) { defined[c] = true },
		Expr: func(e Expr) {
			if c, ok := e.(*Column); ok && !seen[c] {
				seen[c] = true
				used = append(used, c)
			}
		},
	})
	return slices.DeleteFunc(used, defined.Has)
}

// SelfContained reports whether r can be computed on its own: it uses no outer column and no
// working table of an enclosing recursion.
func SelfContained(r Rel) bool {
	recursions := Find[*Recursion](r)
	return len(Correlations(r)) == 0 && !slices.ContainsFunc(Find[*Read](r), func(read *Read) bool {
		return read.Source.Rel == nil && read.Source.Stage == nil &&
			!slices.ContainsFunc(recursions, func(r *Recursion) bool { return r.Work == read.Source })
	})
}

// Contains reports whether some part of the expressions satisfies the test.
func Contains(test func(Expr) bool, exprs ...Expr) bool {
	found := false
	Visitor{Expr: func(e Expr) { found = found || test(e) }}.VisitExpr(exprs...)
	return found
}

func isVolatileCall(e Expr) bool {
	call, ok := e.(*Call)
	return ok && call.Volatile
}

// IsVolatile reports whether evaluating the expressions twice may give two answers.
func IsVolatile(exprs ...Expr) bool { return Contains(isVolatileCall, exprs...) }

// HasVolatile reports whether anything in r is volatile.
func HasVolatile(r Rel) bool { return IsVolatile(&Subquery{Rel: r}) }

// HasSubquery reports whether the expressions hold a subquery.
func HasSubquery(exprs ...Expr) bool {
	return Contains(func(e Expr) bool { _, ok := e.(*Subquery); return ok }, exprs...)
}

// NullWith reports whether e is NULL whenever all of the columns are.
func NullWith(e Expr, columns Set) bool {
	switch e := e.(type) {
	case *Column:
		return columns[e]
	case *Call:
		if e.Name == OpIn {
			return NullWith(e.Args[0], columns)
		}
		return e.Strict && slices.ContainsFunc(e.Args, func(arg Expr) bool { return NullWith(arg, columns) })
	}
	return false
}

// Rejects reports whether a condition cannot be true while all of the columns are NULL.
func Rejects(condition Expr, columns Set) bool {
	rejects := func(e Expr) bool { return Rejects(e, columns) }
	if call, ok := condition.(*Call); ok {
		switch call.Name {
		case OpAnd, OpIsTrue:
			return slices.ContainsFunc(call.Args, rejects)
		case OpOr:
			return !slices.ContainsFunc(call.Args, func(e Expr) bool { return !rejects(e) })
		case OpIsNotNull, OpInArray:
			return NullWith(call.Args[0], columns)
		}
	}
	return NullWith(condition, columns)
}

// maxRepeatable is the size up to which an expression may be written out more than once.
// Without a bound, nested repeats grow exponentially.
const maxRepeatable = 64

// Repeatable reports whether e may be evaluated in several places instead of one.
func Repeatable(e Expr) bool {
	size := 0
	return !Contains(func(e Expr) bool { size++; return size > maxRepeatable || isVolatileCall(e) }, e)
}
