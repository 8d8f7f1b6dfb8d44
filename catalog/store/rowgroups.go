package store

import (
	"context"
	"slices"

	"splitql-proxy/catalog"
	"splitql-proxy/catalog/footer"
	"splitql-proxy/internal/pgtypes"
	"splitql-proxy/internal/vector"
)

// rowGroup is one of a file's.
type rowGroup struct {
	layout *footer.Layout
	number int
}

// RowGroups returns a snapshot's RowGroups, which reads footers.
func (s *Store) RowGroups(snapshot *catalog.Snapshot) func(context.Context, []*catalog.Piece) (*catalog.Snapshot, error) {
	return func(ctx context.Context, pieces []*catalog.Piece) (*catalog.Snapshot, error) {
		pieces = slices.DeleteFunc(slices.Clone(pieces), func(p *catalog.Piece) bool { return p.Content != nil })
		layouts := make([]*footer.Layout, len(pieces))
		err := Each(ctx, len(pieces), func(ctx context.Context, i int) (err error) {
			layouts[i], err = s.Layout(ctx, ObjectOf(snapshot.Pieces[snapshot.Index(pieces[i])]))
			return err
		})
		if err != nil {
			return nil, err
		}
		parts := &catalog.Snapshot{Table: snapshot.Table, Origins: snapshot.Origins}
		var groups []rowGroup
		for i, piece := range pieces {
			first := int64(0)
			for number, rows := range layouts[i].RowGroups {
				if rows > 0 && len(layouts[i].RowGroups) > 1 && piece.Overlaps(first, rows) {
					parts.Pieces, groups = append(parts.Pieces, piece.Part(first, rows)), append(groups, rowGroup{layouts[i], number})
				}
				first += rows
			}
		}
		parts.Bounds = catalog.LazyBounds(parts, make([]catalog.BoundsBuilder, len(snapshot.Origins)), func(b *catalog.Bounds, column, part int) {
			stats, t := groups[part].stats(snapshot, parts.Pieces[part].Mapping, column)
			stats.Min.AppendTo(&b.Min, t)
			stats.Max.AppendTo(&b.Max, t)
			b.Nulls, b.Exact = append(b.Nulls, stats.Nulls), append(b.Exact, false)
		})
		return parts, nil
	}
}

// stats tells nothing unless the column's values are just those that the file stores.
func (g rowGroup) stats(snapshot *catalog.Snapshot, mapping, column int) (footer.Stats, footer.Type) {
	origin := snapshot.Origins[column]
	if c := snapshot.Table.Columns[column]; c.IsSubcolumn() {
		return g.subcolumnStats(snapshot, c)
	}
	if i := findColumn(snapshot, mapping, column, g.layout); i >= 0 && origin.Stored && !origin.Partition {
		if t := g.layout.Columns[i].Type; readsAsIs(t, snapshot.Table.Columns[column].Type) {
			return g.layout.Fields[i].Stats[g.number].Column(0), t
		}
	}
	return footer.Stats{Nulls: -1}, footer.Type{}
}

// subcolumnStats is for loose files. A table format may give a struct's fields other names than its files do.
func (g rowGroup) subcolumnStats(snapshot *catalog.Snapshot, column catalog.Column) (footer.Stats, footer.Type) {
	if snapshot.Mappings == nil && column.Sub.Holds == catalog.Value && !column.Type.IsArray() {
		if i := findColumn(snapshot, 0, column.Sub.Of, g.layout); i >= 0 {
			if root := g.layout.Columns[i].Nodes(); root.Find(column.Sub.Path) != nil {
				leaf := root.Find(column.Sub.Path)
				return g.layout.Fields[i].Stats[g.number].Column(leaf.Stats - root.Stats), leaf.Type
			}
		}
	}
	return footer.Stats{Nulls: -1}, footer.Type{}
}

func readsAsIs(stored footer.Type, column pgtypes.Type) bool {
	from, to := stored.Postgres(), column.Storage()
	isInteger := func(t vector.Type) bool { return t.Kind >= vector.Int8 && t.Kind <= vector.Int64 }
	return from.OID == column.OID && from.OID != pgtypes.JSONB && from.Storage().String() == to.String() ||
		isInteger(from.Storage()) && isInteger(to) && from.Storage().Kind < to.Kind
}
