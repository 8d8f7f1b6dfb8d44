package lake

import (
	"slices"
	"strings"
	"sync"

	"splitql-proxy/catalog"
	"splitql-proxy/catalog/footer"
	"splitql-proxy/catalog/textfile"
	"splitql-proxy/internal/pgerr"
)

// layout is the columns of a file, shared by all files that have the same.
type layout struct {
	stored     []footer.Column
	partitions []partitionKey
	// structures is parallel to stored.
	structures []*footer.Node
	// positions finds a column by either of its keys: in stored, or past its end in partitions.
	// A stored column hides a partition of the same name.
	positions map[string]int
}

// layouts interns a table's layouts, which are grouped by their names.
type layouts struct {
	mu    sync.Mutex
	known map[string][]*layout
}

func (l *layouts) intern(stored []footer.Column, partitions []partitionKey) *layout {
	var key strings.Builder
	for _, column := range stored {
		key.WriteString(column.Name)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, partition := range partitions {
		key.WriteString(partition.name)
	}
	for _, known := range l.known[key.String()] {
		if slices.Equal(known.stored, stored) && slices.Equal(known.partitions, partitions) {
			return known
		}
	}
	added := &layout{stored: stored, partitions: partitions, positions: map[string]int{}}
	for i, partition := range partitions {
		added.place(partition.name, len(stored)+i)
	}
	for i, column := range stored {
		added.place(column.Name, i)
		added.structures = append(added.structures, column.Nodes())
	}
	if l.known == nil {
		l.known = map[string][]*layout{}
	}
	l.known[key.String()] = append(l.known[key.String()], added)
	return added
}

func (l *layout) place(name string, position int) {
	l.positions[columnKey(name, false)], l.positions[columnKey(name, true)] = position, position
}

// columnKey is what the columns of different files are matched by.
func columnKey(name string, caseSensitive bool) string {
	if caseSensitive {
		return "=" + name
	}
	return "~" + footer.FoldName(name)
}

// schema is a table's columns. Its slices are parallel.
type schema struct {
	columns []catalog.Column
	origins []catalog.Origin
	keys    []string
	// quirks has an entry for each layout that has any.
	quirks     map[*layout][]catalog.ColumnQuirk
	structures []catalog.Field
}

// unifiedColumn is a column of the table, as far as the files seen so far tell.
type unifiedColumn struct {
	footer.Column
	origin catalog.Origin
	// witness is the file that last changed the type.
	witness string
	// folders holds what its partitions look like.
	folders []partitionKey
}

type unifier struct {
	columns []*unifiedColumn
	byKey   map[string]*unifiedColumn
	// twins holds the folded names that some file has in several spellings.
	twins map[string]bool
}

// unify matches the files' columns by name, and widens their types. Case counts only for names that
// some file tells apart by it. Columns come in the order in which they are first met, and partitions last.
// Text files bring their columns settled, and those are given the final types.
func unify(files []*file, text *textfile.Schema) (*schema, error) {
	examples := onePerLayout(files)
	u := unifier{byKey: map[string]*unifiedColumn{}, twins: map[string]bool{}}
	for _, f := range examples {
		for i, column := range f.layout.stored {
			if f.layout.positions[columnKey(column.Name, false)] != i {
				u.twins[footer.FoldName(column.Name)] = true
			}
		}
	}
	if text != nil {
		u.addText(text.Columns, files[0].Path)
	}
	for _, f := range examples {
		for _, column := range f.layout.stored {
			if err := u.addStored(column, f.Path); err != nil {
				return nil, err
			}
		}
	}
	for _, f := range examples {
		for _, partition := range f.layout.partitions {
			if f.layout.positions[u.key(partition.name)] < len(f.layout.stored) {
				continue
			}
			if err := u.addPartition(partition, f.Path); err != nil {
				return nil, err
			}
		}
	}
	unified := &schema{quirks: map[*layout][]catalog.ColumnQuirk{}}
	for i, c := range u.columns {
		if text != nil && c.origin.Stored {
			text.Columns[i].Type = c.settle()
		}
		unified.columns = append(unified.columns, catalog.Column{Name: catalog.Identifier(c.Name), Type: c.settle().Postgres()})
		unified.origins = append(unified.origins, c.origin)
		unified.keys = append(unified.keys, u.key(c.Name))
	}
	if catalog.TakesFileColumn(unified.columns) {
		unified.columns = append(unified.columns, catalog.FileColumn)
		unified.origins = append(unified.origins, catalog.Origin{Partition: true})
		unified.keys = append(unified.keys, "")
	}
	for _, f := range examples {
		if len(u.twins) > 0 || footer.HasQuirks(f.layout.stored) {
			unified.quirks[f.layout] = quirksOf(f.layout, unified.origins)
		}
	}
	unified.addSubcolumns(examples)
	return unified, nil
}

func quirksOf(l *layout, origins []catalog.Origin) (quirks []catalog.ColumnQuirk) {
	for column, origin := range origins {
		if quirk := footer.QuirkOf(l.stored, origin.Field, origin.CaseSensitive); origin.Stored && quirk != (catalog.Quirk{}) {
			quirks = append(quirks, catalog.ColumnQuirk{Column: column, Quirk: quirk})
		}
	}
	return quirks
}

func onePerLayout(files []*file) []*file {
	var examples []*file
	seen := map[*layout]bool{}
	for i, f := range files {
		if (i == 0 || f.layout != files[i-1].layout) && !seen[f.layout] {
			seen[f.layout] = true
			examples = append(examples, f)
		}
	}
	return examples
}

func (u *unifier) key(name string) string { return columnKey(name, u.twins[footer.FoldName(name)]) }

func (u *unifier) column(name string) *unifiedColumn {
	c := u.byKey[u.key(name)]
	if c == nil {
		c = &unifiedColumn{Column: footer.Column{Name: name}, origin: catalog.Origin{CaseSensitive: u.twins[footer.FoldName(name)]}}
		u.byKey[u.key(name)] = c
		u.columns = append(u.columns, c)
	}
	return c
}

func (u *unifier) addStored(column footer.Column, path string) error {
	c := u.column(column.Name)
	c.origin.Stored, c.origin.Field = true, c.Name
	c.ManyDigits = c.ManyDigits || column.ManyDigits
	return c.widen(column.Type, path)
}

func (u *unifier) addText(columns []footer.Column, path string) {
	seen := map[string]bool{}
	for _, column := range columns {
		folded := footer.FoldName(column.Name)
		if seen[folded] {
			u.twins[folded] = true
		}
		seen[folded] = true
	}
	for _, column := range columns {
		c := u.column(column.Name)
		c.Type, c.witness = column.Type, path
	}
}

var textType = footer.Type{Kind: footer.Text}

// addPartition falls back on text, which every folder name is, unless files store the column too.
func (u *unifier) addPartition(partition partitionKey, path string) error {
	c := u.column(partition.name)
	c.origin.Partition, c.folders = true, append(c.folders, partition)
	c.ManyDigits = c.ManyDigits || c.origin.Stored && partition.notDouble
	err := c.widen(partition.t, path)
	if err != nil && (!c.origin.Stored || c.Type == textType) {
		c.Type = textType
		return nil
	}
	return err
}

// settle returns the column's type once all files have been seen.
func (c *unifiedColumn) settle() footer.Type {
	if c.Type.Kind == footer.Float && c.ManyDigits {
		return footer.Type{Kind: footer.Decimal, List: c.Type.List}
	}
	isOtherScale := func(k partitionKey) bool {
		return k.t.Kind != footer.Null && (k.t.Scale != c.Type.Scale || k.t.Kind == footer.Float)
	}
	if c.origin.Stored || c.Type.Kind != footer.Decimal && c.Type.Kind != footer.Float || !slices.ContainsFunc(c.folders, isOtherScale) {
		return c.Type
	}
	hasNumber := slices.ContainsFunc(c.folders, func(k partitionKey) bool { return k.t.Kind != footer.Null && !k.notFinite })
	// Beside 1.9, 1.10 is a version and no number.
	if !hasNumber || slices.ContainsFunc(c.folders, func(k partitionKey) bool { return k.notDouble }) {
		return textType
	}
	return footer.Type{Kind: footer.Float, Bits: 64}
}

func (c *unifiedColumn) widen(t footer.Type, path string) error {
	wide, ok := footer.Widen(c.Type, t)
	if !ok {
		return pgerr.New(pgerr.DatatypeMismatch, "column %q is %s in %q but %s in %q",
			c.Name, c.Type.Postgres(), c.witness, t.Postgres(), path).WithHint("No type holds both. Rewrite or move one of the files.")
	}
	if wide != c.Type {
		c.Type, c.witness = wide, path
	}
	return nil
}
