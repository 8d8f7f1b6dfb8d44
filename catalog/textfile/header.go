package textfile

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/klauspost/compress/zstd"

	"splitql-proxy/catalog/footer"
	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/vector"
)

const skipHint = "If there are lines above the header, set skip in the table's configuration to their number."

// header is the line of a CSV file that tells how the others are written.
type header struct {
	fields []string
	// lineEnd is as DuckDB spells it. By itself it would take a line break within a field for it.
	delimiter, lineEnd string
	// padded is set if a space follows each delimiter.
	padded bool
}

const maxHeaderBytes = 1 << 20

// firstLine goes on past the line breaks in quoted fields.
var firstLine = regexp.MustCompile(`^((?:(?:^|[,;\t|])(?:"[^"]*")+|[^\r\n])*)(\r\n|\r|\n|$)`)

// head returns the start of the file, from its header on.
func (s *survey) head(skip int) ([]byte, error) {
	file, err := os.Open(s.piece.Location)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	content := io.Reader(file)
	switch s.compression() {
	case "gzip":
		if content, err = gzip.NewReader(file); err != nil {
			return nil, err
		}
	case "zstd":
		decoder, err := zstd.NewReader(file, zstd.WithDecoderConcurrency(1))
		if err != nil {
			return nil, err
		}
		defer decoder.Close()
		content = decoder
	}
	head, err := io.ReadAll(io.LimitReader(content, maxHeaderBytes))
	head = bytes.TrimPrefix(head, []byte("\uFEFF"))
	for range min(skip, len(head)) {
		head = head[len(firstLine.Find(head)):]
	}
	return head, err
}

// readHeader takes the delimiter that makes the most of the first line. Guessing from the rows
// instead could skip some, or take a damaged file for one column. A blank file has no fields.
func (s *survey) readHeader(options *CSVOptions) (h header, err error) {
	head, err := s.head(options.Skip)
	if err != nil || len(bytes.TrimSpace(head)) == 0 {
		return h, err
	}
	lines := bytes.ReplaceAll(head, []byte("\r"), []byte("\n"))
	for _, candidate := range cmp.Or(options.Delimiter, ",;\t|") {
		reader := csv.NewReader(bytes.NewReader(lines))
		reader.Comma, reader.TrimLeadingSpace = candidate, candidate != '\t' && candidate != ' '
		if fields, err := reader.Read(); err == nil && len(fields) > len(h.fields) {
			end := firstLine.FindSubmatch(head[reader.InputOffset()-1:])[2]
			h = header{fields: fields, delimiter: string(candidate), lineEnd: cmp.Or(map[string]string{"\r\n": `\r\n`, "\r": `\r`}[string(end)], `\n`)}
		}
	}
	// A spreadsheet's title fills only the first cell of its line.
	line := string(firstLine.FindSubmatch(head)[1])
	if h.fields == nil || line == "" || strings.HasPrefix(line, "sep=") || options.hasHeader() && len(h.fields) > 2 && strings.Join(h.fields[1:], "") == "" {
		return h, s.notHeader(options.Skip, line)
	}
	h.padded = strings.Contains(line, h.delimiter) && strings.Count(line, h.delimiter+" ") == strings.Count(line, h.delimiter)
	if !options.hasHeader() {
		return h, s.setNames(make([]string, len(h.fields)))
	}
	return h, s.setNames(h.fields)
}

// recursIn reports whether a field of the line is also a value of its column, in the batch that it starts.
func (h *header) recursIn(rows *vector.Batch) bool {
	for i := range h.fields {
		name := cell(&rows.Columns[i], 0)
		for row := 1; row < rows.Len && name != ""; row++ {
			if cell(&rows.Columns[i], row) == name {
				return true
			}
		}
	}
	return false
}

// looksLikeRow reports whether the line has a number, a date, a gap in a column of those or a field that recurs,
// and no word above such a column. Leading gaps do not count, as pandas names no index.
func (h *header) looksLikeRow(counters []*counter, recurs bool) bool {
	hasValue := recurs
	for i, c := range counters {
		switch f := c.formOf(strings.TrimSpace(h.fields[i])); {
		case f.isTyped, f.isCode:
			hasValue = true
		case c.typed <= c.strays:
		case !f.isMissing:
			return false
		case strings.Join(h.fields[:i+1], "") != "":
			hasValue = true
		}
	}
	return hasValue
}

func (s *survey) notHeader(skip int, line string) error {
	return pgerr.New(pgerr.DataCorrupted, "line %d of %q is not a header: %.60q", skip+1, s.piece.Path, line).WithHint(skipHint)
}

// startsBatch reports whether DuckDB finds the header where we did.
func (h *header) startsBatch(rows *vector.Batch) bool {
	for i, field := range h.fields {
		if !slices.Equal(strings.Fields(field), strings.Fields(cell(&rows.Columns[i], 0))) {
			return false
		}
	}
	return true
}

func (s *survey) setNames(names []string) error {
	if len(names) > maxColumns {
		return fmt.Errorf("its header has more than %d columns", maxColumns)
	}
	seen := map[string]bool{}
	for i, name := range names {
		switch name = cmp.Or(strings.TrimSpace(name), fmt.Sprint("column", i+1)); {
		case !utf8.ValidString(name) || strings.Contains(name, "\x00"):
			return errors.New("it is not UTF-8")
		case seen[footer.FoldName(name)]:
			return pgerr.New(pgerr.DataCorrupted, "the header of %q has %q twice", s.piece.Path, name).
				WithHint("If the file has no header, set header to false in the table's configuration.")
		}
		seen[footer.FoldName(name)], s.names = true, append(s.names, name)
	}
	return nil
}
