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
	p.NoteJoins(rel)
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
		if !rel.Driver && w.Planner.Snapshot(rel.Table).Memory == nil && w.err == nil {
			return w.scan(rel)
		}
	case *tree.Read:
		if source := rel.Source; source.Rel != nil && !source.Step {
			if w.ctes[source] == nil {
				maps.Copy(w.links, prune.Links(source.Rel))
				w.NoteJoins(source.Rel)
				w.alone, w.ctes[source] = false, &tree.Shared{Name: source.Name}
				w.ctes[source].Rel = w.rel(source.Rel)
			}
			return &tree.Read{Source: w.ctes[source], Columns: rel.Columns, Indexes: rel.Indexes}
		}
	}
	return tree.MapChildren(rel, w.rel)
}

func (w *walk) scan(original *tree.Scan) tree.Rel {
	scan := tree.MapChildren(original, w.rel).(*tree.Scan)
	var left []prune.Candidate
	if left, w.err = w.Candidates(original, w.links[original]); w.err == nil {
		left, w.err = w.LookUp(original, w.links[original], left)
	}
	total := len(w.Planner.Snapshot(scan.Table).Pieces)
	w.files.Total, w.files.Pruned = w.files.Total+total, w.files.Pruned+total-len(left)
	w.dropped = w.dropped || slices.ContainsFunc(left, func(c prune.Candidate) bool { return c.Needs != prune.First(len(scan.Where)) })
	return w.Planner.ScanOf(scan, left, w.alone)
}
