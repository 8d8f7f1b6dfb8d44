package lake

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"splitql-proxy/catalog"
	"splitql-proxy/catalog/footer"
	"splitql-proxy/catalog/poll"
	"splitql-proxy/catalog/store"
	"splitql-proxy/internal/pgerr"
)

// listingTimeout bounds a listing of tables that no statement can cancel.
const listingTimeout = 30 * time.Second

// remoteFolder is a prefix in object storage whose sub-folders and Parquet files are tables.
type remoteFolder struct {
	url     string
	listing *poll.Value[map[string][]string]
	// entries is the last listing, as in folder. The catalog's lock guards it.
	entries map[string][]string
}

func (c *Catalog) newRemoteFolder(url string) *remoteFolder {
	return &remoteFolder{url: url, listing: poll.New(c.staleness, func(ctx context.Context) (map[string][]string, error) {
		objects, err := c.store.List(ctx, url+"/")
		entries := map[string][]string{}
		for _, o := range objects {
			path, isFolder := strings.CutSuffix(o.Path, "/")
			name := tableName(path[min(len(path), len(url)+1):])
			if name != "" && (isFolder || hasParquetExtension(path)) && !slices.Contains(entries[name], path) {
				entries[name] = append(entries[name], path)
			}
		}
		return entries, err
	})}
}

func (c *Catalog) listBuckets(ctx context.Context) error {
	for _, f := range c.buckets {
		entries, err := f.listing.Current(ctx)
		if err != nil {
			return err
		}
		c.mu.Lock()
		f.entries = entries
		maps.DeleteFunc(c.found, func(path string, _ source) bool {
			return parent(path) == f.url && !slices.Contains(entries[tableName(filepath.Base(path))], path)
		})
		c.mu.Unlock()
	}
	return nil
}

// remoteTable is a table of loose Parquet objects.
type remoteTable struct {
	assembly
	polled
	store *store.Store
	roots []*root
	// read holds a *file for each listed version whose footer was read, or a nil one if it has none.
	read sync.Map
	// files are those of the snapshot.
	files []*file
}

type version struct{ path, tag string }

func (c *Catalog) newRemoteTable(name catalog.Name, roots []*root, configured bool) *remoteTable {
	t := &remoteTable{assembly: assembly{name: name, configured: configured}, store: c.store, roots: roots}
	t.polled = newPolled(c.staleness, t.refresh)
	return t
}

// maxListings is how often a table is listed again because an object went before its footer was read.
const maxListings = 5

func (t *remoteTable) refresh(ctx context.Context) (*catalog.Snapshot, error) {
	files, err := t.listFiles(ctx)
	for attempt := 1; store.Gone(err) && attempt < maxListings; attempt++ {
		files, err = t.listFiles(ctx)
	}
	if err == nil && !slices.Equal(files, t.files) {
		err = t.assemble(files, func(next *catalog.Snapshot) { t.connect(next, files) })
	}
	if err != nil {
		return nil, err
	}
	t.files = files
	return t.latest(files, t.roots[0].path)
}

// connect has a snapshot fetch its pieces. They cannot change meanwhile, but may no longer be there.
func (t *remoteTable) connect(next *catalog.Snapshot, files []*file) {
	var gone sync.Map
	next.FetchBytes, next.RowGroups = t.store.FetchBytes(), t.store.RowGroups(next)
	next.Fetch = t.store.Fetcher(next, func(piece *catalog.Piece) {
		gone.Store(piece.ID, true)
		// The same version may come back, and must then be a new file in a new snapshot.
		t.read.CompareAndDelete(version{piece.Path, piece.Version}, files[next.Index(piece)])
		t.Expire()
	})
	next.Changed = func(pieces []*catalog.Piece) bool {
		return slices.ContainsFunc(pieces, func(piece *catalog.Piece) bool { _, is := gone.Load(piece.ID); return is })
	}
}

type listedObject struct {
	store.Object
	root *root
}

