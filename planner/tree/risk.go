package tree

import (
	"slices"
	"strings"

	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/internal/vector"
)

// riskyFunctions reject some ordinary values of any of their arguments.
var riskyFunctions = []string{
	"ln", "log", "log10", "sqrt", "pow", "power", "^", "asin", "acos", "acosh", "atanh", "factorial", "chr", "decode",
	"to_date", "to_number", "make_date", "make_time", "make_timestamp", "make_timestamptz",
	"json_array_length", "json_array_elements", "json_array_elements_text", "json_each", "json_each_text", "json_object_keys",
	"jsonb_array_length", "jsonb_array_elements", "jsonb_array_elements_text", "jsonb_each", "jsonb_each_text", "jsonb_object_keys",
}

// riskyArguments gives the place of an argument that is mostly a constant, and of which a call rejects some
// ordinary values: a negative length, a step of zero, a broken pattern.
var riskyArguments = map[string]int{
	"substr": 2, "substring": 2, "split_part": 2, "width_bucket": 3, "generate_series": 2, "date_bin": 0, "date_trunc": 0,
	"~": 1, "~*": 1, "!~": 1, "!~*": 1, "regexp_like": 1, "regexp_match": 1, "regexp_replace": 1,
}

// IsRisky reports whether e is a call that fails on ordinary values of a column, such as 0 or 'n/a'.
// Queries keep those rows from it by a guard: a test, a branch or a join. Calls that fail only at
// the ends of a type's range are not worth what a guard costs everywhere: see CanOverflow.
func IsRisky(e Expr) bool {
	call, ok := e.(*Call)
	return ok && rejectsOrdinaryValues(call) && (len(Uses(call)) > 0 || HasSubquery(call))
}

// HasRisk reports whether some part of the expressions is risky.
func HasRisk(exprs ...Expr) bool { return Contains(IsRisky, exprs...) }

func rejectsOrdinaryValues(call *Call) bool {
	if place, listed := riskyArguments[call.Name]; listed {
		return place < len(call.Args) && !Uniform(call.Args[place])
	}
	switch call.Name {
	case "to_timestamp":
		return len(call.Args) == 2
	case "timezone":
		return len(call.Args) == 2 && !Uniform(call.Args[0])
	case "/", "%", "mod", "div":
		return !Uniform(call.Args[1]) && !excludesZero(call.Args[1])
	case OpCast:
		from, to := call.Args[0].Type(), call.Of
		if from.IsArray() && to.IsArray() {
			from, to = from.Element(), to.Element()
		}
		parses := from.Storage().Kind == vector.Text && (to.IsArray() || to.Info().Category != pgtypes.StringCategory)
		return parses && !call.Relabels()
	}
	return slices.Contains(riskyFunctions, call.Name)
}

// CanOverflow reports whether e is a call that fails on large values: a product of integers, a narrowing cast or exp.
// It is guarded only by a test of one of its own columns.
func CanOverflow(e Expr) bool {
	call, ok := e.(*Call)
	if !ok {
		return false
	}
	integers := []pgtypes.OID{pgtypes.Int2, pgtypes.Int4, pgtypes.Int8}
	width := slices.Index(integers, call.Of.OID)
	switch call.Name {
	case "*":
		return width >= 0
	case OpCast:
		widens := slices.Contains(integers[:width+1], call.Args[0].Type().OID)
		return width >= 0 && !widens || call.Of.OID == pgtypes.Numeric && call.Of.Mod != pgtypes.NoMod
	}
	return call.Name == "exp"
}

// IsFallible reports whether e is risky or can overflow.
func IsFallible(e Expr) bool { return IsRisky(e) || CanOverflow(e) }

// NeedsGuard reports whether e may fail on rows that the conditions beside it are meant to drop.
func NeedsGuard(e Expr, beside []Expr) bool {
	return HasRisk(e) || Contains(CanOverflow, e) && SetOf(Uses(e)).HasAny(Uses(beside...))
}

// excludesZero reports whether e is NULLIF(x, 0).
func excludesZero(e Expr) bool {
	nullIf, ok := widened(e).(*Call)
	if !ok || nullIf.Name != OpNullIf {
		return false
	}
	equal, ok := nullIf.Args[0].(*Call)
	if !ok || equal.Name != "=" {
		return false
	}
	zero, ok := widened(equal.Args[1]).(*Const)
	return ok && !zero.IsNull() && strings.Trim(zero.String(), "0.") == ""
}

// widened returns the operand of a cast to an unbounded numeric or a double, and anything else as it is.
func widened(e Expr) Expr {
	if cast, ok := e.(*Call); ok && cast.Name == OpCast && cast.Of.Mod == pgtypes.NoMod && (cast.Of.OID == pgtypes.Numeric || cast.Of.OID == pgtypes.Float8) {
		return cast.Args[0]
	}
	return e
}

// maxCopied is the size up to which an expression with subqueries may be written out again.
const maxCopied = 256

// Copyable is Repeatable for a guard, which is worth running its subqueries again for.
func Copyable(e Expr) bool { return Repeatable(e) || !IsVolatile(e) && Size(e) <= maxCopied }

// Guards reports whether a condition is to be evaluated again to keep rows from the risky e beside it.
// A subquery is run again only if it is scalar, and the condition is on a column that e uses or on none.
func Guards(condition, e Expr) bool {
	joins := func(e Expr) bool { s, ok := e.(*Subquery); return ok && s.Kind != Scalar }
	tested := Uses(condition)
	return Repeatable(condition) || Copyable(condition) && !Contains(joins, condition) && (len(tested) == 0 || SetOf(Uses(e)).HasAny(tested))
}

// Size counts the parts of e, those of its subqueries included.
func Size(e Expr) (n int) {
	Visitor{Expr: func(Expr) { n++ }}.VisitExpr(e)
	return n
}

// CloneExpr copies e with new columns in its subqueries, so that both can stand in one tree.
func CloneExpr(e Expr) Expr {
	return MapSubqueries(e, func(s *Subquery) Rel { return Clone(s.Rel) })
}

// DrawsPerRow reports whether e has a volatile call outside its subqueries.
func DrawsPerRow(e Expr) bool {
	found := false
	Rewrite(e, func(e Expr) Expr { found = found || isVolatileCall(e); return nil })
	return found
}

// IsJoinKey reports whether e equates values that come from different columns, so that a hash join may run it.
func IsJoinKey(e Expr) bool {
	call, ok := e.(*Call)
	if !ok || call.Name != "=" {
		return false
	}
	left, right := Uses(call.Args[0]), Uses(call.Args[1])
	return len(left) > 0 && len(right) > 0 && !SetOf(left).HasAny(right)
}
