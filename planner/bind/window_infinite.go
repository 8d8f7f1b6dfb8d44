package bind

import (
	"math"
	"slices"

	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/internal/pgvalue"
	"splitql-proxy/planner/dialect"
	"splitql-proxy/planner/tree"
)

// DuckDB finds the bounds of a RANGE frame by adding each offset to the key. That fails for an
// infinite interval, and is NaN for opposite infinities of floats, where PostgreSQL takes in every
// row that is neither NULL nor NaN.

// frameSide is the start or the end of a RANGE frame.
type frameSide struct {
	hasOffset bool
	// outward is set for a start that precedes the row, and an end that follows it.
	outward bool
	// sign is 1 if the offset is added to the key, and -1 if it is subtracted.
	sign int
}

func frameSides(options int32, descending bool) [2]frameSide {
	side := func(preceding, following, outward int32) frameSide {
		s := frameSide{hasOffset: options&(preceding|following) != 0, outward: options&outward != 0, sign: 1}
		if (options&preceding != 0) != descending {
			s.sign = -1
		}
		return s
	}
	return [2]frameSide{side(startPreceding, startFollowing, startPreceding), side(endPreceding, endFollowing, endFollowing)}
}

// isInfinite reports whether an offset is known to be infinite.
func (b *binder) isInfinite(offset tree.Expr) bool {
	if oid := offset.Type().OID; oid != pgtypes.Float8 && oid != pgtypes.Interval {
		return false
	}
	value, known := b.constant(offset)
	return known && (value.String() == "Infinity" || value.String() == "infinity")
}

// reachInfiniteFloats keeps a float key from meeting an infinite offset of the opposite sign.
func (b *binder) reachInfiniteFloats(frame *tree.Frame, sides [2]frameSide) {
	key, float8 := frame.Order[0].Expr, pgtypes.Of(pgtypes.Float8)
	float := func(value float64) tree.Expr { return &tree.Const{Value: pgvalue.Fixed(pgtypes.Float8, value)} }
	for i, side := range sides {
		if !b.isInfinite(frame.Offsets[i]) {
			continue
		}
		const replace = "CASE WHEN $1 = $2 THEN $3 ELSE $4 END"
		opposite := float(math.Inf(-side.sign))
		if side.outward {
			largest := float(math.MaxFloat64 * float64(-side.sign))
			frame.Order[0].Expr = tree.Raw(replace, float8, key, opposite, largest, frame.Order[0].Expr)
		} else {
			// From the far end, the row's own peers are the bound that takes in every row.
			frame.Offsets[i] = tree.Raw(replace, float8, key, opposite, float(0), frame.Offsets[i])
		}
	}
}

// mayMeetInfiniteInterval reports whether a frame's key or one of its offsets can be an infinite interval.
func (b *binder) mayMeetInfiniteInterval(frame *tree.Frame) bool {
	key := frame.Order[0].Expr.Type().OID
	return key == pgtypes.Interval || offsetTypes[key] == pgtypes.Interval && slices.ContainsFunc(frame.Offsets, b.isInfinite)
}

// rangeByLength turns a frame over times or intervals into one over their lengths as integers, in
// which an infinity is just far away.
func (b *binder) rangeByLength(frame *tree.Frame, sides [2]frameSide, block *block) (err error) {
	key := &frame.Order[0].Expr
	if (*key).Type().OID == pgtypes.Date {
		if *key, err = b.coerce(*key, pgtypes.Timestamp); err != nil {
			return err
		}
	}
	if err := b.followCalendar(frame, sides, block); err != nil {
		return err
	}
	span := *key
	if oid := span.Type().OID; oid != pgtypes.Interval {
		if span, err = b.Operator("-", span, &tree.Const{Value: pgvalue.Fixed(oid, int64(0))}); err != nil {
			return err
		}
	}
	length := func(span tree.Expr) tree.Expr { return tree.Raw(dialect.IntervalLength, pgtypes.Type{}, span) }
	// The windows of followCalendar keep the old key.
	frame.Order = slices.Clone(frame.Order)
	frame.Order[0].Expr = length(span)
	for i, side := range sides {
		switch offset := frame.Offsets[i]; {
		case !side.hasOffset:
		case !b.isInfinite(offset):
			frame.Offsets[i] = length(offset)
		case side.outward:
			frame.Offsets[i] = tree.Raw("2 * $1", pgtypes.Type{}, length(offset))
		default:
			// The distance to the infinity ahead, unless the row is the opposite one.
			const distance = "CASE WHEN $3 * $2 > -$1 THEN $1 - $3 * $2 ELSE 0 END"
			frame.Offsets[i] = tree.Raw(distance, pgtypes.Type{}, length(offset), length(span), tree.Int(int64(side.sign)))
		}
	}
	return nil
}
