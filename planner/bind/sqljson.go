package bind

import (
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/planner/dialect"
	"splitql-proxy/planner/signature"
	"splitql-proxy/planner/tree"
)

// The SQL standard's JSON syntax, in terms of PostgreSQL's own functions.

// sqlJSON returns nil for a node that is not such syntax.
func (b *binder) sqlJSON(node *pg.Node, s *scope) (tree.Expr, error) {
	switch n := node.GetNode().(type) {
	case *pg.Node_JsonIsPredicate:
		return b.isJSON(n.JsonIsPredicate, s)
	case *pg.Node_JsonFuncExpr:
		return b.jsonQuery(n.JsonFuncExpr, s)
	case *pg.Node_JsonObjectConstructor:
		c := n.JsonObjectConstructor
		var args []*pg.JsonValueExpr
		for _, pair := range c.Exprs {
			args = append(args, keyAndValue(pair.GetJsonKeyValue())...)
		}
		return b.buildJSON(dialect.JSONObject(c.AbsentOnNull, c.Unique), args, c.Output, s)
	case *pg.Node_JsonArrayConstructor:
		c := n.JsonArrayConstructor
		args := tree.Each(c.Exprs, (*pg.Node).GetJsonValueExpr)
		return b.buildJSON(dialect.JSONArray(c.AbsentOnNull), args, c.Output, s)
	case *pg.Node_JsonArrayAgg:
		agg := n.JsonArrayAgg
		return b.aggregateJSON("_agg"+suffix(agg.AbsentOnNull, "_strict"), agg.Constructor, s, agg.Arg)
	case *pg.Node_JsonObjectAgg:
		agg := n.JsonObjectAgg
		name := "_object_agg" + suffix(agg.Unique, "_unique") + suffix(agg.AbsentOnNull, "_strict")
		return b.aggregateJSON(name, agg.Constructor, s, keyAndValue(agg.Arg)...)
	}
	return nil, nil
}

func suffix(wanted bool, text string) string {
	if wanted {
		return text
	}
	return ""
}

// jsonValue binds a value with its FORMAT clause, which says that a text is JSON already.
func (b *binder) jsonValue(n *pg.JsonValueExpr, s *scope) (tree.Expr, error) {
	e, err := b.typedExpr(n.RawExpr, s)
	if err != nil || n.Format.GetFormatType() != pg.JsonFormatType_JS_FORMAT_JSON {
		return e, err
	}
	switch t := e.Type(); {
	case t.OID == pgtypes.Bytea:
		return nil, pgerr.Unsupported("FORMAT JSON on bytea")
	case hasEncoding(n.Format):
		return nil, fail(n.Format.Location, pgerr.DatatypeMismatch, "JSON ENCODING clause is only allowed for bytea input type")
	case isJSONType(t):
		return e, nil
	case !isText(t):
		return nil, fail(locationOf(n.RawExpr), pgerr.DatatypeMismatch, "cannot use non-string types with explicit FORMAT JSON clause")
	}
	return b.explicitCast(e, pgtypes.Of(pgtypes.JSON))
}

func hasEncoding(format *pg.JsonFormat) bool {
	return format.GetEncoding() > pg.JsonEncoding_JS_ENC_DEFAULT
}

func isJSONType(t pgtypes.Type) bool { return t.OID == pgtypes.JSON || t.OID == pgtypes.JSONB }

// keyAndValue lists the two halves of a pair as values.
func keyAndValue(pair *pg.JsonKeyValue) []*pg.JsonValueExpr {
	return []*pg.JsonValueExpr{{RawExpr: pair.Key}, pair.Value}
}

func (b *binder) jsonValues(nodes []*pg.JsonValueExpr, s *scope) ([]tree.Expr, error) {
	return each(nodes, func(n *pg.JsonValueExpr) (tree.Expr, error) { return b.jsonValue(n, s) })
}

func (b *binder) isJSON(n *pg.JsonIsPredicate, s *scope) (tree.Expr, error) {
	e, err := b.typedExpr(n.Expr, s)
	if err != nil {
		return nil, err
	}
	switch t := e.Type(); {
	case t.OID == pgtypes.Bytea:
		return nil, pgerr.Unsupported("IS JSON on bytea")
	case t.OID != pgtypes.JSON && t.OID != pgtypes.JSONB && (t.IsArray() || !collatable(t)):
		return nil, pgerr.New(pgerr.DatatypeMismatch, "cannot use type %s in IS JSON predicate", t)
	}
	kind := strings.ToLower(strings.TrimPrefix(n.ItemType.String(), "JS_TYPE_"))
	return &tree.Call{SQL: dialect.IsJSON(kind, n.UniqueKeys), Args: []tree.Expr{e}, Of: tree.Boolean, Strict: true}, nil
}

// returning gives the type that RETURNING names, or else the usual one.
func returning(n *pg.JsonOutput, usual pgtypes.OID) (pgtypes.Type, error) {
	if n == nil {
		return pgtypes.Of(usual), nil
	}
	t, err := TypeOf(n.TypeName)
	format := n.Returning.GetFormat()
	switch {
	case err != nil:
		return t, err
	case t.OID == pgtypes.Bytea || t.IsArray() || t.Mod != pgtypes.NoMod && collatable(t):
		return t, pgerr.Unsupported("RETURNING %s", t)
	case format.GetFormatType() == pg.JsonFormatType_JS_FORMAT_JSON && !isJSONType(t) && !isText(t):
		return t, fail(format.Location, pgerr.FeatureNotSupported, "cannot use JSON format with non-string output types")
	case hasEncoding(format):
		return t, fail(format.Location, pgerr.FeatureNotSupported, "cannot set JSON encoding for non-bytea output types")
	}
	return t, nil
}

