package bind

import (
	"slices"

	pg "github.com/pganalyze/pg_query_go/v6"

	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/pgtime"
	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/internal/pgvalue"
	"splitql-proxy/internal/vector"
	"splitql-proxy/planner/dialect"
	"splitql-proxy/planner/signature"
	"splitql-proxy/planner/tree"
)

const windowClause = "window definitions"

// The bits of WindowDef.FrameOptions.
const (
	frameWritten = 1 << iota
	frameRange
	frameRows
	frameGroups
	_
	startUnbounded
	_
	_
	endUnbounded
	startCurrent
	endCurrent
	startPreceding
	endPreceding
	startFollowing
	endFollowing
	excludeCurrent
	excludeGroup
	excludeTies
)

func (b *binder) over(def *pg.WindowDef, s *scope) (*tree.Frame, error) {
	var err error
	if def.Name != "" {
		if def, err = namedWindow(def.Name, s.block.windowDefs); err != nil {
			return nil, err
		}
	} else if def, err = inherit(def, s.block.windowDefs); err != nil {
		return nil, err
	}
	return in(s, windowClause, func() (*tree.Frame, error) {
		frame := &tree.Frame{}
		frame.Partition, err = each(def.PartitionClause, func(n *pg.Node) (tree.Expr, error) {
			e, err := b.typedExpr(n, s)
			if err != nil {
				return nil, err
			}
			return groupKey(e)
		})
		if err != nil {
			return nil, err
		}
		if frame.Order, err = b.sortKeys(def.OrderClause, s); err != nil {
			return nil, err
		}
		return frame, b.frame(def, frame, s)
	})
}

// checkWindows finds the faults of the WINDOW clause, even in windows that no call uses.
func (b *binder) checkWindows(s *scope) error {
	block := *s.block
	defer func() { *s.block = block }()
	_, err := each(block.windowDefs, func(def *pg.WindowDef) (*tree.Frame, error) { return b.over(def, s) })
	return err
}

func namedWindow(name string, defs []*pg.WindowDef) (*pg.WindowDef, error) {
	i := slices.IndexFunc(defs, func(d *pg.WindowDef) bool { return d.Name == name })
	if i < 0 {
		return nil, pgerr.New(pgerr.UndefinedObject, "window %q does not exist", name)
	}
	if slices.ContainsFunc(defs[i+1:], func(d *pg.WindowDef) bool { return d.Name == name }) {
		return nil, pgerr.New(pgerr.WindowingError, "window %q is already defined", name)
	}
	return inherit(defs[i], defs[:i])
}

// inherit fills in what def takes from the window that it names.
func inherit(def *pg.WindowDef, defs []*pg.WindowDef) (*pg.WindowDef, error) {
	if def.Refname == "" {
		return def, nil
	}
	base, err := namedWindow(def.Refname, defs)
	switch {
	case err != nil:
		return nil, err
	case len(def.PartitionClause) > 0:
		return nil, pgerr.New(pgerr.WindowingError, "cannot override PARTITION BY clause of window %q", def.Refname)
	case len(def.OrderClause) > 0 && len(base.OrderClause) > 0:
		return nil, pgerr.New(pgerr.WindowingError, "cannot override ORDER BY clause of window %q", def.Refname)
	case base.FrameOptions&frameWritten != 0:
		return nil, pgerr.New(pgerr.WindowingError, "cannot copy window %q because it has a frame clause", def.Refname)
	}
	return &pg.WindowDef{
		PartitionClause: base.PartitionClause, OrderClause: slices.Concat(base.OrderClause, def.OrderClause),
		FrameOptions: def.FrameOptions, StartOffset: def.StartOffset, EndOffset: def.EndOffset,
	}, nil
}

var frameWords = []struct {
	bit  int32
	text string
}{
	{frameRange, "RANGE BETWEEN "}, {frameRows, "ROWS BETWEEN "}, {frameGroups, "GROUPS BETWEEN "},
	{startUnbounded, "UNBOUNDED PRECEDING"}, {startCurrent, "CURRENT ROW"}, {startPreceding, "$1 PRECEDING"}, {startFollowing, "$1 FOLLOWING"},
	{frameWritten, " AND "},
	{endUnbounded, "UNBOUNDED FOLLOWING"}, {endCurrent, "CURRENT ROW"}, {endPreceding, "$2 PRECEDING"}, {endFollowing, "$2 FOLLOWING"},
	{excludeCurrent, " EXCLUDE CURRENT ROW"}, {excludeGroup, " EXCLUDE GROUP"}, {excludeTies, " EXCLUDE TIES"},
}

