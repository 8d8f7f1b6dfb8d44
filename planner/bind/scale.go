package bind

import (
	"cmp"
	"slices"

	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/planner/tree"
)

// The branches of coalesce(amount, 0) share a DECIMAL, in which 0 is 0.00. That is the same number,
// but not the same text. A statement that makes text of such a value is bound again with
// dialect.Settings.KeepScales.

// readsScale lists the functions that see a numeric's scale, besides those that take any type to text.
var readsScale = map[string]bool{"scale": true, "pg_size_pretty": true}

// show notes that the text of a value will be part of an answer.
func (b *binder) show(e tree.Expr) {
	if _, literal := e.(*tree.Const); literal {
		return
	}
	call, _ := e.(*tree.Call)
	if rounded := call != nil && (call.Name == "round" || call.Name == "trunc"); !rounded && scaleMayVary(e.Type()) {
		b.needs.showsScale = true
	}
}

func scaleMayVary(t pgtypes.Type) bool {
	if t.Fields != nil {
		return slices.ContainsFunc(t.Fields.Types, scaleMayVary)
	}
	scalar := cmp.Or(pgtypes.ElementOf(t.OID), t.OID)
	if pgtypes.RangeFamilyOf(scalar).Element == pgtypes.Numeric {
		return true
	}
	return scalar == pgtypes.Numeric && t.Mod == pgtypes.NoMod && (t.Precision == 0 || t.Scale > 0)
}
