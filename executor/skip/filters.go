package skip

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"splitql-proxy/catalog"
	"splitql-proxy/executor/cache"
	"splitql-proxy/executor/cache/index"
	"splitql-proxy/executor/explain"
	"splitql-proxy/internal/vector"
	"splitql-proxy/planner/physical"
	"splitql-proxy/planner/prune"
	"splitql-proxy/planner/reuse"
	"splitql-proxy/planner/tree"
)

// condition is what makes a scan look values up: a conjunct, at a place among the scan's, or else the two ends of a link.
type condition struct {
	conjunct tree.Expr
	place    int
	ends     [2]*tree.Column
}

func (c condition) same(other condition) bool {
	if c.conjunct == nil || other.conjunct == nil {
		return c.ends == other.ends
	}
	return tree.Equal(c.conjunct, other.conjunct)
}

// finding is what filters say of a condition.
type finding struct {
	condition
	table *catalog.Table
	// rows holds those that may meet it, for the pieces of the snapshot that filters were asked about.
	rows map[*catalog.Piece]catalog.RowRanges
	// by names the kind of filter.
	by string
}

// narrow drops the candidates that pass none of a condition's lookups.
func (p *Pruner) narrow(scan *tree.Scan, c condition, lookups []lookup, candidates []prune.Candidate) ([]prune.Candidate, error) {
	found, err := p.find(scan.Table, c, lookups, candidates)
	if found == nil {
		return candidates, err
	}
	pieces := p.Planner.Snapshot(scan.Table).Pieces
	left, dropped := tree.Partition(candidates, func(c prune.Candidate) bool {
		return slices.ContainsFunc(found.rows[pieces[c.Index]], func(r catalog.RowRange) bool { return c.Piece.Overlaps(r.First, r.Len()) })
	})
	if result, pruned := p.outcomes[scan]; pruned {
		gone := map[*catalog.Piece]bool{}
		for _, c := range dropped {
			gone[c.Piece] = true
		}
		result.pieces = slices.DeleteFunc(result.pieces, func(piece *catalog.Piece) bool { return gone[piece] })
		result.lookedUp = append(result.lookedUp, explain.Effect{Conjunct: c.place, JoinKey: c.ends[0], Pruned: len(dropped), By: found.by})
		p.outcomes[scan] = result
	}
	return left, nil
}

// find returns nil if no filter can tell.
func (p *Pruner) find(table *catalog.Table, c condition, lookups []lookup, candidates []prune.Candidate) (*finding, error) {
	snapshot := p.Planner.Snapshot(table)
	pieces := slices.Compact(tree.Each(candidates, func(c prune.Candidate) *catalog.Piece { return snapshot.Pieces[c.Index] }))
	for _, known := range p.findings {
		if known.table == table && known.same(c) && !slices.ContainsFunc(pieces, func(piece *catalog.Piece) bool { _, asked := known.rows[piece]; return !asked }) {
			return known, nil
		}
	}
	found := &finding{condition: c, table: table}
	var each []map[*catalog.Piece]catalog.RowRanges
	for _, l := range lookups {
		rows, by, err := p.search(snapshot, l, candidates, pieces)
		if err != nil {
			return nil, err
		}
		each, found.by = append(each, rows), cmp.Or(found.by, by)
	}
	if slices.ContainsFunc(each, func(rows map[*catalog.Piece]catalog.RowRanges) bool { return len(rows) == 0 }) {
		return nil, nil
	}
	found.rows = each[0]
	for _, piece := range pieces {
		for i, rows := range each {
			if own, asked := rows[piece]; !asked {
				found.rows[piece] = catalog.RowRanges{piece.Range()}
			} else if i > 0 {
				found.rows[piece] = found.rows[piece].Union(own)
			}
		}
	}
	p.findings = append(p.findings, found)
	return found, nil
}

// search returns the rows that may have a lookup's values, for those of the candidates' pieces that have filters.
func (p *Pruner) search(snapshot *catalog.Snapshot, l lookup, candidates []prune.Candidate, pieces []*catalog.Piece) (rows map[*catalog.Piece]catalog.RowRanges, by string, err error) {
	zoneRows := index.ZoneRows(snapshot, pieces[len(pieces)/2])
	advice := p.Planner.AdviseIndex(snapshot, l.column, candidates, zoneRows, 1)
	if advice != (physical.Advice{}) {
		advice = p.Planner.AdviseIndex(snapshot, l.column, candidates, zoneRows, l.keys())
	}
	promising, indexed := advice != physical.Advice{}, false
	var use *cache.Lookup
	if p.Indexes != nil && (promising || l.free) {
		use = &cache.Lookup{Index: p.Indexes.Of(snapshot, l.column), Pieces: pieces, Lacked: true, Advice: advice}
		use.Narrow = promising && p.Planner.MostlyDiffers(snapshot, l.column, zoneRows)
		if indexed = use.Exists(); indexed || promising {
			p.note(use)
		}
	}
	blooms := promising && snapshot.MayHold != nil
	if !indexed && !blooms {
		return nil, "", nil
	}
	values, err := l.values(p.Planner.MostKeys(zoneRows))
	if values == nil {
		return nil, "", err
	}
	rows = map[*catalog.Piece]catalog.RowRanges{}
	if indexed {
		rows, use.Lacked = use.Search(pieces, index.Hashes(values))
		p.appraise(use, rows)
	}
	if by = "an index"; len(rows) == 0 {
		by = "Bloom filters"
	}
	if blooms {
		others, _ := tree.Partition(pieces, func(piece *catalog.Piece) bool { _, asked := rows[piece]; return !asked })
		err = p.askBlooms(snapshot, l.column, values, others, rows)
	}
	return rows, by, err
}

