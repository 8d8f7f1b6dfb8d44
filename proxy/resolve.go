package proxy

import (
	"cmp"
	"context"
	"slices"
	"time"

	pg_query "github.com/pganalyze/pg_query_go/v6"

	"splitql-proxy/catalog"
	"splitql-proxy/proxy/upstream"
)

// created returns the table or view that a statement makes, or nil.
func created(node *pg_query.Node) *pg_query.RangeVar {
	return cmp.Or(node.GetCreateStmt().GetRelation(), node.GetCreateTableAsStmt().GetInto().GetRel(), node.GetSelectStmt().GetIntoClause().GetRel(), node.GetViewStmt().GetView())
}

// mappedIn is mappedTables for a statement. What it creates is not looked for along search_path, but goes into its first schema.
func (s *session) mappedIn(ctx context.Context, node *pg_query.Node, refs *upstream.References) ([]*pg_query.RangeVar, error) {
	mapped, err := s.mappedTables(ctx, refs.Tables)
	i := slices.Index(mapped, created(node))
	if i < 0 || mapped[i].Schemaname != "" {
		return mapped, err
	}
	var schema [][]*string
	if err := s.ask(ctx, "SELECT coalesce(pg_catalog.current_schema(), '')", false, upstream.TextRows(&schema)); err != nil {
		return nil, err
	}
	if !s.screen().Maps(*schema[0][0], mapped[i].Relname) {
		mapped = slices.Delete(mapped, i, i+1)
	}
	return mapped, nil
}

// mappedTables keeps the names that stand for mapped tables, and not for the upstream's.
func (s *session) mappedTables(ctx context.Context, tables []*pg_query.RangeVar) (mapped []*pg_query.RangeVar, err error) {
	if err := s.agree(ctx); err != nil {
		return nil, err
	}
	screen := s.screen()
	for _, table := range tables {
		if !screen.Maps(table.Schemaname, table.Relname) || table.Relpersistence == "t" {
			continue
		}
		found := table.Schemaname != ""
		if !found {
			if found, err = s.resolvesHere(ctx, table.Relname); err != nil {
				return nil, err
			}
		}
		if found {
			mapped = append(mapped, table)
		}
	}
	return mapped, nil
}

func (s *session) resolvesHere(ctx context.Context, name string) (bool, error) {
	path := s.searchPath()
	first := slices.IndexFunc(path, func(schema string) bool { return s.screen().Maps(schema, name) })
	for _, schema := range path[:max(first, 0)] {
		if table, err := s.upstreamTable(ctx, schema, name); table != nil || err != nil {
			return false, err
		}
	}
	return first >= 0, nil
}

// searchPath starts with the schema of temporary tables, if there are any.
func (s *session) searchPath() []string {
	if path := s.settings.SearchPath; s.hasTemporary() && !slices.Contains(path, temporarySchema) {
		return append([]string{temporarySchema}, path...)
	}
	return s.settings.SearchPath
}

const temporarySchema = "pg_temp"

// screenLifetime bounds how long a new table can go unseen where the file system does not report it.
const screenLifetime = time.Second

// screening is the screen for one state of the mapped tables.
type screening struct {
	*upstream.Screen
	tables  catalog.Lister
	version int
	made    time.Time
}

func (s *session) screen() *upstream.Screen {
	tables := s.options.Tables
	version := tables.Version()
	known := s.server.screening.Load()
	if known == nil || known.tables != catalog.Lister(tables) || known.version != version || time.Since(known.made) > screenLifetime {
		known = &screening{upstream.NewScreen(tables.Names()), tables, version, time.Now()}
		s.server.screening.Store(known)
	}
	return known.Screen
}

// knownScreen is screen without a look at the file system, and so may be a little old.
func (s *session) knownScreen() *upstream.Screen {
	if known := s.server.screening.Load(); known != nil && known.tables == catalog.Lister(s.options.Tables) && time.Since(known.made) <= screenLifetime {
		return known.Screen
	}
	return s.screen()
}

// passes reports whether a text is surely the upstream's alone. Looking for new mapped tables costs
// as much as relaying, so one whose like has just run there goes by those that are known.
func (s *session) passes(sql []byte) bool {
	shape, ok := s.knownScreen().Passes(sql)
	slot := &s.up.passed[shape%uint64(len(s.up.passed))]
	if ok && *slot != shape {
		_, ok = s.screen().Passes(sql)
		*slot = either(ok, shape, 0)
	}
	return ok
}
