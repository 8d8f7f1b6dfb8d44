package cache

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"splitql-proxy/planner/reuse"
)

// Definitions lists the summaries that other stages may be derived from, by their source.
type Definitions struct {
	mu      sync.Mutex
	sources *simplelru.LRU[reuse.Hash, []*Defined]
	// changed is set until the list has been saved.
	changed bool
}

const maxSources, maxPerSource = 512, 256

// Defined is a definition with what its summary has done.
type Defined struct {
	*reuse.Definition
	ID reuse.Hash
	// Key is that of its entries, for the latest Data of the tables that it joins, and WithColumns is that with their columns.
	Key, Data, WithColumns reuse.Hash
	Hits                   int64
	Saved                  time.Duration
	LastUsed               time.Time
}

func newDefinitions() *Definitions {
	sources, _ := simplelru.NewLRU[reuse.Hash, []*Defined](maxSources, nil) // It fails only for a size below 1.
	return &Definitions{sources: sources}
}

// Add lists a summary whose entries are of the given rows of the tables that it joins.
func (d *Definitions) Add(definition *reuse.Definition, data reuse.Hash) {
	key := definition.Key(data)
	d.add(&Defined{
		Definition: definition, ID: definition.ID(), Key: key, Data: data, WithColumns: withColumns(key, definition.Columns()), LastUsed: time.Now(),
	})
}

// Show lists, for users alone, the summary that an entry belongs to. No stage is derived from it.
func (d *Definitions) Show(definition reuse.Definition, id reuse.Hash, e *Entry) {
	definition.Source = onlyShown(definition.Source)
	d.add(&Defined{Definition: &definition, ID: id, Key: e.Key, WithColumns: withColumns(e.Key, e.Columns), LastUsed: time.Now()})
}

// onlyShown is where those of a source are listed, so that they neither slow nor displace the others.
func onlyShown(source reuse.Hash) reuse.Hash { return reuse.Sum("shown", source) }

func (d *Definitions) add(defined *Defined) {
	d.mu.Lock()
	defer d.mu.Unlock()
	list, _ := d.sources.Get(defined.Source)
	if i := slices.IndexFunc(list, func(known *Defined) bool { return known.ID == defined.ID }); i >= 0 {
		d.changed = d.changed || list[i].Key != defined.Key
		list[i].Key, list[i].Data, list[i].WithColumns = defined.Key, defined.Data, defined.WithColumns
		return
	}
	if len(list) == maxPerSource {
		oldest := slices.MinFunc(list, func(a, b *Defined) int { return a.LastUsed.Compare(b.LastUsed) })
		list = slices.DeleteFunc(slices.Clone(list), func(known *Defined) bool { return known == oldest })
	}
	d.sources.Add(defined.Source, append(list, defined))
	d.changed = true
}

// Hit notes that a summary has saved a query some time.
func (d *Definitions) Hit(source, id reuse.Hash, saved time.Duration) {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, source := range []reuse.Hash{source, onlyShown(source)} {
		list, _ := d.sources.Get(source)
		if i := slices.IndexFunc(list, func(known *Defined) bool { return known.ID == id }); i >= 0 {
			list[i].Hits, list[i].Saved, list[i].LastUsed = list[i].Hits+1, list[i].Saved+saved, time.Now()
		}
	}
}

func (d *Definitions) hasUnsaved() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.changed
}

func (d *Definitions) markSaved() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.changed = false
}

func (d *Definitions) of(source reuse.Hash) (copies []Defined) {
	d.mu.Lock()
	defer d.mu.Unlock()
	list, _ := d.sources.Peek(source)
	for _, defined := range list {
		copies = append(copies, *defined)
	}
	return copies
}

func (d *Definitions) all() (copies []Defined) {
	d.mu.Lock()
	sources := d.sources.Keys()
	d.mu.Unlock()
	for _, source := range sources {
		copies = append(copies, d.of(source)...)
	}
	return copies
}

// Summary is a definition that has entries.
type Summary struct {
	Defined
	// Bytes is what its own entries take, and keyBytes that with those of other measures, which may serve it too.
	Bytes, keyBytes int64
}

// SummariesOf lists those of a signature's source that were built on the present rows of its other tables, the coarsest first.
func (c *Cache) SummariesOf(s *reuse.Signature) []Summary {
	return c.withEntries(slices.DeleteFunc(c.Definitions.of(s.Source), func(d Defined) bool { return d.Data != s.Data }))
}

func (c *Cache) withEntries(definitions []Defined) (summaries []Summary) {
	for _, defined := range definitions {
		if bytes := c.Summaries.bytesOf(defined.WithColumns); bytes > 0 {
			summaries = append(summaries, Summary{defined, bytes, c.Summaries.bytesOf(defined.Key)})
		}
	}
	slices.SortFunc(summaries, func(a, b Summary) int {
		return cmp.Or(len(a.Keys)-len(b.Keys), cmp.Compare(a.keyBytes, b.keyBytes), a.ID.Compare(b.ID), cmp.Compare(b.Hits, a.Hits))
	})
	return summaries
}
