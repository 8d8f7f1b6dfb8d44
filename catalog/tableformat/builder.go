// Package tableformat holds what Delta, Iceberg and DuckLake have in common. Each reads its own
// metadata into a Table, from which a Builder makes an ordinary snapshot.
package tableformat

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/RoaringBitmap/roaring/v2"

	"splitql-proxy/catalog"
	"splitql-proxy/catalog/store"
	"splitql-proxy/internal/pgerr"
)

// ErrNoTable says that a path holds no table of the format, or no longer does.
var ErrNoTable = errors.New("there is no such table")

// Table is one version of a table, as its format describes it.
type Table struct {
	// Home is the folder that holds most of its files.
	Home   string
	Fields []Field
	// Dropped holds former columns that files of keys name.
	Dropped []Field
	// ByName is set if files are read by the fields' Source, and not by their ID.
	ByName bool
	Files  []*File
}

// File is a data file.
type File struct {
	store.Object
	// Rows counts deleted ones too. If it is negative, the footer is asked.
	Rows int64
	// Names is nil unless this file alone is read by name.
	Names *Names
	// Partition holds the values that all rows have, by field id.
	Partition map[int]Value
	// Stats may be nil. It is asked only of scalar columns, and only once a query needs them.
	Stats func(*Field) Stats

	// Deleted may be nil. The other three are as in catalog.Deletes.
	Deleted         *roaring.Bitmap
	Equal           []*KeyFile
	Sequence, Scope int64
}

// Names is a table's Fields and Dropped ones, with the Source that some files have for each.
type Names struct{ Fields []Field }

// KeyFile is as in catalog, but with field ids.
type KeyFile struct {
	store.Object
	Rows            int64
	IDs             []int
	Sequence, Scope int64
}

// Builder makes one table's successive snapshots. A file keeps its piece, and so whatever is
// remembered of it, until the rows that it yields may have changed.
type Builder struct {
	Store *store.Store
	Name  catalog.Name

	// The rest starts anew when the fields change.
	table    *catalog.Table
	fields   []Field
	mappings []catalog.Mapping
	bounds   []catalog.BoundsBuilder
	pieces   Memo[*placed]
	keyFiles Memo[*placed]
}

// placed is a piece and the real folder that holds it.
type placed struct {
	catalog.KeyFile
	root string
}

// Build returns a new snapshot.
func (b *Builder) Build(ctx context.Context, t *Table) (*catalog.Snapshot, error) {
	if err := b.adopt(t); err != nil {
		return nil, err
	}
	files := slices.SortedFunc(slices.Values(t.Files), func(a, b *File) int { return strings.Compare(a.Path, b.Path) })
	for i, f := range files {
		if i > 0 && f.Path == files[i-1].Path {
			return nil, pgerr.Unsupported("a table that lists a file twice (%s)", f.Path)
		}
	}
	keys, err := b.placeKeyFiles(ctx, t)
	if err != nil {
		return nil, err
	}
	pieces, err := b.placeFiles(ctx, t, files, keys)
	if err != nil {
		return nil, err
	}
	s := &catalog.Snapshot{Table: b.table, Mappings: b.mappings, Pieces: make([]*catalog.Piece, len(pieces)), Origins: origins(t)}
	for i, p := range pieces {
		s.Pieces[i], s.Rows, s.Bytes = &p.Piece, s.Rows+p.Rows, s.Bytes+p.Bytes
		if store.IsURL(p.Path) {
			s.FetchBytes = b.Store.FetchBytes()
		}
	}
	s.Roots, s.Fetch = rootsOf(t.Home, slices.AppendSeq(pieces, maps.Values(keys))), b.Store.Fetcher(s, nil)
	s.Bounds = catalog.LazyBounds(s, b.bounds, func(bounds *catalog.Bounds, column, piece int) {
		files[piece].statsOf(&t.Fields[column], s.Pieces[piece]).AppendTo(bounds)
	})
	return s, nil
}

// adopt starts anew unless the fields are those of the last snapshot.
func (b *Builder) adopt(t *Table) error {
	fields := slices.Concat(t.Fields, t.Dropped)
	if b.table != nil && len(b.table.Columns) == len(t.Fields) && reflect.DeepEqual(fields, b.fields) && b.mappings[0].ByName == t.ByName {
		return nil
	}
	table := &catalog.Table{Schema: b.Name.Schema, Name: b.Name.Name}
	for i := range t.Fields {
		table.Columns = append(table.Columns, catalog.Column{Name: catalog.Identifier(t.Fields[i].Name), Type: t.Fields[i].Postgres()})
	}
	if len(table.Columns) == 0 {
		return pgerr.Unsupported("a table without columns (%s)", t.Home)
	}
	*b = Builder{
		Store: b.Store, Name: b.Name, table: table, fields: fields,
		mappings: []catalog.Mapping{mappingOf(fields, t.ByName)}, bounds: make([]catalog.BoundsBuilder, len(t.Fields)),
	}
	return nil
}

func mappingOf(fields []Field, byName bool) catalog.Mapping {
	mapping := catalog.Mapping{ByName: byName}
	for i := range fields {
		mapping.Fields = append(mapping.Fields, fields[i].mapped())
	}
	return mapping
}

