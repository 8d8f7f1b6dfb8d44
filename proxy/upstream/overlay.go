package upstream

import (
	"encoding/json"
	"slices"
	"strings"

	pg_query "github.com/pganalyze/pg_query_go/v6"

	"splitql-proxy/catalog/sqldb"
)

// Row is a catalog row, as the text of each column that is not NULL.
type Row map[string]string

// Overlay adds the mapped tables to what a catalog query sees. Nothing is created upstream: each
// catalog in the query's text becomes a union of itself and literal rows.
type Overlay struct {
	// Rows returns the rows to add to a catalog, and a condition that its own rows must meet, or "".
	Rows func(catalog string) (rows []Row, keep string, err error)
	// OID returns that of the mapped table which a regclass literal names, or "".
	OID func(name string) string
	// A table has its qualified name, and then its bare one if search_path finds it.
	Tables, Schemas []Object
}

var overlaid = []string{
	"pg_catalog.pg_class", "pg_catalog.pg_attribute", "pg_catalog.pg_namespace", "pg_catalog.pg_description",
	"pg_catalog.pg_foreign_table", "pg_catalog.pg_foreign_server",
	"information_schema.tables", "information_schema.columns", "information_schema.schemata",
}

func overlaidName(schema, name string) (string, bool) {
	if schema == "" {
		schema = "pg_catalog"
	}
	return schema + "." + name, slices.Contains(overlaid, schema+"."+name)
}

// NeedsOverlay reports whether a catalog query could show mapped tables. One that reads system
// columns, as pg_dump's do, is about what the upstream stores.
func NeedsOverlay(refs *References) bool {
	return !refs.SystemColumns && !refs.Locks && (len(refs.Classes) > 0 || slices.ContainsFunc(refs.Calls, isExtended) || slices.ContainsFunc(refs.Tables, func(t *pg_query.RangeVar) bool {
		_, ok := overlaidName(t.Schemaname, t.Relname)
		return ok
	}))
}

// editor rewrites a text token by token.
type editor struct {
	sql    string
	tokens []*pg_query.ScanToken
	// words holds what each token, with the space after it, has become.
	words []string
	// at finds a token by its location in the text that the statement was parsed from.
	at map[int32]int
}

// Apply rewrites a statement, which starts at offset in the text that refs came from.
func (o *Overlay) Apply(sql string, offset int32, refs *References) (string, error) {
	scanned, err := pg_query.Scan(sql)
	if err != nil {
		return "", err
	}
	e := &editor{sql: sql, at: map[int32]int{}}
	for _, token := range scanned.Tokens {
		if token.Token != pg_query.Token_SQL_COMMENT && token.Token != pg_query.Token_C_COMMENT {
			e.at[token.Start+offset], e.tokens = len(e.tokens), append(e.tokens, token)
		}
	}
	for i, token := range e.tokens {
		end := int32(len(sql))
		if i+1 < len(e.tokens) {
			end = e.tokens[i+1].Start
		}
		e.words = append(e.words, sql[token.Start:end])
	}
	for _, table := range refs.Tables {
		if err := o.replaceCatalog(e, table); err != nil {
			return "", err
		}
	}
	for _, class := range refs.Classes {
		if oid := o.OID(class.GetSval().Sval); oid != "" {
			e.words[e.at[class.Location]] = "'" + oid + "' "
		}
	}
	// These repeat their operands, so inner ones go first.
	for _, cast := range slices.Backward(refs.Casts) {
		o.extendCast(e, cast)
	}
	for _, call := range slices.Backward(refs.Calls) {
		if err := o.extendCall(e, call); err != nil {
			return "", err
		}
	}
	return strings.Join(e.words, ""), nil
}

// name returns a token as an identifier, or as it is if it is none.
func (e *editor) name(i int) string {
	if i < 0 || i >= len(e.tokens) {
		return ""
	}
	return strings.ToLower(strings.Trim(e.sql[e.tokens[i].Start:e.tokens[i].End], `"`))
}

func (o *Overlay) replaceCatalog(e *editor, table *pg_query.RangeVar) error {
	name, ok := overlaidName(table.Schemaname, table.Relname)
	first := e.at[table.Location]
	if !ok || !table.Inh || e.name(first-1) == "table" {
		return nil
	}
	rows, keep, err := o.Rows(name)
	if err != nil || len(rows) == 0 {
		return err
	}
	literal, err := json.Marshal(rows)
	if keep != "" {
		keep = " WHERE " + keep
	}
	last := first
	for ; e.name(last+1) == "."; last += 2 {
		e.words[last], e.words[last+1] = "", ""
	}
	// Going by the upstream's own row type suits each of its versions.
	e.words[last] = "(SELECT * FROM " + name + keep + " UNION ALL SELECT * FROM pg_catalog.json_populate_recordset(NULL::" + name + ", " +
		sqldb.QuotePostgres(string(literal)) + ")) "
	if table.Alias != nil {
		return err
	}
	// A subquery has no schema for its columns to be qualified with.
	e.words[last] += "AS " + table.Relname + " "
	for i := range e.tokens {
		if e.name(i+1) == "." && e.name(i+3) == "." && e.name(i)+"."+e.name(i+2) == name {
			e.words[i], e.words[i+1] = "", ""
		}
	}
	return err
}
