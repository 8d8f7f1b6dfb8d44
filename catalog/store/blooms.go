package store

import (
	"context"
	"os"

	"splitql-proxy/catalog"
	"splitql-proxy/catalog/diskcache"
	"splitql-proxy/catalog/footer"
	"splitql-proxy/internal/vector"
)

// MayHold returns a snapshot's MayHold, which fetches footers and Bloom filters.
func (s *Store) MayHold(snapshot *catalog.Snapshot) catalog.MayHold {
	return func(ctx context.Context, pieces []*catalog.Piece, column int, values *vector.Vector) ([]catalog.RowRanges, error) {
		rows := make([]catalog.RowRanges, len(pieces))
		return rows, Each(ctx, len(pieces), func(ctx context.Context, i int) (err error) {
			rows[i], err = s.mayHold(ctx, snapshot, pieces[i], column, values)
			return err
		})
	}
}

func (s *Store) mayHold(ctx context.Context, snapshot *catalog.Snapshot, piece *catalog.Piece, column int, values *vector.Vector) (catalog.RowRanges, error) {
	all, origin := catalog.RowRanges{piece.Range()}, snapshot.Origins[column]
	plain := origin.Stored && !origin.Partition && !snapshot.Table.Columns[column].Hidden && piece.QuirkOf(column) == (catalog.Quirk{})
	if !plain || !IsURL(piece.Path) || piece.Content != nil || piece.Mended {
		return all, nil
	}
	layout, err := s.Layout(ctx, ObjectOf(piece))
	if err != nil {
		return nil, err
	}
	field := findColumn(snapshot, piece.Mapping, column, layout)
	if field < 0 || layout.Rows() < piece.Range().End || !readsAsIs(layout.Columns[field].Type, snapshot.Table.Columns[column].Type) {
		return all, nil
	}
	lacking, err := s.groupsLacking(ctx, ObjectOf(piece), layout.Fields[field].Blooms, values)
	var kept catalog.RowRanges
	var group catalog.RowRange
	for number, rows := range layout.RowGroups {
		if group = (catalog.RowRange{First: group.End, End: group.End + rows}); !lacking[number] {
			kept = kept.With(group)
		}
	}
	return kept.Intersect(all), err
}

// groupsLacking finds the row groups whose filters have none of the values.
func (s *Store) groupsLacking(ctx context.Context, o Object, blooms footer.Blooms, values *vector.Vector) (map[int]bool, error) {
	if len(blooms.Spans) == 0 {
		return nil, nil
	}
	var ranges []diskcache.Range
	for _, span := range blooms.Spans {
		ranges = append(ranges, diskcache.Range{Offset: span.Offset, End: span.End})
	}
	name, release, err := s.hold(ctx, o, ranges)
	if err != nil {
		return nil, err
	}
	defer release()
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	lacking, hashes := map[int]bool{}, blooms.Hashes(values)
	for _, span := range blooms.Spans {
		held, err := footer.MayHold(file, span, hashes)
		if err != nil {
			return nil, err
		}
		lacking[span.Group] = !held
	}
	return lacking, nil
}
