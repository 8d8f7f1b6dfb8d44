package lake

import (
	"context"
	"log/slog"
	"slices"
	"strings"

	"splitql-proxy/catalog"
)

// table keeps one table's snapshot current.
type table struct {
	assembly
	logger *slog.Logger

	// lock guards the fields below. It is a channel so that waiting for it can be cancelled.
	lock chan struct{}
	tree *tree
	// broken holds the files that could not be read.
	broken map[*node]error
	// unfinished holds the files without a footer that may yet get one.
	unfinished map[*node]*progress
	// files is sorted by path and never changed in place. With added, and without those that
	// are outdated, it is the table.
	files, added []*file
	modified     bool
	// conflict says why the snapshot is not one of files.
	conflict error
}

func (c *Catalog) newTable(name catalog.Name, roots []*root, configured bool) *table {
	return &table{
		assembly: assembly{name: name, configured: configured}, logger: c.logger, lock: make(chan struct{}, 1),
		tree: newTree(c.watcher, roots), broken: map[*node]error{}, unfinished: map[*node]*progress{},
	}
}

// current returns the table as it is now, or nil if it is a folder without data.
func (t *table) current(ctx context.Context) (*catalog.Snapshot, error) {
	select {
	case t.lock <- struct{}{}:
		defer func() { <-t.lock }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	if err := t.refresh(ctx); err != nil {
		return nil, err
	}
	if err := t.fault(); err != nil {
		return nil, err
	}
	if t.modified {
		t.files, t.added, t.modified = merge(t.files, t.added), nil, false
		t.conflict = t.publish()
	}
	if t.conflict != nil {
		return nil, t.conflict
	}
	return t.latest(t.files, t.tree.roots[0].path)
}

// fault returns the error of the first path that has one.
func (t *table) fault() (err error) {
	var first *node
	for _, faults := range []map[*node]error{t.tree.faults, t.broken} {
		for n, fault := range faults {
			if first == nil || n.path < first.path {
				first, err = n, fault
			}
		}
	}
	return err
}

// merge returns the sorted files that are not outdated.
func merge(old, added []*file) []*file {
	slices.SortFunc(added, func(a, b *file) int { return strings.Compare(a.Path, b.Path) })
	merged := make([]*file, 0, len(old)+len(added))
	for _, f := range added {
		before, _ := slices.BinarySearchFunc(old, f.Path, comparePath)
		merged, old = append(append(merged, old[:before]...), f), old[before:]
	}
	return slices.DeleteFunc(append(merged, old...), func(f *file) bool { return f.outdated.Load() })
}

func comparePath(f *file, path string) int { return strings.Compare(f.Path, path) }

func (t *table) publish() error {
	files := t.files
	if len(t.tree.roots) > 1 { // They may overlap.
		files = slices.CompactFunc(slices.Clone(files), func(a, b *file) bool { return a.Path == b.Path })
	}
	return t.assemble(files, func(next *catalog.Snapshot) {
		next.Changed = func(pieces []*catalog.Piece) bool { return t.changed(files, pieces) }
	})
}

// changed asks the file system, which knows of a write before its event is sent, and then the
// events, which know of a write within one clock tick.
func (t *table) changed(files []*file, pieces []*catalog.Piece) bool {
	scanned := make([]*file, len(pieces))
	intact := true
	for i, piece := range pieces {
		at, _ := slices.BinarySearchFunc(files, piece.Path, comparePath)
		scanned[i] = files[at]
		intact = intact && scanned[i].intact()
	}
	t.lock <- struct{}{}
	defer func() { <-t.lock }()
	if !intact {
		t.tree.relistAll()
	}
	t.tree.takeEvents()
	t.retireTouched()
	return !intact || slices.ContainsFunc(scanned, func(f *file) bool { return f.outdated.Load() })
}

// close ends the table's watches.
func (t *table) close() {
	t.lock <- struct{}{}
	defer func() { <-t.lock }()
	for _, n := range t.tree.roots {
		t.tree.clear(n)
	}
}