// mappingFor returns a place in the mappings, which only grow.
func (b *Builder) mappingFor(names *Names) int {
	mapping := mappingOf(names.Fields, true)
	place := slices.IndexFunc(b.mappings, func(known catalog.Mapping) bool { return reflect.DeepEqual(known, mapping) })
	if place < 0 {
		place, b.mappings = len(b.mappings), append(b.mappings, mapping)
	}
	return place
}

func origins(t *Table) []catalog.Origin {
	origins := make([]catalog.Origin, len(t.Fields))
	for i, field := range t.Fields {
		partition := slices.ContainsFunc(t.Files, func(f *File) bool { return f.Partition[field.ID] != nil })
		origins[i] = catalog.Origin{Stored: !field.Partition, Field: field.Name, Partition: partition}
	}
	return origins
}

func rootsOf(home string, pieces []*placed) []string {
	home, err := filepath.EvalSymlinks(home)
	roots := map[string]bool{}
	for _, p := range pieces {
		if err == nil && strings.HasPrefix(p.root, home+"/") {
			roots[home] = true
		} else {
			roots[p.root] = true
		}
	}
	return slices.Sorted(maps.Keys(roots))
}

func (b *Builder) place(ctx context.Context, t *Table, o store.Object, rows int64) (*placed, error) {
	if err := CheckReach(t.Home, o.Path); err != nil {
		return nil, err
	}
	if rows < 0 {
		layout, err := b.Store.Layout(ctx, o)
		if err != nil {
			return nil, err
		}
		rows = layout.Rows()
	}
	location, root, err := b.Store.Locate(o)
	p := &placed{root: root}
	p.Piece = catalog.Piece{
		Path: o.Path, Location: catalog.NewSpelling() + location, Version: o.Version, ID: catalog.NewPieceID(),
		Rows: rows, Bytes: o.Size, Immutable: true, Content: o.Content,
	}
	return p, err
}

func (b *Builder) placeKeyFiles(ctx context.Context, t *Table) (map[*KeyFile]*placed, error) {
	byFile := map[*KeyFile]*placed{}
	for _, f := range t.Files {
		for _, keys := range f.Equal {
			byFile[keys] = nil
		}
	}
	files := slices.Collect(maps.Keys(byFile))
	identity := func(i int) string { return fmt.Sprint(*files[i]) }
	all, err := b.keyFiles.All(ctx, len(files), identity, func(ctx context.Context, i int) (*placed, error) {
		p, err := b.place(ctx, t, files[i].Object, files[i].Rows)
		if err != nil {
			return nil, err
		}
		p.Sequence, p.Scope = files[i].Sequence, files[i].Scope
		for _, id := range files[i].IDs {
			p.Columns = append(p.Columns, slices.IndexFunc(b.fields, func(f Field) bool { return f.ID == id }))
		}
		if len(p.Columns) == 0 || slices.Contains(p.Columns, -1) {
			return nil, pgerr.Unsupported("an equality delete on anything but top-level columns (%s)", p.Path)
		}
		return p, nil
	})
	for i, p := range all {
		byFile[files[i]] = p
	}
	return byFile, err
}

func (b *Builder) placeFiles(ctx context.Context, t *Table, files []*File, keys map[*KeyFile]*placed) ([]*placed, error) {
	mappings := map[*Names]int{nil: 0}
	for _, f := range files {
		if _, known := mappings[f.Names]; !known {
			mappings[f.Names] = b.mappingFor(f.Names)
		}
	}
	deletes := make([]*catalog.Deletes, len(files))
	identity := func(i int) string {
		deletes[i] = files[i].deletes(keys)
		return files[i].identity(mappings[files[i].Names], deletes[i])
	}
	return b.pieces.All(ctx, len(files), identity, func(ctx context.Context, i int) (*placed, error) {
		p, err := b.place(ctx, t, files[i].Object, files[i].Rows)
		if err == nil {
			p.Mapping, p.Deletes, p.Inexact = mappings[files[i].Names], deletes[i], deletes[i] != nil
		}
		return p, err
	})
}

func (f *File) deletes(keys map[*KeyFile]*placed) *catalog.Deletes {
	deletes := &catalog.Deletes{Sequence: f.Sequence, Scope: f.Scope}
	if f.Deleted != nil && !f.Deleted.IsEmpty() {
		deletes.Positions, _ = f.Deleted.ToBytes() // Writing to memory cannot fail.
	}
	for _, file := range f.Equal {
		deletes.Equal = append(deletes.Equal, &keys[file].KeyFile)
	}
	if deletes.Positions == nil && deletes.Equal == nil {
		return nil
	}
	return deletes
}

// identity covers everything but the fields that the file's rows depend on.
func (f *File) identity(mapping int, deletes *catalog.Deletes) string {
	id := fmt.Appendf(nil, "%q %q %d %d %d", f.Path, f.Version, f.Size, f.Rows, mapping)
	for _, field := range slices.Sorted(maps.Keys(f.Partition)) {
		if value := f.Partition[field]; value != nil {
			id = value.AppendIdentity(fmt.Appendf(id, " %d=", field), 0)
		}
	}
	if deletes != nil {
		id = fmt.Appendf(id, " %x %d %d", sha256.Sum256(deletes.Positions), deletes.Sequence, deletes.Scope)
		for _, keys := range deletes.Equal {
			id = strconv.AppendUint(append(id, ' '), keys.ID, 10)
		}
	}
	sum := sha256.Sum256(id)
	return string(sum[:16])
}
