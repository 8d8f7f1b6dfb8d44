package scan

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"splitql-proxy/catalog"
	"splitql-proxy/internal/vector"
)

// group is the pieces of a table format that one read_parquet call serves.
type group struct {
	mapping *catalog.Mapping
	pieces  []*catalog.Piece
	// ordinals holds their positions in the request.
	ordinals []int64
}

// mappedRelation reads the files of a table format, by field ids or names and without their deleted rows.
func (r *Request) mappedRelation() string {
	var groups []*group
	open := map[int]*group{}
	for i, piece := range r.Pieces {
		g := open[piece.Mapping]
		if g == nil || len(g.pieces) == maxRun {
			g = &group{mapping: &r.Snapshot.Mappings[piece.Mapping]}
			groups, open[piece.Mapping] = append(groups, g), g
		}
		g.pieces, g.ordinals = append(g.pieces, piece), append(g.ordinals, int64(i))
	}
	selects := make([]string, len(groups))
	for i, g := range groups {
		selects[i] = r.selectGroup(g)
	}
	return strings.Join(selects, " UNION ALL ")
}

func (r *Request) selectGroup(g *group) string {
	var read []int
	values := r.values(placesOf(r.Snapshot, g.pieces), func(column int) string {
		value := "files." + fieldName(column)
		if read = append(read, column); g.mapping.Text != nil {
			value = g.mapping.Text.Values[column]
		}
		return asStored(value, r.Snapshot.Table.Columns[column].Type)
	})
	ordinal := "file_index::INTEGER"
	if last := len(g.ordinals) - 1; r.Ordinal && g.ordinals[last] != int64(last) {
		ordinal = numberPerFile(g.ordinals) + "::INTEGER"
	}
	if g.mapping.Text != nil {
		var files strings.Builder
		writeFiles(&files, g.pieces)
		return r.selectList(values, ordinal) + " FROM " + g.mapping.Text.From(files.String())
	}
	joins := ""
	for i, files := range alike(catalog.KeyFilesOf(g.pieces)) {
		joins, read = joins+r.withoutKeys(g.pieces, files, "deleted_"+strconv.Itoa(i)), append(read, files[0].Columns...)
	}
	return r.selectList(values, ordinal) + " FROM " + readMapped(g.pieces, g.mapping, read) + " AS files" + joins + withoutPositions(g.pieces)
}

func fieldName(column int) string { return "f" + strconv.Itoa(column) }

func readMapped(pieces []*catalog.Piece, mapping *catalog.Mapping, columns []int) string {
	var fields []catalog.Field
	for _, column := range slices.Compact(slices.Sorted(slices.Values(columns))) {
		field := mapping.Fields[column]
		field.Name = fieldName(column)
		fields = append(fields, field)
	}
	schema := "MAP {" + noField + "}"
	if len(fields) > 0 {
		schema = schemaOf(fields, mapping.ByName)
	}
	var sql strings.Builder
	sql.WriteString("read_parquet(")
	writeFiles(&sql, pieces)
	fmt.Fprintf(&sql, ", explicit_cardinality = %d, schema = %s, can_have_nan = true, hive_partitioning = false)", catalog.RowsOf(pieces), schema)
	return sql.String()
}

// schemaOf has DuckDB find, rename, cast and fill in fields, at any depth.
func schemaOf(fields []catalog.Field, byName bool) string {
	entries := make([]string, len(fields))
	nested := slices.ContainsFunc(fields, func(f catalog.Field) bool { return f.Children != nil })
	for i, f := range fields {
		key, value, children := strconv.Itoa(f.ID), "NULL", ""
		if byName {
			key = vector.Quote(f.Source)
		}
		if f.HasDefault {
			value = vector.Quote(f.Default)
		}
		if f.Children != nil {
			children = ", children: " + schemaOf(f.Children, byName)
		} else if nested {
			children = ", children: NULL"
		}
		entries[i] = fmt.Sprintf("%s: {name: %s, type: %s, default_value: %s%s}", key, vector.Quote(f.Name), vector.Quote(f.Type), value, children)
	}
	return "MAP {" + strings.Join(entries, ", ") + "}"
}
