package sqldb

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"splitql-proxy/catalog"
	"splitql-proxy/internal/collate"
	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/internal/vector"
)

// PostgresColumn is a column as PostgreSQL's catalog has it.
type PostgresColumn struct {
	Name      string
	Type      pgtypes.OID
	Mod       int32
	Collation uint32
	// Key is set for a column of the primary key.
	Key bool
}

// PostgresColumnSQL is the JSON of the PostgreSQL column for a row of pg_attribute.
const PostgresColumnSQL = `pg_catalog.json_build_object('name', attname, 'type', atttypid::int8, 'mod', atttypmod, 'collation', attcollation::int8,
	'key', attnum = ANY (SELECT pg_catalog.unnest(conkey) FROM pg_catalog.pg_constraint WHERE conrelid = attrelid AND contype = 'p' AND NOT condeferrable))`

// defaultCollation is the OID that stands for the database's locale.
const defaultCollation = 100

// PostgresCatalog finds out what a database's types and collations mean.
type PostgresCatalog struct {
	// Texts returns a statement's first column.
	Texts    func(sql string) ([]*string, error)
	Encoding string
	// Upstream is set for the database whose locale is the proxy's default, and which loads write to.
	Upstream bool
}

// readJSON runs a statement that gives a JSON object for each row.
func readJSON[T any](c PostgresCatalog, sql string) ([]T, error) {
	texts, err := c.Texts(sql)
	if err != nil {
		return nil, err
	}
	rows := make([]T, len(texts))
	for i, text := range texts {
		if err := json.Unmarshal([]byte(*text), &rows[i]); err != nil {
			return nil, err
		}
	}
	return rows, nil
}

// Columns runs a statement that selects PostgresColumnSQL.
func (c PostgresCatalog) Columns(sql string) ([]PostgresColumn, error) {
	return readJSON[PostgresColumn](c, sql)
}

// Describe returns the relation that has the given columns. It asks nothing about built-in types in the upstream's default collation.
func (c PostgresCatalog) Describe(name catalog.Name, from string, columns []PostgresColumn) (*Relation, error) {
	var typeOIDs, collationOIDs []uint32
	for _, column := range columns {
		if _, known := postgresType(column.Type, column.Mod); !known {
			typeOIDs, collationOIDs = append(typeOIDs, column.Type), append(collationOIDs, defaultCollation)
		}
		if column.Collation != 0 && (column.Collation != defaultCollation || !c.Upstream) {
			collationOIDs = append(collationOIDs, column.Collation)
		}
	}
	types, err := c.types(typeOIDs)
	if err != nil {
		return nil, err
	}
	collations, err := c.collations(collationOIDs)
	if err != nil {
		return nil, err
	}
	r := &Relation{Table: &catalog.Table{Schema: name.Schema, Name: name.Name, InDatabase: true}, From: from, dialect: postgresDialect(c.Encoding)}
	if !c.Upstream {
		r.Table.Locale = collations[defaultCollation]
	}
	for i, column := range columns {
		collation := collations[column.Collation]
		if column.Collation == defaultCollation && c.Upstream {
			collation = ""
		}
		t, field := c.column(column, types, collation, collations[defaultCollation])
		r.add(column.Name, t, field)
		if c.Upstream && types[column.Type].Kind == "d" {
			r.Table.Domains = append(r.Table.Domains, column.Type)
		}
		if column.Key {
			r.Table.PrimaryKey = append(r.Table.PrimaryKey, i)
		}
	}
	return r, nil
}

// column says how a column is read, given its own collation and the database's.
func (c PostgresCatalog) column(column PostgresColumn, types typeRows, collation, locale string) (pgtypes.Type, Field) {
	name := vector.QuoteName(column.Name)
	declared, resolved := types[column.Type], types.resolve(column.Type, column.Mod)
	t, known := postgresType(resolved.OID, resolved.mod)
	switch {
	case known && !resolved.isArray:
		t.Collation = collation
		return t, Field{SQL: name, Read: name}
	case known && t.Array().OID != 0:
		t.Collation = collation
		return t.Array(), Field{SQL: name, Read: name + "::pg_catalog." + vector.QuoteName(t.Array().Info().Name)}
	}
	foreign := collate.Foreign{Kind: collate.Opaque, Name: resolved.SQLName}
	if c.Upstream {
		foreign.Upstream = []string{resolved.Schema, resolved.Name}
	} else {
		foreign.Base = locale
	}
	switch {
	case resolved.Kind == "e":
		foreign.Kind, foreign.Labels = collate.Enum, resolved.Labels
	case resolved.IsCitext && collate.KindOf(locale) == collate.Native && (collation == "" || collation == locale):
		foreign.Kind, foreign.Base = collate.Citext, locale
	default:
		foreign.Name, foreign.Composite = declared.SQLName, resolved.Kind == "c" && !resolved.isArray
		if c.Upstream {
			foreign.Upstream = []string{declared.Schema, declared.Name}
		}
		return textOf(foreign), Field{SQL: name, Read: name + "::text", Opaque: true}
	}
	if resolved.isArray {
		return textOf(foreign).Array(), Field{SQL: name, Read: name + "::text[]"}
	}
	return textOf(foreign), Field{SQL: name + "::text", Read: name + "::text", Opaque: foreign.Kind == collate.Citext}
}

