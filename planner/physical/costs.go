package physical

import (
	"slices"

	"splitql-proxy/catalog"
	"splitql-proxy/planner/cost"
	"splitql-proxy/planner/prune"
	"splitql-proxy/planner/split"
	"splitql-proxy/planner/tree"
)

// costs holds the estimates of one stage, from which any division of its pieces can be priced.
type costs struct {
	*Planner
	stage *Stage
	// pieces holds all that pruning has left, and rows counts theirs.
	pieces []prune.Candidate
	rows   float64
	// fragment is the stage over those pieces, and width the bytes of one of its rows.
	fragment tree.Rel
	width    float64
	// scan is the work of a fragment, and scanKnownKeys that of one which does not read its constant keys.
	scan, scanKnownKeys scanWork
}

// scanWork is the work of a fragment apart from holding its groups.
type scanWork struct {
	// fixed is that of the tables that it joins to the driver.
	fixed, perPiece, perRow float64
}

func (w scanWork) of(pieces []prune.Candidate) float64 {
	return w.over(float64(len(pieces)), float64(prune.Rows(pieces)))
}

func (w scanWork) over(pieces, rows float64) float64 {
	if pieces == 0 {
		return 0
	}
	return w.fixed + w.perPiece*pieces + w.perRow*rows
}

func (p *Planner) costsOf(s *Stage) *costs {
	c := &costs{Planner: p, stage: s, pieces: slices.Concat(s.Known, s.Cached, s.Missing), width: p.Width(s.Rel.Outputs())}
	c.rows = float64(prune.Rows(c.pieces))
	variant := split.Variant{Pieces: []*catalog.Piece{}, Where: prune.Commonest(c.pieces).Of(split.Driver(s.Rel).Where)}
	fixed := 0.0
	if len(tree.Find[*tree.Scan](s.Rel))+len(tree.Find[*tree.Read](s.Rel)) > 1 {
		fixed = p.Estimate(split.Fragment(s.Rel, variant)).Work
	}
	variant.Pieces = prune.Pieces(c.pieces)
	c.fragment = split.Fragment(s.Rel, variant)
	c.scan = c.measure(c.fragment, fixed)
	if len(s.ConstantKeys) > 0 {
		variant.Keys = map[int]tree.Expr{}
		for _, key := range s.ConstantKeys {
			variant.Keys[key] = tree.Int(0)
		}
		c.scanKnownKeys = c.measure(split.Fragment(s.Rel, variant), fixed)
	}
	return c
}

func (c *costs) measure(fragment tree.Rel, fixed float64) scanWork {
	w, e := scanWork{fixed: fixed, perPiece: c.ListedFile + c.OpenedFile}, c.Estimate(fragment)
	if kind := c.stage.Kind; kind == split.Partials || kind == split.FirstOfEach {
		e.Work -= c.Holding(e.Rows, c.width)
	}
	w.perRow = max(0, e.Work-w.over(float64(len(c.pieces)), 0)) / max(1, c.rows)
	return w
}

// groups estimates the partial rows of one fragment over so many of the driver's rows.
func (c *costs) groups(rows float64) cost.Count {
	if c.stage.Kind == split.TopK {
		return cost.Count{Count: min(rows, limitOf(c.stage.Rel))}
	}
	if !c.stage.Feedback.IsEmpty() {
		return cost.Count{Count: c.stage.Feedback.Groups(rows)}
	}
	return c.groupsOf(c.fragment, rows)
}

func limitOf(topK tree.Rel) float64 { return float64(topK.(*tree.Sort).Limit.(*tree.Const).Int()) }

// groupsOf counts on no filter, since a query that finds too many groups in its hands cannot go back.
func (c *costs) groupsOf(fragment tree.Rel, rows float64) cost.Count {
	switch r := fragment.(type) {
	case *tree.Aggregate:
		return c.Groups(r, rows)
	case *tree.DistinctOn:
		distinct := c.Distinct(r.On...)
		return cost.Count{Count: cost.Drawn(distinct.Count, rows), Guessed: distinct.Guessed}
	}
	return cost.Count{Count: c.Estimate(fragment).Rows * rows / max(1, c.rows)}
}

// reducing is the work of merging so many partial rows.
func (c *costs) reducing(rows float64) float64 {
	work := c.Holding(rows, c.width)
	if c.stage.Ranked {
		work += c.Sorting(rows)
	}
	return work
}

