// Package remote turns each scan of a table in another database into a step that fetches its rows,
// and moves into that step the filters, limits and partial aggregates that mean the same there.
package remote

import (
	"slices"

	"splitql-proxy/catalog"
	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/internal/pgvalue"
	"splitql-proxy/planner/prune"
	"splitql-proxy/planner/rewrite"
	"splitql-proxy/planner/tree"
)

// Fetch is a step whose rows come from a remote table.
type Fetch struct {
	Snapshot *catalog.Snapshot
	Request  catalog.Request
	// Keys is nil if the rows are joined to nothing that could narrow the request.
	Keys *Keys
}

// Fetches finds a step's fetch by the step's first column, which outlasts copies of the step.
type Fetches map[*tree.Column]*Fetch

// Of returns nil for a step that is no fetch.
func (f Fetches) Of(step *tree.Shared) *Fetch {
	if len(f) == 0 || step.Rel == nil {
		return nil
	}
	if values, ok := step.Rel.(*tree.Values); ok && len(values.Columns) > 0 {
		return f[values.Columns[0]]
	}
	return nil
}

// Planner holds what planning needs from outside.
type Planner struct {
	Snapshot func(*catalog.Table) *catalog.Snapshot
	// Evaluate computes an expression that reads no column, or reports that it cannot.
	Evaluate func(tree.Expr) (pgvalue.Value, bool)

	fetches Fetches
	links   map[*tree.Scan][]prune.Link
}

// Plan rewrites a normalised query whose parameters have their values. It takes over root's Shared relations.
func (p Planner) Plan(root tree.Rel) (tree.Rel, Fetches) {
	p.fetches = Fetches{}
	for _, source := range tree.Sources(root) {
		source.Rel = p.whole(source.Rel)
	}
	return p.whole(root), p.fetches
}

// whole plans a query or one of its CTEs.
func (p Planner) whole(r tree.Rel) tree.Rel {
	if !p.isLocal(r) {
		r = p.isolate(r)
		p.links = prune.Links(r)
	}
	return p.narrow(p.rel(r))
}

// narrow leaves unread the columns that only the sent conditions use.
func (p Planner) narrow(r tree.Rel) tree.Rel {
	r = rewrite.Narrow(r)
	for _, read := range tree.Find[*tree.Read](r) {
		if fetch := p.fetches.Of(read.Source); fetch != nil && len(fetch.Request.Totals) == 0 {
			narrowed := *fetch
			narrowed.Request.Columns = tree.Each(read.Indexes, func(i int) int { return fetch.Request.Columns[i] })
			*read = *p.step(narrowed, read.Columns)
		}
	}
	return r
}

func (p Planner) rel(r tree.Rel) tree.Rel {
	var planned tree.Rel
	switch r := r.(type) {
	case *tree.Scan:
		if s := p.scanUnder(r); s != nil {
			planned = p.rows(s)
		}
	case *tree.Aggregate:
		planned = p.aggregate(r)
	case *tree.Sort:
		planned = p.firstRows(r)
	}
	if planned != nil {
		return planned
	}
	return tree.MapChildren(r, p.rel)
}

// scan is a scan of a remote table, with its conjuncts divided.
type scan struct {
	*tree.Scan
	Fetch
	// kept holds the conjuncts that are left for here.
	kept []tree.Expr
	// above holds the projections between the scan and the operator that is being planned, topmost first.
	above []*tree.Project
}

// scanUnder returns the remote scan of which r is a projection, or nil.
func (p Planner) scanUnder(r tree.Rel) *scan {
	s := &scan{}
	for project, ok := r.(*tree.Project); ok; project, ok = r.(*tree.Project) {
		s.above, r = append(s.above, project), project.In
	}
	var ok bool
	if s.Scan, ok = r.(*tree.Scan); !ok || p.Snapshot(s.Table).Remote == nil {
		return nil
	}
	s.Snapshot = p.Snapshot(s.Table)
	for _, conjunct := range s.Where {
		if condition, ok := p.condition(s, conjunct); ok {
			s.Request.Where = append(s.Request.Where, condition)
		} else {
			s.kept = append(s.kept, conjunct)
		}
	}
	return s
}

