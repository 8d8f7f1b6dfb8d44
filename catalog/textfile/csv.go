package textfile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"splitql-proxy/catalog/footer"
	"splitql-proxy/catalog/tableformat"
	"splitql-proxy/internal/duck"
	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/vector"
)

// CSVOptions say what a file leaves open. Each is needed only once a message has asked for it.
type CSVOptions struct {
	Delimiter string `toml:"delimiter"`
	// Header says whether the first line names the columns. If it is nil, it must plainly do so.
	Header *bool `toml:"header"`
	// Skip counts the lines above the header.
	Skip             int    `toml:"skip"`
	DateOrder        string `toml:"date_order"`
	DecimalSeparator string `toml:"decimal_separator"`
	// EmptyRows says what to do with rows that have nothing but delimiters.
	EmptyRows string `toml:"empty_rows"`
	// TextColumns are read as they are, whatever they look like.
	TextColumns []string `toml:"text_columns"`
}

const (
	skipEmptyRows = "skip"
	keepEmptyRows = "keep"
)

// Check returns the first key whose value is invalid, and why.
func (o *CSVOptions) Check() (key, problem string) {
	switch {
	case utf8.RuneCountInString(o.Delimiter) > 1:
		return "delimiter", "a delimiter is one character"
	case o.Skip < 0:
		return "skip", "skip cannot be negative"
	case !slices.Contains([]string{"", dayFirst, monthFirst}, o.DateOrder):
		return "date_order", fmt.Sprintf("date_order must be %q or %q", dayFirst, monthFirst)
	case !slices.Contains([]string{"", decimalPoint, decimalComma}, o.DecimalSeparator):
		return "decimal_separator", fmt.Sprintf("decimal_separator must be %q or %q", decimalPoint, decimalComma)
	case !slices.Contains([]string{"", skipEmptyRows, keepEmptyRows}, o.EmptyRows):
		return "empty_rows", fmt.Sprintf("empty_rows must be %q or %q", skipEmptyRows, keepEmptyRows)
	}
	return "", ""
}

func (o *CSVOptions) hasHeader() bool { return o.Header == nil || *o.Header }

func (o *CSVOptions) isText(name string) bool {
	return slices.ContainsFunc(o.TextColumns, func(listed string) bool { return footer.FoldName(listed) == footer.FoldName(name) })
}

// readCSV has DuckDB read the header as a row. Where it is to skip one that it cannot parse, it finds no rows and no fault.
func (s *survey) readCSV(ctx context.Context, options *CSVOptions) error {
	h, err := s.readHeader(options)
	if err != nil || len(s.names) == 0 {
		return err
	}
	s.setFormat(&h, options)
	s.tallies = make([]tally, len(s.names))
	if options.hasHeader() {
		s.piece.Rows = -1
	}
	var counters []*counter
	for i, name := range s.names {
		s.tallies[i] = tally{isText: options.isText(name), unfit: options.ruledOut(h.delimiter)}
		counters = append(counters, newCounter(&s.tallies[i], s.piece.Path))
	}
	withHeader, last, recurs := s.format, "", false
	withHeader.Options += ", header = false"
	s.format.Options += fmt.Sprint(", header = ", options.hasHeader())
	err = tableformat.Query(ctx, "FROM "+s.from(&withHeader), func(rows *vector.Batch) error {
		defer func() { s.piece.Rows += int64(rows.Len) }()
		if s.piece.Rows < 0 && !h.startsBatch(rows) {
			return s.notHeader(options.Skip, cell(&rows.Columns[0], 0))
		}
		recurs = recurs || s.piece.Rows < 0 && h.recursIn(rows)
		for i, counter := range counters {
			counter.count(&rows.Columns[i], s.piece.Rows)
		}
		if last = strings.Clone(cell(&rows.Columns[0], rows.Len-1)); options.EmptyRows == "" && len(s.names) > 1 {
			return s.checkNoneEmpty(rows)
		}
		return nil
	})
	switch {
	case err != nil:
		return s.explain(err)
	case s.piece.Rows < 0:
		return s.notHeader(options.Skip, h.fields[0])
	case options.Header == nil && h.looksLikeRow(counters, recurs):
		return pgerr.New(pgerr.DataCorrupted, "line %d of %q may be a header or a row: %.60q", options.Skip+1, s.piece.Path, strings.Join(h.fields, h.delimiter)).
			WithHint("Set header to true or false in the table's configuration.")
	case s.piece.Rows > 0 && totalLabel.MatchString(last) && !options.isText(s.names[0]):
		return pgerr.New(pgerr.DataCorrupted, "the last row of %q starts with %q, and may be a sum of the others", s.piece.Path, last).
			WithHint("Remove it, or if it is data, add %q to text_columns in the table's configuration.", s.names[0])
	}
	return nil
}

