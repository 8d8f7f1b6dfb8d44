// Package dialect translates PostgreSQL's functions, operators and casts into DuckDB's SQL.
//
// Only what its tables list can run, so they are also the security boundary. A translation is a
// template in which $1, $2 and so on stand for the arguments. It has exactly the storage of its
// result type, and depends on no DuckDB setting that a session could change: the time zone and
// the like are written into it.
package dialect

import (
	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/internal/pgvalue"
	"splitql-proxy/planner/tree"
)

// Settings are what a translation may depend on besides its arguments. They are comparable.
type Settings struct {
	pgvalue.Style
	// Collation is the default collation. Empty means code point order.
	Collation string
	// KeepScales forbids padding numerics with zeros so that they can share a DECIMAL, which is
	// faster. The binder sets it for a statement in which that could show.
	KeepScales bool
	Search     SearchSettings
}

// SearchSettings hold default_text_search_config and the thresholds of pg_trgm as they were set. Empty means the default.
type SearchSettings struct{ Configuration, Similarity, WordSimilarity, StrictWordSimilarity string }

// Arg is an argument, already cast to the type that its signature declares.
type Arg struct {
	Type pgtypes.Type
	// Const returns the argument's value if it is a literal or a parameter. Asking ties the plan
	// to a parameter's present value, so ask only where the translation gains by it.
	Const func() (pgvalue.Value, bool)
	// Operator names the call that computes the argument, if one does, and Operands has its arguments' types.
	Operator string
	Operands []pgtypes.Type
	// Uniform is set if the argument is the same in every row, as now() - interval '1 day' is.
	Uniform bool
}

// Call is a call that was resolved to one of PostgreSQL's signatures.
type Call struct {
	// Name is a function's name or an operator's symbol.
	Name string
	// Declared holds the signature's argument types, polymorphic ones unresolved.
	Declared []pgtypes.OID
	// Args includes defaults, and variadic arguments one by one.
	Args []Arg
	// Result is PostgreSQL's result type, resolved, with no storage chosen for a numeric.
	// A function with several OUT parameters has a record with their names and types.
	Result   pgtypes.Type
	Settings Settings
}

// Translation is a DuckDB expression.
type Translation struct {
	// SQL is the template. Arguments arrive parenthesised where needed, and the result is
	// parenthesised by the printer, which also binds an argument that is used several times once.
	// Text between single quotes is left alone.
	SQL string
	// Type is the call's Result with its storage chosen.
	Type pgtypes.Type
}

// SetTranslation is a set-returning function. Type is that of one row: a record if it has several columns.
type SetTranslation struct {
	// List is a template for all rows as one list. NULL means no rows.
	List string
	// Table, if not empty, is a DuckDB table function call that streams the same rows in one
	// column, which only needs a cast to Type's storage.
	Table string
	Type  pgtypes.Type
}

// AggregateCall is a call of an aggregate or of a window function.
type AggregateCall struct {
	// For an ordered-set aggregate, Args holds the direct arguments and then the WITHIN GROUP ones.
	Call
	Distinct bool
	// Ordered is set if the call has its own ORDER BY, or is an ordered-set aggregate.
	Ordered bool
	// WithinGroup has the directions of the trailing arguments of an ordered-set aggregate.
	WithinGroup []Direction
	// Window is set if the call has OVER.
	Window bool
}

// Direction is how a sort key orders.
type Direction struct{ Descending, NullsFirst bool }

// AggregateTranslation lowers an aggregate to DuckDB's own, which the planner knows how to split.
// avg(int) is the parts sum($1) and count($1), and the final step that divides them.
type AggregateTranslation struct {
	Parts []Part
	// Final is a template in which $1, $2 and so on stand for the parts, followed by the direct
	// arguments of an ordered-set aggregate.
	Final string
	Type  pgtypes.Type
}

// Part is one DuckDB aggregate or window function. The planner adds FILTER and OVER.
type Part struct {
	Name string
	// Args are templates over the call's arguments.
	Args []string
	// Term, if set, builds the only argument instead.
	Term func(args []tree.Expr) tree.Expr
	// Uncast is set if they are over the arguments as they were before their casts.
	Uncast   bool
	Distinct bool
	// Ordered asks for the call's ORDER BY or WITHIN GROUP order.
	Ordered bool
	// AnyOrder marks a string_agg whose order nothing can observe.
	AnyOrder bool
}
