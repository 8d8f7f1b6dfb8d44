package skip

import (
	"cmp"
	"maps"
	"slices"

	"splitql-proxy/catalog"
	"splitql-proxy/planner/prune"
	"splitql-proxy/planner/tree"
)

// Parts finds the pieces of which a scan needs only some row groups, and returns those as Partial
// copies. In a local file, DuckDB skips row groups by itself unless it takes looking through a call.
// If enough is not 0, any so many of a piece's rows will do. Whatever fails, whole pieces are right.
func (p *Pruner) Parts(scan *tree.Scan, enough int64) map[*catalog.Piece][]*catalog.Piece {
	snapshot := p.Planner.Snapshot(scan.Table)
	if snapshot.RowGroups == nil || p.Planner.Portable || len(scan.Where) == 0 && enough == 0 {
		return nil
	}
	least := 2 * p.Planner.MinSavedBytes
	if snapshot.FetchBytes == 0 {
		least = p.Planner.MinLocalBytes
	}
	large := slices.DeleteFunc(slices.Clone(scan.Pieces), func(piece *catalog.Piece) bool { return piece.Bytes < least || len(piece.RowGroups) == 1 })
	if len(large) == 0 || snapshot.FetchBytes == 0 && !p.looksThroughCalls(scan) {
		return nil
	}
	groups, err := snapshot.RowGroups(p.Context, large)
	if err != nil || len(groups.Pieces) == 0 {
		return nil
	}
	kept, ok := p.matching(scan, groups)
	if !ok {
		return nil
	}
	parts, next := map[*catalog.Piece][]*catalog.Piece{}, 0
	for _, piece := range large {
		for ; next < len(groups.Pieces) && groups.Pieces[next].ID == piece.ID && piece.Overlaps(groups.Pieces[next].FirstRow, 1); next++ {
			isFull := enough > 0 && len(scan.Where) == 0 && !piece.Inexact && catalog.RowsOf(parts[piece]) >= enough
			own := parts[piece]
			if kept[next] && !isFull {
				own = extend(own, piece, groups.Pieces[next])
			}
			parts[piece] = own
		}
	}
	return p.worthwhile(parts)
}

func (p *Pruner) looksThroughCalls(scan *tree.Scan) bool {
	return slices.ContainsFunc(scan.Where, func(conjunct tree.Expr) bool {
		facts := prune.New(scan, p.Planner.Snapshot(scan.Table), p.Session)
		some, _ := facts.Conjunct(conjunct)
		return some != nil && facts.LooksThroughCalls()
	})
}

// matching tells which row groups may have a row that passes the scan's conjuncts.
func (p *Pruner) matching(scan *tree.Scan, groups *catalog.Snapshot) (kept []bool, ok bool) {
	facts := prune.New(scan, groups, p.Session)
	var tests []tree.Expr
	for _, conjunct := range scan.Where {
		if some, _ := facts.Conjunct(conjunct); some != nil && !p.awaitsStep(some) {
			tests = append(tests, some)
		}
	}
	all := make([]prune.Candidate, len(groups.Pieces))
	for i, group := range groups.Pieces {
		all[i] = prune.Candidate{Piece: group, Index: i}
	}
	passed, _, err := p.Ask(facts, all, tests, nil, true)
	kept = make([]bool, len(all))
	for _, c := range passed {
		kept[c.Index] = true
	}
	return kept, err == nil
}

// extend adds a row group to a piece's parts.
func extend(parts []*catalog.Piece, piece, group *catalog.Piece) []*catalog.Piece {
	if last := len(parts) - 1; last >= 0 && parts[last].FirstRow+parts[last].Rows == group.FirstRow {
		return append(parts[:last], piece.Part(parts[last].FirstRow, parts[last].Rows+group.Rows))
	}
	return append(parts, group)
}

// worthwhile keeps the pieces that save most. One with too many parts gets a single one that spans them.
func (p *Pruner) worthwhile(parts map[*catalog.Piece][]*catalog.Piece) map[*catalog.Piece][]*catalog.Piece {
	saved := func(piece *catalog.Piece) int64 {
		return int64(float64(piece.Bytes) * (1 - float64(catalog.RowsOf(parts[piece]))/float64(piece.Rows)))
	}
	pieces := slices.SortedFunc(maps.Keys(parts), func(a, b *catalog.Piece) int { return cmp.Or(cmp.Compare(saved(b), saved(a)), cmp.Compare(a.ID, b.ID)) })
	left := int(p.Planner.MaxParts)
	for _, piece := range pieces {
		if own := parts[piece]; len(own) > max(1, left) {
			last := own[len(own)-1]
			parts[piece] = []*catalog.Piece{piece.Part(own[0].FirstRow, last.FirstRow+last.Rows-own[0].FirstRow)}
		}
		if len(parts[piece]) > left || saved(piece) < p.Planner.MinSavedBytes {
			delete(parts, piece)
		}
		left -= len(parts[piece])
	}
	return parts
}
