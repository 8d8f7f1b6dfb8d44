// Package pgcatalog presents the tables as PostgreSQL's own catalog would: pg_catalog, information_schema
// and the functions that read them. Schema splitql describes the server.
//
// Each system relation is a table in memory, which queries read through the ordinary planner. A Catalog
// keeps a listing of all tables (listing.go), a user sees a part of it (visible.go), and a Session fills
// relations from that part and answers functions (functions.go).
package pgcatalog

import (
	"embed"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"splitql-proxy/catalog"
	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/internal/pgvalue"
	"splitql-proxy/internal/vector"
)

//go:embed builtin
var builtin embed.FS

// The system's schemas.
const (
	pgCatalog         = "pg_catalog"
	informationSchema = "information_schema"
	ownSchema         = "splitql"
)

// A row gives values by column name. In a table of pg_catalog, a column that is left out is zero,
// unless it is text or an array. In a view it is NULL.
type row map[string]any

// null is NULL even in a table.
type null struct{}

func (r row) with(more row) row {
	joined := maps.Clone(r)
	maps.Copy(joined, more)
	return joined
}

// lifetime says for how long a relation's rows stay true.
type lifetime int

const (
	// forever is for rows that are the same for everyone.
	forever lifetime = iota
	// whileShape lasts until a table or a column comes or goes, and whileData until any file does.
	whileShape
	whileData
	// perStatement is for rows about sessions.
	perStatement
)

// A filler gives a relation its rows. One without is empty.
type filler struct {
	lifetime lifetime
	rows     func(s *Session, v *visible, add func(row))
}

// relation is a system table or view.
type relation struct {
	*catalog.Table
	// oid is 0 where PostgreSQL has no fixed one.
	oid  int64
	kind string
	filler
	fixed func() (*catalog.Snapshot, error)
}

// isFunction reports whether the relation stands for a function's result, as pg_get_keywords() does.
func (r *relation) isFunction() bool { return strings.HasSuffix(r.Name, "()") }

// fillers is keyed by name, with the schema unless that is pg_catalog.
func fillers() map[string]filler {
	all := map[string]filler{}
	for _, group := range []map[string]filler{fixedFillers(), tableFillers(), keyFillers(), standardFillers(), serverFillers(), statementFillers()} {
		maps.Copy(all, group)
	}
	return all
}

// relations is set by init, since some fillers refer to it.
var relations func() map[catalog.Name]*relation

func init() { relations = sync.OnceValue(readRelations) }

func readRelations() map[catalog.Name]*relation {
	all, fillers := map[catalog.Name]*relation{}, fillers()
	shapes, _ := builtin.ReadFile("builtin/relations.tsv") // it is embedded
	for line := range strings.Lines(string(shapes) + ownRelations) {
		f := strings.Split(strings.TrimSpace(line), "\t")
		r := &relation{Table: &catalog.Table{Schema: f[0], Name: f[1], Columns: readColumns(f[4])}, oid: number(f[2]), kind: f[3]}
		r.filler = fillers[strings.TrimPrefix(f[0]+"."+f[1], pgCatalog+".")]
		r.fixed = sync.OnceValues(func() (*catalog.Snapshot, error) { return r.fill(nil, nil) })
		all[catalog.Name{Schema: r.Schema, Name: r.Name}] = r
	}
	for _, key := range builtinRows("primary_keys") {
		if r := all[catalog.Name{Schema: pgCatalog, Name: key["relname"].(string)}]; r != nil {
			r.PrimaryKey = append(r.PrimaryKey, slices.IndexFunc(r.Columns, func(c catalog.Column) bool { return c.Name == key["attname"] }))
		}
	}
	settings := *all[catalog.Name{Schema: pgCatalog, Name: "pg_settings"}]
	settings.Table = &catalog.Table{Schema: pgCatalog, Name: "pg_show_all_settings()", Columns: settings.Columns}
	all[catalog.Name{Schema: pgCatalog, Name: settings.Name}] = &settings
	return all
}

func number(text string) int64 {
	n, _ := strconv.ParseInt(text, 10, 64)
	return n
}

