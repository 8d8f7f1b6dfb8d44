// Package split finds the parts of a query that can run piece by piece. Whether that pays is for package physical.
//
// There is one rule. Pick an occurrence of a large table, the driver. Climb from it through
// everything that distributes over a union of its pieces, and cap that with a partial aggregate,
// DISTINCT or top-k. The result is a Stage, and what is left above it is the reduce.
package split

import (
	"slices"
	"strings"

	"splitql-proxy/catalog"
	"splitql-proxy/planner/cost"
	"splitql-proxy/planner/prune"
	"splitql-proxy/planner/tree"
)

// Values of splitql.split.
const (
	Auto   = "auto"
	Always = "always"
	Off    = "off"
)

// Options steer the choice of stages. They never change the answer.
type Options struct {
	Mode     string
	Params   *cost.Params
	Snapshot func(*catalog.Table) *catalog.Snapshot
	// Choose is asked about each stage that is legal under Auto, and returns why the query had better do
	// without it, or nothing. What is left of a refused stage is searched for others.
	Choose func(*Stage) Reason
	// OneStatement, with Mode off, computes no subquery ahead of the rows that need it.
	OneStatement bool
	// CopiesFetched, with Mode off, gathers the rows of tables whose files are fetched.
	CopiesFetched bool
	// Steps lists the CTEs that must be steps.
	Steps []*tree.Shared
}

// Reason says why a query is not split. The values are stable.
type Reason string

// The reasons that need no costs.
const (
	TurnedOff       Reason = "splitql.split is off"
	NoFiles         Reason = "the query reads no files"
	NothingToGain   Reason = "fragments would only copy rows, which one scan does faster"
	TooSmall        Reason = "the table is too small to gain from fragments"
	NeedsAllRows    Reason = "an aggregate needs every row"
	OnlyInRecursion Reason = "its tables are read only by a recursive or correlated subquery"
)

// Plan is a query as steps, each of which may read those before it, and a last statement.
type Plan struct {
	Root  tree.Rel
	Steps []*tree.Shared
	// Stages holds the steps that run as fragments.
	Stages map[*tree.Shared]*Stage
	// Planned gives what each CTE has become.
	Planned map[*tree.Shared]*tree.Shared
	// Reason is set if there is no stage.
	Reason Reason
}

type splitter struct {
	Options
	stages map[*tree.Shared]*Stage
	shared map[*tree.Shared]*tree.Shared
	links  map[*tree.Column][]prune.Link
	// largest is the row count of the query's largest table.
	largest int64
	root    tree.Rel
	// remote is set if the rows of some scan arrive.
	remote bool
	// copies allows stages that neither cap nor filter their rows.
	copies bool
	// nested counts the fragments and correlated subqueries around the part being planned.
	nested int
	// alone holds the operators that one statement would be sure to compute.
	alone map[tree.Rel]bool
	// planned holds what each relation has become. Trying a stage plans its other inputs, and a refusal would plan them again.
	planned map[attempt]tree.Rel
	reason  Reason
}

// attempt is a relation with all else that its plan depends on.
type attempt struct {
	rel              tree.Rel
	nested, distinct bool
}

// Split plans a normalised query whose parameters have been replaced by their values.
func Split(root tree.Rel, options Options) *Plan {
	s := &splitter{Options: options, stages: map[*tree.Shared]*Stage{}, links: map[*tree.Column][]prune.Link{}, reason: NoFiles, root: root}
	for _, r := range append(tree.Each(tree.Sources(root), func(source *tree.Shared) tree.Rel { return source.Rel }), root) {
		for _, scan := range tree.Find[*tree.Scan](r) {
			if s.Snapshot(scan.Table).Memory == nil {
				s.largest, s.reason = max(s.largest, s.rows(scan)), NothingToGain
			}
			s.remote = s.remote || s.arrives(scan)
		}
		for _, links := range prune.Links(r) {
			for _, link := range links {
				s.links[link.Column] = append(s.links[link.Column], link)
			}
		}
	}
	s.alone = aloneIn(root)
	plan := s.planRoot(root)
	if len(plan.Stages) == 0 && s.Mode == Always && s.reason != NoFiles {
		s.copies, s.reason = true, OnlyInRecursion
		plan = s.planRoot(root)
	}
	if s.Mode == Off {
		s.reason = TurnedOff
	}
	if len(plan.Stages) == 0 {
		plan.Reason = s.reason
	}
	return plan
}

func (s *splitter) planRoot(root tree.Rel) *Plan {
	s.shared, s.planned = map[*tree.Shared]*tree.Shared{}, map[attempt]tree.Rel{}
	plan := &Plan{Root: s.plan(root), Stages: map[*tree.Shared]*Stage{}, Planned: s.shared}
	sources := tree.Sources(plan.Root)
	for _, source := range slices.Backward(sources) {
		// What a step reads must exist before it runs, and be the same for all of its fragments.
		for _, read := range tree.Find[*tree.Read](source.Rel) {
			if source.Step && read.Source.Rel != nil {
				read.Source.Step = true
			}
		}
		if stage := s.stages[source]; stage != nil {
			plan.Stages[source] = stage
		}
	}
	plan.Steps = slices.DeleteFunc(sources, func(source *tree.Shared) bool { return !source.Step })
	return plan
}

