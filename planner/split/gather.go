package split

import (
	"slices"

	"splitql-proxy/planner/prune"
	"splitql-proxy/planner/rewrite"
	"splitql-proxy/planner/tree"
)

// gather returns the union of a cap over each fragment of its input, with the cap's outputs, or nil
// if it is not to be split. With kind Rows there is no cap, and capped is the input itself.
// Each stage that it makes starts as a copy of the one given.
func (s *splitter) gather(stage Stage, capped tree.Rel) tree.Rel {
	if s.Mode == Off || !tree.SelfContained(capped) {
		return nil
	}
	body, withCap := capped, func(r tree.Rel) tree.Rel { return r }
	if stage.Kind != Rows {
		body = tree.Inputs(capped)[0]
		withCap = func(r tree.Rel) tree.Rel { return replace([]tree.Rel{body, capped}, r) }
	}
	branches := s.branches(body, maxBranches)
	stage.Rules = append(slices.Clip(stage.Rules), string(stage.Kind))
	if len(branches) > 1 {
		if !repeatable(&tree.Values{Rows: [][]tree.Expr{tree.OwnExprs(capped)}}) {
			return nil
		}
		stage.Alone, stage.Rules = false, append(stage.Rules, UnionBranches)
	}
	inputs := make([]tree.Rel, len(branches))
	for i, branch := range branches {
		if p := s.pathTo(branch); p != nil {
			inputs[i] = s.stage(stage, withCap(branch), p)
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
func (s *splitter) stage(stage Stage, fragment tree.Rel, p *path) tree.Rel {
	driver := p.driver()
	if !s.mayDrive(driver, fragment) {
		return nil
	}
	if stage.Kind != Rows {
		p.nodes = append(p.nodes, fragment)
	}
	r := &replicator{splitter: s, path: p, aligned: s.alignedWith(driver, fragment)}
	s.nested++
	stage.Shared = &tree.Shared{Rel: rewrite.Narrow(r.input(fragment)), Step: true}
	s.nested--
	stage.Written, stage.WrittenDriver, stage.Whole, stage.Rules = fragment, driver, p.whole, slices.Clone(stage.Rules)
	if p.whole != nil {
		stage.Rules = append(stage.Rules, WholeGroups)
	}
	if r.tookOutsideKeys {
		stage.Rules = append(stage.Rules, OutsideKeys)
	}
	if s.Mode == Auto && !s.arrives(driver) {
		if reason := s.Choose(&stage); reason != "" {
			return s.refuse(reason)
		}
	}
	s.stages[stage.Shared] = &stage
	return tree.ReadAs(stage.Shared, tree.Each(fragment.Outputs(), tree.Fresh))
}

// mayDrive leaves a small table to the reduce, so that a larger one beneath it is split instead.
func (s *splitter) mayDrive(driver *tree.Scan, fragment tree.Rel) bool {
	if s.copies {
		return true
	}
	rows := s.rows(driver)
	if slices.ContainsFunc(tree.Find[*tree.Scan](fragment), func(other *tree.Scan) bool { return s.rows(other)/s.Params.SmallShare > rows }) {
		return false
	}
	if len(s.Snapshot(driver.Table).Pieces) < 2 && !s.arrives(driver) && rows < s.largest {
		s.refuse(TooSmall)
		return false
	}
	return true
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
	// tookOutsideKeys is set once outsideKeys has found some.
	tookOutsideKeys bool
}

func (r *replicator) isLarge(scan *tree.Scan) bool {
	return r.rows(scan) > r.rows(r.path.driver())/r.Params.SmallShare && !r.aligned.HasAny(scan.Columns)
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
		keys := r.outsideKeys()
		r.tookOutsideKeys = len(keys) > 0
		return tree.Where(inlined, keys)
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
			if ok && !inside[link.Other] && r.suppliesKeys(small) {
				keys := tree.Clone(tree.Select(small, []*tree.Column{link.Other}))
				tests = append(tests, &tree.Subquery{Kind: tree.In, Rel: keys, Test: c, Of: tree.Boolean})
			}
		}
	}
	return tests
}

// suppliesKeys leaves out the system catalog, whose rows would keep a stage from being cached or sent to workers.
func (r *replicator) suppliesKeys(small *tree.Scan) bool {
	filtered := len(small.Where) > 0 && !tree.HasSubquery(small.Where...)
	return filtered && r.Snapshot(small.Table).Memory == nil && r.rows(small) <= r.rows(r.path.driver())/r.Params.SmallShare
}
