package print

import (
	"slices"

	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/planner/tree"
)

// maxChain is the depth at which a chain of operators is cut. DuckDB's time to plan one grows with the cube of its depth.
const maxChain = 64

// cutChain makes a deep call shallower, by binding its inner part to a variable. Only strict calls are
// followed, since those evaluate all their arguments. A condition stays bare, as it may be the key of a join.
//
//	a + b + … + y + z   →   invoke(lambda v: v + … + y + z, a + b + …)
func cutChain(call *tree.Call) *tree.Call {
	if call.Of.OID == pgtypes.Bool {
		return call
	}
	inner := call
	for range maxChain {
		if inner = nextLink(inner); inner == nil {
			return call
		}
	}
	variable := &tree.Column{Of: inner.Of}
	outer := replaceLink(call, maxChain, variable)
	if holdsSelect(outer) {
		return call
	}
	return &tree.Call{SQL: "invoke($1, $2)", Args: []tree.Expr{&tree.Lambda{Element: variable, Body: outer}, inner}, Of: call.Of}
}

// nextLink returns the first large argument of a strict call, or nil.
func nextLink(call *tree.Call) *tree.Call {
	if !call.Strict {
		return nil
	}
	for _, arg := range call.Args {
		if link, ok := arg.(*tree.Call); ok && !tree.Repeatable(link) {
			return link
		}
	}
	return nil
}

func replaceLink(call *tree.Call, depth int, with tree.Expr) tree.Expr {
	if depth == 0 {
		return with
	}
	link, args := nextLink(call), slices.Clone(call.Args)
	args[slices.Index(args, tree.Expr(link))] = replaceLink(link, depth-1, with)
	return call.WithArgs(args...)
}
