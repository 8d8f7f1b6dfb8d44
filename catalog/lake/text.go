package lake

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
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
	store  *store.Store
	roots  []*root
	reader textfile.Reader
	last   *catalog.Snapshot
}

func (c *Catalog) newTextTable(spec TableSpec, roots []*root) *textTable {
	t := &textTable{store: c.store, roots: roots, reader: textfile.Reader{Store: c.store, Name: spec.Name, Format: spec.Format, Options: spec.CSV}}
	staleness := time.Duration(0)
	if store.IsURL(roots[0].path) {
		staleness = c.staleness
	}
	t.polled = newPolled(staleness, t.refresh)
	return t
}

func (t *textTable) refresh(ctx context.Context) (*catalog.Snapshot, error) {
	var objects []store.Object
	for _, r := range t.roots {
		found, err := t.list(ctx, r)
		if err != nil {
			return nil, err
		}
		objects = append(objects, found...)
	}
	slices.SortFunc(objects, func(a, b store.Object) int { return strings.Compare(a.Path, b.Path) })
	objects = slices.CompactFunc(objects, func(a, b store.Object) bool { return a.Path == b.Path })
	snapshot, err := t.reader.Snapshot(ctx, slices.DeleteFunc(objects, func(o store.Object) bool { return o.Size == 0 }))
	if err == nil && snapshot != t.last {
		t.connect(snapshot)
		t.last = snapshot
	}
	return snapshot, err
}

func (t *textTable) list(ctx context.Context, r *root) (objects []store.Object, err error) {
	isURL := store.IsURL(r.path)
	if r.pattern == "" && (isURL && textfile.FormatOf(r.path) != "" || !isURL && !isFolder(r.path)) {
		o, err := t.store.Stat(ctx, r.path)
		return []store.Object{o}, err
	}
	if isURL {
		objects, err = t.store.Walk(ctx, r.prefix())
		return slices.DeleteFunc(objects, func(o store.Object) bool { return !t.holds(r, r.relative(o.Path)) }), err
	}
	err = doublestar.GlobWalk(os.DirFS(r.path), cmp.Or(r.pattern, "**"), func(name string, _ fs.DirEntry) error {
		if !t.holds(r, name) {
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

// holds takes files by their extension, unless a glob says how they end.
func (t *textTable) holds(r *root, name string) bool {
	if slices.ContainsFunc(strings.Split(name, "/"), func(step string) bool { return step == "" || isHidden(step) }) ||
		r.pattern != "" && !doublestar.MatchUnvalidated(r.pattern, name) {
		return false
	}
	return r.pattern != "" && !strings.HasSuffix(r.pattern, "*") || textfile.FormatOf(name) == t.reader.Format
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
