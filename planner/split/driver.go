package split

import (
	"slices"

	"splitql-proxy/planner/aggregate"
	"splitql-proxy/planner/tree"
)

// path leads from a relation down to its driver.
type path struct {
	// nodes runs from the driver up.
	nodes []tree.Rel
	// whole is a column of the driver whose values must each stay within one fragment.
	whole *tree.Column
}

func (p *path) driver() *tree.Scan { return p.nodes[0].(*tree.Scan) }

// pathTo finds the largest table that r distributes over: r of all its pieces is the union of r of each.
// It returns nil if there is none.
//
// The nullable side of an outer join does not qualify: every fragment would make up a row for
// each key that only another fragment has.
func (s *splitter) pathTo(r tree.Rel) *path {
	var p *path
	switch r := r.(type) {
	case *tree.Scan:
		if s.Snapshot(r.Table).Memory == nil {
			p = &path{}
		}
	case *tree.Filter, *tree.Project, *tree.Unnest, *tree.Join:
		p = s.largestPath(tree.Inputs(r))
	case *tree.SetOp:
		if r.Op == tree.UnionAll {
			p = s.largestPath(r.Inputs)
		}
	case *tree.OuterJoin:
		if !r.Full {
			p = s.pathTo(r.Left)
		}
	case *tree.Aggregate, *tree.Window, *tree.DistinctOn:
		p = s.wholeGroups(r)
	}
	if p != nil {
		p.nodes = append(p.nodes, r)
	}
	return p
}

func (s *splitter) largestPath(inputs []tree.Rel) *path {
	var largest *path
	for _, in := range inputs {
		if p := s.pathTo(in); p != nil && (largest == nil || s.rows(p.driver()) > s.rows(largest.driver())) {
			largest = p
		}
	}
	return largest
}

// wholeGroups lets groups and window partitions finish inside a fragment, where pieces hold
// different ranges of one of their keys. The executor then keeps overlapping pieces together, so
// a late file costs speed and never the answer. On one machine this gains nothing by itself.
func (s *splitter) wholeGroups(r tree.Rel) *path {
	if s.Mode != Always {
		return nil
	}
	p := s.pathTo(tree.Inputs(r)[0])
	if p == nil || slices.ContainsFunc(p.nodes, func(r tree.Rel) bool { _, union := r.(*tree.SetOp); return union }) {
		return nil
	}
	_, grouped := r.(*tree.Aggregate)
	for _, item := range tree.WholeGroupItems(r) {
		c := p.origin(item.Expr)
		if b := s.bounds(p.driver(), c); b != nil && b.Clustered() && (p.whole == nil || p.whole == c) && (!grouped || s.manyValues(p.driver(), c)) {
			p.whole = c
			return p
		}
	}
	return nil
}

// origin follows a column down through renames.
func (p *path) origin(e tree.Expr) *tree.Column {
	c := tree.SameValue(e)
	for _, r := range slices.Backward(p.nodes) {
		items := tree.WholeGroupItems(r)
		if project, ok := r.(*tree.Project); ok {
			items = project.Items
		}
		if definition := tree.Definitions(items)[c]; definition != nil {
			c = tree.SameValue(definition)
		}
	}
	return c
}

// manyValues reports whether a column looks like an id: each piece has a range of its own, with
// room for a good share of its rows.
func (s *splitter) manyValues(scan *tree.Scan, c *tree.Column) bool {
	b, snapshot := s.bounds(scan, c), s.Snapshot(scan.Table)
	return b != nil && b.Clustered() && isInteger(c.Of) && b.Profile(snapshot.Pieces).Room*s.Params.DenseShare > float64(snapshot.Rows)
}

// maxBranches bounds the stages made for one UNION ALL.
const maxBranches = 64

// branches distributes r over each UNION ALL on the way to its driver, so that each branch is
// split on its own.
func (s *splitter) branches(r tree.Rel, budget int) []tree.Rel {
	p := s.pathTo(r)
	if p == nil {
		return []tree.Rel{r}
	}
	for i, node := range slices.Backward(p.nodes) {
		union, ok := node.(*tree.SetOp)
		if !ok {
			continue
		}
		// What is joined to the union would be computed for each branch, and must come out the same.
		if len(union.Inputs) > budget || !repeatable(replace(p.nodes[i:], tree.OneRow())) {
			return nil
		}
		var all []tree.Rel
		for _, in := range union.Inputs {
			branches := s.branches(replace(p.nodes[i:], tree.Rename(in, union.Columns)), budget/len(union.Inputs))
			if branches == nil {
				return nil
			}
			all = append(all, branches...)
		}
		return all
	}
	return []tree.Rel{r}
}

// replace rebuilds a chain of operators, given from the bottom up, over another first one.
func replace(chain []tree.Rel, bottom tree.Rel) tree.Rel {
	for i, above := range chain[1:] {
		below := bottom
		bottom = tree.Mapper{Rel: func(in tree.Rel) tree.Rel {
			if in == chain[i] {
				return below
			}
			return in
		}}.Map(above)
	}
	return bottom
}

// repeatable reports whether computing r twice gives the same rows.
func repeatable(r tree.Rel) bool {
	return !tree.HasVolatile(r) && !slices.ContainsFunc(tree.Find[tree.Rel](r), func(r tree.Rel) bool {
		switch r := r.(type) {
		case *tree.Sort:
			return r.Limit != nil || r.Offset != nil
		case *tree.Window, *tree.DistinctOn:
			return true
		case *tree.Aggregate:
			return slices.ContainsFunc(r.Funcs, func(f tree.Func) bool { return aggregate.Of(f).DependsOnOrder })
		}
		return false
	})
}