// listFiles reads the footers of new objects only.
func (t *remoteTable) listFiles(ctx context.Context) ([]*file, error) {
	objects, err := t.listObjects(ctx)
	if err != nil {
		return nil, err
	}
	files, listed := make([]*file, len(objects)), make(map[version]bool, len(objects))
	var unread []int
	for i, o := range objects {
		listed[version{o.Path, o.Version}] = true
		if f, ok := t.read.Load(version{o.Path, o.Version}); ok {
			files[i] = f.(*file)
		} else {
			unread = append(unread, i)
		}
	}
	for v := range t.read.Range {
		if !listed[v.(version)] {
			t.read.Delete(v)
		}
	}
	err = store.Each(ctx, len(unread), func(ctx context.Context, i int) (err error) {
		o := objects[unread[i]]
		if files[unread[i]], err = t.readObject(ctx, o); err == nil {
			t.read.Store(version{o.Path, o.Version}, files[unread[i]])
		}
		return err
	})
	return slices.DeleteFunc(files, func(f *file) bool { return f == nil }), err
}

func (t *remoteTable) listObjects(ctx context.Context) ([]listedObject, error) {
	found := make([][]listedObject, len(t.roots))
	err := store.Each(ctx, len(t.roots), func(ctx context.Context, i int) error {
		r := t.roots[i]
		objects, err := t.store.Walk(ctx, r.prefix())
		for _, o := range objects {
			if holds, err := r.holds(o); err != nil {
				return err
			} else if holds {
				found[i] = append(found[i], listedObject{o, r})
			}
		}
		if err == nil && t.configured && len(found[i]) == 0 && r.prefix() == r.path {
			return unreadableObject(r.path)
		}
		return err
	})
	objects := slices.Concat(found...)
	slices.SortStableFunc(objects, func(a, b listedObject) int { return strings.Compare(a.Path, b.Path) })
	return slices.CompactFunc(objects, func(a, b listedObject) bool { return a.Path == b.Path }), err
}

func unreadableObject(path string) error {
	return pgerr.New(pgerr.IOError, "could not read %q: %v", path, fs.ErrNotExist)
}

// prefix is what the URLs of all of a root's objects start with.
func (r *root) prefix() string {
	if r.pattern == "" && hasParquetExtension(r.path) {
		return r.path
	}
	return r.path + "/" + r.pattern[:max(0, strings.IndexAny(r.pattern, globCharacters+`\`))]
}

// holds applies the rules for a tree of files to one of a root's listed objects.
func (r *root) holds(o store.Object) (bool, error) {
	if o.Path == r.path {
		return true, nil
	}
	if !strings.HasPrefix(o.Path, r.path+"/") {
		return false, nil
	}
	for name := range strings.SplitSeq(r.relative(o.Path), "/") {
		if format := tableFormat(name); format != "" {
			return false, errFormat(format, o.Path)
		}
		if name != "" && isHidden(name) {
			return false, nil
		}
	}
	claim := r.claim(o.Path)
	return !strings.HasSuffix(o.Path, "/") && (claim == data || claim == dataIfParquet && o.Size > 0), nil
}

// readObject returns nil for an object that only might have been Parquet, and is not.
func (t *remoteTable) readObject(ctx context.Context, o listedObject) (*file, error) {
	content := t.store.Reader(ctx, o.Object)
	read, err := footer.Read(content, o.Size)
	if errors.Is(err, footer.ErrMissing) && o.root.claim(o.Path) == dataIfParquet {
		if is, err := footer.HasMagic(content); !is {
			return nil, err
		}
	}
	if err != nil {
		return nil, store.Damaged(o.Path, err)
	}
	location, root, err := t.store.Locate(o.Object)
	if err != nil {
		return nil, err
	}
	f := newFile(o.root, read, &t.layouts, catalog.Piece{Path: o.Path, Location: location, Version: o.Version, Bytes: o.Size})
	f.root = root
	return f, nil
}
