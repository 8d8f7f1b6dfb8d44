package tree

import (
	"reflect"
	"slices"
)

// sameRel reports whether two relations are written alike, apart from the columns that they define.
// That is how a subquery in a select list is found in GROUP BY.
func sameRel(a, b Rel) bool {
	if a == b {
		return true
	}
	x, y := partsOf(a), partsOf(b)
	if len(x.defined) != len(y.defined) {
		return false
	}
	twins := map[*Column]*Column{}
	for i, c := range y.defined {
		if twins[c] == nil {
			twins[c] = x.defined[i]
		}
	}
	return slices.EqualFunc(x.rels, y.rels, sameOperator) && slices.EqualFunc(x.exprs, y.exprs, func(a, b Expr) bool {
		if c, ok := b.(*Column); ok && twins[c] != nil {
			b = twins[c]
		}
		return Equal(withoutOperands(a), withoutOperands(b))
	})
}

// parts lists everything in a relation, in the order of a walk.
type parts struct {
	rels    []Rel
	exprs   []Expr
	defined []*Column
}

func partsOf(r Rel) (p parts) {
	Visitor{
		Rel:    func(r Rel) { p.rels = append(p.rels, r) },
		Expr:   func(e Expr) { p.exprs = append(p.exprs, e) },
		Column: func(c *Column) { p.defined = append(p.defined, c) },
	}.Visit(r)
	return p
}

var blank Expr = &Column{}

func sameOperator(a, b Rel) bool {
	if read, ok := a.(*Read); ok {
		other, ok := b.(*Read)
		return ok && read.Source == other.Source && slices.Equal(read.Indexes, other.Indexes)
	}
	m := Mapper{Rel: func(Rel) Rel { return nil }, Expr: func(Expr) Expr { return blank }, Column: func(*Column) *Column { return nil }}
	return reflect.DeepEqual(m.Map(a), m.Map(b))
}

func withoutOperands(e Expr) Expr {
	switch e := e.(type) {
	case *Call:
		return &Call{SQL: e.SQL, Of: e.Of, Args: make([]Expr, len(e.Args))}
	case *Subquery:
		return &Subquery{Kind: e.Kind}
	case *Lambda:
		return blank
	}
	return e
}
