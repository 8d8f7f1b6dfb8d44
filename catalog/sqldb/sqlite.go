package sqldb

import (
	"database/sql"
	"net/url"
	"slices"
	"strings"

	_ "modernc.org/sqlite" // the driver

	"splitql-proxy/catalog"
	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/internal/pgvalue"
	"splitql-proxy/internal/vector"
)

func openSQLite(path string) (database, error) {
	db, err := sql.Open("sqlite", (&url.URL{Scheme: "file", Path: path, RawQuery: "mode=ro&_pragma=busy_timeout(5000)"}).String())
	if err != nil {
		return nil, err
	}
	return newGeneric(db, dialect{
		random: "(random() / 18446744073709551616.0 + 0.5)", exact: sqliteExact,
		bytewise: func(sql string) string { return sql + " COLLATE BINARY" },
		literal: func(v pgvalue.Value) string {
			if family(v.Type) == pgtypes.Text {
				return vector.Quote(v.Text())
			}
			return v.String()
		},
	}, sqliteColumn), nil
}

// sqliteExact allows little. A sum of integers can overflow, decimal text need not become the
// nearest float, and a file in UTF-16 orders text in its own way.
func sqliteExact(op catalog.Operation, column pgtypes.Type, _ []pgvalue.Value) bool {
	switch {
	case op == catalog.IsNull || op == catalog.IsNotNull || op == catalog.Count:
		return true
	case column.OID == pgtypes.Int8:
		return op != catalog.Sum
	case column.OID == pgtypes.Float8:
		return op == catalog.Min || op == catalog.Max || op == catalog.Order
	}
	return column.OID == pgtypes.Text && slices.Contains([]catalog.Operation{catalog.Equal, catalog.NotEqual, catalog.In, catalog.Group}, op)
}

// sqliteTypes follows SQLite's own rule, that a declared type counts by the first of these that it contains.
var sqliteTypes = []struct {
	word string
	oid  pgtypes.OID
}{
	{"INT", pgtypes.Int8}, {"CHAR", pgtypes.Text}, {"CLOB", pgtypes.Text}, {"TEXT", pgtypes.Text}, {"BLOB", pgtypes.Bytea},
	{"REAL", pgtypes.Float8}, {"FLOA", pgtypes.Float8}, {"DOUB", pgtypes.Float8}, {"BOOL", pgtypes.Bool},
	{"DATETIME", pgtypes.Timestamp}, {"TIMESTAMP", pgtypes.Timestamp}, {"DATE", pgtypes.Date}, {"NUMERIC", pgtypes.Numeric}, {"DECIMAL", pgtypes.Numeric},
}

func sqliteColumn(column *sql.ColumnType) (pgtypes.Type, Field) {
	// Double quotes around a name that has gone would make it a string.
	name := "`" + strings.ReplaceAll(column.Name(), "`", "``") + "`"
	// The plus hides the declared type from the driver, which would convert dates.
	field := Field{SQL: name, Read: "+" + name}
	for _, known := range sqliteTypes {
		if strings.Contains(strings.ToUpper(column.DatabaseTypeName()), known.word) {
			return pgtypes.Of(known.oid), field
		}
	}
	field.Opaque = true
	return pgtypes.Of(pgtypes.Text), field
}
