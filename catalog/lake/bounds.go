package lake

import (
	"splitql-proxy/catalog"
	"splitql-proxy/catalog/footer"
	"splitql-proxy/internal/pgtypes"
)

// appendBounds describes a column of the table as a file has it: stored, a partition, or absent.
func appendBounds(bounds *catalog.Bounds, f *file, key string, column catalog.Column) {
	oneValue := catalog.Size{Distinct: 1}
	stats, t := footer.Stats{Nulls: f.Rows, Size: oneValue}, footer.Type{}
	switch position, found := f.layout.positions[key]; {
	case column.IsSubcolumn():
		stats, t = subcolumnStats(f, key, column)
	case !found:
	case position < len(f.layout.stored) && f.text != nil:
		stats = footer.Stats{Nulls: -1}
	case position < len(f.layout.stored):
		stats, t = f.stats.Column(position), f.layout.stored[position].Type
	case appendPartition(bounds, f, position-len(f.layout.stored), column.Type):
		bounds.Sizes = append(bounds.Sizes, oneValue)
		return
	}
	bounds.Sizes = append(bounds.Sizes, stats.Size)
	hasMin, hasMax := stats.Min.AppendTo(&bounds.Min, t), stats.Max.AppendTo(&bounds.Max, t)
	bounds.Nulls = append(bounds.Nulls, stats.Nulls)
	bounds.Exact = append(bounds.Exact, stats.Exact && hasMin && hasMax)
}

// appendPartition reports whether the value is other than NULL, and appends nothing if not.
func appendPartition(bounds *catalog.Bounds, f *file, position int, column pgtypes.Type) bool {
	key := f.layout.partitions[position]
	if key.t.Kind == footer.Null && (!key.nullWord || column.OID != pgtypes.Text) {
		return false
	}
	// The column's type was chosen to hold the value.
	if catalog.AppendParsed(&bounds.Min, column, f.partitions[position]) != nil {
		return false
	}
	bounds.Max.AppendRows(&bounds.Min, bounds.Min.Len-1, bounds.Min.Len)
	bounds.Nulls, bounds.Exact = append(bounds.Nulls, 0), append(bounds.Exact, true)
	return true
}
