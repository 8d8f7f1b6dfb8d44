// Package lake finds tables of Parquet files on a disk or in object storage, and keeps their snapshots
// current: each call of Snapshot sees every change that was made before it.
package lake

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"splitql-proxy/catalog"
	"splitql-proxy/catalog/store"
	"splitql-proxy/catalog/textfile"
	"splitql-proxy/catalog/watch"
	"splitql-proxy/internal/pgerr"
)

// DefaultSchema holds the tables that are found in Options.Dirs.
const DefaultSchema = "public"

// Options says where the tables are.
type Options struct {
	// Dirs are folders in which each Parquet file, and each sub-folder that holds one, is a table.
	Dirs []string
	// Tables hide tables of the same name in Dirs.
	Tables []TableSpec
	// Attached catalogs have the names that those two leave.
	Attached []Attached
	Logger   *slog.Logger
	// Store reads objects. Catalogs that follow one another should share it.
	Store *store.Store
	// MaxStaleness is how old a listing may be where nothing reports changes.
	MaxStaleness time.Duration
	// GuessIcebergVersion takes the highest metadata file in a folder for current, where only a catalog knows.
	GuessIcebergVersion bool
}

// TableSpec names a table and its data.
type TableSpec struct {
	Partitioning catalog.Partitioning
	catalog.Name
	// Paths are absolute folders, files or globs, or else all of them are URLs.
	Paths []string
	// Snapshot pins a Delta table to a version, or an Iceberg table to a snapshot.
	Snapshot *int64
	// Format is empty but for text files.
	Format string
	CSV    textfile.CSVOptions
}

// Catalog is a catalog.Source.
type Catalog struct {
	logger              *slog.Logger
	watcher             *watch.Watcher[*node]
	store               *store.Store
	staleness           time.Duration
	above               *surroundings
	guessIcebergVersion bool
	configured          map[catalog.Name]source
	// roots and urls hold whatever was named at Open.
	roots, urls []string
	buckets     []*remoteFolder
	attached    []*attachment

	mu      sync.Mutex
	folders []*folder
	// found holds the tables of folders by their paths.
	found map[string]source
	// listings counts the times that a folder was listed.
	listings int
}

// source keeps one table current.
type source interface {
	// current returns the table as it is now, or nil if it does not exist.
	current(context.Context) (*catalog.Snapshot, error)
	close()
}

// Open checks that the folders exist. It reads no data.
func Open(options Options) (*Catalog, error) {
	c := &Catalog{
		logger: cmp.Or(options.Logger, slog.Default()), store: options.Store, staleness: options.MaxStaleness,
		configured: map[catalog.Name]source{}, found: map[string]source{},
	}
	if c.store == nil {
		c.store = store.New(store.Options{})
	}
	c.above, c.guessIcebergVersion = &surroundings{store: c.store}, options.GuessIcebergVersion
	for _, dir := range options.Dirs {
		if err := c.addFolder(dir); err != nil {
			return nil, err
		}
	}
	c.watcher = watch.New[*node](watch.DefaultSpare())
	for _, spec := range options.Tables {
		roots := make([]*root, len(spec.Paths))
		for i, path := range spec.Paths {
			roots[i] = configuredRoot(path)
			c.addRoot(roots[i].path)
		}
		c.configured[spec.Name] = c.newSource(spec, roots, true)
		if spec.Partitioning.On != "" {
			c.configured[spec.Name] = &partitioned{source: c.configured[spec.Name], by: spec.Partitioning}
		}
	}
	for _, attached := range options.Attached {
		c.attached = append(c.attached, &attachment{Attached: attached})
	}
	if len(c.urls)+len(c.attached) > 0 {
		dir, err := c.store.CacheDir()
		if err != nil {
			c.Close()
			return nil, err
		}
		c.addRoot(dir)
	}
	return c, nil
}

func (c *Catalog) newSource(spec TableSpec, roots []*root, configured bool) source {
	if spec.Format != "" {
		return c.newTextTable(spec, roots)
	}
	var loose source
	if store.IsURL(roots[0].path) {
		loose = c.newRemoteTable(spec.Name, roots, configured)
	} else {
		loose = c.newTable(spec.Name, roots, configured)
	}
	if spec.Snapshot == nil && (len(roots) > 1 || roots[0].pattern != "") {
		return loose
	}
	return &routed{catalog: c, spec: spec, path: roots[0].path, loose: loose}
}

// Store returns what reads the catalog's objects.
func (c *Catalog) Store() *store.Store { return c.store }

func (c *Catalog) addFolder(dir string) error {
	if url := strings.TrimRight(dir, "/"); store.IsURL(dir) {
		if !slices.Contains(c.urls, url) {
			c.buckets = append(c.buckets, c.newRemoteFolder(url))
			c.addRoot(url)
		}
		return store.CheckURL(dir)
	}
	path, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	info, err := os.Stat(path)
	if err != nil {
		return unreadable(dir, err)
	}
	if !info.IsDir() {
		return fmt.Errorf("%q is not a folder: give the folder that holds it", dir)
	}
	if !slices.ContainsFunc(c.folders, func(f *folder) bool { return f.path == path }) {
		c.folders = append(c.folders, &folder{path: path})
		c.addRoot(path)
	}
	return nil
}

func (c *Catalog) addRoot(path string) {
	if store.IsURL(path) {
		c.urls = append(c.urls, path)
	} else if real, err := filepath.EvalSymlinks(path); err == nil {
		c.roots = append(c.roots, real)
	}
}

// Close stops watching for changes.
func (c *Catalog) Close() {
	c.watcher.Close()
	for _, a := range c.attached {
		a.Close()
	}
}

