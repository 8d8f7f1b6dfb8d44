package bind

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/planner/dialect"
	"splitql-proxy/planner/tree"
)

// bitsAsInteger binds text::bit(n)::integer, which is how a hash or hex is made a number, as one
// call that makes no bit string. It returns nil for any other cast.
func (b *binder) bitsAsInteger(inner *pg.TypeCast, to pgtypes.Type, s *scope) (tree.Expr, error) {
	width := map[pgtypes.OID]int32{pgtypes.Int4: 32, pgtypes.Int8: 64}[to.OID]
	bit := inner.GetTypeName()
	if lastName(bit.GetNames()) != "bit" || len(bit.Typmods) != 1 || len(bit.ArrayBounds) > 0 {
		return nil, nil
	}
	length := bit.Typmods[0].GetAConst().GetIval().GetIval()
	if length < 1 || length > width {
		return nil, nil
	}
	text, err := b.typedExpr(inner.Arg, s)
	if err != nil || text.Type().OID != pgtypes.Text && text.Type().OID != pgtypes.Varchar {
		return nil, err
	}
	return tree.Raw(dialect.BitsAsInteger(length, width), to, text), nil
}
