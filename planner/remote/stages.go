package remote

import (
	"maps"
	"slices"

	"splitql-proxy/catalog"
	"splitql-proxy/planner/split"
	"splitql-proxy/planner/tree"
)

// A remote table's size is not known before it is read. One that is cut into ranges is taken to be large.
const (
	assumedRows       = 1_000_000
	assumedRangesRows = 8 * assumedRows
)

// Drivers finds the fetch that a stage's driver stands for.
type Drivers map[*catalog.Table]*Fetch

// Split plans a query with fetches. Those that can drive a stage do, and so are never held whole:
// the stage's fragments take their rows as they arrive. The others stay steps. It adds the drivers' tables to snapshots.
func (f Fetches) Split(root tree.Rel, options split.Options, snapshots map[*catalog.Table]*catalog.Snapshot) (*split.Plan, Drivers) {
	tables := map[*Fetch]*catalog.Table{}
	for _, step := range tree.Sources(root) {
		fetch := f.Of(step)
		if fetch == nil {
			continue
		}
		if read := fetch.keysRead(); read != nil {
			options.Steps = append(options.Steps, read.Source)
		}
		if fetch.Snapshot.Remote.Streams() && len(fetch.Request.Totals) == 0 && fetch.Request.Limit == 0 && PassesOn(root, step) == nil {
			snapshot := fetch.asTable()
			tables[fetch], snapshots[snapshot.Table] = snapshot.Table, snapshot
		}
	}
	for {
		plan := split.Split(f.asScans(root, tables, map[*tree.Shared]*tree.Shared{}), options)
		before := len(tables)
		if maps.DeleteFunc(tables, func(_ *Fetch, table *catalog.Table) bool { return !drivesOnce(plan, table) }); len(tables) < before {
			continue
		}
		drivers := Drivers{}
		for fetch, table := range tables {
			drivers[table] = fetch
		}
		f.order(plan, options.Steps)
		return plan, drivers
	}
}

func (f *Fetch) keysRead() *tree.Read {
	if f.Keys == nil {
		return nil
	}
	read, _ := f.Keys.Source.(*tree.Read)
	return read
}

// asTable presents the fetched columns as a table.
func (f *Fetch) asTable() *catalog.Snapshot {
	table := &catalog.Table{Schema: f.Snapshot.Table.Schema, Name: f.Snapshot.Table.Name}
	for i, t := range f.Request.Types(f.Snapshot.Table) {
		if table.Columns = append(table.Columns, catalog.Column{Type: t}); f.Request.Columns[i] != catalog.AllRows {
			table.Columns[i].Name = f.Snapshot.Table.Columns[f.Request.Columns[i]].Name
		}
	}
	if f.Snapshot.Partitioning.On != "" {
		return &catalog.Snapshot{Table: table, Remote: f.Snapshot.Remote, Rows: assumedRangesRows}
	}
	return &catalog.Snapshot{Table: table, Remote: f.Snapshot.Remote, Rows: assumedRows}
}

// asScans copies r, and the CTEs that need it, with scans in place of the reads of some fetches.
func (f Fetches) asScans(r tree.Rel, tables map[*Fetch]*catalog.Table, copies map[*tree.Shared]*tree.Shared) tree.Rel {
	read, ok := r.(*tree.Read)
	switch {
	case len(tables) == 0:
		return r
	case !ok:
		return tree.MapChildren(r, func(in tree.Rel) tree.Rel { return f.asScans(in, tables, copies) })
	case tables[f.Of(read.Source)] != nil:
		return &tree.Scan{Table: tables[f.Of(read.Source)], Columns: read.Columns, Indexes: read.Indexes}
	case !slices.ContainsFunc(tree.Sources(read), func(s *tree.Shared) bool { return tables[f.Of(s)] != nil }):
		return r
	case copies[read.Source] == nil:
		copies[read.Source] = &tree.Shared{Name: read.Source.Name, Apart: read.Source.Apart, Rel: f.asScans(read.Source.Rel, tables, copies)}
	}
	return &tree.Read{Source: copies[read.Source], Columns: read.Columns, Indexes: read.Indexes}
}

// drivesOnce reports whether a plan's only scan of a table is a driver.
func drivesOnce(plan *split.Plan, table *catalog.Table) bool {
	scans := tree.Find[*tree.Scan](plan.Root)
	for _, source := range tree.Sources(plan.Root) {
		scans = append(scans, tree.Find[*tree.Scan](source.Rel)...)
	}
	scans = slices.DeleteFunc(scans, func(s *tree.Scan) bool { return s.Table != table })
	return len(scans) == 1 && scans[0].Driver
}

// order puts the steps that give keys first, and the fetches next, so that those can be made together.
func (f Fetches) order(plan *split.Plan, keys []*tree.Shared) {
	ranks := map[*tree.Shared]int{}
	for _, source := range keys {
		if step := plan.Planned[source]; step != nil {
			for _, needed := range append(tree.Sources(step.Rel), step) {
				ranks[needed] = -2
			}
		}
	}
	for _, step := range plan.Steps {
		if f.Of(step) != nil {
			ranks[step] = -1
		}
	}
	slices.SortStableFunc(plan.Steps, func(a, b *tree.Shared) int { return ranks[a] - ranks[b] })
}

// PassesOn returns, if a relation only picks among a step's columns, which one each of its outputs is.
func PassesOn(rel tree.Rel, step *tree.Shared) []int {
	switch rel := rel.(type) {
	case *tree.Read:
		if rel.Source == step {
			return rel.Indexes
		}
	case *tree.Project:
		places := map[tree.Expr]int{}
		for i, index := range PassesOn(rel.In, step) {
			places[rel.In.Outputs()[i]] = index
		}
		var order []int
		for _, item := range rel.Items {
			index, ok := places[item.Expr]
			if order = append(order, index); !ok {
				return nil
			}
		}
		return order
	}
	return nil
}
