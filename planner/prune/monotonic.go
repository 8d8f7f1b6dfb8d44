package prune

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/internal/vector"
	"splitql-proxy/planner/tree"
)

// monotonic describes a call whose result never falls as its operand rises or, with falls, never rises.
type monotonic struct {
	// operand is an argument, or lies deeper where only a chain of calls keeps the order.
	operand tree.Expr
	falls   bool
	// local is set if it goes by local time, which runs backwards where clocks change.
	local bool
	// domain is a template that the operand's bounds, $1 and $2, must pass. Outside it the result can be anything, even NULL.
	domain string
	// before and after move a bound outwards, for a call that is only nearly monotonic. They are templates
	// in which %[1]s is the sign of that way, $1 the bound, and in after $2 the operand's bound.
	before, after string
}

const (
	// fourDigitYears leaves a margin for time zones.
	fourDigitYears = "$1 >= '0001-01-03' AND $2 <= '9999-12-29'"
	// orderedKeys allows for to_date's reading month 00 as January, which puts 20260031 after 20260102.
	orderedKeys = "$1 >= 10000101 AND $2 <= 99991231 AND $1 // 100 % 100 > 0 AND ($1 // 10000 = $2 // 10000 OR $2 // 100 % 100 > 1)"
	// byDays covers the day by which adding months can disorder times, and a change of clocks at each end.
	byDays = "$1 %[1]s to_hours(76)"
	// nearMonthEnds is for adding months alone: January 30 at 23:00 and January 31 at 01:00 swap places.
	nearMonthEnds = "CASE WHEN day($2::TIMESTAMP) BETWEEN 2 AND 26 THEN $1 ELSE " + byDays + " END"
)

// monotonicOf returns nil unless a call has one argument that varies, and keeps or reverses its order.
func (f *Facts) monotonicOf(call *tree.Call) *monotonic {
	moving := slices.IndexFunc(call.Args, func(arg tree.Expr) bool { return !tree.IsFixed(arg) })
	if moving < 0 || slices.ContainsFunc(call.Args[moving+1:], func(arg tree.Expr) bool { return !tree.Uniform(arg) }) {
		return nil
	}
	from := call.Args[moving].Type()
	m := &monotonic{operand: call.Args[moving], local: from.OID == pgtypes.TimestampTZ || from.OID == pgtypes.Timestamp && call.Of.OID == pgtypes.TimestampTZ}
	holds := false
	switch call.Name {
	case tree.OpCast, "date", "timestamp", "timestamptz", "int2", "int4", "int8", "float8", "text":
		holds = len(call.Args) == 1 && m.cast(call)
	case "date_trunc", "timezone":
		holds = isInstant(from) && moving == min(1, len(call.Args)-1)
	case "date_bin":
		holds, m.local = moving == 1, false
	case "extract", "date_part":
		holds = moving == 1 && m.field(call)
	case "floor", "ceil", "ceiling", "round", "trunc":
		holds = moving == 0 && isNumber(from)
	case "to_timestamp", "to_date":
		holds = len(call.Args) == 1 || moving == 0 && textOf(call.Args[1]) == "YYYYMMDD" && m.dateKey()
	case "to_char":
		holds, m.domain = isInstant(from) && sortableFormat.MatchString(textOf(call.Args[1])), fourDigitYears
	case "left", "substr", "substring":
		holds = moving == 0 && isText(from) && takesPrefix(call)
	case "age":
		// Months have 28 to 31 days, and count as 30.
		holds, m.falls, m.local, m.after = len(call.Args) == 2, moving == 1, false, "$1 %[1]s to_days(5)"
	case "make_interval":
		_, holds = spanOf(call)
	case "+", "-", "date_add", "date_subtract":
		m.falls = call.Name == "-" && moving == len(call.Args)-1 || call.Name == "date_subtract" && moving == 1
		holds = len(call.Args) == 1 && isExactNumber(from) || len(call.Args) == 2 && m.sum(call, call.Args[1-moving], f.zoneOf(call) != nil)
	case "*", "/":
		holds = len(call.Args) == 2 && (moving == 0 || call.Name == "*") && m.product(call, call.Args[1-moving])
	}
	// NaN is the greatest number, and stays so.
	if !holds || m.falls && mayBeNaN(m.operand) {
		return nil
	}
	return m
}

