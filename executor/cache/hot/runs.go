package hot

import (
	"slices"

	"splitql-proxy/catalog"
	"splitql-proxy/executor/scan"
	"splitql-proxy/planner/tree"
)

// span is some rows of one of a request's pieces, all hot or all cold.
type span struct {
	// piece is its place in the request, and slot that in the decoded table or else cold.
	piece, slot int
	rows        catalog.RowRange
	// whole is set if they are all the rows of their slot.
	whole bool
}

const cold = -1

// run is neighbouring spans that one scan reads: cold ones, whole ones in successive slots, or one other.
type run []span

func (r run) isHot() bool { return r[0].slot != cold }

func (r run) rows() (rows int64) {
	for _, s := range r {
		rows += s.rows.Len()
	}
	return rows
}

// maxRuns bounds the scans that one relation is a union of.
const maxRuns = 5

func (d *decoded) runs(request scan.Request) []run {
	runs := runsOf(d.spans(request))
	if len(runs) > maxRuns && len(request.Parts) > 0 && request.Snapshot.FetchBytes > 0 {
		// Reading more rows than needed from memory beats fetching just those.
		request.Parts = nil
		if whole := runsOf(d.spans(request)); len(whole) <= maxRuns && !slices.ContainsFunc(whole, func(r run) bool { return !r.isHot() }) {
			return whole
		}
	}
	// Each scan takes time to plan, so the shortest hot runs are read from their files after all.
	for len(runs) > maxRuns {
		hot, _ := tree.Partition(runs, run.isHot)
		limit := 2 * slices.Min(tree.Each(hot, run.rows))
		for _, r := range hot {
			if r.rows() < limit {
				r.cool()
			}
		}
		runs = runsOf(slices.Concat(runs...))
	}
	return runs
}

func (r run) cool() {
	for i := range r {
		r[i].slot = cold
	}
}

// spans cuts what a request reads where the loaded rows of a piece end.
func (d *decoded) spans(request scan.Request) []span {
	spans := make([]span, 0, len(request.Pieces))
	add := func(piece int, h held, rows catalog.RowRange) {
		hot := rows.Clip(h.rows)
		if hot.Len() == 0 {
			spans = append(spans, span{piece: piece, slot: cold, rows: rows})
			return
		}
		spans = append(spans, span{piece: piece, slot: h.slot, rows: hot, whole: hot == h.whole})
		if hot.End < rows.End {
			spans = append(spans, span{piece: piece, slot: cold, rows: catalog.RowRange{First: hot.End, End: rows.End}})
		}
	}
	for i, piece := range request.Pieces {
		parts, isCut := request.Parts[piece]
		if !isCut {
			add(i, d.pieces[piece.ID], piece.Range())
		} else if len(parts) == 0 && request.Ordinal {
			add(i, held{}, catalog.RowRange{}) // It still counts towards the places of the others.
		}
		for _, part := range parts {
			add(i, d.pieces[piece.ID], part.Range())
		}
	}
	return spans
}

func runsOf(spans []span) (runs []run) {
	start := 0
	for i := range spans {
		if i+1 == len(spans) || !spans[i].continuesIn(spans[i+1]) {
			runs, start = append(runs, spans[start:i+1]), i+1
		}
	}
	return runs
}

func (s span) continuesIn(next span) bool {
	if s.slot == cold || next.slot == cold {
		return s.slot == next.slot
	}
	return s.whole && next.whole && next.slot == s.slot+1 && next.piece == s.piece+1
}

// request returns the part of a request that some of its spans are.
func (r run) request(all scan.Request) scan.Request {
	some := all
	some.Pieces, some.Parts = nil, map[*catalog.Piece][]*catalog.Piece{}
	for len(r) > 0 {
		piece := all.Pieces[r[0].piece]
		var rows catalog.RowRanges
		for first := r[0].piece; len(r) > 0 && r[0].piece == first; r = r[1:] {
			rows = rows.With(r[0].rows)
		}
		some.Pieces = append(some.Pieces, piece)
		if rows.Len() < piece.Rows {
			some.Parts[piece] = tree.Each(rows, piece.Within)
		}
	}
	return some
}
