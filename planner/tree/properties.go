package tree

import (
	"slices"

	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/internal/vector"
)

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
		return read.Source.Rel == nil && !read.Source.Step &&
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
	budget := maxRepeatable
	var small func(Expr) bool
	small = func(e Expr) bool {
		switch e := e.(type) {
		case *Call:
			budget -= len(e.Args)
			return budget >= 0 && !e.Volatile && !slices.ContainsFunc(e.Args, func(arg Expr) bool { return !small(arg) })
		case *Lambda:
			return small(e.Body)
		case *Subquery:
			return false
		}
		return true
	}
	return small(e)
}

// Uniform reports whether e is small and has one value throughout a statement, so that DuckDB
// can work it out while planning.
func Uniform(e Expr) bool { return Repeatable(e) && len(Uses(e)) == 0 }

// IsLimitZero reports whether r is a LIMIT 0.
func IsLimitZero(r Rel) bool {
	sort, ok := r.(*Sort)
	return ok && sort.Limit != nil && Equal(sort.Limit, Int(0))
}

// PlainColumns picks the expressions that are just a column.
func PlainColumns(exprs []Expr) []*Column {
	var columns []*Column
	for _, e := range exprs {
		if c, ok := e.(*Column); ok {
			columns = append(columns, c)
		}
	}
	return columns
}

// PartitionColumns lists the input columns that every function is partitioned by.
func (r *Window) PartitionColumns() []*Column {
	return slices.DeleteFunc(slices.Clone(r.In.Outputs()), func(c *Column) bool {
		return slices.ContainsFunc(r.Funcs, func(f Func) bool { return !slices.Contains(f.Over.Partition, Expr(c)) })
	})
}

// Equated returns the two columns whose values a condition requires to be the same, or nils.
func Equated(e Expr) (a, b *Column) {
	if call, ok := e.(*Call); ok && call.IsNative("=") {
		if a, b = SameValue(call.Args[0]), SameValue(call.Args[1]); a != nil && b != nil {
			return a, b
		}
	}
	return nil, nil
}

// SameValue returns the column whose value e has, perhaps as another integer or text type, or nil.
func SameValue(e Expr) *Column {
	integer := func(e Expr) bool {
		return slices.Contains([]pgtypes.OID{pgtypes.Int2, pgtypes.Int4, pgtypes.Int8}, e.Type().OID)
	}
	if cast, ok := e.(*Call); ok && cast.Name == OpCast && (cast.Relabels() || integer(cast) && integer(cast.Args[0])) {
		return SameValue(cast.Args[0])
	}
	c, _ := e.(*Column)
	return c
}

// WholeGroupItems lists the outputs of r on which a filter removes the same rows below r as above:
// it takes or leaves whole groups. Below LIMIT 1, for one, there is no such column.
func WholeGroupItems(r Rel) []Item {
	switch r := r.(type) {
	case *Aggregate:
		if r.Sets == nil {
			return r.Keys
		}
	case *Window:
		return Pass(r.PartitionColumns())
	case *DistinctOn:
		return Pass(PlainColumns(r.On))
	case *Unnest:
		return Pass(r.In.Outputs())
	case *Sort:
		if r.Limit == nil && r.Offset == nil {
			return Pass(r.Outputs())
		}
	}
	return nil
}

// IsFixed reports whether e has one value throughout the statement. The only subqueries that qualify read a step.
func IsFixed(e Expr) bool {
	if len(Uses(e)) > 0 || IsVolatile(e) {
		return false
	}
	return !Contains(func(e Expr) bool {
		s, ok := e.(*Subquery)
		if !ok {
			return false
		}
		read, reads := s.Rel.(*Read)
		return !reads || !read.Source.Step
	}, e)
}

// EqualMeansSame reports whether the rows of a group all have the very same value of a key. That is not so
// of 0 and -0, or of a day and 24 hours.
func EqualMeansSame(key Expr) bool {
	var exact func(vector.Type) bool
	exact = func(t vector.Type) bool {
		inexact := []vector.Kind{vector.Float32, vector.Float64, vector.Interval, vector.TimeTZ}
		return !slices.Contains(inexact, t.Kind) && !slices.ContainsFunc(t.Children, func(child vector.Type) bool { return !exact(child) })
	}
	return key.Type().Supported() && exact(key.Type().Storage())
}
