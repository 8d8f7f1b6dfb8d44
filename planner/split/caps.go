package split

import (
	"slices"

	"splitql-proxy/planner/aggregate"
	"splitql-proxy/planner/tree"
)

// aggregate splits into partials and their merge. It returns nil if it does not.
func (s *splitter) aggregate(agg *tree.Aggregate) tree.Rel {
	// These two evaluate the calls' arguments on rows that the correlation or the join would have dropped.
	if !tree.HasRisk(tree.OwnExprs(agg)...) {
		for _, strategy := range []func(*tree.Aggregate) tree.Rel{s.belowCorrelation, s.belowOuterJoin} {
			if planned := strategy(agg); planned != nil {
				return planned
			}
		}
	}
	phases, gathered := s.partials(Stage{Alone: s.alone[agg]}, agg, agg.In, agg.Keys)
	if gathered == nil {
		return nil
	}
	return phases.finish(gathered, tree.Pass(tree.Defined(agg.Keys)))
}

// maxValueSets is how many sets the bits of grouping() can tell apart.
const maxValueSets = 62

// partials gathers agg's calls over in, grouped by keys.
func (s *splitter) partials(stage Stage, agg *tree.Aggregate, in tree.Rel, keys []tree.Item) (*phases, tree.Rel) {
	p := inPhases(agg, in, keys)
	if len(keys) == 0 && in != agg.In {
		p.rowCount = p.add(tree.Func{Name: aggregate.CountRows})
	}
	if (s.Mode == Auto && p.collects || len(p.valueSets) > maxValueSets) && s.pathTo(in) != nil {
		return nil, s.refuse(NeedsAllRows)
	}
	stage.Kind, stage.Ranked = Partials, p.ranked
	if p.ranked {
		stage.Rules = append(stage.Rules, Ranks)
	}
	if p.bitmaps {
		stage.Rules = append(stage.Rules, Bitmaps)
	}
	return p, s.gather(stage, p.partial)
}

// correlated separates the conjuncts at the top of r that use an outer query from the rest of r,
// and lists the columns of r that they use.
func correlated(r tree.Rel) (inner tree.Rel, conjuncts []tree.Expr, used []*tree.Column) {
	filter, ok := r.(*tree.Filter)
	if !ok {
		return r, nil, nil
	}
	own := tree.SetOf(filter.In.Outputs())
	local, conjuncts := tree.Partition(filter.Where, func(e tree.Expr) bool { return own.HasAll(tree.Uses(e)) })
	used, _ = tree.Partition(tree.Uses(conjuncts...), own.Has)
	return tree.Where(filter.In, local), conjuncts, used
}

func (s *splitter) filterBy(r tree.Rel, conjuncts []tree.Expr) tree.Rel {
	return mapSubqueries(&tree.Filter{In: r, Where: conjuncts}, s.subquery)
}

// belowCorrelation groups a correlated aggregate's input by the columns that the correlation
// looks at, which is a stage that needs no outer row. The subquery then merges the groups that match.
//
//	(SELECT avg(x) FROM t WHERE t.k = o.k)   →   (SELECT merge(p) FROM stage WHERE stage.k = o.k)
func (s *splitter) belowCorrelation(agg *tree.Aggregate) tree.Rel {
	inner, conjuncts, used := correlated(agg.In)
	if len(conjuncts) == 0 || len(agg.Keys) > 0 || tree.IsVolatile(conjuncts...) {
		return nil
	}
	phases, gathered := s.partials(Stage{Rules: []string{BelowCorrelation}}, agg, inner, tree.Pass(used))
	if gathered == nil {
		return nil
	}
	return phases.finish(s.filterBy(gathered, conjuncts), nil)
}

// belowOuterJoin aggregates a large nullable side by its join key before the join. Every call must
// ignore the rows that the join makes up, which sum(coalesce(r.x, 1)) does not. count(*) counts them as one.
func (s *splitter) belowOuterJoin(agg *tree.Aggregate) tree.Rel {
	join, ok := agg.In.(*tree.OuterJoin)
	if !ok || join.Full || tree.IsVolatile(join.On...) || tree.IsVolatile(tree.OwnExprs(agg)...) {
		return nil
	}
	right, left := s.pathTo(join.Right), s.pathTo(join.Left)
	nullable := tree.SetOf(join.Right.Outputs())
	if right == nil || left != nil && s.rows(left.driver()) >= s.rows(right.driver()) || slices.ContainsFunc(agg.Funcs, func(f tree.Func) bool {
		ignoresNulls := (aggregate.Of(f).Merge != "" || aggregate.Of(f).State) && len(f.Args) > 0 && tree.NullWith(f.Args[0], nullable)
		return !ignoresNulls && (!countsRows(f) || f.Filter != nil)
	}) {
		return nil
	}
	above := slices.Concat(join.On, tree.Each(agg.Keys, func(key tree.Item) tree.Expr { return key.Expr }))
	used, _ := tree.Partition(tree.Uses(above...), nullable.Has)
	phases, gathered := s.partials(Stage{Rules: []string{BelowOuterJoin}}, agg, join.Right, tree.Pass(used))
	if gathered == nil {
		return nil
	}
	phases.madeUpRows = true
	if len(used) == 0 {
		// With no key, a fragment gives a partial even for no rows, which must not count as a match.
		gathered = tree.Where(gathered, []tree.Expr{tree.Compare(phases.rowCount, ">", tree.Int(0))})
	}
	joined := mapSubqueries(&tree.OuterJoin{Left: s.plan(join.Left), Right: gathered, On: join.On}, s.subquery)
	return phases.finish(joined, agg.Keys)
}