// isDense reports whether the partials are known to be nearly as many as their rows, and enough to matter.
func (c *costs) isDense() bool {
	groups := c.groups(c.rows)
	return !groups.Guessed && groups.Count*c.DenseShare > c.rows && c.reducing(groups.Count) > c.Statement*c.Threads
}

// price fills in the rows and the time of a plan with tasks.
func (c *costs) price(plan *Plan) *Plan {
	s := c.stage
	var work, scanned float64
	for _, task := range plan.Tasks {
		rows, pieces := float64(prune.Rows(task.Parts)), float64(len(task.Parts))
		scan, groups := c.scan, c.groups(rows).Count
		if task.KnownKeys {
			scan, groups = c.scanKnownKeys, pieces*c.groupsWithKnownKeys(rows/pieces)
		}
		work, scanned = work+scan.of(task.Parts)+c.Holding(groups, c.width), scanned+groups
	}
	if s.Derivations > 0 {
		work += s.SearchTime + float64(s.DerivedValues)*c.DerivedValue
		work += c.scan.over(float64(len(s.Remainders)), float64(prune.Rows(s.Remainders))*c.RangeSelectivity)
		scanned += min(float64(s.DerivedValues), c.groups(float64(prune.Rows(s.Cached))).Count)
	}
	lent := float64(len(s.Known)) + float64(s.CachedRows)
	plan.Rows, plan.Time = lent+scanned, 0
	if !plan.Inline {
		lent += scanned
		plan.Time = float64(len(plan.Tasks)+s.Derivations)*c.Statement + scanned*(c.GatheredRow+c.width*c.CopiedByte)
	}
	if lent > 0 || s.Derivations > 0 {
		plan.Time += c.Loan
	}
	plan.Time += (work+c.reducing(plan.Rows))/c.Threads + c.steps()
	return plan
}

// groupsWithKnownKeys estimates the groups of one piece in which the constant keys have one value.
func (c *costs) groupsWithKnownKeys(rows float64) float64 {
	agg := *c.fragment.(*tree.Aggregate)
	agg.Keys = slices.Clone(agg.Keys)
	for _, key := range c.stage.ConstantKeys {
		agg.Keys[key].Expr = tree.Int(0)
	}
	return min(c.Groups(&agg, rows).Count, c.groups(rows).Count)
}

// steps is the time that it will add to compute apart those inputs that only the stage makes steps of.
func (c *costs) steps() (time float64) {
	if !c.stage.Provisional {
		return 0
	}
	written := tree.Sources(c.stage.Written)
	for _, read := range tree.Find[*tree.Read](c.stage.Rel) {
		if read.Source.Rel != nil && !slices.Contains(written, read.Source) {
			e := c.Estimate(read.Source.Rel)
			time += c.Statement + c.Loan + e.Rows*(c.GatheredRow+e.Width*c.CopiedByte)
		}
	}
	return time
}

// unsplit is the time of the same work inside the query's one statement.
func (c *costs) unsplit() float64 {
	if sort, ok := c.stage.Rel.(*tree.Sort); ok && len(sort.Keys) == 0 && c.stage.Snapshot.FetchBytes == 0 {
		// DuckDB too stops once it has enough rows, unless they must all be fetched first.
		return float64(len(c.pieces))*c.ListedFile + c.scanning(c.piecesForLimit())/c.Threads
	}
	groups := c.groups(c.rows).Count
	if plain, changed := withoutBitmaps(c.fragment); changed {
		groups = max(groups, c.groupsOf(plain, c.rows).Count)
	}
	work := c.scan.of(c.pieces) + c.Holding(groups, c.width)
	if c.stage.Ranked {
		work += c.rows * c.RankedValue
	}
	return work / c.Threads
}

// withoutBitmaps groups by each value in place of its bitmap's word, as DuckDB's own DISTINCT does.
func withoutBitmaps(fragment tree.Rel) (plain tree.Rel, changed bool) {
	plain = tree.Mapper{Expr: func(e tree.Expr) tree.Expr {
		if call, ok := e.(*tree.Call); ok && call.Name == tree.OpBitmapWord {
			changed = true
			return call.Args[0]
		}
		return e
	}}.Map(fragment)
	return plain, changed
}

// scanning is the work of so many pieces of the average size.
func (c *costs) scanning(pieces float64) float64 {
	return c.scan.over(pieces, pieces*c.rowsPerPiece())
}

func (c *costs) rowsPerPiece() float64 { return c.rows / float64(max(1, len(c.pieces))) }
