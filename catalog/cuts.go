package catalog

import (
	"slices"

	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/pgtypes"
)

// Partitioning asks for a table to be cut by ranges of a column's values.
type Partitioning struct {
	// On is "" for no such cut. Count is 0 to leave the number of ranges open.
	On    string
	Count int
}

// Cuts divides n sorted keys into up to count runs of about one length, and returns where each
// but the first starts. same reports whether a key equals the one before it. Equal keys stay
// together, and what a frequent one leaves is divided anew.
func Cuts(n, count int, same func(i int) bool) (starts []int) {
	for start := 0; count > 1; count-- {
		target := start + max(1, (n-start)/count)
		if target >= n {
			break
		}
		before, after := target, target
		for before > start && same(before) {
			before--
		}
		for after < n && same(after) {
			after++
		}
		switch {
		case before > start && (after == n || target-before <= after-target):
			start = before
		case after < n:
			start = after
		default:
			return starts
		}
		starts = append(starts, start)
	}
	return starts
}

// Key returns the place of the column to cut by, or -1 if none is asked for.
func (p Partitioning) Key(table *Table) (int, error) {
	if p.On == "" {
		return -1, nil
	}
	fit := []pgtypes.OID{pgtypes.Int2, pgtypes.Int4, pgtypes.Int8, pgtypes.Date, pgtypes.Timestamp, pgtypes.TimestampTZ}
	for i, column := range table.Columns {
		t := column.Type
		if column.Name == p.On && (slices.Contains(fit, t.OID) || t.OID == pgtypes.Numeric && t.Precision > 0 && t.Scale == 0) {
			return i, nil
		}
	}
	return 0, pgerr.New(pgerr.UndefinedColumn, `partition_on of table "%s": it has no integer, date or timestamp column "%s"`, table.Name, p.On)
}
