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

const maxSources, maxPerSource = 256, 256

// Defined is a definition with what its summary has done.
type Defined struct {
	*reuse.Definition
	ID reuse.Hash
	// Key is that of its entries, for the latest rows of the tables that it joins.
	Key      reuse.Hash
	Hits     int64
	Saved    time.Duration
	LastUsed time.Time
}

func newDefinitions() *Definitions {
	sources, _ := simplelru.NewLRU[reuse.Hash, []*Defined](maxSources, nil) // It fails only for a size below 1.
	return &Definitions{sources: sources}
}

// Add lists a summary that has entries under a key.
func (d *Definitions) Add(definition *reuse.Definition, key reuse.Hash) {
	d.add(&Defined{Definition: definition, ID: definition.ID(), Key: key, LastUsed: time.Now()})
}

func (d *Definitions) add(defined *Defined) {
	d.mu.Lock()
	defer d.mu.Unlock()
	list, _ := d.sources.Get(defined.Source)
	if i := slices.IndexFunc(list, func(known *Defined) bool { return known.ID == defined.ID }); i >= 0 {
		d.changed, list[i].Key = d.changed || list[i].Key != defined.Key, defined.Key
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
	list, _ := d.sources.Get(source)
	if i := slices.IndexFunc(list, func(known *Defined) bool { return known.ID == id }); i >= 0 {
		list[i].Hits, list[i].Saved, list[i].LastUsed = list[i].Hits+1, list[i].Saved+saved, time.Now()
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
	Bytes int64
}

// SummariesOf lists those of a signature's source that were built on the present rows of its other tables, the smallest first.
func (c *Cache) SummariesOf(s *reuse.Signature) []Summary {
	return c.withEntries(slices.DeleteFunc(c.Definitions.of(s.Source), func(d Defined) bool { return d.Definition.Key(s.Data) != d.Key }))
}

func (c *Cache) withEntries(definitions []Defined) (summaries []Summary) {
	for _, defined := range definitions {
		if bytes := c.Summaries.bytesOf(defined.Key); bytes > 0 {
			summaries = append(summaries, Summary{defined, bytes})
		}
	}
	slices.SortFunc(summaries, func(a, b Summary) int { return cmp.Or(cmp.Compare(a.Bytes, b.Bytes), a.ID.Compare(b.ID)) })
	return summaries
}
