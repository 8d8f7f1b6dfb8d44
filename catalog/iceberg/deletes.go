package iceberg

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/RoaringBitmap/roaring/v2"
	ice "github.com/apache/iceberg-go"

	"splitql-proxy/catalog/store"
	"splitql-proxy/catalog/tableformat"
	"splitql-proxy/internal/vector"
)

// positions holds deleted rows by the data file's path, as its manifest spells it.
type positions map[string]*roaring.Bitmap

// attachPositions applies position deletes to data that is no newer than they are. A deletion
// vector includes all the position deletes before it.
func (v *version) attachPositions(ctx context.Context, data, deletes []ice.ManifestEntry) error {
	key := func(i int) string {
		file, offset := deletes[i].DataFile(), int64(0)
		if file.ContentOffset() != nil {
			offset = *file.ContentOffset()
		}
		return fmt.Sprint(v.UUID, file.FilePath(), "@", offset)
	}
	read, err := v.positions.All(ctx, len(deletes), key, func(ctx context.Context, i int) (positions, error) {
		return v.readPositions(ctx, deletes[i].DataFile())
	})
	if err != nil {
		return err
	}
	byPath := map[string][]int{}
	for i, deleted := range read {
		for path := range deleted {
			byPath[path] = append(byPath[path], i)
		}
	}
	for i, entry := range data {
		path := entry.DataFile().FilePath()
		var bitmaps []*roaring.Bitmap
		for _, d := range byPath[path] {
			if deletes[d].SequenceNum() < entry.SequenceNum() {
				continue
			}
			if bitmaps = append(bitmaps, read[d][path]); deletes[d].DataFile().FileFormat() == ice.PuffinFile {
				bitmaps = bitmaps[len(bitmaps)-1:]
				break
			}
		}
		if bitmaps != nil {
			v.table.Files[i].Deleted = roaring.FastOr(bitmaps...)
		}
	}
	return nil
}

func (v *version) readPositions(ctx context.Context, file ice.DataFile) (positions, error) {
	o, err := v.object(file)
	if err != nil {
		return nil, err
	}
	if file.FileFormat() == ice.PuffinFile {
		return v.readVector(ctx, o.Path, file)
	}
	deleted := positions{}
	return deleted, tableformat.QueryFile(ctx, v.store, o, "SELECT file_path::VARCHAR, pos::BIGINT FROM file", func(rows *vector.Batch) error {
		for row, position := range vector.Values[int64](&rows.Columns[1]) {
			if rows.Columns[0].IsNull(row) || rows.Columns[1].IsNull(row) {
				return errors.New("a position is NULL")
			}
			path := rows.Columns[0].Text(row)
			if deleted[path] == nil {
				deleted[strings.Clone(path)] = roaring.New()
			}
			if err := tableformat.AddPosition(deleted[path], position); err != nil {
				return err
			}
		}
		return nil
	})
}

func (v *version) readVector(ctx context.Context, path string, file ice.DataFile) (positions, error) {
	if file.ReferencedDataFile() == nil || file.ContentOffset() == nil || file.ContentSizeInBytes() == nil {
		return nil, store.Damaged(path, errors.New("its manifest does not say where a deletion vector is, or whose"))
	}
	stored, err := v.store.Get(ctx, path, *file.ContentOffset(), *file.ContentSizeInBytes())
	if err != nil {
		return nil, err
	}
	deleted, err := tableformat.DecodeStoredVector(stored)
	return positions{*file.ReferencedDataFile(): deleted}, store.Damaged(path, err)
}

// attachKeys applies equality deletes to older data: in their partition, or everywhere if they have none.
func (v *version) attachKeys(data, deletes []ice.ManifestEntry) error {
	if len(deletes) == 0 {
		return nil
	}
	for _, entry := range deletes {
		file := entry.DataFile()
		o, err := v.object(file)
		if err != nil {
			return err
		}
		keys := &tableformat.KeyFile{File: tableformat.File{Object: o, Rows: file.Count(), Sequence: entry.SequenceNum()}, IDs: file.EqualityFieldIDs()}
		keys.Stats = func(f *tableformat.Field) tableformat.Stats { return statsOf(file, nil, f) }
		if slices.ContainsFunc(v.partitionFields(file), func(f partitionField) bool { return f.Transform != "void" }) {
			partition := partitionKey(file)
			if v.scopes[partition] == 0 {
				v.scopes[partition] = int64(len(v.scopes) + 1)
			}
			keys.Scope = v.scopes[partition]
		}
		v.table.KeyFiles = append(v.table.KeyFiles, keys)
		v.reviveColumns(keys.IDs)
	}
	slices.SortFunc(v.table.Dropped, func(a, b tableformat.Field) int { return a.ID - b.ID })
	for i, entry := range data {
		v.table.Files[i].Sequence, v.table.Files[i].Scope = entry.SequenceNum(), v.scopes[partitionKey(entry.DataFile())]
	}
	return nil
}

// partitionKey prints numbers without their types, which may have been widened.
func partitionKey(file ice.DataFile) string {
	values := file.Partition()
	for id, value := range values {
		switch value := value.(type) {
		case string:
			values[id] = fmt.Sprintf("%q", value)
		case float32:
			values[id] = float64(value)
		}
	}
	return fmt.Sprint(file.SpecID(), values)
}

// reviveColumns lets deletes compare columns that have been dropped since.
func (v *version) reviveColumns(ids []int) {
	for _, id := range ids {
		hasID := func(f tableformat.Field) bool { return f.ID == id }
		if slices.ContainsFunc(v.table.Fields, hasID) || slices.ContainsFunc(v.table.Dropped, hasID) {
			continue
		}
		if former, found := v.formerColumn(id); found {
			v.table.Dropped = append(v.table.Dropped, former)
		}
	}
}