// mayBeNaN is true of a float, and of a numeric that is computed from one.
func mayBeNaN(e tree.Expr) bool {
	if call, ok := e.(*tree.Call); ok && call.Of.OID == pgtypes.Numeric {
		return slices.ContainsFunc(call.Args, mayBeNaN)
	}
	return isFloat(e.Type())
}

func (m *monotonic) cast(call *tree.Call) bool {
	from, to := m.operand.Type(), call.Of
	switch {
	case isNumber(from) && isNumber(to), isInstant(from) && isInstant(to):
		return true
	case isInstant(from) && isText(to):
		m.domain = fourDigitYears
		return true
	case !isText(from):
		return false
	case isText(to):
		return call.Relabels()
	case to.OID == pgtypes.Date:
		return m.dateKey()
	case to.OID == pgtypes.Interval:
		if count, _ := countOfUnit(m.operand); count != nil && to.Mod == pgtypes.NoMod {
			m.operand = count
			return true
		}
	}
	// to_char(ts, 'YYYYMMDD')::int
	digits, ok := m.operand.(*tree.Call)
	if !ok || digits.Name != "to_char" || !isExactNumber(to) || !isInstant(digits.Args[0].Type()) || !digitsFormat.MatchString(textOf(digits.Args[1])) {
		return false
	}
	m.operand, m.domain, m.local = digits.Args[0], fourDigitYears, digits.Args[0].Type().OID == pgtypes.TimestampTZ
	return true
}

// dateKey is for a date that is read from the text of an integer such as 20260131.
func (m *monotonic) dateKey() bool {
	m.operand, m.domain = integerUnder(m.operand), orderedKeys
	return m.operand != nil
}

// integerUnder returns the integer that e is, or is the text of, or nil.
func integerUnder(e tree.Expr) tree.Expr {
	if cast, ok := e.(*tree.Call); ok && cast.Name == tree.OpCast && isText(cast.Of) && cast.Of.Mod == pgtypes.NoMod {
		return integerUnder(cast.Args[0])
	}
	if among(e.Type(), pgtypes.Int2, pgtypes.Int4, pgtypes.Int8) {
		return e
	}
	return nil
}

var (
	// sortableFormat matches the formats that go from the year down in fields of fixed widths.
	sortableFormat = formatPattern(`^YYYY(?:[-/. ]?(?:"[Qq]")?[Qq]|[-/.]?MM(?:-01|[-/.]?DD(?:(?: |"T")?HH24(?::00(?::00)?|:?MI(?::00|:?SS(?:\.(?:MS|US))?)?)?)?)?)?$`)
	digitsFormat   = formatPattern(`^YYYY(MM(DD(HH24(MI(SS)?)?)?)?)?$`)
	unitText       = regexp.MustCompile(`^ ?(?:(?:milli|micro)?seconds?|ms|secs?|minutes?|hours?|(days?|weeks?))$`)
)

// formatPattern lets each field be in upper or in lower case. In mixed case it means something else: Dd is the day of the week, twice.
func formatPattern(pattern string) *regexp.Regexp {
	fields := regexp.MustCompile(`YYYY|MM|DD|HH24|MI|SS|MS|US`)
	return regexp.MustCompile(fields.ReplaceAllStringFunc(pattern, func(field string) string {
		return "(?:" + field + "|" + strings.ToLower(field) + ")"
	}))
}

func takesPrefix(call *tree.Call) bool {
	length, isConstant := numberOf(call.Args[len(call.Args)-1])
	start, _ := numberOf(call.Args[1])
	return isConstant && length >= 0 && (call.Name == "left" || len(call.Args) == 3 && start == 1)
}

func (m *monotonic) field(call *tree.Call) bool {
	unit := fieldOf(call)
	if m.operand.Type().OID == pgtypes.Interval {
		s, isKnown := spanOf(m.operand)
		return isKnown && (unit == "epoch" || s.isJustified && (unit == "day" || unit == "days"))
	}
	m.local = m.local && unit != "epoch"
	return isInstant(m.operand.Type()) && slices.Contains([]string{"year", "isoyear", "epoch", "decade", "century", "julian"}, unit)
}