func (b *binder) frame(def *pg.WindowDef, frame *tree.Frame, s *scope) (err error) {
	options := def.FrameOptions
	if options&frameWritten == 0 {
		return nil
	}
	if options&frameGroups != 0 && len(frame.Order) == 0 {
		return pgerr.New(pgerr.WindowingError, "GROUPS mode requires an ORDER BY clause")
	}
	frame.ByRows = options&frameRows != 0 && options&(excludeCurrent|excludeGroup|excludeTies) == 0
	for _, word := range frameWords {
		if options&word.bit != 0 {
			frame.SQL += word.text
		}
	}
	frame.Offsets, err = each([]*pg.Node{def.StartOffset, def.EndOffset}, func(n *pg.Node) (offset tree.Expr, err error) {
		switch {
		case n == nil:
			return tree.Int(0), nil
		case options&frameRange != 0:
			offset, err = b.rangeOffset(n, def, s)
		default:
			offset, err = b.argumentOf(n, "ROWS", pgtypes.Int8, s)
		}
		if err != nil {
			return nil, err
		}
		return offset, pgerr.At(b.checkOffset(offset), locationOf(n))
	})
	if err != nil || options&frameRange == 0 || def.StartOffset == nil && def.EndOffset == nil {
		return err
	}
	sides := frameSides(options, frame.Order[0].Descending)
	if b.mayMeetInfiniteInterval(frame) {
		return b.rangeByLength(frame, sides, s.block)
	}
	if err := b.followCalendar(frame, sides, s.block); err != nil {
		return err
	}
	if err := b.widenRange(frame, def, s); err != nil {
		return err
	}
	b.reachInfiniteFloats(frame, sides)
	return nil
}

// rangeOffset binds the distance of a RANGE frame, whose type follows from that of the sort key.
func (b *binder) rangeOffset(n *pg.Node, def *pg.WindowDef, s *scope) (tree.Expr, error) {
	if len(def.OrderClause) != 1 {
		return nil, pgerr.New(pgerr.WindowingError, "RANGE with offset PRECEDING/FOLLOWING requires exactly one ORDER BY column")
	}
	pair, err := b.exprs([]*pg.Node{def.OrderClause[0].GetSortBy().Node, n}, s)
	if err != nil {
		return nil, err
	}
	key, offset := pair[0].Type(), pair[1]
	wanted, ok := offsetTypes[key.OID]
	if !ok || !signature.CanCast(offset.Type().OID, wanted, signature.Implicit) {
		return nil, pgerr.Unsupported("RANGE with offset PRECEDING/FOLLOWING for column type %s and offset type %s", key, offset.Type())
	}
	return b.coerce(offset, wanted)
}

var offsetTypes = map[pgtypes.OID]pgtypes.OID{
	pgtypes.Int2: pgtypes.Int8, pgtypes.Int4: pgtypes.Int8, pgtypes.Int8: pgtypes.Int8,
	pgtypes.Numeric: pgtypes.Numeric, pgtypes.Float4: pgtypes.Float8, pgtypes.Float8: pgtypes.Float8,
	pgtypes.Date: pgtypes.Interval, pgtypes.Timestamp: pgtypes.Interval, pgtypes.TimestampTZ: pgtypes.Interval, pgtypes.Interval: pgtypes.Interval,
}

// widenRange gives a RANGE frame's key a type in which adding the offsets is exact and cannot overflow.
func (b *binder) widenRange(frame *tree.Frame, def *pg.WindowDef, s *scope) error {
	key, err := b.expr(def.OrderClause[0].GetSortBy().Node, s)
	if err != nil {
		return err
	}
	wide := map[pgtypes.OID]string{pgtypes.Int2: "HUGEINT", pgtypes.Int4: "HUGEINT", pgtypes.Int8: "HUGEINT", pgtypes.Float4: "DOUBLE", pgtypes.Date: "TIMESTAMP"}[key.Type().OID]
	if key.Type().OID == pgtypes.Numeric {
		var scale uint8
		if key, err = b.boundedDecimal(key); err != nil {
			return err
		}
		if frame.Offsets, err = each(frame.Offsets, b.boundedDecimal); err != nil {
			return err
		}
		for _, e := range append([]tree.Expr{key}, frame.Offsets...) {
			scale = max(scale, e.Type().Scale)
		}
		wide = vector.DecimalOf(38, scale).String()
	}
	if wide != "" {
		frame.Order[0].Expr = tree.Raw("$1::"+wide, pgtypes.Type{}, key)
	}
	return nil
}

// boundedDecimal moves an unbounded numeric, such as a quotient, into a DECIMAL that leaves room for adding an offset.
// A value that it cannot hold exactly is refused. Any other type stays as it is.
func (b *binder) boundedDecimal(e tree.Expr) (tree.Expr, error) {
	const whole, scale = 13, 24
	if t := e.Type(); t.OID != pgtypes.Numeric || t.Precision > 0 {
		return e, nil
	}
	t := pgtypes.Decimal(whole+scale, scale)
	return tree.Raw(dialect.ExactDecimal(t, "a RANGE offset over a numeric"), t, e), nil
}

func (b *binder) checkOffset(offset tree.Expr) error {
	if len(tree.Uses(offset)) > 0 {
		return pgerr.New(pgerr.InvalidColumnReference, "a frame offset must not contain variables")
	}
	switch value, known := b.constant(offset); {
	case !known:
		return nil
	case value.IsNull():
		return pgerr.New(pgerr.NullValueNotAllowed, "frame offset must not be null")
	case !isDistance(value):
		return pgerr.New(pgerr.InvalidPrecedingOrFollowingSize, "frame offset must not be negative or NaN")
	}
	return nil
}

func isDistance(offset pgvalue.Value) bool {
	if offset.Type.OID == pgtypes.Interval {
		return pgtime.Length(vector.Values[pgtime.Interval](&offset.Vector)[0]).Hi >= 0
	}
	text := offset.String()
	return text != "NaN" && (text[0] != '-' || text == "-0")
}
