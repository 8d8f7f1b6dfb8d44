package overlay

import (
	"slices"
	"strings"

	pg_query "github.com/pganalyze/pg_query_go/v6"

	"splitql-proxy/catalog/sqldb"
	"splitql-proxy/proxy/upstream"
)

// object is a mapped table, or a schema that has only such tables.
type object struct {
	oid string
	// names lists the ways to name it, each as its parts.
	names [][]string
	// visible is set if search_path finds it.
	visible bool
}

// privileged gives the place of each privilege function's object, counted from its last argument.
var privileged = map[string]int{"has_table_privilege": 2, "has_any_column_privilege": 2, "has_column_privilege": 3, "has_schema_privilege": 2}

// extendCall has the functions that give NULL or an error for what the upstream lacks answer for mapped tables.
func (m *mappedTables) extendCall(e *editor, call *pg_query.FuncCall) error {
	name, first := upstream.LastName(call.Funcname), e.at[call.Location]
	args, last := e.arguments(first + 2*len(call.Funcname))
	var mapped, answer string
	switch place := len(args) - privileged[name]; {
	case len(args) == 0 || place < 0:
		return nil
	case name == "to_regclass":
		e.replaceArgument(first+2*len(call.Funcname), last, orOID(args[0], m.objects))
		return nil
	case name == "has_schema_privilege":
		mapped, answer = isSchemaOf(args[place], m.schemaObjects()), grants(args, "usage")
	case privileged[name] > 0:
		mapped, answer = m.tablePrivilege(args, place)
	case name == "pg_table_is_visible":
		visible := slices.DeleteFunc(slices.Clone(m.objects), func(table object) bool { return !table.visible })
		mapped, answer = hasOIDOf(args[0], m.objects), hasOIDOf(args[0], visible)
	default:
		column := "0"
		if name == "col_description" {
			column = args[len(args)-1]
		}
		comments, err := m.comments()
		if err != nil {
			return err
		}
		mapped, answer = hasOIDOf(args[0], m.objects), lookUp(comments, "("+args[0]+")::text || '/' || ("+column+")")
	}
	// CASE takes the name of its ELSE, so the result's column keeps the function's.
	e.words[first] = "CASE WHEN " + mapped + " THEN " + answer + " ELSE " + e.words[first]
	e.words[last] += " END "
	return nil
}

// tablePrivilege returns the test for a mapped table, and whether the role has the privilege on it.
func (m *mappedTables) tablePrivilege(args []string, place int) (mapped, answer string) {
	all := slices.Concat(m.objects, m.withheld)
	oid := orOID(args[place], all)
	readable := hasOIDOf(oid, m.objects)
	if place > 0 {
		readable = oid + " || '/' || (" + args[0] + ")::text IN (SELECT readable || '/' || spelled " +
			"FROM pg_catalog.pg_roles r, pg_catalog.unnest(ARRAY[r.rolname::text, r.oid::text]) spelled, " +
			"pg_catalog.jsonb_array_elements_text(" + jsonLiteral(m.readableByRole()) + "::jsonb -> r.rolname::text) readable)"
	}
	return hasOIDOf(oid, all), grants(args, "select") + " AND " + readable
}

// isExtended leaves out a call whose parameter a cast to text would give the wrong type. The privilege functions prefer text anyway.
func isExtended(call *pg_query.FuncCall) bool {
	name := upstream.LastName(call.Funcname)
	if name == "to_regclass" {
		return len(call.Args) == 1 && call.Args[0].GetAConst() == nil
	}
	return privileged[name] > 0 || (name == "pg_table_is_visible" || name == "obj_description" || name == "col_description") &&
		!slices.ContainsFunc(call.Args, func(arg *pg_query.Node) bool { return arg.GetParamRef() != nil })
}

// comments returns the mapped tables' comments by OID and column number.
func (m *mappedTables) comments() (map[string]string, error) {
	rows, _, err := m.rows("pg_catalog.pg_description")
	comments := map[string]string{}
	for _, row := range rows {
		comments[row["objoid"]+"/"+row["objsubid"]] = row["description"]
	}
	return comments, err
}

func grants(args []string, privilege string) string {
	return "(" + args[len(args)-1] + ")::text ~* '" + privilege + " *(,|$)'"
}

func isAnyOf(value string, texts []string) string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(text) + `"`
	}
	return "(" + value + ")::text = ANY (" + sqldb.QuotePostgres("{"+strings.Join(quoted, ",")+"}") + ")"
}

func hasOIDOf(value string, objects []object) string {
	oids := make([]string, len(objects))
	for i, o := range objects {
		oids[i] = o.oid
	}
	return isAnyOf(value, oids)
}

func isSchemaOf(value string, schemas []object) string {
	var spellings []string
	for _, schema := range schemas {
		spellings = append(spellings, schema.oid, schema.names[0][0])
	}
	return isAnyOf(value, spellings)
}