// readColumns reads name:type pairs. A type that cannot be stored, such as pg_lsn, becomes text.
func readColumns(list string) (columns []catalog.Column) {
	for pair := range strings.FieldsSeq(list) {
		name, typeName, _ := strings.Cut(pair, ":")
		t := pgtypes.Of(pgtypes.OID(number(typeName)))
		if info := pgtypes.ByName(typeName); info != nil {
			t.OID = info.OID
		}
		if !t.Supported() {
			t.OID = pgtypes.Text
		}
		columns = append(columns, catalog.Column{Name: name, Type: t})
	}
	return columns
}

// builtinRows reads a file of builtin/, whose values are all in text form.
func builtinRows(name string) (rows []row) {
	text, _ := builtin.ReadFile("builtin/" + name + ".tsv") // it is embedded
	lines := strings.Split(strings.TrimSuffix(string(text), "\n"), "\n")
	header := strings.Split(lines[0], "\t")
	for _, line := range lines[1:] {
		r := row{}
		for i, value := range strings.Split(line, "\t") {
			r[header[i]] = value
		}
		rows = append(rows, r)
	}
	return rows
}

func (r *relation) fill(s *Session, v *visible) (_ *catalog.Snapshot, err error) {
	types, writers := make([]vector.Type, len(r.Columns)), make([]func(any, *vector.Vector) error, len(r.Columns))
	for i, c := range r.Columns {
		types[i], writers[i] = c.Type.Storage(), writer(c.Type, r.kind == "r")
	}
	batch := vector.NewBatch(types)
	if r.rows != nil {
		r.rows(s, v, func(values row) {
			batch.Len++
			for i, c := range r.Columns {
				if failure := writers[i](values[c.Name], &batch.Columns[i]); failure != nil {
					err = fmt.Errorf("filling %s.%s: %w", r.Name, c.Name, failure)
				}
			}
		})
	}
	return &catalog.Snapshot{Table: r.Table, Memory: batch, Rows: int64(batch.Len)}, err
}

// writer appends Go values to a column. Strings are in the type's text form.
func writer(t pgtypes.Type, zeroIfMissing bool) func(any, *vector.Vector) error {
	parse, kind := pgvalue.Parser(t, pgvalue.Style{}, nil), t.Storage().Kind
	var missing any
	switch {
	case !zeroIfMissing:
	case kind == vector.Bool:
		missing = false
	case kind == vector.Int16, kind == vector.Int32, kind == vector.Int64:
		missing = 0
	case t.OID == pgtypes.Char:
		missing = ""
	}
	appendInteger := func(n int64, out *vector.Vector) error {
		if kind != vector.Int16 && kind != vector.Int32 && kind != vector.Int64 {
			return parse(strconv.FormatInt(n, 10), out)
		}
		out.AppendInteger(vector.Int128{Lo: uint64(n)})
		return nil
	}
	return func(value any, out *vector.Vector) error {
		if value == nil {
			value = missing
		}
		switch value := value.(type) {
		case nil, null:
			out.AppendNull()
		case string:
			return parse(strings.ToValidUTF8(value, "\uFFFD"), out)
		case bool:
			vector.Append(out, value)
		case int:
			return appendInteger(int64(value), out)
		case int64:
			return appendInteger(value, out)
		case time.Time:
			if vector.Append(out, value.UnixMicro()); value.IsZero() {
				out.SetNull(out.Len - 1)
			}
		default:
			return parse(fmt.Sprint(value), out)
		}
		return nil
	}
}

// orNull makes the empty string NULL.
func orNull(text string) any {
	if text == "" {
		return nil
	}
	return text
}

// when gives NULL unless the condition holds.
func when(condition bool, value any) any {
	if condition {
		return value
	}
	return nil
}

func spaced[T any](values []T) string { return strings.Trim(fmt.Sprint(values), "[]") }

func braced[T any](values []T) string {
	quoted := make([]string, len(values))
	for i, value := range values {
		quoted[i] = `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(fmt.Sprint(value)) + `"`
	}
	return "{" + strings.Join(quoted, ",") + "}"
}
