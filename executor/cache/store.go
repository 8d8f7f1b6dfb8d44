package cache

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// Disk says where summaries outlast the process.
type Disk struct {
	// Dir is a private folder that no other process uses meanwhile.
	Dir string
	// Version changes with anything but pieces and keys that an entry's rows depend on. Files of another are dropped.
	Version string
	// Limit bounds the bytes of its files.
	Limit int64
}

// store mirrors the summaries in memory as files that are each written once, whole and with a checksum. What
// is damaged, cut short or of another version is so found out and dropped. Only the builder's goroutine uses it.
type store struct {
	Disk
	segments map[*segment]bool
	last     int
	// unread holds the segments of an earlier process that are still to be loaded, in that order.
	unread     []*segment
	notesBytes int64
}

// segment is one file of entries.
type segment struct {
	// number counts up as files are written. Its entries have one density.
	number, density int
	fileBytes       int64
	// bytes is the size of all its entries, and live that of those still in memory. Summaries' lock guards live.
	bytes, live int64
}

func (seg *segment) name() string { return fmt.Sprintf(segmentFile, seg.number, seg.density) }

const (
	segmentFile, notesFile = "%d-%d.entries", "notes"
	// segmentBytes is about the most that one file holds, so that writing it keeps no query waiting.
	segmentBytes = 4 << 20
	// maxSmallSegments bounds the files that are far from full.
	maxSmallSegments = 64
)

func (s *store) write(name string, parts [][]byte) error {
	path := filepath.Join(s.Dir, name)
	file, err := os.OpenFile(path+".new", os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	out := bufio.NewWriterSize(file, 64<<10)
	for _, part := range parts {
		_, _ = out.Write(part) // Flush reports it.
	}
	if err := errors.Join(out.Flush(), file.Close()); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}

func lengthOf(parts [][]byte) (length int64) {
	for _, part := range parts {
		length += int64(len(part))
	}
	return length
}

func (s *store) read(name string) (contents, error) {
	file, err := os.Open(filepath.Join(s.Dir, name))
	if err != nil {
		return contents{}, err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return contents{}, err
	}
	return decode(file, info.Size(), s.Version)
}

func (s *store) remove(name string) { _ = os.RemoveAll(filepath.Join(s.Dir, name)) } // It only takes room.

// trim removes the oldest segments until the rest are within the limit. Their entries stay in memory.
func (s *store) trim() {
	room := s.Limit - s.notesBytes
	for _, seg := range slices.SortedFunc(maps.Keys(s.segments), func(a, b *segment) int { return b.number - a.number }) {
		if room -= seg.fileBytes; room < 0 {
			s.remove(seg.name())
			delete(s.segments, seg)
		}
	}
}

// list returns the segments in the folder, and removes whatever else is not the notes.
func (s *store) list() (segments []*segment, err error) {
	files, err := os.ReadDir(s.Dir)
	for _, file := range files {
		seg := &segment{}
		_, _ = fmt.Sscanf(file.Name(), segmentFile, &seg.number, &seg.density) // Comparing the names checks it.
		if info, err := file.Info(); err == nil && seg.name() == file.Name() {
			seg.fileBytes, s.last, segments = info.Size(), max(s.last, seg.number), append(segments, seg)
		} else if file.Name() != notesFile {
			s.remove(file.Name())
		}
	}
	return segments, err
}

// readNotes starts on what an earlier process left.
func (c *Cache) readNotes() {
	s := c.store
	var err error
	if s.unread, err = s.list(); err != nil {
		c.logger.Warn("cannot read the summaries on disk", "error", err)
	}
	// Those that spare most rows for their bytes come first, as they serve most queries soonest.
	slices.SortFunc(s.unread, func(a, b *segment) int { return cmp.Or(b.density-a.density, b.number-a.number) })
	found, _ := s.read(notesFile) // Without it, entries still answer the very queries that made them.
	for _, defined := range found.Definitions {
		c.Definitions.add(&defined)
	}
	c.Advisor.relearn(found.Lessons)
}

// loadNext reads one more segment, or removes it if it cannot be used.
func (c *Cache) loadNext() {
	s, seg := c.store, c.store.unread[0]
	s.unread = s.unread[1:]
	if found, err := s.read(seg.name()); err != nil {
		s.remove(seg.name())
	} else {
		s.segments[seg] = true
		c.Summaries.restore(seg, found.Entries)
		c.Indexes.restore(found.Entries)
	}
	if len(s.unread) == 0 {
		s.trim()
	}
}

func (c *Cache) hasUnsaved() bool {
	return c.saving.Load() && (c.Summaries.hasUnsaved() || c.Definitions.hasUnsaved() || c.Advisor.hasUnsaved())
}

// saveNext writes one more file. If that fails, the cache goes on in memory alone.
func (c *Cache) saveNext() {
	if err := c.writeNext(); err != nil {
		c.logger.Warn("cannot keep summaries on disk, so they will not outlast a restart", "error", err)
		c.saving.Store(false)
	}
}

func (c *Cache) writeNext() error {
	s := c.store
	for _, seg := range c.Summaries.dissolve(slices.Collect(maps.Keys(s.segments))) {
		s.remove(seg.name())
		delete(s.segments, seg)
	}
	s.last++
	seg := &segment{number: s.last}
	entries := c.Summaries.nextUnsaved(seg)
	defer c.Summaries.saved()
	if len(entries) > 0 {
		return s.writeSegment(seg, entries)
	}
	c.unsavedSince = time.Time{}
	c.Definitions.markSaved()
	data, err := encode(contents{Definitions: c.Definitions.all(), Lessons: c.Advisor.lessons()}, s.Version)
	if err != nil || lengthOf(data) > s.Limit {
		return err
	}
	s.notesBytes = lengthOf(data)
	s.trim()
	return s.write(notesFile, data)
}

// writeSegment leaves out one that is over the limit by itself.
func (s *store) writeSegment(seg *segment, entries []*Entry) error {
	data, err := encode(contents{Entries: entries}, s.Version)
	if seg.fileBytes = lengthOf(data); err != nil || seg.fileBytes > s.Limit {
		return err
	}
	s.segments[seg] = true
	s.trim()
	return s.write(seg.name(), data)
}
