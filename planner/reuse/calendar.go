package reuse

import (
	"slices"

	"splitql-proxy/internal/pgtime"
	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/internal/pgvalue"
	"splitql-proxy/internal/vector"
	"splitql-proxy/planner/bind"
	"splitql-proxy/planner/dialect"
	"splitql-proxy/planner/tree"
)

// Calendar finds the functions of a time that depend only on its day, hour or minute, in a session's zone.
// It must only be given calls that were bound in that zone. A nil Calendar finds none.
type Calendar struct {
	Operators bind.Operators
	Zone      *pgtime.Zone
	// Evaluate computes an expression that reads no column, or reports that it cannot.
	Evaluate func(tree.Expr) (pgvalue.Value, bool)

	periods map[*tree.Call][]period
}

// period says that a call may have one value for all times of a day, an hour or a minute.
type period struct {
	// subject is the place of the time among the call's arguments, and start truncates it to the period.
	subject int
	start   tree.Expr
	// grain is its length in microseconds.
	grain int64
	// decides reports whether it has. For a comparison that takes the value of the other side.
	decides func() bool
}

// grains lists the periods by which summaries can be keyed, the longest first.
var grains = []struct {
	unit   string
	micros int64
}{{"day", pgtime.Day}, {"hour", pgtime.Hour}, {"minute", pgtime.Minute}}

var inequalities = []string{"<", "<=", ">", ">="}

// farOff is a number of microseconds beyond which times may be infinite, or overflow.
const farOff = 1 << 60

func isTimestamp(e tree.Expr) bool {
	return e.Type().OID == pgtypes.Timestamp || e.Type().OID == pgtypes.TimestampTZ
}

// periodsOf lists the periods that may decide a call of one time and constants, the longest first.
func (c *Calendar) periodsOf(call *tree.Call) []period {
	if c == nil {
		return nil
	}
	periods, known := c.periods[call]
	if !known {
		if c.periods == nil {
			c.periods = map[*tree.Call][]period{}
		}
		periods = c.findPeriods(call)
		c.periods[call] = periods
	}
	return periods
}

func (c *Calendar) findPeriods(call *tree.Call) (periods []period) {
	subject := slices.IndexFunc(call.Args, func(arg tree.Expr) bool { return !tree.IsFixed(arg) })
	if subject < 0 || !isTimestamp(call.Args[subject]) || slices.ContainsFunc(call.Args[subject+1:], func(arg tree.Expr) bool { return !tree.IsFixed(arg) }) {
		return nil
	}
	time, compares := call.Args[subject], slices.Contains(inequalities, call.Name)
	for _, grain := range grains {
		// Where clocks change, the start of an hour can lie in another.
		if grain.micros < pgtime.Day && time.Type().OID == pgtypes.TimestampTZ && !c.Zone.IsFixed() {
			break
		}
		if !compares && dialect.Resolution(call) < grain.micros {
			continue
		}
		start, err := c.Operators.Function("date_trunc", &tree.Const{Value: pgvalue.OfText(pgtypes.Text, grain.unit)}, time)
		if err != nil {
			return nil
		}
		periods = append(periods, period{subject, start, grain.micros, func() bool { return !compares || c.cutsBetween(call, subject, grain.micros) }})
	}
	return periods
}

// cutsBetween reports whether a comparison of a time with a constant never parts two times of one period.
// ts >= '2026-03-01' does not part a day, and nor does ts <= '2026-03-31 23:59:59.999999'.
func (c *Calendar) cutsBetween(comparison *tree.Call, subject int, micros int64) bool {
	value, ok := c.value(comparison.Args[1-subject])
	if !ok {
		return false
	}
	var cut int64
	switch value.Type.OID {
	case pgtypes.Date:
		days := int64(vector.Values[int32](&value.Vector)[0])
		if cut = days * pgtime.Day; cut/pgtime.Day != days {
			return false
		}
	case pgtypes.Timestamp, pgtypes.TimestampTZ:
		cut = vector.Values[int64](&value.Vector)[0]
	default:
		return false
	}
	if cut < -farOff || cut > farOff {
		return false
	}
	if value.Type.OID == pgtypes.TimestampTZ || comparison.Args[subject].Type().OID == pgtypes.TimestampTZ {
		// Near a change of clocks, a day can start twice. The margin also covers taking a local time for an instant.
		offset := c.Zone.Offset(cut)
		if offset != c.Zone.Offset(cut-2*pgtime.Day) || offset != c.Zone.Offset(cut+2*pgtime.Day) {
			return false
		}
		if value.Type.OID == pgtypes.TimestampTZ {
			cut += offset * pgtime.Second
		}
	}
	// These put the constant itself with the earlier times.
	if includes := comparison.Name == "<=" || comparison.Name == ">"; includes == (subject == 0) {
		cut++
	}
	return cut%micros == 0
}

func (c *Calendar) value(e tree.Expr) (value pgvalue.Value, ok bool) {
	if constant, isConstant := e.(*tree.Const); isConstant {
		value, ok = constant.Value, true
	} else {
		value, ok = c.Evaluate(e)
	}
	return value, ok && !value.IsNull()
}
