package lake

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"splitql-proxy/catalog"
	"splitql-proxy/catalog/textfile"
	"splitql-proxy/internal/pgerr"
)

// assembly makes a table's successive snapshots from loose files, wherever they are.
type assembly struct {
	name catalog.Name
	// configured is set for a table that exists even when it has no files.
	configured bool
	// foundAt is the TableSpec's.
	foundAt string
	// format and options are those of its roots.
	format  string
	options *textfile.Options
	surveys *surveys
	quiet   time.Duration
	layouts layouts
	// keys holds the columnKey of each column.
	keys     []string
	builders []catalog.BoundsBuilder
	quirks   map[*layout][]catalog.ColumnQuirk
	// text is nil for Parquet.
	text *textfile.Schema
	// snapshot is the latest that could be made, and published holds its files.
	snapshot  *catalog.Snapshot
	published []*file
	// losses is nil unless some of those have gone.
	losses *losses
}

func (c *Catalog) newAssembly(spec *TableSpec, roots []*root, configured bool) assembly {
	return assembly{name: spec.Name, configured: configured, foundAt: spec.foundAt, format: roots[0].format, options: cmp.Or(spec.Text, noOptions), surveys: c.surveys, quiet: c.quiet}
}

var noOptions = &textfile.Options{}

// failed adds the table's last columns to an error.
func (a *assembly) failed(err error) error {
	if err == nil || a.snapshot == nil {
		return err
	}
	return &catalog.Unreadable{Last: a.snapshot.Table, Err: err}
}

// latest returns the snapshot, or nil if the table is only a folder without data.
func (a *assembly) latest(files []*file, where string) (*catalog.Snapshot, error) {
	switch {
	case len(files) == 0 && !a.configured:
		return nil, nil
	case a.snapshot == nil:
		return nil, pgerr.New(pgerr.ObjectNotInPrerequisiteState, "table %q has no %s files in %q", a.name.Name, formatNames[a.format], where)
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
	roots, text := map[string]bool{}, textMappings{schema: a.text, places: map[string]int{}}
	for i, f := range files {
		if f.text != nil {
			next.Pieces[i] = text.pieceOf(f)
		} else {
			next.Pieces[i] = f.pieceWith(a.quirks[f.layout])
		}
		next.Rows += f.Rows
		next.Bytes += f.Bytes
		if i == 0 || f.root != files[i-1].root {
			roots[f.root] = true
		}
	}
	next.Roots, next.Mappings = slices.Sorted(maps.Keys(roots)), text.mappings
	keys := a.keys
	next.Bounds = catalog.LazyBounds(next, a.builders, func(b *catalog.Bounds, column, piece int) {
		appendBounds(b, files[piece], keys[column], next.Table.Columns[column])
		if files[piece].text != nil {
			b.Sizes = nil
		}
	})
	finish(next)
	a.snapshot, a.published, a.losses = next, files, nil
	return nil
}

// describe sets a snapshot's schema, keeping its Table if the columns are the same.
func (a *assembly) describe(next *catalog.Snapshot, files []*file) error {
	if a.foundAt != "" {
		if err := a.checkOneKind(files); err != nil {
			return err
		}
	}
	text, err := settleText(files, a.options)
	if err != nil {
		return err
	}
	unified, err := unify(files, text)
	if err != nil {
		return err
	}
	next.Origins, next.Structures, a.quirks, a.text = unified.origins, unified.structures, unified.quirks, text
	if next.Table == nil || !slices.Equal(next.Table.Columns, unified.columns) || !slices.Equal(a.keys, unified.keys) {
		next.Table = &catalog.Table{Schema: a.name.Schema, Name: a.name.Name, Columns: unified.columns}
		a.keys, a.builders = unified.keys, make([]catalog.BoundsBuilder, len(unified.columns))
	}
	return nil
}
