package textfile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"splitql-proxy/catalog"
	"splitql-proxy/catalog/footer"
	"splitql-proxy/catalog/rawtext"
	"splitql-proxy/catalog/tableformat"
	"splitql-proxy/internal/vector"
)

// jsonHead is what the start of a file shows.
type jsonHead struct {
	// start is the offset of the first character that is not blank.
	start                     int64
	inArray, hasMark, decoded bool
	// keys are those of the first row. isLine is set if that fills one line, and isAlone if nothing follows it.
	keys            []string
	isLine, isAlone bool
}

func readJSONHead(ctx context.Context, source *rawtext.Source) (*jsonHead, error) {
	text, err := source.Open(0)
	if err != nil {
		return nil, err
	}
	defer text.Close()
	rows := &jsonRows{Window: rawtext.NewWindow(ctx, text, 0)}
	defer rows.Close()
	h := &jsonHead{decoded: text.Decoded}
	if h.hasMark, err = rows.begin(); err != nil {
		return nil, &lineError{rows.Offset(), err}
	}
	h.start, h.inArray = rows.Offset(), rows.inArray
	if rows.next() == nil { // Reading the rows meets any error again.
		for _, m := range rows.members {
			h.keys = append(h.keys, rows.key(m))
		}
		h.isLine, h.isAlone = !rows.unstructured, errors.Is(rows.next(), io.EOF)
	}
	return h, nil
}

// peekJSON takes one object over several lines for a document, such as a program's settings.
func peekJSON(ctx context.Context, source *rawtext.Source) ([]string, error) {
	h, err := readJSONHead(ctx, source)
	if err != nil || !h.inArray && !h.isLine && h.isAlone {
		return nil, err
	}
	return h.keys, nil
}

func (s *jsonScanner) key(m member) string {
	return gjson.ParseBytes(s.buffer[m.keyStart:m.keyEnd]).Str
}

// jsonKey is what is known of a key.
type jsonKey struct {
	name string
	// written is the name as it last stood in the file.
	written string
	// place is the earliest that it has in any object, and lastRow the last that had it.
	place   int
	lastRow int64
	counter
}

// jsonSegment gathers the keys of some of a file's objects.
type jsonSegment struct {
	path    string
	options *Options
	byName  map[string]*jsonKey
	// last holds those of the last objects, as the next mostly has the same.
	last         []*jsonKey
	rows         int64
	unstructured bool
}

func readJSON(ctx context.Context, source *rawtext.Source, options *Options) (*Survey, error) {
	h, err := readJSONHead(ctx, source)
	if err != nil {
		return nil, explain(ctx, source, err)
	}
	read := func(w *rawtext.Window, until int64) (*jsonSegment, error) {
		s := &jsonSegment{path: source.Path, options: options, byName: map[string]*jsonKey{}}
		return s, s.read(&jsonRows{Window: w, inArray: h.inArray}, until)
	}
	segments, err := inSegments(ctx, source, h.start, h.isLine && !h.inArray && !h.decoded, read)
	if err != nil {
		return nil, explain(ctx, source, err)
	}
	all := segments[0]
	for _, next := range segments[1:] {
		all.merge(next)
	}
	s := &Survey{Rows: all.rows, isJSON: true}
	byPlace := func(a, b *jsonKey) int { return cmp.Or(a.place-b.place, strings.Compare(a.name, b.name)) }
	for _, key := range slices.SortedFunc(maps.Values(all.byName), byPlace) {
		s.Names, s.tallies = append(s.Names, key.name), append(s.tallies, key.tally)
	}
	s.readFrom(source, catalog.Dialect{Encoding: options.Encoding, Start: h.start}, h.hasMark || h.decoded)
	switch {
	case h.inArray:
		s.options += ", format = 'array'"
	case all.unstructured:
		s.options += ", format = 'unstructured'"
	default:
		s.options += ", format = 'newline_delimited'"
	}
	return s, nil
}

func (s *jsonSegment) read(rows *jsonRows, until int64) error {
	for rows.Offset() < until {
		err := rows.next()
		offset := rows.Offset()
		if err == nil {
			offset, err = offset-1, s.add(rows)
		}
		if err == io.EOF { //nolint:errorlint // It is never wrapped, and this runs for each row.
			break
		} else if err != nil {
			return &lineError{offset, err}
		}
	}
	s.unstructured = rows.unstructured
	return nil
}

