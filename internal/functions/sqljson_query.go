package functions

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"

	"splitql-proxy/internal/jsonb"
	"splitql-proxy/internal/jsonb/jsonpath"
	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/pgtime"
	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/internal/pgvalue"
	"splitql-proxy/internal/vector"
)

// JSON_EXISTS, JSON_VALUE, JSON_QUERY and JSON_TABLE. Each function takes a document, a path, its clauses
// in JSON, and then the values of PASSING as jsonb.

func init() {
	fields := []string{"f1", "f2"}
	provide(
		withClauses("pg_json_query", vector.StructOf(fields, sqlTypes(sqlText, sqlText)), prepareJSONQuery),
		withClauses("pg_json_table", vector.ListOf(vector.StructOf(fields, sqlTypes(sqlTextList, sqlIntegerList))), prepareJSONTable),
	)
}

// JSONPassing describes the values of a PASSING clause.
type JSONPassing struct {
	Names []string
	Types []pgtypes.OID
	Style pgvalue.Style
}

// JSONQuery holds the clauses of JSON_EXISTS, JSON_VALUE or JSON_QUERY. The function gives the input text of the
// result and, where a DEFAULT is to take its place, JSONEmpty or JSONFailed.
type JSONQuery struct {
	JSONPassing
	// Function is json_exists, json_value or json_query.
	Function  string
	Returning pgtypes.Type
	// WrapFrom is the least number of items that are wrapped in an array, or 0 for no wrapper.
	WrapFrom   int
	OmitQuotes bool
	// OnEmpty and OnError are one of the behaviours below, or a jsonb to convert.
	OnEmpty, OnError string
}

// The behaviours of a JSONQuery, and the reasons for a DEFAULT.
const (
	JSONNull, JSONRaise, JSONDefault = "NULL", "ERROR", "DEFAULT"
	JSONEmpty, JSONFailed            = "empty", "failed"
)

// JSONTable holds the clauses of JSON_TABLE. A row of the function has an item and its number for the table's
// own path and then for each nested one, depth first. Both are NULL for a path that has no part in the row.
type JSONTable struct {
	JSONPassing
	Nested []NestedPath
	Raises bool
}

// NestedPath is a NESTED PATH clause.
type NestedPath struct {
	Path   string
	Nested []NestedPath
}

// withClauses makes a function whose writer is prepared anew whenever the path changes.
func withClauses[C any](name string, result vector.Type, prepare func(C, *jsonpath.Path) (rowWriter, error)) vector.Function {
	f := goWrite(name, sqlTypes(sqlText, sqlText, sqlText, sqlText), result, func() (rowWriter, func()) {
		var source string
		var write rowWriter
		return func(r argRow, out *vector.Vector) error {
			if r.text(1) != source {
				var clauses C
				path, err := jsonpath.Parse(r.text(1))
				if err = cmp.Or(err, json.Unmarshal([]byte(r.text(2)), &clauses)); err != nil {
					return err
				}
				path.Stop = r.stop
				if write, err = prepare(clauses, path); err != nil {
					return err
				}
				source = r.text(1)
			}
			return write(r, out)
		}, func() {}
	})
	f.Variadic = true
	return f
}

func (p *JSONPassing) context(r argRow) (jsonpath.Context, error) {
	context := jsonpath.Context{Zone: p.Style.TimeZone, UsesZone: true}
	for i, name := range p.Names {
		item, err := passedItem(r.text(3+i), p.Types[i])
		if err != nil {
			return context, err
		}
		context.Passed = append(context.Passed, jsonpath.Variable{Name: name, Item: item})
	}
	return context, nil
}

// passedItem restores a date or a time from the string that to_jsonb made of it.
func passedItem(value string, oid pgtypes.OID) (string, error) {
	if value == "null" || pgtypes.ByOID(oid).Category != 'D' {
		return value, nil
	}
	parsed, err := pgvalue.Parse(pgtypes.Of(oid), strings.Trim(value, `"`), pgvalue.Style{}, nil)
	if err != nil {
		return "", err
	}
	m := pgtime.Moment{Type: oid, Value: parsed.Int()}
	if oid == pgtypes.TimeTZ {
		m.Value, m.Offset = pgtime.SplitTimeTZ(m.Value)
	}
	return jsonpath.MomentItem(m), nil
}

