package functions

import (
	"strings"

	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/internal/ranges"
	"splitql-proxy/internal/vector"
)

// The same functions serve ranges and multiranges, which are stored alike.

func init() {
	anything := vector.Of(vector.Any)
	provide(
		vector.Function{Name: "pg_range", Args: sqlTypes(anything, anything, sqlText, sqlInteger), Result: sqlBlob, SeesNulls: true, Run: buildRanges},
		rowFunction("pg_range_holds", sqlTypes(sqlBlob, anything), holdsElement),
		rangeTest("pg_range_contains", ranges.Contains),
		rangeTest("pg_range_overlaps", ranges.Overlap),
		hullTest("pg_range_before", func(a, b ranges.Span) bool { return ranges.Compare(a.High, b.Low) <= 0 }),
		hullTest("pg_range_ends_by", func(a, b ranges.Span) bool { return ranges.Compare(a.High, b.High) <= 0 }),
		hullTest("pg_range_starts_from", func(a, b ranges.Span) bool { return ranges.Compare(a.Low, b.Low) >= 0 }),
		hullTest("pg_range_adjacent", func(a, b ranges.Span) bool {
			return ranges.Compare(a.High, b.Low) == 0 || ranges.Compare(b.High, a.Low) == 0
		}),
		endTest("pg_range_lower_inc", ranges.Span.IncludesLow),
		endTest("pg_range_upper_inc", ranges.Span.IncludesHigh),
		endTest("pg_range_lower_inf", func(s ranges.Span) bool { return !s.Low.Bounded() }),
		endTest("pg_range_upper_inf", func(s ranges.Span) bool { return !s.High.Bounded() }),
		rangeOperation("pg_range_union", ranges.Union),
		rangeOperation("pg_range_merge", mergeRanges),
		rangeOperation("pg_range_intersection", ranges.Intersection),
		rangeOperation("pg_range_difference", ranges.Difference),
		go1("pg_range_hull", total1(func(s []byte) []byte { return ranges.Stored(s).Hull().AppendStored(nil) })),
		go1("pg_range_sort_key", total1(func(s []byte) []byte { return ranges.Stored(s).AppendSortKey(nil) })),
		go1("pg_range_group_key", total1(func(s []byte) []byte { return ranges.Stored(s).AppendGroupKey(nil) })),
		go2("pg_range_contiguous", checkContiguous),
		goList("pg_range_spans", sqlTypes(sqlBlob), sqlBlob, listSpans),
		goRow("pg_range_union_of", sqlTypes(vector.ListOf(sqlBlob)), unionOfRanges),
		goRow("pg_range_intersection_of", sqlTypes(vector.ListOf(sqlBlob)), intersectionOfRanges),
	)
	for _, family := range pgtypes.RangeFamilies {
		element := pgtypes.Of(family.Element)
		provide(goWrite(RangeBoundName(element), sqlTypes(sqlBlob, sqlBoolean), element.Storage(), func() (rowWriter, func()) {
			return appendRangeBound, func() {}
		}))
	}
}

// RangeBoundName names the function that gives the lower bound of a range of some type or, if its flag is set, the upper.
func RangeBoundName(element pgtypes.Type) string { return "pg_range_bound_" + element.Info().Name }

func appendRangeBound(r argRow, out *vector.Vector) error {
	switch hull := ranges.Stored(r.args[0].Bytes(r.row)).Hull(); {
	case hull == nil:
		return errNull
	case r.flag(1):
		hull[0].High.AppendValue(out)
	default:
		hull[0].Low.AppendValue(out)
	}
	return nil
}