func (m *monotonic) sum(call *tree.Call, other tree.Expr, inZone bool) bool {
	from := m.operand.Type()
	switch {
	case from.OID == pgtypes.Interval:
		s, isKnown := spanOf(m.operand)
		if s.hasDays && inZone && call.Of.OID == pgtypes.TimestampTZ {
			m.after = byDays
		}
		return isKnown && isInstant(call.Of)
	case isInstant(from) && other.Type().OID == pgtypes.Interval:
		// Days can only tie.
		switch step, isConstant := intervalOf(other); {
		case from.OID == pgtypes.Date, isConstant && step.Months == 0:
		case isConstant && step.Days == 0:
			m.after = nearMonthEnds
		default:
			m.after = byDays
		}
		return true
	case isInstant(from):
		m.local = false
		return isInstant(other.Type()) || isExactNumber(other.Type()) || other.Type().OID == pgtypes.Time
	case isFloat(from):
		_, isFinite := numberOf(other)
		return isFinite
	}
	return isExactNumber(from) && (isExactNumber(other.Type()) || other.Type().OID == pgtypes.Date)
}

func (m *monotonic) product(call *tree.Call, other tree.Expr) bool {
	from := m.operand.Type()
	if call.Of.OID == pgtypes.Interval {
		_, isKnown := spanOf(call)
		return isKnown
	}
	factor, isFinite := numberOf(other)
	if m.falls = factor < 0; call.Name == "/" && call.Of.OID == pgtypes.Numeric {
		// A quotient is rounded after 16 digits or more, which can disorder only dividends that agree in 15.
		m.before = "($1 %[1]s (abs($1)::DOUBLE * 1e-14)::" + from.Storage().String() + ")::" + from.Storage().String()
		isFinite = isFinite && from.Precision > 0
	}
	return isNumber(from) && isFinite && factor != 0
}

// span describes an interval that has no months, so that a longer one always reaches further.
type span struct {
	hasDays bool
	// isJustified is set if it has under 24 hours beside its days.
	isJustified bool
}

// spanOf reports whether e is such an interval, and grows with what it is made of.
func spanOf(e tree.Expr) (s span, isKnown bool) {
	call, ok := e.(*tree.Call)
	if !ok {
		return s, false
	}
	switch call.Name {
	case "-":
		return span{hasDays: true, isJustified: true}, len(call.Args) == 2 && isInstant(call.Args[0].Type())
	case "*":
		for _, arg := range call.Args {
			// A fraction of days and hours together is not rounded in order.
			if unit, ok := intervalOf(arg); ok && unit.Months == 0 && (unit.Days > 0 && unit.Micros == 0 || unit.Days == 0 && unit.Micros > 0) {
				return span{hasDays: unit.Days > 0}, true
			}
		}
	case "make_interval":
		const years, months, weeks, days = 0, 1, 2, 3
		isZero := func(place int) bool { n, ok := numberOf(call.Args[place]); return ok && n == 0 }
		return span{hasDays: !isZero(weeks) || !isZero(days)}, isZero(years) && isZero(months)
	case tree.OpCast:
		count, hasDays := countOfUnit(call.Args[0])
		return span{hasDays: hasDays}, count != nil
	}
	return s, false
}

// countOfUnit returns the integer in a text such as n || ' seconds', or nil.
func countOfUnit(e tree.Expr) (count tree.Expr, hasDays bool) {
	if call, ok := e.(*tree.Call); ok && call.Name == "||" {
		if unit := unitText.FindStringSubmatch(textOf(call.Args[1])); unit != nil {
			return integerUnder(call.Args[0]), unit[1] != ""
		}
	}
	return nil, false
}

// textOf returns "" for anything but a constant text.
func textOf(e tree.Expr) string {
	if cast, ok := e.(*tree.Call); ok && cast.Relabels() {
		return textOf(cast.Args[0])
	}
	if value, ok := constantOf(e); ok && isText(value.Type) {
		return value.Text()
	}
	return ""
}

// numberOf reports whether e is a constant that is a finite number.
func numberOf(e tree.Expr) (float64, bool) {
	value, ok := constantOf(e)
	if !ok || !isNumber(value.Type) {
		return 0, false
	}
	n, err := strconv.ParseFloat(value.String(), 64)
	return n, err == nil && !math.IsNaN(n) && !math.IsInf(n, 0)
}

func intervalOf(e tree.Expr) (vector.IntervalValue, bool) {
	if value, ok := constantOf(e); ok && value.Type.OID == pgtypes.Interval {
		return vector.Values[vector.IntervalValue](&value.Vector)[0], true
	}
	return vector.IntervalValue{}, false
}
