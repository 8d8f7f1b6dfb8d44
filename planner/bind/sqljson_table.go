package bind

import (
	"fmt"
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"splitql-proxy/internal/functions"
	"splitql-proxy/internal/jsonb"
	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/planner/dialect"
	"splitql-proxy/planner/tree"
)

// jsonTable is the state of binding a JSON_TABLE. Each of its columns is a query of one path's item.
type jsonTable struct {
	*binder
	scope  *scope
	passed passing
	// row has a list of each path's item, and one of their numbers.
	row     *tree.Column
	paths   int
	names   map[string]bool
	columns []field
}

func (b *binder) jsonTable(n *pg.JsonTable, s *scope) (source, error) {
	if err := checkBehavior("json_table", "ON ERROR", n.OnError); err != nil {
		return source{}, err
	}
	document, err := b.jsonDocument(n.ContextItem, s)
	if err != nil {
		return source{}, err
	}
	path, err := b.jsonPath(n.Pathspec.String_, s)
	if err != nil {
		return source{}, err
	}
	lists := rowOf([]tree.Expr{tree.Null(pgtypes.Of(pgtypes.JSONB).Array()), tree.Null(pgtypes.Of(pgtypes.Int4).Array())})
	t := &jsonTable{binder: b, scope: s, row: &tree.Column{Name: "json_table", Of: lists.Type()}, names: map[string]bool{}}
	if t.passed, err = b.passing(n.Passing, s); err != nil {
		return source{}, err
	}
	if tree.IsVolatile(t.passed.values...) {
		return source{}, pgerr.Unsupported("a volatile function in the PASSING clause of JSON_TABLE")
	}
	nested, err := t.path(n.Pathspec, n.Columns)
	if err != nil {
		return source{}, err
	}
	clauses := functions.JSONTable{JSONPassing: t.passed.JSONPassing, Nested: nested, Raises: behaviorName(n.OnError) == "ERROR"}
	sql, err := dialect.SQLJSONCall("pg_json_table", clauses, len(t.passed.values))
	if err != nil {
		return source{}, err
	}
	rows := tree.Raw(sql, pgtypes.Type{}, slices.Concat([]tree.Expr{document, path}, t.passed.values)...)
	expand := &tree.Unnest{In: tree.OneRow(), Lists: []tree.Item{{Column: t.row, Expr: rows}}}
	return aliased(expand, &item{name: "json_table", columns: t.columns}, n.Alias)
}

func (t *jsonTable) declare(name string) error {
	if t.names[name] && name != "" {
		return pgerr.New(pgerr.DuplicateAlias, "duplicate JSON_TABLE column or path name: %s", name)
	}
	t.names[name] = true
	return nil
}

// path binds the columns of a path, and then those of the paths nested in it.
func (t *jsonTable) path(spec *pg.JsonTablePathSpec, nodes []*pg.Node) ([]functions.NestedPath, error) {
	if err := t.declare(spec.Name); err != nil {
		return nil, err
	}
	t.paths++
	ofPath := func(list field) tree.Expr {
		return tree.Raw(fmt.Sprintf("list_extract($1, %d)", t.paths), list.expr.Type().Element(), list.expr)
	}
	item, number := ofPath(fieldsOf(t.row)[0]), ofPath(fieldsOf(t.row)[1])
	nested, own := tree.Partition(tree.Each(nodes, (*pg.Node).GetJsonTableColumn), func(n *pg.JsonTableColumn) bool {
		return n.Coltype == pg.JsonTableColumnType_JTC_NESTED
	})
	for _, n := range own {
		value, err := number, t.declare(n.Name)
		switch {
		case err != nil:
		case n.Coltype != pg.JsonTableColumnType_JTC_FOR_ORDINALITY:
			value, err = t.column(n, item)
		case slices.ContainsFunc(t.columns, func(f field) bool { return f.expr == number }):
			err = pgerr.New(pgerr.SyntaxError, "only one FOR ORDINALITY column is allowed")
		}
		if err != nil {
			return nil, pgerr.At(err, n.Location)
		}
		t.columns = append(t.columns, field{n.Name, value})
	}
	return each(nested, func(n *pg.JsonTableColumn) (functions.NestedPath, error) {
		path, err := t.jsonPath(n.Pathspec.String_, t.scope)
		if err != nil {
			return functions.NestedPath{}, err
		}
		inner, err := t.path(n.Pathspec, n.Columns)
		return functions.NestedPath{Path: path.(*tree.Const).Text(), Nested: inner}, err
	})
}

func (t *jsonTable) column(n *pg.JsonTableColumn, item tree.Expr) (tree.Expr, error) {
	of, err := t.typeOf(n.TypeName)
	if err != nil {
		return nil, err
	}
	query := &pg.JsonFuncExpr{
		Op: pg.JsonExprOp_JSON_VALUE_OP, Pathspec: n.Pathspec.GetString_(), OnEmpty: n.OnEmpty, OnError: n.OnError, Wrapper: n.Wrapper, Quotes: n.Quotes,
		Output: &pg.JsonOutput{TypeName: n.TypeName, Returning: &pg.JsonReturning{Format: n.Format}},
	}
	if query.Pathspec == nil {
		query.Pathspec = pg.MakeAConstStrNode("$."+string(jsonb.AppendQuoted(nil, n.Name)), n.Location)
	}
	asksForJSON := n.Coltype == pg.JsonTableColumnType_JTC_FORMATTED || n.Quotes > pg.JsonQuotes_JS_QUOTES_UNSPEC || n.Wrapper > pg.JsonWrapper_JSW_UNSPEC
	if n.Coltype == pg.JsonTableColumnType_JTC_EXISTS {
		query.Op = pg.JsonExprOp_JSON_EXISTS_OP
	} else if asksForJSON || isJSONType(of) || of.IsArray() {
		query.Op = pg.JsonExprOp_JSON_QUERY_OP
	}
	return t.jsonQueryOn(item, t.passed, query, t.scope)
}
