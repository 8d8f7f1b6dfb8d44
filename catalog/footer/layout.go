package footer

import (
	"fmt"
	"io"
	"slices"
)

// Layout says which bytes of a file a reader of each column may touch.
type Layout struct {
	Fields []Field
	// RowGroups holds the number of rows in each row group.
	RowGroups []int64
	// Start is the offset of the footer.
	Start int64
}

// Rows counts the file's rows.
func (l *Layout) Rows() (rows int64) {
	for _, n := range l.RowGroups {
		rows += n
	}
	return rows
}

// HasIDs reports whether the file's columns have field ids.
func (l *Layout) HasIDs() bool {
	return slices.ContainsFunc(l.Fields, func(f Field) bool { return f.ID != 0 })
}

// Field is a top-level column and its bytes.
type Field struct {
	// Key is its folded name, and ID its field id, or 0 if it has none.
	Key   string
	ID    int
	Spans []Span
	Type  Type
	// Stats has this column alone for each row group, if there are several.
	Stats []PackedStats
}

// Span is a column chunk, or a Bloom filter or page index, which belongs to EveryGroup: a reader
// may consult those of a row group that it then skips.
type Span struct {
	Offset, End int64
	Group       int
}

// EveryGroup is a Span's Group if any read may need it.
const EveryGroup = -1

// ReadLayout reads the layout of a file of the given size.
func ReadLayout(file io.ReaderAt, size int64) (*Layout, error) {
	meta, length, err := readMetadata(file, size)
	if err != nil {
		return nil, err
	}
	root, leaves, err := schemaTree(meta.Schema)
	if err != nil {
		return nil, fmt.Errorf("its footer is damaged: %w", err)
	}
	layout := &Layout{Start: size - length}
	byLeaf := make([][]Span, leaves)
	for i, group := range meta.RowGroups {
		if len(group.Columns) != leaves {
			return nil, fmt.Errorf("its footer is damaged: row group %d does not fit the schema", i)
		}
		layout.RowGroups = append(layout.RowGroups, group.Rows)
		for leaf := range group.Columns {
			byLeaf[leaf] = append(byLeaf[leaf], group.Columns[leaf].spans(i, layout.Start)...)
		}
	}
	extend(byLeaf, layout.Start)
	for i, name := range uniqueNames(root.children) {
		f, end := root.children[i], leaves
		if i+1 < len(root.children) {
			end = root.children[i+1].leaf
		}
		t := f.columnType()
		layout.Fields = append(layout.Fields, Field{Key: FoldName(name), ID: int(f.FieldID), Spans: slices.Concat(byLeaf[f.leaf:end]...), Type: t, Stats: groupStats(meta, f, t)})
	}
	return layout, nil
}

func groupStats(meta *fileMetadata, f *field, t Type) (stats []PackedStats) {
	one := *meta
	for i := 0; i < len(meta.RowGroups) && len(meta.RowGroups) > 1; i++ {
		one.RowGroups = meta.RowGroups[i : i+1]
		stats = append(stats, PackedStats(nil).append(columnStats(&one, f, t)))
	}
	return stats
}

func (c *columnChunk) spans(group int, limit int64) []Span {
	var spans []Span
	add := func(offset, length int64, group int) {
		if offset >= int64(len(magic)) && offset < limit {
			spans = append(spans, Span{offset, offset + min(max(length, 0), limit-offset), group})
		}
	}
	start := c.Metadata.DataPage
	if dictionary := c.Metadata.DictionaryPage; dictionary >= int64(len(magic)) && (dictionary < start || start <= 0) {
		start = dictionary
	}
	add(start, c.Metadata.Bytes, group)
	for _, offset := range []int64{c.Metadata.BloomFilter, c.OffsetIndex, c.ColumnIndex} {
		add(offset, 0, EveryGroup)
	}
	return spans
}

// extend has each span reach to the next, since some writers state lengths too short, or not at all.
func extend(byLeaf [][]Span, limit int64) {
	starts := []int64{limit}
	for _, spans := range byLeaf {
		for _, span := range spans {
			starts = append(starts, span.Offset)
		}
	}
	slices.Sort(starts)
	for _, spans := range byLeaf {
		for i, span := range spans {
			next, _ := slices.BinarySearch(starts, span.Offset+1)
			spans[i].End = max(span.End, starts[next])
		}
	}
}
