package executor

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"slices"

	"splitql-proxy/executor/gather"
	"splitql-proxy/executor/partials"
	"splitql-proxy/executor/reading"
	"splitql-proxy/executor/skip"
	"splitql-proxy/planner/print"
	"splitql-proxy/planner/split"
	"splitql-proxy/planner/tree"
)

// Merging is worth a statement once a query gathers this many partials or rows.
const minMergedEntries, minMergedRows = 48, 4096

// memo is a stage's dealings with the cache of partials.
type memo struct {
	// keys has none for pieces whose fragment has no identity.
	keys map[skip.Needs]partials.Key
	// common is what most of the stage's pieces need.
	common skip.Needs
	// places gives the order of the pieces that need just that.
	places          []uint64
	recalled, fresh []*partials.Entry
}

// fragmentKey identifies the fragment for pieces that need the given conjuncts. Leaving out the
// others is what lets a sliding window reuse its inner pieces. Parameters and settings are in the
// SQL, other tables count by their pieces, and steps by their rows.
// It returns false if some input has no such identity.
func (s *stageRun) fragmentKey(needs skip.Needs) (partials.Key, bool) {
	fragment := split.Fragment(s.rel, split.Variant{Where: needs.Of(s.driver.Where)})
	identified := !tree.HasVolatile(fragment)
	steps := map[*tree.Shared]string{}
	for _, read := range tree.Find[*tree.Read](fragment) {
		if result := s.results[read.Source]; result != nil && !result.Spilled() {
			steps[read.Source] = result.Digest()
		} else if read.Source.Rel != nil {
			// A step that is no more than a subquery has had no piece to read.
			steps[read.Source], identified = "step", false
		}
	}
	sql := print.Query(fragment, print.Sources{Computed: steps, Scan: func(scan *tree.Scan) string {
		identity := fmt.Appendf(nil, "%q.%q", scan.Table.Schema, scan.Table.Name)
		for _, index := range scan.Indexes {
			column := scan.Table.Columns[index]
			identity = fmt.Appendf(identity, " %q %d %s", column.Name, column.Type.OID, column.Type.Storage())
		}
		identified = identified && s.memory[scan.Table] == nil
		for _, piece := range scan.Pieces {
			identity = binary.LittleEndian.AppendUint64(identity, piece.ID)
		}
		return string(identity)
	}})
	return sha256.Sum256([]byte(sql)), identified
}

// recall gathers what the cache has. If pieces remain, it makes identical queries wait until release.
func (s *stageRun) recall() (release func(), err error) {
	release = func() {}
	sort, _ := s.rel.(*tree.Sort)
	if !s.session.remembers() || s.stage.Kind == split.Rows || s.stage.Whole != nil || len(s.missing) == 0 || sort != nil && len(sort.Keys) == 0 {
		return release, nil
	}
	common := skip.ByNeeds(s.missing)[0]
	key, identified := s.fragmentKey(common[0].Needs)
	if !identified {
		return release, nil
	}
	s.memo = &memo{keys: map[skip.Needs]partials.Key{common[0].Needs: key}, common: common[0].Needs, places: skip.IDs(common)}
	if err := s.takeRemembered(); err != nil || len(s.missing) == 0 {
		return release, err
	}
	// The edges of a moving window are a query's own, and nobody gains by waiting for them.
	if !slices.ContainsFunc(s.missing, func(c skip.Candidate) bool { return c.Needs == s.memo.common }) || s.firsts != nil && len(s.memo.recalled) > 0 {
		return release, nil
	}
	release, err = s.partials.Claim(s.ctx, key)
	if err == nil {
		if err = s.takeRemembered(); err != nil {
			release()
		}
	}
	return release, err
}

func (s *stageRun) takeRemembered() error {
	var missing []skip.Candidate
	for _, alike := range skip.ByNeeds(s.missing) {
		key, identified := s.memo.keys[alike[0].Needs]
		if !identified {
			if key, identified = s.fragmentKey(alike[0].Needs); identified {
				s.memo.keys[alike[0].Needs] = key
			} else {
				missing = append(missing, alike...)
				continue
			}
		}
		found, covered := s.partials.Recall(key, skip.IDs(alike))
		for _, entry := range found {
			s.report.Files.Cached += len(entry.Pieces)
			if err := s.out.Add(s.ctx, 0, entry.Rows); err != nil {
				return err
			}
		}
		s.memo.recalled = append(s.memo.recalled, found...)
		for i, c := range alike {
			if !covered[i] {
				missing = append(missing, c)
			}
		}
	}
	slices.SortFunc(missing, func(a, b skip.Candidate) int { return a.Index - b.Index })
	s.missing = missing
	return nil
}

// remember keeps what was scanned, unless a file changed meanwhile, and has neighbours merged.
func (s *stageRun) remember() error {
	if s.memo == nil {
		return nil
	}
	if len(s.memo.fresh) > 0 && s.reader.Cold.Changed() {
		return reading.ErrChanged
	}
	s.partials.Keep(s.memo.fresh...)
	key := s.memo.keys[s.memo.common]
	entries := slices.DeleteFunc(slices.Concat(s.memo.recalled, s.memo.fresh), func(e *partials.Entry) bool { return e.Key != key })
	if len(entries) < gather.FanIn || len(entries) < minMergedEntries && s.out.Rows() < minMergedRows || s.firsts != nil && len(entries) < minMergedEntries {
		return nil
	}
	places := map[uint64]int{}
	for _, e := range entries {
		places[e.Pieces[0]] = 0
	}
	for place, id := range s.memo.places {
		if _, first := places[id]; first {
			places[id] = place
		}
	}
	slices.SortFunc(entries, func(a, b *partials.Entry) int { return places[a.Pieces[0]] - places[b.Pieces[0]] })
	if len(gather.Mergeable(entries)) > 0 {
		instance, stage, cache := s.instance, s.stage, s.partials
		instance.Retain()
		// Started now, it would compete with the reduce.
		s.cleanups = append(s.cleanups, func() {
			s.inBackground("merging partials", func(ctx context.Context) error {
				defer instance.Release()
				return gather.MergeRuns(ctx, instance, stage, cache, entries)
			})
		})
	}
	return nil
}
