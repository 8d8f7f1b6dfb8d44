package upstream

import (
	"slices"
	"strings"

	pg_query "github.com/pganalyze/pg_query_go/v6"

	"splitql-proxy/catalog/sqldb"
)

// Object is a mapped table, or a schema that has only such tables.
type Object struct {
	OID string
	// Names lists the ways to name it, each as its parts.
	Names [][]string
}

// privileged gives the place of each privilege function's object, counted from its last argument.
var privileged = map[string]int{"has_table_privilege": 2, "has_any_column_privilege": 2, "has_column_privilege": 3, "has_schema_privilege": 2}

// extendCall has the functions that give NULL or an error for what the upstream lacks answer for mapped tables.
func (o *Overlay) extendCall(e *editor, call *pg_query.FuncCall) error {
	name, first := LastName(call.Funcname), e.at[call.Location]
	if !isExtended(call) {
		return nil
	}
	args, last := e.arguments(first + 2*len(call.Funcname))
	var mapped, answer string
	switch place := len(args) - privileged[name]; {
	case len(args) == 0 || place < 0:
		return nil
	case name == "has_schema_privilege":
		mapped, answer = isSchemaOf(args[place], o.Schemas), grants(args, "usage")
	case privileged[name] > 0:
		mapped, answer = hasOIDOf(args[place], o.Tables)+" OR "+oidNamed(args[place], o.Tables)+" IS NOT NULL", grants(args, "select")
	case name == "pg_table_is_visible":
		visible := slices.DeleteFunc(slices.Clone(o.Tables), func(table Object) bool { return len(table.Names) < 2 })
		mapped, answer = hasOIDOf(args[0], o.Tables), hasOIDOf(args[0], visible)
	default:
		column := "0"
		if name == "col_description" {
			column = args[len(args)-1]
		}
		comments, err := o.comments()
		if err != nil {
			return err
		}
		mapped, answer = hasOIDOf(args[0], o.Tables), lookUp(comments, "("+args[0]+")::text || '/' || ("+column+")")
	}
	// CASE takes the name of its ELSE, so the result's column keeps the function's.
	e.words[first] = "CASE WHEN " + mapped + " THEN " + answer + " ELSE " + e.words[first]
	e.words[last] += " END "
	return nil
}

// isExtended leaves out a call with a parameter, whose type a cast would change.
func isExtended(call *pg_query.FuncCall) bool {
	name := LastName(call.Funcname)
	return (privileged[name] > 0 || name == "pg_table_is_visible" || name == "obj_description" || name == "col_description") &&
		!slices.ContainsFunc(call.Args, func(arg *pg_query.Node) bool { return arg.GetParamRef() != nil })
}

// comments returns the mapped tables' comments by OID and column number.
func (o *Overlay) comments() (map[string]string, error) {
	rows, _, err := o.Rows("pg_catalog.pg_description")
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

func hasOIDOf(value string, objects []Object) string {
	oids := make([]string, len(objects))
	for i, object := range objects {
		oids[i] = object.OID
	}
	return isAnyOf(value, oids)
}

func isSchemaOf(value string, schemas []Object) string {
	var spellings []string
	for _, schema := range schemas {
		spellings = append(spellings, schema.OID, schema.Names[0][0])
	}
	return isAnyOf(value, spellings)
}

// arguments returns the arguments that start at a token, and the place of their closing parenthesis.
func (e *editor) arguments(start int) (args []string, last int) {
	for depth, i := 0, start; i < len(e.tokens); i++ {
		switch token := e.tokens[i].Token; {
		case token == '(' || token == '[':
			depth++
		case depth > 0 && (token == ')' || token == ']'):
			depth--
		case depth == 0 && (token == ',' || token == ')'):
			if args, start = append(args, strings.Join(e.words[start:i], "")), i+1; token == ')' {
				return args, i
			}
		}
	}
	return nil, 0
}
