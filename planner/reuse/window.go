package reuse

import (
	"slices"

	"splitql-proxy/internal/pgtime"
	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/internal/pgvalue"
	"splitql-proxy/internal/vector"
	"splitql-proxy/planner/tree"
)

// KeepWholePeriods serves a window whose ends lie inside the summary's periods. It narrows the derivation to the periods that
// are wholly in the window, so that no conjunct is Unmet, and returns the condition for the rows that are then left to scan.
//
//	stage      WHERE ts >= '2026-03-01 12:00'
//	derived    WHERE day >= '2026-03-02'
//	remainder  ts < '2026-03-02'
//
// If some unmet conjunct is no such end, it returns nil and serves the same pieces as before.
func (d *Derivation) KeepWholePeriods() (remainder tree.Expr) {
	var inside, outside []tree.Expr
	for i, filter := range d.deriver.Filters[:d.deriver.own] {
		if d.Unmet&(1<<i) == 0 {
			continue
		}
		whole, rest := d.deriver.cutAtPeriod(filter.Expr)
		if whole == nil {
			return nil
		}
		inside, outside = append(inside, whole), append(outside, rest)
	}
	d.filters, d.Unmet = append(d.filters, inside...), 0
	return tree.Or(outside...)
}

// cutAtPeriod moves one end of a window inwards to where a period starts. It returns the test of the summary's keys
// for that side of the cut, and that of the time for the other.
func (r *deriver) cutAtPeriod(end tree.Expr) (whole, rest tree.Expr) {
	call, ok := end.(*tree.Call)
	if !ok || !slices.Contains(inequalities, call.Name) {
		return nil, nil
	}
	// The shortest periods leave least to scan.
	for _, period := range slices.Backward(r.calendar.periodsOf(call)) {
		if !slices.Contains(r.keys, r.hashOf(period.start)) {
			continue
		}
		time, isStart := call.Args[period.subject], (call.Name[0] == '>') == (period.subject == 0)
		cut := r.calendar.roundInwards(call.Args[1-period.subject], period.grain, isStart)
		if cut == nil {
			continue
		}
		from, fromErr := r.calendar.Operators.Operator(">=", time, cut)
		before, beforeErr := r.calendar.Operators.Operator("<", time, cut)
		if fromErr != nil || beforeErr != nil {
			continue
		}
		if whole, rest = before, from; isStart {
			whole, rest = from, before
		}
		// This also refuses a cut near a change of clocks, where it might lie outside the window.
		if whole = r.whole(whole); whole != nil {
			return whole, rest
		}
	}
	return nil, nil
}

// roundInwards returns the start of the period that a moment is in or, for the start of a window, of the next.
func (c *Calendar) roundInwards(moment tree.Expr, grain int64, isStart bool) tree.Expr {
	value, ok := c.value(moment)
	if !ok || !isTimestamp(moment) {
		return nil
	}
	micros, offset := vector.Values[int64](&value.Vector)[0], int64(0)
	if micros < -farOff || micros > farOff {
		return nil
	}
	if value.Type.OID == pgtypes.TimestampTZ {
		offset = c.Zone.Offset(micros) * pgtime.Second
	}
	micros -= ((micros+offset)%grain + grain) % grain
	if isStart {
		micros += grain
	}
	return &tree.Const{Value: pgvalue.Fixed(value.Type.OID, micros)}
}
