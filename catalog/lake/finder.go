package lake

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"splitql-proxy/catalog"
	"splitql-proxy/catalog/store"
	"splitql-proxy/internal/pgerr"
)

// finder finds the tables that no configuration names: those of folders, and of files and globs that were given as such.
type finder struct {
	store     *store.Store
	arguments places
	newSource func(context.Context, catalog.Name, *place) source
	// omitsSeries is set if those directly in a folder are no tables.
	omitsSeries bool

	mu      sync.Mutex
	folders []*folder
	// outlines holds those of sub-folders, by path.
	outlines map[string]*outline
	// found holds each table that has been asked for, until its source has no more files. So one whose
	// folder is gone for a moment, as in an overwrite, is still there.
	found map[catalog.Name]*found
	// listings counts the times that a folder was listed.
	listings int
}

type found struct {
	source
	key placeKey
	// served is set once it has had a snapshot.
	served atomic.Bool
	// departed is when its entry was found gone, or zero.
	departed time.Time
}

// snapshot looks harder only for a name that leads nowhere.
func (f *finder) snapshot(ctx context.Context, name catalog.Name) (snapshot *catalog.Snapshot, err error) {
	if snapshot, err = f.current(ctx, name, false); snapshot != nil || err != nil {
		return snapshot, err
	}
	// The search path tries the user's schema first, for every table of every query.
	if name.Schema != DefaultSchema && f.knows(catalog.Name{Schema: DefaultSchema, Name: name.Name}) {
		return nil, nil
	}
	if err := f.listBuckets(ctx); err != nil {
		return nil, err
	}
	return f.current(ctx, name, true)
}

// knows reports whether a table of the default schema seems to be there, at no cost.
func (f *finder) knows(name catalog.Name) bool {
	all, _ := f.entriesNamed(name.Name) // A query of the table meets any error again.
	f.mu.Lock()
	defer f.mu.Unlock()
	return len(all) > 0 || f.found[name] != nil
}

func (f *finder) current(ctx context.Context, name catalog.Name, thorough bool) (*catalog.Snapshot, error) {
	f.mu.Lock()
	t := f.found[name]
	f.mu.Unlock()
	all, isSchema, err := f.placesOf(ctx, name, thorough)
	var p *place
	if len(all) == 1 && (t != nil && t.key == all[0].key() || all[0].isFolder && all[0].members == nil) {
		p = all[0]
	} else if err == nil {
		p, err = f.choose(ctx, name.Name, all)
	}
	switch {
	case err != nil:
		return nil, err
	case p != nil && (t == nil || t.key != p.key()):
		t = f.replace(name, t, &found{source: f.newSource(ctx, name, p), key: p.key()})
	case p == nil && t != nil && (isSchema || !t.served.Load()):
		t = f.replace(name, t, nil)
	}
	if t == nil {
		return nil, nil
	}
	snapshot, err := t.current(ctx)
	if snapshot == nil && err == nil && p == nil {
		f.replace(name, t, nil)
	} else if err == nil {
		t.served.Store(snapshot != nil)
	}
	return snapshot, err
}

// replace returns the table that has the name now, which another query may have put there meanwhile.
func (f *finder) replace(name catalog.Name, old, next *found) *found {
	f.mu.Lock()
	defer f.mu.Unlock()
	if now := f.found[name]; now != old {
		return now
	}
	if old != nil {
		go old.close() // A query may be holding it.
	}
	if f.found[name] = next; next == nil {
		delete(f.found, name)
	}
	return next
}

// placesOf returns those that would give a table its name, and whether a folder of that name is a schema instead.
func (f *finder) placesOf(ctx context.Context, name catalog.Name, thorough bool) (all []*place, isSchema bool, err error) {
	homes, err := f.entriesNamed(name.Schema)
	if err != nil {
		return nil, false, err
	}
	for _, home := range homes {
		tables, err := f.tablesIn(ctx, home, thorough)
		if err != nil {
			return nil, false, err
		}
		all = append(all, tables[name.Name]...)
	}
	if name.Schema != DefaultSchema {
		return all, false, nil
	}
	entries, err := f.entriesNamed(name.Name)
	for _, p := range entries {
		tables, err := f.tablesIn(ctx, p, thorough)
		if err != nil {
			return nil, false, err
		}
		if isTable(tables) {
			all = append(all, p)
		} else {
			isSchema = true
		}
	}
	return all, isSchema, err
}

// tablesIn returns nil unless a place is a schema.
func (f *finder) tablesIn(ctx context.Context, p *place, thorough bool) (places, error) {
	if !p.isFolder || p.members != nil || isReserved(tableName(p.name())) {
		return nil, nil
	}
	f.mu.Lock()
	o := f.outlines[p.path]
	if o == nil {
		o = &outline{path: p.path}
		f.outlines[p.path] = o
	}
	f.mu.Unlock()
	return o.schema(ctx, f.store, thorough)
}

// isReserved is true of the names that no schema of ours can have.
func isReserved(schema string) bool {
	return strings.HasPrefix(schema, "pg_") || schema == "information_schema" || schema == "splitql"
}

