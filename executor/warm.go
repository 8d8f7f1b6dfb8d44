package executor

import (
	"context"

	"splitql-proxy/catalog"
	"splitql-proxy/executor/engine"
	"splitql-proxy/executor/scan"
)

// maxWarmed bounds the footers that are read ahead of any query, since DuckDB keeps each in memory.
const maxWarmed = 2000

// minWarmed is the fewest files of a table whose footers take long enough to matter.
const minWarmed = 8

// Warm has DuckDB read the footers of the tables' newest files, which would otherwise add a third
// to the first query's time. A table that cannot be read is left for its queries to report.
func (e *Executor) Warm(ctx context.Context, tables catalog.Source, names []catalog.Name) {
	left := maxWarmed
	for _, name := range names {
		snapshot, err := tables.Snapshot(ctx, name.Schema, name.Name)
		if err != nil || snapshot == nil || snapshot.Fetch != nil || len(snapshot.Pieces) < minWarmed || left == 0 {
			continue
		}
		instance, err := e.engine.Acquire(snapshot.Roots)
		if err != nil {
			return
		}
		newest := snapshot.Pieces[max(0, len(snapshot.Pieces)-left):]
		left -= len(newest)
		_, _ = instance.Collect(ctx, engine.Statement{SQL: "SELECT count(*) FROM (" + scan.Relation(scan.Request{Snapshot: snapshot, Pieces: newest}) + ")"})
		instance.Release()
	}
}
