package lake

import (
	"maps"
	"slices"

	"splitql-proxy/catalog"
	"splitql-proxy/internal/pgerr"
)

// assembly makes a table's successive snapshots from loose Parquet files, wherever they are.
type assembly struct {
	name catalog.Name
	// configured is set for a table that exists even when it has no files.
	configured bool
	layouts    layouts
	// keys holds the columnKey of each column.
	keys     []string
	builders []catalog.BoundsBuilder
	quirks   map[*layout][]catalog.ColumnQuirk
	// snapshot is the latest that could be made.
	snapshot *catalog.Snapshot
}

// latest returns the snapshot, or nil if the table is only a folder without data.
func (a *assembly) latest(files []*file, where string) (*catalog.Snapshot, error) {
	switch {
	case len(files) == 0 && !a.configured:
		return nil, nil
	case a.snapshot == nil:
		return nil, pgerr.New(pgerr.ObjectNotInPrerequisiteState, "table %q has no Parquet files in %q", a.name.Name, where)
	}
	return a.snapshot, nil
}

// assemble makes a snapshot of sorted files. A table that has lost all its files keeps its columns.
func (a *assembly) assemble(files []*file, finish func(*catalog.Snapshot)) error {
	next := &catalog.Snapshot{Pieces: make([]*catalog.Piece, len(files))}
	if a.snapshot != nil {
		next.Table, next.Origins = a.snapshot.Table, a.snapshot.Origins
	}
	if len(files) > 0 {
		if err := a.describe(next, files); err != nil {
			return err
		}
	}
	if next.Table == nil {
		return nil
	}
	roots := map[string]bool{}
	for i, f := range files {
		next.Pieces[i] = f.pieceWith(a.quirks[f.layout])
		next.Rows += f.Rows
		next.Bytes += f.Bytes
		if i == 0 || f.root != files[i-1].root {
			roots[f.root] = true
		}
	}
	next.Roots = slices.Sorted(maps.Keys(roots))
	keys := a.keys
	next.Bounds = catalog.LazyBounds(next, a.builders, func(b *catalog.Bounds, column, piece int) {
		appendBounds(b, files[piece], keys[column], next.Table.Columns[column])
	})
	finish(next)
	a.snapshot = next
	return nil
}

// describe sets a snapshot's schema, keeping its Table if the columns are the same.
func (a *assembly) describe(next *catalog.Snapshot, files []*file) error {
	unified, err := unify(files)
	if err != nil {
		return err
	}
	next.Origins, next.Structures, a.quirks = unified.origins, unified.structures, unified.quirks
	if next.Table == nil || !slices.Equal(next.Table.Columns, unified.columns) || !slices.Equal(a.keys, unified.keys) {
		next.Table = &catalog.Table{Schema: a.name.Schema, Name: a.name.Name, Columns: unified.columns}
		a.keys, a.builders = unified.keys, make([]catalog.BoundsBuilder, len(unified.columns))
	}
	return nil
}
