// Package watch collects the kernel's file change events. They are fetched on demand and never in
// the background, so that a reader sees every change that was made before it asked.
package watch

import (
	"cmp"
	"sync"
)

// Watcher is one event queue, shared by any number of inboxes.
type Watcher[K comparable] struct {
	mu      sync.Mutex
	queue   *queue // nil where events are not to be had
	watches map[int32]map[*Watch[K]]struct{}
	// overflows counts the times that the kernel dropped events.
	overflows int
	delivered int
	// spare is how many watches may be spent freely.
	spare int
}

// Change names an entry of the watched folder Key, or with an empty Name the watched thing itself.
type Change[K comparable] struct {
	Key  K
	Name string
}

// Activity is what the latest events say of a file's writer.
type Activity uint8

// The activities.
const (
	Unknown Activity = iota
	Writing          // It has written, and not closed the file since.
	Done
)

// Inbox gathers the changes that one reader cares about.
type Inbox[K comparable] struct {
	watcher   *Watcher[K]
	changes   map[Change[K]]Activity
	overflows int
}

// Watch is one watched file or folder.
type Watch[K comparable] struct {
	inbox *Inbox[K]
	key   K
	id    int32
}

// maxChanges bounds the memory of an inbox that nobody reads.
const maxChanges = 1 << 16

// DefaultSpare leaves a quarter of the system's limit for folders, and for the user's other programs.
func DefaultSpare() int { return watchLimit() / 4 * 3 }

// New returns a watcher with so many spare watches. If the system offers no events, it declines every watch.
func New[K comparable](spare int) *Watcher[K] {
	return &Watcher[K]{queue: openQueue(), spare: spare, watches: map[int32]map[*Watch[K]]struct{}{}}
}

// Close ends all watches. Inboxes report lost events from then on.
func (w *Watcher[K]) Close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.queue != nil {
		w.queue.close()
		w.queue = nil
		w.overflows++
	}
}

// HasSpare reports whether there are watches to spend on what could also be polled.
func (w *Watcher[K]) HasSpare() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return len(w.watches) < w.spare
}

// Inbox returns a new, empty inbox.
func (w *Watcher[K]) Inbox() *Inbox[K] { return &Inbox[K]{watcher: w} }

// Add watches a file or a folder's entries. It returns nil if changes there could go unreported,
// as on a network file system or past the kernel's limit on watches.
func (in *Inbox[K]) Add(path string, key K) *Watch[K] {
	w := in.watcher
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.queue == nil {
		return nil
	}
	id, ok := w.queue.add(path)
	if !ok {
		return nil
	}
	watch := &Watch[K]{inbox: in, key: key, id: id}
	if w.watches[id] == nil {
		w.watches[id] = map[*Watch[K]]struct{}{}
	}
	w.watches[id][watch] = struct{}{}
	return watch
}

// Stop ends a watch, which may be nil.
func (watch *Watch[K]) Stop() {
	if watch == nil {
		return
	}
	w := watch.inbox.watcher
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.watches[watch.id], watch)
	if len(w.watches[watch.id]) == 0 && w.queue != nil {
		delete(w.watches, watch.id)
		w.queue.remove(watch.id)
	}
}

// Take empties the inbox. If lost is set, there may have been other changes too.
func (in *Inbox[K]) Take() (changes map[Change[K]]Activity, lost bool) {
	w := in.watcher
	w.mu.Lock()
	defer w.mu.Unlock()
	w.fetch()
	changes, lost = in.changes, in.overflows != w.overflows
	in.changes, in.overflows = nil, w.overflows
	return changes, lost
}

// Events returns a count that grows with every change in any inbox.
func (w *Watcher[K]) Events() int {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.fetch()
	return w.delivered + w.overflows
}

func (w *Watcher[K]) fetch() {
	if w.queue != nil && !w.queue.drain(w.deliver) {
		w.overflows++
	}
}

func (w *Watcher[K]) deliver(id int32, name string, activity Activity) {
	w.delivered++
	for watch := range w.watches[id] {
		in := watch.inbox
		if len(in.changes) >= maxChanges {
			in.overflows = -1
			continue
		}
		if in.changes == nil {
			in.changes = map[Change[K]]Activity{}
		}
		change := Change[K]{Key: watch.key, Name: name}
		in.changes[change] = cmp.Or(activity, in.changes[change])
	}
}