func (s *jsonSegment) add(rows *jsonRows) error {
	s.rows++
	for place, m := range rows.members {
		written := rows.Buffer[m.keyStart:m.keyEnd]
		if place == len(s.last) || s.last[place].written != string(written) {
			s.find(rows, place)
		}
		key := s.last[place]
		if key.lastRow == s.rows {
			return fmt.Errorf("its object has the key %q twice", key.name)
		}
		key.lastRow, key.unfitJSON = s.rows, key.unfitJSON|^(m.fits|jsonAnyAsWritten)
		if key.isDeclared && !key.isText && m.fits != everyKind {
			value := gjson.ParseBytes(rows.Buffer[m.valueStart:m.valueEnd])
			if value.Type != gjson.String {
				value.Str = value.Raw
			}
			key.countNew(value.Str, s.rows)
		}
	}
	if len(s.byName) > maxColumns {
		return fmt.Errorf("the objects have more than %d different keys", maxColumns)
	}
	return nil
}

func (s *jsonSegment) find(rows *jsonRows, place int) {
	m := rows.members[place]
	written := rows.Buffer[m.keyStart:m.keyEnd]
	key := s.byName[string(written[1:len(written)-1])]
	if key == nil || key.written != string(written) {
		name := rows.key(m)
		if key = s.byName[name]; key == nil {
			key = &jsonKey{name: name, place: place, counter: counter{tally: s.options.newTally(name, ""), path: s.path}}
			s.byName[name] = key
		}
		key.written = string(written)
	}
	if place == len(s.last) {
		s.last = append(s.last, nil)
	}
	key.place, s.last[place] = min(key.place, place), key
}

func (s *jsonSegment) merge(next *jsonSegment) {
	for name, other := range next.byName {
		key := s.byName[name]
		if key == nil {
			key = &jsonKey{name: name, place: other.place}
			s.byName[name] = key
		}
		key.place = min(key.place, other.place)
		key.merge(&other.tally, s.rows)
	}
	s.rows, s.unstructured = s.rows+next.rows, s.unstructured || next.unstructured
}

var jsonTypes = map[jsonKind]footer.Type{
	jsonText: tableformat.Text, jsonBoolean: tableformat.Boolean, jsonBigInt: tableformat.BigInt, jsonDouble: tableformat.Double,
	jsonAny: jsonb, jsonLongNumber: anyNumber, jsonAnyAsWritten: jsonb,
}

// reservedKeys are those that DuckDB cannot have as columns.
var reservedKeys = []string{"", "file_index", "file_row_number", "filename"}

// jsonFormat has DuckDB make columns while it parses, if it can. Otherwise each is taken from the object's text.
func (s *Schema) jsonFormat(file *Survey) *catalog.TextFormat {
	seen, byColumns := map[string]bool{}, len(s.Columns) > 0
	for i, column := range s.Columns {
		folded := footer.FoldName(column.Name)
		byColumns = byColumns && !seen[folded] && !slices.Contains(reservedKeys, folded) && !strings.Contains(folded, "\x00") && !s.readings[i].hasLongNumbers
		seen[folded] = true
	}
	format := &catalog.TextFormat{Function: "read_json_objects", Options: file.options}
	var fields []string
	for i, column := range s.Columns {
		r := s.readings[i]
		parsed := jsonTypes[r.kind]
		if r.spelling != nil && column.Type == jsonb {
			parsed = jsonb
		} else if r.spelling != nil {
			parsed = tableformat.Text
		}
		value := "files." + vector.QuoteName(column.Name)
		if !byColumns {
			value = r.memberOfObject(column.Name, parsed)
		}
		if parsed != column.Type && r.spelling != nil {
			value = r.convert(value, column.Type)
		} else if parsed != column.Type {
			value = "CAST(" + value + " AS " + duckType(column.Type) + ")"
		}
		format.Values = append(format.Values, value)
		fields = append(fields, vector.Quote(column.Name)+": '"+duckType(parsed)+"'")
	}
	if byColumns {
		format.Function = "read_json"
		format.Options += ", records = true, auto_detect = false, columns = {" + strings.Join(fields, ", ") + "}"
	}
	return format
}

var pointerEscapes = strings.NewReplacer("~", "~0", "/", "~1")

func (r reading) memberOfObject(name string, t footer.Type) string {
	asWritten := "splitql_json_member(files.json::VARCHAR, " + vector.Quote(name) + ")"
	pointer := vector.Quote("/" + pointerEscapes.Replace(name))
	asText := "json_extract_string(files.json, " + pointer + ")"
	switch {
	case r.hasLongNumbers && t == tableformat.Text:
		return fmt.Sprintf(`CASE WHEN starts_with(%s, '"') THEN %s ELSE %[1]s END`, asWritten, asText)
	case r.hasLongNumbers:
		return asWritten
	case t == jsonb:
		return "nullif(json_extract(files.json, " + pointer + "), 'null')"
	}
	return "CAST(" + asText + " AS " + duckType(t) + ")"
}
