package iceberg

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"splitql-proxy/catalog"
	"splitql-proxy/catalog/metadb"
	"splitql-proxy/catalog/poll"
	"splitql-proxy/catalog/store"
	"splitql-proxy/catalog/tableformat"
	"splitql-proxy/internal/pgerr"
)

// CatalogOptions says where a catalog is.
type CatalogOptions struct {
	// Location is the URL of a REST catalog, or the database of a SQL catalog.
	Location string
	// Name is the warehouse of a REST catalog, or picks one of several in a database.
	Name string
	// Token is a bearer token. Credential, which is id:secret, gets one through OAuth2 for the Scope.
	Token, Credential, Scope string
	MaxStaleness             time.Duration
}

// directory knows where tables are. A namespace is a schema.
type directory interface {
	names(context.Context) ([]catalog.Name, error)
	// locate returns tableformat.ErrNoTable if there is none.
	locate(context.Context, catalog.Name) (pointer, error)
	close()
}

// Catalog has every table of a REST or SQL catalog.
type Catalog struct {
	store     *store.Store
	directory directory
	staleness time.Duration
	// tables holds a *poll.Value[*catalog.Snapshot] by name.
	tables sync.Map
}

// NewCatalog does no I/O.
func NewCatalog(files *store.Store, options CatalogOptions) *Catalog {
	c := &Catalog{store: files, staleness: options.MaxStaleness}
	if strings.HasPrefix(options.Location, "http://") || strings.HasPrefix(options.Location, "https://") {
		c.directory = newREST(options)
	} else {
		c.directory = sqlCatalog{metadb.New(files, options.Location), options.Name}
	}
	return c
}

// Names lists the tables.
func (c *Catalog) Names(ctx context.Context) ([]catalog.Name, error) { return c.directory.names(ctx) }

// Close ends its connections.
func (c *Catalog) Close() { c.directory.close() }

// Snapshot returns nil and no error if there is no such table.
func (c *Catalog) Snapshot(ctx context.Context, name catalog.Name) (*catalog.Snapshot, error) {
	table, known := c.tables.Load(name)
	if !known {
		reader := newReader(c.store, name, nil, func(ctx context.Context) (pointer, error) { return c.directory.locate(ctx, name) })
		table, _ = c.tables.LoadOrStore(name, poll.New(c.staleness, reader.Snapshot))
	}
	snapshot, err := table.(*poll.Value[*catalog.Snapshot]).Current(ctx)
	if errors.Is(err, tableformat.ErrNoTable) {
		c.tables.Delete(name)
		return nil, nil
	}
	return snapshot, err
}

// sqlCatalog is the table that Java's JDBC catalog and pyiceberg's SQL catalog keep.
type sqlCatalog struct {
	db   *metadb.DB
	name string
}

func (c sqlCatalog) close() { c.db.Close() }

func (c sqlCatalog) locations(ctx context.Context) (map[catalog.Name]string, error) {
	locations := map[catalog.Name]string{}
	return locations, c.db.Read(ctx, func(v *metadb.View) error {
		for _, row := range v.Select("iceberg_tables", "catalog_name", "table_namespace", "table_name", "metadata_location") {
			name := catalog.Name{Schema: row.Text(1), Name: row.Text(2)}
			if c.name != "" && row.Text(0) != c.name {
				continue
			}
			if locations[name] != "" {
				return pgerr.New(pgerr.AmbiguousAlias, "several catalogs in %q have a table %s.%s", c.db, name.Schema, name.Name).WithHint("Set the lake's name.")
			}
			locations[name] = tableformat.Plain(row.Text(3))
		}
		return v.Err
	})
}

func (c sqlCatalog) names(ctx context.Context) ([]catalog.Name, error) {
	locations, err := c.locations(ctx)
	return slices.Collect(maps.Keys(locations)), err
}

func (c sqlCatalog) locate(ctx context.Context, name catalog.Name) (pointer, error) {
	locations, err := catalog.Once(ctx, c.db, c.locations)
	if err == nil && locations[name] == "" {
		err = tableformat.ErrNoTable
	}
	return pointer{path: locations[name]}, err
}
