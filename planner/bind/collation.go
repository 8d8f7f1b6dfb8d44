package bind

import (
	"cmp"

	pg "github.com/pganalyze/pg_query_go/v6"

	"splitql-proxy/internal/collate"
	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/planner/dialect"
	"splitql-proxy/planner/tree"
)

// A collation is explicit if it comes from a COLLATE clause within the same expression, and
// implicit if it comes from a column. An explicit one wins, and two of a kind must agree.

func (b *binder) collate(n *pg.CollateClause, s *scope) (tree.Expr, error) {
	e, err := b.typedExpr(n.Arg, s)
	if err != nil {
		return nil, err
	}
	t, name := e.Type(), lastName(n.Collname)
	if !collatable(t) {
		return nil, pgerr.New(pgerr.DatatypeMismatch, "collations are not supported by type %s", t)
	}
	if t.Collation, err = dialect.CheckCollation(name); err != nil {
		return nil, err
	}
	return b.explicit(relabel(e, collated(t, recollated(e, t.Collation))), name), nil
}

// explicit returns e with an explicit collation. Other mentions of the same column stay as they are.
func (b *binder) explicit(e tree.Expr, name string) tree.Expr {
	if column, ok := e.(*tree.Column); ok {
		e = sameStorage(column, column.Of)
	}
	b.collations[e] = name
	return e
}

// implicit returns e with a collation that is no longer explicit.
func (b *binder) implicit(e tree.Expr) (tree.Expr, error) {
	name, err := b.explicitCollation([]tree.Expr{e})
	if name == "" {
		return e, err
	}
	return b.explicit(sameStorage(e, e.Type()), ""), nil
}

// inheritCollation passes an explicit collation on to a result whose operands are not part of it, such as a constant.
func (b *binder) inheritCollation(result tree.Expr, operands []tree.Expr) (tree.Expr, error) {
	name, err := b.explicitCollation(operands)
	if name == "" || !collatable(result.Type()) {
		return result, err
	}
	return b.explicit(result, name), err
}

// explicitCollation returns the name of the explicit collation among some expressions, or "".
func (b *binder) explicitCollation(exprs []tree.Expr) (string, error) {
	if len(b.collations) == 0 {
		return "", nil
	}
	found := ""
	for _, e := range exprs {
		name, known := b.collations[e]
		if call, ok := e.(*tree.Call); ok && !known && collatable(call.Of) {
			var err error
			if name, err = b.explicitCollation(call.Args); err != nil {
				return "", err
			}
			b.collations[e] = name
		}
		if name != "" && found != "" && name != found {
			return "", pgerr.New(pgerr.CollationMismatch, "collation mismatch between explicit collations %q and %q", found, name)
		}
		if name != "" {
			found = name
		}
	}
	return found, nil
}

// textCollation returns the canonical collation under which expressions are combined as text.
func (b *binder) textCollation(exprs []tree.Expr) (string, error) {
	name, err := b.explicitCollation(exprs)
	if err != nil {
		return "", err
	}
	if name != "" {
		return dialect.CheckCollation(name)
	}
	own, locale := "", ""
	for _, e := range exprs {
		switch implicit := collate.OfText(e.Type().Collation); {
		case implicit == "" || implicit == own || implicit == locale:
		case locale == "" && b.locales[implicit]:
			locale = implicit
		case b.locales[implicit] || implicit == twoLocales:
			locale = twoLocales
		case own == "":
			own = implicit
		default:
			// PostgreSQL fails only once something needs the collation of the result.
			return "", pgerr.Unsupported("combining the implicit collations %q and %q", collate.Name(own), collate.Name(implicit)).
				WithHint("Use the COLLATE clause to set the collation explicitly.")
		}
	}
	return cmp.Or(own, locale), nil
}

// twoLocales lets the text of two databases be joined, and leaves its order open.
var twoLocales = collate.Foreign{Kind: collate.Unordered, Name: "the locales of two databases"}.Collation()

func collatable(t pgtypes.Type) bool {
	if t.IsArray() {
		t = t.Element()
	}
	return t.Info() != nil && t.Info().Category == pgtypes.StringCategory
}

func collated(t pgtypes.Type, collation string) pgtypes.Type {
	if t.Collation = ""; collatable(t) {
		t.Collation = collation
	}
	return t
}
