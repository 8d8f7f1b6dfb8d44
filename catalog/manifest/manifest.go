// Package manifest makes a catalog from a JSON description of tables, so that a query can be
// planned without touching a data file.
package manifest

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"splitql-proxy/catalog"
	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/internal/vector"
)

// Manifest describes tables, and perhaps how to form fragments. docs/planning.md has the format.
type Manifest struct {
	Tables       []table    `json:"tables"`
	Fragments    int        `json:"fragments"`
	MaxFragments int        `json:"max_fragments"`
	WorkerMemory int64      `json:"worker_memory_bytes"`
	FileGroups   [][]string `json:"file_groups"`

	snapshots map[catalog.Name]*catalog.Snapshot
}

type table struct {
	Schema  string `json:"schema"`
	Name    string `json:"name"`
	Columns []struct {
		Name string `json:"name"`
		Type string `json:"type"`
	} `json:"columns"`
	Files []file `json:"files"`
}

type file struct {
	Path       string                `json:"path"`
	Bytes      int64                 `json:"bytes"`
	Rows       *int64                `json:"rows"`
	RowGroups  []int64               `json:"row_groups"`
	Statistics map[string]statistics `json:"statistics"`
	// Partition holds the values of columns that are not in the file.
	Partition map[string]any `json:"partition"`
}

type statistics struct {
	Min   any    `json:"min"`
	Max   any    `json:"max"`
	Nulls *int64 `json:"nulls"`
}

// Read reads a manifest. typeOf resolves the name of a PostgreSQL type.
func Read(r io.Reader, typeOf func(name string) (pgtypes.Type, error)) (*Manifest, error) {
	m := &Manifest{snapshots: map[catalog.Name]*catalog.Snapshot{}}
	decoder := json.NewDecoder(r)
	decoder.DisallowUnknownFields()
	decoder.UseNumber()
	if err := decoder.Decode(m); err != nil {
		return nil, err
	}
	if min(int64(m.Fragments), int64(m.MaxFragments), m.WorkerMemory) < 0 {
		return nil, fmt.Errorf("fragments, max_fragments and worker_memory_bytes cannot be negative")
	}
	ungrouped := map[string]bool{}
	for _, t := range m.Tables {
		name := catalog.Name{Schema: cmp.Or(t.Schema, "public"), Name: t.Name}
		if t.Name == "" || m.snapshots[name] != nil {
			return nil, fmt.Errorf("each table needs a name of its own, and %q is none", t.Name)
		}
		snapshot, err := t.snapshot(name, typeOf)
		if err != nil {
			return nil, fmt.Errorf("table %q: %w", t.Name, err)
		}
		m.snapshots[name] = snapshot
		for _, f := range t.Files {
			ungrouped[f.Path] = true
		}
	}
	for _, path := range slices.Concat(m.FileGroups...) {
		if !ungrouped[path] {
			return nil, fmt.Errorf("file_groups: %q is in no table, or in two groups", path)
		}
		delete(ungrouped, path)
	}
	return m, nil
}

// Snapshot implements catalog.Source.
func (m *Manifest) Snapshot(_ context.Context, schema, name string) (*catalog.Snapshot, error) {
	return m.snapshots[catalog.Name{Schema: schema, Name: name}], nil
}

// bytesPerRow guesses the rows of a file that gives only its size. The guess steers and never answers.
const bytesPerRow = 32