// plan returns r with stages wherever the rule applies, trying from the top.
func (s *splitter) plan(r tree.Rel) tree.Rel {
	return s.remember(attempt{rel: r}, s.planOperator)
}

func (s *splitter) remember(a attempt, plan func(tree.Rel) tree.Rel) tree.Rel {
	a.nested = s.nested > 0
	if s.planned[a] == nil {
		s.planned[a] = plan(a.rel)
	}
	return s.planned[a]
}

func (s *splitter) planOperator(r tree.Rel) tree.Rel {
	var planned tree.Rel
	switch r := r.(type) {
	case *tree.Read:
		return s.read(r)
	case *tree.Scan:
		if s.CopiesFetched && s.Snapshot(r.Table).FetchBytes > 0 {
			return s.copied(r)
		}
		planned = s.uncapped(r)
	case *tree.Aggregate:
		// Groups that finish inside their fragments need no merge.
		if planned = s.uncapped(r); planned == nil {
			planned = s.aggregate(r)
		}
	case *tree.Sort:
		planned = s.topK(r)
	case *tree.DistinctOn:
		planned = s.distinctOn(r)
	case *tree.SetOp:
		if !strings.HasSuffix(r.Op, " ALL") {
			return tree.Mapper{Rel: s.distinct}.Map(r)
		}
		planned = s.uncapped(r)
	default:
		planned = s.uncapped(r)
	}
	if planned != nil {
		return planned
	}
	if scan, ok := r.(*tree.Scan); ok && s.prunedBySubquery(scan) {
		return mapSubqueries(r, s.once)
	}
	return tree.Mapper{Rel: s.plan}.Map(mapSubqueries(r, s.subquery))
}

// prunedBySubquery reports whether the value of a subquery could prune a scan, if it were a step.
func (s *splitter) prunedBySubquery(scan *tree.Scan) bool {
	conjuncts, _ := tree.Partition(scan.Where, func(e tree.Expr) bool { return tree.HasSubquery(e) })
	snapshot := s.Snapshot(scan.Table)
	if s.OneStatement || len(conjuncts) == 0 {
		return false
	}
	if snapshot.Rows >= s.Params.MinSoughtRows && slices.ContainsFunc(conjuncts, seeksValue) {
		return true
	}
	return len(snapshot.Pieces) > 1 &&
		(int64(len(snapshot.Pieces)) > s.Params.FewPieces || snapshot.Fetch != nil || prune.AnyClustered(scan, snapshot, conjuncts...))
}

// seeksValue reports whether a conjunct has the form column = (SELECT …), which an index can serve.
func seeksValue(conjunct tree.Expr) bool {
	call, ok := conjunct.(*tree.Call)
	return ok && call.IsNative("=") && len(tree.Uses(call)) == 1 && slices.ContainsFunc(call.Args, func(e tree.Expr) bool { return tree.SameValue(e) != nil })
}

func mapSubqueries(r tree.Rel, f func(*tree.Subquery) tree.Rel) tree.Rel {
	return tree.Mapper{Expr: func(e tree.Expr) tree.Expr { return tree.MapSubqueries(e, f) }}.Map(r)
}

// read plans a CTE the first time that it is read.
func (s *splitter) read(r *tree.Read) tree.Rel {
	if r.Source.Rel == nil || r.Source.Step {
		return r
	}
	if s.shared[r.Source] == nil {
		s.shared[r.Source] = &tree.Shared{Name: r.Source.Name, Rel: s.plan(r.Source.Rel), Step: r.Source.Apart || slices.Contains(s.Steps, r.Source)}
	}
	return &tree.Read{Source: s.shared[r.Source], Columns: r.Columns, Indexes: r.Indexes}
}

// step has a planned relation computed once, by a statement of its own.
func step(planned tree.Rel) tree.Rel {
	if read, ok := planned.(*tree.Read); ok && read.Source.Step {
		return read
	}
	return tree.ReadAs(&tree.Shared{Rel: planned, Step: true}, planned.Outputs())
}

// once plans an uncorrelated subquery as a step.
func (s *splitter) once(sub *tree.Subquery) tree.Rel {
	planned := s.subquery(sub)
	if enough, ok := map[tree.SubqueryKind]int64{tree.Exists: 1, tree.Scalar: 2}[sub.Kind]; ok {
		planned = &tree.Sort{In: planned, Limit: tree.Int(enough)}
	}
	return step(planned)
}

func (s *splitter) rows(scan *tree.Scan) int64 { return s.Snapshot(scan.Table).Rows }

// arrives reports whether a scan's rows come from another database. A stage takes them as they come, so they are never all in memory.
func (s *splitter) arrives(scan *tree.Scan) bool { return s.Snapshot(scan.Table).Remote != nil }

// bounds returns the statistics of one of a scan's columns, or nil if c is not one.
func (s *splitter) bounds(scan *tree.Scan, c *tree.Column) *catalog.Bounds {
	snapshot := s.Snapshot(scan.Table)
	if i := slices.Index(scan.Columns, c); i >= 0 && snapshot.Memory == nil && snapshot.Remote == nil {
		return snapshot.Bounds(scan.Indexes[i])
	}
	return nil
}

// refuse records why a stage was not made, and returns nil.
func (s *splitter) refuse(reason Reason) tree.Rel {
	s.reason = reason
	return nil
}
