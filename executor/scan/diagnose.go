package scan

import (
	"context"
	"errors"
	"strings"

	"splitql-proxy/catalog"
	"splitql-proxy/internal/duck"
	"splitql-proxy/internal/pgerr"
)

// Diagnose looks for a file that explains why a statement over r failed, since DuckDB seldom names
// it. It returns the error for the client, or nil if every piece can be read. It reads them all
// once more, so call it only for a failure that has no other explanation.
func Diagnose(ctx context.Context, conn *duck.Conn, r Request) error {
	suspects := r.Pieces
	for len(suspects) > 1 {
		half := len(suspects) / 2
		if tryReading(ctx, conn, r, suspects[:half]) != nil {
			suspects = suspects[:half]
		} else {
			suspects = suspects[half:]
		}
	}
	var failure *duck.Error
	if !errors.As(tryReading(ctx, conn, r, suspects), &failure) || failure.Kind == duck.Fatal || failure.Kind == "Out of Memory" {
		return nil
	}
	piece := suspects[0]
	return pgerr.New(pgerr.DataCorrupted, "could not read %q: %s", piece.Path, strings.ReplaceAll(failure.Message, piece.Location, piece.Path))
}

func tryReading(ctx context.Context, conn *duck.Conn, r Request, pieces []*catalog.Piece) error {
	if len(pieces) == 0 {
		return nil
	}
	r.Pieces = pieces
	return conn.Exec(ctx, "SELECT max(hash(COLUMNS(*))) FROM ("+Relation(r)+")")
}
