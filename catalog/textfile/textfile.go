// Package textfile makes a table of CSV or JSON Lines files. Each version of a file is read
// through once, so that a column's type is one that fits every row of every file.
package textfile

import (
	"cmp"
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
	"splitql-proxy/internal/vector"
)

// The formats.
const (
	CSV       = "csv"
	JSONLines = "jsonl"
)

var (
	formats      = map[string]string{".csv": CSV, ".tsv": CSV, ".jsonl": JSONLines, ".ndjson": JSONLines}
	compressions = map[string]string{".gz": "gzip", ".gzip": "gzip", ".zst": "zstd", ".zstd": "zstd"}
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
	Store   *store.Store
	Name    catalog.Name
	Format  string
	Options CSVOptions

	surveys  tableformat.Memo[*survey]
	files    []*survey
	columns  []column
	snapshot *catalog.Snapshot
}

// survey is what reading one version of a file has found.
type survey struct {
	piece catalog.Piece
	root  string
	// format has no Values.
	format catalog.TextFormat
	names  []string
	// tallies is parallel to names.
	tallies []tally
	// padded is set if a space follows each delimiter.
	padded bool
}

// column is one of the table's.
type column struct {
	name           string
	spelling       *spelling
	t              footer.Type
	hasNullWords   bool
	hasNanoseconds bool
}

// duckType is what its expression gives. A number that no DECIMAL holds stays text until the scan stores it.
func (c column) duckType() string {
	if c.t == anyNumber {
		return "VARCHAR"
	}
	return (&tableformat.Field{Type: c.t}).DuckType()
}

// maxColumns is PostgreSQL's limit.
const maxColumns = 1600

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
	columns, err := r.unify(files)
	if err != nil {
		return nil, err
	}
	r.snapshot = r.assemble(files, columns)
	r.files, r.columns = files, columns
	return r.snapshot, nil
}

func (r *Reader) survey(ctx context.Context, o store.Object) (*survey, error) {
	_, release, err := r.Store.Hold(ctx, o)
	if err != nil {
		return nil, err
	}
	defer release()
	location, root, err := r.Store.Locate(o)
	if err != nil {
		return nil, err
	}
	s := &survey{piece: catalog.Piece{Path: o.Path, Location: location, Version: o.Version, Bytes: o.Size}, root: root}
	s.format.Options = "hive_partitioning = false, compression = " + vector.Quote(cmp.Or(s.compression(), "none"))
	if r.Format == JSONLines {
		return s, s.readJSON(ctx)
	}
	return s, s.readCSV(ctx, &r.Options)
}

func (s *survey) compression() string { return compressions[strings.ToLower(path.Ext(s.piece.Path))] }

// from returns what follows FROM to read the file.
func (s *survey) from(format *catalog.TextFormat) string {
	return format.From("[{filename: " + vector.Quote(s.piece.Location) + "}]")
}

// unify matches columns by name, and settles how each is spelled.
func (r *Reader) unify(files []*survey) ([]column, error) {
	var columns []column
	var tallies []tally
	places := map[string]int{}
	for _, file := range files {
		for i, name := range file.names {
			place, known := places[r.fold(name)]
			if !known {
				place, columns, tallies = len(columns), append(columns, column{name: name}), append(tallies, tally{})
				places[r.fold(name)] = place
			}
			tallies[place].merge(&file.tallies[i])
		}
	}
	if len(columns) == 0 {
		return nil, pgerr.New(pgerr.ObjectNotInPrerequisiteState, "table %q has no columns: it has no %s files, or only empty ones", r.Name.Name, r.Format)
	}
	for i := range columns {
		var err error
		if columns[i].hasNullWords = tallies[i].hasNullWords; r.Format == JSONLines {
			columns[i].spelling = tallies[i].settleJSON()
		} else if columns[i].spelling, err = tallies[i].settleCSV(columns[i].name); err != nil {
			return nil, err
		}
		columns[i].t, columns[i].hasNanoseconds = tallies[i].typeOf(columns[i].spelling), tallies[i].hasNanoseconds
	}
	return columns, nil
}

func (r *Reader) fold(name string) string {
	if r.Format == CSV {
		return footer.FoldName(name)
	}
	return name
}

func (r *Reader) assemble(files []*survey, columns []column) *catalog.Snapshot {
	s := &catalog.Snapshot{Table: &catalog.Table{Schema: r.Name.Schema, Name: r.Name.Name}}
	for _, column := range columns {
		s.Table.Columns = append(s.Table.Columns, catalog.Column{Name: catalog.Identifier(column.name), Type: column.t.Postgres()})
		s.Origins = append(s.Origins, catalog.Origin{Stored: true, Field: column.name})
	}
	if slices.Equal(columns, r.columns) {
		s.Table = r.snapshot.Table
	}
	roots := map[string]bool{}
	var examples []*survey
	for _, file := range files {
		piece := file.piece
		if piece.Mapping = slices.IndexFunc(examples, file.isLaidOutAs); piece.Mapping < 0 {
			piece.Mapping, examples, s.Mappings = len(examples), append(examples, file), append(s.Mappings, r.mapping(file, columns))
		}
		// Another file can change what a file's values mean, as by showing that days come before months.
		piece.ID = catalog.PieceID(&piece, *s.Mappings[piece.Mapping].Text)
		s.Pieces, s.Rows, s.Bytes, roots[file.root] = append(s.Pieces, &piece), s.Rows+piece.Rows, s.Bytes+piece.Bytes, true
	}
	s.Roots = slices.Sorted(maps.Keys(roots))
	s.Bounds = catalog.LazyBounds(s, make([]catalog.BoundsBuilder, len(columns)), func(b *catalog.Bounds, _, _ int) {
		tableformat.Stats{Nulls: -1}.AppendTo(b)
	})
	return s
}

func (s *survey) isLaidOutAs(other *survey) bool {
	return s.format.Options == other.format.Options && s.padded == other.padded && (s.format.Function == jsonReader || slices.Equal(s.names, other.names))
}

func (r *Reader) mapping(file *survey, columns []column) catalog.Mapping {
	format, places := file.format, map[string]int{}
	for i, name := range file.names {
		places[r.fold(name)] = i
	}
	for _, column := range columns {
		value := "NULL::" + column.duckType()
		if r.Format == JSONLines {
			value = jsonValue(column)
		} else if place, has := places[r.fold(column.name)]; has {
			value = file.csvValue(place, column)
		}
		format.Values = append(format.Values, value)
	}
	return catalog.Mapping{Text: &format}
}
