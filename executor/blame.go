package executor

import (
	"errors"
	"regexp"
	"slices"

	"splitql-proxy/catalog"
	"splitql-proxy/executor/engine"
	"splitql-proxy/executor/scan"
	"splitql-proxy/internal/duck"
	"splitql-proxy/internal/pgerr"
)

// planningKinds are DuckDB's errors that come from our SQL and not from data.
var planningKinds = regexp.MustCompile(`^(Binder|Parser|Catalog|Syntax)$`)

// blameFile finds the file behind an error that DuckDB met while decoding, which seldom names it,
// by reading halves of what the run read. It returns nil if every file can be read.
func (r *run) blameFile(cause error) error {
	var failure *duck.Error
	if !errors.As(cause, &failure) || planningKinds.MatchString(failure.Kind) {
		return nil
	}
	for _, read := range r.read {
		suspects := slices.Clone(read.pieces)
		err := r.decode(read, suspects)
		for err != nil && len(suspects) > 1 && r.ctx.Err() == nil {
			half := len(suspects) / 2
			if first := r.decode(read, suspects[:half]); first != nil {
				suspects, err = suspects[:half], first
			} else {
				suspects = suspects[half:]
			}
		}
		if errors.As(err, &failure) {
			return pgerr.New(pgerr.DataCorrupted, "cannot read %s: %s", suspects[0].Path, failure.Message)
		}
	}
	return nil
}

func (r *run) decode(read piecesOf, pieces []*catalog.Piece) error {
	// A damaged file can invalidate the instance that reads it.
	instance, err := r.engine.Scratch()
	if err != nil {
		return err
	}
	defer instance.Release()
	request := scan.Request{Snapshot: read.snapshot, Pieces: pieces, Columns: read.columns}
	relation := scan.Relation(request)
	_, err = instance.Collect(r.ctx, engine.Statement{SQL: "SELECT max(hash(COLUMNS(*))) FROM (" + relation + ")", Rows: rowsOf(pieces), Fetch: request.Fetch})
	return err
}
