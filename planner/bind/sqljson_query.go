package bind

import (
	"cmp"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"splitql-proxy/internal/functions"
	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/planner/dialect"
	"splitql-proxy/planner/signature"
	"splitql-proxy/planner/tree"
)

// JSON_EXISTS, JSON_VALUE and JSON_QUERY.

// passing is a bound PASSING clause.
type passing struct {
	functions.JSONPassing
	// values are jsonb.
	values []tree.Expr
}

func jsonQueryName(n *pg.JsonFuncExpr) string {
	return strings.ToLower(strings.TrimSuffix(n.Op.String(), "_OP"))
}

func (b *binder) jsonQuery(n *pg.JsonFuncExpr, s *scope) (tree.Expr, error) {
	document, err := b.jsonDocument(n.ContextItem, s)
	if err != nil {
		return nil, err
	}
	passed, err := b.passing(n.Passing, s)
	if err != nil {
		return nil, err
	}
	return b.jsonQueryOn(document, passed, n, s)
}

func (b *binder) jsonDocument(n *pg.JsonValueExpr, s *scope) (tree.Expr, error) {
	e, err := b.typedExpr(n.RawExpr, s)
	if err == nil && isFormatted(n.Format) {
		e, err = b.decoded(e, n.Format)
	}
	if err != nil {
		return nil, err
	}
	return b.explicitCast(e, pgtypes.Of(pgtypes.JSONB))
}

func (b *binder) jsonPath(n *pg.Node, s *scope) (tree.Expr, error) {
	path, err := b.expr(n, s)
	if err != nil {
		return nil, err
	}
	if !signature.CanCast(path.Type().OID, pgtypes.JSONPath, signature.Explicit) {
		return nil, fail(locationOf(n), pgerr.DatatypeMismatch, "JSON path expression must be of type jsonpath, not of type %s", path.Type())
	}
	return b.cast(path, pgtypes.Of(pgtypes.JSONPath), true)
}

func (b *binder) passing(nodes []*pg.Node, s *scope) (passing, error) {
	p := passing{JSONPassing: functions.JSONPassing{Style: b.Session.Settings.Style}}
	for _, node := range nodes {
		n := node.GetJsonArgument()
		e, err := b.jsonValue(n.Val, s)
		if err != nil {
			return p, err
		}
		switch t := e.Type(); t.OID {
		case pgtypes.Float4, pgtypes.Float8:
			e, err = b.coerce(e, pgtypes.Numeric)
		case pgtypes.Bpchar, pgtypes.Name:
			err = pgerr.New(pgerr.InvalidParameterValue, "could not convert value of type %s to jsonpath", t)
		}
		if err != nil {
			return p, err
		}
		value, err := b.Function("to_jsonb", e)
		if err != nil {
			return p, err
		}
		p.Names, p.Types, p.values = append(p.Names, n.Name), append(p.Types, e.Type().OID), append(p.values, value)
	}
	return p, nil
}

// wrappers gives JSONQuery.WrapFrom.
var wrappers = map[pg.JsonWrapper]int{pg.JsonWrapper_JSW_UNCONDITIONAL: 1, pg.JsonWrapper_JSW_CONDITIONAL: 2}

// jsonQueryOn binds a query of a document that is bound already.
func (b *binder) jsonQueryOn(document tree.Expr, passed passing, n *pg.JsonFuncExpr, s *scope) (tree.Expr, error) {
	q := functions.JSONQuery{JSONPassing: passed.JSONPassing, Function: jsonQueryName(n), WrapFrom: wrappers[n.Wrapper], OmitQuotes: n.Quotes == pg.JsonQuotes_JS_QUOTES_OMIT}
	if err := checkJSONQuery(q, n); err != nil {
		return nil, err
	}
	path, err := b.jsonPath(n.Pathspec, s)
	if err != nil {
		return nil, err
	}
	usual := map[string]pgtypes.OID{"json_exists": pgtypes.Bool, "json_query": pgtypes.JSONB, "json_value": pgtypes.Text}[q.Function]
	if q.Returning, err = returning(n.Output, usual); err != nil {
		return nil, err
	}
	var defaults [2]tree.Expr
	if q.OnEmpty, defaults[0], err = b.jsonBehavior(n.OnEmpty, q.Returning, s); err != nil {
		return nil, err
	}
	if q.OnError, defaults[1], err = b.jsonBehavior(n.OnError, q.Returning, s); err != nil {
		return nil, err
	}
	if q.Function == "json_exists" && n.OnError == nil {
		q.OnError = "false"
	}
	sql, err := dialect.SQLJSONCall("pg_json_query", q, len(passed.values))
	if err != nil {
		return nil, err
	}
	// The outcome has the input text of the result, and the reason to take a default in its place.
	text := tree.Null(pgtypes.Of(pgtypes.Text))
	outcome := tree.Raw(sql, rowOf([]tree.Expr{text, text}).Type(), slices.Concat([]tree.Expr{document, path}, passed.values)...)
	result := func(outcome tree.Expr) (tree.Expr, error) { return b.jsonResult(outcome, q.Returning, defaults) }
	if defaults == [2]tree.Expr{} {
		return result(outcome)
	}
	return once(outcome, result)
}

