package prune

import (
	"slices"
	"strings"

	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/internal/pgvalue"
	"splitql-proxy/internal/vector"
	"splitql-proxy/planner/tree"
)

// valueRange encloses an expression's values in a piece.
type valueRange struct {
	low, high tree.Expr
	// someValue and someNull are nil for a value that is the same everywhere.
	someValue, someNull tree.Expr
}

// rangeOf returns nil unless e is fixed, or a column under functions that keep its order.
func (f *Facts) rangeOf(e tree.Expr) *valueRange {
	if tree.IsFixed(e) {
		return &valueRange{low: e, high: e}
	}
	switch e := e.(type) {
	case *tree.Column:
		return f.columnRange(e)
	case *tree.Call:
		moving := slices.IndexFunc(e.Args, func(arg tree.Expr) bool { return !tree.IsFixed(arg) })
		if moving < 0 || slices.ContainsFunc(e.Args[moving+1:], func(arg tree.Expr) bool { return !tree.Uniform(arg) }) || !keepsOrder(e, moving) {
			return nil
		}
		inner := f.rangeOf(e.Args[moving])
		// Bounds are written out several times, so long chains of calls would take for ever to plan.
		if inner == nil || !tree.Repeatable(inner.low) && !tree.HasSubquery(inner.low) {
			return nil
		}
		apply := func(bound tree.Expr) tree.Expr {
			call := *e
			call.Args = slices.Clone(e.Args)
			call.Args[moving] = bound
			if tree.IsFallible(e) && needsTry(&call) {
				return tree.Try(&call)
			}
			return &call
		}
		if usesLocalTime(e, moving) {
			landmarks := []func(tree.Expr) tree.Expr{unchanged}
			if e.Name == "+" || e.Name == "-" {
				// A sum is turned back into an instant where it lands, so the clocks matter there too.
				landmarks = append(landmarks, apply)
			}
			if inner = f.widen(inner, f.zoneOf(e), landmarks...); inner == nil {
				return nil
			}
		}
		// A fixed argument that is NULL makes every value NULL.
		someNull := inner.someNull
		if slices.ContainsFunc(e.Args, func(arg tree.Expr) bool { _, known := constantOf(arg); return !known && arg != e.Args[moving] }) {
			someNull = tree.Or(someNull, tree.Postfix(tree.OpIsNull, apply(inner.low)))
		}
		return &valueRange{apply(inner.low), apply(inner.high), inner.someValue, someNull}
	}
	return nil
}

func (f *Facts) columnRange(c *tree.Column) *valueRange {
	b := f.bounds(c)
	if b == nil {
		return nil
	}
	r := &valueRange{f.of(c, lowest), f.of(c, highest), f.of(c, someValue), f.of(c, someNull)}
	switch {
	case !vector.Comparable(b.Min.Type, b.Min.Type) || c.Of.OID == pgtypes.JSONB || c.Of.OID == pgtypes.JSON || c.Of.OID == pgtypes.Numeric && c.Of.Precision == 0:
		r.low, r.high = tree.Null(c.Of), tree.Null(c.Of)
	case !b.Ordered():
		// Bounds leave out NaN, which is greater than any number.
		r.high = tree.Raw("CASE WHEN $1 THEN $2 ELSE 'NaN' END", c.Of, f.of(c, exact), r.high)
	}
	return r
}

func among(t pgtypes.Type, oids ...pgtypes.OID) bool { return slices.Contains(oids, t.OID) }

func isExactNumber(t pgtypes.Type) bool {
	return among(t, pgtypes.Int2, pgtypes.Int4, pgtypes.Int8, pgtypes.Numeric)
}

func isNumber(t pgtypes.Type) bool {
	return isExactNumber(t) || among(t, pgtypes.Float4, pgtypes.Float8)
}

func isInstant(t pgtypes.Type) bool {
	return among(t, pgtypes.Date, pgtypes.Timestamp, pgtypes.TimestampTZ)
}

func isText(t pgtypes.Type) bool { return among(t, pgtypes.Text, pgtypes.Varchar) }

func constantOf(e tree.Expr) (pgvalue.Value, bool) {
	if c, ok := e.(*tree.Const); ok && !c.IsNull() {
		return c.Value, true
	}
	return pgvalue.Value{}, false
}

// unitOf returns the field that a call of extract asks for.
func unitOf(call *tree.Call) string {
	if call.Name == "extract" || call.Name == "date_part" {
		if unit, ok := constantOf(call.Args[0]); ok && isInstant(call.Args[1].Type()) {
			return strings.ToLower(unit.Text())
		}
	}
	return ""
}

