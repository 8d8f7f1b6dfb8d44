package textfile

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strings"
	"unicode/utf8"

	"splitql-proxy/catalog"
	"splitql-proxy/catalog/footer"
	"splitql-proxy/catalog/store"
	"splitql-proxy/catalog/tableformat"
	"splitql-proxy/internal/vector"
)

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
	s := &survey{
		piece: catalog.Piece{Path: o.Path, Location: location, Version: o.Version, ID: catalog.NewPieceID(), Bytes: o.Size}, root: root,
		format: catalog.TextFormat{JSON: r.Format == JSONLines, Compression: cmp.Or(compressions[strings.ToLower(path.Ext(o.Path))], "none")},
	}
	if s.format.JSON {
		return s, r.surveyJSON(ctx, s)
	}
	if err := s.readHeader(r.Delimiter); err != nil || len(s.columns) == 0 {
		return s, err
	}
	return s, s.surveyCSV(ctx)
}

func (s *survey) call() string {
	return s.format.Call("[{filename: " + vector.Quote(s.piece.Location) + "}]")
}

const maxHeaderBytes = 1 << 20

// readHeader takes the delimiter that makes the most of the first line. Guessing from the rows
// instead could skip some, or take a damaged file for one column.
func (s *survey) readHeader(delimiter string) error {
	file, err := os.Open(s.piece.Location)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	content := io.Reader(file)
	if s.format.Compression == "gzip" {
		if content, err = gzip.NewReader(file); err != nil {
			return err
		}
	}
	head, err := io.ReadAll(io.LimitReader(content, maxHeaderBytes))
	if err != nil {
		return err
	}
	head = bytes.ReplaceAll(bytes.TrimPrefix(head, []byte("\uFEFF")), []byte("\r"), []byte("\n"))
	var names []string
	for _, candidate := range cmp.Or(delimiter, ",;\t|") {
		reader := csv.NewReader(bytes.NewReader(head))
		reader.Comma = candidate
		if fields, err := reader.Read(); errors.Is(err, io.EOF) {
			return nil
		} else if err == nil && len(fields) > len(names) {
			names, s.format.Delimiter = fields, string(candidate)
		}
	}
	// A spreadsheet's title fills only the first cell of its line.
	isTitle := len(names) > 2 && strings.Join(names[1:], "") == ""
	if names == nil || head[0] == '\n' || isTitle {
		return errors.New("its first line is not a header")
	}
	return s.setColumns(names)
}

func (s *survey) setColumns(names []string) error {
	seen := map[string]bool{}
	for i, name := range names {
		switch name = cmp.Or(strings.TrimSpace(name), fmt.Sprint("column", i+1)); {
		case !utf8.ValidString(name) || strings.Contains(name, "\x00"):
			return errors.New("it is not UTF-8")
		case seen[footer.FoldName(name)]:
			return fmt.Errorf("its header has %q twice", name)
		}
		seen[footer.FoldName(name)], s.columns = true, append(s.columns, footer.Column{Name: name})
	}
	s.format.Columns = len(names)
	return nil
}

// spellings are those that can mean only one thing, narrowest first. 01234 and 01/02/2024 stay text.
var spellings = []struct {
	pattern string
	t       footer.Type
}{
	{`(?i)true|false`, tableformat.Boolean},
	{`0|-?[1-9]\d*`, tableformat.BigInt},
	{`-?(0|[1-9]\d{0,14})(\.\d+)?([eE][-+]?\d{1,2})?`, tableformat.Double},
	{`\d{4}-\d\d-\d\d`, tableformat.Date},
	{`\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d(\.\d+)?)?)?`, tableformat.Timestamp},
	{`\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d(\.\d+)?(Z|[-+]\d\d(:?\d\d)?)`, tableformat.TimestampTZ},
}

func (s *survey) surveyCSV(ctx context.Context) error {
	// For each column, a bit for every spelling that all its values have, or NULL if it has none.
	items := []string{"count(*)"}
	for column := range s.columns {
		var bits []string
		for i, spelling := range spellings {
			bits = append(bits, fmt.Sprintf("CASE WHEN NOT regexp_full_match(c%d, '%s') THEN 0 WHEN TRY_CAST(c%[1]d AS %[3]s) IS NULL THEN 0 ELSE %[4]d END",
				column, spelling.pattern, spelling.t.Postgres().Storage(), 1<<i))
		}
		items = append(items, fmt.Sprintf("bit_and(CASE WHEN c%d IS NOT NULL THEN %s END)::BIGINT", column, strings.Join(bits, " + ")))
	}
	return tableformat.Query(ctx, "SELECT "+strings.Join(items, ", ")+" FROM "+s.call(), func(row *vector.Batch) error {
		s.piece.Rows = vector.Values[int64](&row.Columns[0])[0]
		for column := range s.columns {
			if fits := &row.Columns[column+1]; !fits.IsNull(0) {
				s.columns[column].Type = tableformat.Text
				for i, spelling := range slices.Backward(spellings) {
					if vector.Values[int64](fits)[0]&(1<<i) != 0 {
						s.columns[column].Type = spelling.t
					}
				}
			}
		}
		return nil
	})
}

var jsonTypes = map[string]footer.Type{
	"NULL": {}, "BOOLEAN": tableformat.Boolean, "BIGINT": tableformat.BigInt, "DOUBLE": tableformat.Double, "VARCHAR": tableformat.Text,
}

// surveySQL gives each key's types in the order of its place in an object, and then the rows and whether all are objects.
const surveySQL = `WITH lines AS NOT MATERIALIZED (FROM %s)
	SELECT key, CASE WHEN kind = 'UBIGINT' AND TRY_CAST(value AS BIGINT) IS NOT NULL THEN 'BIGINT' ELSE kind END AS type, min(place)
	FROM (SELECT key, place, json_extract(json, '/' || replace(replace(key, '~', '~0'), '/', '~1')) AS value, json_type(value) AS kind
		FROM (SELECT json, unnest(keys) AS key, generate_subscripts(keys, 1) AS place FROM (SELECT json, json_keys(json) AS keys FROM lines)))
	GROUP BY ALL
	UNION ALL SELECT NULL, json_type(json), count(*) FROM lines GROUP BY 2
	ORDER BY 3, 1`

func (r *Reader) surveyJSON(ctx context.Context, s *survey) error {
	places := map[string]int{}
	return tableformat.Query(ctx, fmt.Sprintf(surveySQL, s.call()), func(rows *vector.Batch) error {
		for row := range rows.Len {
			kind := rows.Columns[1].Text(row)
			if rows.Columns[0].IsNull(row) {
				if s.piece.Rows += vector.Values[int64](&rows.Columns[2])[row]; kind != "OBJECT" {
					return errors.New("one of its lines is not an object")
				}
				continue
			}
			name := string(rows.Columns[0].Bytes(row))
			t, isScalar := jsonTypes[kind]
			if !isScalar {
				t = footer.Type{Kind: footer.JSON}
			}
			if _, known := places[name]; !known {
				places[name], s.columns = len(s.columns), append(s.columns, footer.Column{Name: name})
			}
			s.columns[places[name]].Type = r.widen(s.columns[places[name]].Type, t)
		}
		if len(s.columns) > maxColumns {
			return fmt.Errorf("its objects have more than %d different keys", maxColumns)
		}
		return nil
	})
}

// maxColumns is PostgreSQL's limit.
const maxColumns = 1600
