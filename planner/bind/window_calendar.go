package bind

import (
	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/internal/vector"
	"splitql-proxy/planner/tree"
)

// followCalendar replaces the RANGE offsets whose length depends on the row by each row's own distance.
//
// Such a bound can run backwards: a month after 30 January 23:00 is later than a month after
// 31 January 01:00. PostgreSQL's frames only move forward, so the bound in force is the furthest so far.
func (b *binder) followCalendar(frame *tree.Frame, sides [2]frameSide, block *block) error {
	key := frame.Order[0]
	for i, side := range sides {
		if !side.hasOffset || b.isInfinite(frame.Offsets[i]) || !b.variesInLength(frame.Offsets[i], key.Expr.Type()) {
			continue
		}
		symbol, furthest := "+", "max"
		if side.sign < 0 {
			symbol = "-"
		}
		if key.Descending {
			furthest = "min"
		}
		moved, err := b.Operator(symbol, key.Expr, frame.Offsets[i])
		if err != nil {
			return err
		}
		bound := &tree.Column{Of: key.Expr.Type()}
		block.frameBounds = append(block.frameBounds, tree.Func{
			Column: bound, Name: furthest, Args: []tree.Expr{moved}, Over: &tree.Frame{Partition: frame.Partition, Order: frame.Order},
		})
		later, earlier := tree.Expr(bound), key.Expr
		if symbol == "-" {
			later, earlier = earlier, later
		}
		distance, err := b.Operator("-", later, earlier)
		if err != nil {
			return err
		}
		frame.Offsets[i] = tree.Raw("CASE WHEN isfinite($1) THEN $2 ELSE to_days(0) END", distance.Type(), key.Expr, distance)
	}
	return nil
}

// variesInLength reports whether an offset may have months, or days that a clock change can stretch.
func (b *binder) variesInLength(offset tree.Expr, key pgtypes.Type) bool {
	if key.OID != pgtypes.Timestamp && key.OID != pgtypes.TimestampTZ {
		return false
	}
	value, known := b.constant(offset)
	if !known {
		return true
	}
	span, zone := vector.Values[vector.IntervalValue](&value.Vector)[0], b.Session.Settings.TimeZone
	return span.Months != 0 || span.Days != 0 && key.OID == pgtypes.TimestampTZ && zone != "" && zone != "UTC"
}
