package dialect

import (
	"strings"

	"splitql-proxy/internal/pgtime"
	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/planner/interval"
	"splitql-proxy/planner/tree"
)

// Many translations are slow only for the sake of rare values: those that overflow, lie outside a domain,
// or are at the ends of the calendar. Where a scope rules those out, DuckDB's own function is exact.

// Unchecked returns a faster call with the same values and errors in a scope, or nil if there is none.
func Unchecked(call *tree.Call, scope *interval.Scope) *tree.Call {
	var sql string
	switch {
	case len(call.Args) == 0:
	case call.Name == "extract" || call.Name == "date_part":
		return uncheckedField(call, scope)
	case isLocalTime(call.Args[0]):
		sql = uncheckedTime(call, scope)
	case !interval.IsInteger(call.Args[0].Type()) && call.Of.OID == pgtypes.Float8:
		sql = uncheckedFloat(call, scope)
	case interval.IsInteger(call.Args[0].Type()) && interval.IsInteger(call.Of):
		sql = uncheckedInteger(call, scope)
	}
	if sql == "" {
		return nil
	}
	return retranslated(call, sql)
}

func retranslated(call *tree.Call, sql string) *tree.Call {
	changed := *call
	changed.SQL = sql
	Describe(&changed)
	return &changed
}

// uncheckedInteger uses operators, which DuckDB rearranges: it moves a constant out of a sum, or across a comparison.
func uncheckedInteger(call *tree.Call, scope *interval.Scope) string {
	if len(call.Args) != 2 || tree.Uniform(call) {
		return ""
	}
	switch call.Name {
	case "+", "-", "*":
		if scope.Fits(call) {
			return "$1 " + call.Name + " $2"
		}
	case ">>":
		const bitsOfInteger = 32
		if count := scope.Of(call.Args[1]); call.Of.OID != pgtypes.Int2 && count.Low >= 0 && count.High < bitsOfInteger {
			return "$1 >> $2"
		}
	}
	return ""
}

// uncheckedFloat relies on NaN, which no interval rules out, passing through each of these as it does in PostgreSQL.
func uncheckedFloat(call *tree.Call, scope *interval.Scope) string {
	if !strings.Contains(call.SQL, "pg_") || call.Args[0].Type().OID != pgtypes.Float8 && call.Args[0].Type().OID != pgtypes.Float4 {
		return ""
	}
	x := scope.Of(call.Args[0])
	switch call.Name {
	case "+", "-", "*", "/":
		return uncheckedFloatOperator(call, x, scope.Of(call.Args[1]))
	case "sqrt":
		if x.Low >= 0 {
			return "sqrt($1)"
		}
	case "ln":
		if x.Low > 0 {
			return "ln($1)"
		}
	case "log", "log10":
		if x.Low > 0 {
			return "log10($1)"
		}
	case "radians":
		if x.Known() && x.Least > 0 {
			return "$1 * (pi() / 180)"
		}
	case "exp":
		const largestExponent = 700
		if x.Magnitude() < largestExponent {
			return "exp($1)"
		}
	case "^", "pow", "power":
		if result := scope.Of(call); result.Known() && result.Least > 0 {
			return "pow($1, $2)"
		}
	}
	return ""
}

func uncheckedFloatOperator(call *tree.Call, x, y interval.Interval) string {
	native := "$1 " + call.Name + " $2"
	if call.Args[0].Type().OID != call.Args[1].Type().OID {
		native = "$1::DOUBLE " + call.Name + " $2::DOUBLE"
	}
	switch {
	case !x.Known() || !y.Known() || call.Name == "/" && y.HasZero():
		return ""
	case call.Name == "+" || call.Name == "-" || x.Least > 0 && y.Least > 0:
		return native
	case y.Least > 0:
		return unlessTiny(call, 0, native)
	case x.Least > 0:
		return unlessTiny(call, 1, native)
	}
	return ""
}