func (t table) snapshot(name catalog.Name, typeOf func(string) (pgtypes.Type, error)) (*catalog.Snapshot, error) {
	s := &catalog.Snapshot{Table: &catalog.Table{Schema: name.Schema, Name: name.Name}}
	slices.SortFunc(t.Files, func(a, b file) int { return strings.Compare(a.Path, b.Path) })
	for i, f := range t.Files {
		piece, err := t.piece(f)
		if err == nil && i > 0 && t.Files[i-1].Path == f.Path {
			err = fmt.Errorf("it is listed twice")
		}
		if err != nil {
			return nil, fmt.Errorf("file %q: %w", f.Path, err)
		}
		s.Pieces, s.Rows, s.Bytes = append(s.Pieces, piece), s.Rows+piece.Rows, s.Bytes+piece.Bytes
	}
	var bounds []*catalog.Bounds
	for _, c := range t.Columns {
		columnType, err := typeOf(c.Type)
		var b *catalog.Bounds
		if err == nil && columnType.OID == pgtypes.Numeric && columnType.Precision == 0 {
			err = fmt.Errorf("a numeric needs a precision of at most 38")
		}
		if err == nil {
			b, err = t.bounds(c.Name, columnType, s.Pieces)
		}
		if err != nil {
			return nil, fmt.Errorf("column %q: %w", c.Name, err)
		}
		origin := catalog.Origin{Field: c.Name, Stored: true}
		origin.Partition = slices.ContainsFunc(t.Files, func(f file) bool { _, ok := f.Partition[c.Name]; return ok })
		s.Table.Columns = append(s.Table.Columns, catalog.Column{Name: c.Name, Type: columnType})
		s.Origins, bounds = append(s.Origins, origin), append(bounds, b)
	}
	s.Bounds = func(column int) *catalog.Bounds { return bounds[column] }
	return s, nil
}

func (t table) piece(f file) (*catalog.Piece, error) {
	piece := &catalog.Piece{Path: f.Path, Location: f.Path, Bytes: f.Bytes, Rows: 1 + f.Bytes/bytesPerRow, RowGroups: f.RowGroups}
	grouped := int64(0)
	for _, rows := range f.RowGroups {
		grouped += rows
	}
	if f.Rows != nil {
		piece.Rows = *f.Rows
	}
	switch {
	case f.Path == "" || f.Bytes < 0 || piece.Rows < 0:
		return nil, fmt.Errorf("it needs a path, and its counts cannot be negative")
	case f.RowGroups != nil && (f.Rows == nil || grouped != piece.Rows):
		return nil, fmt.Errorf("row_groups must add up to rows")
	}
	for _, name := range slices.Concat(slices.Collect(maps.Keys(f.Statistics)), slices.Collect(maps.Keys(f.Partition))) {
		if !t.has(name) {
			return nil, fmt.Errorf("the table has no column %q", name)
		}
	}
	return piece, nil
}

func (t table) has(column string) bool {
	for _, c := range t.Columns {
		if c.Name == column {
			return true
		}
	}
	return false
}

func (t table) bounds(column string, columnType pgtypes.Type, pieces []*catalog.Piece) (*catalog.Bounds, error) {
	b := &catalog.Bounds{Min: vector.New(columnType.Storage()), Max: vector.New(columnType.Storage()), Exact: make([]bool, len(pieces))}
	for i, f := range t.Files {
		stats, nulls := f.Statistics[column], int64(-1)
		// A count of NULLs that equals a guess at the rows would pass for "all NULL".
		if stats.Nulls != nil && (f.Rows != nil || *stats.Nulls == 0) {
			nulls = *stats.Nulls
		}
		if value, ok := f.Partition[column]; ok {
			if stats, nulls = (statistics{Min: value, Max: value}), 0; value == nil {
				nulls = pieces[i].Rows
			}
		}
		b.Nulls = append(b.Nulls, nulls)
		if err := cmp.Or(appendValue(&b.Min, columnType, stats.Min), appendValue(&b.Max, columnType, stats.Max)); err != nil {
			return nil, fmt.Errorf("file %q: %w", f.Path, err)
		}
	}
	return b, nil
}

func appendValue(v *vector.Vector, t pgtypes.Type, written any) error {
	if written == nil {
		v.AppendNull()
		return nil
	}
	return catalog.AppendParsed(v, t, fmt.Sprint(written))
}
