package bind

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/planner/tree"
)

// sample binds TABLESAMPLE. Both methods choose row by row, which SYSTEM is free to do.
func (b *binder) sample(n *pg.RangeTableSample, s *scope) (source, error) {
	src, err := b.fromItem(n.Relation, s)
	if err != nil {
		return src, err
	}
	if src.top().table == nil {
		return src, fail(locationOf(n.Relation), pgerr.FeatureNotSupported, "TABLESAMPLE clause can only be applied to tables and materialized views")
	}
	method := lastName(n.Method)
	if method != "system" && method != "bernoulli" {
		return src, fail(n.Location, pgerr.UndefinedObject, "tablesample method %s does not exist", method)
	}
	if len(n.Args) != 1 {
		return src, fail(n.Location, pgerr.InvalidTablesampleArgument, "tablesample method %s requires 1 argument, not %d", method, len(n.Args))
	}
	percent, err := b.argumentOf(n.Args[0], "TABLESAMPLE", pgtypes.Float4, s)
	if err != nil {
		return src, err
	}
	draw, err := b.draw(n.Repeatable, src.rel, s)
	if err != nil {
		return src, err
	}
	keep := "$1 * 100 < CASE WHEN $2 BETWEEN 0 AND 100 THEN $2 ELSE error('" +
		pgerr.Tag(pgerr.InvalidTablesampleArgument) + "sample percentage must be between 0 and 100') END"
	src.rel = tree.Where(src.rel, []tree.Expr{tree.Raw(keep, tree.Boolean, draw, percent)})
	return src, nil
}

// draw gives each row a number from 0 up to 1. With REPEATABLE, that follows from the seed and the row's values.
func (b *binder) draw(repeatable *pg.Node, rel tree.Rel, s *scope) (tree.Expr, error) {
	if repeatable == nil {
		return b.Function("random")
	}
	seed, err := b.argumentOf(repeatable, "REPEATABLE", pgtypes.Float8, s)
	if err != nil {
		return nil, err
	}
	seed = notNull(seed, pgerr.InvalidTablesampleRepeat, "TABLESAMPLE REPEATABLE parameter cannot be null")
	args := append([]tree.Expr{seed}, tree.Exprs(rel.Outputs())...)
	return tree.Raw("(hash(hash("+tree.Slots(1, len(args), ", ")+")) % 1000000007) / 1000000007", seed.Type(), args...), nil
}

// notNull is e, or else an error.
func notNull(e tree.Expr, code, message string) tree.Expr {
	return tree.Raw("coalesce($1, error('"+pgerr.Tag(code)+message+"'))", e.Type(), e)
}
