package lake

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"

	"splitql-proxy/catalog"
	"splitql-proxy/internal/pgerr"
)

// table keeps one table's snapshot current.
type table struct {
	name   catalog.Name
	logger *slog.Logger
	// configured is set for a table that exists even when it has no files.
	configured bool
	layouts    layouts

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
	builders     []*boundsBuilder
	// snapshot is the latest that could be made, and conflict says why there is no later one.
	snapshot *catalog.Snapshot
	conflict error
}

func (c *Catalog) newTable(name catalog.Name, roots []*root, configured bool) *table {
	return &table{
		name: name, logger: c.logger, configured: configured, lock: make(chan struct{}, 1),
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
	switch {
	case t.conflict != nil:
		return nil, t.conflict
	case len(t.files) == 0 && !t.configured:
		return nil, nil
	case t.snapshot == nil:
		return nil, pgerr.New(pgerr.ObjectNotInPrerequisiteState, "table %q has no Parquet files in %q", t.name.Name, t.tree.roots[0].path)
	}
	return t.snapshot, nil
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

// publish makes a snapshot of t.files. A table that has lost all its files keeps its columns.
func (t *table) publish() error {
	files := t.files
	if len(t.tree.roots) > 1 { // They may overlap.
		files = slices.CompactFunc(slices.Clone(files), func(a, b *file) bool { return a.Path == b.Path })
	}
	next := &catalog.Snapshot{Pieces: make([]*catalog.Piece, len(files))}
	if t.snapshot != nil {
		next.Table, next.Origins = t.snapshot.Table, t.snapshot.Origins
	}
	if len(files) > 0 {
		if err := t.describe(next, files); err != nil {
			return err
		}
	}
	if next.Table == nil {
		return nil
	}
	roots := map[string]bool{}
	for i, f := range files {
		next.Pieces[i] = &f.Piece
		next.Rows += f.Rows
		next.Bytes += f.Bytes
		if i == 0 || f.root != files[i-1].root {
			roots[f.root] = true
		}
	}
	next.Roots = slices.Sorted(maps.Keys(roots))
	next.Bounds = lazyBounds(t.builders, files)
	next.Changed = func(pieces []*catalog.Piece) bool { return t.changed(files, pieces) }
	t.snapshot = next
	return nil
}

// describe sets a snapshot's schema, keeping its Table if the columns are the same.
func (t *table) describe(next *catalog.Snapshot, files []*file) error {
	unified, err := unify(files)
	if err != nil {
		return err
	}
	next.Origins = unified.origins
	sameKey := func(b *boundsBuilder, key string) bool { return b.key == key }
	if next.Table != nil && slices.Equal(next.Table.Columns, unified.columns) && slices.EqualFunc(t.builders, unified.keys, sameKey) {
		return nil
	}
	next.Table = &catalog.Table{Schema: t.name.Schema, Name: t.name.Name, Columns: unified.columns}
	t.builders = make([]*boundsBuilder, len(unified.columns))
	for i, column := range unified.columns {
		t.builders[i] = &boundsBuilder{key: unified.keys[i], storage: column.Type.Storage()}
	}
	return nil
}

func lazyBounds(builders []*boundsBuilder, files []*file) func(column int) *catalog.Bounds {
	built := make([]struct {
		once   sync.Once
		bounds *catalog.Bounds
	}, len(builders))
	return func(column int) *catalog.Bounds {
		b := &built[column]
		b.once.Do(func() { b.bounds = builders[column].build(files) })
		return b.bounds
	}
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
