package textfile

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"splitql-proxy/catalog"
	"splitql-proxy/catalog/footer"
	"splitql-proxy/catalog/rawtext"
	"splitql-proxy/internal/pgerr"
)

const skipHint = "If there are lines above the header, set skip in the table's configuration to their number."

// header is the line of a CSV file that tells how the others are written. If the file has none, it is the first row.
type header struct {
	record
	dialect catalog.Dialect
	// head is the file's start, and place the header's in it.
	head  records
	place int
	// fault is what cut head short.
	fault    error
	lineEnds rawtext.LineEnds
	// irregular is set if DuckDB would not find the rows by itself.
	irregular, decoded bool
	// others holds the other delimiters that occur near the start.
	others string
}

const (
	delimiters = ",;\t|"
	// headRecords is how far down a header is looked for.
	headRecords = 32
)

// separatorLine is how a file tells Excel its delimiter.
var separatorLine = regexp.MustCompile(`(?i)^"?sep=([^"\r\n\x00])"?[,;\t]*(\r\n|\r|\n)`)

// readHeader tries each delimiter. Guessing from the rows instead could skip some, or take a damaged file
// for one column. A blank file has no cells.
func readHeader(ctx context.Context, source *rawtext.Source, options *Options, backslash bool) (*header, error) {
	dialect := catalog.Dialect{Encoding: options.Encoding, Delimiter: options.Delimiter, Backslash: backslash, KeepEmpty: options.EmptyRows == keepEmptyRows}
	best, err := readHead(ctx, source, dialect, options)
	if err != nil {
		return nil, err
	}
	for _, delimiter := range best.others {
		dialect.Delimiter = string(delimiter)
		other, err := readHead(ctx, source, dialect, options)
		if err != nil {
			return nil, err
		}
		if other.beats(best) {
			best = other
		}
	}
	if best.cells == nil && !errors.Is(best.fault, io.EOF) {
		return nil, best.fault
	}
	return best, nil
}

// beats prefers a header that the next line bears out, and then the first, and then the widest.
func (h *header) beats(other *header) bool {
	switch {
	case h.isBorneOut() != other.isBorneOut():
		return h.isBorneOut()
	case h.isBorneOut() && h.offset != other.offset:
		return h.offset < other.offset
	}
	return len(h.cells) > len(other.cells)
}

func (h *header) isBorneOut() bool {
	return len(h.cells) > 1 && h.place+1 < len(h.head) && h.matches(&h.head[h.place+1])
}

func readHead(ctx context.Context, source *rawtext.Source, dialect catalog.Dialect, options *Options) (*header, error) {
	text, err := source.Open(0)
	if err != nil {
		return nil, err
	}
	defer text.Close()
	lines := &rawtext.CSV{Window: rawtext.NewWindow(ctx, text, 0), Dialect: dialect}
	defer lines.Close()
	if _, err := lines.SkipMark(); err != nil {
		return nil, err
	}
	h, top, skip := &header{decoded: text.Decoded}, lines.Offset(), options.Skip
	start := lines.Buffer[lines.Next:lines.End]
	if told := separatorLine.FindSubmatch(start); told != nil {
		lines.Delimiter, lines.Next, skip = cmp.Or(lines.Delimiter, string(told[1])), lines.Next+len(told[0]), skip-1
	}
	if lines.Delimiter == "" {
		lines.Delimiter = delimiters[:1]
		for _, other := range delimiters[1:] {
			if bytes.ContainsRune(start, other) || skip > 0 {
				h.others += string(other)
			}
		}
	}
	h.dialect = lines.Dialect
	if h.head, h.fault = readRecords(lines, skip); len(h.head) > 0 {
		h.choose(options)
		h.lineEnds = lines.LineEnds
		h.irregular = lines.Irregular || h.offset > top || h.dialect.Padded || h.dialect.Backslash || h.dialect.Width != len(h.cells)
	}
	return h, nil
}

