package split

import (
	"slices"

	"splitql-proxy/planner/aggregate"
	"splitql-proxy/planner/prune"
	"splitql-proxy/planner/rewrite"
	"splitql-proxy/planner/tree"
)

const (
	// smallShare is the share of another table's rows below which a table counts as small beside it.
	smallShare = 8
	// minRows is the size from which splitting a table of one file can pay.
	minRows = 100_000
)

// gather returns the union of a cap over each fragment of its input, with the cap's outputs, or nil
// if it is not to be split. With kind Rows there is no cap, and capped is the input itself.
// origin holds columns of the query that identify the stage from one planning to the next.
func (s *splitter) gather(kind Kind, capped tree.Rel, origin []*tree.Column) tree.Rel {
	if s.Mode == Off || !tree.SelfContained(capped) {
		return nil
	}
	if s.Declined.HasAny(origin) {
		return s.refuse(ManyGroups)
	}
	body, withCap := capped, func(r tree.Rel) tree.Rel { return r }
	if kind != Rows {
		body = tree.Inputs(capped)[0]
		withCap = func(r tree.Rel) tree.Rel { return replace([]tree.Rel{body, capped}, r) }
	}
	branches := s.branches(body, maxBranches)
	if len(branches) > 1 && !repeatable(&tree.Values{Rows: [][]tree.Expr{tree.OwnExprs(capped)}}) {
		return nil
	}
	inputs := make([]tree.Rel, len(branches))
	for i, branch := range branches {
		if p := s.pathTo(branch); p != nil {
			inputs[i] = s.stage(&Stage{Kind: kind, Origin: origin, Whole: p.whole}, withCap(branch), p)
		}
	}
	if !slices.ContainsFunc(inputs, func(r tree.Rel) bool { return r != nil }) {
		return nil
	}
	if len(inputs) == 1 {
		return tree.ReadAs(inputs[0].(*tree.Read).Source, capped.Outputs())
	}
	for i, branch := range branches {
		if inputs[i] == nil {
			inputs[i] = tree.Select(mapSubqueries(withCap(s.plan(branch)), s.subquery), capped.Outputs())
		}
	}
	return &tree.SetOp{Op: tree.UnionAll, Inputs: inputs, Columns: capped.Outputs()}
}

// stage makes a stage of a fragment whose driver is at the end of p, and returns a Read of it.
func (s *splitter) stage(stage *Stage, fragment tree.Rel, p *path) tree.Rel {
	kind, driver, outputs := stage.Kind, p.driver(), fragment.Outputs()
	if !s.isLargeEnough(driver, fragment) {
		return nil
	}
	if reason := s.whyItCannotPay(kind, fragment, driver); reason != "" {
		return s.refuse(reason)
	}
	if kind != Rows {
		p.nodes = append(p.nodes, fragment)
	}
	r := &replicator{splitter: s, path: p, aligned: s.alignedWith(driver, fragment)}
	s.nested++
	replicated := r.input(fragment)
	s.nested--
	if s.Mode == Auto && slices.ContainsFunc(tree.Find[*tree.Scan](replicated), func(scan *tree.Scan) bool {
		return !scan.Driver && r.isLarge(scan) && s.rows(scan) > minRows
	}) {
		return s.refuse(LargeOtherTable)
	}
	stage.Shared = &tree.Shared{Rel: rewrite.Narrow(replicated), Step: true}
	s.stages[stage.Shared] = stage
	return tree.ReadAs(stage.Shared, tree.Each(outputs, tree.Fresh))
}

// isLargeEnough leaves a small table to the reduce, so that a larger one beneath it is split instead.
func (s *splitter) isLargeEnough(driver *tree.Scan, fragment tree.Rel) bool {
	rows, pieces := s.rows(driver), len(s.Snapshot(driver.Table).Pieces)
	if s.copies {
		return true
	}
	if slices.ContainsFunc(tree.Find[*tree.Scan](fragment), func(other *tree.Scan) bool { return s.rows(other)/smallShare > rows }) {
		return false
	}
	if pieces < 2 && !s.arrives(driver) && (s.Mode == Auto && rows < minRows || rows < s.largest) {
		s.refuse(TooSmall)
		return false
	}
	return true
}

// whyItCannotPay weighs a stage under auto. Side by side on one machine, fragments gain nothing:
// they pay where a piece's share is known, remembered, or skipped by a limit.
func (s *splitter) whyItCannotPay(kind Kind, fragment tree.Rel, driver *tree.Scan) Reason {
	if s.Mode == Always || s.arrives(driver) {
		return ""
	}
	agg, _ := fragment.(*tree.Aggregate)
	if agg != nil && slices.ContainsFunc(agg.Keys, func(key tree.Item) bool { return s.manyValues(driver, tree.SameValue(key.Expr)) }) {
		return ManyGroups
	}
	switch {
	case s.Remember && !tree.HasVolatile(fragment), kind == TopK && len(tree.Find[*tree.Scan](fragment)) == 1 && len(s.Snapshot(driver.Table).Pieces) > 1:
		return ""
	case agg != nil && agg.In == tree.Rel(driver) && s.mayBeKnown(agg, driver), s.RemoteRows > 0 && s.rows(driver) >= s.RemoteRows:
		return ""
	}
	return NotRemembered
}

