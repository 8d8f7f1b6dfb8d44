package bind

import (
	"fmt"
	"slices"

	"splitql-proxy/catalog"
	"splitql-proxy/internal/pgerr"
	"splitql-proxy/internal/vector"
	"splitql-proxy/planner/aggregate"
	"splitql-proxy/planner/tree"
)

// keyedTable is one occurrence of a table that has a primary key. Grouping by that groups by all its columns.
type keyedTable struct {
	name         string
	key, columns []*tree.Column
	// declared is set for a key from the configuration, which nothing holds the rows to.
	declared bool
}

// noteKey records the primary key of a table in FROM, if it has one.
func (b *binder) noteKey(table *catalog.Table, columns []*tree.Column, block *block) {
	keyed, places := keyedTable{name: table.Name, columns: columns}, table.PrimaryKey
	if len(places) == 0 && table.View == "" && b.Session.DeclaredKey != nil {
		keyed.declared = true
		places = tree.Each(b.Session.DeclaredKey(catalog.Name{Schema: table.Schema, Name: table.Name}), func(name string) int {
			return slices.IndexFunc(table.Columns, func(c catalog.Column) bool { return c.Name == name })
		})
	}
	if len(places) > 0 && !slices.Contains(places, -1) {
		keyed.key = tree.Each(places, func(place int) *tree.Column { return columns[place] })
		block.keyed = append(block.keyed, keyed)
	}
}

// dependents returns the columns of the tables whose whole primary key is in every grouping set.
func (g *grouping) dependents(tables []keyedTable) map[*tree.Column]keyedTable {
	missing := func(c *tree.Column) bool {
		key := g.index(c)
		return slices.ContainsFunc(g.sets, func(set []int) bool { return !slices.Contains(set, key) })
	}
	dependent := map[*tree.Column]keyedTable{}
	for _, table := range tables {
		if slices.ContainsFunc(table.key, missing) {
			continue
		}
		for _, c := range table.columns {
			dependent[c] = table
		}
	}
	return dependent
}

// valueOf returns the one value that a column has in a group. If a declared key leaves it several, that is an error.
func (t keyedTable) valueOf(c *tree.Column, agg *tree.Aggregate) tree.Expr {
	call := func(name string, args ...tree.Expr) *tree.Column {
		return addFunc(&agg.Funcs, tree.Func{Name: name, Args: args})
	}
	least := call("min", c)
	least.Name, least.Of = c.Name, c.Of
	if !t.declared {
		return least
	}
	complaint := fmt.Sprintf("rows of %q with the same primary key differ in column %q", t.name, c.Name)
	sql := "CASE WHEN $1 IS NOT DISTINCT FROM $2 AND $3 IN (0, $4) THEN $1 ELSE error(" + vector.Quote(pgerr.Tag(pgerr.CardinalityViolation)+complaint) + ") END"
	return tree.Raw(sql, c.Of, least, call("max", c), call("count", c), call(aggregate.CountRows))
}