func (s *survey) setFormat(h *header, options *CSVOptions) {
	fields := make([]string, len(h.fields))
	for i := range fields {
		fields[i] = fmt.Sprint("c", i)
	}
	s.format.Function, s.padded = "read_csv", h.padded
	s.format.Options += fmt.Sprintf(`, auto_detect = false, skip = %d, delim = %s, new_line = '%s', quote = '"', escape = '"', columns = {%s: 'VARCHAR'}`,
		options.Skip, vector.Quote(h.delimiter), h.lineEnd, strings.Join(fields, ": 'VARCHAR', "))
	if options.EmptyRows == skipEmptyRows {
		s.format.Where = " WHERE coalesce(" + strings.Join(fields, ", ") + ") IS NOT NULL"
	}
}

var totalLabel = regexp.MustCompile(`(?i)^((grand )?totals?|sum):?$`)

// cell returns a value without the spaces around it.
func cell(column *vector.Vector, row int) string {
	if column.IsNull(row) {
		return ""
	}
	return strings.Trim(column.Text(row), " ")
}

// checkNoneEmpty refuses what a spreadsheet writes for a blank line, and a database for a row of NULLs.
func (s *survey) checkNoneEmpty(rows *vector.Batch) error {
	for row := range rows.Len {
		filled := 0
		for filled < len(rows.Columns) && rows.Columns[filled].IsNull(row) {
			filled++
		}
		if filled == len(rows.Columns) {
			return pgerr.New(pgerr.DataCorrupted, "row %d of %q has only delimiters, and may be a blank line or a row of NULLs", s.piece.Rows+int64(row)+1, s.piece.Path).
				WithHint("Set empty_rows to %q or %q in the table's configuration.", skipEmptyRows, keepEmptyRows)
		}
	}
	return nil
}

// explain keeps the cause from DuckDB's message, whose advice is about options that a table does not have.
func (s *survey) explain(err error) error {
	failure, ok := errors.AsType[*duck.Error](err)
	if !ok {
		return err
	}
	cause, _, _ := strings.Cut(failure.Message, "Possible ")
	if strings.Contains(cause, "state machine reached an invalid state") {
		cause = "its lines do not all end the same way, or a quote is out of place"
	}
	explained := pgerr.New(pgerr.DataCorrupted, "could not read %q: %s", s.piece.Path, strings.ReplaceAll(strings.TrimSpace(cause), "\n", "; "))
	if strings.Contains(cause, "Expected Number of Columns") {
		return explained.WithHint("Each line must have as many fields as the header. " + skipHint)
	}
	return explained
}

func (s *survey) csvValue(place int, c column) string {
	field := fmt.Sprint("files.c", place)
	switch {
	case c.spelling == text && s.padded:
		return "nullif(ltrim(" + field + ", ' '), '')"
	case c.spelling == text:
		return field
	case c.hasNullWords:
		field = fmt.Sprintf("CASE WHEN trim(%s) NOT IN ('%s') THEN %[1]s END", field, strings.Join(nullWords, "', '"))
	}
	value := fmt.Sprintf("CAST(%s AS %s)", strings.ReplaceAll(cmp.Or(c.spelling.read, "$1"), "$1", field), c.duckType())
	if c.hasNanoseconds {
		value += " + to_microseconds(" + strings.ReplaceAll(roundingMicrosecond, "$1", field) + ")"
	}
	return value
}

// roundingMicrosecond is 1 where PostgreSQL rounds up the decimals of a second that DuckDB cuts off, and else 0.
const roundingMicrosecond = `round_even(('0.' || regexp_extract($1, ':\d\d\.(\d+)', 1) || '0')::DOUBLE * 1e6, 0)::BIGINT` +
	` - rpad(regexp_extract($1, ':\d\d\.(\d+)', 1), 6, '0')::BIGINT`