// buildRanges takes two bounds, their brackets, and the OID of their type.
func buildRanges(args *vector.Batch, out *vector.Vector) error {
	var stored []byte
	for row := range args.Len {
		r := argRow{args.Columns, row, args.Stop}
		if r.args[2].IsNull(row) {
			return pgerr.New(pgerr.DataException, "range constructor flags argument must not be null")
		}
		brackets := r.text(2)
		if len(brackets) != 2 || !strings.Contains("[(", brackets[:1]) || !strings.Contains("])", brackets[1:]) {
			return pgerr.New(pgerr.SyntaxError, "invalid range bound flags")
		}
		low, high := ranges.Lowest, ranges.Highest
		if !r.args[0].IsNull(row) {
			low = ranges.CutAt(&r.args[0], row, brackets[0] == '(')
		}
		if !r.args[1].IsNull(row) {
			high = ranges.CutAt(&r.args[1], row, brackets[1] == ']')
		}
		set, err := ranges.New(pgtypes.OID(r.integer(3)), low, high)
		if err != nil {
			return err
		}
		stored = set.AppendStored(stored[:0])
		out.AppendBytes(stored)
	}
	return nil
}

func holdsElement(args []vector.Vector) func(int) (bool, error) {
	var set ranges.Set
	return func(row int) (bool, error) {
		set = set[:0].AppendSpans(args[0].Bytes(row))
		before := ranges.CutAt(&args[1], row, false)
		after := before
		after.After = true
		return ranges.Contains(set, ranges.Set{{Low: before, High: after}}), nil
	}
}

func rangeTest(name string, test func(a, b ranges.Set) bool) vector.Function {
	return rowFunction(name, sqlTypes(sqlBlob, sqlBlob), func(args []vector.Vector) func(int) (bool, error) {
		var a, b ranges.Set
		return func(row int) (bool, error) {
			a, b = a[:0].AppendSpans(args[0].Bytes(row)), b[:0].AppendSpans(args[1].Bytes(row))
			return test(a, b), nil
		}
	})
}

// hullTest compares the ends of two sets. It is false if either is empty.
func hullTest(name string, test func(a, b ranges.Span) bool) vector.Function {
	return rangeTest(name, func(a, b ranges.Set) bool { return len(a) > 0 && len(b) > 0 && test(a.Hull()[0], b.Hull()[0]) })
}

func endTest(name string, test func(ranges.Span) bool) vector.Function {
	return go1(name, total1(func(s []byte) bool { return len(s) > 0 && test(ranges.Stored(s).Hull()[0]) }))
}

func rangeOperation(name string, f func(a, b ranges.Set) ranges.Set) vector.Function {
	return go2(name, total2(func(a, b []byte) []byte { return f(ranges.Stored(a), ranges.Stored(b)).AppendStored(nil) }))
}

func mergeRanges(a, b ranges.Set) ranges.Set {
	if len(a) == 0 || len(b) == 0 {
		return append(a, b...)
	}
	return ranges.Set{a[0].Joined(b[0])}
}

func checkContiguous(set []byte, operation string) ([]byte, error) {
	if len(ranges.Stored(set)) > 1 {
		return nil, pgerr.New(pgerr.DataException, "result of range %s would not be contiguous", operation)
	}
	return set, nil
}

func listSpans(r argRow, out *vector.Vector) error {
	for _, span := range ranges.Stored(r.args[0].Bytes(r.row)) {
		out.AppendBytes(ranges.Set{span}.AppendStored(nil))
	}
	return nil
}

// unionOfRanges leaves out NULLs.
func unionOfRanges(r argRow) ([]byte, error) {
	var all ranges.Set
	for stored := range r.texts(0) {
		all = all.AppendSpans([]byte(stored))
	}
	return all.Merged().AppendStored(nil), nil
}

// intersectionOfRanges leaves out NULLs.
func intersectionOfRanges(r argRow) ([]byte, error) {
	shared := ranges.Set{{Low: ranges.Lowest, High: ranges.Highest}}
	for stored, valid := range r.texts(0) {
		if valid {
			shared = ranges.Intersection(shared, ranges.Stored([]byte(stored)))
		}
	}
	return shared.AppendStored(nil), nil
}
