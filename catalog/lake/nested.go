package lake

import (
	"splitql-proxy/catalog"
	"splitql-proxy/catalog/footer"
)

// addSubcolumns gives the schema the hidden columns of its nested ones, and notes how each layout holds those.
func (s *schema) addSubcolumns(examples []*file) {
	named, numbers := s.columns, map[string]int{}
	for column := range named {
		merged, regular := s.structureOf(column, examples)
		if !regular || merged.Nesting == catalog.Scalar {
			continue
		}
		for _, hidden := range catalog.Subcolumns(named, column, new(merged.Field())) {
			s.columns, s.origins, s.keys = append(s.columns, hidden), append(s.origins, s.origins[column]), append(s.keys, s.keys[column])
		}
		for _, f := range examples {
			root, stored := f.layout.nested(s.keys[column])
			if root == nil {
				continue
			}
			if numbers[stored.Structure] == 0 {
				s.structures = append(s.structures, root.Field())
				numbers[stored.Structure] = len(s.structures)
			}
			s.quirks[f.layout] = withStructure(s.quirks[f.layout], column, numbers[stored.Structure])
		}
	}
}

// structureOf merges a column's structures. It is regular if every file that has values of the column describes them.
func (s *schema) structureOf(column int, examples []*file) (merged footer.Node, regular bool) {
	for _, f := range examples {
		switch root, stored := f.layout.nested(s.keys[column]); {
		case root != nil:
			merged = footer.Merge(merged, *root)
		case stored.Type != footer.Type{}:
			return merged, false
		}
	}
	return merged, true
}

// nested returns a stored column and its structure, either of which may be missing.
func (l *layout) nested(key string) (*footer.Node, footer.Column) {
	if position, found := l.positions[key]; found && position < len(l.stored) {
		return l.structures[position], l.stored[position]
	}
	return nil, footer.Column{}
}

func withStructure(quirks []catalog.ColumnQuirk, column, number int) []catalog.ColumnQuirk {
	for i := range quirks {
		if quirks[i].Column == column {
			quirks[i].Structure = number
			return quirks
		}
	}
	return append(quirks, catalog.ColumnQuirk{Column: column, Quirk: catalog.Quirk{Structure: number}})
}

// subcolumnStats describes a hidden column as a file has it.
func subcolumnStats(f *file, key string, column catalog.Column) (footer.Stats, footer.Type) {
	root, _ := f.layout.nested(key)
	node, oneValue := root.Find(column.Sub.Path), catalog.Size{Distinct: 1}
	switch {
	case node == nil && column.Type.IsArray(): // Its list may be there.
		return footer.Stats{Nulls: -1, Size: oneValue}, footer.Type{}
	case node == nil && column.Sub.Holds == catalog.Presence:
		return footer.Stats{Min: footer.IntegerBound(0), Max: footer.IntegerBound(0), Exact: true, Size: oneValue}, footer.Type{Kind: footer.Bool}
	case node == nil:
		return footer.Stats{Nulls: f.Rows, Size: oneValue}, footer.Type{}
	}
	stats := f.stats.Column(node.Stats)
	switch {
	case column.Type.IsArray(): // Few elements make many lists.
		stats.Size.Distinct = max(1, f.Rows)
	case column.Sub.Holds == catalog.Value:
		return stats, node.Type
	case column.Sub.Holds == catalog.Presence:
		stats.Size = catalog.Size{Distinct: 2}
	}
	return footer.Stats{Nulls: -1, Size: stats.Size}, footer.Type{}
}