// builtAs chooses between json and jsonb: a constructor with a jsonb among its values gives a jsonb.
func builtAs(output *pg.JsonOutput, args []tree.Expr) (built, returned pgtypes.Type, err error) {
	usual := pgtypes.JSON
	for _, arg := range args {
		if arg.Type().OID == pgtypes.JSONB {
			usual = pgtypes.JSONB
		}
	}
	if returned, err = returning(output, usual); returned.OID == pgtypes.JSONB {
		return returned, returned, err
	}
	return pgtypes.Of(pgtypes.JSON), returned, err
}

func (b *binder) buildJSON(translate func(dialect.Call) (dialect.Translation, error), nodes []*pg.JsonValueExpr, output *pg.JsonOutput, s *scope) (tree.Expr, error) {
	args, err := b.jsonValues(nodes, s)
	if err != nil {
		return nil, err
	}
	built, returned, err := builtAs(output, args)
	if err != nil {
		return nil, err
	}
	for _, arg := range args {
		if collation := opaqueIn(arg.Type()); collation != "" {
			return nil, dialect.RefuseForeign("making JSON of", collation)
		}
		b.show(arg)
	}
	t, err := translate(dialect.Call{Args: tree.Each(args, b.arg), Result: built, Settings: b.Session.Settings})
	if err != nil {
		return nil, err
	}
	return b.explicitCast(&tree.Call{SQL: t.SQL, Args: args, Of: built}, returned)
}

func (b *binder) aggregateJSON(name string, n *pg.JsonAggConstructor, s *scope, nodes ...*pg.JsonValueExpr) (tree.Expr, error) {
	args, err := b.jsonValues(nodes, s)
	if err != nil {
		return nil, err
	}
	built, returned, err := builtAs(n.Output, args)
	if err != nil {
		return nil, err
	}
	c, err := b.resolveFunction(built.Info().Name+name, args, nil, false)
	if err != nil {
		return nil, err
	}
	e, err := b.aggregateCall(&pg.FuncCall{AggOrder: n.AggOrder, AggFilter: n.AggFilter, Over: n.Over}, c, s)
	if err != nil {
		return nil, err
	}
	return b.explicitCast(e, returned)
}

// jsonQuery binds JSON_EXISTS, JSON_QUERY and JSON_VALUE with their usual behaviour on errors.
func (b *binder) jsonQuery(n *pg.JsonFuncExpr, s *scope) (tree.Expr, error) {
	name := jsonQueryName(n)
	for _, on := range []*pg.JsonBehavior{n.OnEmpty, n.OnError} {
		usual := map[bool]pg.JsonBehaviorType{false: pg.JsonBehaviorType_JSON_BEHAVIOR_NULL, true: pg.JsonBehaviorType_JSON_BEHAVIOR_FALSE}[name == "json_exists"]
		if on != nil && on.Btype != usual {
			return nil, pgerr.Unsupported("this ON EMPTY or ON ERROR clause of %s", strings.ToUpper(name))
		}
	}
	if len(n.Passing) > 0 || n.Quotes == pg.JsonQuotes_JS_QUOTES_OMIT || n.Wrapper == pg.JsonWrapper_JSW_CONDITIONAL {
		return nil, pgerr.Unsupported("%s with PASSING, OMIT QUOTES or a conditional wrapper", strings.ToUpper(name))
	}
	if format := n.Output.GetReturning().GetFormat(); name == "json_value" && format.GetFormatType() == pg.JsonFormatType_JS_FORMAT_JSON {
		return nil, fail(format.Location, pgerr.SyntaxError, "cannot specify FORMAT JSON in RETURNING clause of JSON_VALUE()")
	}
	args, err := b.exprs([]*pg.Node{n.ContextItem.RawExpr, n.Pathspec}, s)
	if err != nil {
		return nil, err
	}
	if path := args[1].Type(); !signature.CanCast(path.OID, pgtypes.JSONPath, signature.Explicit) {
		return nil, fail(locationOf(n.Pathspec), pgerr.DatatypeMismatch, "JSON path expression must be of type jsonpath, not of type %s", path)
	}
	for i, oid := range []pgtypes.OID{pgtypes.JSONB, pgtypes.JSONPath} {
		if args[i], err = b.explicitCast(args[i], pgtypes.Of(oid)); err != nil {
			return nil, err
		}
	}
	usual := map[string]pgtypes.OID{"json_exists": pgtypes.Bool, "json_query": pgtypes.JSONB, "json_value": pgtypes.Text}[name]
	returned, err := returning(n.Output, usual)
	if err != nil {
		return nil, err
	}
	t, err := dialect.JSONQuery(name+suffix(n.Wrapper == pg.JsonWrapper_JSW_UNCONDITIONAL, " wrapped"), returned, b.Session.Settings)
	return &tree.Call{SQL: t.SQL, Args: args, Of: t.Type, Strict: true}, err
}

func jsonQueryName(n *pg.JsonFuncExpr) string {
	return strings.ToLower(strings.TrimSuffix(n.Op.String(), "_OP"))
}
