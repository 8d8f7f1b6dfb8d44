package cache

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"fmt"
	"hash/crc32"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// Disk says where summaries outlast the process.
type Disk struct {
	// Dir is a private folder that no other process uses meanwhile.
	Dir string
	// Version changes with anything but pieces and keys that an entry's rows depend on. Files of another are dropped.
	Version string
	// Limit bounds the bytes of its files of entries.
	Limit int64
}

// store mirrors the summaries in memory as files that are each written once, whole and with a checksum. What
// is damaged, cut short or of another version is so found out and dropped. Only the builder's goroutine uses it.
type store struct {
	Disk
	segments map[*segment]bool
	last     int
}

// segment is one file of entries.
type segment struct {
	name string
	// bytes is the size of all its entries, and live that of those still in memory. Summaries' lock guards live.
	bytes, live int64
	// number counts up as files are written, and fileBytes is the file's size.
	number    int
	fileBytes int64
}

// contents is what a file holds.
type contents struct {
	Entries     []*Entry
	Definitions []Defined
}

const (
	segmentSuffix, definitionsFile = ".entries", "definitions"
	// segmentBytes is about the most that one file holds, so that writing it keeps no query waiting.
	segmentBytes = 4 << 20
	// maxSmallSegments bounds the files that are far from full.
	maxSmallSegments = 64
)

var errDamaged = errors.New("it is damaged, or of another version")

// sum covers the version too, which so needs no check of its own.
func (s *store) sum(data []byte) uint32 {
	table := crc32.MakeTable(crc32.Castagnoli)
	return crc32.Update(crc32.Checksum([]byte(s.Version), table), table, data)
}

func (s *store) encode(c contents) ([]byte, error) {
	var encoded bytes.Buffer
	err := gob.NewEncoder(&encoded).Encode(c)
	return binary.LittleEndian.AppendUint32(encoded.Bytes(), s.sum(encoded.Bytes())), err
}

func (s *store) write(name string, data []byte) error {
	path := filepath.Join(s.Dir, name)
	if err := os.WriteFile(path+".new", data, 0o600); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}

func (s *store) read(name string) (c contents, err error) {
	data, err := os.ReadFile(filepath.Join(s.Dir, name))
	if err != nil {
		return c, err
	}
	end := len(data) - crc32.Size
	if end < 0 || binary.LittleEndian.Uint32(data[end:]) != s.sum(data[:end]) {
		return c, errDamaged
	}
	return c, gob.NewDecoder(bytes.NewReader(data[:end])).Decode(&c)
}

func (s *store) remove(name string) { _ = os.RemoveAll(filepath.Join(s.Dir, name)) } // It only takes room.

// trim removes the oldest segments until the rest are within the limit. Their entries stay in memory.
func (s *store) trim() {
	room := s.Limit
	for _, seg := range slices.SortedFunc(maps.Keys(s.segments), func(a, b *segment) int { return b.number - a.number }) {
		if room -= seg.fileBytes; room < 0 {
			s.remove(seg.name)
			delete(s.segments, seg)
		}
	}
}

// load reads what an earlier process left, the newest first, and removes what it cannot use.
func (c *Cache) load(ctx context.Context) error {
	s := c.store
	files, err := os.ReadDir(s.Dir)
	if err != nil {
		return err
	}
	number := func(file os.DirEntry) int {
		n, _ := strconv.Atoi(strings.TrimSuffix(file.Name(), segmentSuffix))
		return n
	}
	// The definitions have no number, and come first of all.
	slices.SortFunc(files, func(a, b os.DirEntry) int {
		return cmp.Compare(cmp.Or(number(b), math.MaxInt), cmp.Or(number(a), math.MaxInt))
	})
	for _, file := range files {
		s.last = max(s.last, number(file))
	}
	for _, file := range files {
		if ctx.Err() != nil {
			return nil
		}
		found, err := s.read(file.Name())
		if err != nil || file.Name() != definitionsFile && number(file) == 0 {
			s.remove(file.Name())
			continue
		}
		for _, defined := range found.Definitions {
			c.Definitions.add(&defined)
		}
		if info, err := file.Info(); err == nil && len(found.Entries) > 0 {
			seg := &segment{name: file.Name(), number: number(file), fileBytes: info.Size()}
			s.segments[seg] = true
			c.Summaries.restore(seg, found.Entries)
		}
	}
	s.trim()
	return nil
}

func (c *Cache) hasUnsaved() bool {
	return c.saving.Load() && (c.Summaries.hasUnsaved() || c.Definitions.hasUnsaved())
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
		s.remove(seg.name)
		delete(s.segments, seg)
	}
	s.last++
	seg := &segment{name: fmt.Sprint(s.last, segmentSuffix), number: s.last}
	entries := c.Summaries.nextUnsaved(seg)
	defer c.Summaries.saved()
	if len(entries) > 0 {
		return s.writeSegment(seg, entries)
	}
	c.Definitions.markSaved()
	data, err := s.encode(contents{Definitions: c.Definitions.all()})
	if err != nil {
		return err
	}
	return s.write(definitionsFile, data)
}

// writeSegment leaves out one that is over the limit by itself.
func (s *store) writeSegment(seg *segment, entries []*Entry) error {
	data, err := s.encode(contents{Entries: entries})
	if seg.fileBytes = int64(len(data)); err != nil || seg.fileBytes > s.Limit {
		return err
	}
	s.segments[seg] = true
	s.trim()
	return s.write(seg.name, data)
}
