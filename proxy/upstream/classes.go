package upstream

import (
	"encoding/json"
	"slices"
	"strings"

	pg_query "github.com/pganalyze/pg_query_go/v6"

	"splitql-proxy/catalog/sqldb"
	"splitql-proxy/internal/vector"
)

// spellsName picks out the expressions by which catalog queries make a table's name for a cast to regclass.
func spellsName(node *pg_query.Node) bool {
	switch n := node.GetNode().(type) {
	case *pg_query.Node_FuncCall:
		return slices.Contains([]string{"format", "concat", "concat_ws", "quote_ident"}, LastName(n.FuncCall.Funcname))
	case *pg_query.Node_AExpr:
		return LastName(n.AExpr.Name) == "||"
	case *pg_query.Node_ColumnRef:
		return slices.Contains([]string{"table_name", "relname"}, LastName(n.ColumnRef.Fields))
	}
	return false
}

// extendCast has a computed name stand for a mapped table's OID, where the upstream would fail on it.
func (o *Overlay) extendCast(e *editor, cast *pg_query.TypeCast) {
	first, last := e.operandOf(cast)
	name := strings.Join(e.words[first:last+1], "")
	oid := oidNamed(name, o.Tables)
	clear(e.words[first : last+1])
	e.words[first] = "CASE WHEN " + oid + " IS NOT NULL THEN (" + oid + ")::oid::regclass ELSE (" + name + ")::regclass END "
}

// operandOf returns the first and last token of what a cast converts.
func (e *editor) operandOf(cast *pg_query.TypeCast) (first, last int) {
	at := e.at[cast.Location]
	if e.tokens[at].Token == pg_query.Token_CAST {
		return at + 2, e.at[cast.TypeName.Location] - 2
	}
	first = at - 1
	for depth := 0; depth > 0 || e.tokens[first].Token == ')'; first-- {
		if depth += map[pg_query.Token]int{')': 1, '(': -1}[e.tokens[first].Token]; depth == 0 {
			break
		}
	}
	if cast.Arg.GetAExpr() == nil {
		first = min(first, e.at[max(cast.Arg.GetFuncCall().GetLocation(), cast.Arg.GetColumnRef().GetLocation())])
	}
	return first, at - 1
}

const nameSeparator = "\x01"

// oidNamed gives the OID of the table that a value names as SQL would, or NULL.
func oidNamed(value string, tables []Object) string {
	oids := map[string]string{}
	for _, table := range tables {
		for _, parts := range table.Names {
			oids[strings.Join(parts, nameSeparator)] = table.OID
		}
	}
	parts := "pg_catalog.array_to_string(pg_catalog.parse_ident((" + value + ")::text, false), " + vector.Quote(nameSeparator) + ")"
	return "CASE WHEN (" + value + ")::text ~ '^ *[^0-9 -]' THEN " + lookUp(oids, parts) + " END"
}

func lookUp(values map[string]string, key string) string {
	literal, _ := json.Marshal(values) // which holds only strings
	return "(" + sqldb.QuotePostgres(string(literal)) + "::jsonb ->> (" + key + "))"
}
