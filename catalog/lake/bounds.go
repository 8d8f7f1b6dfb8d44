package lake

import (
	"sync"

	"splitql-proxy/catalog"
	"splitql-proxy/catalog/footer"
	"splitql-proxy/internal/vector"
)

// boundsBuilder makes one column's Bounds for successive snapshots. It copies the rows of the
// files that the last one had too, so only new files are decoded.
type boundsBuilder struct {
	// key is the column's folded name.
	key     string
	storage vector.Type

	mu    sync.Mutex
	files []*file
	last  *catalog.Bounds
}

func (b *boundsBuilder) build(files []*file) *catalog.Bounds {
	b.mu.Lock()
	defer b.mu.Unlock()
	bounds := &catalog.Bounds{
		Min: vector.New(b.storage), Max: vector.New(b.storage),
		Nulls: make([]int64, 0, len(files)), Exact: make([]bool, 0, len(files)),
	}
	old := 0
	for next := 0; next < len(files); {
		for old < len(b.files) && b.files[old] != files[next] && b.files[old].Path <= files[next].Path {
			old++
		}
		from := old
		for old < len(b.files) && next < len(files) && b.files[old] == files[next] {
			old, next = old+1, next+1
		}
		if from == old {
			appendBounds(bounds, files[next], b.key)
			next++
			continue
		}
		bounds.Min.AppendRows(&b.last.Min, from, old)
		bounds.Max.AppendRows(&b.last.Max, from, old)
		bounds.Nulls = append(bounds.Nulls, b.last.Nulls[from:old]...)
		bounds.Exact = append(bounds.Exact, b.last.Exact[from:old]...)
	}
	b.files, b.last = files, bounds
	return bounds
}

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
