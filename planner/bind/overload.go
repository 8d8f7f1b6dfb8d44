package bind

import (
	"slices"

	"splitql-proxy/internal/collate"
	"splitql-proxy/internal/pgerr"
	"splitql-proxy/planner/signature"
	"splitql-proxy/planner/tree"
)

// refuseOverloaded fails if the upstream would give a call of a function or an operator to one of its own.
func (b *binder) refuseOverloaded(name string, args []tree.Expr, names []string, spread bool) error {
	if len(b.views) > 0 {
		return nil // a view means the same to everyone
	}
	for _, overload := range b.overloads[name] {
		if b.mayHaveTypesOf(overload, args) && overload.Takes(oids(args), names, spread) {
			return pgerr.Unsupported("calling the upstream's %s in a query that reads mapped tables", overload.Signature).
				WithHint("For the built-in one, write pg_catalog before the name of a function, or cast the operands of an operator.")
		}
	}
	return nil
}

// mayHaveTypesOf reports whether arguments can be of an overload's enums and domains, which here they only stand for.
func (b *binder) mayHaveTypesOf(overload signature.Overload, args []tree.Expr) bool {
	hasEnum := slices.ContainsFunc(args, func(e tree.Expr) bool { return kindOf(e) == collate.Enum })
	return !slices.ContainsFunc(overload.Args, func(arg signature.OverloadArg) bool {
		return arg.Kind == "e" && !hasEnum || arg.Kind == "d" && !b.domains[arg.OID]
	})
}