// readRecords returns what has ended them too, unless there were enough.
func readRecords(lines *rawtext.CSV, skip int) (all records, err error) {
	for ; len(all) < headRecords; skip-- {
		if err := lines.Record(); err != nil {
			return all, &lineError{lines.RecordOffset, err}
		}
		r := record{cells: make([]string, len(lines.Fields)), offset: lines.RecordOffset, end: lines.Offset(), padded: len(lines.Fields) > 1}
		for i, field := range lines.Fields {
			r.cells[i] = strings.TrimSpace(lines.Value(field))
			r.padded = r.padded && (i == 0 || lines.Buffer[field.Start] == ' ' || field.Quoted && lines.Buffer[field.Start-2] == ' ')
		}
		if skip <= 0 && (r.filled() > 0 || lines.KeepEmpty && len(r.cells) > 1 && len(all) == 0) {
			all = append(all, r)
		}
	}
	return all, nil
}

// choose finds the header in the head, and with that where the rows start and how wide they are.
func (h *header) choose(options *Options) {
	if options.hasHeader() {
		h.place = h.head.headerPlace()
	}
	h.record = h.head[h.place]
	h.dialect.Start, h.dialect.Width, h.dialect.Padded = h.offset, len(h.cells), h.padded
	if options.hasHeader() {
		h.dialect.Start = h.end
		if h.isBorneOut() {
			h.dialect.Width = len(h.head[h.place+1].cells)
		}
	}
}

func (h *header) line() string { return strings.Join(h.cells, h.dialect.Delimiter) }

// names gives a name to each field of a row. A name that recurs gets a number, as in Parquet files.
func (h *header) names(source *rawtext.Source, options *Options) ([]string, error) {
	given := h.cells
	switch {
	case h.dialect.Width > maxColumns:
		return nil, &lineError{h.offset, fmt.Errorf("it has more than %d fields", maxColumns)}
	case strings.Contains(h.line(), "\x00") && options.hasHeader():
		return nil, &lineError{h.offset, rawtext.ErrNotUTF8}
	case options.ColumnNames != nil && len(options.ColumnNames) != h.dialect.Width:
		return nil, &lineError{h.offset, fmt.Errorf("it has %d fields, and column_names has %d", h.dialect.Width, len(options.ColumnNames))}
	case options.ColumnNames != nil:
		given = options.ColumnNames
	case !options.hasHeader():
		given = nil
	case h.dialect.Width > 2 && h.isTitle() && options.Header == nil:
		return nil, pgerr.New(pgerr.DataCorrupted, "line %d of %q is not a header: %.60q", source.LineAt(h.offset), source.Path, h.line()).WithHint(skipHint)
	}
	names, taken := make([]string, h.dialect.Width), map[string]int{}
	copy(names, given)
	for i := range names {
		names[i] = cmp.Or(names[i], fmt.Sprint("column", i+1))
		taken[footer.FoldName(names[i])] = 0
	}
	for i, name := range names {
		folded := footer.FoldName(name)
		for isTaken := taken[folded] > 0; isTaken; {
			names[i] = fmt.Sprint(name, "_", taken[folded])
			if _, isTaken = taken[footer.FoldName(names[i])]; isTaken {
				taken[folded]++
			}
		}
		taken[folded]++
	}
	return names, nil
}

func (h *header) counters(path string, names []string, options *Options) []counter {
	counters := make([]counter, len(names))
	for i, name := range names {
		counters[i] = counter{tally: options.newTally(name, h.dialect.Delimiter), path: path, heading: h.cell(i)}
	}
	return counters
}

// looksLikeRow reports whether the line has a number, a date, a gap in a column of those or a field that recurs in it
// or below it, and no word above such a column. Leading gaps do not count, as pandas names no index.
func (h *header) looksLikeRow(tallies []tally) (hasValue bool) {
	for i, t := range tallies[:min(len(tallies), len(h.cells))] {
		hasValue = hasValue || t.hasHeading || h.cells[i] != "" && slices.Contains(h.cells[:i], h.cells[i])
		switch f := formOf(h.cells[i]); {
		case f.isValue():
			hasValue = true
		case t.typed <= t.strays:
		case !f.isMissing:
			return false
		case strings.Join(h.cells[:i+1], "") != "":
			hasValue = true
		}
	}
	return hasValue
}
