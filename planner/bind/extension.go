package bind

import (
	"slices"

	"splitql-proxy/internal/pgvalue"
	"splitql-proxy/planner/dialect"
	"splitql-proxy/planner/tree"
)

// Extension goes on binding for a pass that comes before a query is shared. What it looks at joins the query's Needs.
type Extension struct {
	Operators
	binder *binder
}

// Extend returns the Extension of a query that was bound from in.
func (q *Query) Extend(in Input) Extension {
	session := *in.Session
	session.Settings.KeepScales = session.Settings.KeepScales || q.Needs.showsScale
	in.Session = &session
	b := &binder{Input: in, needs: &q.Needs}
	return Extension{b, b}
}

// Constant returns the value of a literal or a parameter, and ties the query to the latter.
func (x Extension) Constant(e tree.Expr) (pgvalue.Value, bool) { return x.binder.constant(e) }

// Settings returns those that the query was translated under.
func (x Extension) Settings() dialect.Settings { return x.binder.Session.Settings }

// ReadsNested reports whether any of the query's tables has subcolumns.
func (q *Query) ReadsNested() bool {
	return slices.ContainsFunc(q.Needs.lookups, func(l lookup) bool { return l.found != nil && len(l.found.Named()) < len(l.found.Columns) })
}
