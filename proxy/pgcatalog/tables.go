package pgcatalog

import (
	"maps"
	"math"
	"slices"
	"strings"

	"splitql-proxy/internal/vector"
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
		"pg_namespace": eachName(func(v *visible) names { return v.schemas }, func(_ *visible, name string, oid int64) row {
			return row{"oid": oid, "nspname": name, "nspowner": ownerOID}
		}),
		"pg_roles": eachName(func(v *visible) names { return v.roles }, describeRole),
		"pg_user": eachName(func(v *visible) names { return v.roles }, func(v *visible, name string, oid int64) row {
			if name == owner && v.user != owner {
				return nil
			}
			return row{"usename": name, "usesysid": oid, "usecreatedb": false, "usesuper": false, "userepl": false, "usebypassrls": false, "passwd": "********"}
		}),
		"pg_database": single(func(v *visible) row {
			return row{
				"oid": v.databaseOID, "datname": v.database, "datdba": ownerOID, "encoding": utf8Encoding, "datlocprovider": "c",
				"datallowconn": true, "datconnlimit": -1, "dattablespace": tablespaceOID, "datcollate": locale, "datctype": locale,
			}
		}),
		"pg_tables": eachClass("r", func(_ *visible, c *class) row {
			return row{
				"schemaname": c.Schema, "tablename": c.Name.Name, "tableowner": owner,
				"hasindexes": c.primary != nil, "hasrules": false, "hastriggers": c.linked, "rowsecurity": false,
			}
		}),
		"pg_views": eachClass("v", func(_ *visible, c *class) row {
			return row{"schemaname": c.Schema, "viewname": c.Name.Name, "viewowner": owner, "definition": orNull(c.view)}
		}),
		"pg_stat_all_tables":  {whileData, fillTableStatistics},
		"pg_stat_user_tables": {whileData, fillTableStatistics},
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

func describeRole(v *visible, name string, oid int64) row {
	return row{
		"oid": oid, "rolname": name, "rolsuper": false, "rolinherit": true, "rolcreaterole": false, "rolcreatedb": false,
		"rolcanlogin": name != owner || v.user == owner, "rolreplication": false, "rolconnlimit": -1, "rolpassword": "********", "rolbypassrls": false,
	}
}

// readers lists the roles that the viewer may know to hold SELECT on what it sees.
func (v *visible) readers() []string { return slices.Compact([]string{owner, v.user}) }

func (v *visible) acl() string {
	var items []string
	for _, name := range v.readers() {
		if strings.Trim(strings.ToLower(name), "abcdefghijklmnopqrstuvwxyz0123456789_") != "" {
			name = vector.QuoteName(name)
		}
		items = append(items, name+"=r/"+owner)
	}
	return braced(items)
}

func fillClasses(_ *Session, v *visible, add func(row)) {
	acl := v.acl()
	for _, c := range v.classes {
		rows, bytes := v.size(c)
		r := row{
			"oid": c.oid, "relname": c.Name.Name, "relnamespace": v.schemas[c.Schema], "relowner": ownerOID, "relkind": c.kind,
			"relpages": min((bytes+pageBytes-1)/pageBytes, math.MaxInt32), "reltuples": float32(rows), "relnatts": len(c.columns),
			"relhasindex": c.primary != nil, "relhastriggers": c.linked, "relhasrules": c.kind == "v",
			"relpersistence": "p", "relispopulated": true, "relreplident": "n", "relacl": when(c.kind != "i", acl),
		}
		switch c.kind {
		case "r":
			r["relam"], r["relreplident"] = heapOID, "d"
		case "i":
			r["relam"] = btreeOID
		}
		add(r)
	}
}

func (c *class) notNull(number int) bool {
	return c.primary != nil && slices.Contains(c.primary.columns, number)
}

func fillAttributes(_ *Session, v *visible, add func(row)) {
	for _, c := range v.classes {
		for i, column := range c.columns {
			t := typeRows()[int64(column.Type.OID)]
			add(row{
				"attrelid": c.oid, "attname": column.Name, "attnum": i + 1, "atttypid": int64(column.Type.OID), "atttypmod": int(column.Type.Mod),
				"attlen": t["typlen"], "attbyval": t["typbyval"], "attalign": t["typalign"], "attstorage": t["typstorage"], "attcollation": t["typcollation"],
				"attcacheoff": -1, "attndims": when(column.Type.IsArray(), 1), "attnotnull": c.notNull(i + 1), "attislocal": true, "attstattarget": null{},
			})
		}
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
	for _, c := range v.tables {
		for number := range len(c.columns) + 1 {
			if text := c.comment(number); text != "" {
				add(row{"objoid": c.oid, "classoid": classOID, "objsubid": number, "description": text})
			}
		}
	}
}

func fillTableStatistics(_ *Session, v *visible, add func(row)) {
	never := row{}
	for name := range strings.FieldsSeq(`n_dead_tup n_tup_ins n_tup_upd n_tup_del n_tup_hot_upd n_tup_newpage_upd n_mod_since_analyze
		n_ins_since_vacuum vacuum_count autovacuum_count analyze_count autoanalyze_count`) {
		never[name] = 0
	}
	for _, c := range v.tables {
		if rows, _ := v.size(c); c.kind == "r" {
			add(never.with(row{"relid": c.oid, "schemaname": c.Schema, "relname": c.Name.Name, "n_live_tup": max(rows, 0)}))
		}
	}
}