// lowered writes an expression over the projections as one over the scan.
func (s *scan) lowered(e tree.Expr) tree.Expr {
	for _, project := range s.above {
		e = tree.Substitute(e, tree.Definitions(project.Items))
	}
	return e
}

// column returns the place in the table of an expression that is just one of the scan's columns, or -1.
func (s *scan) column(e tree.Expr) int {
	if cast, ok := e.(*tree.Call); ok && cast.Relabels() && isText(cast.Of) && isText(cast.Args[0].Type()) {
		e = cast.Args[0]
	}
	if c, ok := e.(*tree.Column); ok && slices.Contains(s.Columns, c) {
		return s.Indexes[slices.Index(s.Columns, c)]
	}
	return -1
}

func isText(t pgtypes.Type) bool { return t.OID == pgtypes.Text || t.OID == pgtypes.Varchar }

func (s *scan) exact(op catalog.Operation, column int, values ...pgvalue.Value) bool {
	return column >= 0 && s.Snapshot.Remote.Exact(op, column, values)
}

// step returns the relation that reads a fetch's rows as the given columns.
func (p Planner) step(fetch Fetch, columns []*tree.Column) *tree.Read {
	if len(fetch.Request.Columns)+len(fetch.Request.Totals) == 0 {
		fetch.Request.Columns = []int{catalog.AllRows}
	}
	own := tree.Each(fetch.Request.Types(fetch.Snapshot.Table), func(t pgtypes.Type) *tree.Column { return &tree.Column{Of: t} })
	p.fetches[own[0]] = &fetch
	return tree.ReadAs(&tree.Shared{Rel: &tree.Values{Columns: own}, Step: true}, columns)
}

// rows fetches a scan's rows.
func (p Planner) rows(s *scan) tree.Rel {
	if s.Request.Columns = s.Indexes; s.Request.Limit == 0 {
		s.Keys = p.keysOf(s)
	}
	kept := tree.Each(s.kept, func(e tree.Expr) tree.Expr {
		return tree.MapSubqueries(e, func(sub *tree.Subquery) tree.Rel { return p.rel(sub.Rel) })
	})
	return tree.Where(p.step(s.Fetch, s.Columns), kept)
}

// firstRows sends a LIMIT, with its ORDER BY, if the source applies every filter. The Sort stays.
func (p Planner) firstRows(sort *tree.Sort) tree.Rel {
	s := p.scanUnder(sort.In)
	if s == nil || len(s.kept) > 0 || sort.WithTies || sort.Limit == nil {
		return nil
	}
	for _, count := range []tree.Expr{sort.Limit, sort.Offset} {
		if count == nil {
			continue
		}
		value, ok := p.value(count)
		if !ok || value.Type.OID != pgtypes.Int8 || value.Int() < 0 || value.Int() > 1<<60 {
			return nil
		}
		s.Request.Limit += max(value.Int(), 1)
	}
	for _, key := range sort.Keys {
		column := s.column(s.lowered(key.Expr))
		if !s.exact(catalog.Order, column) {
			return nil
		}
		s.Request.Order = append(s.Request.Order, catalog.SortKey{Column: column, Descending: key.Descending, NullsFirst: key.NullsFirst})
	}
	var replace func(tree.Rel) tree.Rel
	replace = func(r tree.Rel) tree.Rel {
		switch {
		case r == tree.Rel(s.Scan):
			return p.rows(s)
		case slices.ContainsFunc(s.above, func(project *tree.Project) bool { return r == tree.Rel(project) }):
			return tree.MapChildren(r, replace)
		}
		return p.rel(r)
	}
	return tree.MapChildren(sort, replace)
}
