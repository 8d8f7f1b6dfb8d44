package lake

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"time"

	"splitql-proxy/catalog"
	"splitql-proxy/catalog/store"
)

// table keeps one table's snapshot current.
type table struct {
	assembly
	logger *slog.Logger
	store  *store.Store
	above  *surroundings

	// lock guards the fields below. It is a channel so that waiting for it can be cancelled.
	lock chan struct{}
	tree *tree
	// broken holds the files that could not be read.
	broken map[*node]error
	// strays holds the files of rows that are not Parquet, or not by their names.
	strays map[*node]error
	sinks  sinks
	// unfinished holds the files that are being written, or may be.
	unfinished  map[*node]struct{}
	growthHolds time.Duration
	// files is sorted by path and never changed in place. With added, and without those that
	// are outdated, it is the table.
	files, added []*file
	// modified is set until they are merged, and pending from then until the table has come to rest.
	modified, pending bool
	// conflict says why the snapshot is not one of files.
	conflict error
}

func (c *Catalog) newTable(spec *TableSpec, roots []*root, configured bool) *table {
	return &table{
		assembly: c.newAssembly(spec, roots, configured), logger: c.logger, store: c.store, above: c.above, strays: map[*node]error{}, sinks: sinks{},
		lock: make(chan struct{}, 1),
		tree: newTree(c.watcher, roots, c.staleness, configured), broken: map[*node]error{}, unfinished: map[*node]struct{}{}, growthHolds: c.growthHolds,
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
	snapshot, err := t.update(ctx)
	return snapshot, t.failed(err)
}

func (t *table) update(ctx context.Context) (*catalog.Snapshot, error) {
	if err := t.refresh(ctx); err != nil {
		return nil, err
	}
	if t.modified {
		t.files, t.added, t.modified, t.pending = merge(t.files, t.added), nil, false, true
	}
	if err := cmp.Or(t.checkRewrite(), firstFault(t.tree.faults, t.broken)); err != nil {
		return nil, err
	}
	if t.pending {
		t.conflict, t.pending = t.publish(), false
		maps.DeleteFunc(t.tree.unmarked, func(folder string, _ bool) bool { return !exists(folder) })
	}
	if t.conflict != nil {
		return nil, t.conflict
	}
	// A folder with nothing but other formats is no table, and leaves its name to others.
	if err := firstFault(t.strays); err != nil && (len(t.files) > 0 || t.configured) {
		return nil, err
	}
	return t.latest(t.files, t.tree.roots[0].path)
}

func (t *table) checkRewrite() error {
	if err := t.checkJobs(t.tree.jobs(), t.files); err != nil || !t.pending {
		return err
	}
	var unfinished []string
	for n := range t.unfinished {
		unfinished = append(unfinished, n.path)
	}
	return t.checkLosses(t.files, unfinished)
}

// firstFault returns the error of the first path that has one.
func firstFault(all ...map[*node]error) (err error) {
	var first *node
	for _, faults := range all {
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
	if err := t.checkSinks(); err != nil {
		return err
	}
	return t.assemble(files, func(next *catalog.Snapshot) {
		next.Changed = func(pieces []*catalog.Piece) bool { return t.changed(files, pieces) }
		next.Holder = newHolder(files)
		if t.format == parquet {
			next.RowGroups = t.ownRowGroups(next)
		}
		if slices.ContainsFunc(files, func(f *file) bool { return f.IsCopied() }) {
			next.Fetch, next.FetchBytes = t.store.Fetcher(next, nil), t.store.FetchBytes()
		}
	})
}

func (t *table) checkSinks() error {
	if len(t.sinks) == 0 {
		return nil
	}
	var whole, paths []string
	for _, n := range t.tree.roots {
		if n.root.pattern == "" && n.real != "" {
			whole = append(whole, n.real)
		}
	}
	for _, f := range t.files {
		paths = append(paths, f.real)
	}
	return t.sinks.checkComplete(whole, paths)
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
