package pgcatalog

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"splitql-proxy/catalog"
)

// Problems lists the declarations that do not fit the tables as they are now. A server leaves those out.
func (c *Catalog) Problems(ctx context.Context) (problems []string, err error) {
	all, err := c.listing(ctx)
	if err != nil {
		return nil, err
	}
	for _, e := range all.entries {
		if e.view != "" && e.fault != "" {
			problems = append(problems, e.fault)
		}
	}
	for _, name := range slices.SortedFunc(maps.Keys(c.metadata), compareNames) {
		e, m := all.byName[name], c.metadata[name]
		if e == nil {
			problems = append(problems, fmt.Sprintf("%s has metadata, but there is no such table", qualified(name)))
			continue
		}
		named := slices.Concat(m.PrimaryKey, slices.Sorted(maps.Keys(m.ColumnComments)))
		for _, key := range m.ForeignKeys {
			named = append(named, key.Columns...)
		}
		for _, column := range named {
			if e.fault == "" && !slices.ContainsFunc(e.columns, func(c catalog.Column) bool { return c.Name == column }) {
				problems = append(problems, fmt.Sprintf("the metadata of %s names the column %q, which it lacks", qualified(name), column))
			}
		}
	}
	return problems, nil
}
