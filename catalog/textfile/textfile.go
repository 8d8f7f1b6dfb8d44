// Package textfile finds the columns of CSV and JSON files, and tells DuckDB how to read them. Each version of
// a file is read through once, so that a column's type is one that fits every row of every file.
package textfile

import (
	"cmp"
	"context"
	"errors"
	"path"
	"strings"

	"splitql-proxy/catalog"
	"splitql-proxy/catalog/rawtext"
	"splitql-proxy/internal/pgerr"
)

// The formats. The two of JSON differ only in the names of their files: either reads objects, or an array of them.
const (
	CSV       = "csv"
	JSONLines = "jsonl"
	JSON      = "json"
)

var formats = map[string]string{".csv": CSV, ".tsv": CSV, ".jsonl": JSONLines, ".ndjson": JSONLines, ".json": JSON}

// FormatOf returns the format that a file's name gives away, or "".
func FormatOf(name string) string {
	if name = strings.ToLower(name); rawtext.Compression(name) != "" {
		name = strings.TrimSuffix(name, path.Ext(name))
	}
	return formats[path.Ext(name)]
}

// maxColumns is PostgreSQL's limit.
const maxColumns = 1600

// Survey is what reading one version of a file has found.
type Survey struct {
	Rows int64
	// Names is empty for a file with nothing in it.
	Names []string
	// Clean is nil if DuckDB can read the file as it is.
	Clean *catalog.Dialect

	isJSON bool
	// options are DuckDB's, for the file or its clean copy.
	options string
	// tallies is parallel to Names.
	tallies []tally
}

// Read surveys a file, on all cores if it is large and plain.
func Read(ctx context.Context, source rawtext.Source, format string, options *Options) (*Survey, error) {
	source.Encoding = options.Encoding
	if format == CSV {
		return readCSV(ctx, &source, options)
	}
	return readJSON(ctx, &source, options)
}

// Peek returns the names in a file's header or first object. There are none if it does not start like rows.
func Peek(ctx context.Context, source rawtext.Source, format string) ([]string, error) {
	if format != CSV {
		return peekJSON(ctx, &source)
	}
	h, err := readHeader(ctx, &source, &Options{}, false)
	if err != nil {
		return nil, err
	}
	if !h.isWords() {
		return nil, errors.New("its first line may be a row")
	}
	return h.cells, nil
}

// Layout is the same for files that one TextFormat reads.
func (s *Survey) Layout() string {
	if s.isJSON {
		return s.options
	}
	return s.options + "\x00" + strings.Join(s.Names, "\x00")
}

// readFrom has DuckDB read a clean copy if the file needs one, for the given reason or its compression.
func (s *Survey) readFrom(source *rawtext.Source, dialect catalog.Dialect, needsCopy bool) {
	compression := cmp.Or(rawtext.Compression(source.Path), "none")
	if needsCopy || compression != "none" && compression != "gzip" && compression != "zstd" {
		s.Clean, compression = &dialect, "none"
	}
	s.options = "hive_partitioning = false, compression = '" + compression + "'"
}

// lineError is a fault in the record at an offset.
type lineError struct {
	offset int64
	cause  error
}

func (e *lineError) Error() string { return e.cause.Error() }
func (e *lineError) Unwrap() error { return e.cause }

// explain gives a fault in a file's content its line, and says what to do about it.
func explain(ctx context.Context, source *rawtext.Source, err error) error {
	fault, ok := errors.AsType[*lineError](err)
	if !ok || ctx.Err() != nil {
		return cmp.Or(context.Cause(ctx), err)
	}
	explained := pgerr.New(pgerr.DataCorrupted, "could not read line %d of %q: %v", source.LineAt(fault.offset), source.Path, fault.cause)
	switch {
	case errors.Is(err, rawtext.ErrNotUTF8):
		return explained.WithHint(`Save it as UTF-8, or set encoding in the table's configuration, as in encoding = "windows-1252".`)
	case errors.As(err, new(*rawtext.WidthError)):
		return explained.WithHint("Each line must have as many fields as the header. " + skipHint)
	}
	return explained
}
