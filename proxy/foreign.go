package proxy

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"splitql-proxy/catalog"
	"splitql-proxy/catalog/sqldb"
	"splitql-proxy/internal/pgvalue"
	"splitql-proxy/planner/parse"
	"splitql-proxy/proxy/pgcatalog"
	"splitql-proxy/proxy/upstream"
)

// foreignServerOID is from the range that PostgreSQL keeps for forks.
const foreignServerOID = "9876"

// foreignTables presents the mapped tables in the upstream's catalog. They are foreign tables there,
// which migration tools leave alone.
type foreignTables struct {
	ctx   context.Context
	local *pgcatalog.Session
	// classes holds the tables' rows of pg_class, and oids finds them by name.
	classes []upstream.Row
	oids    map[catalog.Name]string
	// schemas holds the rows of pg_namespace that the upstream lacks.
	schemas []upstream.Row
	// hidden lists the OIDs of the upstream's relations that have a mapped table's name.
	hidden   []string
	database string
}

// withMappedTables rewrites a catalog query so that it shows both sides.
func (s *session) withMappedTables(r request, refs *upstream.References) (string, error) {
	if s.options.UpstreamUsers[s.user].OwnCatalog || !upstream.NeedsOverlay(refs) {
		return r.sql(), nil
	}
	if err := s.agree(s.ctx); err != nil {
		return "", err
	}
	f := &foreignTables{ctx: s.ctx, local: s.system(), oids: map[catalog.Name]string{}}
	if err := f.list(s); err != nil || len(f.classes) == 0 {
		return r.sql(), err
	}
	overlay := upstream.Overlay{Rows: f.rows, OID: func(name string) string { return f.resolve(s, name) }}
	for _, name := range slices.SortedFunc(maps.Keys(f.oids), catalog.Name.Compare) {
		table := upstream.Object{OID: f.oids[name], Names: [][]string{{name.Schema, name.Name}}}
		if f.find(s, name.Name) == table.OID {
			table.Names = append(table.Names, []string{name.Name})
		}
		overlay.Tables = append(overlay.Tables, table)
	}
	for _, schema := range f.schemas {
		overlay.Schemas = append(overlay.Schemas, upstream.Object{OID: schema["oid"], Names: [][]string{{schema["nspname"]}}})
	}
	return overlay.Apply(r.sql(), r.raw.StmtLocation, refs)
}

// read returns a local catalog's rows that pass a test.
func (f *foreignTables) read(relation string, keep func(upstream.Row) bool) (rows []upstream.Row, err error) {
	schema, name, _ := strings.Cut(relation, ".")
	snapshot, err := f.local.Snapshot(f.ctx, schema, name)
	if err != nil {
		return nil, err
	}
	rows = make([]upstream.Row, snapshot.Memory.Len)
	for i := range rows {
		rows[i] = upstream.Row{}
	}
	for c, column := range snapshot.Table.Columns {
		encode, values := pgvalue.TextEncoder(column.Type, pgvalue.Style{}), &snapshot.Memory.Columns[c]
		for i, row := range rows {
			if !values.IsNull(i) {
				row[column.Name] = string(encode(nil, values, i))
			}
		}
	}
	return slices.DeleteFunc(rows, func(row upstream.Row) bool { return !keep(row) }), nil
}

const neighboursSQL = `SELECT nspname, n.oid, relname, c.oid, pg_catalog.current_database() FROM pg_catalog.pg_namespace n
	LEFT JOIN pg_catalog.pg_class c ON relnamespace = n.oid AND relname IN (%s) WHERE nspname IN ('pg_catalog', %s)`

