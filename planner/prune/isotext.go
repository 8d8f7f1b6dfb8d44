package prune

import (
	"slices"

	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/planner/tree"
)

// Texts do not sort as the dates that they spell: '2026-01-2' lies between '2026-01-15' and '2026-01-25'.
// But all texts of a piece start with what its two bounds share, which may be a day, a month or a year.
// Any of them may still end in BC, so a lower bound holds only for the rows that are known not to.

const (
	sharesDay   = `left($1, 11) = left($2, 11) AND regexp_matches($1, '^\d{4}-\d\d-\d\d[ T]')`
	sharesMonth = `left($1, 8) = left($2, 8) AND regexp_matches($1, '^\d{4}-\d\d-\d') AND regexp_matches($2, '^\d{4}-\d\d-\d')`
	sharesYear  = `left($1, 5) = left($2, 5) AND regexp_matches($1, '^\d{4}-\d') AND regexp_matches($2, '^\d{4}-\d')`

	periodStart = "TRY_CAST(CASE WHEN " + sharesDay + " THEN left($1, 10) WHEN " + sharesMonth + " THEN left($1, 8) || '01' WHEN " + sharesYear +
		" THEN left($1, 5) || '01-01' END AS TIMESTAMP)"
	// A day can be given by its number, and the 366th of a common year is the first of the next.
	periodLength = "CASE WHEN " + sharesDay + " THEN to_days(1) WHEN " + sharesMonth + " THEN to_months(1) ELSE to_months(12) + to_days(1) END"
)

var isoFormat = formatPattern(`^YYYY-MM-DD(?:(?: |"T")HH24:MI(?::SS(?:\.(?:MS|US))?)?(?:"Z")?)?$`)

// parsedText returns the text that a call reads a date or a timestamp from, or nil.
func parsedText(call *tree.Call) tree.Expr {
	if !isInstant(call.Of) || len(call.Args) == 0 || !isText(call.Args[0].Type()) || integerUnder(call.Args[0]) != nil {
		return nil
	}
	if call.Name == tree.OpCast || (call.Name == "to_date" || call.Name == "to_timestamp") && isoFormat.MatchString(textOf(call.Args[1])) {
		return call.Args[0]
	}
	return nil
}

// era is what is assumed of the rows that a question is about.
type era struct {
	// isCommon is set if no text is BC, and bc is a text that is.
	isCommon bool
	bc       tree.Expr
}

// parsedRange encloses the values of a call that has a parsedText.
func (f *Facts) parsedRange(call *tree.Call) *valueRange {
	text := parsedText(call)
	r := f.rangeOf(text)
	if r == nil || r.someValue == nil {
		return nil
	}
	timestamp := pgtypes.Of(pgtypes.Timestamp)
	start := tree.Raw(periodStart, timestamp, r.low, r.high)
	end := tree.Raw("$1 + $2", timestamp, start, tree.Raw(periodLength, pgtypes.Of(pgtypes.Interval), r.low, r.high))
	// A clock can say 24:00, and a text can name any zone.
	earlier, later := "$1", "$1 + to_seconds(1)"
	switch call.Of.OID {
	case pgtypes.Date:
		later = "$1 - to_days(1)"
	case pgtypes.TimestampTZ:
		earlier, later = "$1 - to_hours(26)", "$1 + to_hours(26)"
	}
	storage := ")::" + call.Of.Storage().String()
	low, high := tree.Raw("("+earlier+storage, call.Of, start), tree.Raw("("+later+storage, call.Of, end)
	switch f.transformed = true; {
	case call.Name != tree.OpCast || f.era.isCommon:
	case tree.Equal(f.era.bc, text):
		low, high = tree.Null(call.Of), tree.Raw("('0001-01-03'::TIMESTAMP"+storage, call.Of)
	default:
		low = tree.Null(call.Of)
		if !slices.ContainsFunc(f.parsed, func(e tree.Expr) bool { return tree.Equal(e, text) }) {
			f.parsed = append(f.parsed, text)
		}
	}
	return &valueRange{low, high, r.someValue, r.someNull}
}

// inEitherEra returns a test for "some row may match" that uses the lower bounds of the texts that a conjunct
// parses. They prune if any of the scan's conjuncts rules out BC, as the start of a window does.
func (f *Facts) inEitherEra(conjunct tree.Expr, texts []tree.Expr) tree.Expr {
	defer func() { f.era = era{} }()
	f.era = era{isCommon: true}
	ways := []tree.Expr{f.conjunctOutcomes(conjunct).isTrue}
	for _, text := range texts {
		f.era = era{bc: text}
		var all []tree.Expr
		for _, other := range f.scan.Where {
			if !tree.HasSubquery(other) && tree.SetOf(tree.Uses(other)).HasAny(tree.Uses(text)) {
				all = append(all, f.conjunctOutcomes(other).isTrue)
			}
		}
		ways = append(ways, allOf(all...))
	}
	return anyOf(ways...)
}
