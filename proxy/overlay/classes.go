package overlay

import (
	"slices"
	"strings"

	pg_query "github.com/pganalyze/pg_query_go/v6"

	"splitql-proxy/internal/vector"
	"splitql-proxy/proxy/upstream"
)

// replaceNames has the catalogs show the mapped tables, and their names stand for their OIDs.
func (m *mappedTables) replaceNames(e *editor, refs *upstream.References) error {
	for _, table := range refs.Tables {
		name := catalogName(table)
		if !slices.Contains(tableCatalogs, name) {
			continue
		}
		rows, keep, err := m.rows(name)
		if err != nil {
			return err
		}
		if len(rows) > 0 || keep != "" {
			e.replaceCatalog(table, withRows("SELECT * FROM "+name+keep, name, rows))
		}
	}
	for _, class := range refs.Classes {
		oid, err := m.oidOf(class.GetSval().Sval)
		if err != nil {
			return err
		}
		if oid != "" {
			e.words[e.at[class.Location]] = "'" + oid + "' "
		}
	}
	// These repeat their operands, so inner ones go first.
	for _, cast := range slices.Backward(refs.Casts) {
		m.extendCast(e, cast)
	}
	return nil
}

// extendCast has a computed name or a parameter stand for a mapped table's OID, where the upstream would fail on it.
func (m *mappedTables) extendCast(e *editor, cast *pg_query.TypeCast) {
	first, last := e.operandOf(cast)
	name := strings.Join(e.words[first:last+1], "")
	clear(e.words[first : last+1])
	// Unlike the cast from text, the type's input function takes an OID's digits too.
	e.words[first] = "pg_catalog.regclassin(pg_catalog.textout(" + orOID(name, m.objects) + ")) "
}

// orOID gives the OID of the table that a value names, or else the value, as text.
func orOID(value string, tables []object) string {
	return "coalesce(" + oidNamed(value, tables) + ", (" + value + ")::text)"
}

const nameSeparator = "\x01"

// oidNamed gives the OID of the table that a value names as SQL would, or NULL.
func oidNamed(value string, tables []object) string {
	oids := map[string]string{}
	for _, table := range tables {
		for _, parts := range table.names {
			oids[strings.Join(parts, nameSeparator)] = table.oid
		}
	}
	parts := "pg_catalog.array_to_string(pg_catalog.parse_ident((" + value + ")::text, false), " + vector.Quote(nameSeparator) + ")"
	return "CASE WHEN (" + value + ")::text ~ '^ *[^0-9 -]' THEN " + lookUp(oids, parts) + " END"
}

func lookUp(values map[string]string, key string) string {
	return "(" + jsonLiteral(values) + "::jsonb ->> (" + key + "))"
}
