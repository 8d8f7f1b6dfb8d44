package pgcatalog

import (
	"maps"
	"math"
	"slices"
	"strings"

	"splitql-proxy/catalog"
	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/pgtypes"
)

const (
	utf8Encoding = 6
	locale       = "C.UTF-8"
	pageBytes    = 8192
)

// tableFillers are for the relations of pg_catalog that describe tables, and what holds and owns them.
func tableFillers() map[string]filler {
	return map[string]filler{
		"pg_class":       {whileData, fillClasses},
		"pg_attribute":   {whileShape, fillAttributes},
		"pg_description": {whileShape, fillDescriptions},
		"pg_type":        {whileShape, fillTypes},
		"pg_depend":      {whileShape, fillDependencies},
		"pg_namespace": eachName(func(v *visible) names { return v.schemas }, func(v *visible, name string, oid int64) row {
			r := row{"oid": oid, "nspname": name, "nspowner": ownerOID}
			if v.dumps && oid == publicOID {
				return r.with(publicInDumps)
			}
			return r
		}),
		"pg_database": single(func(v *visible) row {
			return row{
				"oid": v.databaseOID, "datname": v.database, "datdba": ownerOID, "encoding": utf8Encoding, "datlocprovider": "c",
				"datallowconn": true, "datconnlimit": -1, "dattablespace": tablespaceOID, "datcollate": locale, "datctype": locale,
				"datfrozenxid": uint32(v.madeBy),
			}
		}),
		"pg_tables": eachClass("r", func(_ *visible, c *class) row {
			return row{
				"schemaname": c.Schema, "tablename": c.Name.Name, "tableowner": owner,
				"hasindexes": c.primary != nil, "hasrules": false, "hastriggers": c.linked, "rowsecurity": false,
			}
		}),
		"pg_views": eachClass("v", func(v *visible, c *class) row {
			return row{"schemaname": c.Schema, "viewname": c.Name.Name, "viewowner": owner, "definition": v.definition(c, usualPath)}
		}),
	}
}

func single(describe func(*visible) row) filler {
	return filler{whileShape, func(_ *Session, v *visible, add func(row)) { add(describe(v)) }}
}

// eachName and eachClass leave out what describe gives nil for.
func eachName(of func(*visible) names, describe func(v *visible, name string, oid int64) row) filler {
	return filler{whileShape, func(_ *Session, v *visible, add func(row)) {
		for _, name := range slices.Sorted(maps.Keys(of(v))) {
			if r := describe(v, name, of(v)[name]); r != nil {
				add(r)
			}
		}
	}}
}

func eachClass(kinds string, describe func(*visible, *class) row) filler {
	return filler{whileShape, func(_ *Session, v *visible, add func(row)) {
		for _, c := range v.classes {
			if strings.Contains(kinds, c.kind) {
				add(describe(v, c))
			}
		}
	}}
}

func fillClasses(_ *Session, v *visible, add func(row)) {
	acl := v.acl()
	for _, c := range v.classes {
		rows, bytes := v.size(c)
		r := row{
			"oid": c.oid, "relname": c.Name.Name, "relnamespace": v.schemas[c.Schema], "relowner": ownerOID, "relkind": c.kind, "reltype": c.typeOID,
			"relpages": min((bytes+pageBytes-1)/pageBytes, math.MaxInt32), "reltuples": float32(rows), "relnatts": len(c.columns),
			"relhasindex": c.primary != nil, "relhastriggers": c.linked, "relhasrules": c.kind == "v",
			"relpersistence": "p", "relispopulated": true, "relreplident": "n", "relacl": when(c.kind != "i", acl),
		}
		switch c.kind {
		case "r":
			r["relam"], r["relreplident"] = heapOID, "d"
			// Monitors take the age of 0 for a wraparound.
			r["relfrozenxid"] = uint32(v.madeBy)
		case "i":
			r["relam"] = btreeOID
		}
		add(r)
	}
}

func (c *class) notNull(number int) bool {
	return c.primary != nil && slices.Contains(c.primary.columns, number)
}

// systemColumns are numbered from -1 down.
var systemColumns = append([]catalog.Column{{Name: "ctid", Type: pgtypes.Of(pgtypes.Tid)}},
	readColumns("xmin:xid cmin:cid xmax:xid cmax:cid tableoid:oid")...)

// systemColumns gives none for a view or an index.
func (c *class) systemColumns() []catalog.Column {
	if c.kind != "r" {
		return nil
	}
	return systemColumns
}

// columnAt goes by attnum, and returns nil if there is no such column.
func (c *class) columnAt(number int) *catalog.Column {
	switch hidden := c.systemColumns(); {
	case number > 0 && number <= len(c.columns):
		return &c.columns[number-1]
	case number < 0 && -number <= len(hidden):
		return &hidden[-number-1]
	}
	return nil
}

func (c *class) hasColumn(name string) bool {
	named := func(column catalog.Column) bool { return column.Name == name }
	return slices.ContainsFunc(c.columns, named) || slices.ContainsFunc(c.systemColumns(), named)
}

func errNoColumn(table *class, name string) error {
	return pgerr.New(pgerr.UndefinedColumn, `column "%s" of relation "%s" does not exist`, name, table.Name.Name)
}

func fillAttributes(_ *Session, v *visible, add func(row)) {
	var hidden []row
	for i, column := range systemColumns {
		hidden = append(hidden, describeAttribute(column, -1-i, true))
	}
	for _, c := range v.classes {
		for i, column := range c.columns {
			r := describeAttribute(column, i+1, c.notNull(i+1))
			r["attrelid"] = c.oid
			add(r)
		}
		for i := range c.systemColumns() {
			hidden[i]["attrelid"] = c.oid
			add(hidden[i])
		}
	}
}

func describeAttribute(column catalog.Column, number int, notNull bool) row {
	t := builtinTypes.at(int64(column.Type.OID))
	return row{
		"attname": column.Name, "attnum": number, "atttypid": int64(column.Type.OID), "atttypmod": int(column.Type.Mod),
		"attlen": t["typlen"], "attbyval": t["typbyval"], "attalign": t["typalign"], "attstorage": t["typstorage"], "attcollation": t["typcollation"],
		"attcacheoff": -1, "attndims": when(column.Type.IsArray(), 1), "attnotnull": notNull, "attislocal": true, "attstattarget": null{},
	}
}

// comment returns that of a column, or for number 0 the table's own.
func (c *class) comment(number int) string {
	switch {
	case number == 0:
		return c.Comment
	case number < 0 || number > len(c.columns):
		return ""
	}
	return c.ColumnComments[c.columns[number-1].Name]
}

func fillDescriptions(_ *Session, v *visible, add func(row)) {
	if v.dumps {
		add(row{"objoid": publicOID, "classoid": catalogOIDOf("pg_namespace"), "description": publicComment})
	}
	for _, c := range v.tables {
		for number := range len(c.columns) + 1 {
			if text := c.comment(number); text != "" {
				add(row{"objoid": c.oid, "classoid": classOID, "objsubid": number, "description": text})
			}
		}
	}
}
