package lake

import (
	"splitql-proxy/catalog"
	"splitql-proxy/catalog/footer"
)

func appendBounds(bounds *catalog.Bounds, f *file, key string) {
	stats, t := f.columnStats(key)
	hasMin, hasMax := stats.Min.AppendTo(&bounds.Min, t), stats.Max.AppendTo(&bounds.Max, t)
	bounds.Nulls = append(bounds.Nulls, stats.Nulls)
	bounds.Exact = append(bounds.Exact, stats.Exact && hasMin && hasMax)
}

// columnStats describes a column of the table as this file has it: stored, a partition, or absent.
func (f *file) columnStats(key string) (footer.Stats, footer.Type) {
	position, ok := f.layout.positions[key]
	if ok && position < len(f.layout.stored) {
		return f.stats.Column(position), f.layout.stored[position].Type
	}
	position -= len(f.layout.stored)
	if !ok || f.layout.partitions[position].Type.Kind == footer.Null {
		return footer.Stats{Nulls: f.Rows}, footer.Type{}
	}
	return f.partitions[position].stats(), f.layout.partitions[position].Type
}