// subquery plans a subquery. EXISTS, IN, ANY and ALL ignore duplicates, so DISTINCT can cap them.
func (s *splitter) subquery(sub *tree.Subquery) tree.Rel {
	if !tree.SelfContained(sub.Rel) {
		s.nested++
		defer func() { s.nested-- }()
	}
	if sub.Kind != tree.Scalar {
		return s.distinct(sub.Rel)
	}
	return s.plan(sub.Rel)
}

// distinct plans a relation whose duplicates do not matter.
func (s *splitter) distinct(r tree.Rel) tree.Rel {
	return s.remember(attempt{rel: r, distinct: true}, func(r tree.Rel) tree.Rel {
		if planned := s.distinctInput(r, r.Outputs()); planned != nil {
			return planned
		}
		return s.plan(r)
	})
}

// distinctInput gathers the distinct values of the columns of r that matter.
func (s *splitter) distinctInput(r tree.Rel, needed []*tree.Column) tree.Rel {
	if project, ok := r.(*tree.Project); ok && !tree.SelfContained(r) && !tree.IsVolatile(tree.OwnExprs(r)...) {
		below, _ := tree.Partition(tree.Uses(tree.OwnExprs(r)...), tree.SetOf(project.In.Outputs()).Has)
		if in := s.distinctInput(project.In, below); in != nil {
			return mapSubqueries(&tree.Project{In: in, Items: project.Items}, s.subquery)
		}
		return nil
	}
	inner, conjuncts, used := correlated(r)
	extra, _ := tree.Partition(used, func(c *tree.Column) bool { return !slices.Contains(needed, c) })
	keys := slices.Concat(needed, extra)
	var gathered tree.Rel
	if len(keys) == 0 {
		gathered = s.topK(&tree.Sort{In: tree.Select(inner, nil), Limit: tree.Int(1)})
	} else {
		gathered = s.gather(Stage{Kind: Partials, Rules: []string{DistinctInput}}, &tree.Aggregate{In: inner, Keys: tree.Pass(keys)})
	}
	if gathered == nil || tree.IsVolatile(conjuncts...) {
		return nil
	}
	if len(conjuncts) > 0 {
		gathered = s.filterBy(gathered, conjuncts)
	}
	return tree.Select(gathered, needed)
}

// topK lets each fragment keep only its first rows, among which are the first of all.
func (s *splitter) topK(sort *tree.Sort) tree.Rel {
	limit, limited := sort.Limit.(*tree.Const)
	offset, skips := sort.Offset.(*tree.Const)
	if !limited || sort.Offset != nil && !skips {
		return nil
	}
	k := limit.Int()
	if skips {
		k += offset.Int()
	}
	if s.Mode == Auto && k > s.Params.MaxTopK {
		return nil
	}
	in, keys := keysAsColumns(sort.In, sort.Keys)
	gathered := s.gather(Stage{Kind: TopK, Alone: s.alone[sort]}, &tree.Sort{In: in, Keys: keys, Limit: tree.Int(k), WithTies: sort.WithTies})
	if gathered == nil {
		return nil
	}
	return tree.Select(&tree.Sort{In: gathered, Keys: keys, Limit: sort.Limit, Offset: sort.Offset, WithTies: sort.WithTies}, sort.Outputs())
}

// keysAsColumns computes sort keys once, in the fragment.
func keysAsColumns(in tree.Rel, keys []tree.SortKey) (tree.Rel, []tree.SortKey) {
	var computed []tree.Item
	keys = tree.Each(keys, func(key tree.SortKey) tree.SortKey {
		if _, plain := key.Expr.(*tree.Column); !plain {
			computed = append(computed, tree.Define("", key.Expr))
			key.Expr = computed[len(computed)-1].Column
		}
		return key
	})
	return tree.Extend(in, computed), keys
}

func (s *splitter) distinctOn(r *tree.DistinctOn) tree.Rel {
	if tree.IsVolatile(tree.OwnExprs(r)...) {
		return nil
	}
	gathered := s.gather(Stage{Kind: FirstOfEach, Alone: s.alone[r]}, r)
	if gathered == nil {
		return nil
	}
	return &tree.DistinctOn{In: gathered, On: r.On, Keys: r.Keys}
}

// uncapped gathers r's rows as they are. That is asked for under always and by rows that arrive, and worth it
// only where the fragments do some work or are the answer.
func (s *splitter) uncapped(r tree.Rel) tree.Rel {
	works := func(r tree.Rel) bool {
		switch r := r.(type) {
		case *tree.Scan:
			return len(r.Where) > 0
		case *tree.Project, *tree.SetOp:
			return false
		}
		return true
	}
	if s.Mode != Always && !s.remote || s.nested > 0 {
		return nil
	}
	p := s.pathTo(r)
	if p == nil || s.Mode != Always && !s.arrives(p.driver()) {
		return nil
	}
	if streams := r == s.root && s.arrives(p.driver()); !streams && !s.copies && !slices.ContainsFunc(p.nodes, works) {
		return nil
	}
	return s.gather(Stage{Kind: Rows}, r)
}
