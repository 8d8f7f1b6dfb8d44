package store

import (
	"context"
	"io"
	"os"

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
	return Object{Path: p.Path, Size: p.Bytes, Version: p.Version, Listed: true}
}

// part is some columns of a piece.
type part struct {
	object Object
	piece  *catalog.Piece
	wants  func(*footer.Field) bool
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

func partsOf(snapshot *catalog.Snapshot, pieces []*catalog.Piece, columns []int) []part {
	keys := map[string]bool{}
	for _, column := range columns {
		if origin := snapshot.Origins[column]; origin.Stored {
			keys[footer.FoldName(origin.Field)] = true
		}
	}
	wants := func(f *footer.Field) bool { return keys[f.Key] }
	parts := make([]part, len(pieces))
	for i, piece := range pieces {
		whole := piece
		if piece.Partial {
			whole = snapshot.Pieces[snapshot.Index(piece)]
		}
		parts[i] = part{ObjectOf(whole), piece, wants}
	}
	return parts
}

func (s *Store) fetch(ctx context.Context, p part) (release func(), err error) {
	if !p.object.cached() {
		return nil, nil
	}
	layout, err := s.Layout(ctx, p.object)
	if err == nil {
		_, release, err = s.hold(ctx, p.object, p.ranges(layout))
	}
	return release, err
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
