package footer

import "splitql-proxy/catalog"

// sizeOf adds up the bytes of a column's chunks, and estimates its different values.
func sizeOf(f *field, groups []rowGroup) (size catalog.Size) {
	for _, child := range f.children {
		size.Bytes += sizeOf(child, groups).Bytes
	}
	var rows int64
	for _, group := range groups {
		rows += group.Rows
	}
	if len(f.children) > 0 {
		size.Distinct = max(1, rows)
		return size
	}
	distinct := 1.0
	for _, group := range groups {
		chunk := &group.Columns[f.leaf]
		size.Bytes += max(0, chunk.Metadata.Bytes)
		if group.Rows > 0 {
			distinct = max(distinct, catalog.Extrapolate(chunk.distinct(group.Rows), float64(group.Rows), float64(rows)))
		}
	}
	size.Distinct = int64(distinct)
	return size
}

// distinct errs on the high side. Few writers count a chunk's values, but its dictionary takes a byte or more
// for each, and its rows take the bits that tell them apart. Without a dictionary, they may all differ.
func (c *columnChunk) distinct(rows int64) float64 {
	const maxBits = 40
	meta := &c.Metadata
	switch {
	case meta.Statistics.Distinct > 0:
		return float64(meta.Statistics.Distinct)
	case meta.Statistics.Min.Valid && meta.Statistics.Min == meta.Statistics.Max:
		return 1
	case meta.DictionaryPage <= 0 || meta.DictionaryPage >= meta.DataPage:
		return float64(rows)
	}
	bits := min(maxBits, max(0, 8*meta.Bytes/rows)+1)
	return float64(min(rows, meta.DataPage-meta.DictionaryPage, 1<<bits))
}