var errNoItem = pgerr.New(pgerr.NoSQLJSONItem, "no SQL/JSON item found for specified path")

func prepareJSONQuery(q JSONQuery, path *jsonpath.Path) (rowWriter, error) {
	check := pgvalue.Checker(q.Returning, q.Style)
	return func(r argRow, out *vector.Vector) error {
		context, err := q.context(r)
		if err != nil {
			return err
		}
		text, err := q.evaluate(path, r.text(0), context)
		handled := errors.Is(err, errNull) || jsonpath.IsSuppressible(err)
		if err == nil {
			err = check(text)
			handled = err == nil || pgerr.From(err).Code != pgerr.FeatureNotSupported
		}
		if !handled {
			return err
		}
		reason := ""
		if err != nil && !errors.Is(err, errNull) {
			text, reason, err = q.fallBack(err, check)
		}
		if err != nil {
			return err
		}
		appendNullable(&out.Children[0], text, reason == "")
		out.Children[1].AppendText(reason)
		out.EndStruct()
		return nil
	}, nil
}

// fallBack applies ON EMPTY or ON ERROR.
func (q *JSONQuery) fallBack(cause error, check func(string) error) (text, reason string, err error) {
	behavior, reason := q.OnError, JSONFailed
	if errors.Is(cause, errNoItem) {
		behavior, reason = q.OnEmpty, JSONEmpty
	}
	switch behavior {
	case JSONRaise:
		return "", "", cause
	case JSONNull:
		return "", "", errNull
	case JSONDefault:
		return "", reason, nil
	}
	if text, err = q.inputText(behavior); err != nil || check(text) != nil {
		return "", "", pgerr.New(pgerr.DatatypeMismatch, "could not coerce the ON EMPTY or ON ERROR expression (%s) to the RETURNING type", behavior)
	}
	return text, "", nil
}

// evaluate returns the input text of the result.
func (q *JSONQuery) evaluate(path *jsonpath.Path, document string, context jsonpath.Context) (string, error) {
	if q.Function == "json_exists" {
		found, err := path.Exists(document, context)
		if err != nil {
			return "", err
		}
		return q.inputText(strconv.FormatBool(found))
	}
	items, err := path.Items(document, context)
	switch {
	case err != nil:
		return "", err
	case len(items) == 0:
		return "", errNoItem
	case q.WrapFrom > 0 && len(items) >= q.WrapFrom:
		for i, item := range items {
			items[i] = jsonpath.JSON(item)
		}
		return q.inputText(jsonb.ArrayOf(items))
	case len(items) > 1:
		return "", pgerr.New(pgerr.MoreThanOneSQLJSONItem, "JSON path expression in %s must return a single item", strings.ToUpper(q.Function))
	case q.Function == "json_value":
		return q.scalarText(items[0])
	}
	return q.inputText(jsonpath.JSON(items[0]))
}

func holdsJSON(t pgtypes.Type) bool { return t.OID == pgtypes.JSON || t.OID == pgtypes.JSONB }

// scalarText writes an item as the output function of its own type does.
func (q *JSONQuery) scalarText(item string) (string, error) {
	m, isMoment := jsonpath.MomentOf(item)
	switch kind := jsonb.KindOf(item); {
	case kind == jsonb.Null:
		return "", errNull
	case kind >= jsonb.Array:
		return "", pgerr.New(pgerr.SQLJSONScalarRequired, "JSON path expression in JSON_VALUE must return single scalar item")
	case holdsJSON(q.Returning):
		return jsonpath.JSON(item), nil
	case kind == jsonb.Boolean:
		return item[:1], nil
	case !isMoment:
		return jsonb.Text(item)
	case m.Type == pgtypes.TimeTZ:
		m.Value = pgtime.TimeTZ(m.Value, m.Offset)
	}
	value := vector.New(pgtypes.Of(m.Type).Storage())
	value.AppendInteger(vector.Int128{Lo: uint64(m.Value)})
	return string(pgvalue.TextEncoder(pgtypes.Of(m.Type), q.Style)(nil, &value, 0)), nil
}

