package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"splitql-proxy/catalog"
	"splitql-proxy/catalog/diskcache"
	"splitql-proxy/catalog/footer"
)

// minTail is the least that is fetched of a file's end.
const minTail = 4 << 10

// reader reads an object through the cache.
type reader struct {
	ctx    context.Context
	store  *Store
	object Object
}

// Reader returns an object's bytes. It expects to be asked for a Parquet footer.
func (s *Store) Reader(ctx context.Context, o Object) io.ReaderAt { return reader{ctx, s, o} }

func (r reader) ReadAt(p []byte, offset int64) (n int, err error) {
	name, size := r.object.Path, r.object.Size
	if r.object.cached() {
		wanted := diskcache.Range{Offset: offset, End: min(size, offset+int64(len(p)))}
		ahead := wanted
		if wanted.End == size && wanted.Len() > minTail {
			r.store.tailBytes.Store(wanted.Len() + wanted.Len()/16)
		} else if wanted.End == size {
			// A table's footers are alike, and a good guess saves a second request.
			ahead.Offset = min(offset, size-min(r.store.tailBytes.Load(), size/16))
		}
		var release func()
		if name, release, err = r.store.hold(r.ctx, r.object, []diskcache.Range{wanted}, ahead); err != nil {
			return 0, err
		}
		defer release()
	}
	file, err := os.Open(name)
	if err != nil {
		return 0, Failure(r.object.Path, err)
	}
	defer func() { _ = file.Close() }()
	if info, err := file.Stat(); err == nil && info.Size() != size {
		return 0, wrongSize(r.object, info.Size())
	}
	return file.ReadAt(p, offset)
}

// Layout returns where a Parquet file's columns are.
func (s *Store) Layout(ctx context.Context, o Object) (*footer.Layout, error) {
	if layout, ok := s.layouts.Get(o.key()); ok {
		return layout, nil
	}
	layout, err := footer.ReadLayout(s.Reader(ctx, o), o.Size)
	if err != nil {
		return nil, Damaged(o.Path, err)
	}
	s.layouts.Add(o.key(), layout)
	return layout, nil
}

// ObjectOf returns the file that a piece is of.
func ObjectOf(p *catalog.Piece) Object {
	return Object{Path: p.Path, Size: p.Bytes, Version: p.Version, Listed: !p.Immutable, Content: p.Content}
}

// part is some columns of a piece.
type part struct {
	object Object
	piece  *catalog.Piece
	// wants is nil for a file that is not Parquet, and is fetched whole.
	wants func(*footer.Field) bool
	// byID is set if the columns are found by field ids.
	byID bool
}

// Fetcher returns a snapshot's Fetch, which calls gone, unless it is nil, with each piece that it
// finds removed or replaced.
func (s *Store) Fetcher(snapshot *catalog.Snapshot, gone func(*catalog.Piece)) catalog.Fetch {
	return func(ctx context.Context, pieces []*catalog.Piece, columns []int) (func(), error) {
		parts := partsOf(snapshot, pieces, columns)
		releases := make([]func(), len(parts))
		release := func() {
			for _, release := range releases {
				if release != nil {
					release()
				}
			}
		}
		err := Each(ctx, len(parts), func(ctx context.Context, i int) (err error) {
			if releases[i], err = s.fetch(ctx, parts[i]); gone != nil && Gone(err) {
				gone(parts[i].piece)
			}
			return err
		})
		if err != nil {
			release()
			return nil, err
		}
		return release, nil
	}
}

// partsOf includes what it takes to apply deletes: their files of keys, and the pieces' key columns.
func partsOf(snapshot *catalog.Snapshot, pieces []*catalog.Piece, columns []int) []part {
	var parts []part
	columns = slices.Clone(columns)
	for _, keys := range catalog.KeyFilesOf(pieces) {
		parts = append(parts, part{ObjectOf(&keys.Piece), &keys.Piece, func(*footer.Field) bool { return true }, true})
		columns = append(columns, keys.Columns...)
	}
	wants := map[int]func(*footer.Field) bool{}
	for _, piece := range pieces {
		whole := piece
		if piece.Partial {
			whole = snapshot.Pieces[snapshot.Index(piece)]
		}
		if wants[piece.Mapping] == nil {
			wants[piece.Mapping] = wanted(snapshot, piece.Mapping, columns)
		}
		parts = append(parts, part{ObjectOf(whole), piece, wants[piece.Mapping], snapshot.Mappings != nil && !snapshot.Mappings[piece.Mapping].ByName})
	}
	return parts
}

func wanted(snapshot *catalog.Snapshot, mapping int, columns []int) func(*footer.Field) bool {
	if snapshot.IsText() {
		return nil
	}
	keys, ids := map[string]bool{}, map[int]bool{}
	for _, column := range columns {
		switch {
		case column < len(snapshot.Origins) && !snapshot.Origins[column].Stored:
		case snapshot.Mappings == nil:
			keys[footer.FoldName(snapshot.Origins[column].Field)] = true
		case snapshot.Mappings[mapping].ByName:
			keys[footer.FoldName(snapshot.Mappings[mapping].Fields[column].Source)] = true
		default:
			ids[snapshot.Mappings[mapping].Fields[column].ID] = true
		}
	}
	return func(f *footer.Field) bool { return keys[f.Key] || ids[f.ID] }
}

func (s *Store) fetch(ctx context.Context, p part) (release func(), err error) {
	if p.wants == nil {
		_, release, err = s.Hold(ctx, p.object)
		return release, err
	}
	layout, err := s.Layout(ctx, p.object)
	if err == nil && p.piece.Immutable {
		err = p.check(layout)
	}
	if err == nil && p.object.cached() {
		_, release, err = s.hold(ctx, p.object, p.ranges(layout))
	}
	return release, err
}

// check compares a file with what its table format says, as DuckDB would read it wrongly without a word.
func (p part) check(layout *footer.Layout) error {
	switch {
	case layout.Rows() != p.piece.Rows:
		return Damaged(p.piece.Path, fmt.Errorf("it has %d rows, and its table says %d", layout.Rows(), p.piece.Rows))
	case p.byID && !layout.HasIDs():
		return Damaged(p.piece.Path, errors.New("its columns have no field ids, and its table has no name mapping"))
	}
	return nil
}

func (p part) ranges(layout *footer.Layout) []diskcache.Range {
	needed, first := make([]bool, len(layout.RowGroups)), int64(0)
	for group, rows := range layout.RowGroups {
		needed[group] = !p.piece.Partial || first < p.piece.FirstRow+p.piece.Rows && first+rows > p.piece.FirstRow
		first += rows
	}
	ranges := []diskcache.Range{{Offset: layout.Start, End: p.object.Size}}
	for i := range layout.Fields {
		if !p.wants(&layout.Fields[i]) {
			continue
		}
		for _, span := range layout.Fields[i].Spans {
			if span.Group == footer.EveryGroup || needed[span.Group] {
				ranges = append(ranges, diskcache.Range{Offset: span.Offset, End: span.End})
			}
		}
	}
	return ranges
}
