package textfile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math/bits"
	"regexp"
	"strings"

	"splitql-proxy/catalog/rawtext"
	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/vector"
)

// csvSegment is what some rows of a file have shown.
type csvSegment struct {
	rows      int64
	tallies   []tally
	lineEnds  rawtext.LineEnds
	irregular bool
	// label is the first field of the last row.
	label string
}

// readCSV takes quotes to be escaped by backslashes only in a file that cannot be read otherwise.
func readCSV(ctx context.Context, source *rawtext.Source, options *Options) (*Survey, error) {
	s, err := readQuotedCSV(ctx, source, options, false)
	if errors.Is(err, rawtext.ErrQuote) {
		if other, err := readQuotedCSV(ctx, source, options, true); err == nil {
			return other, nil
		}
	}
	return s, explain(ctx, source, err)
}

func readQuotedCSV(ctx context.Context, source *rawtext.Source, options *Options, backslash bool) (*Survey, error) {
	h, err := readHeader(ctx, source, options, backslash)
	if err != nil || h.cells == nil {
		return &Survey{}, err
	}
	names, err := h.names(source, options)
	if err != nil {
		return nil, err
	}
	read := func(w *rawtext.Window, until int64) (*csvSegment, error) {
		return readRows(&rawtext.CSV{Window: w, Dialect: h.dialect}, until, h.counters(source.Path, names, options))
	}
	segments, err := inSegments(ctx, source, h.dialect.Start, !h.decoded, read)
	if err != nil {
		return nil, err
	}
	all := segments[0]
	for _, next := range segments[1:] {
		all.merge(next)
	}
	if err := h.checkDoubts(source, all, options); err != nil {
		return nil, err
	}
	// Spreadsheets leave empty columns to the right of a table.
	width := len(names)
	for options.hasHeader() && options.ColumnNames == nil && width > 1 && h.cell(width-1) == "" && all.tallies[width-1].isBlank() {
		width--
	}
	s := &Survey{Rows: all.rows, Names: names[:width], tallies: all.tallies[:width]}
	lineEnds := all.lineEnds | h.lineEnds
	s.readFrom(source, h.dialect, h.irregular || h.decoded || all.irregular || bits.OnesCount8(uint8(lineEnds)) > 1)
	if s.Clean != nil {
		s.options += csvOptions(false, ",", rawtext.LF, len(names))
	} else {
		s.options += csvOptions(options.hasHeader(), h.dialect.Delimiter, lineEnds, len(names))
	}
	return s, nil
}

var lineEndNames = map[rawtext.LineEnds]string{rawtext.CRLF: `\r\n`, rawtext.CR: `\r`}

// csvOptions leaves DuckDB nothing to guess. By itself it would take a line break within a field for the line end.
func csvOptions(header bool, delimiter string, lineEnd rawtext.LineEnds, width int) string {
	fields := make([]string, width)
	for i := range fields {
		fields[i] = fmt.Sprintf("c%d: 'VARCHAR'", i)
	}
	return fmt.Sprintf(`, auto_detect = false, header = %t, delim = %s, new_line = '%s', quote = '"', escape = '"', columns = {%s}`,
		header, vector.Quote(delimiter), cmp.Or(lineEndNames[lineEnd], `\n`), strings.Join(fields, ", "))
}

func readRows(rows *rawtext.CSV, until int64, counters []counter) (*csvSegment, error) {
	s := &csvSegment{}
	var label []byte
	for rows.Offset() < until {
		if err := rows.Row(); err == io.EOF { //nolint:errorlint // It is never wrapped, and this runs for each row.
			break
		} else if err != nil {
			return nil, &lineError{rows.RecordOffset, err}
		}
		s.rows++
		for i, field := range rows.Fields {
			if c := &counters[i]; !c.isText && field.End > field.Start {
				c.count(rows.Bytes(field), s.rows)
			}
		}
		if label = label[:0]; rows.Buffer[rows.Fields[0].Start] > '9' {
			label = append(label, rows.Bytes(rows.Fields[0])...)
		}
	}
	for i := range counters {
		s.tallies = append(s.tallies, counters[i].tally)
	}
	s.lineEnds, s.irregular, s.label = rows.LineEnds, rows.Irregular, string(label)
	return s, nil
}

func (s *csvSegment) merge(next *csvSegment) {
	for i := range s.tallies {
		s.tallies[i].merge(&next.tallies[i], s.rows)
	}
	if next.rows > 0 {
		s.label = next.label
	}
	s.rows, s.lineEnds, s.irregular = s.rows+next.rows, s.lineEnds|next.lineEnds, s.irregular || next.irregular
}

var totalLabel = regexp.MustCompile(`(?i)^((grand )?totals?|sum):? *$`)

// checkDoubts refuses a first or last line that may or may not be a row.
func (h *header) checkDoubts(source *rawtext.Source, all *csvSegment, options *Options) error {
	switch {
	case options.Header == nil && h.looksLikeRow(all.tallies):
		return pgerr.New(pgerr.DataCorrupted, "line %d of %q may be a header or a row: %.60q", source.LineAt(h.offset), source.Path, h.line()).
			WithHint("Set header to true or false in the table's configuration.")
	case totalLabel.MatchString(all.label) && !all.tallies[0].isDeclared:
		return pgerr.New(pgerr.DataCorrupted, "the last row of %q starts with %q, and may be a sum of the others", source.Path, all.label).
			WithHint("Remove it, or if it is data, add the first column to text_columns in the table's configuration.")
	}
	return nil
}
