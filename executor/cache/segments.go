package cache

import (
	"cmp"
	"math/bits"
	"slices"
)

// density is the logarithm of the rows that an entry stands for, for each of its kilobytes.
func (e *Entry) density() int { return bits.Len64(uint64(e.Cost << 10 / e.size)) }

// restore adds the entries that a file held.
func (s *Summaries) restore(seg *segment, entries []*Entry) {
	for _, e := range entries {
		e.segment = seg
		seg.bytes += e.measure()
	}
	s.Keep(entries...)
}

func (s *Summaries) hasUnsaved() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.unsaved) > 0 || s.writing
}

// nextUnsaved gives a new segment about as many of the unsaved entries of one density as it should hold, and
// returns copies of them. Call saved once they are written.
func (s *Summaries) nextUnsaved(seg *segment) (entries []*Entry) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.writing = true
	for e := range s.unsaved {
		if seg.bytes >= segmentBytes {
			break
		}
		if len(entries) > 0 && e.density() != seg.density {
			continue
		}
		seg.density = e.density()
		delete(s.unsaved, e)
		e.segment, seg.bytes, seg.live = seg, seg.bytes+e.size, seg.live+e.size
		entries = append(entries, new(*e))
	}
	return entries
}

func (s *Summaries) saved() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.writing = false
}

// dissolve returns the segments that are half evicted, and the small ones if there are many. Their entries are saved anew.
func (s *Summaries) dissolve(segments []*segment) []*segment {
	s.mu.Lock()
	defer s.mu.Unlock()
	slices.SortFunc(segments, func(a, b *segment) int { return cmp.Compare(a.live, b.live) })
	tooMany := len(segments) > maxSmallSegments && segments[maxSmallSegments].live < segmentBytes/maxSmallSegments
	going := map[*segment]bool{}
	for i, seg := range segments {
		going[seg] = seg.live*2 < seg.bytes || tooMany && i <= maxSmallSegments
	}
	if segments = slices.DeleteFunc(segments, func(seg *segment) bool { return !going[seg] }); len(segments) == 0 {
		return nil
	}
	for _, entries := range s.entries {
		for _, e := range entries {
			if going[e.segment] {
				e.segment, s.unsaved[e] = nil, true
			}
		}
	}
	return segments
}
