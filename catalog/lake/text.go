package lake

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"splitql-proxy/catalog"
	"splitql-proxy/catalog/store"
	"splitql-proxy/catalog/textfile"
)

// textTable is a table of CSV or JSON Lines files, which are listed for each query.
type textTable struct {
	polled
	lister
	reader textfile.Reader
	last   *catalog.Snapshot
}

func (c *Catalog) newTextTable(spec TableSpec, roots []*root) *textTable {
	t := &textTable{reader: textfile.Reader{Store: c.store, Name: spec.Name, Format: spec.Format, Options: spec.CSV}}
	t.lister = lister{
		store: c.store, above: c.above, roots: roots, sinks: sinks{}, walk: t.walkRoot,
		matters: func(format string) bool { return format == hiveACID },
		takes:   func(r *root, o store.Object) bool { return t.claim(r, o.Path) != notData },
	}
	staleness := time.Duration(0)
	if store.IsURL(roots[0].path) {
		staleness = c.staleness
	}
	t.polled = newPolled(staleness, t.refresh)
	return t
}

func (t *textTable) refresh(ctx context.Context) (*catalog.Snapshot, error) {
	listed, err := t.list(ctx)
	if err != nil {
		return nil, err
	}
	var objects []store.Object
	for _, o := range listed {
		switch {
		case o.Size == 0:
		case t.claim(o.root, o.Path) == stray:
			return nil, errStray(o.Path, t.reader.Format)
		default:
			objects = append(objects, o.Object)
		}
	}
	snapshot, err := t.reader.Snapshot(ctx, objects)
	if err == nil && snapshot != t.last {
		t.connect(snapshot)
		t.last = snapshot
	}
	return snapshot, err
}

func (t *textTable) walkRoot(ctx context.Context, r *root) (objects []store.Object, err error) {
	isURL := store.IsURL(r.path)
	if r.pattern == "" && (isURL && textfile.FormatOf(r.path) != "" || !isURL && !isFolder(r.path)) {
		o, err := t.store.Stat(ctx, r.path)
		return []store.Object{o}, err
	}
	if isURL {
		return t.store.Walk(ctx, r.prefix())
	}
	err = doublestar.GlobWalk(os.DirFS(r.path), cmp.Or(r.pattern, "**"), func(name string, _ fs.DirEntry) error {
		if t.claim(r, r.path+"/"+name) == notData {
			return nil
		}
		o, err := t.store.Stat(ctx, r.path+"/"+name)
		if err == nil {
			objects = append(objects, o)
		} else if !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	}, doublestar.WithFilesOnly(), doublestar.WithFailOnIOErrors())
	return objects, store.Failure(r.path, err)
}

// claim takes files by their extension, unless a glob says how they end.
func (t *textTable) claim(r *root, path string) claim {
	stem, extension := splitExtension(path)
	switch {
	case path == r.path:
		return data
	case r.pattern != "" && !doublestar.MatchUnvalidated(r.pattern, r.relative(path)):
		return notData
	case r.choosesEndings(), textfile.FormatOf(path) == t.reader.Format:
		return data
	case textfile.FormatOf(stem+extension) == t.reader.Format, namesRows(path),
		t.reader.Format == textfile.JSONLines && extension == ".json" && numberedJSON.MatchString(path):
		return stray
	}
	return notData
}

func (t *textTable) connect(snapshot *catalog.Snapshot) {
	if store.IsURL(t.roots[0].path) {
		var gone sync.Map
		snapshot.FetchBytes = t.store.FetchBytes()
		snapshot.Fetch = t.store.Fetcher(snapshot, func(piece *catalog.Piece) {
			gone.Store(piece.ID, true)
			t.Expire()
		})
		snapshot.Changed = func(pieces []*catalog.Piece) bool {
			return slices.ContainsFunc(pieces, func(piece *catalog.Piece) bool { _, is := gone.LoadAndDelete(piece.ID); return is })
		}
		return
	}
	snapshot.Changed = func(pieces []*catalog.Piece) bool {
		return slices.ContainsFunc(pieces, func(piece *catalog.Piece) bool {
			o, err := t.store.Stat(context.Background(), piece.Path)
			if err != nil || o.Version != piece.Version {
				t.Expire()
				return true
			}
			return false
		})
	}
}