// mayBeKnown reports whether statistics may spare reading a key or a whole piece, or a bitmap stands in for values.
func (s *splitter) mayBeKnown(agg *tree.Aggregate, driver *tree.Scan) bool {
	clustered := func(c *tree.Column) bool { b := s.bounds(driver, c); return b != nil && b.Clustered() }
	return aggregate.FromStatistics(agg) && len(agg.Keys) == 0 && (len(driver.Where) == 0 || slices.ContainsFunc(tree.Uses(driver.Where...), clustered)) ||
		slices.ContainsFunc(agg.Keys, func(key tree.Item) bool { return slices.ContainsFunc(tree.Uses(key.Expr), clustered) }) ||
		slices.ContainsFunc(agg.Funcs, func(f tree.Func) bool { return f.Column.Name == bitmapName })
}

// alignedWith finds the scans that each fragment reads only a range of: those joined to the driver
// on a key by which both tables' pieces are laid out.
func (s *splitter) alignedWith(driver *tree.Scan, fragment tree.Rel) tree.Set {
	aligned := tree.Set{}
	for scan, links := range prune.Links(fragment) {
		for _, link := range links {
			own, other := s.bounds(scan, link.Column), s.bounds(driver, link.Other)
			if own != nil && other != nil && own.Clustered() && other.Clustered() {
				aligned.Add(scan.Columns)
			}
		}
	}
	return aligned
}

// replicator prepares what a fragment reads besides its driver. Every fragment must see the same
// rows of it, and none should repeat costly work.
type replicator struct {
	*splitter
	path    *path
	aligned tree.Set
}

func (r *replicator) isLarge(scan *tree.Scan) bool {
	return r.rows(scan) > r.rows(r.path.driver())/smallShare && !r.aligned.HasAny(scan.Columns)
}

// staysInline reports whether each fragment computes its own share of rel.
func (r *replicator) staysInline(rel tree.Rel) bool {
	scans := tree.Find[*tree.Scan](rel)
	if slices.ContainsFunc(scans, r.isLarge) {
		return false
	}
	return !tree.SelfContained(rel) || repeatable(rel) && slices.ContainsFunc(scans, func(scan *tree.Scan) bool { return r.aligned.HasAny(scan.Columns) })
}

func (r *replicator) input(rel tree.Rel) tree.Rel {
	if read, ok := rel.(*tree.Read); ok {
		return r.read(read)
	}
	if !slices.Contains(r.path.nodes, rel) && !isPlain(rel) && !r.staysInline(rel) {
		if tree.SelfContained(rel) {
			return step(r.plan(rel))
		}
		return r.plan(rel)
	}
	inlined := tree.Mapper{Rel: r.input}.Map(mapSubqueries(rel, r.inner))
	if rel == r.path.nodes[0] {
		inlined.(*tree.Scan).Driver = true
		return tree.Where(inlined, r.outsideKeys())
	}
	return inlined
}

func (r *replicator) inner(sub *tree.Subquery) tree.Rel {
	switch {
	case r.staysInline(sub.Rel):
		return r.input(sub.Rel)
	case tree.SelfContained(sub.Rel):
		return r.once(sub)
	}
	return r.subquery(sub)
}

// isPlain reports whether an operator by itself is cheap and repeatable.
func isPlain(r tree.Rel) bool {
	switch r.(type) {
	case *tree.Scan, *tree.Values, *tree.Filter, *tree.Project, *tree.Join, *tree.OuterJoin:
		return !tree.IsVolatile(tree.OwnExprs(r)...)
	}
	return false
}

// outsideKeys sends a small, filtered table of the reduce to the fragments, so that they compute
// only the groups that it will be joined to.
func (r *replicator) outsideKeys() []tree.Expr {
	driver, inside := r.path.driver(), tree.Set{}
	for _, scan := range tree.Find[*tree.Scan](r.path.nodes[len(r.path.nodes)-1]) {
		inside.Add(scan.Columns)
	}
	var tests []tree.Expr
	for _, c := range driver.Columns {
		for _, link := range r.links[c] {
			small, ok := link.Source.(*tree.Scan)
			if ok && !inside[link.Other] && len(small.Where) > 0 && !tree.HasSubquery(small.Where...) && r.rows(small) <= r.rows(driver)/smallShare {
				keys := tree.Clone(tree.Select(small, []*tree.Column{link.Other}))
				tests = append(tests, &tree.Subquery{Kind: tree.In, Rel: keys, Test: c, Of: tree.Boolean})
			}
		}
	}
	return tests
}
