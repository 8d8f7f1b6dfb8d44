package pgcatalog

import (
	"sync"

	"splitql-proxy/internal/pgtypes"
)

// fixedFillers are for what is built in.
func fixedFillers() map[string]filler {
	collation := row{"collnamespace": catalogOID, "collowner": ownerOID, "collisdeterministic": true, "collencoding": -1}
	return map[string]filler{
		"pg_type": generated("pg_type", row{"typnamespace": catalogOID, "typowner": ownerOID, "typisdefined": true, "typtypmod": -1}),
		"pg_proc": generated("pg_proc", row{
			"pronamespace": catalogOID, "proowner": ownerOID, "prolang": internalOID, "procost": "1", "prorows": "0", "proparallel": "s", "prosrc": "",
		}),
		"pg_aggregate":      generated("pg_aggregate", row{}),
		"pg_cast":           generated("pg_cast", row{}),
		"pg_range":          generated("pg_range", row{}),
		"pg_opclass":        generated("pg_opclass", row{"opcnamespace": catalogOID, "opcowner": ownerOID}),
		"pg_get_keywords()": generated("pg_get_keywords", row{}),
		"pg_am":             listed([]row{{"oid": heapOID, "amname": "heap", "amtype": "t"}, {"oid": btreeOID, "amname": "btree", "amtype": "i"}}, row{}),
		"pg_language":       listed([]row{{"oid": internalOID, "lanname": "internal"}}, row{"lanowner": ownerOID}),
		"pg_tablespace":     listed([]row{{"oid": tablespaceOID, "spcname": "pg_default"}}, row{"spcowner": ownerOID}),
		"pg_collation": listed([]row{
			{"oid": defaultCollationOID, "collname": "default", "collprovider": "d"},
			{"oid": 950, "collname": "C", "collprovider": "c", "collcollate": "C", "collctype": "C"},
			{"oid": 951, "collname": "POSIX", "collprovider": "c", "collcollate": "POSIX", "collctype": "POSIX"},
		}, collation),
	}
}

const internalOID = 12

func listed(rows []row, common row) filler {
	return filler{forever, func(_ *Session, _ *visible, add func(row)) {
		for _, r := range rows {
			add(r.with(common))
		}
	}}
}

func generated(name string, common row) filler {
	return filler{forever, func(s *Session, v *visible, add func(row)) { listed(builtinRows(name), common).rows(s, v, add) }}
}

func byOID(name string) func() map[int64]row {
	return sync.OnceValue(func() map[int64]row {
		rows := map[int64]row{}
		for _, r := range builtinRows(name) {
			rows[number(r["oid"].(string))] = r
		}
		return rows
	})
}

var typeRows, functionRows, operatorClassRows = byOID("pg_type"), byOID("pg_proc"), byOID("pg_opclass")

// operatorClass finds the class by which a B-tree would order a type.
func operatorClass(t pgtypes.Type) int64 {
	switch {
	case t.OID == pgtypes.Varchar:
		t.OID = pgtypes.Text
	case t.IsArray():
		t.OID = pgtypes.AnyArray
	}
	for oid, r := range operatorClassRows() {
		if number(r["opcintype"].(string)) == int64(t.OID) {
			return oid
		}
	}
	return 0
}