// Roots returns the real folders and files that were named at Open. Links can lead a snapshot's own
// Roots outside them.
func (c *Catalog) Roots() []string { return c.roots }

// Snapshot implements catalog.Source.
func (c *Catalog) Snapshot(ctx context.Context, schema, name string) (*catalog.Snapshot, error) {
	snapshot, err := c.ownSnapshot(ctx, schema, name)
	if snapshot != nil || err != nil {
		return snapshot, err
	}
	return c.attachedSnapshot(ctx, catalog.Name{Schema: schema, Name: name})
}

func (c *Catalog) ownSnapshot(ctx context.Context, schema, name string) (*catalog.Snapshot, error) {
	if t := c.configured[catalog.Name{Schema: schema, Name: name}]; t != nil {
		return t.current(ctx)
	}
	if schema != DefaultSchema {
		return nil, nil
	}
	snapshot, err := c.foundSnapshot(ctx, name)
	if snapshot != nil || err != nil || len(c.buckets) == 0 {
		return snapshot, err
	}
	// Only a name that leads nowhere costs a listing of the folders in object storage.
	if err := c.listBuckets(ctx); err != nil {
		return nil, err
	}
	return c.foundSnapshot(ctx, name)
}

func (c *Catalog) foundSnapshot(ctx context.Context, name string) (*catalog.Snapshot, error) {
	t, err := c.find(name)
	if t == nil {
		return nil, err
	}
	return t.current(ctx)
}

func (c *Catalog) find(name string) (source, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.updateFolders(); err != nil {
		return nil, err
	}
	paths := c.pathsOf(name)
	if len(paths) > 1 {
		paths = withoutArchives(slices.DeleteFunc(paths, func(path string) bool { return !isTable(path) }))
	}
	switch {
	case len(paths) > 1:
		return nil, pgerr.New(pgerr.AmbiguousAlias, "table name %q is ambiguous: it could be %q or %q", name, paths[0], paths[1]).
			WithHint("Rename one of them, or name the tables in a configuration file.")
	case len(paths) == 0, !hasParquetExtension(paths[0]) && !store.IsURL(paths[0]) && !isFolder(paths[0]):
		return nil, nil
	}
	if c.found[paths[0]] == nil {
		c.found[paths[0]] = c.newSource(TableSpec{Name: catalog.Name{Schema: DefaultSchema, Name: name}}, []*root{plainRoot(paths[0])}, false)
	}
	return c.found[paths[0]], nil
}

func (c *Catalog) pathsOf(name string) []string {
	var paths []string
	for _, f := range c.folders {
		paths = append(paths, f.entries[name]...)
	}
	for _, f := range c.buckets {
		paths = append(paths, f.entries[name]...)
	}
	return paths
}

// updateFolders lists the folders that have changed, and drops the tables that have left them.
func (c *Catalog) updateFolders() error {
	for _, f := range c.folders {
		listed, err := f.update(c.store)
		if err != nil {
			return err
		}
		if !listed {
			continue
		}
		c.listings++
		for path, t := range c.found {
			if filepath.Dir(path) == f.path && !slices.Contains(f.entries[tableName(filepath.Base(path))], path) {
				delete(c.found, path)
				go t.close() // A query may be holding it.
			}
		}
	}
	return nil
}

// Names lists the tables in order, without reading their footers.
func (c *Catalog) Names() []catalog.Name {
	names := slices.AppendSeq(c.attachedNames(), maps.Keys(c.configured))
	for name, paths := range c.candidates() {
		if slices.ContainsFunc(paths, isTable) {
			names = append(names, catalog.Name{Schema: DefaultSchema, Name: name})
		}
	}
	slices.SortFunc(names, func(a, b catalog.Name) int {
		return cmp.Or(cmp.Compare(a.Schema, b.Schema), cmp.Compare(a.Name, b.Name))
	})
	return slices.Compact(names)
}

// Version implements catalog.Lister.
func (c *Catalog) Version() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.updateFolders(); err != nil {
		c.listings++ // Names reports it.
	}
	return c.listings + c.watcher.Events()
}

func (c *Catalog) candidates() map[string][]string {
	ctx, cancel := context.WithTimeout(context.Background(), listingTimeout)
	defer cancel()
	if err := c.listBuckets(ctx); err != nil {
		c.logger.Warn("listing tables failed", "error", err)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if err := c.updateFolders(); err != nil {
		c.logger.Warn("listing tables failed", "error", err)
	}
	candidates := map[string][]string{}
	for _, f := range c.folders {
		for name, paths := range f.entries {
			candidates[name] = append(candidates[name], paths...)
		}
	}
	for _, f := range c.buckets {
		for name, paths := range f.entries {
			candidates[name] = append(candidates[name], paths...)
		}
	}
	return candidates
}

// Warm reads every table's footers ahead of the first query, and logs the tables that have faults.
func (c *Catalog) Warm(ctx context.Context) {
	names := c.Names()
	if len(names) == 0 {
		c.logger.Warn("no tables yet: each Parquet file, and each sub-folder that holds one, will become a table")
	}
	if lookLikeParts(names) {
		c.logger.Warn("partitions or numbered files are being served as tables of their own: to make them one table, serve the folder above")
	}
	for _, name := range names {
		if _, err := c.Snapshot(ctx, name.Schema, name.Name); err != nil && ctx.Err() == nil {
			c.logger.Warn("table cannot be read", "table", name.Name, "error", err)
		}
	}
}

// partName matches what writers call a table's parts: day=1, 2026-01-01, part-00000 or data_0.
var partName = regexp.MustCompile(`=|^(part|data)?[-_.]?\d`)

func lookLikeParts(names []catalog.Name) bool {
	return slices.ContainsFunc(names, func(name catalog.Name) bool { return partName.MatchString(name.Name) })
}
