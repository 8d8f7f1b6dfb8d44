package reading

import (
	"context"
	"errors"
	"slices"

	"splitql-proxy/catalog"
	"splitql-proxy/executor/engine"
	"splitql-proxy/executor/scan"
	"splitql-proxy/internal/duck"
	"splitql-proxy/internal/pgerr"
)

// Blame finds the file behind an error that DuckDB met while decoding, which seldom names it,
// by reading halves of the set. It returns nil if every file can be read.
func (set Set) Blame(ctx context.Context, e *engine.Engine, cause error) error {
	var failure *duck.Error
	if !errors.As(cause, &failure) || engine.RejectedSQL(cause) || engine.LacksResources(cause) {
		return nil
	}
	for _, read := range set {
		suspects := slices.Clone(read.Pieces)
		err := decode(ctx, e, read, suspects)
		for err != nil && !engine.LacksResources(err) && len(suspects) > 1 && ctx.Err() == nil {
			half := len(suspects) / 2
			if first := decode(ctx, e, read, suspects[:half]); first != nil {
				suspects, err = suspects[:half], first
			} else {
				suspects = suspects[half:]
			}
		}
		if err != nil && engine.LacksResources(err) {
			return nil
		}
		// A held file may have gone since, which is not what failed.
		if errors.As(err, &failure) && (read.Snapshot.Changed == nil || !read.Snapshot.Changed(suspects[:1])) {
			return pgerr.New(pgerr.DataCorrupted, "cannot read %s: %s", suspects[0].Path, failure.Message)
		}
	}
	return nil
}

func decode(ctx context.Context, e *engine.Engine, request scan.Request, pieces []*catalog.Piece) error {
	// A damaged file can invalidate the instance that reads it.
	instance, err := e.Scratch()
	if err != nil {
		return err
	}
	defer instance.Release()
	request.Pieces, request.Held = pieces, nil // They may have been closed.
	relation := scan.Relation(request)
	_, err = instance.Collect(ctx, engine.Statement{SQL: "SELECT max(hash(COLUMNS(*))) FROM (" + relation + ")", Rows: catalog.RowsOf(pieces), Fetch: request.Fetch, Footers: request.Footers})
	return err
}