// inputText returns what the result's input function is to read for a jsonb.
func (q *JSONQuery) inputText(value string) (string, error) {
	switch {
	case q.Function == "json_exists" && q.Returning.OID == pgtypes.Int4:
		return map[string]string{"false": "0", "true": "1"}[value], nil
	case q.OmitQuotes:
		return jsonb.Text(value)
	case !q.Returning.IsArray():
		return value, nil
	case jsonb.KindOf(value) != jsonb.Array:
		return "", pgerr.New(pgerr.InvalidTextRepresentation, "expected JSON array")
	}
	return arrayLiteral(value, holdsJSON(q.Returning.Element())), nil
}

var arrayEscapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

// arrayLiteral respells a JSON array as one of SQL. It has more dimensions if its first element is an array.
func arrayLiteral(array string, keepsQuotes bool) string {
	elements := slices.Collect(jsonb.Elements(array))
	nested := len(elements) > 0 && jsonb.KindOf(elements[0]) == jsonb.Array
	for i, element := range elements {
		switch kind := jsonb.KindOf(element); {
		case kind == jsonb.Null:
			elements[i] = "NULL"
		case kind == jsonb.Array && nested:
			elements[i] = arrayLiteral(element, keepsQuotes)
		default:
			if !keepsQuotes {
				element, _ = jsonb.Text(element)
			}
			elements[i] = `"` + arrayEscapes.Replace(element) + `"`
		}
	}
	return "{" + strings.Join(elements, ",") + "}"
}

// tablePath is one of a table's paths, with its present row.
type tablePath struct {
	path   *jsonpath.Path
	nested []*tablePath
	item   string
	// number counts from 1, and is 0 while the path has no part in the row.
	number int32
}

type tableScan struct {
	JSONTable
	paths   []*tablePath
	context jsonpath.Context
	rows    *vector.Vector
}

func (s *tableScan) add(path *jsonpath.Path, nested []NestedPath) (*tablePath, error) {
	p := &tablePath{path: path}
	s.paths = append(s.paths, p)
	for _, n := range nested {
		parsed, err := jsonpath.Parse(n.Path)
		if err != nil {
			return nil, err
		}
		parsed.Stop = path.Stop
		child, err := s.add(parsed, n.Nested)
		if err != nil {
			return nil, err
		}
		p.nested = append(p.nested, child)
	}
	return p, nil
}

func prepareJSONTable(table JSONTable, path *jsonpath.Path) (rowWriter, error) {
	s := &tableScan{JSONTable: table}
	root, err := s.add(path, table.Nested)
	return func(r argRow, out *vector.Vector) (err error) {
		if s.context, err = table.context(r); err != nil {
			return err
		}
		s.rows = &out.Children[0]
		before := s.rows.Len
		err = s.scan(root, r.text(0))
		out.EndList(s.rows.Len - before)
		return err
	}, err
}

// scan adds the rows of each nested path in turn for each item, or one row if they have none.
func (s *tableScan) scan(p *tablePath, document string) error {
	items, err := p.path.Query(document, s.context)
	if jsonpath.IsSuppressible(err) && !s.Raises {
		return nil
	}
	for i := 0; i < len(items) && err == nil; i++ {
		p.item, p.number = items[i], int32(i+1)
		before := s.rows.Len
		for _, nested := range p.nested {
			err = cmp.Or(err, s.scan(nested, p.item))
		}
		if s.rows.Len == before {
			err = cmp.Or(err, s.appendRow())
		}
	}
	p.number = 0
	return err
}

func (s *tableScan) appendRow() error {
	items, numbers := &s.rows.Children[0], &s.rows.Children[1]
	for _, p := range s.paths {
		appendNullable(&items.Children[0], p.item, p.number > 0)
		if vector.Append(&numbers.Children[0], p.number); p.number == 0 {
			numbers.Children[0].SetNull(numbers.Children[0].Len - 1)
		}
	}
	items.EndList(len(s.paths))
	numbers.EndList(len(s.paths))
	if s.rows.EndStruct(); s.rows.Size() > 2*maxBatchBytes() {
		return errBatchTooLarge
	}
	return nil
}