// unlessTiny leaves the check to the rows in which an operand is so near 0 that the result could underflow.
func unlessTiny(call *tree.Call, operand int, native string) string {
	if _, plain := call.Args[operand].(*tree.Column); !plain || !tree.Repeatable(call) || call.Args[1-operand].Type().OID != pgtypes.Float8 {
		return ""
	}
	tiny := expand("abs($1::DOUBLE) < 1e-100 AND $1 <> 0", placeholders(2)[operand])
	return "CASE WHEN " + tiny + " THEN " + call.SQL + " ELSE " + native + " END"
}

// commonYears runs from the year 1 to 9999, in which both calendars are far from their limits.
var commonYears = interval.Interval{Low: -719_162, High: 2_932_896}

func isLocalTime(e tree.Expr) bool {
	return e.Type().OID == pgtypes.Date || e.Type().OID == pgtypes.Timestamp
}

func uncheckedTime(call *tree.Call, scope *interval.Scope) string {
	if !strings.Contains(call.SQL, "pg_") || tree.Uniform(call) {
		return ""
	}
	from, other := call.Args[0].Type().OID, call.Args[len(call.Args)-1].Type().OID
	var sql string
	common := call.Args
	switch {
	case call.Name == tree.OpCast && call.Of.Mod == pgtypes.NoMod && (call.Of.OID == pgtypes.Timestamp || call.Of.OID == pgtypes.Time):
		sql = "$1::" + call.Of.Storage().String()
	case call.Name == "-" && from == other:
		sql = "($1 - $2)::" + call.Of.Storage().String()
	case (call.Name == "+" || call.Name == "-") && (other == pgtypes.Interval || other == pgtypes.Int4):
		sql, common = "$1 "+call.Name+" $2", []tree.Expr{call.Args[0], call}
	default:
		return ""
	}
	if !inCommonYears(scope, common...) {
		return ""
	}
	return sql
}

func inCommonYears(scope *interval.Scope, times ...tree.Expr) bool {
	for _, e := range times {
		if !scope.Of(e).Inside(commonYears) {
			return false
		}
	}
	return true
}

func uncheckedField(call *tree.Call, scope *interval.Scope) *tree.Call {
	name, isConstant := call.Args[0].(*tree.Const)
	if !isConstant || name.IsNull() || tree.Uniform(call) {
		return nil
	}
	unit, value := pgtime.UnitNamed(name.Text()), call.Args[1]
	switch difference, _ := value.(*tree.Call); {
	case unit == pgtime.Years && isLocalTime(value) && inCommonYears(scope, value):
		return retranslated(call, "year($2)::"+call.Of.Storage().String())
	case unit != pgtime.Epoch:
	case isTimestamp(value) && inCommonYears(scope, value) && call.Name == "date_part":
		return retranslated(call, "epoch_us($2)::DOUBLE / 1e6")
	case call.Name == "date_part":
	case isTimestamp(value) && inCommonYears(scope, value):
		return asSeconds(tree.Raw("epoch_us($1)", bigint, value), call.Of)
	case difference != nil && difference.Name == "-" && len(difference.Args) == 2 && isTimestamp(difference.Args[1]) && inCommonYears(scope, difference.Args...):
		return asSeconds(tree.Raw("epoch_us($1) - epoch_us($2)", bigint, difference.Args...), call.Of)
	}
	return nil
}

var bigint = pgtypes.Of(pgtypes.Int8)

func isTimestamp(e tree.Expr) bool {
	return e.Type().OID == pgtypes.Timestamp || e.Type().OID == pgtypes.TimestampTZ
}

// OpSeconds makes a numeric of seconds from a bigint of microseconds.
const OpSeconds = "SECONDS"

func asSeconds(micros tree.Expr, t pgtypes.Type) *tree.Call {
	return &tree.Call{Name: OpSeconds, SQL: Seconds(t.Precision), Args: []tree.Expr{micros}, Of: t, Strict: true}
}

// Seconds is the template of OpSeconds for a result of so many digits.
func Seconds(digits uint8) string {
	whole, result := pgtypes.Decimal(digits, 0), pgtypes.Decimal(digits, 6)
	return "($1::" + whole.Storage().String() + " * '0.000001'::DECIMAL(6,6))::" + result.Storage().String()
}