// postgresType returns the type under which a column is read, or false if there is none like it here.
func postgresType(oid pgtypes.OID, mod int32) (pgtypes.Type, bool) {
	t := pgtypes.Of(oid).WithMod(mod)
	if precision, scale := (mod-4)>>16, (mod-4)&0xffff; oid == pgtypes.Numeric && mod >= 4 && precision <= 38 && scale <= precision {
		t = pgtypes.DeclaredDecimal(uint8(precision), uint8(scale))
	}
	element := t
	if t.IsArray() {
		element = t.Element()
	}
	// The names that reg* types stand for are the other database's, and so is the currency of money.
	asText := []pgtypes.OID{pgtypes.ACLItem, pgtypes.NodeTree, pgtypes.Money}
	return t, t.Supported() && !strings.HasPrefix(element.Info().Name, "reg") && !slices.Contains(asText, element.OID)
}

// typeRow is a row of pg_type.
type typeRow struct {
	OID                   pgtypes.OID
	Schema, Name, SQLName string
	Kind                  string
	// Inner is a domain's base type, with the modifier InnerMod, or an array's element.
	Inner    pgtypes.OID
	InnerMod int32
	Labels   []string
	IsCitext bool
}

const typesSQL = `WITH RECURSIVE reached(type) AS (
		SELECT pg_catalog.unnest(%s) UNION SELECT greatest(typbasetype, typelem) FROM reached JOIN pg_catalog.pg_type ON oid = type)
	SELECT pg_catalog.json_build_object('oid', t.oid::int8, 'schema', nspname, 'name', typname, 'sqlname', pg_catalog.format_type(t.oid, NULL),
		'kind', typtype, 'inner', CASE WHEN typtype = 'd' THEN typbasetype WHEN typlen < 0 THEN typelem END::int8, 'innermod', typtypmod,
		'labels', ARRAY(SELECT enumlabel FROM pg_catalog.pg_enum WHERE enumtypid = t.oid ORDER BY enumsortorder),
		'iscitext', typtype = 'b' AND typname = 'citext')
	FROM reached JOIN pg_catalog.pg_type t ON t.oid = type JOIN pg_catalog.pg_namespace n ON n.oid = typnamespace`

type typeRows map[pgtypes.OID]typeRow

// types returns the rows of some types, and of those that they are made of.
func (c PostgresCatalog) types(oids []uint32) (typeRows, error) {
	if len(oids) == 0 {
		return nil, nil
	}
	rows, err := readJSON[typeRow](c, fmt.Sprintf(typesSQL, oidArray(oids)))
	byOID := typeRows{}
	for _, row := range rows {
		byOID[row.OID] = row
	}
	return byOID, err
}

// resolvedType is a type with no domain around it, or an array of one.
type resolvedType struct {
	typeRow
	mod     int32
	isArray bool
}

func (rows typeRows) resolve(oid pgtypes.OID, mod int32) resolvedType {
	resolved := resolvedType{mod: mod}
	for {
		resolved.typeRow = rows[oid]
		resolved.OID = oid
		_, known := postgresType(oid, pgtypes.NoMod)
		switch {
		case known || resolved.Inner == 0:
			return resolved
		case resolved.Kind == "d":
			resolved.mod = max(resolved.mod, resolved.InnerMod)
		case resolved.isArray:
			return resolved // an array of a domain over an array
		default:
			resolved.isArray = true
		}
		oid = resolved.Inner
	}
}

// collationRow is a row of pg_collation, or for the default collation of pg_database.
type collationRow struct {
	OID                    uint32
	Name, Provider, Locale string
	Rules                  string
	Deterministic          bool
}

// The columns have other names in each version, so they are taken from the row's JSON.
const collationsSQL = `SELECT pg_catalog.json_build_object('oid', c.oid::int8, 'name', collname, 'deterministic', coalesce(j->'collisdeterministic', 'true'),
		'provider', coalesce(j->>'collprovider', j->>'datlocprovider'), 'rules', coalesce(j->>'collicurules', j->>'daticurules'),
		'locale', coalesce(j->>'colllocale', j->>'colliculocale', j->>'collcollate', j->>'datlocale', j->>'daticulocale', j->>'datcollate'))
	FROM pg_catalog.pg_collation c, pg_catalog.pg_database d,
		LATERAL (SELECT CASE collprovider WHEN 'd' THEN pg_catalog.to_jsonb(d) ELSE pg_catalog.to_jsonb(c) END) definition(j)
	WHERE datname = pg_catalog.current_database() AND c.oid = ANY (%s)`

// collations returns the names that some collations have here. They go by locale, since anyone can name one.
func (c PostgresCatalog) collations(oids []uint32) (map[uint32]string, error) {
	if len(oids) == 0 {
		return nil, nil
	}
	rows, err := readJSON[collationRow](c, fmt.Sprintf(collationsSQL, oidArray(oids)))
	names := map[uint32]string{}
	for _, row := range rows {
		names[row.OID] = row.collation()
	}
	return names, err
}

func (row collationRow) collation() string {
	unknown := collate.Foreign{Kind: collate.Unordered, Name: "another database's collation " + strconv.Quote(row.Name)}
	if row.OID == defaultCollation {
		unknown.Name = "another database's locale " + strconv.Quote(row.Locale)
	}
	canonical, err := collate.OfLocale(row.Locale, row.Provider == "i")
	switch {
	case !row.Deterministic:
		unknown.Kind = collate.Nondeterministic
	case err != nil || row.Rules != "":
	case canonical == collate.Unicode && row.OID == defaultCollation:
		return ""
	default:
		return canonical
	}
	return unknown.Collation()
}

func oidArray(oids []uint32) string {
	return "ARRAY[" + strings.ReplaceAll(strings.Trim(fmt.Sprint(oids), "[]"), " ", ", ") + "]::pg_catalog.oid[]"
}