// choose returns the place that has a name, or nil if none holds a table.
func (f *finder) choose(ctx context.Context, name string, all []*place) (chosen *place, err error) {
	byRank := func(a, b *place) int { return cmp.Or(cmp.Compare(a.rank, b.rank), strings.Compare(a.path, b.path)) }
	for _, p := range slices.SortedFunc(slices.Values(all), byRank) {
		switch {
		case chosen != nil && (p.rank > chosen.rank || p.key() == chosen.key()), !p.holdsTable(ctx, f.store):
		case chosen != nil:
			return nil, pgerr.New(pgerr.AmbiguousAlias, "table name %q is ambiguous: it could be %q or %q", name, chosen.path, p.path).
				WithHint("Rename one of them, or name the tables in a configuration file.")
		default:
			chosen = p
		}
	}
	return chosen, nil
}

func (f *finder) entriesNamed(name string) ([]*place, error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if err := f.updateFolders(); err != nil {
		return nil, err
	}
	all := slices.Clone(f.arguments[name])
	for _, folder := range f.folders {
		all = append(all, folder.places[name]...)
	}
	return slices.DeleteFunc(all, f.omits), nil
}

func (f *finder) omits(p *place) bool { return f.omitsSeries && p.members != nil && !p.isArgument }

// updateFolders lists the directories that have changed.
func (f *finder) updateFolders() error {
	for _, folder := range f.folders {
		before := folder.contents
		listed, err := folder.update(f.store)
		if err != nil {
			return err
		}
		if listed {
			f.listings++
		}
		if folder.contents != before {
			f.forgetDeparted(folder)
		}
	}
	return nil
}

// departedHolds is how long a table is kept whose entry has gone, and that nobody asks for.
const departedHolds = time.Minute

func (f *finder) forgetDeparted(folder *folder) {
	present := map[string]bool{}
	for _, e := range folder.entries {
		present[e.path] = true
	}
	hasDeparted := func(path string) bool { return parent(path) == folder.path && !present[path] }
	maps.DeleteFunc(f.outlines, func(path string, _ *outline) bool { return hasDeparted(path) })
	for name, t := range f.found {
		switch {
		case !hasDeparted(t.key.path):
			t.departed = time.Time{}
		case t.departed.IsZero():
			t.departed = time.Now()
		case time.Since(t.departed) > departedHolds:
			delete(f.found, name)
			go t.close()
		}
	}
}

func (f *finder) listBuckets(ctx context.Context) error {
	for _, folder := range f.folders {
		if folder.remote == nil {
			continue
		}
		listed, err := folder.remote.Current(ctx)
		if err != nil {
			return err
		}
		f.mu.Lock()
		if folder.contents != listed {
			folder.contents = listed
			f.forgetDeparted(folder)
		}
		f.mu.Unlock()
	}
	return nil
}

// version grows whenever a directory is listed, or cannot be.
func (f *finder) version() int {
	f.mu.Lock()
	defer f.mu.Unlock()
	if err := f.updateFolders(); err != nil {
		f.listings++ // names reports it.
	}
	return f.listings
}

// candidates returns the places of every name, as far as the folders can be listed.
func (f *finder) candidates(ctx context.Context) (map[catalog.Name][]*place, error) {
	failure := f.listBuckets(ctx)
	f.mu.Lock()
	failure = cmp.Or(f.updateFolders(), failure)
	var names []string
	var top []*place
	for _, listed := range append(f.listedPlaces(), f.arguments) {
		for name, all := range listed {
			all = slices.DeleteFunc(slices.Clone(all), f.omits)
			names, top = append(names, slices.Repeat([]string{name}, len(all))...), append(top, all...)
		}
	}
	f.mu.Unlock()
	schemas, failures := make([]places, len(top)), make([]error, len(top))
	failure = cmp.Or(failure, store.Each(ctx, len(top), func(ctx context.Context, i int) error {
		schemas[i], failures[i] = f.tablesIn(ctx, top[i], !store.IsURL(top[i].path))
		return nil
	}))
	candidates := map[catalog.Name][]*place{}
	for i, p := range top {
		if name := (catalog.Name{Schema: DefaultSchema, Name: names[i]}); isTable(schemas[i]) {
			candidates[name] = append(candidates[name], p)
		}
		for table, all := range schemas[i] {
			if name := (catalog.Name{Schema: names[i], Name: table}); table != ownTable {
				candidates[name] = append(candidates[name], all...)
			}
		}
	}
	return candidates, cmp.Or(append(failures, failure)...)
}

func (f *finder) listedPlaces() (all []places) {
	for _, folder := range f.folders {
		if folder.contents != nil {
			all = append(all, folder.places)
		}
	}
	return all
}

// names lists the tables. One that has had rows stays until a snapshot shows that it has none.
func (f *finder) names(ctx context.Context) ([]catalog.Name, error) {
	candidates, err := f.candidates(ctx)
	f.mu.Lock()
	known := maps.Clone(f.found)
	f.mu.Unlock()
	var names []catalog.Name
	for name, all := range candidates {
		if t := known[name]; t != nil && t.served.Load() || slices.ContainsFunc(all, func(p *place) bool { return p.holdsTable(ctx, f.store) }) {
			names = append(names, name)
		}
	}
	for name := range known {
		if candidates[name] != nil {
			continue
		}
		if snapshot, err := f.current(ctx, name, false); snapshot != nil || err != nil {
			names = append(names, name)
		}
	}
	return names, err
}
