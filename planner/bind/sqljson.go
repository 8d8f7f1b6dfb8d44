package bind

import (
	"cmp"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/internal/pgvalue"
	"splitql-proxy/planner/dialect"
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
	case *pg.Node_JsonParseExpr:
		return b.parseJSON(n.JsonParseExpr, s)
	case *pg.Node_JsonSerializeExpr:
		return b.serializeJSON(n.JsonSerializeExpr, s)
	case *pg.Node_JsonScalarExpr:
		e, err := b.typedExpr(n.JsonScalarExpr.Expr, s)
		if err != nil {
			return nil, err
		}
		return b.Function("to_json", e)
	case *pg.Node_JsonArrayQueryConstructor:
		return b.jsonArrayOf(n.JsonArrayQueryConstructor, s)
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
	if err != nil {
		return nil, err
	}
	return b.formatted(e, n.Format)
}

func isFormatted(format *pg.JsonFormat) bool {
	return format.GetFormatType() == pg.JsonFormatType_JS_FORMAT_JSON
}

func (b *binder) formatted(e tree.Expr, format *pg.JsonFormat) (tree.Expr, error) {
	if !isFormatted(format) {
		return e, nil
	}
	return b.asJSON(e, format)
}

// asJSON reads a string or bytes as a json.
func (b *binder) asJSON(e tree.Expr, format *pg.JsonFormat) (tree.Expr, error) {
	e, err := b.decoded(e, format)
	switch {
	case err != nil || isJSONType(e.Type()):
		return e, err
	case !isText(e.Type()):
		return nil, pgerr.New(pgerr.DatatypeMismatch, "cannot use non-string types with FORMAT JSON clause")
	}
	return b.explicitCast(e, pgtypes.Of(pgtypes.JSON))
}

var utf8Name = &tree.Const{Value: pgvalue.OfText(pgtypes.Name, "UTF8")}

// decoded makes text of bytes, and leaves any other value as it is.
func (b *binder) decoded(e tree.Expr, format *pg.JsonFormat) (tree.Expr, error) {
	switch isBytes := e.Type().OID == pgtypes.Bytea; {
	case isBytes && format.GetEncoding() > pg.JsonEncoding_JS_ENC_UTF8:
		return nil, pgerr.Unsupported("a JSON encoding other than UTF8")
	case isBytes:
		return b.Function("convert_from", e, utf8Name)
	case hasEncoding(format):
		return nil, fail(format.Location, pgerr.DatatypeMismatch, "JSON ENCODING clause is only allowed for bytea input type")
	}
	return e, nil
}

// returned converts what a constructor built to the type of its RETURNING clause.
func (b *binder) returned(built tree.Expr, t pgtypes.Type) (tree.Expr, error) {
	if t.OID == pgtypes.Bytea {
		return b.Function("convert_to", sameStorage(built, pgtypes.Of(pgtypes.Text)), utf8Name)
	}
	return b.assign(built, t)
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
	if err == nil {
		e, err = b.decoded(e, n.Format)
	}
	if err != nil {
		return nil, err
	}
	if t := e.Type(); !isJSONType(t) && !isText(t) {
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
	case !t.Supported() || pgtypes.IsReference(cmp.Or(pgtypes.ElementOf(t.OID), t.OID)):
		return t, pgerr.Unsupported("RETURNING %s", t)
	case format.GetEncoding() > pg.JsonEncoding_JS_ENC_UTF8:
		return t, fail(format.Location, pgerr.FeatureNotSupported, "unsupported JSON encoding")
	case t.OID == pgtypes.Bytea:
	case isFormatted(format) && !isJSONType(t) && !isText(t):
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
	return b.returned(&tree.Call{SQL: t.SQL, Args: args, Of: built}, returned)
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
	return b.returned(e, returned)
}

// jsonArrayOf binds JSON_ARRAY over a query.
func (b *binder) jsonArrayOf(n *pg.JsonArrayQueryConstructor, s *scope) (tree.Expr, error) {
	r, err := b.query(n.Query, s)
	if err != nil {
		return nil, err
	}
	if len(r.names) != 1 {
		return nil, pgerr.New(pgerr.SyntaxError, "subquery must return only one column")
	}
	element, err := b.formatted(r.rel.Outputs()[0], n.Format)
	if err != nil {
		return nil, err
	}
	built, returned, err := builtAs(n.Output, []tree.Expr{element})
	if err != nil {
		return nil, err
	}
	c, err := b.resolveFunction(built.Info().Name+"_agg_strict", []tree.Expr{element}, nil, false)
	if err != nil {
		return nil, err
	}
	t, err := dialect.Aggregate(dialect.AggregateCall{Call: b.dialectCall(c)})
	if err != nil {
		return nil, err
	}
	agg, list := listOf(r.rel, c.args[0], pgtypes.Type{})
	return b.returned(scalarOf(agg, tree.Raw(t.Final, built, list)), returned)
}

// parseJSON binds JSON().
func (b *binder) parseJSON(n *pg.JsonParseExpr, s *scope) (tree.Expr, error) {
	e, err := b.typedExpr(n.Expr.RawExpr, s)
	if err == nil {
		e, err = b.decoded(e, n.Expr.Format)
	}
	if err != nil {
		return nil, err
	}
	if n.UniqueKeys && !isText(e.Type()) {
		return nil, pgerr.New(pgerr.DatatypeMismatch, "cannot use non-string types with WITH UNIQUE KEYS clause")
	}
	if e, err = b.explicitCast(e, pgtypes.Of(pgtypes.JSON)); err != nil || !n.UniqueKeys {
		return e, err
	}
	return tree.Raw(dialect.WithUniqueKeys, e.Type(), e), nil
}

func (b *binder) serializeJSON(n *pg.JsonSerializeExpr, s *scope) (tree.Expr, error) {
	e, err := b.typedExpr(n.Expr.RawExpr, s)
	if err == nil {
		e, err = b.asJSON(e, n.Expr.Format)
	}
	if err != nil {
		return nil, err
	}
	t, err := returning(n.Output, pgtypes.Text)
	switch {
	case err != nil:
		return nil, err
	case !isText(t) && t.OID != pgtypes.Bytea:
		return nil, pgerr.New(pgerr.DatatypeMismatch, "cannot use type %s in RETURNING clause of JSON_SERIALIZE()", t)
	case e.Type().OID == pgtypes.JSONB:
		// PostgreSQL 17 gives the bytes of its own storage.
		return nil, pgerr.Unsupported("JSON_SERIALIZE of a jsonb").WithHint("Cast it to text.")
	}
	return b.returned(e, t)
}
