package physical

import (
	"slices"

	"splitql-proxy/planner/prune"
	"splitql-proxy/planner/split"
	"splitql-proxy/planner/tree"
)

// WorthPruning reports whether a scan's conjuncts are worth a statement of their own over its statistics. DuckDB
// skips a few local files by their footers as fast, so it is only if those hold different ranges of what is tested.
func (p *Planner) WorthPruning(scan *tree.Scan) bool {
	snapshot := p.Snapshot(scan.Table)
	return p.Mode == split.Always || p.Portable || snapshot.Fetch != nil || int64(len(snapshot.Pieces)) > p.FewPieces ||
		prune.AnyClustered(scan, snapshot, scan.Where...)
}

// WorthAsking reports whether a statement over the statistics of some pieces costs little beside reading one more of their columns.
func (p *Planner) WorthAsking(pieces []prune.Candidate) bool {
	return p.Mode == split.Always || float64(prune.Rows(pieces))*(p.Value+p.Moderate)/p.Threads > 2*p.Statement
}

// WorthLinking reports whether a scan is worth pruning by the keys that it is joined to, of which there are up to so many.
func (p *Planner) WorthLinking(scan *tree.Scan, link prune.Link, keys int64) bool {
	snapshot := p.Snapshot(scan.Table)
	if other, ok := link.Source.(*tree.Scan); ok && (len(other.Where) == 0 || tree.HasSubquery(other.Where...) || keys > snapshot.Rows/p.LinkedShare) {
		return false
	}
	return !p.Portable && keys <= p.MaxLinkedRows && int64(len(snapshot.Pieces)) >= p.MinLinkedPieces && prune.AnyClustered(scan, snapshot, link.Column)
}

// ScanOf returns a scan over the pieces that pruning has left, without the conjuncts that they all satisfy. If it is its
// statement's only scan, the inside of a window gets one of its own. Under a join, that union would hide it from the filters that DuckDB derives.
func (p *Planner) ScanOf(scan *tree.Scan, left []prune.Candidate, alone bool) tree.Rel {
	over := func(candidates []prune.Candidate) tree.Rel {
		part := *scan
		part.Pieces, part.Where = prune.Pieces(candidates), prune.NeedsOf(candidates).Of(scan.Where)
		return &part
	}
	const insideAndEdges = 3
	runs := prune.RunsOfNeeds(left)
	if alone && int64(len(left)) >= p.MinUnfiltered && len(runs) > 1 && len(runs) <= insideAndEdges && !tree.HasSubquery(scan.Where...) {
		return &tree.SetOp{Op: tree.UnionAll, Columns: scan.Columns, Inputs: tree.Each(runs, over)}
	}
	return over(left)
}

// CachedRows estimates the partial rows of a stage's Cached pieces, for when the cache cannot be asked yet.
func (p *Planner) CachedRows(s *Stage) int64 {
	return int64(p.costsOf(s).groups(float64(prune.Rows(s.Cached))).Count)
}

// The strategies that a plan can use.
const (
	FromStatistics = "answer from statistics"
	FromCache      = "answer from the cache"
	Derived        = "derive from another summary"
	KnownKeys      = "take keys from statistics"
	BestFirst      = "read best first"
	Inline         = "inline fragments"
	ByRanges       = "cut by ranges"
)

// Rules lists the strategies that the plan of a stage uses.
func (plan *Plan) Rules(s *Stage) (rules []string) {
	for _, strategy := range []struct {
		name string
		used bool
	}{
		{FromStatistics, len(s.Known) > 0}, {FromCache, len(s.Cached) > 0}, {Derived, s.Derivations > 0},
		{KnownKeys, slices.ContainsFunc(plan.Tasks, func(t Task) bool { return t.KnownKeys })},
		{BestFirst, plan.Waves != nil}, {Inline, plan.Inline}, {ByRanges, plan.Ranges > 0},
	} {
		if strategy.used {
			rules = append(rules, strategy.name)
		}
	}
	return rules
}