// keepsOrder lists the calls whose result never falls as one argument rises, local time aside.
// Adding a month is not one: January 30 at 23:00 and January 31 at 01:00 swap places.
func keepsOrder(call *tree.Call, moving int) bool {
	from, to := call.Args[moving].Type(), call.Of
	switch call.Name {
	case tree.OpCast:
		return isNumber(from) && isNumber(to) || isInstant(from) && isInstant(to) || isText(from) && isText(to) && call.Relabels()
	case "date_trunc", "date_bin", "timezone":
		return moving == 1 && isInstant(from)
	case "extract", "date_part":
		return slices.Contains([]string{"year", "isoyear", "epoch", "decade", "century"}, unitOf(call))
	case "floor", "ceil", "ceiling", "round", "trunc":
		return moving == 0 && isNumber(from)
	case "to_timestamp":
		return len(call.Args) == 1
	case "+", "-":
		if len(call.Args) != 2 || call.Name == "-" && moving != 0 {
			return false
		}
		step := call.Args[1-moving]
		if span, ok := constantOf(step); ok && step.Type().OID == pgtypes.Interval {
			return isInstant(from) && (from.OID == pgtypes.Date || vector.Values[vector.IntervalValue](&span.Vector)[0].Months == 0)
		}
		return isExactNumber(step.Type()) && (isExactNumber(from) || from.OID == pgtypes.Date)
	case "/", "*":
		if len(call.Args) != 2 || call.Name == "/" && moving != 0 || !isNumber(from) {
			return false
		}
		factor, ok := constantOf(call.Args[1-moving])
		// Numeric quotients are rounded at a scale that differs from value to value.
		return ok && isNumber(factor.Type) && strings.Trim(factor.String(), "0123456789.") == "" &&
			strings.Trim(factor.String(), "0.") != "" && (call.Name == "*" || to.OID != pgtypes.Numeric)
	}
	return false
}

func usesLocalTime(call *tree.Call, moving int) bool {
	from := call.Args[moving].Type().OID
	return from != pgtypes.Date && isInstant(call.Args[moving].Type()) && unitOf(call) != "epoch" && call.Name != "date_bin" &&
		(from == pgtypes.TimestampTZ || call.Of.OID == pgtypes.TimestampTZ)
}

// zoneOf returns the time zone that a call works in, or nil for UTC.
func (f *Facts) zoneOf(call *tree.Call) tree.Expr {
	switch {
	case call.Name == "timezone" && len(call.Args) == 2:
		return call.Args[0]
	case call.Name == "date_trunc" && len(call.Args) == 3:
		return call.Args[2]
	case f.settings.TimeZone == "" || f.settings.TimeZone == "UTC":
		return nil
	}
	return sessionZone
}

// sessionZone stands for the session's time zone where an expression for a zone is expected.
var sessionZone = tree.Null(pgtypes.Of(pgtypes.Text))

func unchanged(e tree.Expr) tree.Expr { return e }

// widen moves a bound outwards if the zone's clocks change near one of its landmarks. Local time runs
// backwards there, so a later instant can have an earlier local time.
func (f *Facts) widen(r *valueRange, zone tree.Expr, landmarks ...func(bound tree.Expr) tree.Expr) *valueRange {
	if zone == nil {
		return r
	}
	failed := false
	shift := func(e tree.Expr, hours string) tree.Expr {
		return tree.Raw("$1 + to_hours("+hours+")", e.Type(), e)
	}
	convert := func(e tree.Expr) tree.Expr {
		args := []tree.Expr{zone, e}
		name := "timezone"
		if zone == sessionZone {
			args, name = args[1:], map[pgtypes.OID]string{pgtypes.Timestamp: "timestamptz", pgtypes.TimestampTZ: "timestamp"}[e.Type().OID]
		}
		converted, err := f.ops.Function(name, args...)
		failed = failed || err != nil
		return converted
	}
	move := func(bound tree.Expr, hours string) tree.Expr {
		var steady []tree.Expr
		for _, landmark := range landmarks {
			at := landmark(bound)
			steady = append(steady, tree.Raw("epoch_us($1) - epoch_us($2) = 96 * 3600000000::BIGINT", tree.Boolean, convert(shift(at, "48")), convert(shift(at, "-48"))))
		}
		return tree.Raw("CASE WHEN $1 THEN $2 ELSE $3 END", bound.Type(), tree.And(steady...), bound, shift(bound, hours))
	}
	widened := &valueRange{move(r.low, "-26"), move(r.high, "26"), r.someValue, r.someNull}
	if failed {
		return nil
	}
	return widened
}
