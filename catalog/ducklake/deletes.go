package ducklake

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"splitql-proxy/catalog/footer"
	"splitql-proxy/catalog/metadb"
	"splitql-proxy/catalog/store"
	"splitql-proxy/catalog/tableformat"
	"splitql-proxy/internal/vector"
)

// snapshotColumn says when each row was added, in a file that spans several snapshots.
const snapshotColumn = "_ducklake_internal_snapshot_id"

// deleteSource is a file that takes rows out of a data file.
type deleteSource struct {
	store.Object
	of *tableformat.File
	// isData is set for the data file itself, if it has rows of later snapshots.
	isData bool
}

func (g *reading) readDeletes(db *metadb.View) error {
	for _, row := range db.Select(g.liveRows("ducklake_delete_file"), "delete_file_id", "path", "path_is_relative", "file_size_bytes", "format", "encryption_key", "data_file_id") {
		if file := g.byID[row.Int(6)]; file != nil {
			o, err := g.object(row)
			if err != nil {
				return err
			}
			g.deletes = append(g.deletes, deleteSource{Object: o, of: file})
		}
	}
	inlined := fmt.Sprint("ducklake_inlined_delete_", g.table.id)
	if !db.Has(inlined) {
		return db.Err
	}
	for _, row := range db.Select(fmt.Sprint(inlined, " WHERE begin_snapshot <= ", g.snapshotID), "file_id", "row_id") {
		file := g.byID[row.Int(0)]
		if file == nil {
			continue
		}
		if file.Deleted == nil {
			file.Deleted = roaring.New()
		}
		if err := tableformat.AddPosition(file.Deleted, row.Int(1)); err != nil {
			return err
		}
	}
	return db.Err
}

// deleted is what a source takes out, at any snapshot from first on and before end.
type deleted struct {
	rows       *roaring.Bitmap
	first, end int64
}

func (g *reading) applyDeletes(ctx context.Context) error {
	key := func(i int) string { return g.deletes[i].Version + g.deletes[i].Path }
	load := func(ctx context.Context, i int) (*deleted, error) { return g.readSource(ctx, g.deletes[i]) }
	all, err := g.positions.All(ctx, len(g.deletes), key, load)
	if err != nil {
		return err
	}
	for i, d := range all {
		if g.snapshotID < d.first || g.snapshotID >= d.end {
			again, err := load(ctx, i)
			if err != nil {
				return err
			}
			*d = *again
		}
		if file := g.deletes[i].of; file.Deleted == nil {
			file.Deleted = d.rows
		} else {
			file.Deleted = roaring.Or(file.Deleted, d.rows)
		}
	}
	return nil
}

// readSource takes the deletes up to the snapshot, or of a data file the rows that came after it.
func (g *reading) readSource(ctx context.Context, source deleteSource) (*deleted, error) {
	layout, err := g.store.Layout(ctx, source.Object)
	if err != nil {
		return nil, err
	}
	position, added := "pos", "0"
	if source.isData {
		position = "file_row_number"
	}
	if source.isData || slices.ContainsFunc(layout.Fields, func(f footer.Field) bool { return f.Key == snapshotColumn }) {
		added = snapshotColumn
	}
	d := &deleted{rows: roaring.New(), end: math.MaxInt64}
	return d, tableformat.QueryFile(ctx, g.store, source.Object, fmt.Sprintf("SELECT %s::BIGINT, %s::BIGINT FROM file", position, added), func(rows *vector.Batch) error {
		positions := vector.Values[int64](&rows.Columns[0])
		for row, snapshot := range vector.Values[int64](&rows.Columns[1]) {
			if rows.Columns[0].IsNull(row) || rows.Columns[1].IsNull(row) {
				return errors.New("a position or its snapshot is NULL")
			}
			isLater := snapshot > g.snapshotID
			if isLater {
				d.end = min(d.end, snapshot)
			} else {
				d.first = max(d.first, snapshot)
			}
			if isLater != source.isData {
				continue
			}
			if err := tableformat.AddPosition(d.rows, positions[row]); err != nil {
				return err
			}
		}
		return nil
	})
}
