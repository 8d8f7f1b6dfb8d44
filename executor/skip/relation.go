package skip

import (
	"maps"
	"slices"

	"splitql-proxy/executor/explain"
	"splitql-proxy/planner/prune"
	"splitql-proxy/planner/rewrite"
	"splitql-proxy/planner/tree"
)

// Prune returns rel with the pieces of every scan but a driver filled in, in its CTEs too.
func (p *Pruner) Prune(rel tree.Rel, files *explain.Files) (tree.Rel, error) {
	w := &walk{Pruner: p, files: files, links: prune.Links(rel), ctes: map[*tree.Shared]*tree.Shared{}, alone: len(tree.Find[*tree.Scan](rel)) == 1}
	pruned := w.rel(rel)
	if w.dropped {
		pruned = rewrite.Narrow(pruned)
	}
	return pruned, w.err
}

// walk is one pass of Prune.
type walk struct {
	*Pruner
	files *explain.Files
	links map[*tree.Scan][]prune.Link
	ctes  map[*tree.Shared]*tree.Shared
	// alone is set if there is just one scan, and dropped once a conjunct has gone.
	alone, dropped bool
	err            error
}

func (w *walk) rel(rel tree.Rel) tree.Rel {
	switch rel := rel.(type) {
	case *tree.Scan:
		if !rel.Driver && w.Snapshots[rel.Table].Memory == nil && w.err == nil {
			return w.scan(rel)
		}
	case *tree.Read:
		if source := rel.Source; source.Rel != nil && !source.Step {
			if w.ctes[source] == nil {
				maps.Copy(w.links, prune.Links(source.Rel))
				w.alone, w.ctes[source] = false, &tree.Shared{Name: source.Name}
				w.ctes[source].Rel = w.rel(source.Rel)
			}
			return &tree.Read{Source: w.ctes[source], Columns: rel.Columns, Indexes: rel.Indexes}
		}
	}
	return tree.MapChildren(rel, w.rel)
}

// minUnfiltered is the fewest pieces for which a second scan that needs no filter pays.
const minUnfiltered = 8

func (w *walk) scan(original *tree.Scan) tree.Rel {
	scan := tree.MapChildren(original, w.rel).(*tree.Scan)
	scan.Pieces = w.Snapshots[scan.Table].Pieces
	w.files.Total += len(scan.Pieces)
	if !w.Explains && (len(scan.Pieces) < 2 || w.seldomPruned(original)) {
		return scan
	}
	var candidates []Candidate
	candidates, _, w.err = w.Candidates(original, w.links[original], nil)
	w.files.Pruned += len(scan.Pieces) - len(candidates)
	over := func(candidates []Candidate) tree.Rel {
		part := *scan
		part.Pieces, part.Where = Pieces(candidates), NeedsOf(candidates).Of(scan.Where)
		w.dropped = w.dropped || len(part.Where) < len(scan.Where)
		return &part
	}
	// Under a join, a union would hide the scan from the filters that DuckDB derives.
	if runs := RunsOfNeeds(candidates); w.alone && len(candidates) >= minUnfiltered && len(runs) > 1 && len(runs) <= 3 && !tree.HasSubquery(scan.Where...) {
		return &tree.SetOp{Op: tree.UnionAll, Columns: scan.Columns, Inputs: tree.Each(runs, over)}
	}
	return over(candidates)
}

// FewPieces is how many local files DuckDB prunes by their footers as fast as we could.
const FewPieces = 32

// seldomPruned reports whether a scan has few files, which all span much the same range of whatever could prune them.
func (w *walk) seldomPruned(scan *tree.Scan) bool {
	snapshot := w.Snapshots[scan.Table]
	linked := tree.Each(w.links[scan], func(link prune.Link) tree.Expr { return link.Column })
	return len(snapshot.Pieces) <= FewPieces && snapshot.Fetch == nil && !w.AnyClustered(scan, slices.Concat(scan.Where, linked)...)
}

// AnyClustered reports whether the expressions use a column of which the scan's pieces hold different ranges.
func (p *Pruner) AnyClustered(scan *tree.Scan, exprs ...tree.Expr) bool {
	return slices.ContainsFunc(tree.Uses(exprs...), func(c *tree.Column) bool { return slices.Contains(scan.Columns, c) && p.Bounds(scan, c).Clustered() })
}