func (b *binder) jsonResult(outcome tree.Expr, t pgtypes.Type, defaults [2]tree.Expr) (tree.Expr, error) {
	fields := fieldsOf(outcome)
	result, err := b.cast(fields[0].expr, t, false)
	for i, reason := range []string{functions.JSONEmpty, functions.JSONFailed} {
		if err != nil || defaults[i] == nil {
			continue
		}
		var branches []tree.Expr
		if branches, err = b.common("DEFAULT", []tree.Expr{defaults[i], result}); err == nil {
			result = tree.Raw("CASE WHEN $1 = '"+reason+"' THEN $2 ELSE $3 END", branches[1].Type(), fields[1].expr, branches[0], branches[1])
		}
	}
	return result, err
}

// allowedBehaviors lists what each function may do ON EMPTY and ON ERROR.
var allowedBehaviors = map[string][]string{
	"json_exists": {"ERROR", "TRUE", "FALSE", "UNKNOWN"},
	"json_value":  {"ERROR", "NULL", "DEFAULT"},
	"json_query":  {"ERROR", "NULL", "EMPTY", "EMPTY_ARRAY", "EMPTY_OBJECT", "DEFAULT"},
	"json_table":  {"ERROR", "EMPTY", "EMPTY_ARRAY"},
}

func behaviorName(n *pg.JsonBehavior) string {
	return strings.TrimPrefix(n.GetBtype().String(), "JSON_BEHAVIOR_")
}

func checkBehavior(function, clause string, n *pg.JsonBehavior) error {
	if n != nil && !slices.Contains(allowedBehaviors[function], behaviorName(n)) {
		return fail(n.Location, pgerr.SyntaxError, "invalid %s behavior", clause)
	}
	return nil
}

func checkJSONQuery(q functions.JSONQuery, n *pg.JsonFuncExpr) error {
	format := n.Output.GetReturning().GetFormat()
	switch {
	case q.Function != "json_query" && isFormatted(format):
		return fail(format.Location, pgerr.SyntaxError, "cannot specify FORMAT JSON in RETURNING clause of %s()", strings.ToUpper(q.Function))
	case q.OmitQuotes && q.WrapFrom > 0:
		return pgerr.New(pgerr.SyntaxError, "SQL/JSON QUOTES behavior must not be specified when WITH WRAPPER is used")
	}
	return cmp.Or(checkBehavior(q.Function, "ON EMPTY", n.OnEmpty), checkBehavior(q.Function, "ON ERROR", n.OnError))
}

var fixedBehaviors = map[string]string{"ERROR": functions.JSONRaise, "TRUE": "true", "FALSE": "false", "EMPTY_ARRAY": "[]", "EMPTY_OBJECT": "{}"}

// jsonBehavior binds ON EMPTY or ON ERROR. Only a DEFAULT has a value.
func (b *binder) jsonBehavior(n *pg.JsonBehavior, t pgtypes.Type, s *scope) (behavior string, value tree.Expr, err error) {
	if behaviorName(n) != "DEFAULT" {
		return cmp.Or(fixedBehaviors[behaviorName(n)], functions.JSONNull), nil, nil
	}
	if value, err = b.expr(n.Expr, s); err != nil {
		return "", nil, err
	}
	_, isParam := value.(*tree.Param)
	literal, isLiteral := value.(*tree.Const)
	from, keepsLength := value.Type(), isText(t) || t.OID == pgtypes.Bit || t.OID == pgtypes.Varbit
	switch {
	case isParam && n.Expr.GetFuncCall() == nil || len(tree.Uses(value)) > 0 || tree.HasSubquery(value):
		err = pgerr.New(pgerr.DatatypeMismatch, "can only specify a constant, non-aggregate function, or operator expression for DEFAULT")
	case isNull(value):
		return functions.JSONNull, nil, nil
	case from.OID == pgtypes.JSONB && t.OID != from.OID && isLiteral:
		return literal.Text(), nil, nil
	case from.OID == pgtypes.JSONB && t.OID != from.OID, from.OID == pgtypes.Bool && t.OID != from.OID && t.OID != pgtypes.Int4:
		err = pgerr.Unsupported("a DEFAULT of type %s for a result of type %s", from, t)
	case from.Collation != "" && collatable(t):
		err = pgerr.New(pgerr.CollationMismatch, "collation of DEFAULT expression conflicts with RETURNING clause")
	case keepsLength:
		value, err = b.assign(value, t)
	default:
		value, err = b.explicitCast(value, t)
	}
	return functions.JSONDefault, value, pgerr.At(err, locationOf(n.Expr))
}
