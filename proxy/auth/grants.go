package auth

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"splitql-proxy/catalog"
	"splitql-proxy/internal/pgerr"
)

// grant holds shell patterns for a schema and a table.
type grant struct{ schema, table string }

// parseGrants reads patterns such as sales.* and orders. A table with no schema is in public.
func parseGrants(patterns []string) ([]grant, error) {
	var grants []grant
	for _, pattern := range patterns {
		if _, err := path.Match(pattern, ""); err != nil || pattern == "" {
			return nil, fmt.Errorf("%q is not a table name or pattern", pattern)
		}
		schema, table, qualified := strings.Cut(pattern, ".")
		if !qualified {
			schema, table = "public", pattern
		}
		grants = append(grants, grant{schema, table})
	}
	return grants, nil
}

// MayRead reports whether the user was granted a table.
func (u *User) MayRead(schema, table string) bool {
	return u.Admin || slices.ContainsFunc(u.grants, func(g grant) bool {
		schemaMatches, _ := path.Match(g.schema, schema)
		tableMatches, _ := path.Match(g.table, table)
		return schemaMatches && tableMatches
	})
}

// Restrict returns the tables as the user may see them. Every way to a table's rows, plan or
// remembered results starts at a Source, so this is the only check.
func (u *User) Restrict(tables catalog.Source) catalog.Source {
	if u.Admin {
		return tables
	}
	return restricted{tables, u}
}

type restricted struct {
	tables catalog.Source
	user   *User
}

func (r restricted) Snapshot(ctx context.Context, schema, name string) (*catalog.Snapshot, error) {
	snapshot, err := r.tables.Snapshot(ctx, schema, name)
	// A table's own errors name its files, so they are hidden too.
	if (snapshot != nil || err != nil) && !r.user.MayRead(schema, name) {
		return nil, pgerr.New(pgerr.InsufficientPrivilege, "permission denied for table %s", name)
	}
	return snapshot, err
}