// list finds the mapped tables, and puts each in the upstream's schema of the same name if there is one.
func (f *foreignTables) list(s *session) error {
	namespaces, screen := map[string]upstream.Row{}, s.screen()
	_, err := f.read("pg_catalog.pg_namespace", func(row upstream.Row) bool { namespaces[row["oid"]] = row; return false })
	if err != nil {
		return err
	}
	used := map[string]upstream.Row{}
	var names, schemas []string
	f.classes, err = f.read("pg_catalog.pg_class", func(row upstream.Row) bool {
		namespace := namespaces[row["relnamespace"]]
		name := catalog.Name{Schema: namespace["nspname"], Name: row["relname"]}
		if screen.Maps(name.Schema, name.Name) {
			f.oids[name], used[name.Schema] = row["oid"], namespace
			names, schemas = append(names, sqldb.QuotePostgres(name.Name)), append(schemas, sqldb.QuotePostgres(name.Schema))
		}
		return f.oids[name] != ""
	})
	if err != nil || len(f.classes) == 0 {
		return err
	}
	var found [][]*string
	if err := s.ask(f.ctx, fmt.Sprintf(neighboursSQL, strings.Join(names, ", "), strings.Join(schemas, ", ")), false, upstream.TextRows(&found)); err != nil {
		return err
	}
	for _, row := range found {
		if f.database = *row[4]; used[*row[0]] != nil {
			used[*row[0]]["oid"] = *row[1]
			delete(used, *row[0])
		}
		if row[2] != nil && screen.Maps(*row[0], *row[2]) {
			f.hidden = append(f.hidden, *row[3])
		}
	}
	for _, name := range slices.Sorted(maps.Keys(used)) {
		f.schemas = append(f.schemas, used[name])
	}
	for _, class := range f.classes {
		maps.Copy(class, upstream.Row{
			"relnamespace": namespaces[class["relnamespace"]]["oid"], "relkind": "f", "relam": "0", "relreplident": "n",
			"relhasindex": "f", "relhasrules": "f", "relhastriggers": "f",
		})
		delete(class, "relacl") // it names roles that the upstream does not have
	}
	return nil
}

// rows implements upstream.Overlay.
func (f *foreignTables) rows(relation string) (rows []upstream.Row, keep string, err error) {
	oids := map[string]bool{}
	for _, oid := range f.oids {
		oids[oid] = true
	}
	switch relation {
	case "pg_catalog.pg_class":
		return f.classes, "oid <> ALL ('{" + strings.Join(f.hidden, ",") + "}')", nil
	case "pg_catalog.pg_namespace":
		return f.schemas, "", nil
	case "pg_catalog.pg_attribute", "pg_catalog.pg_description":
		rows, err = f.read(relation, func(row upstream.Row) bool { return oids[row["attrelid"]] || oids[row["objoid"]] })
	case "pg_catalog.pg_foreign_server":
		rows = []upstream.Row{{"oid": foreignServerOID, "srvname": "splitql", "srvowner": f.classes[0]["relowner"], "srvfdw": "0"}}
	case "pg_catalog.pg_foreign_table":
		for _, class := range f.classes {
			rows = append(rows, upstream.Row{"ftrelid": class["oid"], "ftserver": foreignServerOID})
		}
	case "information_schema.schemata":
		for _, schema := range f.schemas {
			rows = append(rows, upstream.Row{"catalog_name": f.database, "schema_name": schema["nspname"], "schema_owner": "splitql"})
		}
	default:
		rows, err = f.read(relation, func(row upstream.Row) bool {
			maps.Copy(row, upstream.Row{"table_catalog": f.database, "udt_catalog": f.database, "table_type": "FOREIGN"})
			return f.oids[catalog.Name{Schema: row["table_schema"], Name: row["table_name"]}] != ""
		})
		if len(f.hidden) > 0 {
			keep = "(table_schema, table_name) NOT IN (SELECT nspname, relname FROM pg_catalog.pg_class c JOIN pg_catalog.pg_namespace n " +
				"ON n.oid = relnamespace WHERE c.oid IN (" + strings.Join(f.hidden, ", ") + "))"
		}
	}
	return rows, keep, err
}

// find returns the OID of the first mapped table of a name in search_path, or "".
func (f *foreignTables) find(s *session, name string) string {
	for _, schema := range s.settings.SearchPath {
		if oid := f.oids[catalog.Name{Schema: schema, Name: name}]; oid != "" && !s.isTemporary(name) {
			return oid
		}
	}
	return ""
}

// resolve returns the OID of the mapped table that a regclass literal names, or "".
func (f *foreignTables) resolve(s *session, literal string) string {
	statements, err := parse.Statements("TABLE " + literal)
	if err != nil || len(statements) != 1 {
		return ""
	}
	tables := upstream.Find(statements[0].Stmt).Tables
	if mapped, _ := s.mappedTables(f.ctx, tables); len(mapped) != 1 {
		return ""
	}
	if tables[0].Schemaname == "" {
		return f.find(s, tables[0].Relname)
	}
	return f.oids[catalog.Name{Schema: tables[0].Schemaname, Name: tables[0].Relname}]
}
