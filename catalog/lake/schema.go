package lake

import (
	"slices"
	"strings"
	"sync"

	"splitql-proxy/catalog"
	"splitql-proxy/catalog/footer"
	"splitql-proxy/internal/pgerr"
)

// layout is the columns of a file, shared by all files that have the same.
type layout struct {
	stored, partitions []footer.Column
	// positions finds a column by its folded name: in stored, or past its end in partitions.
	// A stored column hides a partition of the same name.
	positions map[string]int
}

// layouts interns a table's layouts, which are grouped by their names.
type layouts struct {
	mu    sync.Mutex
	known map[string][]*layout
}

func (l *layouts) intern(stored, partitions []footer.Column) *layout {
	var key strings.Builder
	all := slices.Concat(stored, partitions)
	for _, column := range all {
		key.WriteString(column.Name)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, known := range l.known[key.String()] {
		if slices.Equal(known.stored, stored) && slices.Equal(known.partitions, partitions) {
			return known
		}
	}
	added := &layout{stored: stored, partitions: partitions, positions: map[string]int{}}
	for i, column := range slices.Backward(all) {
		added.positions[footer.FoldName(column.Name)] = i
	}
	if l.known == nil {
		l.known = map[string][]*layout{}
	}
	l.known[key.String()] = append(l.known[key.String()], added)
	return added
}

// schema is a table's columns. Its slices are parallel.
type schema struct {
	columns []catalog.Column
	origins []catalog.Origin
	// keys are the folded names.
	keys []string
}

// unifiedColumn is a column of the table, as far as the files seen so far tell.
type unifiedColumn struct {
	footer.Column
	origin catalog.Origin
	// witness is the file that last changed the type.
	witness string
}

type unifier struct {
	columns []*unifiedColumn
	byName  map[string]*unifiedColumn
}

// unify matches the files' columns by name, ignoring case, and widens their types. Columns come in
// the order in which they are first met, and partitions last.
func unify(files []*file) (*schema, error) {
	examples := onePerLayout(files)
	u := unifier{byName: map[string]*unifiedColumn{}}
	for _, f := range examples {
		for _, column := range f.layout.stored {
			if err := u.addStored(column, f.Path); err != nil {
				return nil, err
			}
		}
	}
	for _, f := range examples {
		for _, column := range f.layout.partitions {
			if f.layout.positions[footer.FoldName(column.Name)] < len(f.layout.stored) {
				continue
			}
			if err := u.addPartition(column, f.Path); err != nil {
				return nil, err
			}
		}
	}
	unified := &schema{}
	for _, c := range u.columns {
		unified.columns = append(unified.columns, catalog.Column{Name: catalog.Identifier(c.Name), Type: c.Type.Postgres()})
		unified.origins = append(unified.origins, c.origin)
		unified.keys = append(unified.keys, footer.FoldName(c.Name))
	}
	return unified, nil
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

func (u *unifier) column(name string) *unifiedColumn {
	c := u.byName[footer.FoldName(name)]
	if c == nil {
		c = &unifiedColumn{Column: footer.Column{Name: name}}
		u.byName[footer.FoldName(name)] = c
		u.columns = append(u.columns, c)
	}
	return c
}

func (u *unifier) addStored(column footer.Column, path string) error {
	c := u.column(column.Name)
	c.origin.Stored, c.origin.Field = true, c.Name
	return c.widen(column.Type, path)
}

// addPartition falls back on text, which every folder name is, unless files store the column too.
func (u *unifier) addPartition(column footer.Column, path string) error {
	c := u.column(column.Name)
	c.origin.Partition = true
	err := c.widen(column.Type, path)
	if text := (footer.Type{Kind: footer.Text}); err != nil && (!c.origin.Stored || c.Type == text) {
		c.Type = text
		return nil
	}
	return err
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
