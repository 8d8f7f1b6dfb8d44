package executor

import (
	"slices"

	"splitql-proxy/catalog"
	"splitql-proxy/executor/cache"
	"splitql-proxy/executor/engine"
	"splitql-proxy/planner/physical"
	"splitql-proxy/planner/tree"
)

// Holding a file costs a descriptor and its cached footer, so a query holds only those that are likely to
// be replaced, or whose replacement it could not make up for by starting over.

// manyRows is the input from which a result takes more than one batch.
const manyRows = 2048

// holdRecent holds the files that have just been written.
func (r *run) holdRecent() {
	r.cleanups = append(r.cleanups, r.reader.Close)
	for _, snapshot := range r.tables.of {
		if snapshot.Holder != nil && r.options.HoldsFiles && !r.dry {
			r.reader.Hold(snapshot, snapshot.Holder.Recent())
		}
	}
}

// holdScanned holds all of a scan's files if one has changed under an earlier run, or if the client sets the pace of the statement.
func (r *run) holdScanned(rel tree.Rel, s *tree.Scan) {
	if !r.options.HoldsFiles || r.dry {
		return
	}
	if sort, ok := rel.(*tree.Sort); ok && sort.Limit == nil {
		rel = sort.In
	}
	if r.holdsFiles || r.answering && catalog.RowsOf(s.Pieces) > manyRows && (r.session.Cursor || physical.CopiesOut(rel)) {
		r.reader.Hold(r.snapshot(s.Table), s.Pieces)
	}
}

// readsNoMore reports whether an answer's statements are done with all files once they have given their first rows.
func (r *run) readsNoMore(statements []engine.Statement) bool {
	return r.more == nil && len(statements) == 1 && (statements[0].Small || statements[0].Footers == nil)
}

// salvage keeps the partials of unchanged pieces after others have changed, so that the next run reads only the rest.
func (s *stageRun) salvage(tasks []*task) {
	if s.signature == nil || s.ctx.Err() != nil || len(tree.Find[*tree.Scan](s.rel)) > 1 {
		return
	}
	// Only the driver may have changed, since every partial depends on all of any other input.
	snapshot := s.facts.Snapshot
	if slices.ContainsFunc(tree.Sources(s.rel), func(source *tree.Shared) bool { return s.results[source] == nil }) ||
		snapshot.Changed == nil || !s.reader.Cold.Changed() {
		return
	}
	pieces := map[uint64]*catalog.Piece{}
	for _, t := range tasks {
		for _, part := range t.Parts {
			pieces[part.Piece.ID] = part.Piece
		}
	}
	entries, _ := s.entriesOf(tasks)
	s.cache.Summaries.Keep(slices.DeleteFunc(entries, func(entry *cache.Entry) bool {
		return snapshot.Changed(tree.Each(entry.Pieces, func(id uint64) *catalog.Piece { return pieces[id] }))
	})...)
}
