// Package textfile makes a table of CSV or JSON Lines files. Each version of a file is read
// through once, so that a column's type is one that fits every row of every file.
package textfile

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"splitql-proxy/catalog"
	"splitql-proxy/catalog/footer"
	"splitql-proxy/catalog/store"
	"splitql-proxy/catalog/tableformat"
	"splitql-proxy/internal/pgerr"
)

// The formats.
const (
	CSV       = "csv"
	JSONLines = "jsonl"
)

var (
	formats      = map[string]string{".csv": CSV, ".tsv": CSV, ".jsonl": JSONLines, ".ndjson": JSONLines}
	compressions = map[string]string{".gz": "gzip"}
)

// FormatOf returns the format that a file's name gives away, or "".
func FormatOf(name string) string {
	if name = strings.ToLower(name); compressions[path.Ext(name)] != "" {
		name = strings.TrimSuffix(name, path.Ext(name))
	}
	return formats[path.Ext(name)]
}

// Reader keeps one table current. It is not safe for concurrent use.
type Reader struct {
	Store  *store.Store
	Name   catalog.Name
	Format string
	// Delimiter is that of CSV. If it is empty, each file's header tells.
	Delimiter string

	surveys  tableformat.Memo[*survey]
	files    []*survey
	snapshot *catalog.Snapshot
}

// survey is what reading one version of a file has found.
type survey struct {
	piece   catalog.Piece
	root    string
	format  catalog.TextFormat
	columns []footer.Column
}

// Snapshot returns the table that the given files, sorted by path, make.
func (r *Reader) Snapshot(ctx context.Context, objects []store.Object) (*catalog.Snapshot, error) {
	key := func(i int) string { return objects[i].Path + "\x00" + objects[i].Version }
	files, err := r.surveys.All(ctx, len(objects), key, func(ctx context.Context, i int) (*survey, error) {
		s, err := r.survey(ctx, objects[i])
		return s, store.Damaged(objects[i].Path, err)
	})
	if err != nil {
		return nil, err
	}
	if r.snapshot != nil && slices.Equal(files, r.files) {
		return r.snapshot, nil
	}
	columns := r.unify(files)
	if len(columns) == 0 {
		return nil, pgerr.New(pgerr.ObjectNotInPrerequisiteState, "table %q has no %s files with columns", r.Name.Name, r.Format)
	}
	r.files, r.snapshot = files, r.assemble(files, columns)
	return r.snapshot, nil
}

// unify matches columns by name. Types that no other holds are text in CSV, and jsonb in JSON.
func (r *Reader) unify(files []*survey) []footer.Column {
	var columns []footer.Column
	places := map[string]int{}
	for _, file := range files {
		for _, column := range file.columns {
			place, known := places[r.fold(column.Name)]
			if !known {
				place, columns = len(columns), append(columns, column)
				places[r.fold(column.Name)] = place
			}
			columns[place].Type = r.widen(columns[place].Type, column.Type)
		}
	}
	return columns
}

func (r *Reader) fold(name string) string {
	if r.Format == CSV {
		return footer.FoldName(name)
	}
	return name
}

func (r *Reader) widen(a, b footer.Type) footer.Type {
	wide, ok := footer.Widen(a, b)
	switch {
	case ok && (a.Kind == footer.Null || wide.Kind != footer.Text || a == b || b.Kind == footer.Null):
		return wide
	case r.Format == CSV:
		return tableformat.Text
	}
	return footer.Type{Kind: footer.JSON}
}

func (r *Reader) assemble(files []*survey, columns []footer.Column) *catalog.Snapshot {
	s := &catalog.Snapshot{Table: &catalog.Table{Schema: r.Name.Schema, Name: r.Name.Name}}
	for _, column := range columns {
		s.Table.Columns = append(s.Table.Columns, catalog.Column{Name: catalog.Identifier(column.Name), Type: column.Type.Postgres()})
		s.Origins = append(s.Origins, catalog.Origin{Stored: true, Field: column.Name})
	}
	if r.snapshot != nil && slices.Equal(s.Table.Columns, r.snapshot.Table.Columns) {
		s.Table = r.snapshot.Table
	}
	roots := map[string]bool{}
	var examples []*survey
	for _, file := range files {
		piece := file.piece
		if piece.Mapping = slices.IndexFunc(examples, file.isLaidOutAs); piece.Mapping < 0 {
			piece.Mapping, examples, s.Mappings = len(examples), append(examples, file), append(s.Mappings, r.mapping(file, columns))
		}
		s.Pieces, s.Rows, s.Bytes, roots[file.root] = append(s.Pieces, &piece), s.Rows+piece.Rows, s.Bytes+piece.Bytes, true
	}
	s.Roots = slices.Sorted(maps.Keys(roots))
	s.Bounds = catalog.LazyBounds(s, make([]catalog.BoundsBuilder, len(columns)), func(b *catalog.Bounds, _, _ int) {
		tableformat.Stats{Nulls: -1}.AppendTo(b)
	})
	return s
}

func (s *survey) isLaidOutAs(other *survey) bool {
	return s.format == other.format && (s.format.JSON || slices.EqualFunc(s.columns, other.columns, func(a, b footer.Column) bool { return a.Name == b.Name }))
}

func (r *Reader) mapping(file *survey, columns []footer.Column) catalog.Mapping {
	mapping := catalog.Mapping{Text: &file.format}
	for _, column := range columns {
		place := slices.IndexFunc(file.columns, func(c footer.Column) bool { return r.fold(c.Name) == r.fold(column.Name) })
		field := tableformat.Field{Type: column.Type}
		mapping.Fields = append(mapping.Fields, catalog.Field{ID: place, Source: column.Name, Type: field.DuckType()})
	}
	return mapping
}