// note keeps one lookup of each index: that of most pieces.
func (p *Pruner) note(use *cache.Lookup) {
	if p.lookups == nil {
		p.lookups = map[reuse.Hash]*cache.Lookup{}
	}
	if known := p.lookups[use.Key]; known == nil || len(known.Pieces) <= len(use.Pieces) {
		p.lookups[use.Key] = use
	}
}

// Lookups lists the indexes that the query has used, or would have gained from.
func (p *Pruner) Lookups() []*cache.Lookup { return slices.Collect(maps.Values(p.lookups)) }

// appraise notes what an index has done, given the rows that it has left.
func (p *Pruner) appraise(use *cache.Lookup, kept map[*catalog.Piece]catalog.RowRanges) {
	var skippedPieces, rows, left int64
	for piece, ranges := range kept {
		rows, left = rows+piece.Rows, left+ranges.Len()
		if len(ranges) == 0 {
			skippedPieces++
		}
	}
	if use.Searched = len(kept) > 0; use.Searched {
		use.Narrow = left <= rows/p.Planner.SmallShare
	}
	use.Saved = time.Duration(p.Planner.Reading(use.Snapshot, use.Column, float64(skippedPieces), float64(rows-left)) / p.Planner.Threads)
}

// sampledBlooms is how many pieces tell whether the Bloom filters of the others are worth a round of requests.
const sampledBlooms = 8

// askBlooms adds to rows what the files' own Bloom filters say. That serves pieces that must be fetched: DuckDB consults those of others by itself.
func (p *Pruner) askBlooms(snapshot *catalog.Snapshot, column int, values *vector.Vector, pieces []*catalog.Piece, rows map[*catalog.Piece]catalog.RowRanges) error {
	cut := max(0, len(pieces)-sampledBlooms)
	for _, some := range [][]*catalog.Piece{pieces[cut:], pieces[:cut]} {
		kept, err := snapshot.MayHold(p.Context, some, column, values)
		if err != nil {
			return context.Cause(p.Context) // Reading the file reports any other error.
		}
		var left int64
		for i, piece := range some {
			if left += kept[i].Len(); kept[i].Len() < piece.Rows {
				rows[piece] = kept[i]
			}
		}
		if !p.Planner.SkipsEnough(1 - float64(left)/float64(catalog.RowsOf(some))) {
			break
		}
	}
	return nil
}

// rowsToRead returns those rows of one of a scan's pieces that the filters which have been asked leave.
func (p *Pruner) rowsToRead(scan *tree.Scan, links []prune.Link, piece *catalog.Piece) catalog.RowRanges {
	return rowsLeft(p.findingsOf(scan, links), p.Planner.Snapshot(scan.Table), piece)
}

func (p *Pruner) findingsOf(scan *tree.Scan, links []prune.Link) []*finding {
	own, _ := tree.Partition(p.findings, func(f *finding) bool {
		return f.table == scan.Table && (slices.ContainsFunc(scan.Where, func(e tree.Expr) bool { return f.same(condition{conjunct: e}) }) ||
			slices.ContainsFunc(links, func(link prune.Link) bool { return f.ends == [2]*tree.Column{link.Column, link.Other} }))
	})
	return own
}

func rowsLeft(findings []*finding, snapshot *catalog.Snapshot, piece *catalog.Piece) catalog.RowRanges {
	left, whole := catalog.RowRanges{piece.Range()}, snapshot.Pieces[snapshot.Index(piece)]
	for _, f := range findings {
		if rows, asked := f.rows[whole]; asked {
			left = left.Intersect(rows)
		}
	}
	return left
}

// UsedFilters reports whether LookUp has asked any.
func (p *Pruner) UsedFilters() bool { return len(p.findings) > 0 }

// FilteredParts narrows the result of Parts to the zones that LookUp has left. links is called only if there are any.
func (p *Pruner) FilteredParts(scan *tree.Scan, links func() []prune.Link, parts map[*catalog.Piece][]*catalog.Piece) map[*catalog.Piece][]*catalog.Piece {
	if !p.UsedFilters() {
		return parts
	}
	findings, snapshot := p.findingsOf(scan, links()), p.Planner.Snapshot(scan.Table)
	narrowed := map[*catalog.Piece][]*catalog.Piece{}
	for _, piece := range scan.Pieces {
		left := rowsLeft(findings, snapshot, piece)
		if own, isCut := parts[piece]; isCut {
			left = left.Intersect(tree.Each(own, (*catalog.Piece).Range))
		}
		if left.Len() < piece.Rows {
			narrowed[piece] = tree.Each(left, piece.Within)
		}
	}
	return p.worthwhile(narrowed)
}

// withLookups adds what filters have done to the effects of statistics.
func withLookups(effects, lookedUp []explain.Effect) []explain.Effect {
	for _, effect := range lookedUp {
		i := slices.IndexFunc(effects, func(e explain.Effect) bool { return e.JoinKey == effect.JoinKey && e.Conjunct == effect.Conjunct })
		switch {
		case i < 0:
			effects = append(effects, effect)
		case effect.Pruned > 0:
			effects[i].Pruned, effects[i].By = effects[i].Pruned+effect.Pruned, effect.By
		}
	}
	return effects
}
