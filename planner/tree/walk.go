package tree

import "slices"

// Rewrite replaces, from the top down, each expression for which f returns one.
// It does not enter the relations of subqueries.
func Rewrite(e Expr, f func(Expr) Expr) Expr {
	if e == nil {
		return nil
	}
	if replaced := f(e); replaced != nil {
		return replaced
	}
	switch e := e.(type) {
	case *Call:
		args := Each(e.Args, func(arg Expr) Expr { return Rewrite(arg, f) })
		if !slices.Equal(args, e.Args) {
			changed := *e
			changed.Args = args
			return &changed
		}
	case *Lambda:
		return &Lambda{e.Element, Rewrite(e.Body, f)}
	case *Subquery:
		if e.Test != nil {
			return &Subquery{e.Kind, e.Rel, Rewrite(e.Test, f), e.Of}
		}
	}
	return e
}

// MapSubqueries passes the relation of each subquery that is directly in e through f.
func MapSubqueries(e Expr, f func(*Subquery) Rel) Expr {
	return Rewrite(e, func(e Expr) Expr {
		if s, ok := e.(*Subquery); ok {
			return &Subquery{s.Kind, f(s), MapSubqueries(s.Test, f), s.Of}
		}
		return nil
	})
}

// MapChildren passes r's inputs, and the relations of its own subqueries, through f.
func MapChildren(r Rel, f func(Rel) Rel) Rel {
	return Mapper{Rel: f, Expr: func(e Expr) Expr {
		return MapSubqueries(e, func(s *Subquery) Rel { return f(s.Rel) })
	}}.Map(r)
}

// Substitute replaces columns, inside subqueries too.
func Substitute(e Expr, with map[*Column]Expr) Expr {
	return Rewrite(e, func(e Expr) Expr {
		switch e := e.(type) {
		case *Column:
			return with[e]
		case *Subquery:
			return &Subquery{e.Kind, SubstituteIn(e.Rel, with), Substitute(e.Test, with), e.Of}
		}
		return nil
	})
}

// SubstituteIn replaces columns that r takes from outside.
func SubstituteIn(r Rel, with map[*Column]Expr) Rel {
	return Mapper{
		Rel:  func(in Rel) Rel { return SubstituteIn(in, with) },
		Expr: func(e Expr) Expr { return Substitute(e, with) },
	}.Map(r)
}

// Clone copies r with new columns, so that both can stand in one tree.
func Clone(r Rel) Rel {
	fresh := map[*Column]*Column{}
	var m Mapper
	m.Rel = func(in Rel) Rel { return m.Map(in) }
	m.Column = func(c *Column) *Column {
		if fresh[c] == nil {
			fresh[c] = Fresh(c)
		}
		return fresh[c]
	}
	m.Expr = func(e Expr) Expr {
		return Rewrite(e, func(e Expr) Expr {
			switch e := e.(type) {
			case *Column:
				if c := fresh[e]; c != nil {
					return c
				}
			case *Subquery:
				return &Subquery{e.Kind, m.Map(e.Rel), m.expr(e.Test), e.Of}
			}
			return nil
		})
	}
	return m.Map(r)
}

// Visitor sees every part of a tree, subqueries included, but not the inside of a Shared.
type Visitor struct {
	Rel  func(Rel)
	Expr func(Expr)
	// Column sees each definition.
	Column func(*Column)
}

// Visit walks r from the top.
func (v Visitor) Visit(r Rel) {
	if v.Rel != nil {
		v.Rel(r)
	}
	Mapper{
		Rel:    func(in Rel) Rel { v.Visit(in); return in },
		Expr:   func(e Expr) Expr { v.VisitExpr(e); return e },
		Column: func(c *Column) *Column { v.define(c); return c },
	}.Map(r)
}

func (v Visitor) define(c *Column) {
	if v.Column != nil {
		v.Column(c)
	}
}

// VisitExpr walks expressions from the top.
func (v Visitor) VisitExpr(exprs ...Expr) {
	for _, e := range exprs {
		if v.Expr != nil && e != nil {
			v.Expr(e)
		}
		switch e := e.(type) {
		case *Call:
			v.VisitExpr(e.Args...)
		case *Lambda:
			v.define(e.Element)
			v.VisitExpr(e.Body)
		case *Subquery:
			v.Visit(e.Rel)
			v.VisitExpr(e.Test)
		}
	}
}

// Find lists the operators of one type in r.
func Find[T Rel](r Rel) []T {
	var found []T
	Visitor{Rel: func(r Rel) {
		if match, ok := r.(T); ok {
			found = append(found, match)
		}
	}}.Visit(r)
	return found
}

// Inputs lists r's inputs.
func Inputs(r Rel) []Rel {
	var inputs []Rel
	Mapper{Rel: func(in Rel) Rel { inputs = append(inputs, in); return in }}.Map(r)
	return inputs
}

// OwnExprs lists the expressions of r itself.
func OwnExprs(r Rel) []Expr {
	var exprs []Expr
	Mapper{Expr: func(e Expr) Expr { exprs = append(exprs, e); return e }}.Map(r)
	return exprs
}

// Sources lists every Shared that r reads, each after those that it reads itself.
func Sources(r Rel) []*Shared {
	var ordered []*Shared
	seen := map[*Shared]bool{}
	var visit func(Rel)
	visit = func(r Rel) {
		for _, read := range Find[*Read](r) {
			if s := read.Source; s.Rel != nil && !seen[s] {
				seen[s] = true
				visit(s.Rel)
				ordered = append(ordered, s)
			}
		}
	}
	visit(r)
	return ordered
}
